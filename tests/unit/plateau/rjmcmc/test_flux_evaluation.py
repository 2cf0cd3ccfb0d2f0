"""The model's flux against independent formulae."""

import numpy as np
import pytest
from astropy.modeling.powerlaws import SmoothlyBrokenPowerLaw1D
from scipy import optimize

from grbplateau.plateau.rjmcmc.flux_evaluation import compute_flare_contrast, make_log_time_grid
from grbplateau.plateau.shape_constraints import SHAPE_CONSTRAINTS
from grbplateau.plateau.shapes import SHAPES, W07

LOG_T = np.linspace(2, 6, 41)


@pytest.mark.parametrize(("index_before", "index_after"), [(0.35, 1.7), (-0.6, 0.9), (3.8, 0.4)])
def test_break_matches_astropy_smoothly_broken_power_law(index_before, index_after, log_power_law):
    width = 0.17
    log_flux_break = -9 - index_before * 1.7 - (index_after - index_before) * width * np.log(2)
    expected_flux = SmoothlyBrokenPowerLaw1D.evaluate(
        10**LOG_T, 10**log_flux_break, 10**3.7, index_before, index_after, width * np.log(10)
    )
    break_row = (3.7, np.log10(width), -1, 0)
    log_flux = log_power_law(-9, [index_before, index_after], [break_row], LOG_T)
    assert log_flux == pytest.approx(np.log10(expected_flux), abs=2e-5)


def test_flattening_can_equal_sum_of_two_power_laws(log_power_law):
    break_row = (2.7, -np.log10(3 * np.log(10)), -1, 0)
    offset = LOG_T - 2.7
    expected = -8 - 3.4 * 0.7 + np.log10(10 ** (-3.4 * offset) + 10 ** (-0.4 * offset))
    assert log_power_law(-8, [3.4, 0.4], [break_row], LOG_T) == pytest.approx(expected, abs=2e-5)


def test_w07_break_matches_w07_function(log_power_law):
    break_row = (3.8 - np.log10(np.e), 0, 1, 0)
    log_flux = log_power_law(-11 + 1.4 / np.log(10), [0, 1.4], [break_row], LOG_T)
    assert log_flux == pytest.approx(W07.log_flux(LOG_T, 3.8, -11, 1.4), abs=2e-5)


def compute_contrast(log_roundness, log_t):
    """Evaluate a flare of contrast 7 at log t = 3.1, with half-widths of 0.06 and 0.18 dex."""
    rows = np.float32([[(3.1, np.log10(7), np.log10(0.24), np.log10(3), log_roundness)]])
    return compute_flare_contrast(rows, np.array(log_t))[0]


@pytest.mark.parametrize("log_roundness", [-3, 2])
def test_flare_has_its_contrast_width_and_asymmetry(log_roundness):
    contrast = compute_contrast(log_roundness, [3.04, 3.1, 3.28])
    assert contrast == pytest.approx([3.5, 7, 3.5], rel=1e-4)


@pytest.mark.parametrize(
    ("log_roundness", "expected_fraction"), [(-3, 2.0**-2), (2, 2.0**-4)], ids=["cusp", "Gaussian"]
)
def test_roundness_sets_flare_flux_at_two_half_widths(log_roundness, expected_fraction):
    contrast = compute_contrast(log_roundness, [3.46])
    assert contrast == pytest.approx([7 * expected_fraction], rel=0.04)


@pytest.mark.parametrize("shape_name", ["free", "broken", "smoothly-broken"])
def test_nearest_broken_curve_matches_least_squares(shape_name, log_power_law):
    log_t = make_log_time_grid(np.array([2.4]), np.array([5.6]))
    break_rows = [(3.9, -0.9, -1, 0), (5, -1, -1, 0)]
    log_flux = log_power_law(-9, [0.45, 1.2, 2.1], break_rows, log_t[0])
    shape = SHAPES.get(shape_name, W07)
    initial_values = [4, -10, 1.4, 0.4][: len(shape.parameters)]
    expected = optimize.curve_fit(shape.log_flux, log_t[0], log_flux, initial_values)[0]
    fitted = np.ravel(SHAPE_CONSTRAINTS[shape_name].fit_plateau_end(log_t, log_flux[None]))
    if shape_name == "broken":
        # Its cost has a kink at each point, so the local optimizer must start near the minimum.
        assert fitted == pytest.approx(expected[:3], abs=0.1)
        expected = optimize.curve_fit(shape.log_flux, log_t[0], log_flux, [*fitted, 0.4])[0]
    assert fitted == pytest.approx(expected[:3], abs=5e-3)
