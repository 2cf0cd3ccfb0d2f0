"""Afterglows drawn from the plateau fit's own priors.

They share the fit's assumptions, so they cannot validate it. They serve as unlimited training data.
"""

import numpy as np

from grbplateau.plateau.rjmcmc.binned_data import (
    RED_NOISE_CORRELATION_LENGTH_DEX,
    VARIABILITY_CORRELATION_LENGTH_DEX,
    compute_prompt_envelope,
)
from grbplateau.plateau.rjmcmc.components import BREAK, FLARE, MAX_BREAK_WIDTH_FRACTION
from grbplateau.plateau.rjmcmc.flux_evaluation import compute_flare_contrast, log_power_law
from grbplateau.plateau.rjmcmc.phases import build_phase_table, draw_segments
from grbplateau.plateau.rjmcmc.priors import Priors
from grbplateau.utils.typing import Floats


def draw_log_flux(log_t: Floats, priors: Priors, rng: np.random.Generator) -> Floats:
    """Draw an afterglow with its flares and intrinsic scatter, but no measurement errors.

    Parameters
    ----------
    log_t
        Sorted log10 times in seconds, shape (time_count,).
    priors
        The distributions to draw from.
    rng
        The random generator.

    Returns
    -------
    numpy.ndarray
        The log flux, at an arbitrary level, shape (time_count,).
    """
    contrast = _draw_flare_contrast(log_t, priors, rng)
    amplitudes = {
        name: 10 ** distribution.sample(1, rng)
        for name, distribution in priors.distributions["curve"].items()
    }
    variability = amplitudes["log_misfit"] * contrast / (1 + contrast)
    variability += compute_prompt_envelope(log_t, amplitudes["log_flicker"])

    log_flux = _draw_power_law(log_t, priors, rng) + np.log10(1 + contrast)
    log_flux += amplitudes["log_scatter"] * rng.normal(size=len(log_t))
    red_noise = _draw_correlated_noise(log_t, RED_NOISE_CORRELATION_LENGTH_DEX, rng)
    log_flux += amplitudes["log_wiggle"] * red_noise
    log_flux += variability * _draw_correlated_noise(log_t, VARIABILITY_CORRELATION_LENGTH_DEX, rng)
    return log_flux


def _draw_power_law(log_t: Floats, priors: Priors, rng: np.random.Generator) -> Floats:
    """Draw the log flux of a smoothly broken power law, with widths limited as in the fit."""
    phase_table = build_phase_table(priors.phases)
    log_t_breaks, indices = draw_segments(phase_table, log_t[0], log_t[-1], rng)
    segment_lengths = np.diff(log_t_breaks, prepend=-np.inf, append=np.inf)
    max_log_widths = np.log10(MAX_BREAK_WIDTH_FRACTION * segment_lengths)
    log_widths = priors.distributions["break"]["log_width"].sample(len(log_t_breaks), rng)

    rows = np.zeros((1, len(log_t_breaks), len(BREAK)), np.float32)
    rows[..., BREAK.log_t] = log_t_breaks
    rows[..., BREAK.log_width] = np.min([log_widths, max_log_widths[1:], max_log_widths[:-1]], 0)
    log_flux = log_power_law(np.zeros(1), indices[None].astype(np.float32), rows, log_t[0], log_t)
    return np.asarray(log_flux[0], float)


def _draw_flare_contrast(log_t: Floats, priors: Priors, rng: np.random.Generator) -> Floats:
    """Draw the summed contrast of those flares that peak within `log_t`."""
    shape = priors.flare_count.shape
    flare_count = rng.negative_binomial(shape, shape / (shape + priors.flare_count.mean))
    distributions = priors.distributions["flare"]
    rows = np.transpose([distributions[name].sample(flare_count, rng) for name in FLARE._fields])
    is_observed = (log_t[0] < rows[:, FLARE.log_t]) & (rows[:, FLARE.log_t] < log_t[-1])
    contrast = compute_flare_contrast(rows[None, is_observed].astype(np.float32), log_t)
    return np.asarray(contrast[0], float)


def _draw_correlated_noise(
    log_t: Floats, correlation_length: float, rng: np.random.Generator
) -> Floats:
    """Draw an Ornstein-Uhlenbeck process of unit variance, with a correlation length in dex."""
    values = rng.normal(size=len(log_t))
    correlations = np.exp(-np.diff(log_t) / correlation_length)
    values[1:] *= np.sqrt(1 - correlations**2)
    for i, correlation in enumerate(correlations.tolist(), 1):
        values[i] += correlation * values[i - 1]
    return values
