"""`run` on the archive's Platinum bursts, with no input other than the pinned data sets."""

import io
from contextlib import redirect_stdout

import numpy as np
import pytest
from astropy.table import Table

import grbplateau as gp
from grbplateau.cli import execute
from grbplateau.core.burst_names import find_burst_indices
from grbplateau.relations import Cuts


@pytest.fixture(scope="module")
def output_directory(mirror, tmp_path_factory):
    directory = tmp_path_factory.mktemp("archive") / "out"
    arguments = ["swift-archive", "--only", "platinum", "--distances", "Planck18", "--no-plots"]
    with redirect_stdout(io.StringIO()) as stdout:
        assert execute(["run", *arguments, "-o", str(directory)]) == 0
    assert "50 bursts" in stdout.getvalue()
    return directory


@pytest.fixture
def relation_bursts(output_directory):
    return Table.read(output_directory / "relation_2d_bursts.ecsv")


@pytest.fixture
def catalog_table(output_directory):
    return Table.read(output_directory / "catalog.ecsv")


def to_text_list(column):
    return np.ma.filled(column.astype(str), "").tolist()


def test_luminosities_agree_with_narendra_where_end_times_do(relation_bursts):
    published = gp.fit_relation("narendra", "Planck18").bursts
    indices = find_burst_indices(relation_bursts["name"], published["name"])
    published = published[indices]
    time_offsets_dex = np.abs(relation_bursts["log_t_rest"] - published["log_t_rest"])
    has_same_time = (indices >= 0) & (time_offsets_dex < 0.15)
    assert has_same_time.sum() > 15
    luminosity_offsets_dex = relation_bursts["log_la"] - published["log_la"]
    assert abs(np.median(luminosity_offsets_dex[has_same_time])) < 0.15


def test_absorption_correction_raises_luminosities(output_directory, relation_bursts):
    catalog_path = output_directory / "catalog.ecsv"
    absorbed = gp.fit_relation(catalog_path, "Planck18", cuts=Cuts(absorbed=True)).bursts
    correction_dex = np.median(relation_bursts["log_la"] - absorbed["log_la"])
    assert correction_dex == pytest.approx(0.08, abs=0.04)


@pytest.mark.parametrize(
    ("file_name", "table_format"), [("catalog.fits", "fits"), ("catalog.mrt", "ascii.mrt")]
)
def test_catalog_formats_agree(output_directory, catalog_table, file_name, table_format):
    table = Table.read(output_directory / file_name, format=table_format)
    assert table.colnames == catalog_table.colnames
    assert np.isfinite(catalog_table["log_ta"]).sum() > 15
    for expected in catalog_table.itercols():
        column = table[expected.name]
        if expected.dtype.kind == "U":
            assert to_text_list(column) == to_text_list(expected), expected.name
            continue
        is_fixed_point = np.nan_to_num(np.abs(expected, dtype=float)).max() > 0.01
        np.testing.assert_allclose(
            np.ma.filled(column.astype(float), np.nan),
            expected,
            rtol=1e-4,
            atol=1e-4 if is_fixed_point else 0,
            err_msg=expected.name,
        )


def test_latex_catalog_lists_every_plateau(output_directory, catalog_table):
    row_count = (output_directory / "catalog.tex").read_text().count("\nGRB")
    assert row_count == np.sum(catalog_table["status"] == "ok")


def test_every_burst_has_curve_files(output_directory, catalog_table):
    stems = {path.name.split(".")[0] for path in (output_directory / "curves").iterdir()}
    assert stems == set(catalog_table["name"])


def test_report_cites_only_the_data_used(output_directory):
    report = (output_directory / "report.html").read_text()
    assert "Lien" in report
    assert "Cao, S., Dainotti" in report
    assert "Scolnic" not in report
    assert "Moresco" not in report


@pytest.mark.parametrize("file_name", ["plateaus.ecsv", "catalog.fits"])
def test_relation_command_reproduces_slope(output_directory, file_name, cli):
    exit_status, _, _ = cli("relation --distances Planck18 -o again", output_directory / file_name)
    assert exit_status == 0
    expected_slope = Table.read(output_directory / "relations.ecsv")["a"][0]
    assert Table.read("again/relations.ecsv")["a"][0] == pytest.approx(expected_slope)
