"""The morphology of a fitted afterglow: its class, its plateau's extent and the Platinum cuts."""

from typing import NamedTuple

import numpy as np

from grbplateau.core.fit_status import Ending
from grbplateau.core.lightcurve import LightCurve
from grbplateau.core.selection import MAX_SHORT_T90_SECONDS

_MIN_GAP_DEX = 0.1
"""Ta is in a gap if no time bin contains it and the bins on either side are further apart."""
_PLATINUM_MIN_LENGTH_SECONDS = 500.0
_PLATINUM_MAX_INCLINATION_DEGREES = 41.0
_PLATINUM_MIN_EARLY_POINTS = 5


class Morphology(NamedTuple):
    """The features of a plateau. Each is a column of the plateau table.

    Attributes
    ----------
    morphology
        ``good``, ``flares``, ``break`` or ``flares+break``; empty for least squares.
    ending
        ``decay`` or ``drop``; empty for least squares.
    log_t_start
        log10 of the time in seconds at which the plateau overtakes the preceding decay, or else of
        the first detection.
    plateau_length
        The time from the start to Ta, in seconds.
    inclination
        The angle in degrees of the decline in log flux against log time, over that interval.
    ta_in_gap
        Whether Ta lies in a gap between detections of more than 0.1 dex.
    early_points
        The number of detections in the first half of that interval, in log time.
    """

    morphology: str = ""
    ending: Ending = Ending.UNDETERMINED
    log_t_start: float = np.nan
    plateau_length: float = np.nan
    inclination: float = np.nan
    ta_in_gap: bool = False
    early_points: int = 0


def measure_plateau_extent(
    curve: LightCurve, log_t_start: float, log_ta: float, decline_dex: float
) -> Morphology:
    """Measure the length, inclination and sampling of a plateau.

    Parameters
    ----------
    curve
        The fitted rows.
    log_t_start, log_ta
        log10 of the plateau's start and end times, in seconds.
    decline_dex
        The decrease of the log flux between them.

    Returns
    -------
    Morphology
        Without the class and the ending.
    """
    is_detection = ~curve.upper_limit
    bin_starts = curve.time_lo[is_detection]
    bin_ends = curve.time_hi[is_detection]
    log_t = curve.log_time[is_detection]
    ta = 10**log_ta
    gap_start = bin_ends[bin_starts <= ta].max(initial=1e-9)
    gap_end = bin_starts[bin_starts > ta].min(initial=np.inf)
    log_t_middle = (log_t_start + log_ta) / 2
    length_dex = max(log_ta - log_t_start, 1e-9)
    return Morphology(
        log_t_start=float(log_t_start),
        plateau_length=float(max(ta - 10**log_t_start, 0)),
        inclination=float(np.degrees(np.arctan2(decline_dex, length_dex))),
        ta_in_gap=bool(gap_start < ta and np.log10(gap_end / gap_start) > _MIN_GAP_DEX),
        early_points=int(np.sum((log_t_start <= log_t) & (log_t <= log_t_middle))),
    )


def find_platinum_failures(features: Morphology, t90: float = np.nan) -> list[str]:
    """Apply the Platinum cuts of Aurpa, Habib and Rani, section 2.2.

    A burst that passes need not be in the published sample, which was also selected by eye.

    Parameters
    ----------
    features
        The fit's `morphology`.
    t90
        The duration of the prompt emission in seconds. If it is NaN, the burst counts as long.

    Returns
    -------
    list of str
        A description of each failed cut; empty if the burst passes.
    """
    if not features.morphology:
        return ["no posterior fit of a plateau"]
    is_too_steep = abs(features.inclination) >= _PLATINUM_MAX_INCLINATION_DEGREES
    failure_by_reason = {
        "short burst": t90 <= MAX_SHORT_T90_SECONDS,
        "plateau of 500 s or less": features.plateau_length <= _PLATINUM_MIN_LENGTH_SECONDS,
        "ends in a drop": features.ending == Ending.DROP,
        "flares": features.morphology in ("flares", "flares+break"),
        "inclination of 41 degrees or more": is_too_steep,
        "under five points in its first half": features.early_points < _PLATINUM_MIN_EARLY_POINTS,
    }
    return [reason for reason, has_failed in failure_by_reason.items() if has_failed]
