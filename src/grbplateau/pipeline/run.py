"""The order of the pipeline's stages, from light curves to the report."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path

import numpy as np

from grbplateau.core.burst_names import to_file_stem
from grbplateau.core.catalog import Catalog
from grbplateau.distances import resolve_distances
from grbplateau.distances.resolve import check_distance_source, select_cosmology
from grbplateau.errors import InputError
from grbplateau.io.inputs import CurveSource
from grbplateau.pipeline.burst_settings import (
    BurstSettings,
    FigureStyle,
    FileSettings,
    FillSettings,
    FitSettings,
    PhysicsSettings,
)
from grbplateau.pipeline.burst_stage import fit_bursts
from grbplateau.pipeline.burst_tables import FitTables, PhysicsTables
from grbplateau.pipeline.config import PipelineConfig
from grbplateau.pipeline.context import RunContext
from grbplateau.pipeline.fill_model import load_fill_model
from grbplateau.pipeline.inputs import BurstInputs, read_burst_inputs
from grbplateau.pipeline.result import PipelineResult
from grbplateau.pipeline.sample_stage import analyze_sample
from grbplateau.pipeline.summary import SimulationTruth
from grbplateau.pipeline.writers.catalog_files import CATALOG_FILES
from grbplateau.pipeline.writers.directory import RunOutput, open_output_directory
from grbplateau.pipeline.writers.html_report import REPORT_FILE, write_report
from grbplateau.pipeline.writers.physics_files import PHYSICS_FILES, write_physics_files
from grbplateau.pipeline.writers.plateau_files import PLATEAU_FILES, write_plateau_files
from grbplateau.pipeline.writers.sample_files import write_sample_files
from grbplateau.relations.likelihood_config import LikelihoodConfig
from grbplateau.utils.validation import check_boolean, check_type

_CURVE_PREFIX = "curves/"


def execute_pipeline(
    inputs: Sequence[CurveSource],
    config: PipelineConfig,
    output_directory: Path | None = None,
    *,
    progress: bool = False,
    command_arguments: Sequence[str] = (),
    truth: SimulationTruth | None = None,
) -> PipelineResult:
    """Run the pipeline under a configuration. The ``run`` command and `run_pipeline` call this.

    Parameters
    ----------
    inputs
        Files, directories, data sets, Swift bursts, tables or light curves.
    config
        All options.
    output_directory
        Where to write the files and checkpoints. With None, nothing is written.
    progress
        Whether to show the progress of the fits.
    command_arguments
        The command line, for the report to show.
    truth
        The true values of simulated inputs, to show beside the results.

    Returns
    -------
    PipelineResult
        The tables and fits.
    """
    _check_config(config, output_directory)
    context = RunContext({"inputs": inputs, "config": config}, config.execution, progress=progress)
    settings = _resolve_burst_settings(config, context.seed, writes_files=bool(output_directory))
    assert settings.physics is not None
    cosmology = settings.physics.distances
    if not isinstance(select_cosmology(config.cosmology, config.distances), str | PathLike):
        context.record_input("cosmology", cosmology)  # The settings hold only names and paths.

    with ExitStack() as stack:
        stack.enter_context(context.keep_workers())
        output = None
        if output_directory:
            output = stack.enter_context(open_output_directory(context, output_directory, "run"))
        burst_inputs = read_burst_inputs(context, inputs, config, config.reading, config.fitting)
        if config.fitting.method != "posterior" or not _has_redshift(burst_inputs.burst_table):
            settings = replace(settings, physics=None)
        if output:
            _check_destinations(output, burst_inputs, settings)

        bursts = fit_bursts(context, burst_inputs, settings, output.write_all if output else None)
        fit_tables = FitTables.from_results(bursts)
        physics_tables = PhysicsTables.from_results(bursts) if settings.physics else None
        if output:  # Now, so that an interruption of the sample stage leaves these.
            write_plateau_files(output, fit_tables, burst_inputs.burst_table)
            if physics_tables:
                write_physics_files(output, physics_tables)

        sample = analyze_sample(context, config, bursts, burst_inputs.burst_table, cosmology)
        result = PipelineResult(
            bursts=tuple(bursts),
            fit_tables=fit_tables,
            physics_tables=physics_tables,
            sample=sample,
            failures=tuple(context.failures),
            provenance=context.provenance,
            truth=truth,
        )
        if output:
            assert settings.filling is not None
            write_sample_files(output, result)
            write_report(output, result, str(settings.filling.model), command_arguments)
    return result


def _check_config(config: PipelineConfig, output_directory: Path | None) -> None:
    """Reject invalid options before the first fit, although only later stages use some."""
    check_type(config, PipelineConfig, "config")
    for option in fields(PipelineConfig):
        if isinstance(option.default_factory, type):
            check_type(getattr(config, option.name), option.default_factory, option.name)
    check_distance_source(config.distances)
    check_boolean(config.plots, "plots")
    check_boolean(config.draws, "`draws`")
    if config.draws and not output_directory:
        raise InputError("`draws` needs an output_directory; fit_plateaus returns draws in memory")
    relation = config.relation
    LikelihoodConfig.from_options(relation.flux_limit, relation.evolution, relation.outliers)


def _resolve_burst_settings(
    config: PipelineConfig, seed: int, *, writes_files: bool
) -> BurstSettings:
    settings = BurstSettings(
        fitting=FitSettings.from_options(config.fitting),
        filling=FillSettings(model=load_fill_model(config.filling)),
        physics=PhysicsSettings(
            distances=resolve_distances(
                select_cosmology(config.cosmology, config.distances), seed=seed
            ),
            assumptions=config.assumptions,
            absorbed=config.cuts.absorbed,
        ),
        files=FileSettings(
            prefix=_CURVE_PREFIX,
            figure_style=FigureStyle.DIRECT if config.plots else FigureStyle.NONE,
            draws=config.draws,
            report_details=True,
        ),
    )
    # No fit uses the filled curves, so they are computed only to be written.
    return settings if writes_files else replace(settings, filling=None, files=None)


def _has_redshift(burst_table: Catalog | None) -> bool:
    return burst_table is not None and bool(np.isfinite(burst_table.redshift).any())


def _check_destinations(output: RunOutput, inputs: BurstInputs, settings: BurstSettings) -> None:
    """Raise `OutputError` before the fits if a result would replace a file that is not its own."""
    output.check_writable(*PLATEAU_FILES, REPORT_FILE)
    if inputs.burst_table:
        output.check_writable("relations.ecsv", *CATALOG_FILES)
    if settings.physics:
        output.check_writable(*PHYSICS_FILES)
    output.check_writable(
        *(f"{_CURVE_PREFIX}{to_file_stem(curve.name)}.ecsv" for curve in inputs.curves)
    )
