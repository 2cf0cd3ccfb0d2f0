import pickle

import numpy as np
import pytest
from scipy import stats

from grbplateau import ConvergenceError
from grbplateau.stats.pcn_sampler import find_mode, sample_posterior


def log_curved_density(points):
    x, y = points.T
    return stats.gumbel_r.logpdf(x) + stats.norm.logpdf(y, 0.1 * x**2)


def run_sampler(log_density, **options):
    return sample_posterior(
        log_density, np.ones(2), np.ones(2), np.random.default_rng(0), **options
    )


@pytest.fixture(scope="module")
def samples():
    return run_sampler(log_curved_density)


def test_sample_posterior_recovers_skewed_curved_density(samples):
    x, y = samples.points.T
    assert stats.kstest(x, "gumbel_r").statistic < 0.025
    assert stats.kstest(y - 0.1 * x**2, "norm").statistic < 0.025


def test_sample_posterior_reaches_requested_ess(samples):
    assert samples.ess >= 4000


def test_log_density_matches_draws(samples):
    np.testing.assert_allclose(
        samples.log_density.ravel(), log_curved_density(samples.points), equal_nan=False
    )


def test_thin_returns_about_target_count(samples):
    assert 100 <= len(samples.thin(100)) < 110


def test_samples_can_be_pickled(samples):
    assert (pickle.loads(pickle.dumps(samples)).draws == samples.draws).all()


def test_find_mode_locates_maximum():
    assert find_mode(log_curved_density, np.ones(2), np.ones(2)) == pytest.approx([0, 0], abs=0.02)


@pytest.mark.parametrize(
    ("log_density", "cause"),
    [
        (lambda points: 0.01 * points[:, 0] - points[:, 1] ** 2, "did not converge"),
        (lambda points: np.full(len(points), -np.inf), "no support"),
        (lambda points: np.full(len(points), np.nan), "undefined near its mode"),
    ],
    ids=["improper", "zero", "nan"],
)
def test_sample_posterior_rejects_invalid_density(log_density, cause):
    with pytest.raises(ConvergenceError, match=cause):
        run_sampler(log_density, ess=200)
