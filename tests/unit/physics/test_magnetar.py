"""The dipole spin-down model, and the assumptions that convert it to a magnetar."""

import numpy as np
import pytest

import grbplateau as gp
from grbplateau.physics import Assumptions
from grbplateau.physics.magnetar import compute_period_and_field, fit_dipole


def test_period_and_field_match_published_formula():
    period, field = compute_period_and_field(np.array(48.0), np.array(4.0), Assumptions())
    assert period == pytest.approx(1.405, rel=1e-3)
    assert field == pytest.approx(6.36e14, rel=1e-3)


def test_fit_dipole_recovers_exact_law():
    log_t = np.tile(np.linspace(2, 5, 32), (3, 1))
    log_tau = np.array([2.5, 3.77, 5.2])
    dipole = fit_dipole(log_t, -11 - 2 * np.log10(1 + 10 ** (log_t - log_tau[:, None])))
    np.testing.assert_allclose(dipole.log_f0, -11, atol=0.004)
    np.testing.assert_allclose(dipole.log_tau, log_tau, atol=0.004)
    np.testing.assert_allclose(dipole.misfit_dex, 0, atol=0.004)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"efficiency": 10}, "`efficiency` must be above 0 and at most 1, got 10"),
        ({"radius": 1e6}, "`radius` must be above 3 and at most 100"),
        ({"density": 0}, "`density` must be above 0 and finite"),
        ({"inertia": np.nan}, "`inertia` must be a number"),
        ({"beaming": "10"}, "`beaming` must be a number"),
    ],
)
def test_assumptions_reject_invalid_value(arguments, message):
    with pytest.raises(gp.InputError, match=message):
        Assumptions(**arguments)
