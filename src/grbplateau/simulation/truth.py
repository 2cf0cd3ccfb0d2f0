"""The true plateau of a simulated burst, computed from the definitions in `plateau.thresholds`.

It shares no code with `plateau.feature_extraction`, so that it can validate that module.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from astropy import units as u

from grbplateau.plateau import thresholds
from grbplateau.plateau.least_squares import fit_least_squares
from grbplateau.simulation.afterglow import BrokenPowerLaw, FluxModel
from grbplateau.simulation.bursts import SimulatedBurst
from grbplateau.utils.typing import Floats
from grbplateau.utils.units import to_float_array
from grbplateau.utils.validation import check_type

_GRID_STEP_DEX = 0.005
_FIT_POINT_COUNT = 200

# The conditions under which a plateau is unambiguous.
_MIN_POINT_COUNT = 30
_MIN_UNAMBIGUOUS_INDEX = -0.3
_MAX_UNAMBIGUOUS_INDEX = 0.6
_MIN_UNAMBIGUOUS_LENGTH_DEX = 0.7
_MIN_POINTS_ON_PLATEAU = 8
_MIN_END_SECONDS = 200
_MIN_DECAY_INDEX = 0.9
_MIN_POINTS_AFTER_PLATEAU = 5


class TruePlateau(NamedTuple):
    """The true values of the estimates of the same names in `PlateauFit`; NaN with no plateau."""

    log_ta: float = np.nan
    log_fa: float = np.nan
    alpha: float = np.nan
    log_tb: float = np.nan
    alpha_plateau: float = np.nan
    alpha_decay: float = np.nan


def measure_true_plateau[Truth: FluxModel](burst: SimulatedBurst[Truth]) -> TruePlateau:
    """Measure the longest plateau of the true flux that is observed, and observed to end.

    Parameters
    ----------
    burst
        A simulated burst. Only the times of its light curve are used.

    Returns
    -------
    TruePlateau
        The plateau's parameters, or all NaN if there is none.
    """
    check_type(burst, SimulatedBurst, "burst")
    log_times = burst.curve.log_time
    model = burst.truth
    log_t_breaks, indices = model.get_asymptotes()
    edges = np.r_[-np.inf, log_t_breaks, np.inf]
    for start, stop in _find_shallow_intervals(model, log_times[0], log_times[-1]):
        if not _is_plateau_candidate(model, start, stop, log_times):
            continue
        overlaps_interval = (edges[1:] > start) & (edges[:-1] < stop)
        segments = np.flatnonzero(overlaps_interval & (indices < thresholds.MAX_PLATEAU_INDEX))
        if len(segments) == 0:
            continue
        decay_segment = segments[-1] + 1
        if decay_segment == len(indices):
            continue
        # A shallow interval that precedes an early steep decay is prompt emission.
        starts_early = edges[decay_segment:-1] < np.log10(thresholds.MAX_PROMPT_END_SECONDS)
        is_steep = indices[decay_segment:] > thresholds.MIN_STEEP_DECAY_INDEX
        if not (starts_early & is_steep).any():
            return _measure_segments(model, segments[0], decay_segment, log_times)
    return TruePlateau()


def _find_shallow_intervals(
    model: FluxModel, log_t_first: float, log_t_last: float
) -> list[tuple[float, float]]:
    """Find the log time intervals with a plateau's local index that end in time, longest first."""
    grid = np.arange(log_t_first, log_t_last, _GRID_STEP_DEX)
    local_index = -np.gradient(model.log_continuum(grid), _GRID_STEP_DEX)
    is_shallow = local_index < thresholds.MAX_PLATEAU_INDEX
    changes = np.diff(is_shallow.astype(int), prepend=0)
    starts = np.flatnonzero(changes > 0)
    stops = np.flatnonzero(changes < 0) - 1
    # An interval that lasts until the end of the data has no stop, and is omitted.
    intervals = list(zip(grid[starts], grid[stops], strict=False))
    return sorted(intervals, key=np.ptp, reverse=True)


def _is_plateau_candidate(model: FluxModel, start: float, stop: float, log_times: Floats) -> bool:
    """Test whether a shallow interval is long enough, is sampled, and does not rise too much."""
    if stop - start < thresholds.MIN_PLATEAU_LENGTH_DEX:
        return False
    if np.sum((start <= log_times) & (log_times <= stop)) < thresholds.MIN_SEGMENT_DETECTIONS:
        return False
    log_flux_start, log_flux_stop = model.log_continuum(np.array([start, stop]))
    return bool(log_flux_stop - log_flux_start <= thresholds.MAX_PLATEAU_RISE_DEX)


def _measure_segments(
    model: FluxModel, first_segment: int, decay_segment: int, log_times: Floats
) -> TruePlateau:
    """Measure the plateau that consists of the segments from `first_segment` to the decay."""
    log_t_breaks, indices = model.get_asymptotes()
    edges = np.r_[-np.inf, log_t_breaks, np.inf]
    log_t_start = max(log_times[0], edges[first_segment])
    log_tb = edges[decay_segment]
    log_t_end = min(log_tb + thresholds.W07_FIT_RANGE_DEX, log_times[-1])
    log_t = np.linspace(log_t_start, log_t_end, _FIT_POINT_COUNT)
    log_ta, log_fa, alpha = fit_least_squares(log_t, model.log_afterglow(log_t, log_t_start)).values
    lengths = np.diff(np.maximum(edges[first_segment : decay_segment + 1], log_t_start))
    alpha_plateau = np.average(indices[first_segment:decay_segment], weights=lengths)
    return TruePlateau(log_ta, log_fa, alpha, log_tb, alpha_plateau, indices[decay_segment])


def find_unambiguous_plateau(
    log_t_breaks: Floats, indices: Floats, log_t: Floats
) -> tuple[float, float] | None:
    """Find the first segment of a broken power law that any method should report as a plateau.

    The segment must have an index of -0.3 to 0.6, a length of 0.7 dex and 8 points. It must end
    after 200 s, in a decay with an index above 0.9 and 5 later points. The data must have 30 points.

    Parameters
    ----------
    log_t_breaks, indices
        The log times of the breaks, and the decay index of each segment.
    log_t
        The sorted log times of the detections.

    Returns
    -------
    tuple of float or None
        The log time of the segment's end and its decay index, or None if no segment qualifies.
    """
    power_law = BrokenPowerLaw(log_t_breaks=log_t_breaks, indices=indices)
    log_t = to_float_array(log_t, u.one, "log_t")
    if log_t.size < _MIN_POINT_COUNT:
        return None
    edges = np.clip(np.r_[-np.inf, power_law.log_t_breaks], log_t[0], log_t[-1])
    for segment, (start, end) in enumerate(pairwise(edges)):
        index = power_law.indices[segment]
        if (
            _MIN_UNAMBIGUOUS_INDEX <= index <= _MAX_UNAMBIGUOUS_INDEX
            and end - start >= _MIN_UNAMBIGUOUS_LENGTH_DEX
            and np.sum((start <= log_t) & (log_t <= end)) >= _MIN_POINTS_ON_PLATEAU
            and 10**end > _MIN_END_SECONDS
            and power_law.indices[segment + 1] > _MIN_DECAY_INDEX
            and np.sum(log_t > end) >= _MIN_POINTS_AFTER_PLATEAU
        ):
            return float(end), float(index)
    return None
