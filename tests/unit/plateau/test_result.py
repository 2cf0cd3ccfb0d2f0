"""The rows, copies and representations of a `PlateauFit`."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from grbplateau.core.fit_status import Ending, FitStatus
from grbplateau.plateau import Morphology, PlateauFit

PLATINUM_FIT = PlateauFit(
    name="a",
    status=FitStatus.OK,
    morphology=Morphology("good", Ending.DECAY, 2, 600, 40, early_points=5),
)


def format_rows(fit):
    """Format all rows at full precision, in a form in which NaN equals NaN."""
    return repr([fit.to_row(), fit.to_segment_rows(), fit.to_flare_rows()])


def test_status_and_ending_are_enums(drop_fit):
    assert drop_fit.status is FitStatus.OK
    assert drop_fit.ending is Ending.DROP


def test_row_holds_only_builtin_types(drop_fit):
    assert {type(cell) for cell in drop_fit.to_row().values()} == {str, float, int, bool}


def test_row_ends_with_bandpass_and_platinum_columns():
    assert list(PLATINUM_FIT.to_row().items())[-4:] == [
        ("regime", "unknown"),
        ("bandpass", ""),
        ("platinum", True),
        ("platinum_reason", ""),
    ]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"t90": 1.0}, "short burst"),
        ({"t90": 1.0, "status": FitStatus.POOR_FIT}, "short burst; a poor fit"),
        ({"morphology": Morphology()}, "no posterior fit of a plateau"),
    ],
)
def test_row_gives_reason_for_platinum_failure(changes, reason):
    row = replace(PLATINUM_FIT, **changes).to_row()
    assert row["platinum"] is False
    assert row["platinum_reason"] == reason


def test_table_describes_platinum_column():
    assert "Platinum cuts" in PLATINUM_FIT.to_table()["platinum"].description


@pytest.mark.parametrize(("count", "expected_more"), [(2, 0), (8, 0), (10, 0.2)])
def test_break_columns_sum_to_one(count, expected_more):
    row = replace(PLATINUM_FIT, break_probabilities=(1 / count,) * count).to_row()
    assert row["p_breaks_more"] == pytest.approx(expected_more)
    assert sum(row[name] for name in row if name.startswith("p_breaks")) == pytest.approx(1)


def test_without_draws_keeps_rows(canonical_fit):
    assert format_rows(canonical_fit.without_draws()) == format_rows(canonical_fit)


def test_without_draws_removes_arrays(canonical_fit):
    assert b"numpy" not in pickle.dumps(canonical_fit.without_draws())


def test_fit_survives_pickling(canonical_fit):
    restored_fit = pickle.loads(pickle.dumps(canonical_fit))
    assert format_rows(restored_fit) == format_rows(canonical_fit)
    assert np.array_equal(restored_fit.posterior.log_flux(4), canonical_fit.posterior.log_flux(4))


def test_repr_of_decay_shows_ta(canonical_fit):
    assert f"log_ta = {canonical_fit.log_ta.value:.3f}" in repr(canonical_fit)


def test_repr_of_drop_shows_break_and_withholds_ta(drop_fit):
    assert f"log_tb = {drop_fit.log_tb.value:.3f}" in repr(drop_fit)
    assert "log_ta" not in repr(drop_fit)


def test_html_of_drop_shows_break_and_withholds_fa(drop_fit):
    assert f">{drop_fit.log_fb.value:.5g}<" in drop_fit._repr_html_()
    assert f">{drop_fit.log_fa.value:.5g}<" not in drop_fit._repr_html_()


def test_table_of_drop_keeps_ta(drop_fit):
    assert drop_fit.to_table()["log_ta"][0] == drop_fit.log_ta.value
