"""`distances`: the posterior of the distance-redshift curve, and its figure."""

from pathlib import Path

from astropy.table import Table

from grbplateau.distances import Distances, fit_distances, read_probe
from grbplateau.distances.fitting import Method
from grbplateau.distances.search import search_network
from grbplateau.errors import InputError
from grbplateau.pipeline.context import RunContext
from grbplateau.pipeline.writers.directory import open_output_file
from grbplateau.report.calibration import plot_distances
from grbplateau.utils.validation import to_column_mapping

_DEFAULT_DRAW_COUNT = 500


def run_distances(
    context: RunContext,
    source: str,
    path: Path,
    *,
    method: Method,
    covariance: Path | None,
    columns: str,
    width: int | None,
    prior: float | None,
    draws: int,
    search: bool,
    published: bool,
) -> tuple[Distances, Table | None]:
    """Reconstruct the distances from a probe, and write the posterior and its figure.

    Parameters
    ----------
    context
        The run.
    source, covariance, columns, published
        The arguments of `read_probe`.
    path
        The NetCDF file. The other files are named after it.
    method, width, prior, draws
        The arguments of `fit_distances`.
    search
        Choose the network's width and prior by WAIC.

    Returns
    -------
    distances : Distances
        The posterior.
    waic_table : astropy.table.Table or None
        The networks that the search compared.
    """
    output = open_output_file(context, path, "distances")
    if search and method != "bnn":
        raise InputError(f"`search` applies to the Bayesian network, not to {method}")
    if search and (width is not None or prior is not None or draws != _DEFAULT_DRAW_COUNT):
        raise InputError("`search` chooses `width`, `prior` and `draws` itself")
    output.check_writable(f"{path.stem}.png", f"{path.stem}.pdf")
    probe = read_probe(
        source,
        covariance=covariance,
        columns=to_column_mapping(columns, "`columns`"),
        published=published,
    )
    context.record_input(probe.name, probe)

    waic_file = f"{path.stem}_waic.ecsv"
    waic_table = None
    if search:
        distances, waic_table = search_network(probe, seed=context.seed, batch=context.batch)
        output.write_table(waic_file, waic_table)
    else:
        distances = fit_distances(
            probe, method=method, width=width, prior=prior, draws=draws, seed=context.seed
        )
    output.write(path.name, distances.to_netcdf(provenance=context.provenance))
    output.write_figure(path.stem, plot_distances, distances)
    output.move_stale_files(lambda name: name == waic_file)
    return distances, waic_table
