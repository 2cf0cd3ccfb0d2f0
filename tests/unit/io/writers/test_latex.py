import numpy as np
import pytest
from astropy.table import Table

from grbplateau.core.fit_status import FitStatus
from grbplateau.io.writers.latex import encode_aastex_table, encode_latex_table


def render_row(cells, **meta):
    """Return the last heading and the data line of a table of one row."""
    lines = encode_latex_table(Table([cells], meta=meta)).decode().splitlines()
    heading_index = lines.index(r"\hline") + 1
    last_heading = lines[heading_index].removesuffix(r" \\").split(" & ")[-1]
    return last_heading, lines[heading_index + 2]


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ("log_ta", r"$\log T_a$ (s)"),
        ("log_lb", r"$\log L_b$ (erg s$^{-1}$)"),
        ("log_tb_rest", r"$\log t_b^*$ (s)"),
        ("alpha", r"$\alpha$"),
        ("fluence", r"$S$ (erg cm$^{-2}$)"),
        ("peak_flux", r"$F_\mathrm{peak}$ (erg cm$^{-2}$ s$^{-1}$)"),
        ("user_column", "user column"),
    ],
)
def test_heading_comes_from_quantity_registry(column, expected):
    heading, _ = render_row({column: 1.0}, flux_unit="mJy")
    assert heading == expected


@pytest.mark.parametrize(
    ("key_column", "column", "flux_unit", "expected"),
    [
        ("name", "log_fa", "erg/cm2/s", r"$\log F_a$ (erg cm$^{-2}$ s$^{-1}$)"),
        ("name", "log_fb", "count/s", r"$\log F_b$ (count/s)"),
        ("name", "log_fa", None, r"$\log F_a$"),
        ("segment", "alpha", "mJy", r"$\alpha$"),
        ("segment", "log_t_break", "mJy", r"$\log t_\mathrm{break}$ (s)"),
        ("segment", "log_f_break", "mJy", r"$\log F_\mathrm{break}$ (mJy)"),
        ("flare", "peak_flux", "mJy", r"$F_\mathrm{peak}$ (mJy)"),
        ("flare", "peak_flux", None, r"$F_\mathrm{peak}$"),
        ("flare", "fluence", "mJy", "$S$ (mJy s)"),
        ("flare", "fluence", "count/s", "$S$ (count)"),
        ("flare", "fluence", "erg/cm2/s", r"$S$ (erg cm$^{-2}$)"),
        ("flare", "fluence", None, "$S$"),
        ("last_detection", "flux", "mJy", "$F$ (mJy)"),
    ],
)
def test_heading_uses_unit_of_light_curve(key_column, column, flux_unit, expected):
    heading, _ = render_row({key_column: 1, column: 1.0}, flux_unit=flux_unit)
    assert heading == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({"a": 1.2345, "a_err": 0.056}, r"$1.234 \pm 0.056$ \\"),
        (
            {"a": 3.456, "a_err": 0.2, "a_lo68": 3.356, "a_hi68": 3.756},
            r"$3.46^{+0.30}_{-0.10}$ \\[3pt]",
        ),
        ({"a": 3.2e15, "a_err": 4e14}, r"$(3.20 \pm 0.40) \times 10^{15}$ \\"),
        ({"a": 3.21e15, "a_err": 4e14, "a_limit": "upper"}, r"$< 3.2\times 10^{15}$ \\"),
        ({"name": r"\input{x}_1"}, r"\textbackslash{}input\{x\}\_1 \\"),
    ],
)
def test_cell_format(cells, expected):
    _, data_line = render_row(cells)
    assert data_line == expected


def test_column_of_only_nan_is_omitted():
    heading, data_line = render_row({"log_ta": 3.5, "b": np.nan})
    assert heading == r"$\log T_a$ (s)"
    assert data_line == r"$3.5$ \\"


def test_aastex_table_has_units_in_second_heading_row():
    table = Table({"status": np.array([FitStatus.OK], object), "log_lb": [47.5]})
    lines = encode_aastex_table(table, "Caption", "Remarks").decode().splitlines()
    labels = r"\colhead{status} & \colhead{$\log L_b$}"
    units = r"\colhead{} & \colhead{(erg s$^{-1}$)}"
    assert rf"\tablehead{{{labels} \\ {units}}}" in lines
    assert r"ok & $47.5$ \\" in lines
