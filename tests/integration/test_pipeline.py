"""`run` and `gp.run_pipeline` on one sample, and the consistency of everything that they report."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table

import grbplateau as gp
from grbplateau.cli import execute
from grbplateau.pipeline import RelationOptions
from grbplateau.relations import Cuts
from grbplateau.simulation import simulate_burst_table, simulate_bursts

DROP_NAME = "SIM00000"
OPTICAL_NAME = "SIM00001"
SHORT_NAME = "SIM00002"


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    """Simulated light curves with one drop, one optical curve and one short burst."""
    directory = tmp_path_factory.mktemp("pipeline")
    bursts = simulate_bursts(18, seed=4, classes=["good"])
    curves = [burst.curve for burst in bursts]
    time = np.geomspace(200, 1e5, 70)
    flux = 3e-11 * np.maximum(np.minimum(1, (time / 1e4) ** -7), 30 / time)
    curves[0] = gp.LightCurve(DROP_NAME, time, flux, flux / 10, flux_kind="unabsorbed")
    curves[1] = curves[1].replace(band="R")
    (directory / "curves").mkdir()
    for curve in curves:
        curve.to_table().write(directory / f"curves/{curve.name}.ecsv")
    burst_table = simulate_burst_table(bursts)
    burst_table["t90"] = np.where(burst_table["name"] == SHORT_NAME, 0.5, 30.0)
    burst_table["photon_index"] = np.round(burst_table["photon_index"], 1)
    burst_table["photon_index_err"] = 0.01
    burst_table.write(directory / "bursts.ecsv")
    return directory


@pytest.fixture(scope="module")
def output_directory(directory):
    arguments = ["run", directory / "curves", "--bursts", directory / "bursts.ecsv"]
    arguments += ["--distances", "Planck18", "--flux-limit", "none", "--evolution", "none"]
    arguments += ["--no-plots"]
    assert execute([*map(str, arguments), "-o", str(directory / "out")]) == 0
    return directory / "out"


@pytest.fixture(scope="module")
def result(directory):
    return gp.run_pipeline(
        directory / "curves",
        bursts=directory / "bursts.ecsv",
        distances="Planck18",
        relation=RelationOptions(flux_limit="none", evolution="none"),
    )


def get_row(table, name):
    return table[table["name"].tolist().index(name)]


@pytest.mark.parametrize("name", ["plateaus", "segments", "physics", "closure", "relations"])
def test_command_and_python_give_equal_tables(name, result, output_directory):
    expected = Table.read(output_directory / f"{name}.ecsv")
    table = getattr(result, name)
    assert len(table) > 0
    assert table.colnames == expected.colnames
    for column in table.colnames:
        np.testing.assert_array_equal(table[column], np.ma.filled(expected[column], ""), column)
        assert table[column].unit == expected[column].unit


def test_command_and_python_record_equal_input_digests(result, output_directory):
    expected = Table.read(output_directory / "relations.ecsv").meta["inputs"]
    assert result.provenance["inputs"] == expected


def test_run_applies_flux_limit_and_evolution(output_directory):
    relations = Table.read(output_directory / "relations.ecsv")
    assert relations["evolution"].tolist() == ["none", "none"]
    assert np.isnan(relations["limit"]).all()
    assert Table.read(output_directory / "parameters.ecsv").meta["evolution"] == "none"


@pytest.mark.parametrize("column", ["log_la", "log_la_err", "log_t_rest", "log_t_rest_err"])
def test_physics_and_relation_agree_on_luminosity(result, column):
    sample = result.relation_fits["relation_2d"].bursts
    expected = [get_row(result.physics, name)[column] for name in sample["name"]]
    assert len(sample) >= 10
    assert sample[column].tolist() == pytest.approx(expected, abs=1e-5)


def test_optical_curve_gets_no_physics(result):
    row = get_row(result.physics, OPTICAL_NAME)
    assert (row["status"], row["regime"]) == ("ok", "optical")
    assert np.isnan([row["log_la"], row["magnetar_period"], row["jet_angle"]]).all()
    assert "X-ray" in row["notes"]
    assert OPTICAL_NAME not in result.closure["name"].tolist()


def test_optical_curve_stays_out_of_relation_read_from_file(directory, output_directory):
    catalog = gp.read_catalog(output_directory / "plateaus.ecsv", bursts=directory / "bursts.ecsv")
    fit = gp.fit_relation(catalog, "Planck18", flux_limit="none", evolution="none")
    assert fit.sample.excluded_names["not in an X-ray band"] == (OPTICAL_NAME,)


@pytest.mark.parametrize("file_name", ["plateaus.tex", "physics.tex", "catalog.tex"])
def test_latex_table_withholds_ta_of_drop(output_directory, file_name):
    lines = (output_directory / file_name).read_text().splitlines()
    (row,) = [line for line in lines if line.startswith(DROP_NAME)]
    assert row.split(" & ")[2:4] == ["--", "--"]


@pytest.mark.parametrize(
    ("command", "withheld", "printed"),
    [("fit", "log_ta", "log_tb"), ("physics --no-plots -o out", "log_la", "log_lb")],
)
def test_terminal_prints_break_of_drop(cli, directory, result, command, withheld, printed):
    curve_path = directory / f"curves/{DROP_NAME}.ecsv"
    arguments = [curve_path, "--bursts", directory / "bursts.ecsv"]
    if command != "fit":
        arguments += ["--population", curve_path]
    status, stdout, _ = cli(command, *arguments)
    row = get_row(result.plateaus if command == "fit" else result.physics, DROP_NAME)
    assert (status, row["ending"]) == (0, "drop")
    assert np.isfinite(row[withheld])
    assert f"{row[withheld]:.3f}" not in stdout
    assert f"{row[printed]:.3f}" in stdout


def test_catalog_of_fits_keeps_platinum_cuts(directory, result):
    fits = gp.fit_plateaus(directory / "curves")
    catalog = gp.read_catalog(fits, bursts=directory / "bursts.ecsv")
    assert 0 < catalog.platinum.sum() < len(catalog)
    assert catalog.platinum.tolist() == result.plateaus["platinum"].tolist()


def test_loaded_fit_gives_same_physics(cli, directory, result):
    name = result.relation_fits["relation_2d"].sample.name[0]
    curve_path = directory / f"curves/{name}.ecsv"
    assert cli("fit --draws draws", curve_path, "--bursts", directory / "bursts.ecsv")[0] == 0
    fit = gp.load_fit(f"draws/{name}.nc")
    physics = gp.derive_physics(fit, directory / "bursts.ecsv")
    for column in ("log_la", "log_energy", "magnetar_period"):
        assert getattr(physics, column).value == get_row(result.physics, name)[column]


def test_result_survives_pickling(result):
    restored = pickle.loads(pickle.dumps(result))
    assert restored.summarize() == result.summarize()
    assert restored.relations["a"].tolist() == result.relations["a"].tolist()


def test_result_catalog_reproduces_relation(result):
    fit = gp.fit_relation(result.catalog, "Planck18", flux_limit="none", evolution="none")
    assert fit.estimates["a"].value == result.relations["a"][0]


def test_one_name_can_be_excluded(result):
    name = str(result.relation_fits["relation_2d"].sample.name[0])
    fit = gp.fit_relation(result.catalog, "Planck18", cuts=Cuts(exclude=name), flux_limit="none")
    assert fit.sample.excluded_names["excluded"] == (name,)


def test_script_without_main_guard_uses_workers(directory, result, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import grbplateau as gp\n"
        f"result = gp.run_pipeline({str(directory / 'curves')!r}, only='SIM00003,SIM00004', jobs=2,"
        " draws=True, output_directory='out')\n"
        "print(result.fits[0].log_ta.value)\n"
    )
    process = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (0, "")
    assert float(process.stdout) == get_row(result.plateaus, "SIM00003")["log_ta"]
    assert Path(tmp_path, "out/report.html").exists()
    assert gp.load_fit(tmp_path / "out/curves/SIM00003.nc").log_ta.value == float(process.stdout)
