import numpy as np
import pytest

from grbplateau.plateau.empirical_bayes import learn_priors
from grbplateau.plateau.rjmcmc.priors import load_default_priors
from grbplateau.simulation import BrokenPowerLaw, Cadence, observe_afterglow


@pytest.fixture(scope="module")
def priors():
    """Priors learned from rising plateaus with large scatter and no flares."""
    rng = np.random.default_rng(0)
    time = np.geomspace(300, 3e5, 40)
    cadence = Cadence(time, time, time, np.full(40, 0.03))
    curves = []
    for number in range(24):
        indices = [rng.normal(-0.1, 0.05), 1.2]
        log_t_breaks = rng.normal([4], 0.3)
        model = BrokenPowerLaw(log_t_breaks=log_t_breaks, indices=indices, level=-11, scatter=0.1)
        curves.append(observe_afterglow(f"S{number}", model, cadence, rng).curve)
    return learn_priors(curves, rounds=4)


def test_learned_plateau_index_matches_population(priors):
    assert priors.phases["shallow"].index == pytest.approx(-0.1, abs=0.07)


def test_learned_scatter_matches_population(priors):
    assert priors.distributions["curve"]["log_scatter"].center == pytest.approx(-1, abs=0.1)


def test_learned_flare_count_is_below_first_guess(priors):
    assert priors.flare_count.mean < load_default_priors("first_guess").flare_count.mean
