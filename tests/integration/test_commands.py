"""Each command from its arguments to its files."""

import json
from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table

import grbplateau as gp
from grbplateau.simulation import simulate_catalog


@pytest.fixture
def burst_file(cli, make_curve):
    make_curve().to_table().write("burst.ecsv")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit missing.csv -o x.ecsv", "missing.csv"),
        ("fit empty.csv -o x.ecsv", "empty.csv"),
        ("run empty.csv -o out", "empty.csv"),
        ("run empty.csv --flux-limit bright -o out", "--flux-limit"),
        ("fit --nonsense", "--nonsense"),
        ("relation empty.csv -o out", "empty.csv"),
        ("relation narendra --bins 4 -o out", "--bins needs --checks"),
        ("distances ohd --method gp --width 8 -o d.nc", "--width"),
        ("cosmology --probe ohd --dim 3 -o out", "need a catalogue"),
        ("fetch nothing", "neither a burst"),
        ("reconstruct empty.csv --model x -o out", "model"),
        ("fit empty.csv -o results/", "names a directory"),
        ("fit empty.csv -o p.ecsv --flares p.ecsv", "separate file"),
        ("fit empty.csv --method least-squares --flares x.ecsv", "least squares"),
        ("simulate --truths drops --trimmed -o out", "--trimmed"),
    ],
)
def test_invalid_command_prints_one_line_and_writes_nothing(line, cause, cli):
    Path("empty.csv").touch()
    status, stdout, stderr = cli(line)
    assert (status, stdout, len(stderr.splitlines())) == (2, "", 1)
    assert cause in stderr
    assert [path.name for path in Path().iterdir()] == ["empty.csv"]


@pytest.mark.parametrize("line", ["--help", "--version", "run --help", "reproduce"])
def test_help_and_version_succeed(line, cli):
    status, stdout, _ = cli(line)
    assert status == 0
    assert stdout.strip()


def test_unreadable_input_does_not_stop_other_fits(cli, burst_file):
    Path("short.csv").write_text("time,flux,flux_err\n1,1e-11,1e-12\n")
    status, _, stderr = cli("fit burst.ecsv missing.csv short.csv -o fits.csv --plots plots")
    assert status == 1
    assert "failed: missing.csv" in stderr
    assert Table.read("fits.csv")["status"].tolist() == ["ok", "failed", "too_few_points"]
    assert Path("plots/GRB200101A.pdf").exists()
    assert cli("fit short.csv")[0] == 0


def test_show_prints_json(cli, burst_file):
    (summary,) = json.loads(cli("show burst.ecsv --json")[1])
    expected = {"name": "GRB 200101A", "detections": 50, "unit": "erg/cm2/s", "regime": "xray"}
    assert {key: summary[key] for key in expected} == expected


def test_burst_name_is_escaped_in_report_and_file_names(cli, make_curve):
    make_curve(name='../"><script>x</script>').to_table().write("bad.ecsv")
    status, stdout, _ = cli("run bad.ecsv -o out")
    assert status == 0
    assert "stops after the plateaus" in stdout
    assert "<script>x" not in Path("out/report.html").read_text()
    assert len(list(Path("out/curves").iterdir())) == 4


def test_tuned_settings_are_used_by_reconstruct_and_compare(cli):
    assert cli("simulate --n 6 --trimmed -o sim")[0] == 0
    assert cli("tune sim/curves --model polynomial --trials 6 -o best.json")[0] == 0
    degree = json.loads(Path("best.json").read_text())["settings"]["degree"]
    assert degree > 1

    assert cli("reconstruct sim/curves --settings best.json --no-plots -o out")[0] == 0
    table = Table.read("out/SIM00000.ecsv")
    assert table.meta["settings"]["degree"] == degree
    assert (~table["reconstructed"]).sum() == len(gp.read_lightcurve("sim/curves/SIM00000.ecsv"))

    assert cli("compare sim/curves --models population,best.json --simulations 4 -o scores")[0] == 0
    population_crps, polynomial_crps = Table.read("scores/compare.ecsv")["crps"]
    assert population_crps < polynomial_crps


def test_compare_of_one_burst_draws_overlay(cli, burst_file):
    assert cli("compare burst.ecsv --models qss,gp --simulations 0 -o one")[0] == 0
    assert Path("one/overlay.png").exists()


def test_fit_writes_segments_flares_and_draws(cli):
    assert cli("simulate --n 3 --classes flares --seed 2 -o .")[0] == 0
    line = "fit curves -o p.ecsv --segments t/s.csv --flares t/f.ecsv --draws d"
    assert cli(line)[0] == 0
    assert cli(line)[0] == 0
    fit = gp.fit_plateau(gp.read_lightcurve("curves/SIM00001.ecsv"))
    for path, expected, column in (
        ("t/s.csv", fit.segments, "alpha"),
        ("t/f.ecsv", fit.flares, "fluence"),
    ):
        table = Table.read(path)
        assert len(expected) > 0
        assert table[column][table["name"] == fit.name].tolist() == expected[column].tolist()
    row = Table.read("p.ecsv")[1]
    assert sum(row[name] for name in row.colnames if "p_breaks" in name) == pytest.approx(1)
    assert len(list(Path("d").glob("*.nc"))) == 3
    assert cli("fit curves --flares f.tex")[0] == 0
    assert r"}) \times 10^{-" in Path("f.tex").read_text()


def test_fit_takes_t90_from_burst_table(cli):
    time = np.geomspace(80, 1e4, 60)
    flux = 1e-9 * np.maximum(np.minimum(1, (time / 400) ** -8), 3 / time)
    gp.LightCurve("GRB 200101A", time, flux, flux / 10).to_table().write("a.ecsv")
    Path("b.csv").write_text("name,redshift,t90\n200101A,1,0.5\n")
    assert "no_plateau" in cli("fit a.ecsv")[1]
    assert "drop" in cli("fit a.ecsv --bursts b.csv")[1]


def test_fit_selects_by_burst_table(cli, make_curve):
    for name in ("200101A", "200102A"):
        make_curve(name).to_table().write(f"{name}.ecsv")
    Path("b.csv").write_text("name,redshift\n200101A,1\n200102A,3\n")
    assert cli("fit . --bursts b.csv --where redshift>2 --method least-squares -o p.csv")[0] == 0
    assert Table.read("p.csv")["name"].tolist() == ["200102A"]


@pytest.mark.parametrize(
    ("has_ending", "option", "burst_count"),
    [(True, "", 26), (True, "--keep-drops", 30), (False, "", 30)],
)
def test_relation_leaves_out_drops_by_default(cli, has_ending, option, burst_count):
    table = simulate_catalog(30).to_table()
    table["ending"] = ["drop"] * 4 + ["decay"] * 26
    if not has_ending:
        del table["ending"]
    table.write("c.ecsv")
    line = f"relation c.ecsv {option} --distances Planck18 --flux-limit none --evolution none -o r"
    assert cli(line)[0] == 0
    assert Table.read("r/relations.ecsv")["n"][0] == burst_count
