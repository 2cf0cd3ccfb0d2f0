"""`fit`: the tables, figures and draws of each light curve, each at its own destination."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np
from astropy.table import Table

from grbplateau.core.burst_names import find_burst_indices
from grbplateau.core.selection import find_rejected_bursts
from grbplateau.errors import InputError
from grbplateau.io import ReadOptions
from grbplateau.pipeline.burst_settings import BurstSettings, FigureStyle, FileSettings, FitSettings
from grbplateau.pipeline.burst_stage import fit_bursts
from grbplateau.pipeline.burst_tables import FitTables
from grbplateau.pipeline.config import FitOptions, InputOptions
from grbplateau.pipeline.context import RunContext
from grbplateau.pipeline.inputs import BurstInputs, read_burst_inputs
from grbplateau.pipeline.writers.directory import open_output_file
from grbplateau.pipeline.writers.plateau_files import build_printed_plateau_table


@dataclass(frozen=True, kw_only=True)
class FitDestinations:
    """The files for three tables, and the directories for figures and draws. None skips one."""

    plateaus: Path | None
    segments: Path | None
    flares: Path | None
    plots: Path | None
    draws: Path | None


def run_fit(
    context: RunContext,
    sources: Sequence[str],
    destinations: FitDestinations,
    *,
    options: InputOptions,
    reading: ReadOptions,
    fitting: FitOptions,
    classes: str,
    where: Sequence[str],
) -> Table:
    """Fit every light curve, and write the requested files.

    Parameters
    ----------
    context
        The run.
    sources
        Files, directories, data sets or Swift bursts.
    destinations
        What to write, and where.
    options, reading, fitting
        The selection and burst tables, how files are read, and how they are fitted.
    classes, where
        Classes and conditions that a burst's row of the burst table must meet.

    Returns
    -------
    astropy.table.Table
        The plateau table.
    """
    output = open_output_file(context, destinations.plateaus, "fit")
    table_paths = [
        path for path in (destinations.plateaus, destinations.segments, destinations.flares) if path
    ]
    if len({path.resolve() for path in table_paths}) < len(table_paths):
        raise InputError("the plateaus, segments and flares each need a separate file")
    for path in table_paths:
        output.with_path(path.parent).check_writable(path.name)
    needs_posterior = destinations.segments or destinations.flares or destinations.draws
    if needs_posterior and fitting.method != "posterior":
        raise InputError("least squares gives no segments, flares or draws")

    inputs = read_burst_inputs(context, sources, options, reading, fitting)
    if classes or where:
        inputs = _select_by_burst_table(inputs, classes, where)
    settings = BurstSettings(
        fitting=FitSettings.from_options(fitting),
        files=FileSettings(
            figure_style=FigureStyle.AXES if destinations.plots else FigureStyle.NONE,
            draws=bool(destinations.draws),
        ),
    )
    plot_output = output.with_path(destinations.plots or Path())
    draw_output = output.with_path(destinations.draws or Path())

    def write_burst_files(files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            (draw_output if name.endswith(".nc") else plot_output).write(name, content)

    tables = FitTables.from_results(fit_bursts(context, inputs, settings, write_burst_files))
    plateaus = tables.plateaus
    if destinations.plateaus and destinations.plateaus.suffix.lower() == ".tex":
        plateaus = build_printed_plateau_table(plateaus, inputs.burst_table)
    for destination, table in (
        (destinations.plateaus, plateaus),
        (destinations.segments, tables.segments),
        (destinations.flares, tables.flares),
    ):
        if destination:
            output.with_path(destination.parent).write_table(destination.name, table)
    return tables.plateaus


def _select_by_burst_table(inputs: BurstInputs, classes: str, where: Sequence[str]) -> BurstInputs:
    burst_table = inputs.burst_table
    if burst_table is None:
        raise InputError("`classes` and `where` need a burst table; give `bursts`")
    is_rejected = np.zeros(len(burst_table), bool)
    for mask in find_rejected_bursts(burst_table, classes=classes, where=where).values():
        is_rejected |= mask
    names = [curve.name for curve in inputs.curves]
    is_selected = find_burst_indices(names, burst_table.name[~is_rejected]) >= 0
    if not is_selected.any():
        raise InputError(f"by the table {burst_table.label!r}, no input meets the selection")
    return replace(
        inputs,
        curves=list(compress(inputs.curves, is_selected)),
        windows=list(compress(inputs.windows, is_selected)),
    )
