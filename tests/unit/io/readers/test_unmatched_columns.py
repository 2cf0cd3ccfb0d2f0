"""Limits, bursts and bands are found in any column, and in the comments between rows."""

import pytest

import grbplateau as gp
from grbplateau.io import read_lightcurves

HEADER = "time,flux,flux_err"
ROWS = ["120,3e-11,4e-12", "1200,2e-11,3e-12", "12000,1e-12,2e-13"]


def join_lines(*lines):
    return "\n".join(lines).encode()


def build_csv_with_column(header, cells):
    rows = [f"{row},{cell}" for row, cell in zip(ROWS, cells, strict=True)]
    return join_lines(f"{HEADER},{header}", *rows)


@pytest.mark.parametrize(
    "content",
    [
        build_csv_with_column("UL_flag", [0, 0, 1]),
        build_csv_with_column("censored", [False, False, True]),
        build_csv_with_column("Notes", ["", "faint", "upper limit"]),
        build_csv_with_column("f_flux", ["", "", "<"]),
        build_csv_with_column("Mode", ["WT", "PC", "PC_UL"]),
        join_lines(HEADER, *ROWS[:2], "# upper limits", ROWS[2]),
    ],
)
def test_upper_limit_marker_is_detected(content):
    assert gp.read_lightcurve(content).upper_limit.tolist() == [False, False, True]


def test_unrecognized_limit_flag_is_rejected():
    with pytest.raises(gp.InputError, match="'-1' in 'limit' marks neither"):
        gp.read_lightcurve(build_csv_with_column("limit", [0, 0, -1]))


@pytest.mark.parametrize(
    "content",
    [
        build_csv_with_column("Source", ["GRB060729", "GRB060729", "GRB070110"]),
        build_csv_with_column("GRB", ["GRB060729", "GRB 060729", "070110"]),
        join_lines("# Curve of GRB 060729", HEADER, *ROWS[:2], "# Curve of GRB 070110", ROWS[2]),
    ],
)
def test_second_burst_is_detected(content):
    assert [len(curve) for curve in read_lightcurves(content)] == [2, 1]


def test_band_headings_are_separate_bands():
    with pytest.raises(gp.InputError, match="several bands"):
        gp.read_lightcurve(
            join_lines("# R band", "t mag err", "120 17 .1", "# I band", "130 16 .1")
        )


@pytest.mark.parametrize("band", ["8.5", 8.5])
def test_equal_frequencies_are_one_band(band):
    content = build_csv_with_column("nu_GHz", [8.5, 1.4, "8.50"])
    assert gp.read_lightcurve(content, band=band).time.tolist() == [120, 12000]
