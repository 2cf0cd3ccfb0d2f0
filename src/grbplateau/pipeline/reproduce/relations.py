"""Tables 1, 2, 3 and 6 and the figures of Aurpa, Habib and Rani."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from astropy.table import Row, Table

from grbplateau.batch import Failure
from grbplateau.core.catalog import Catalog
from grbplateau.core.rest_frame import log_time_dilation
from grbplateau.core.spectra import compute_mean_photon_energy
from grbplateau.cosmology import fit_cosmology
from grbplateau.distances import Distances, resolve_distances
from grbplateau.distances.fitting import Method
from grbplateau.errors import ConvergenceError
from grbplateau.io.datasets.catalog_sets import load_narendra, load_platinum
from grbplateau.pipeline.context import RunContext
from grbplateau.pipeline.reproduce import load_published_table
from grbplateau.pipeline.writers.directory import RunOutput, open_output_directory
from grbplateau.relations import Cuts, RelationFit, fit_relation
from grbplateau.relations.declarations import (
    DAINOTTI_2D,
    DAINOTTI_3D,
    LOG_LPEAK,
    LOG_T_REST,
    Measurement,
)
from grbplateau.report.calibration import plot_corner, plot_distances, plot_redshifts, plot_relation

_SAMPLE_NAMES = ("platinum", "narendra")
_MAX_REDSHIFT = {"ohd": 1.96, "pantheon+": 2.26}
"""The paper's strict cut for each probe."""
_NETWORK_TABLE_NUMBERS = {"ohd": 2, "pantheon+": 3}
_LABEL_COLUMN_COUNT = 5
"""The columns of the published Table 6 that come before its values."""
_TARGET_ESS = 4000


class _DistanceKey(NamedTuple):
    probe: str
    method: Method
    published: bool


def load_published_catalog(name: str) -> Catalog:
    """Load a catalogue under the conventions that reproduce Table 6, which are our inference.

    The paper gives no K correction. Its numbers follow if the plateau's K also applies to the peak,
    if Narendra's photon fluxes are taken as energy fluxes, and if Platinum's photon indices are
    taken as energy indices, which adds one power of 1 + z.

    Parameters
    ----------
    name
        ``platinum`` or ``narendra``.

    Returns
    -------
    Catalog
        For use with `PUBLISHED_RELATIONS`.
    """
    if name == "platinum":
        catalog = load_platinum(as_tabulated=True)
        photon_index = catalog.photon_index + 1
        peak_unit = np.ones(len(catalog))
    else:
        catalog = load_narendra()
        catalog = catalog.select(np.isfinite(catalog.peak_flux))
        photon_index = catalog.photon_index
        peak_unit = compute_mean_photon_energy(catalog.prompt_photon_index)
    return replace(
        catalog,
        photon_index=photon_index,
        prompt_photon_index=photon_index,
        prompt_photon_index_err=catalog.photon_index_err,
        extra_columns={"peak_unit": peak_unit},
    )


def _measure_tabulated_peak(catalog: Catalog) -> Measurement:
    peak = LOG_LPEAK.measure(catalog)
    return peak._replace(observed=peak.observed - np.log10(catalog.extra_columns["peak_unit"]))


PUBLISHED_RELATIONS = {
    2: DAINOTTI_2D,
    3: replace(
        DAINOTTI_3D,
        predictors={"a": LOG_T_REST, "b": replace(LOG_LPEAK, measure=_measure_tabulated_peak)},
    ),
}
"""By dimension. The 3D relation takes each peak flux in its table's own unit."""


def fit_joint_relation(catalog: Catalog, *, published: bool, seed: int = 0) -> RelationFit:
    """Fit the 3D relation together with flat LCDM, as Cao, Dainotti and Ratra (2022) do.

    Parameters
    ----------
    catalog
        The bursts.
    published
        Use the published likelihood, and take Ta as tabulated, without the factor 1 + z.
    seed
        The run's seed.

    Returns
    -------
    RelationFit
        The relation's part of the joint posterior.
    """
    relation = DAINOTTI_3D
    if published:
        catalog = replace(catalog, log_ta=catalog.log_ta + log_time_dilation(catalog.redshift))
        relation = PUBLISHED_RELATIONS[3]
    fit = fit_cosmology(catalog, relation=relation, published=published, seed=seed)
    assert fit.relation is not None
    return fit.relation


def reproduce_relations(context: RunContext, output_directory: Path) -> Table:
    """Write the paper's tables and figures, and Table 6 under our defaults too.

    Parameters
    ----------
    context
        The run.
    output_directory
        The destination.

    Returns
    -------
    astropy.table.Table
        Table 6 under the paper's conventions, beside the published values.
    """
    with open_output_directory(context, output_directory, "reproduce-relations") as output:
        output.check_writable("table6.ecsv")
        paper = load_published_table("aurpa_table6")
        distances = _fit_all_distances(context, paper)
        catalogs = {name: load_published_catalog(name) for name in _SAMPLE_NAMES}
        fits = [_fit_row(row, catalogs, distances, context.seed, published=True) for row in paper]
        table6 = _build_table6(paper, fits)
        output.write_table("table6.ecsv", table6)

        default_catalogs = {"platinum": load_platinum(), "narendra": load_narendra()}
        default_fits = [
            _fit_row(row, default_catalogs, distances, context.seed, published=False)
            for row in paper
        ]
        output.write_table("table6_default.ecsv", _build_table6(paper, default_fits))
        _write_sample_files(output, [fit for fit in fits if fit.method == "bnn"], catalogs)
        for probe, number in _NETWORK_TABLE_NUMBERS.items():
            posterior = distances[_DistanceKey(probe, "bnn", published=True)]
            network = {"hidden_layers": 1, "activation": "ELU", **posterior.info}
            output.write_table(f"table{number}.ecsv", Table([network]))
            output.write_figure(f"figures/distances_{probe}", plot_distances, posterior)
    return table6


def _fit_all_distances(context: RunContext, paper: Table) -> dict[_DistanceKey, Distances]:
    unique_keys = {
        _DistanceKey(probe, method, published)
        for probe, method in zip(paper["distances"].tolist(), paper["method"].tolist(), strict=True)
        for published in (True, False)
        if method != "joint"
    }
    keys = sorted(unique_keys, reverse=True)  # Pantheon+ is the slowest, so it starts first.
    results = context.batch.map(partial(_fit_distances, context.seed), keys, "Distances")
    distances = {}
    for key, result in zip(keys, results, strict=True):
        if isinstance(result, Failure):
            raise ConvergenceError(result.reason)
        distances[key] = result
    return distances


def _fit_distances(seed: int, key: _DistanceKey) -> Distances:
    return resolve_distances(key.probe, method=key.method, published=key.published, seed=seed)


def _fit_row(
    row: Row,
    catalogs: Mapping[str, Catalog],
    distances: Mapping[_DistanceKey, Distances],
    seed: int,
    *,
    published: bool,
) -> RelationFit:
    catalog = catalogs[row["sample"]]
    if row["method"] == "joint":
        return fit_joint_relation(catalog, published=published, seed=seed)
    return fit_relation(
        catalog,
        distances[_DistanceKey(row["distances"], row["method"], published)],
        relation=PUBLISHED_RELATIONS[row["dim"]] if published else f"{row['dim']}d",
        cuts=Cuts(short=True, z_max=_MAX_REDSHIFT[row["distances"]]) if published else None,
        published=published,
        ess=_TARGET_ESS,
        seed=seed,
    )


def _build_table6(paper: Table, fits: Sequence[RelationFit]) -> Table:
    table = Table([fit.to_row() for fit in fits])
    table["reference"] = paper["reference"].tolist()
    for name in paper.colnames[_LABEL_COLUMN_COUNT:]:
        table[f"published_{name}"] = np.array(paper[name])
    return table


def _write_sample_files(
    output: RunOutput, fits: Sequence[RelationFit], catalogs: Mapping[str, Catalog]
) -> None:
    """Write Table 1, the histogram of redshifts, and the figures of each fit."""
    sizes = {(fit.sample.label, fit.distances): len(fit.sample) for fit in fits}
    rows = [
        (name, len(catalogs[name]), sizes[name, "ohd"], sizes[name, "pantheon+"])
        for name in _SAMPLE_NAMES
    ]
    output.write_table(
        "table1.ecsv", Table(rows=rows, names=("sample", "total", "ohd", "pantheon+"))
    )
    largest_samples = [fit for fit in fits if fit.dim == 2 and fit.distances == "pantheon+"]
    output.write_figure("figures/redshifts", plot_redshifts, largest_samples)
    for fit in fits:
        stem = f"figures/{fit.sample.label}_{fit.distances}_{fit.dim}d"
        output.write_figure(stem, plot_relation, fit)
        output.write_figure(f"{stem}_corner", plot_corner, fit.draws)
