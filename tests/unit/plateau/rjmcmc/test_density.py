"""The target density against a reference implementation, at values where no term is negligible."""

import numpy as np
import pytest
from scipy import stats

import grbplateau as gp
from grbplateau.plateau.posterior import Posterior
from grbplateau.plateau.rjmcmc.binned_data import (
    RED_NOISE_CORRELATION_LENGTH_DEX,
    VARIABILITY_CORRELATION_LENGTH_DEX,
    bin_lightcurve,
)
from grbplateau.plateau.rjmcmc.chains import create_initial_states
from grbplateau.plateau.rjmcmc.components import BREAK, BREAKS, FLARES, GLOBAL, GLOBALS
from grbplateau.plateau.rjmcmc.density import LEVEL_SIGMA_DEX, create_workspace, sum_phase_log_prior
from grbplateau.plateau.rjmcmc.likelihood import (
    INVALID_LIMIT_PROBABILITY,
    OUTLIER_FRACTION,
    OUTLIER_SCALE,
)
from grbplateau.plateau.rjmcmc.priors import load_default_priors

GLOBAL_VALUES = {
    "log_scatter": -1.3,
    "log_wiggle": -1.1,
    "log_misfit": -0.9,
    "log_flicker": -1.2,
    "level_deviate": 0.8,
    "index_deviate": -0.5,
}
BREAK_ROWS = [(2.6, -1.0, -1, 0.4), (4.1, -0.7, -1, -1.1), (4.5, -0.5, -1, 0.7)]
FLARE_ROWS = [(2.3, 0.6, -0.8, 0.3, 0.5), (3.4, 0.2, -0.6, -0.2, -0.4)]
NARROW_COUNT = 30


@pytest.fixture
def curve(log_power_law):
    """Narrow bins with one outlier, then four wide bins, of which the last is an upper limit."""
    rng = np.random.default_rng(3)
    time = np.r_[np.geomspace(100, 4e4, NARROW_COUNT), 8e4, 2e5, 6e5, 2e6]
    log_flux = log_power_law(-8, [3, 0.3, 1.6], BREAK_ROWS[:2], np.log10(time))
    flux = 10 ** (log_flux + rng.normal(0, 0.1, len(time)))
    flux[20] *= 8
    error = flux * rng.uniform(0.08, 0.3, len(time))
    error[-1] = 0
    is_wide = np.arange(len(time)) >= NARROW_COUNT
    time_lo = np.where(is_wide, time / 1.3, time)
    time_hi = np.where(is_wide, time * 1.9, time)
    return gp.LightCurve("a", time, flux, error, time_lo=time_lo, time_hi=time_hi)


@pytest.fixture
def workspace(curve):
    return create_workspace(bin_lightcurve(curve), load_default_priors())


def create_states(workspace, count=1):
    states = create_initial_states(workspace, count)
    states["count"][:, BREAKS] = len(BREAK_ROWS)
    states["count"][:, FLARES] = len(FLARE_ROWS)
    states["rows"][:, BREAKS, :3, :4] = BREAK_ROWS
    states["rows"][:, FLARES, :2, :5] = FLARE_ROWS
    for name, value in GLOBAL_VALUES.items():
        states["rows"][:, GLOBALS, 0, getattr(GLOBAL, name)] = value
    return states


def test_break_widths_are_limited_by_neighbours(workspace, evaluate_states):
    states = evaluate_states(create_states(workspace), workspace)
    assert states["width"][0, :3] == pytest.approx([0.1, 0.12, 0.12], rel=1e-4)


@pytest.mark.parametrize("log_t", [1.9, 4.2], ids=["before the data", "out of order"])
def test_invalid_break_time_has_zero_density(log_t, workspace, evaluate_states):
    states = create_states(workspace)
    states["rows"][0, BREAKS, 0, BREAK.log_t] = log_t
    assert evaluate_states(states, workspace)["log_density"][0] == -np.inf


def compute_mean_flux(draw, time_lo, time_hi):
    log_t = np.log10(np.linspace(time_lo, time_hi, 400))
    return np.mean(10 ** draw.log_flux(log_t)[0].astype(float))


def build_covariance(detections, contrast):
    amplitudes = {name: 10**value for name, value in GLOBAL_VALUES.items()}
    variability = amplitudes["log_misfit"] * contrast / (1 + contrast)
    variability += amplitudes["log_flicker"] / (1 + (detections.time / 400) ** 2)
    wide_durations = (detections.time_hi - detections.time_lo)[NARROW_COUNT:]
    exposure_error = np.zeros(len(detections.time))
    exposure_error[NARROW_COUNT:] = np.log10(
        detections.time[NARROW_COUNT:] * np.log(1.9 * 1.3) / wide_durations
    )
    lags = np.abs(np.subtract.outer(detections.log_time, detections.log_time))
    return (
        np.diag(detections.log_flux_err**2 + amplitudes["log_scatter"] ** 2 + exposure_error**2)
        + amplitudes["log_wiggle"] ** 2 * np.exp(-lags / RED_NOISE_CORRELATION_LENGTH_DEX)
        + np.outer(variability, variability) * np.exp(-lags / VARIABILITY_CORRELATION_LENGTH_DEX)
    )


def log_vecchia_likelihood(residuals, covariance):
    coefficients = np.r_[np.diag(covariance, 1) / np.diag(covariance)[1:], 0]
    mean = coefficients * np.roll(residuals, -1)
    sigma = np.sqrt(np.diag(covariance) - coefficients**2 * np.roll(np.diag(covariance), -1))
    density = (1 - OUTLIER_FRACTION) * stats.norm.pdf(residuals, mean, sigma)
    density += OUTLIER_FRACTION * stats.cauchy.pdf(residuals, mean, OUTLIER_SCALE * sigma)
    return np.log(density).sum()


def test_log_likelihood_matches_reference(curve, workspace, evaluate_states):
    states = evaluate_states(create_states(workspace), workspace)
    draw = Posterior.from_states(states[None], workspace.bins)
    model_flux = [
        compute_mean_flux(draw, time_lo, time_hi)
        for time_lo, time_hi in zip(curve.time_lo, curve.time_hi, strict=True)
    ]
    detections = curve.select(curve.detected)
    covariance = build_covariance(detections, draw.compute_flare_contrast(detections.log_time)[0])
    expected = log_vecchia_likelihood(detections.log_flux - np.log10(model_flux[:-1]), covariance)
    limit_probability = stats.norm.cdf(curve.flux[-1], model_flux[-1], curve.flux[-1] / 3)
    expected += np.log(INVALID_LIMIT_PROBABILITY + limit_probability)
    assert 0.01 < limit_probability < 0.99
    assert states["log_likelihood"][0] == pytest.approx(expected, abs=0.02)


def log_split_normal(distribution, value):
    sigma = distribution.sigma_below if value < distribution.center else distribution.sigma_above
    log_normal = stats.norm.logpdf(value, distribution.center, sigma)
    return np.log(2 * sigma / distribution.sigma_sum) + log_normal


def compute_density_offset(workspace, evaluate_states, shift, flare_count):
    """Subtract a reference from the log density. It omits the priors that do not vary here."""
    priors = load_default_priors()
    states = create_states(workspace, 6)
    states["rows"][:, BREAKS, 1, [BREAK.log_t, BREAK.index_deviate]] += shift
    states["count"][:, FLARES] = flare_count

    # States 1 to 5 each add 1 to one deviate, which gives the Jacobian of the linear map.
    states["rows"][1, GLOBALS, 0, GLOBAL.level_deviate] += 1
    states["rows"][2, GLOBALS, 0, GLOBAL.index_deviate] += 1
    states["rows"][[3, 4, 5], BREAKS, [0, 1, 2], BREAK.index_deviate] += 1
    states = evaluate_states(states, workspace)
    linear_parameters = np.c_[states["level"], states["index"][:, :4]].astype(float)
    log_jacobian = np.linalg.slogdet(linear_parameters[1:] - linear_parameters[0])[1]

    span = (workspace.bins.log_t_first, workspace.bins.log_t_last)
    flare_priors = priors.distributions["flare"]
    expected = states["log_likelihood"][0] + log_jacobian
    expected += sum_phase_log_prior(states[:1], np.array([span]), workspace.priors)
    expected += stats.norm.logpdf(linear_parameters[0, 0], 0, LEVEL_SIGMA_DEX)
    expected += priors.flare_count.log_weight(
        flare_count, flare_priors["log_t"].compute_mass(*span)
    )
    draw = Posterior.from_states(states[None, :1], workspace.bins)
    for name, distribution in flare_priors.items():
        for value in draw[f"flare_{name}"][0]:
            expected += log_split_normal(distribution, value)
    return states["log_density"][0] - expected


@pytest.mark.parametrize(("shift", "flare_count"), [(0.3, 2), (-0.4, 1)])
def test_density_is_posterior_times_jacobian_of_deviates(
    shift, flare_count, workspace, evaluate_states
):
    """This makes the sampler exact, whatever the normal approximation of the indices."""
    expected = compute_density_offset(workspace, evaluate_states, 0.0, 2)
    offset = compute_density_offset(workspace, evaluate_states, shift, flare_count)
    assert offset == pytest.approx(expected, abs=2e-3)
