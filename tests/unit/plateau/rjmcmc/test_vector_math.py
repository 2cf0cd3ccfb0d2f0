import numpy as np
import pytest

from grbplateau.plateau.rjmcmc.compiler import compile_function
from grbplateau.plateau.rjmcmc.vector_math import LANE_COUNT, dot, exp, log

ARGUMENTS = np.float32(np.linspace(-50, 50, 301))


@compile_function
def compute_dot(left, right, size):
    return dot(left, right, size)


def test_exp_matches_numpy():
    expected = np.exp(ARGUMENTS.astype(float))
    assert [exp(x) for x in ARGUMENTS] == pytest.approx(expected, rel=1e-5, abs=0)


def test_log_inverts_numpy_exp():
    assert [log(x) for x in np.exp(ARGUMENTS)] == pytest.approx(ARGUMENTS, abs=1e-5)


@pytest.mark.parametrize("vector_count", [0, 1, 5])
def test_dot_sums_only_the_first_entries(vector_count):
    left, right = np.float32(np.random.default_rng(0).normal(size=(2, 64)))
    size = vector_count * LANE_COUNT
    assert compute_dot(left, right, size) == pytest.approx(left[:size] @ right[:size], abs=1e-5)
