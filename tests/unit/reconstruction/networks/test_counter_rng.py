import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

from grbplateau.reconstruction.networks.counter_rng import derive_key, draw_normal


@pytest.fixture(scope="module")
def draws():
    """One row for each of four keys that are derived from the all-zero key."""
    key = jnp.uint32([0, 0])
    return np.array([draw_normal(derive_key(key, index), (20_000,)) for index in range(4)])


def test_draws_are_normal(draws):
    assert stats.kstest(draws.ravel(), "norm").pvalue > 0.01


def test_draws_are_uncorrelated_across_keys_and_counters(draws):
    correlation = np.corrcoef(np.r_[draws, np.roll(draws, 1, axis=1)])
    assert correlation == pytest.approx(np.eye(8), abs=0.03)
