"""One list of flares, from posterior draws that each have a different number of pulses.

The pulses of all draws are clustered about their most frequent peak times. A flare's probability is
the fraction of draws with a pulse in its cluster, and its flux in a draw is the sum of those pulses.
"""

from collections.abc import Iterator

import numpy as np

from grbplateau.plateau.posterior import Posterior
from grbplateau.plateau.result import Flare
from grbplateau.plateau.rjmcmc.components import FLARE, FLARES
from grbplateau.plateau.rjmcmc.flux_evaluation import compute_flare_contrast
from grbplateau.plateau.thresholds import MIN_FLARE_CONTRAST
from grbplateau.stats.estimates import Estimate
from grbplateau.utils.typing import Bools, Floats

_MIN_LISTED_PROBABILITY = 0.25
_MAX_DRAW_COUNT = 400
_MIN_SEPARATION_DEX = 0.03
"""Closer peaks always belong to one flare, since the binned data cannot resolve them."""
_INTEGRATION_STEP_COUNT = 120
_INTEGRATION_RANGE_WIDTHS = 2.5
"""A symmetric flare is integrated over this many of its widths on each side of its peak."""


def summarize_flares(posterior: Posterior) -> tuple[Flare, ...]:
    """Cluster the pulses of the draws into flares, and measure each flare.

    Parameters
    ----------
    posterior
        The draws of the model.

    Returns
    -------
    tuple of Flare
        Those with a probability of at least 0.25, in order of peak time.
    """
    posterior = posterior.thin(_MAX_DRAW_COUNT)
    flares = []
    for is_member in _cluster_pulses(posterior.rows[FLARES], _find_observed_pulses(posterior)):
        flares.append(Flare(_compute_probability(is_member), _measure_flare(posterior, is_member)))
    return tuple(sorted(flares, key=lambda flare: flare.estimates["t_peak"].value))


def _compute_probability(is_member: Bools) -> float:
    """Compute the fraction of draws with a pulse in a mask of shape (draws, pulses)."""
    return float(is_member.any(axis=1).mean())


def _find_observed_pulses(posterior: Posterior) -> Bools:
    """Mark the pulses that add `MIN_FLARE_CONTRAST` to a detection. The others follow the prior."""
    pulses = posterior.rows[FLARES]
    single_pulses = pulses.reshape(-1, 1, len(FLARE))
    contrasts = compute_flare_contrast(single_pulses, posterior.log_t_detections)
    contrasts = contrasts.reshape(*pulses.shape[:2], -1)
    backgrounds = 1 + contrasts.sum(axis=1, keepdims=True) - contrasts
    return np.asarray((contrasts > MIN_FLARE_CONTRAST * backgrounds).any(axis=2))


def _cluster_pulses(pulses: Floats, is_unassigned: Bools) -> Iterator[Bools]:
    """Repeatedly take the pulses within half a width of the most frequent remaining peak time."""
    log_t = pulses[..., FLARE.log_t]
    widths_dex = 10 ** pulses[..., FLARE.log_width]
    while _compute_probability(is_unassigned) >= _MIN_LISTED_PROBABILITY:
        sorted_log_t = np.sort(log_t[is_unassigned])
        upper_ranks = np.searchsorted(sorted_log_t, sorted_log_t + _MIN_SEPARATION_DEX)
        lower_ranks = np.searchsorted(sorted_log_t, sorted_log_t - _MIN_SEPARATION_DEX)
        log_t_mode = sorted_log_t[np.argmax(upper_ranks - lower_ranks)]
        is_core = is_unassigned & (np.abs(log_t - log_t_mode) <= _MIN_SEPARATION_DEX)
        radius_dex = max(float(np.median(widths_dex[is_core])) / 2, _MIN_SEPARATION_DEX)
        is_near = np.abs(log_t - np.median(log_t[is_core])) <= radius_dex
        is_member = is_core | (is_unassigned & is_near)
        if _compute_probability(is_member) >= _MIN_LISTED_PROBABILITY:
            yield is_member
        is_unassigned = is_unassigned & ~is_member


def _measure_flare(posterior: Posterior, is_member: Bools) -> dict[str, Estimate]:
    """Integrate the flux of one cluster's pulses, in each draw that has any."""
    has_flare = is_member.any(axis=1)
    pulses = np.where(is_member[..., None], posterior.rows[FLARES], np.nan)[has_flare]
    log_t_peaks = pulses[..., FLARE.log_t]
    widths_dex = 10 ** pulses[..., FLARE.log_width]
    asymmetries = 10 ** pulses[..., FLARE.log_asymmetry]
    rise_ranges_dex = 2 * _INTEGRATION_RANGE_WIDTHS * widths_dex / (1 + asymmetries)
    log_t_start = np.nanmin(log_t_peaks - rise_ranges_dex, axis=1)
    log_t_stop = np.nanmax(log_t_peaks + rise_ranges_dex * asymmetries, axis=1)
    edges = np.linspace(
        np.maximum(log_t_start, posterior.log_t_first),
        np.minimum(log_t_stop, posterior.log_t_last),
        _INTEGRATION_STEP_COUNT + 1,
        axis=1,
        dtype=float,
    )
    log_t = (edges[:, 1:] + edges[:, :-1]) / 2
    step_seconds = np.diff(10**edges)
    flux = 10 ** posterior.select(has_flare).log_afterglow(log_t).astype(float)
    flux *= compute_flare_contrast(pulses, log_t)
    peak_flux = flux.max(axis=1)
    draws = {
        "t_peak": 10 ** log_t[np.arange(len(flux)), flux.argmax(axis=1)],
        "width": np.sum(step_seconds * (flux > peak_flux[:, None] / 2), axis=1),
        "peak_flux": peak_flux,
        "fluence": np.sum(step_seconds * flux, axis=1),
    }
    return {name: Estimate.from_draws(values) for name, values in draws.items()}
