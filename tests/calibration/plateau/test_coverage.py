"""The coverage of the credible intervals of `fit_plateau`, on simulated bursts."""

import numpy as np
import pytest
from scipy.stats import binom

import grbplateau as gp
from grbplateau.io.datasets.curve_sets import load_swift_archive
from grbplateau.io.datasets.xrt_catalog import load_power_law_fits
from grbplateau.simulation import measure_true_plateau, simulate_bursts, simulate_from_fits
from grbplateau.simulation.truth import TruePlateau


def fit_true_plateaus(bursts):
    """Fit the bursts that have a plateau, and pair each fit with its true values."""
    pairs = []
    for burst in bursts:
        truth = measure_true_plateau(burst)
        if np.isfinite(truth.log_ta):
            pairs.append((gp.fit_plateau(burst.curve).without_draws(), truth))
    return pairs


def assert_nominal_coverage(pairs, name):
    trials = [
        (getattr(fit, name), getattr(truth, name)) for fit, truth in pairs if fit.status == "ok"
    ]
    assert len(trials) > max(0.8 * len(pairs), 150)
    count_68 = sum(estimate.lo68 < value < estimate.hi68 for estimate, value in trials)
    count_95 = sum(estimate.lo95 < value < estimate.hi95 for estimate, value in trials)
    assert count_68 / len(trials) == pytest.approx(0.68, abs=0.09)
    # A true coverage of 85% passes with a probability under 1%.
    assert count_95 > binom.ppf(0.99, len(trials), 0.85)


@pytest.fixture(scope="module")
def w07_pairs():
    return fit_true_plateaus(simulate_bursts(400, seed=5))


@pytest.fixture(scope="module")
def real_shape_pairs(mirror):
    bursts = simulate_from_fits(800, load_swift_archive(), load_power_law_fits(), seed=3)
    return fit_true_plateaus(bursts)


@pytest.mark.parametrize("name", ["log_ta", "log_fa", "alpha"])
def test_coverage_on_w07_curves(name, w07_pairs):
    assert_nominal_coverage(w07_pairs, name)


@pytest.mark.parametrize("name", TruePlateau._fields)
def test_coverage_on_shapes_of_real_bursts(name, real_shape_pairs):
    assert_nominal_coverage(real_shape_pairs, name)
