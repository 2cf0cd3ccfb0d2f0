import numpy as np
import pytest

import grbplateau as gp
from grbplateau.reconstruction import LogPoints
from grbplateau.reconstruction.population.examples import generate_examples
from grbplateau.reconstruction.population.gp_mixture import initialize_mixture_weights
from grbplateau.reconstruction.population.network import FEATURE_COUNT
from grbplateau.reconstruction.population.training import train_population


@pytest.fixture(scope="module")
def points(make_curve):
    return LogPoints.from_lightcurve(make_curve())


def test_examples_are_finite_with_documented_shapes(points):
    mixture_weights = initialize_mixture_weights(np.random.default_rng(0))
    examples = generate_examples(mixture_weights, 30, seed=0, is_real=True, points=points)
    assert examples.features.shape == (30, 96, FEATURE_COUNT)
    assert examples.log_flux.shape == (30, 16)
    assert all(np.isfinite(column).all() for column in examples)


@pytest.mark.parametrize(
    ("burst_count", "steps", "message"),
    [(19, 10, "needs 20 light curves .* got 19"), (20, 9, "`steps` must be at least 10, got 9")],
)
def test_train_population_rejects_too_little_work(points, burst_count, steps, message):
    with pytest.raises(gp.InputError, match=message):
        train_population([points] * burst_count, steps=steps)
