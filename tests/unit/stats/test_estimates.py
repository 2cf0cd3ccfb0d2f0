import numpy as np
import pytest
from scipy import stats

from grbplateau.stats.estimates import Estimate


def test_from_draws_matches_quantiles_and_ignores_nan():
    draws = np.random.default_rng(0).gamma(3, size=1001)
    estimate = Estimate.from_draws(np.r_[draws, np.nan])
    expected = np.quantile(draws, [0.5, stats.norm.cdf(-1), 0.975])
    assert [estimate.value, estimate.lo68, estimate.hi95] == pytest.approx(expected)


def test_add_normal_is_exact_for_normal_distribution():
    total = Estimate.from_normal(1, 0.3).add_normal(2, 0.4)
    assert total == pytest.approx(Estimate.from_normal(3, 0.5))


def test_add_normal_without_error_is_a_shift():
    shifted = Estimate(1, 0.3, 0.9, 1.5, 0.8, 2.5).add_normal(-1)
    assert shifted == pytest.approx(Estimate(0, 0.3, -0.1, 0.5, -0.2, 1.5))


@pytest.mark.parametrize("sigma", [0.5, 1.5, 5.0])
def test_add_normal_keeps_coverage_of_skewed_distribution(sigma):
    rng = np.random.default_rng(0)
    draws = rng.gamma(3, size=200_000)
    total = Estimate.from_draws(draws).add_normal(0, sigma)
    sums = draws + rng.normal(0, sigma, len(draws))
    assert np.mean((total.lo68 < sums) & (sums < total.hi68)) == pytest.approx(0.683, abs=0.015)
    assert np.mean((total.lo95 < sums) & (sums < total.hi95)) == pytest.approx(0.95, abs=0.015)
