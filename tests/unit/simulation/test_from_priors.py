import numpy as np

from grbplateau.plateau.rjmcmc.priors import load_default_priors
from grbplateau.simulation.from_priors import draw_log_flux


def test_prior_draws_decay_with_typical_index():
    rng = np.random.default_rng(0)
    log_t = np.linspace(2, 6, 30)
    draws = np.array([draw_log_flux(log_t, load_default_priors(), rng) for _ in range(50)])
    assert np.isfinite(draws).all()
    assert 0.9 < np.median(draws[:, 0] - draws[:, -1]) / 4 < 1.8
