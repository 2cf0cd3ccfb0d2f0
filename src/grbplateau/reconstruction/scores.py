"""Scores of a gap model on held-out points."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from grbplateau.reconstruction.interval_calibration import Recipe, fit_predictors
from grbplateau.reconstruction.protocol import LogPoints, Model, Predictor, ReconstructionError
from grbplateau.reconstruction.scatter import compute_rms
from grbplateau.utils.random import create_rng
from grbplateau.utils.typing import Floats

_DRAW_COUNT = 1000
_FOLD_COUNT = 5
_GAP_WIDTH_RANGE_DEX = (0.3, 1.0)
_GAP_ATTEMPT_COUNT = 50
_MIN_POINTS_PER_PART = 3
"""Before a hidden gap, inside it and after it."""


@dataclass(frozen=True)
class Gap:
    """A light curve that is split for a test.

    Attributes
    ----------
    observed
        The points to which a model is fitted.
    hidden
        The held-out points, which lie in one time interval.
    width
        The width of that interval in dex.
    """

    observed: LogPoints
    hidden: LogPoints
    width: float


@dataclass(frozen=True)
class GapScore:
    """Means over one gap's hidden points.

    Attributes
    ----------
    crps
        The continuous ranked probability score, in dex.
    excess_crps
        The CRPS minus that of the true curve, which is the mean error divided by sqrt(pi).
    rmse
        The rms residual of the point estimate, in dex.
    coverage_68, coverage_95
        The fraction of the points inside the central intervals.
    """

    crps: float
    excess_crps: float
    rmse: float
    coverage_68: float
    coverage_95: float


def hide_gap(points: LogPoints, rng: np.random.Generator) -> Gap | None:
    """Hide a random time interval of 0.3 to 1 dex.

    Parameters
    ----------
    points
        A burst's detections.
    rng
        The source of randomness.

    Returns
    -------
    Gap or None
        None if no attempt leaves three points inside the interval and three on each side.
    """
    if len(points) < 3 * _MIN_POINTS_PER_PART:
        return None
    widths = rng.uniform(*_GAP_WIDTH_RANGE_DEX, _GAP_ATTEMPT_COUNT)
    log_t_starts = rng.uniform(points.log_t[0], points.log_t[-1], _GAP_ATTEMPT_COUNT)
    start_indices = np.searchsorted(points.log_t, log_t_starts)
    stop_indices = np.searchsorted(points.log_t, log_t_starts + widths)
    for start, stop, width in zip(start_indices, stop_indices, widths, strict=True):
        if min(start, stop - start, len(points) - stop) >= _MIN_POINTS_PER_PART:
            is_hidden = np.zeros(len(points), dtype=bool)
            is_hidden[start:stop] = True
            return Gap(points.select(~is_hidden), points.select(is_hidden), width)
    return None


def hide_gaps(bursts: Sequence[LogPoints], gaps_per_burst: int = 1, seed: int = 0) -> list[Gap]:
    """Hide gaps in every burst that has enough points.

    Parameters
    ----------
    bursts
        Each burst's detections.
    gaps_per_burst
        The number of independent calls of `hide_gap` for each burst.
    seed
        The run's seed.

    Returns
    -------
    list of Gap
        In the order of the bursts.
    """
    gaps = []
    for points in bursts:
        for index in range(gaps_per_burst):
            gap = hide_gap(points, create_rng(seed, "gap", points.name, str(index)))
            if gap is not None:
                gaps.append(gap)
    return gaps


def compute_crps(draws: Floats, observed: Floats) -> Floats:
    """Estimate the continuous ranked probability score, E|X - y| - E|X - X'| / 2, without bias.

    Parameters
    ----------
    draws
        Draws X from the predictive distribution, shape (draw_count, T).
    observed
        The measurements y, shape (T,).

    Returns
    -------
    numpy.ndarray
        The score of each measurement, in its unit. Lower is better.
    """
    count = len(draws)
    rank_weights = 2 * np.arange(count) - count + 1
    half_mean_difference = rank_weights @ np.sort(draws, axis=0) / (count * (count - 1))
    return np.asarray(np.abs(draws - observed).mean(axis=0) - half_mean_difference)


def score_gap(predictor: Predictor, hidden: LogPoints, rng: np.random.Generator) -> GapScore:
    """Score a predictor on hidden points, with their measurement errors added to its draws.

    Parameters
    ----------
    predictor
        A model that was fitted without the hidden points.
    hidden
        The held-out points.
    rng
        The source of randomness.

    Returns
    -------
    GapScore
        Means over the hidden points.

    Raises
    ------
    ReconstructionError
        If the predictor's draws are not finite.
    """
    draws = predictor.draw(hidden.log_t, _DRAW_COUNT, rng)
    _check_finite(draws, hidden.name)
    draws = draws + hidden.log_flux_err * rng.normal(size=draws.shape)
    crps = compute_crps(draws, hidden.log_flux).mean()
    rank_offsets = np.abs(np.mean(draws < hidden.log_flux, axis=0) - 0.5)
    return GapScore(
        crps=crps,
        excess_crps=crps - hidden.log_flux_err.mean() / np.sqrt(np.pi),
        rmse=compute_rms(predictor.predict(hidden.log_t) - hidden.log_flux),
        coverage_68=np.mean(rank_offsets <= ndtr(1) - 0.5),
        coverage_95=np.mean(rank_offsets <= 0.95 / 2),
    )


def score_gaps(
    model: Model, seed: int, gaps: Sequence[Gap], recipe: Recipe = "default"
) -> list[GapScore]:
    """Fit a model to the observed points of each gap, and score it on the hidden points.

    Parameters
    ----------
    model
        The gap model.
    seed
        The run's seed.
    gaps
        Split light curves, from `hide_gaps`.
    recipe
        ``"published"`` scores the model's uncalibrated intervals.

    Returns
    -------
    list of GapScore
        One for each gap.
    """
    predictors = fit_predictors(model, [gap.observed for gap in gaps], seed, recipe)
    return [
        score_gap(predictor, gap.hidden, create_rng(seed, "score", gap.observed.name))
        for predictor, gap in zip(predictors, gaps, strict=True)
    ]


def compute_cross_validated_mse(model: Model, seed: int, points: LogPoints) -> float:
    """Compute the shuffled 5-fold mean squared error of Kaushal et al. (2026).

    This tests interpolation between neighbouring points, and not across a gap.

    Parameters
    ----------
    model
        The gap model.
    seed
        The run's seed.
    points
        A burst's detections.

    Returns
    -------
    float
        The mean squared residual of the held-out points, in dex squared.
    """
    points.check_time_count(model.min_time_count, str(model))
    fold_indices = create_rng(seed, "folds", points.name).permutation(len(points)) % _FOLD_COUNT
    test_masks = [fold_indices == fold for fold in np.unique(fold_indices)]
    predictors = model.fit([points.select(~is_test) for is_test in test_masks], seed)
    residuals = np.concatenate(
        [
            predictor.predict(points.log_t[is_test]) - points.log_flux[is_test]
            for predictor, is_test in zip(predictors, test_masks, strict=True)
        ]
    )
    _check_finite(residuals, points.name)
    return compute_rms(residuals) ** 2


def _check_finite(values: Floats, burst_name: str) -> None:
    if not np.isfinite(values).all():
        raise ReconstructionError(
            f"{burst_name}: the model's prediction of the held-out points is not finite"
        )
