"""Measurement of the plateau and of the segments around it, in each posterior draw."""

from typing import NamedTuple

import numpy as np

from grbplateau.plateau.plateau_detection import ShallowIntervals, find_plateaus
from grbplateau.plateau.posterior import Posterior
from grbplateau.plateau.result import SegmentRole
from grbplateau.plateau.rjmcmc.flux_evaluation import make_log_time_grid
from grbplateau.plateau.row_indexing import find_first_columns, find_last_columns, get_row_values
from grbplateau.plateau.shape_constraints import ShapeConstraint
from grbplateau.plateau.thresholds import (
    MAX_PROMPT_END_SECONDS,
    MIN_BREAK_STEEPENING,
    MIN_DECAY_LENGTH_DEX,
    MIN_DROP_INDEX,
    MIN_SEGMENT_DETECTIONS,
    MIN_STEEP_DECAY_INDEX,
    W07_FIT_RANGE_DEX,
)
from grbplateau.utils.typing import Bools, Floats, Ints

_MIN_COVERAGE_AFTER_TA_DEX = 0.05
"""Ta is measured only if the detections extend this far beyond it."""


class DrawFeatures(NamedTuple):
    """The quantities measured in each draw.

    Attributes
    ----------
    values
        By name in the quantity registry, shape (draws,). NaN where a draw lacks the feature.
    plateau_decline_dex
        The decrease of the log flux from the start of the plateau to Ta, shape (draws,).
    roles
        For each role, a mask of the segments that have it, shape (draws, segments).
    """

    values: dict[str, Floats]
    plateau_decline_dex: Floats
    roles: dict[SegmentRole, Bools]


def extract_features(
    posterior: Posterior, constraint: ShapeConstraint, t90: float = np.nan
) -> DrawFeatures:
    """Detect each draw's plateau, and measure it and the segments around it.

    Parameters
    ----------
    posterior
        The draws of the model.
    constraint
        The shape whose Ta, Fa and alpha are measured.
    t90
        The duration of the prompt emission in seconds; NaN if it is unknown.

    Returns
    -------
    DrawFeatures
        The measurements of all draws.
    """
    return measure_features(posterior, find_plateaus(posterior, t90), constraint)


def measure_features(
    posterior: Posterior, plateaus: ShallowIntervals, constraint: ShapeConstraint
) -> DrawFeatures:
    """Measure detected plateaus and the segments around them.

    Parameters
    ----------
    posterior
        The draws of the model.
    plateaus
        At most one for each draw. One that ends in neither a decay nor a drop is rejected.
    constraint
        The shape whose Ta, Fa and alpha are measured.

    Returns
    -------
    DrawFeatures
        The measurements of all draws.
    """
    measurements, has_ended = _measure_plateaus(
        posterior.select(plateaus.draw), plateaus, constraint
    )
    plateaus = plateaus.select(has_ended)
    values = {}
    for name, measurement in measurements.items():
        values[name] = np.full(posterior.size, np.nan)
        values[name][plateaus.draw] = measurement[has_ended]
    plateau_decline_dex = values.pop("decline_dex")

    segment_count = posterior.index.shape[1]
    segment_by_role = _identify_segments(posterior, plateaus)
    roles: dict[SegmentRole, Bools] = {}
    for role, segment in segment_by_role.items():
        values[f"alpha_{role}"] = get_row_values(posterior.index, segment)
        roles[role] = np.arange(segment_count) == segment[:, None]
    roles["plateau"] = np.zeros(posterior.index.shape, dtype=bool)
    roles["plateau"][plateaus.draw] = plateaus.mark_segments(segment_count)
    values["log_t_break"] = get_row_values(posterior.segment_edges, segment_by_role["late"])
    if constraint.has_rise:
        values["t_rise"] = 10 ** posterior["log_t_rise"].astype(float)
    return DrawFeatures(values, plateau_decline_dex, roles)


def _measure_plateaus(
    plateau_draws: Posterior, plateaus: ShallowIntervals, constraint: ShapeConstraint
) -> tuple[dict[str, Floats], Bools]:
    """Measure each plateau in its draw, and test whether it ends in a decay or a drop."""
    edges = plateau_draws.segment_edges
    indices = plateau_draws.index
    log_t_last = plateau_draws.log_t_detections[-1]
    log_t_start = get_row_values(edges, plateaus.first_segment)
    log_tb = get_row_values(edges, plateaus.last_segment + 1)
    log_fb = get_row_values(plateau_draws.log_flux_at_breaks, plateaus.last_segment)
    next_index = get_row_values(indices, plateaus.last_segment + 1)
    lengths_dex = np.where(plateaus.mark_segments(indices.shape[1]), np.diff(edges), 0)

    without_steep_decay = plateau_draws.with_sharp_breaks_before(plateaus.first_segment)
    log_t = make_log_time_grid(log_t_start, np.minimum(log_tb + W07_FIT_RANGE_DEX, log_t_last))
    log_ta, log_fa, alpha = constraint.fit_plateau_end(
        log_t, without_steep_decay.log_power_law(log_t)
    )
    log_flux_at_bounds = without_steep_decay.log_power_law(np.c_[log_ta, log_t_start])

    # The fitted W07 curve has no Ta if it rises, or has not turned over by the last detection. The
    # interval is then a final bump, or a plateau with a drop, whose break is reported as Ta.
    has_ta = (log_ta < log_t_last - _MIN_COVERAGE_AFTER_TA_DEX) & (alpha > 0)
    measurements = {
        "log_ta": np.where(has_ta, log_ta, log_tb),
        "log_fa": np.where(has_ta, log_fa, log_fb),
        "alpha": np.where(has_ta, alpha, next_index),
        "log_tb": log_tb,
        "log_fb": log_fb,
        "alpha_plateau": np.nansum(indices * lengths_dex, axis=1) / lengths_dex.sum(axis=1),
        "log_t_start": log_t_start,
        "decline_dex": np.diff(log_flux_at_bounds)[:, 0],
    }
    return measurements, has_ta | (next_index > MIN_DROP_INDEX)


def _identify_segments(posterior: Posterior, plateaus: ShallowIntervals) -> dict[SegmentRole, Ints]:
    """Find each draw's steep decay, normal decay and late segment; -1 where it has none.

    The normal decay follows the plateau, or else is the first long segment after the steep decay.
    The late segment is the next one that is steeper and has detections.
    """
    indices = posterior.index
    edges = posterior.segment_edges
    segments = np.arange(indices.shape[1])
    steep_segment = _find_steep_decay(posterior, plateaus)

    capped_lengths_dex = np.minimum(np.diff(edges), MIN_DECAY_LENGTH_DEX)
    follows_steep_decay = segments > steep_segment[:, None]
    decay_segment = np.argmax(np.where(follows_steep_decay, capped_lengths_dex, -1), axis=1)
    decay_segment[plateaus.draw] = plateaus.last_segment + 1

    is_steeper = indices >= get_row_values(indices, decay_segment)[:, None] + MIN_BREAK_STEEPENING
    detection_counts = np.diff(np.searchsorted(posterior.log_t_detections, edges, side="right"))
    is_observed = detection_counts >= MIN_SEGMENT_DETECTIONS
    follows_decay = segments > decay_segment[:, None]
    late_segment = find_first_columns(is_steeper & is_observed & follows_decay)
    return {"steep": steep_segment, "decay": decay_segment, "late": late_segment}


def _find_steep_decay(posterior: Posterior, plateaus: ShallowIntervals) -> Ints:
    """Find the steep segment before the plateau over which the flux declines most; -1 if none."""
    indices = posterior.index
    edges = posterior.segment_edges
    lengths_dex = np.diff(edges)
    segments = np.arange(indices.shape[1])
    first_plateau_segment = np.full(posterior.size, len(segments))
    first_plateau_segment[plateaus.draw] = plateaus.first_segment

    # After a jet break the index may overshoot and then decrease a little. So a steep segment is
    # the tail of the prompt emission only if it starts early, or if a normal decay follows it.
    is_normal_decay = (lengths_dex >= MIN_DECAY_LENGTH_DEX) & (indices < MIN_STEEP_DECAY_INDEX)
    precedes_normal_decay = segments < find_last_columns(is_normal_decay)[:, None]
    starts_early = edges[:, :-1] < np.log10(MAX_PROMPT_END_SECONDS)
    ends_by_flattening = np.diff(indices, append=np.nan) < 0
    is_candidate = (
        (indices > MIN_STEEP_DECAY_INDEX)
        & ends_by_flattening
        & (precedes_normal_decay | starts_early)
        & (segments < first_plateau_segment[:, None])
    )
    deepest_segment = np.argmax(np.where(is_candidate, indices * lengths_dex, 0), axis=1)
    return np.where(is_candidate.any(axis=1), deepest_segment, -1)
