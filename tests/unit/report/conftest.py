"""Results that the report's unit tests plot and describe. Each is computed once."""

import numpy as np
import pytest
from astropy.table import Table

import grbplateau as gp
from grbplateau.simulation import simulate_catalog


@pytest.fixture(scope="session")
def decay_curve(make_curve):
    return make_curve("GRB200101A")


@pytest.fixture(scope="session")
def decay_fit(decay_curve):
    fit = gp.fit_plateau(decay_curve)
    assert (fit.status, fit.ending) == ("ok", "decay")
    return fit


@pytest.fixture(scope="session")
def drop_curve():
    """A plateau that ends at 10^4 s in a drop with a decay index of 7."""
    log_t = np.linspace(2.2, 4.4, 60)
    noise = 0.03 * np.random.default_rng(0).normal(size=len(log_t))
    flux = 10 ** (-10.5 - 0.1 * (log_t - 4) - 6.9 * np.maximum(log_t - 4, 0) + noise)
    return gp.LightCurve("GRB200202A", 10**log_t, flux, 0.07 * flux, flux_kind="unabsorbed")


@pytest.fixture(scope="session")
def drop_fit(drop_curve):
    fit = gp.fit_plateau(drop_curve)
    assert (fit.status, fit.ending) == ("ok", "drop")
    return fit


@pytest.fixture(scope="session")
def reconstruction(decay_curve):
    return gp.reconstruct(decay_curve)


@pytest.fixture(scope="session")
def physics_results(decay_fit, drop_fit):
    """The physics of the decay and of the drop."""
    names = [decay_fit.name, drop_fit.name]
    bursts = Table({"name": names, "redshift": [1.0, 2.0], "photon_index": [2.0, 1.9]})
    return [gp.derive_physics(fit, bursts) for fit in (decay_fit, drop_fit)]


@pytest.fixture
def burst_table(decay_fit, drop_fit, physics_results):
    """The table that `render_report` receives: the decay in row 0, and the drop in row 1."""
    rows = []
    for fit, physics in zip((decay_fit, drop_fit), physics_results, strict=True):
        choices = {"platinum": False, "excluded": False, "notes": ""}
        rows.append(physics.to_row() | fit.to_row() | choices)
    return Table(rows)


@pytest.fixture(scope="session")
def relation_fit():
    return gp.fit_relation(simulate_catalog(40), "Planck18", dim=2)
