"""`physics`: the fits and physics of some bursts, with the figures of a paper on them."""

import logging
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

from grbplateau.core.catalog import Catalog
from grbplateau.distances import Distances
from grbplateau.errors import DownloadError, InputError
from grbplateau.io import ReadOptions, read_burst_tables, read_lightcurves
from grbplateau.io.datasets.burst_tables import load_default_burst_table
from grbplateau.io.name_lists import match_burst_names
from grbplateau.physics.tracks import compute_luminosity_tracks
from grbplateau.pipeline.burst_settings import (
    BurstSettings,
    FigureStyle,
    FileSettings,
    FitSettings,
    PhysicsSettings,
)
from grbplateau.pipeline.burst_stage import fit_bursts
from grbplateau.pipeline.burst_tables import FitTables, PhysicsTables
from grbplateau.pipeline.config import FitOptions, InputOptions
from grbplateau.pipeline.context import RunContext
from grbplateau.pipeline.inputs import read_burst_inputs
from grbplateau.pipeline.writers.directory import open_output_directory
from grbplateau.pipeline.writers.physics_files import PHYSICS_FILES, write_physics_files
from grbplateau.pipeline.writers.plateau_files import PLATEAU_FILES, write_plateau_files
from grbplateau.report.charts.marks import MAX_NAMED_BURSTS
from grbplateau.utils.typing import Floats

logger = logging.getLogger(__name__)


def run_physics(
    context: RunContext,
    sources: Sequence[str],
    output_directory: Path,
    *,
    options: InputOptions,
    reading: ReadOptions,
    fitting: FitOptions,
    physics: PhysicsSettings,
    plots: bool,
    highlight: str,
    population: str | None,
) -> PhysicsTables:
    """Fit every light curve, derive its physics, and write the tables and figures.

    Parameters
    ----------
    context
        The run.
    sources
        Files, directories, data sets or Swift bursts.
    output_directory
        The destination.
    options, reading, fitting, physics
        The selection and burst tables, how files are read and fitted, and the assumptions.
    plots
        Whether to write a figure of each burst.
    highlight
        The bursts to label in the figure of luminosities. By default all, if they are few.
    population
        The light curves to draw behind them. By default the Swift archive, if the inputs are few.

    Returns
    -------
    PhysicsTables
        The physics of every input.
    """
    if fitting.method != "posterior":
        raise InputError("physics needs posterior draws, which least squares does not give")
    figure_style = FigureStyle.DIRECT if plots else FigureStyle.NONE
    settings = BurstSettings(
        fitting=FitSettings.from_options(fitting),
        physics=physics,
        files=FileSettings(prefix="curves/", figure_style=figure_style),
    )
    with open_output_directory(context, output_directory, "physics") as output:
        inputs = read_burst_inputs(context, sources, options, reading, fitting)
        if not inputs.burst_table:
            raise InputError("physics needs photon indices and redshifts; give a table as `bursts`")
        output.check_writable(*PLATEAU_FILES, *PHYSICS_FILES)
        names = [curve.name for curve in inputs.curves]
        highlighted_names = []
        if highlight:
            highlighted_names = list(
                compress(names, match_burst_names(names, highlight, parameter="`highlight`"))
            )

        results = fit_bursts(context, inputs, settings, output.write_all)
        fit_tables = FitTables.from_results(results)
        write_plateau_files(output, fit_tables, inputs.burst_table)
        output.write_table("segments.tex", fit_tables.segments)

        tables = PhysicsTables.from_results(results)
        background_tracks = None
        has_luminosity = any(burst.luminosity is not None for burst in tables.included)
        if population or (has_luminosity and len(names) <= MAX_NAMED_BURSTS):
            background_tracks = _load_background(population, inputs.burst_table, physics.distances)
        write_physics_files(output, tables, highlighted_names, background_tracks)
    return tables


def _load_background(
    source: str | None, burst_table: Catalog, distances: Distances
) -> list[Floats] | None:
    """Compute the luminosity curves of a population. Only the default one may be unavailable."""
    try:
        curves = read_lightcurves(source or "swift-archive")
        default_table = load_default_burst_table({curve.name: curve.source for curve in curves})
    except (InputError, DownloadError) as error:
        if source:
            raise
        logger.warning("the luminosities are drawn without the Swift archive's: %s", error)
        return None
    combined_table = read_burst_tables(burst_table, base_table=default_table)
    assert combined_table is not None
    return list(compute_luminosity_tracks(curves, combined_table, distances).values())
