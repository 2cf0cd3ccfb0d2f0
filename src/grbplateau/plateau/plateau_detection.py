"""Detection of the plateau in each posterior draw, by the definitions in `thresholds`."""

from typing import NamedTuple

import numpy as np

from grbplateau.plateau.posterior import Posterior
from grbplateau.plateau.row_indexing import find_first_columns, find_last_columns, get_row_values
from grbplateau.plateau.thresholds import (
    MAX_PLATEAU_INDEX,
    MAX_PLATEAU_RISE_DEX,
    MAX_PROMPT_END_SECONDS,
    MAX_T90_FRACTION,
    MIN_FEATURE_PROBABILITY,
    MIN_PLATEAU_LENGTH_DEX,
    MIN_SEGMENT_DETECTIONS,
    MIN_STEEP_DECAY_INDEX,
)
from grbplateau.utils.typing import Bools, Floats, Ints

_GRID_STEP_DEX = 0.025
"""The spacing of the log times at which the local decay index is evaluated."""


class ShallowIntervals(NamedTuple):
    """Time intervals in which a draw's local decay index is below `MAX_PLATEAU_INDEX`.

    Attributes
    ----------
    draw
        The index of each interval's draw. Every attribute has shape (intervals,).
    log_t_start, log_t_stop
        log10 of its bounds in seconds.
    first_segment, last_segment
        The indices of the first and last shallow segments that it overlaps.
    """

    draw: Ints
    log_t_start: Floats
    log_t_stop: Floats
    first_segment: Ints
    last_segment: Ints

    def select(self, rows: Bools | Ints) -> ShallowIntervals:
        """Select intervals.

        Parameters
        ----------
        rows
            A mask of shape (intervals,), or indices.

        Returns
        -------
        ShallowIntervals
            Only those intervals.
        """
        return ShallowIntervals._make(np.asarray(values)[rows] for values in self)

    def mark_times(self, log_t: Floats) -> Bools:
        """Mark the times inside each interval.

        Parameters
        ----------
        log_t
            Log times, shape (T,).

        Returns
        -------
        numpy.ndarray
            A mask of shape (intervals, T).
        """
        return (self.log_t_start[:, None] <= log_t) & (log_t <= self.log_t_stop[:, None])

    def mark_segments(self, segment_count: int) -> Bools:
        """Mark the segments of each interval.

        Parameters
        ----------
        segment_count
            The number of columns of `Posterior.index`.

        Returns
        -------
        numpy.ndarray
            A mask of shape (intervals, segment_count).
        """
        segments = np.arange(segment_count)
        return (self.first_segment[:, None] <= segments) & (segments <= self.last_segment[:, None])


def find_plateaus(posterior: Posterior, t90: float = np.nan) -> ShallowIntervals:
    """Find the burst's plateau: a shallow interval that is observed, and is observed to end.

    Parameters
    ----------
    posterior
        The draws of the model.
    t90
        The duration of the prompt emission in seconds; NaN if it is unknown.

    Returns
    -------
    ShallowIntervals
        At most one interval for each draw, in the order of the draws.
    """
    candidates = _find_shallow_intervals(posterior)
    candidate_draws = posterior.select(candidates.draw)
    next_index = get_row_values(candidate_draws.index, candidates.last_segment + 1)
    has_shallow_segment = candidates.first_segment <= candidates.last_segment
    log_flux_at_bounds = candidate_draws.log_afterglow(
        np.c_[candidates.log_t_start, candidates.log_t_stop]
    )
    is_rising = np.diff(log_flux_at_bounds)[:, 0] > MAX_PLATEAU_RISE_DEX
    log_t = posterior.log_t_detections
    is_brighter_than_flares = posterior.compute_flare_contrast(log_t)[candidates.draw] < 1
    detection_counts = (candidates.mark_times(log_t) & is_brighter_than_flares).sum(axis=1)
    is_plateau = (
        has_shallow_segment
        & (next_index >= MAX_PLATEAU_INDEX)
        & (detection_counts >= MIN_SEGMENT_DETECTIONS)
        & _is_long_enough(candidates, candidate_draws)
        & ~_is_prompt_emission(candidates, candidate_draws, t90)
        & ~is_rising
    )
    return _select_main_plateau(candidates.select(is_plateau), posterior)


def _find_shallow_intervals(posterior: Posterior) -> ShallowIntervals:
    """Find the shallow intervals that end before the last detection."""
    log_t_first, log_t_last = posterior.log_t_detections[[0, -1]]
    grid_size = 2 + int((log_t_last - log_t_first) / _GRID_STEP_DEX)
    grid = np.linspace(log_t_first, log_t_last, grid_size)
    is_shallow = -np.diff(posterior.log_afterglow(grid)) < MAX_PLATEAU_INDEX * (grid[1] - grid[0])

    # Within each draw the transitions alternate between the start and the stop of an interval.
    draws, grid_indices = np.nonzero(np.diff(is_shallow, prepend=False, append=False))
    has_ended = grid[grid_indices[1::2]] < log_t_last
    draw = draws[::2][has_ended]
    log_t_start = grid[grid_indices[::2]][has_ended]
    log_t_stop = grid[grid_indices[1::2]][has_ended]

    edges = posterior.segment_edges[draw]
    overlaps = (edges[:, 1:] > log_t_start[:, None]) & (edges[:, :-1] < log_t_stop[:, None])
    is_member = overlaps & (posterior.index[draw] < MAX_PLATEAU_INDEX)
    first_segment = find_first_columns(is_member, default=is_member.shape[1])
    last_segment = find_last_columns(is_member)
    return ShallowIntervals(draw, log_t_start, log_t_stop, first_segment, last_segment)


def _is_long_enough(candidates: ShallowIntervals, candidate_draws: Posterior) -> Bools:
    """Test the mean index over the minimum length, both from the start and up to the stop."""
    log_t_first, log_t_last = candidate_draws.log_t_detections[[0, -1]]
    window_starts = np.clip(
        np.c_[candidates.log_t_start, candidates.log_t_stop - MIN_PLATEAU_LENGTH_DEX],
        log_t_first,
        log_t_last - MIN_PLATEAU_LENGTH_DEX,
    )
    log_flux = candidate_draws.log_afterglow(
        np.c_[window_starts, window_starts + MIN_PLATEAU_LENGTH_DEX]
    )
    declines_dex = log_flux[:, :2] - log_flux[:, 2:]
    is_shallow = (declines_dex < MAX_PLATEAU_INDEX * MIN_PLATEAU_LENGTH_DEX).all(axis=1)
    return np.asarray(is_shallow & (log_t_last - log_t_first > MIN_PLATEAU_LENGTH_DEX))


def _is_prompt_emission(
    candidates: ShallowIntervals, candidate_draws: Posterior, t90: float
) -> Bools:
    """Test whether an early steep decay follows, unless T90 is known to be much shorter."""
    edges = candidate_draws.segment_edges
    log_tb = get_row_values(edges, candidates.last_segment + 1)
    log_t_starts = edges[:, :-1]
    is_early = (log_t_starts >= log_tb[:, None]) & (log_t_starts < np.log10(MAX_PROMPT_END_SECONDS))
    has_steep_decay = (is_early & (candidate_draws.index > MIN_STEEP_DECAY_INDEX)).any(axis=1)
    outlasts_t90 = t90 < MAX_T90_FRACTION * 10**log_tb
    return np.asarray(has_steep_decay & ~outlasts_t90)


def _select_main_plateau(plateaus: ShallowIntervals, posterior: Posterior) -> ShallowIntervals:
    """Keep the same plateau in all draws: the longest probable one, or else the most probable."""
    if not len(plateaus.draw):
        return plateaus
    covers_detection = plateaus.mark_times(posterior.log_t_detections)
    lengths_dex = plateaus.log_t_stop - plateaus.log_t_start
    capped_probability = np.minimum(
        covers_detection.sum(axis=0) / posterior.size, MIN_FEATURE_PROBABILITY
    )
    best_detection = np.lexsort((lengths_dex @ covers_detection, capped_probability))[-1]
    reference = plateaus.select(covers_detection[:, best_detection])
    overlap_start = np.maximum(plateaus.log_t_start, np.median(reference.log_t_start))
    overlap_stop = np.minimum(plateaus.log_t_stop, np.median(reference.log_t_stop))
    overlaps_dex = overlap_stop - overlap_start
    order = np.argsort(-overlaps_dex, kind="stable")
    ranked_plateaus = plateaus.select(order[overlaps_dex[order] > 0])
    _, best_of_each_draw = np.unique(ranked_plateaus.draw, return_index=True)
    return ranked_plateaus.select(best_of_each_draw)


def locate_plateaus(posterior: Posterior, log_t_start: Floats, log_tb: Floats) -> ShallowIntervals:
    """Recover the segments of plateaus that have already been detected.

    Parameters
    ----------
    posterior
        The draws of the model.
    log_t_start, log_tb
        The segment edges that bound each draw's plateau, shape (draws,); NaN if it has none.

    Returns
    -------
    ShallowIntervals
        One interval for each draw that has a plateau.
    """
    draw = np.flatnonzero(np.isfinite(log_tb))
    edges = posterior.segment_edges[draw]
    first_segment = np.sum(edges < log_t_start[draw, None], axis=1)
    last_segment = np.sum(edges < log_tb[draw, None], axis=1) - 1
    return ShallowIntervals(draw, log_t_start[draw], log_tb[draw], first_segment, last_segment)
