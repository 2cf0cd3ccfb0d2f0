"""`predict`: one table of predictions for all light curves, and a figure of each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
from astropy import units as u
from astropy.table import Table

from grbplateau.batch import Failure
from grbplateau.core.burst_names import to_file_stem
from grbplateau.core.lightcurve import LightCurve
from grbplateau.io import ReadOptions
from grbplateau.io.readers.units import parse_quantity, parse_seconds
from grbplateau.pipeline.config import FillOptions
from grbplateau.pipeline.context import RunContext
from grbplateau.pipeline.fill_model import load_fill_model
from grbplateau.pipeline.inputs import read_curves, record_failures, select_readable
from grbplateau.pipeline.writers.directory import open_output_file
from grbplateau.reconstruction.models.population import Population
from grbplateau.reconstruction.prediction import build_prediction_table, predict
from grbplateau.stats.estimates import Row
from grbplateau.utils.validation import to_strings

_MIN_PARALLEL_CURVE_COUNT = 30
"""Fewer light curves are predicted in less time than a worker takes to start."""


@dataclass(frozen=True, kw_only=True)
class PredictionSettings:
    """The arguments of `predict`, and the time in seconds after which rows are ignored."""

    times: tuple[float, ...]
    threshold: float | u.Quantity | None
    end_time: float
    model: Population

    @classmethod
    def from_text(
        cls, *, at: str, threshold: str | None, end: str | None, weights: Path | None
    ) -> Self:
        """Parse the command's options.

        Parameters
        ----------
        at, threshold, end
            Numbers with optional units; `at` is a list separated by commas.
        weights
            A file from ``train``, in place of the default weights.

        Returns
        -------
        PredictionSettings
            With times in seconds.
        """
        model = load_fill_model(FillOptions(model="population", settings=weights))
        assert isinstance(model, Population)
        return cls(
            times=tuple(map(parse_seconds, to_strings(at, "`at`"))),
            threshold=parse_quantity(threshold) if threshold else None,
            end_time=parse_seconds(end) if end else np.inf,
            model=model,
        )


def run_predict(
    context: RunContext,
    sources: Sequence[str],
    settings: PredictionSettings,
    *,
    reading: ReadOptions,
    only: str | None,
    table_path: Path | None,
    plot_directory: Path | None,
) -> Table:
    """Predict the flux of every light curve, and write the requested files.

    Parameters
    ----------
    context
        The run.
    sources
        Files, directories, data sets or Swift bursts.
    settings
        The times, threshold and model.
    reading, only
        How files are read, and the bursts to keep.
    table_path, plot_directory
        The destinations of the table and of the figures. None skips one.

    Returns
    -------
    astropy.table.Table
        One row for each burst and time.
    """
    output = open_output_file(context, table_path, "predict")
    curves = select_readable(read_curves(context, sources, reading, only=only))
    batch = replace(context.batch, checkpoints=None)
    if len(curves) < _MIN_PARALLEL_CURVE_COUNT:
        batch = replace(batch, jobs=1)
    task = partial(_predict_burst, settings, bool(plot_directory), context.seed)
    rows: list[Row] = []
    figure_files: dict[str, bytes] = {}
    reasons = []
    for result in batch.map(task, curves, "Predicting"):
        if isinstance(result, Failure):
            reasons.append(result.reason)
        else:
            burst_rows, burst_files = result
            rows += burst_rows
            figure_files |= burst_files
    record_failures(context, reasons, has_results=bool(rows))

    table = build_prediction_table(rows)
    if plot_directory:
        output.with_path(plot_directory).write_all(figure_files)
    if table_path:
        output.write_table(table_path.name, table)
    return table


def _predict_burst(
    settings: PredictionSettings, plot: bool, seed: int, curve: LightCurve
) -> tuple[list[Row], dict[str, bytes]]:
    prediction = predict(
        curve.select(curve.time <= settings.end_time),
        settings.times,
        threshold=settings.threshold,
        model=settings.model,
        seed=seed,
    )
    if not plot:
        return prediction.to_rows(), {}
    from grbplateau.report.outlook import plot_prediction  # Imports matplotlib.
    from grbplateau.report.renderers.figure_files import encode_figure

    stem = f"{to_file_stem(curve.name)}_prediction"
    return prediction.to_rows(), encode_figure(stem, plot_prediction(prediction))
