"""`cosmology` and `forecast`: cosmological parameters from bursts, today and in the future."""

import logging
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from astropy.cosmology import FlatLambdaCDM
from astropy.table import Table

from grbplateau.core.burst_names import find_burst_indices
from grbplateau.core.catalog import Catalog
from grbplateau.cosmology import CosmologyFit, fit_cosmology
from grbplateau.cosmology.forecast import (
    SUPERNOVA_PRECISION,
    forecast_omega_m,
    simulate_gapless_errors,
)
from grbplateau.cosmology.models import CosmologyDistances
from grbplateau.distances import Probe, read_probe
from grbplateau.distances.geometry import log_area
from grbplateau.distances.probe_files import NAMED_PROBES
from grbplateau.errors import InputError
from grbplateau.pipeline.config import RelationOptions
from grbplateau.pipeline.context import RunContext
from grbplateau.pipeline.sample_stage import compute_hubble_diagram
from grbplateau.pipeline.summary import describe_selection
from grbplateau.pipeline.writers.cosmology_files import write_cosmology_files
from grbplateau.pipeline.writers.directory import open_output_directory
from grbplateau.pipeline.writers.relation_files import plot_annotated, write_evolution_files
from grbplateau.relations import Cuts, fit_relation
from grbplateau.relations.efron_petrosian import build_evolution_table
from grbplateau.report.calibration import plot_forecast
from grbplateau.utils.option_types import FluxLimitOption
from grbplateau.utils.validation import to_column_mapping

logger = logging.getLogger(__name__)


def run_cosmology(
    context: RunContext,
    catalog: Catalog | None,
    output_directory: Path,
    *,
    model: str,
    calibrate: str | None,
    probes: Sequence[Probe],
    dim: int | None,
    relation: str | None,
    cuts: Cuts,
    likelihood: RelationOptions,
) -> CosmologyFit:
    """Fit a cosmology, and write its files.

    Parameters
    ----------
    context
        The run.
    catalog
        The bursts, before the cuts; None fits the probes alone.
    output_directory
        The destination.
    model, calibrate, probes, dim, relation, cuts, likelihood
        The arguments of `fit_cosmology`.

    Returns
    -------
    CosmologyFit
        The fit.
    """
    with open_output_directory(context, output_directory, "cosmology") as output:
        output.check_writable("parameters.ecsv")
        fit = fit_cosmology(
            catalog,
            model=model,
            calibrate=calibrate,
            probe=list(probes),
            dim=dim,
            relation=relation,
            cuts=cuts,
            flux_limit=likelihood.flux_limit,
            evolution=likelihood.evolution,
            outliers=likelihood.outliers,
            seed=context.seed,
        )
        write_cosmology_files(output, fit, compute_hubble_diagram(fit))
        if fit.relation:
            sample = fit.relation.sample
            logger.info("%s", describe_selection(sample))
            if likelihood.evolution == "efron-petrosian":
                reference_moduli = CosmologyDistances(sample.redshift).compute_moduli({})[0]
                evolution = build_evolution_table(sample, log_area(reference_moduli))
                write_evolution_files(output, sample, evolution)
    return fit


def read_probes(context: RunContext, sources: Sequence[str], columns: str) -> list[Probe]:
    """Read the probes that the command names, and record them in the provenance.

    Parameters
    ----------
    context
        The run.
    sources
        Each is a probe's name, a table, or ``TABLE,COVARIANCE``.
    columns
        The columns of the tables, as in ``redshift=1,mu=2``.

    Returns
    -------
    list of Probe
        One for each source.
    """
    column_mapping = to_column_mapping(columns, "`probe_columns`")
    if column_mapping and NAMED_PROBES.keys() >= set(sources):
        raise InputError("`probe_columns` applies only to your own tables")
    probes = []
    for source in sources:
        table = source
        covariance = ""
        if not os.path.isfile(source):  # noqa: PTH113
            table, _, covariance = source.partition(",")
        probe = read_probe(
            table,
            covariance=covariance or None,
            columns=None if table in NAMED_PROBES else column_mapping,
        )
        context.record_input(probe.name, probe)
        probes.append(probe)
    return probes


def run_forecast(
    context: RunContext,
    catalog: Catalog,
    output_directory: Path,
    *,
    dim: int,
    cuts: Cuts,
    flux_limit: FluxLimitOption,
    curve_count: int,
) -> tuple[Table, Table]:
    """Forecast the gains from a satellite without gaps and from larger samples, and write them.

    Parameters
    ----------
    context
        The run.
    catalog
        The bursts that future samples are assumed to resemble.
    output_directory
        The destination.
    dim, cuts, flux_limit
        The arguments of `fit_relation`.
    curve_count
        The number of plateaus to simulate with and without gaps.

    Returns
    -------
    gapless : astropy.table.Table
        The change in the plateau errors without gaps.
    forecast : astropy.table.Table
        The error of Omega_m against the number of bursts.
    """
    with open_output_directory(context, output_directory, "forecast") as output:
        fit = fit_relation(
            catalog,
            FlatLambdaCDM(70, 0.3),
            dim=dim,
            cuts=cuts,
            flux_limit=flux_limit,
            evolution="free",
            seed=context.seed,
        )
        sample_catalog = catalog.select(find_burst_indices(fit.sample.name, catalog.name))
        gapless = simulate_gapless_errors(
            sample_catalog, n=curve_count, seed=context.seed, batch=context.batch
        )
        forecast = fit.sample.annotate_absorbed(forecast_omega_m(fit, seed=context.seed))
        output.write_table("gapless.ecsv", gapless)
        output.write_table("forecast.ecsv", forecast)
        plot = partial(plot_forecast, forecast, SUPERNOVA_PRECISION)
        output.write_figure("forecast", plot_annotated, plot, fit.sample)
    return gapless, forecast
