"""`compare`: gap-filling models side by side, on hidden gaps and on simulations."""

import logging
from collections.abc import Sequence
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np
from astropy.table import Table

from grbplateau.batch import Failure
from grbplateau.core.lightcurve import LightCurve
from grbplateau.errors import InputError
from grbplateau.io import ReadOptions
from grbplateau.pipeline.context import RunContext
from grbplateau.pipeline.inputs import read_curves, select_readable
from grbplateau.pipeline.workflows.classification import classify_curves
from grbplateau.pipeline.workflows.gap_scores import (
    average_scores,
    build_breakdown_table,
    score_model,
    score_on_simulations,
)
from grbplateau.pipeline.writers.directory import RunOutput, open_output_directory
from grbplateau.reconstruction import LogPoints, Model, reconstruct
from grbplateau.reconstruction.interval_calibration import Recipe
from grbplateau.reconstruction.models.population import Population
from grbplateau.reconstruction.scores import hide_gaps
from grbplateau.reconstruction.settings import resolve_model
from grbplateau.report.bursts import plot_overlay
from grbplateau.report.gap_filling import plot_comparison
from grbplateau.utils.validation import to_strings

logger = logging.getLogger(__name__)


def run_compare(
    context: RunContext,
    sources: Sequence[str],
    output_directory: Path,
    *,
    reading: ReadOptions,
    only: str | None,
    model_names: str,
    recipe: Recipe,
    gaps_per_curve: int,
    simulation_count: int,
    start_time: float,
    include_trained: bool,
) -> Table | None:
    """Score the models, and write the tables and figures; for one burst, also an overlay.

    Parameters
    ----------
    context
        The run.
    sources, reading, only
        The light curves.
    output_directory
        The destination.
    model_names
        Names or settings files, separated by commas.
    recipe
        ``"published"`` uses the paper's settings, bands, grid and noise.
    gaps_per_curve, simulation_count
        The numbers of hidden gaps and of simulated bursts.
    start_time
        Ignore rows before this time, in seconds.
    include_trained
        Also score the bursts that the population model was trained on.

    Returns
    -------
    astropy.table.Table or None
        One row for each model; None if the only light curve is too short to hide a gap in.
    """
    models = [resolve_model(name) for name in to_strings(model_names, "`models`")]
    if recipe == "published":
        models = [model.with_published_settings() for model in models]
    with open_output_directory(context, output_directory, "compare") as output:
        curves = select_readable(read_curves(context, sources, reading, only=only))
        curves = [curve.select(curve.time >= start_time) for curve in curves]
        output.check_writable("compare.ecsv")
        if len(curves) == 1:
            _write_overlay(context, output, curves[0], models)
        if not include_trained:
            curves, models = _exclude_training_data(curves, models)
        bursts = [LogPoints.from_lightcurve(curve) for curve in curves]
        gaps = hide_gaps(bursts, gaps_per_curve, context.seed)
        if not gaps and len(curves) == 1:
            logger.warning("the light curve is too short to hide a gap in, so there are no scores")
            return None

        batch = context.batch
        scores = np.array(
            [score_model(model, gaps, batch, context.seed, recipe) for model in models]
        )
        is_scored_by_all = np.isfinite(scores).all(axis=(0, 2))
        if not is_scored_by_all.any():
            raise InputError("no light curve is long enough to hide a gap in and fit every model")
        gaps = list(compress(gaps, is_scored_by_all))
        scores = scores[:, is_scored_by_all]
        burst_names = [gap.observed.name for gap in gaps]
        rows = []
        for model, model_scores in zip(models, scores, strict=True):
            averages = average_scores(model_scores, burst_names, context.seed)
            if simulation_count:
                averages |= score_on_simulations(
                    model, simulation_count, batch, context.seed, recipe
                )
            averages["cpu_seconds"] = float(np.median(model_scores[:, -1]))
            rows.append({"model": str(model), "n_gaps": len(gaps), **averages})
        table = Table(rows)
        output.write_table("compare.ecsv", table)
        output.write_figure("compare", plot_comparison, table)
        class_by_name = classify_curves(curves, batch, context.seed)
        breakdown = build_breakdown_table(models, gaps, scores, class_by_name, context.seed)
        output.write_table("breakdown.ecsv", breakdown)
    return table


def _exclude_training_data(
    curves: list[LightCurve], models: list[Model]
) -> tuple[list[LightCurve], list[Model]]:
    """Drop the bursts that a model was trained on or, if that is all of them, drop the model."""
    trained_models = [model for model in models if isinstance(model, Population)]
    held_out_curves = [
        curve
        for curve in curves
        if not any(model.has_training_burst(curve.name) for model in trained_models)
    ]
    if len(held_out_curves) == len(curves):
        return curves, models
    overlap = f"population was trained on {len(curves) - len(held_out_curves)} of the {len(curves)} bursts"
    if held_out_curves:
        logger.warning("%s, so they are not scored; see `include_trained`", overlap)
        return held_out_curves, models
    if len(trained_models) == len(models):
        raise InputError(f"{overlap}; `include_trained` scores it on them")
    logger.warning("%s, so it is not scored; see `include_trained`", overlap)
    return curves, [model for model in models if not isinstance(model, Population)]


def _write_overlay(
    context: RunContext, output: RunOutput, curve: LightCurve, models: Sequence[Model]
) -> None:
    bands = []
    task = partial(_compute_credible_band, curve, context.seed)
    for result in context.batch.map(task, models, "Reconstructing"):
        if isinstance(result, Failure):
            context.record_failure(result.reason)
        else:
            bands.append(result)
    if bands:
        output.write_figure("overlay", plot_overlay, curve, bands)


def _compute_credible_band(curve: LightCurve, seed: int, model: Model) -> Table:
    return reconstruct(curve, model=model, seed=seed).band
