"""Simulated afterglows with known parameters, shared by the tests of `fit_plateau`."""

import numpy as np
import pytest

import grbplateau as gp
from grbplateau.simulation import BrokenPowerLaw, Cadence, Flare, observe_afterglow


@pytest.fixture(scope="session")
def make_power_law():
    def build_power_law(log_t_breaks, indices, **options):
        return BrokenPowerLaw(
            log_t_breaks=np.array(log_t_breaks), indices=np.array(indices), level=-8, **options
        )

    return build_power_law


@pytest.fixture(scope="session")
def observe():
    """Observe a flux model at 200 times from 80 s to 1e6 s, with errors in dex."""

    def observe_model(model, seed=0, error=0.06):
        time = np.geomspace(80, 1e6, 200)
        cadence = Cadence(time, time, time, np.full(200, error))
        return observe_afterglow("a", model, cadence, np.random.default_rng(seed)).curve

    return observe_model


@pytest.fixture(scope="session")
def canonical_model(make_power_law):
    """A steep decay, a plateau with a flare, a normal decay and a late break."""
    flare = Flare(log_t=3.2, width=0.06, contrast=5, profile="norris")
    return make_power_law([2.5, 4.0, 5.1], [3.5, 0.4, 1.2, 2.1], flares=(flare,))


@pytest.fixture(scope="session")
def canonical_fit(canonical_model, observe):
    return gp.fit_plateau(observe(canonical_model))


@pytest.fixture(scope="session")
def drop_fit(make_power_law, observe):
    return gp.fit_plateau(observe(make_power_law([2.5, 4.3, 4.5], [3, 0.1, 8, 1])))


@pytest.fixture(scope="session")
def early_drop_curve(make_power_law, observe):
    """A drop at 400 s, which counts as prompt emission unless T90 is much shorter."""
    return observe(make_power_law([2.6, 2.9], [0, 8, 1]))
