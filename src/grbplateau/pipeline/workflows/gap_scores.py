"""Scores of gap-filling models on hidden gaps and on simulations, with their errors."""

import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import astuple, fields
from functools import partial

import numpy as np
from astropy.table import Table

from grbplateau.batch import Batch, Failure
from grbplateau.plateau.classes import MORPHOLOGY_CLASSES
from grbplateau.plateau.shapes import W07
from grbplateau.reconstruction import Model
from grbplateau.reconstruction.interval_calibration import Recipe
from grbplateau.reconstruction.refit import (
    Trial,
    compute_errors_from_truth,
    refit_with_added_points,
)
from grbplateau.reconstruction.scores import Gap, GapScore, score_gaps
from grbplateau.simulation import simulate_bursts
from grbplateau.utils.random import create_rng
from grbplateau.utils.typing import Floats

logger = logging.getLogger(__name__)

_SCORE_NAMES = [field.name for field in fields(GapScore)]
_SCORE_SCALES = np.array([100 if name.startswith("coverage") else 1 for name in _SCORE_NAMES])
"""Coverage is reported in per cent."""
_BOOTSTRAP_SAMPLE_COUNT = 300
_GAP_WIDTH_BINS_DEX = ((0.3, 0.5), (0.5, 0.75), (0.75, 1))
_NO_PLATEAU_GROUP = "no plateau"


def score_model(
    model: Model, gaps: Sequence[Gap], batch: Batch, seed: int, recipe: Recipe = "default"
) -> Floats:
    """Score one model on every hidden gap.

    Parameters
    ----------
    model
        The gap-filling model.
    gaps
        From `hide_gaps`.
    batch
        Distributes the fits.
    seed
        The run's seed.
    recipe
        ``"published"`` scores the model's own credible band.

    Returns
    -------
    numpy.ndarray
        For each gap, the fields of `GapScore` and then the CPU seconds; NaN where the model fails.
    """
    task = partial(_score_and_time_gaps, model, recipe, seed)
    results = batch.map_groups(task, gaps, f"{model}: gaps", size=model.group_size)
    scores = np.full((len(gaps), len(_SCORE_NAMES) + 1), np.nan)
    for index, result in enumerate(results):
        if not isinstance(result, Failure):
            scores[index] = result
    return scores


def _score_and_time_gaps(
    model: Model, recipe: Recipe, seed: int, gaps: Sequence[Gap]
) -> list[tuple[float, ...]]:
    start_time = time.process_time()
    scores = score_gaps(model, seed, gaps, recipe)
    cpu_seconds = (time.process_time() - start_time) / len(gaps)
    return [(*astuple(score), cpu_seconds) for score in scores]


def average_scores(scores: Floats, burst_names: Sequence[str], seed: int) -> dict[str, float]:
    """Average scores over gaps, with errors from a bootstrap over whole bursts.

    Parameters
    ----------
    scores
        From `score_model`, without NaN.
    burst_names
        The burst of each gap.
    seed
        The run's seed.

    Returns
    -------
    dict
        Each score's mean and error, by column name. Coverage is in per cent.
    """
    scores = scores[:, : len(_SCORE_NAMES)]
    unique_names, burst_indices = np.unique(burst_names, return_inverse=True)
    burst_count = len(unique_names)
    errors = np.full(len(_SCORE_NAMES), np.nan)
    if burst_count > 1:
        counts = create_rng(seed, "bootstrap").multinomial(
            burst_count, np.full(burst_count, 1 / burst_count), _BOOTSTRAP_SAMPLE_COUNT
        )
        weights = counts[:, burst_indices]
        errors = np.std(weights @ scores / weights.sum(axis=1, keepdims=True), axis=0)
    row = {}
    means = scores.mean(axis=0) * _SCORE_SCALES
    for name, mean, error in zip(_SCORE_NAMES, means, errors * _SCORE_SCALES, strict=True):
        row[name] = mean
        row[f"{name}_err"] = error
    return row


def build_breakdown_table(
    models: Sequence[Model],
    gaps: Sequence[Gap],
    scores: Floats,
    class_by_name: Mapping[str, str],
    seed: int,
) -> Table:
    """Average each model's scores by the burst's class, and by the gap's width.

    Parameters
    ----------
    models, gaps
        The models, and the gaps on which all were scored.
    scores
        The result of `score_model` for each model, stacked.
    class_by_name
        From `classify_curves`.
    seed
        The run's seed.

    Returns
    -------
    astropy.table.Table
        One row for each model and non-empty group.
    """
    burst_names = np.array([gap.observed.name for gap in gaps])
    widths = np.array([gap.width for gap in gaps])
    classes = np.array([class_by_name[name] or _NO_PLATEAU_GROUP for name in burst_names])
    masks = {name: classes == name for name in (*MORPHOLOGY_CLASSES, _NO_PLATEAU_GROUP)}
    for low, high in _GAP_WIDTH_BINS_DEX:
        masks[f"{low} to {high} dex"] = (widths >= low) & (widths < high)
    rows = []
    for model, model_scores in zip(models, scores, strict=True):
        for group, mask in masks.items():
            if mask.any():
                averages = average_scores(model_scores[mask], burst_names[mask].tolist(), seed)
                rows.append({"model": str(model), "group": group, "n_gaps": mask.sum(), **averages})
    return Table(rows)


def score_on_simulations(
    model: Model, burst_count: int, batch: Batch, seed: int, recipe: Recipe
) -> dict[str, float]:
    """Measure the true error and coverage of a W07 fit that counts a model's added points as data.

    Parameters
    ----------
    model
        The gap-filling model.
    burst_count
        The number of simulated, trimmed light curves.
    batch
        Distributes the fits.
    seed
        The run's seed.
    recipe
        The grid and noise of the added points.

    Returns
    -------
    dict
        For each W07 parameter, the mean absolute error and the coverage in per cent, with errors.
        They cover the bursts that could be refitted, and are NaN if there are none.
    """
    bursts = simulate_bursts(burst_count, seed=seed, classes=["good"], steep_decay=False)
    trials = [Trial.from_lightcurve(burst.curve) for burst in bursts]
    task = partial(refit_with_added_points, model, seed, recipe=recipe)
    refits = batch.map_groups(task, trials, f"{model}: simulations", size=model.group_size)
    truths_and_fits = [
        (burst.truth, refit.fit)
        for burst, refit in zip(bursts, refits, strict=True)
        if not isinstance(refit, Failure)
    ]
    if failures := [refit for refit in refits if isinstance(refit, Failure)]:
        logger.warning(
            "%s failed on %d of %d simulations, which are not scored; the first reason: %s",
            model,
            len(failures),
            len(refits),
            failures[0].reason,
        )
    absolute_errors, is_covered = compute_errors_from_truth(truths_and_fits)
    row = {}
    for index, name in enumerate(W07.parameters):
        for column, values in (
            (f"{name}_miss", absolute_errors[:, index]),
            (f"{name}_coverage", 100.0 * is_covered[:, index]),
        ):
            row[column] = values.mean() if len(values) else np.nan
            row[f"{column}_err"] = values.std() / np.sqrt(len(values)) if len(values) else np.nan
    return row
