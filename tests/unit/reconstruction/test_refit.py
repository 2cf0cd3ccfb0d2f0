from dataclasses import replace

import numpy as np
import pytest

from grbplateau.errors import ConvergenceError, TooFewPointsError
from grbplateau.reconstruction import get_model
from grbplateau.reconstruction.refit import (
    Trial,
    compute_error_change,
    compute_errors_from_truth,
    refit_with_added_points,
)


@pytest.fixture(scope="module")
def trial(make_curve):
    return Trial.from_lightcurve(make_curve())


def test_trial_recovers_true_parameters(trial):
    assert trial.values == pytest.approx([3.7, -11, 1.3], abs=0.1)


def test_added_points_shrink_quoted_errors(trial):
    (refit,) = refit_with_added_points(get_model("w07-10"), 0, [trial])
    assert (compute_error_change(trial, refit.uniform_grid_fit) < 0).all()


@pytest.mark.parametrize("start", [[np.nan, -11, 1.3], [1e6, -11, np.inf]])
def test_failed_refit_raises_error_naming_burst(trial, start):
    invalid_trial = replace(trial, values=np.array(start))
    with pytest.raises(ConvergenceError, match="200101A: the W07 fit did not converge"):
        refit_with_added_points(get_model("polynomial"), 0, [invalid_trial])


def test_trial_needs_three_distinct_times(make_curve):
    with pytest.raises(TooFewPointsError, match="200101A: too few points: a W07 fit"):
        Trial.from_lightcurve(make_curve().select(np.array([0, 0, 20])))


def test_errors_from_truth_of_no_bursts_have_three_columns():
    absolute_errors, is_covered = compute_errors_from_truth([])
    assert absolute_errors.shape == is_covered.shape == (0, 3)
