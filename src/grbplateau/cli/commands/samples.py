"""The commands that fit distances, relations and cosmology."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from grbplateau.cli.invocation import Invocation
from grbplateau.cli.options.arguments import (
    CatalogColumns,
    Dimension,
    OutputDirectory,
    OutputFile,
    RelationName,
    Seed,
)
from grbplateau.cli.options.groups import CutFlags, ExecutionFlags, InputFlags, RelationFlags
from grbplateau.cli.printing import print_table
from grbplateau.errors import InputError
from grbplateau.pipeline.config import ExecutionOptions, InputOptions

_MAX_LISTED_OUTLIERS = 20


def fit_distances(
    probe: str,
    /,
    *,
    output: OutputFile,
    method: Literal["bnn", "gp", "ann"] = "bnn",
    covariance: Path | None = None,
    columns: str = "",
    width: int | None = None,
    prior: float | None = None,
    draws: int = 500,
    search: bool = False,
    published: bool = False,
    execution: ExecutionFlags = ExecutionOptions(),
    invocation: Invocation,
) -> int:
    """Reconstruct distance against redshift, without a cosmological model.

    Parameters
    ----------
    probe
        ohd, pantheon+, union3, or a table of z and H or mu with errors.
    method
        A Bayesian neural network, a Gaussian process, or an ensemble of plain networks.
    covariance
        A text file with the table's full covariance matrix.
    columns
        The table's columns by name or position, as in redshift=1,hubble=2,hubble_err=3.
    width
        The network's number of hidden units; 64 by default.
    prior
        The prior standard deviation of its weights.
    draws
        The number of draws in each of four chains.
    search
        Choose the network's width and prior by WAIC, on a grid.
    published
        Use diagonal errors and the raw modulus, as Aurpa, Habib and Rani do.
    """
    from grbplateau.pipeline.workflows.distances import run_distances

    context = invocation.create_context(execution)
    distances, waic_table = run_distances(
        context,
        probe,
        output,
        method=method,
        covariance=covariance,
        columns=columns,
        width=width,
        prior=prior,
        draws=draws,
        search=search,
        published=published,
    )
    if waic_table:
        print_table(waic_table)
    diagnostics = ", ".join(
        f"{name} {value:.5g}"
        for name, value in distances.info.items()
        if name not in ("published", "seed")
    )
    print(f"{distances.probe} by {distances.method}, to z = {distances.z_max:.3g}: {diagnostics}")
    return len(context.failures)


def fit_relation(
    catalog: str,
    /,
    *,
    output: OutputDirectory,
    distances: str = "pantheon+",
    dim: Dimension | None = None,
    relation: RelationName = None,
    checks: bool = False,
    bins: int | None = None,
    compare: tuple[str, ...] = (),
    columns: CatalogColumns = "",
    options: InputFlags = InputOptions(),
    cuts: CutFlags = CutFlags(),
    likelihood: RelationFlags = RelationFlags(),
    seed: Seed = 0,
    invocation: Invocation,
) -> int:
    """Calibrate a relation on given distances.

    Parameters
    ----------
    catalog
        narendra, platinum, the output of fit, or your own table.
    distances
        pantheon+, ohd, a file from the distances command, or an astropy cosmology such as Planck18.
    checks
        Also compare 2D with 3D, refit in redshift bins, and run the Efron-Petrosian test.
    bins
        The number of those bins; 3 by default.
    compare
        A subsample to fit separately: conditions joined by &, classes, or names. May be repeated.
        A single one is compared with the other bursts.
    """
    from grbplateau.core.burst_names import format_name_list
    from grbplateau.pipeline.inputs import read_sample_catalog
    from grbplateau.pipeline.workflows.relation import run_relation
    from grbplateau.pipeline.writers.relation_files import build_printed_relation_table

    if bins is not None and not checks:
        raise InputError("`bins` needs `checks`")
    context = invocation.create_context(ExecutionOptions(seed=seed))
    fit, differences = run_relation(
        context,
        read_sample_catalog(context, catalog, options, columns),
        output,
        distance_source=distances,
        dim=dim,
        relation=relation,
        cuts=replace(cuts, only=options.only),
        likelihood=likelihood,
        checks=checks,
        bin_count=bins,
        subsamples=compare,
    )
    print_table(build_printed_relation_table([fit]))
    if fit.reason:
        print(fit.statement())
    if fit.outliers:
        print("Likely outliers:", format_name_list(fit.outliers, _MAX_LISTED_OUTLIERS))
    if differences:
        print_table(
            differences, ["first", "second", "parameter", "difference", "difference_err", "status"]
        )
    return len(context.failures)


def fit_cosmology(
    catalog: str | None = None,
    /,
    *,
    output: OutputDirectory,
    model: Literal["flat-lcdm", "curved-lcdm", "wcdm", "w0wacdm"] = "flat-lcdm",
    calibrate: str | None = None,
    probe: tuple[str, ...] = (),
    probe_columns: str = "",
    dim: Dimension | None = None,
    relation: RelationName = None,
    columns: CatalogColumns = "",
    options: InputFlags = InputOptions(),
    cuts: CutFlags = CutFlags(),
    likelihood: RelationFlags = RelationFlags(),
    seed: Seed = 0,
    invocation: Invocation,
) -> int:
    """Fit a cosmology to bursts, to other probes or to both, and draw the Hubble diagram.

    By default it uses the 3D relation if most bursts have a peak flux.

    Parameters
    ----------
    catalog
        narendra, platinum, the output of fit, or your own table. Without one, the probes alone.
    model
        The cosmological model.
    calibrate
        Distances on which the nearer bursts calibrate the relation. Only the others then constrain
        the cosmology.
    probe
        ohd, pantheon+, union3, desi-dr2, a table, or TABLE,COVARIANCE. May be repeated.
    probe_columns
        The columns of your own probes by name or position, as in redshift=1,mu=2,mu_err=3.
    """
    from grbplateau.cosmology.models import MODELS
    from grbplateau.pipeline.inputs import read_sample_catalog
    from grbplateau.pipeline.workflows.cosmology import read_probes, run_cosmology

    has_default_groups = (options, cuts, likelihood) == (
        InputOptions(),
        CutFlags(),
        RelationFlags(),
    )
    if catalog is None and (dim or relation or columns or not has_default_groups):
        raise InputError("the options for the sample and its relation need a catalogue")
    context = invocation.create_context(ExecutionOptions(seed=seed))
    fit = run_cosmology(
        context,
        None if catalog is None else read_sample_catalog(context, catalog, options, columns),
        output,
        model=model,
        calibrate=calibrate,
        probes=read_probes(context, probe, probe_columns),
        dim=dim,
        relation=relation,
        cuts=replace(cuts, only=options.only),
        likelihood=likelihood,
    )
    print_table(fit.to_table(), ["parameter", "value", "error", "constraint"])
    for name in MODELS[model]:
        print("; ".join(filter(None, [fit.statement(name), fit.describe_burst_effect(name)])))
    if fit.relation:
        print(f"scatter in distance modulus: {fit.relation.scatter_mag:.2f} mag")
    return len(context.failures)


def forecast_cosmology(
    catalog: str = "platinum",
    /,
    *,
    output: OutputDirectory,
    dim: Dimension = 2,
    flux_limit: str = "soft",
    curves: int = 50,
    columns: CatalogColumns = "",
    options: InputFlags = InputOptions(),
    cuts: CutFlags = CutFlags(),
    execution: ExecutionFlags = ExecutionOptions(),
    invocation: Invocation,
) -> int:
    """Forecast the error of Omega_m with more bursts, smaller errors or a satellite without gaps.

    Parameters
    ----------
    catalog
        The catalogue that future ones are assumed to resemble.
    flux_limit
        soft, auto, none or a flux, as for the relation command.
    curves
        The number of its plateaus to simulate with and without gaps.
    """
    from grbplateau.pipeline.inputs import read_sample_catalog
    from grbplateau.pipeline.workflows.cosmology import run_forecast

    context = invocation.create_context(execution)
    tables = run_forecast(
        context,
        read_sample_catalog(context, catalog, options, columns),
        output,
        dim=dim,
        cuts=replace(cuts, only=options.only),
        flux_limit=flux_limit,
        curve_count=curves,
    )
    for table in tables:
        print_table(table)
    return len(context.failures)
