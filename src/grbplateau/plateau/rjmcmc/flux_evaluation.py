"""The model's flux for many posterior draws at once, and the fit of one break to each draw.

Draws with fewer breaks or flares than the maximum have rows of NaN, which are skipped.
"""

import numpy as np
from numpy import float32

from grbplateau.plateau.rjmcmc.compiler import compile_entry_point, compile_function
from grbplateau.plateau.rjmcmc.components import BREAK, LOG_T, compute_flare_profile, compute_ramp
from grbplateau.plateau.rjmcmc.records import Float32s
from grbplateau.plateau.rjmcmc.vector_math import exp10
from grbplateau.utils.typing import AnyFloats, Floats

_GRID_POINT_COUNT = 32
"""The number of times at which a curve with one break is fitted to a draw."""
_COARSE_CANDIDATE_COUNT = 16
"""The number of break times in the first search, which spans the grid."""
_REFINEMENT_COUNT = 8
"""The number of bisections of that search's spacing."""

# The columns of the result of a fit with one break.
_FIT_LOG_T = 0
_FIT_LOG_FLUX = 1
_FIT_INDEX_BEFORE = 2
_FIT_INDEX_AFTER = 3
_FIT_COLUMN_COUNT = 4


def log_power_law(
    level: AnyFloats, index: AnyFloats, breaks: AnyFloats, log_t_first: float, log_t: Floats
) -> AnyFloats:
    """Compute the smoothly broken power law of each draw.

    Parameters
    ----------
    level
        The log flux of the first segment's asymptote at `log_t_first`, shape (draw_count,).
    index
        The decay indices, shape (draw_count, break_count + 1).
    breaks
        Rows indexed by `BREAK`, with effective widths, shape (draw_count, break_count, len(BREAK)).
    log_t_first
        The reference log time.
    log_t
        log10 of the times in seconds, shape (time_count,) or (draw_count, time_count).

    Returns
    -------
    numpy.ndarray
        log10 of the flux in single precision, shape (draw_count, time_count).
    """
    times = _broadcast_times(log_t, len(level))
    log_flux = np.asarray(level[:, None] - index[:, :1] * (times - float32(log_t_first)), float32)
    ramp_buffer = np.empty(log_flux.shape[1], float32)
    _subtract_ramps(np.diff(index), np.ascontiguousarray(breaks), times, log_flux, ramp_buffer)
    return log_flux


def compute_flare_contrast(flares: AnyFloats, log_t: Floats) -> Floats:
    """Compute the ratio of all flares' flux to the afterglow's for each draw.

    Parameters
    ----------
    flares
        Rows indexed by `FLARE`, shape (draw_count, flare_count, len(FLARE)).
    log_t
        log10 of the times in seconds, shape (time_count,) or (draw_count, time_count).

    Returns
    -------
    numpy.ndarray
        The contrast in single precision, shape (draw_count, time_count).
    """
    times = _broadcast_times(log_t, len(flares))
    contrast = np.zeros_like(times)
    profile_buffer = np.empty(contrast.shape[1], float32)
    _add_flare_profiles(np.ascontiguousarray(flares), times, contrast, profile_buffer)
    return np.asarray(contrast)


def _broadcast_times(log_t: Floats, draw_count: int) -> Float32s:
    return np.broadcast_to(log_t, (draw_count, log_t.shape[-1])).astype(float32, order="C")


@compile_entry_point
def _subtract_ramps(
    index_change: AnyFloats, breaks: AnyFloats, log_t: Float32s, log_flux: Float32s, ramp: Float32s
) -> None:
    for draw in range(len(log_flux)):
        for k in range(breaks.shape[1]):
            if not np.isnan(breaks[draw, k, LOG_T]):
                width = exp10(breaks[draw, k, BREAK.log_width])
                compute_ramp(breaks[draw, k], width, log_t[draw], len(ramp), ramp)
                for i in range(len(ramp)):
                    log_flux[draw, i] -= index_change[draw, k] * ramp[i]


@compile_entry_point
def _add_flare_profiles(
    flares: AnyFloats, log_t: Float32s, contrast: Float32s, profile: Float32s
) -> None:
    for draw in range(len(contrast)):
        for k in range(flares.shape[1]):
            if not np.isnan(flares[draw, k, LOG_T]):
                compute_flare_profile(flares[draw, k], log_t[draw], len(profile), profile)
                for i in range(len(profile)):
                    contrast[draw, i] += profile[i]


def make_log_time_grid(start: Floats, end: Floats) -> Floats:
    """Make the evenly spaced log times that `fit_nearest_broken_curve` requires.

    Parameters
    ----------
    start, end
        The bounds of each draw's interval in log time, shape (draw_count,).

    Returns
    -------
    numpy.ndarray
        The midpoints of 32 equal subintervals, shape (draw_count, 32).
    """
    midpoints = np.arange(_GRID_POINT_COUNT) + 0.5
    return start[:, None] + (end - start)[:, None] * midpoints / _GRID_POINT_COUNT


def fit_nearest_broken_curve(
    log_t: Floats, log_flux: AnyFloats, break_row: Floats
) -> tuple[Floats, ...]:
    """Fit a power law with one break to each draw, by least squares in log flux.

    The fit is linear at a fixed break time, which is found by a grid search and bisection.

    Parameters
    ----------
    log_t
        The result of `make_log_time_grid`.
    log_flux
        Each draw's log flux at those times, in the same shape.
    break_row
        The break's fixed ``log_width`` and ``w07``, indexed by `BREAK`. Its time is ignored.

    Returns
    -------
    log_t_break, log_flux_break, index_before, index_after : numpy.ndarray
        The point at which the asymptotes intersect and their decay indices, shape (draw_count,).
    """
    fits = np.empty((len(log_t), _FIT_COLUMN_COUNT))
    ramp_buffer = np.empty(_GRID_POINT_COUNT, float32)
    _fit_draws(
        log_t.astype(float32),
        log_flux.astype(float32),
        break_row.astype(float32),
        fits,
        ramp_buffer,
    )
    return tuple(fits.T)


@compile_entry_point
def _fit_draws(
    log_t: Float32s, log_flux: Float32s, break_row: Float32s, fits: Floats, ramp: Float32s
) -> None:
    # W07's asymptotes intersect at Ta / e, so its search is shifted earlier by that factor.
    search_offset = np.log10(np.e) if break_row[BREAK.w07] > 0 else 0.0
    for draw in range(len(fits)):
        x = log_t[draw]
        y = log_flux[draw]
        fit = fits[draw]
        midpoint = (x[0] + x[-1]) / 2 - search_offset
        spacing = (x[-1] - x[0]) / _COARSE_CANDIDATE_COUNT
        log_t_break = _search_break_time(
            midpoint, spacing, _COARSE_CANDIDATE_COUNT, x, y, break_row, fit, ramp
        )
        for _ in range(_REFINEMENT_COUNT):
            log_t_break = _search_break_time(log_t_break, spacing, 2, x, y, break_row, fit, ramp)
            spacing /= 2
        _fit_at_break_time(log_t_break, x, y, break_row, fit, ramp)


@compile_function
def _search_break_time(
    center: float,
    spacing: float,
    candidate_count: int,
    x: Float32s,
    y: Float32s,
    break_row: Float32s,
    fit: Floats,
    ramp: Float32s,
) -> float:
    """Find the best of some evenly spaced log break times around `center`."""
    best_log_t = center
    min_cost = np.inf
    for k in range(candidate_count):
        log_t_break = center + (k - (candidate_count - 1) / 2) * spacing
        cost = _fit_at_break_time(log_t_break, x, y, break_row, fit, ramp)
        if cost < min_cost:
            best_log_t = log_t_break
            min_cost = cost
    return best_log_t


@compile_function
def _fit_at_break_time(
    log_t_break: float, x: Float32s, y: Float32s, break_row: Float32s, fit: Floats, ramp: Float32s
) -> float:
    """Solve ``y = constant - index_before x - index_change ramp`` by linear least squares.

    Writes the result to `fit`, and returns the sum of squared residuals minus a constant.
    """
    break_row[LOG_T] = log_t_break
    compute_ramp(break_row, exp10(break_row[BREAK.log_width]), x, len(x), ramp)
    mean_x = (x[0] + x[-1]) / 2
    sum_y = 0.0
    sum_ramp = 0.0
    for i in range(len(x)):
        sum_y += y[i]
        sum_ramp += ramp[i]
    mean_y = sum_y / len(x)
    mean_ramp = sum_ramp / len(x)

    # Sums of products of the centred variables, with r for the ramp.
    sum_xx = 0.0
    sum_xr = 0.0
    sum_rr = 0.0
    sum_xy = 0.0
    sum_ry = 0.0
    for i in range(len(x)):
        dx = x[i] - mean_x
        dr = ramp[i] - mean_ramp
        dy = y[i] - mean_y
        sum_xx += dx * dx
        sum_xr += dx * dr
        sum_rr += dr * dr
        sum_xy += dx * dy
        sum_ry += dr * dy
    if break_row[BREAK.w07] > 0:  # The plateau is flat, so x is not a regressor.
        sum_xr = 0.0
        sum_xy = 0.0

    index_change = -(sum_ry - sum_xr * sum_xy / sum_xx) / (sum_rr - sum_xr * sum_xr / sum_xx)
    index_before = -(sum_xy + index_change * sum_xr) / sum_xx
    fit[_FIT_LOG_T] = log_t_break
    fit[_FIT_LOG_FLUX] = mean_y + index_before * (mean_x - log_t_break) + index_change * mean_ramp
    fit[_FIT_INDEX_BEFORE] = index_before
    fit[_FIT_INDEX_AFTER] = index_before + index_change
    return float(index_before * sum_xy + index_change * sum_ry)
