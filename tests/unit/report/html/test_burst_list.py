import numpy as np
import pytest

from grbplateau.core.quantities import QUANTITIES
from grbplateau.report.html.burst_list import LISTED_COLUMNS, encode_burst_list

DECAY = 0
DROP = 1


def encode_quantities(table):
    return encode_burst_list(table, {})["quantities"]


def encode_bursts(table):
    return encode_burst_list(table, {})["bursts"]


def test_every_listed_column_is_registered():
    for columns in LISTED_COLUMNS.values():
        assert {column.removeprefix("true_") for column in columns} <= QUANTITIES.keys()


def test_descriptions_and_units_come_from_the_registry(burst_table):
    quantities = encode_quantities(burst_table)
    assert quantities["log_la"]["description"] == QUANTITIES["log_la"].description
    assert quantities["log_la"]["unit"] == "erg s<sup>−1</sup>"
    assert quantities["log_fa"]["unit"] == "erg cm<sup>−2</sup> s<sup>−1</sup>"


def test_flux_has_no_common_unit_if_curves_differ(burst_table):
    burst_table["flux_unit"][DROP] = "mJy"
    assert "each curve" in encode_quantities(burst_table)["log_fb"]["unit"]


def test_true_columns_derive_from_the_registry(burst_table):
    burst_table["true_log_ta"] = [3.7, 4.0]
    quantities = encode_quantities(burst_table)
    assert quantities["true_log_ta"]["description"] == f"true {QUANTITIES['log_ta'].description}"
    assert quantities["true_log_ta"]["symbol"].endswith(quantities["log_ta"]["symbol"])
    assert quantities["true_log_ta"]["unit"] == "s"
    assert quantities["true_log_ta"]["value"] == [3.7, None]


@pytest.mark.parametrize("name", ["log_ta", "log_fa", "alpha", "log_t_rest", "log_la"])
def test_w07_quantities_are_withheld_for_a_drop(burst_table, name):
    quantity = encode_quantities(burst_table)[name]
    assert np.isfinite(burst_table[name][DROP])  # The table itself keeps the value.
    assert [quantity[key][DROP] for key in ("value", "error", "lo68", "hi68")] == [None] * 4
    assert quantity["value"][DECAY] == pytest.approx(burst_table[name][DECAY], rel=1e-5)


@pytest.mark.parametrize("name", ["log_tb", "log_fb", "log_tb_rest", "log_lb"])
def test_break_quantities_are_listed_for_a_drop(burst_table, name):
    value = encode_quantities(burst_table)[name]["value"][DROP]
    assert value == pytest.approx(burst_table[name][DROP], rel=1e-5)


def test_warnings_about_ta_do_not_apply_to_a_drop(burst_table):
    burst_table["log_ta_err"] = 0.5
    burst_table["ta_in_gap"] = True
    bursts = encode_bursts(burst_table)
    assert bursts[DECAY]["warnings"] == [
        "the error of log Ta exceeds 0.3",
        "the plateau ends in a gap in the data",
    ]
    assert bursts[DROP]["warnings"] == []
    assert bursts[DROP]["warningScore"] == 0


def test_an_uncertain_break_is_a_warning_for_a_drop(burst_table):
    burst_table["log_tb_err"] = 0.5
    assert encode_bursts(burst_table)[DROP]["warnings"] == ["the error of log tb exceeds 0.3"]


def test_a_gap_alone_is_not_a_major_warning(burst_table):
    burst_table["ta_in_gap"] = True
    assert not encode_bursts(burst_table)[DECAY]["hasMajorWarning"]


@pytest.mark.parametrize(
    ("status", "regime", "bandpass", "expected"),
    [
        ("ok", "xray", "0.3-10 keV", []),
        ("ok", "optical", "R", ["its band is R (optical)"]),
        ("ok", "other", "5 GHz", ["its band is 5 GHz (neither X-ray nor optical)"]),
        ("ok", "unknown", "", ["its band is not stated"]),
        ("failed", "unknown", "", []),
    ],
)
def test_remarks_name_a_band_that_is_not_xray(burst_table, status, regime, bandpass, expected):
    table = burst_table[:1].copy()
    for name, value in {"status": status, "regime": regime, "bandpass": bandpass}.items():
        table.replace_column(name, [value])
    assert encode_bursts(table)[0]["remarks"] == expected


def test_physics_notes_are_plain_text(burst_table):
    burst_table["physics_notes"] = "no photon_index or t90"
    assert encode_bursts(burst_table)[DECAY]["remarks"] == ["no photon index or T90"]
