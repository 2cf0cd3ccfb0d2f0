"""The analytic shapes and their least-squares fits, against astropy and SciPy."""

import numpy as np
import pytest
from astropy.modeling.powerlaws import BrokenPowerLaw1D, SmoothlyBrokenPowerLaw1D
from scipy.optimize import curve_fit

import grbplateau as gp
from grbplateau.errors import TooFewPointsError
from grbplateau.plateau.least_squares import fit_least_squares
from grbplateau.plateau.shapes import SHAPES, SMOOTH_BREAK_DELTA, W07

LOG_T = np.linspace(2, 6, 60)
TIME = 10**LOG_T
W07_FLUX = 1e-11 * np.where(TIME < 1e4, np.exp(1.3 * (1 - TIME / 1e4)), (TIME / 1e4) ** -1.3)
PARAMETERS_AND_FLUX_BY_SHAPE = {
    "w07": ((4, -11, 1.3), W07_FLUX),
    "w07-rise": ((4, -11, 1.3, 80), W07_FLUX * np.exp(-80 / TIME)),
    "broken": ((4, -11, 1.3, 0.2), BrokenPowerLaw1D(1e-11, 1e4, 0.2, 1.3)(TIME)),
    "smoothly-broken": (
        (4, -11, 1.3, 0.2),
        SmoothlyBrokenPowerLaw1D(1e-11, 1e4, 0.2, 1.3, SMOOTH_BREAK_DELTA)(TIME),
    ),
}


@pytest.mark.parametrize("name", SHAPES)
def test_shape_matches_reference_formula(name):
    parameters, flux = PARAMETERS_AND_FLUX_BY_SHAPE[name]
    assert SHAPES[name].log_flux(LOG_T, *parameters) == pytest.approx(np.log10(flux), abs=1e-4)


@pytest.mark.parametrize("name", SHAPES)
def test_global_search_recovers_parameters(name):
    parameters, flux = PARAMETERS_AND_FLUX_BY_SHAPE[name]
    optimum = fit_least_squares(LOG_T, np.log10(flux), shape=SHAPES[name])
    assert optimum.values == pytest.approx(parameters, rel=1e-3)


def test_values_and_errors_match_scipy(make_curve):
    curve = make_curve()
    expected_values, expected_covariance = curve_fit(
        W07.log_flux, curve.log_time, curve.log_flux, (3.7, -11, 1.3), curve.log_flux_err
    )
    fit = gp.fit_plateau(curve, method="least-squares")
    values = [estimate.value for estimate in fit.estimates.values()]
    errors = [estimate.err for estimate in fit.estimates.values()]
    assert values == pytest.approx(expected_values, abs=1e-5)
    assert errors == pytest.approx(np.sqrt(np.diag(expected_covariance)), rel=1e-3)
    assert fit.ta_fa_corr < -0.8


def test_untrimmed_steep_decay_gives_poor_fit(make_power_law, observe):
    curve = observe(make_power_law([2.7, 4], [4, 0, 1.5]))
    assert gp.fit_plateau(curve, method="least-squares", shape="broken").status == "poor_fit"


def test_rising_curve_has_no_plateau(make_power_law, observe):
    curve = observe(make_power_law([4], [0, -1]))
    assert gp.fit_plateau(curve, method="least-squares").status == "no_plateau"


@pytest.mark.parametrize("start", [None, (4, -11, 1.3)])
def test_infinite_log_flux_raises_convergence_error(start):
    log_flux = np.where(LOG_T < 5, np.log10(W07_FLUX), -np.inf)
    with pytest.raises(gp.ConvergenceError, match="residuals are not finite"):
        fit_least_squares(LOG_T, log_flux, start=start)


def test_local_search_rejects_fewer_points_than_parameters():
    with pytest.raises(TooFewPointsError, match="at least 3 points, got 2"):
        fit_least_squares(LOG_T[:2], np.log10(W07_FLUX[:2]), start=(4, -11, 1.3))
