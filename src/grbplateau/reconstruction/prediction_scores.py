"""Scores of `predict` against the later rows of a light curve, including upper limits.

Faint bursts are not detected at late times, so a score on detections alone would reward
predictions that are too bright.
"""

from typing import NamedTuple

import numpy as np

from grbplateau.core.lightcurve import LightCurve
from grbplateau.reconstruction.prediction import compute_validated_range, predict
from grbplateau.reconstruction.protocol import LogPoints, Model
from grbplateau.stats.estimates import INTERVAL_LEVELS
from grbplateau.utils.random import create_rng
from grbplateau.utils.typing import Bools, Floats

_MIN_PAST_TIME_COUNT = 5
_BASELINE_RANGE_DEX = 0.5


class ForecastScore(NamedTuple):
    """Means over one light curve's later rows.

    Attributes
    ----------
    error, power_law_error
        The absolute residual in dex of the median prediction, and of a power-law extrapolation.
        For an upper limit, only an excess over the limit counts.
    coverage_68, coverage_95
        The fraction of rows inside the intervals. An upper limit counts as the probability that
        a draw below it is inside.
    rank
        The fraction of draws below the measurement, which is 0.5 for an unbiased prediction.
    """

    error: float
    power_law_error: float
    coverage_68: float
    coverage_95: float
    rank: float


def score_forecast(
    curve: LightCurve,
    cutoff_seconds: float,
    horizon_dex: tuple[float, float] = (0.3, 1.3),
    *,
    model: Model | None = None,
    seed: int = 0,
) -> ForecastScore | None:
    """Predict a light curve's later rows from its earlier ones, and score the prediction.

    Parameters
    ----------
    curve
        The whole light curve.
    cutoff_seconds
        The prediction uses the rows up to this time.
    horizon_dex
        The start and end of the scored time interval, in dex after the cutoff.
    model
        The population model; by default with the packaged weights.
    seed
        The run's seed.

    Returns
    -------
    ForecastScore or None
        None if there are fewer than five earlier detection times, or no rows to score.
    """
    curve = curve.select_afterglow()
    past = curve.select(curve.time <= cutoff_seconds)
    past_points = LogPoints.from_lightcurve(past)
    if past_points.distinct_time_count < _MIN_PAST_TIME_COUNT:
        return None
    _, log_t_end = compute_validated_range(past_points)
    lead_dex = curve.log_time - np.log10(cutoff_seconds)
    is_in_horizon = (lead_dex >= horizon_dex[0]) & (lead_dex <= horizon_dex[1])
    future = curve.select(is_in_horizon & (curve.log_time <= log_t_end))
    if not len(future):
        return None

    draws = predict(past, future.time, model=model, seed=seed).draws
    rng = create_rng(seed, "score ahead", curve.name)
    noise = future.log_flux_err * rng.normal(size=draws.shape)
    ranks = np.mean(draws + noise < future.log_flux, axis=0)
    residuals = np.median(draws, axis=0) - future.log_flux
    baseline_residuals = _fit_final_power_law(past_points)(future.log_time) - future.log_flux
    is_limit = future.upper_limit
    lo68, hi68, lo95, hi95 = INTERVAL_LEVELS
    return ForecastScore(
        error=_compute_mean_error(residuals, is_limit),
        power_law_error=_compute_mean_error(baseline_residuals, is_limit),
        coverage_68=_compute_coverage(ranks, is_limit, lo68, hi68),
        coverage_95=_compute_coverage(ranks, is_limit, lo95, hi95),
        rank=float(np.mean(np.where(is_limit, ranks / 2, ranks))),
    )


def _fit_final_power_law(points: LogPoints) -> np.polynomial.Polynomial:
    """Fit the baseline to the last 0.5 dex or the last five times, whichever is longer."""
    log_t_start = min(
        points.log_t[-1] - _BASELINE_RANGE_DEX, np.unique(points.log_t)[-_MIN_PAST_TIME_COUNT]
    )
    tail = points.select(points.log_t >= log_t_start)
    return np.polynomial.Polynomial.fit(tail.log_t, tail.log_flux, 1, w=1 / tail.log_flux_err)


def _compute_mean_error(residuals: Floats, is_limit: Bools) -> float:
    return float(np.mean(np.where(is_limit, np.maximum(residuals, 0), np.abs(residuals))))


def _compute_coverage(
    ranks: Floats, is_limit: Bools, lower_level: float, upper_level: float
) -> float:
    """Compute an interval's coverage. Below a limit, the true rank is uniform up to the limit's."""
    overlap = np.clip(ranks, lower_level, upper_level) - lower_level
    limit_coverage = overlap / np.maximum(ranks, lower_level)
    is_covered = (lower_level <= ranks) & (ranks <= upper_level)
    return float(np.mean(np.where(is_limit, limit_coverage, is_covered)))
