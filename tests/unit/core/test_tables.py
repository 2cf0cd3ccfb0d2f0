import numpy as np
import pytest
from astropy import units as u

from grbplateau.core.fit_status import Ending
from grbplateau.core.quantities import QUANTITIES
from grbplateau.core.tables import build_table, mask_unquotable
from grbplateau.stats.estimates import Estimate, flatten_estimates

ESTIMATES = flatten_estimates(
    {name: Estimate.from_normal(3, 0.1) for name in ("log_ta", "log_tb", "log_la", "jet_angle")}
)


@pytest.fixture
def table():
    rows = [{"ending": ending, **ESTIMATES} for ending in (Ending.DECAY, Ending.DROP)]
    return build_table(rows, rows[0], QUANTITIES)


def test_unit_applies_to_intervals(table):
    assert table["jet_angle_hi95"].unit == u.deg


def test_logarithm_states_unit_in_description(table):
    assert table["log_la"].unit is None
    assert table["log_la"].description.endswith("in erg/s")


def test_enum_is_stored_as_text(table):
    assert table["ending"].dtype.kind == "U"


def test_empty_table_keeps_columns():
    assert build_table([], ESTIMATES, QUANTITIES).colnames == list(ESTIMATES)


@pytest.mark.parametrize("column", ["log_ta", "log_ta_err", "log_la", "log_la_lo95"])
def test_w07_quantities_are_masked_only_for_drop(table, column):
    assert np.isnan(mask_unquotable(table)[column]).tolist() == [False, True]


def test_break_is_quoted_for_drop(table):
    assert mask_unquotable(table)["log_tb"].tolist() == [3, 3]


def test_masking_leaves_original_table_unchanged(table):
    mask_unquotable(table)
    assert table["log_ta"].tolist() == [3, 3]
