"""The bias and coverage of magnetar parameters, on simulated dipoles."""

import numpy as np
import pytest
from astropy import constants
from astropy.cosmology import Planck18

import grbplateau as gp

TRIAL_COUNT = 200
TIME = np.geomspace(100, 1e6, 90)
REDSHIFT = 1.5


def simulate_dipole_curve(period_ms, field_gauss, rng):
    angular_frequency = 2e3 * np.pi / period_ms
    luminosity = field_gauss**2 * 1e36 * angular_frequency**4 / (6 * constants.c.cgs.value**3)
    tau_observed = (1 + REDSHIFT) * 1e45 * angular_frequency**2 / 2 / luminosity
    area = 4 * np.pi * Planck18.luminosity_distance(REDSHIFT).to_value("cm") ** 2
    flux = luminosity / area / (1 + TIME / tau_observed) ** 2 * 10 ** rng.normal(0, 0.06, len(TIME))
    return gp.LightCurve("a", TIME, flux, flux * 0.06 * np.log(10), flux_kind="unabsorbed")


@pytest.fixture(scope="module")
def trials():
    """Pairs of a derived `Physics` and its true values."""
    rng = np.random.default_rng(1)
    pairs = []
    for seed in range(TRIAL_COUNT):
        truth = {"magnetar_period": rng.uniform(2, 4), "magnetar_field": rng.uniform(1e15, 2e15)}
        fit = gp.fit_plateau(simulate_dipole_curve(*truth.values(), rng), seed=seed)
        physics = gp.derive_physics(
            fit, redshift=REDSHIFT, photon_index=rng.normal(2, 0.05), photon_index_err=0.05
        )
        pairs.append((physics, truth))
    return pairs


def test_dipole_law_is_accepted(trials):
    assert np.mean([physics.dipole_fits for physics, _ in trials]) >= 0.99


@pytest.mark.parametrize("name", ["magnetar_period", "magnetar_field"])
def test_pulls_are_standard_normal(name, trials):
    pulls = [
        (physics.estimates[name].value - truth[name]) / physics.estimates[name].err
        for physics, truth in trials
    ]
    assert np.mean(pulls) == pytest.approx(0, abs=0.5)
    assert np.std(pulls) == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize("name", ["magnetar_period", "magnetar_field"])
def test_95_percent_interval_has_nominal_coverage(name, trials):
    is_covered = [
        physics.estimates[name].lo95 < truth[name] < physics.estimates[name].hi95
        for physics, truth in trials
    ]
    assert np.mean(is_covered) >= 0.91  # A true coverage of 85% passes with a probability under 1%.
