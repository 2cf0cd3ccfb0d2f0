"""The sample stage: join the fits to their bursts, and fit distances, relations and cosmology."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from grbplateau.core.bandpass import Regime
from grbplateau.core.burst_names import (
    find_burst_indices,
    format_name_list,
    get_burst_key,
    to_file_stem,
)
from grbplateau.core.catalog import Catalog
from grbplateau.core.fit_status import FitStatus
from grbplateau.cosmology import CosmologyFit, HubbleDiagram, fit_cosmology
from grbplateau.distances import Distances, resolve_distances
from grbplateau.distances.probe_files import NAMED_PROBES
from grbplateau.errors import ConvergenceError, DownloadError, InputError
from grbplateau.io import join_bursts
from grbplateau.io.catalogs import build_catalog_from_fits
from grbplateau.pipeline.burst_stage import BurstResult
from grbplateau.pipeline.config import PipelineConfig
from grbplateau.pipeline.context import RunContext
from grbplateau.plateau import PlateauFit
from grbplateau.relations import RelationFit, fit_relation
from grbplateau.relations.declarations import DAINOTTI_2D
from grbplateau.relations.sample import MIN_BURSTS, TooFewBurstsError, make_sample
from grbplateau.utils.digests import compute_content_digest

logger = logging.getLogger(__name__)


@dataclass(kw_only=True)
class SampleResult:
    """The results of the sample stage. A step that gave none is None or empty.

    Attributes
    ----------
    catalog
        The plateaus, joined to the burst table.
    distances
        The distances that calibrate the relations.
    relations
        The fits by the stems of their files: ``relation_2d`` and ``relation_3d`` on `distances`,
        and ``relation_2d_all`` and ``relation_3d_all`` on the cosmology, at all redshifts.
    cosmology, hubble_diagram
        The cosmology from the bursts alone, and their distance moduli.
    notes
        What was assumed about the inputs, or dropped from them.
    omissions
        A sentence for each step that gave no result, with the reason.
    """

    catalog: Catalog | None = None
    distances: Distances | None = None
    relations: dict[str, RelationFit] = field(default_factory=dict)
    cosmology: CosmologyFit | None = None
    hubble_diagram: HubbleDiagram | None = None
    notes: list[str] = field(default_factory=list)
    omissions: list[str] = field(default_factory=list)


def analyze_sample(
    context: RunContext,
    config: PipelineConfig,
    results: Sequence[BurstResult],
    burst_table: Catalog | None,
    cosmology: Distances,
) -> SampleResult:
    """Go as far from the plateaus toward a cosmology as the sample allows.

    Parameters
    ----------
    context
        The run. A step that should have succeeded is recorded in it as a failure.
    config
        The distances, cuts and likelihood.
    results
        The fitted bursts.
    burst_table
        Their redshifts, spectra and prompt values.
    cosmology
        The fixed distances for the relations at all redshifts.

    Returns
    -------
    SampleResult
        Everything up to the first step that could not be done.
    """
    sample = SampleResult()
    if not burst_table:
        sample.omissions.append(
            "No burst table was given (`bursts`), so the run stops after the plateaus."
        )
        if burst_table is not None:
            sample.notes += burst_table.notes
        return sample
    try:
        catalog = _build_catalog(results, burst_table)
        sample.catalog = catalog
        sample.notes += _collect_catalog_notes(catalog)
        # An unfittable sample must fail before the distances, which are slow to fit.
        make_sample(catalog, DAINOTTI_2D, config.cuts).check_fittable()
        _fit_relations(context, config, catalog, cosmology, sample)
        logger.info("Fitting the cosmology")
        sample.cosmology = fit_cosmology(
            catalog,
            cuts=config.cuts,
            flux_limit=config.relation.flux_limit,
            evolution=config.relation.evolution,
            outliers=config.relation.outliers,
            seed=context.seed,
        )
        sample.hubble_diagram = compute_hubble_diagram(sample.cosmology)
    except (InputError, ConvergenceError, DownloadError) as error:
        if isinstance(error, TooFewBurstsError) and len(results) < MIN_BURSTS:
            sample.omissions.append(f"No relation is fitted, since that needs {MIN_BURSTS} bursts.")
        else:
            context.record_failure(str(error))
            sample.omissions.append(f"The run stopped early: {error}.")
    return sample


def compute_hubble_diagram(fit: CosmologyFit) -> HubbleDiagram | None:
    """Compute a cosmology's Hubble diagram, or log why there is none.

    Parameters
    ----------
    fit
        The cosmology.

    Returns
    -------
    HubbleDiagram or None
        None if no bursts were fitted, or if their relation does not determine distances.
    """
    if fit.relation is None:
        return None
    try:
        return fit.hubble_diagram()
    except InputError as error:
        logger.warning("%s", error)
        return None


def get_relation_stem(fit: RelationFit, suffix: str = "") -> str:
    """Name the files of a relation.

    Parameters
    ----------
    fit
        The fitted relation.
    suffix
        Distinguishes fits of the same relation.

    Returns
    -------
    str
        Such as ``relation_2d``.
    """
    return to_file_stem(f"relation_{fit.relation.name.lower()}{suffix}")


def _build_catalog(results: Sequence[BurstResult], burst_table: Catalog) -> Catalog:
    fits, unused_names = _select_one_fit_per_burst([result.fit for result in results])
    plateaus = build_catalog_from_fits(fits, label="plateaus")
    if unused_names:
        note = (
            "a sample holds one light curve of each burst, so these are left out: "
            f"{format_name_list(unused_names)}"
        )
        plateaus = replace(plateaus, notes=(*plateaus.notes, note))
    excluded_names = [result.fit.name for result in results if result.excluded]
    plateaus = replace(plateaus, excluded=find_burst_indices(plateaus.name, excluded_names) >= 0)
    return join_bursts(plateaus, burst_table)


def _select_one_fit_per_burst(fits: Sequence[PlateauFit]) -> tuple[list[PlateauFit], list[str]]:
    """Select each burst's fit by X-ray band, then plateau, then point count; name the others."""

    def rank_fit(fit: PlateauFit) -> tuple[bool, bool, int]:
        return fit.bandpass.regime != Regime.XRAY, fit.status != FitStatus.OK, -fit.n_points

    fits_by_key: dict[str, list[PlateauFit]] = {}
    for fit in fits:
        fits_by_key.setdefault(get_burst_key(fit.name), []).append(fit)
    selected_fits = []
    unused_names = []
    for burst_fits in fits_by_key.values():
        selected_fit, *unused_fits = sorted(burst_fits, key=rank_fit)
        selected_fits.append(selected_fit)
        unused_names += [fit.name for fit in unused_fits]
    return selected_fits, unused_names


def _collect_catalog_notes(catalog: Catalog) -> list[str]:
    notes = list(catalog.notes)
    if count := np.sum((catalog.flux_kind == "unknown") & (catalog.status == FitStatus.OK)):
        notes.append(
            f"{count} light curves do not state whether their fluxes are absorbed, and are taken "
            "as unabsorbed; `flux_kind` states it"
        )
    return notes


def _fit_relations(
    context: RunContext,
    config: PipelineConfig,
    catalog: Catalog,
    cosmology: Distances,
    sample: SampleResult,
) -> None:
    """Fit the 2D and 3D relations on the calibrating distances and on the cosmology."""
    distances_by_suffix = {}
    try:
        sample.distances = _load_distances(context, config)
        distances_by_suffix[""] = sample.distances
    except DownloadError as error:
        context.record_failure(str(error))
        sample.omissions.append(f"No calibrated relations: {error}.")
    # Names cannot tell them apart: an unnamed astropy cosmology has the name of its class.
    if compute_content_digest(sample.distances) != compute_content_digest(cosmology):
        distances_by_suffix["_all"] = cosmology

    logger.info("Fitting the relations")
    for (suffix, distances), dim in product(distances_by_suffix.items(), (2, 3)):
        try:
            fit = fit_relation(
                catalog,
                distances,
                dim=dim,
                cuts=config.cuts,
                flux_limit=config.relation.flux_limit,
                evolution=config.relation.evolution,
                outliers=config.relation.outliers,
                seed=context.seed,
            )
        except (InputError, ConvergenceError) as error:
            omission = f"No {dim}D relation on {distances.probe}: {error}."
            sample.omissions.append(omission)
            if isinstance(error, ConvergenceError):
                context.record_failure(omission)
        else:
            sample.relations[get_relation_stem(fit, suffix)] = fit


def _load_distances(context: RunContext, config: PipelineConfig) -> Distances:
    if isinstance(config.distances, str) and config.distances in NAMED_PROBES:
        logger.info("Distances from %s (fitted once, and then cached)", config.distances)
    distances = resolve_distances(config.distances, seed=context.seed)
    context.record_input("distances", distances)
    return distances
