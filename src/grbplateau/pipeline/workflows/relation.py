"""`relation`: one relation on given distances, with its checks and subsample comparisons."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from astropy.table import Table

from grbplateau.core.burst_names import find_burst_indices
from grbplateau.core.catalog import Catalog
from grbplateau.distances import Distances, resolve_distances
from grbplateau.errors import ConvergenceError, InputError
from grbplateau.pipeline.config import RelationOptions
from grbplateau.pipeline.context import RunContext
from grbplateau.pipeline.sample_stage import get_relation_stem
from grbplateau.pipeline.writers.directory import RunOutput, open_output_directory
from grbplateau.pipeline.writers.relation_files import write_evolution_files, write_relation_files
from grbplateau.relations import Cuts, RelationFit, fit_relation
from grbplateau.relations.comparisons import (
    compare_dimensions,
    compare_relations,
    fit_redshift_bins,
)
from grbplateau.relations.declarations import DAINOTTI_3D
from grbplateau.relations.distance_modes import DistanceModes
from grbplateau.relations.efron_petrosian import build_evolution_table
from grbplateau.relations.fitting import fit_sample
from grbplateau.relations.sample_selection import select_subsample
from grbplateau.report.calibration import plot_relations

_DEFAULT_REDSHIFT_BIN_COUNT = 3


def run_relation(
    context: RunContext,
    catalog: Catalog,
    output_directory: Path,
    *,
    distance_source: str,
    dim: int | None,
    relation: str | None,
    cuts: Cuts,
    likelihood: RelationOptions,
    checks: bool,
    bin_count: int | None,
    subsamples: Sequence[str],
) -> tuple[RelationFit, Table | None]:
    """Fit a relation, and write its files.

    Parameters
    ----------
    context
        The run.
    catalog
        The bursts, before the cuts.
    output_directory
        The destination.
    distance_source, dim, relation, cuts, likelihood
        The arguments of `fit_relation`.
    checks
        Also compare 2D with 3D, refit in redshift bins, and run the Efron-Petrosian test.
    bin_count
        The number of those bins; None for the default.
    subsamples
        Selections to fit separately. A single one is compared with the other bursts.

    Returns
    -------
    fit : RelationFit
        The relation of the whole sample.
    differences : astropy.table.Table or None
        The differences between the subsamples' coefficients.
    """
    with open_output_directory(context, output_directory, "relation") as output:
        output.check_writable("relations.ecsv")
        distances = resolve_distances(distance_source, seed=context.seed)
        context.record_input("distances", distances)
        fit = fit_relation(
            catalog,
            distances,
            dim=dim,
            relation=relation,
            cuts=cuts,
            flux_limit=likelihood.flux_limit,
            evolution=likelihood.evolution,
            outliers=likelihood.outliers,
            seed=context.seed,
        )
        differences = None
        if subsamples:
            fits = _fit_subsamples(catalog, fit, distances, subsamples, context.seed)
            differences = fit.sample.annotate_absorbed(compare_relations(fits))
            subsample_table = Table([subsample_fit.to_row() for subsample_fit in fits.values()])
            output.write_table("subsamples.ecsv", fit.sample.annotate_absorbed(subsample_table))
            output.write_table("differences.ecsv", differences)
            output.write_figure("figures/subsamples", plot_relations, fits)
        write_relation_files(output, {get_relation_stem(fit): fit})
        if checks:
            bin_count = _DEFAULT_REDSHIFT_BIN_COUNT if bin_count is None else bin_count
            _run_checks(context, output, fit, distances, bin_count)
    return fit, differences


def _fit_subsamples(
    catalog: Catalog, fit: RelationFit, distances: Distances, selections: Sequence[str], seed: int
) -> dict[str, RelationFit]:
    sample_catalog = catalog.select(find_burst_indices(fit.sample.name, catalog.name))
    masks = {text: select_subsample(sample_catalog, text, catalog) for text in selections}
    if len(masks) == 1:
        masks["the rest"] = ~masks[selections[0]]
    fits = {}
    for label, mask in masks.items():
        sample = replace(fit.sample, label=label, excluded_names={}).select(
            mask, "of another subsample"
        )
        fits[label] = fit_sample(sample, fit.likelihood_config, distances, seed=seed)
    return fits


def _run_checks(
    context: RunContext, output: RunOutput, fit: RelationFit, distances: Distances, bin_count: int
) -> None:
    """Write each check that can be computed, and record the others as failures."""
    checks = {
        "redshift_bins.ecsv": partial(fit_redshift_bins, fit, distances, bin_count, context.seed)
    }
    if fit.relation is DAINOTTI_3D:
        checks["dimensions.ecsv"] = partial(compare_dimensions, fit, distances, context.seed)
    for file_name, compute_table in checks.items():
        try:
            output.write_table(file_name, fit.sample.annotate_absorbed(compute_table()))
        except (InputError, ConvergenceError) as error:
            context.record_failure(f"no {file_name}: {error}")
    log_areas = DistanceModes.from_distances(distances, fit.sample.redshift).log_area
    write_evolution_files(output, fit.sample, build_evolution_table(fit.sample, log_areas))
