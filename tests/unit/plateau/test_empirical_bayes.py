import numpy as np
import pytest

import grbplateau as gp
from grbplateau.plateau.empirical_bayes import learn_priors
from grbplateau.plateau.rjmcmc.priors import load_default_priors
from grbplateau.utils.random import resolve_seed


def test_learn_priors_accepts_generator_seed_and_one_curve(make_curve):
    priors = learn_priors(make_curve(), rounds=1, seed=np.random.default_rng(5))
    expected = learn_priors([make_curve()], rounds=1, seed=resolve_seed(np.random.default_rng(5)))
    assert priors == expected
    assert priors.flare_count != load_default_priors("first_guess").flare_count


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rounds": 0}, "`rounds` must be at least 1, got 0"),
        ({"rounds": 2.5}, "`rounds` must be an integer"),
        ({"seed": "one"}, "`seed` must be an integer"),
        ({"batch": 4}, "batch must be a Batch"),
        ({"curves": "swift-archive"}, "curves must be a list of LightCurve"),
        ({"curves": []}, "at least 15 detections"),
    ],
)
def test_learn_priors_rejects_invalid_argument(arguments, message, make_curve):
    with pytest.raises(gp.InputError, match=message):
        learn_priors(**({"curves": [make_curve()]} | arguments))


def test_learn_priors_rejects_short_curves(make_curve):
    with pytest.raises(gp.InputError, match="at least 15 detections"):
        learn_priors([make_curve(n=14)])
