"""Simulated light curves for a catalogue, and a simulated burst table for light curves."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import cast

import numpy as np
from astropy.table import Table

from grbplateau.core.catalog import Catalog
from grbplateau.core.rest_frame import log_k_correction, log_time_dilation
from grbplateau.errors import InputError
from grbplateau.plateau.classes import MORPHOLOGY_CLASSES
from grbplateau.simulation.afterglow import Afterglow
from grbplateau.simulation.bursts import (
    CLASS_FRACTIONS,
    FIRST_LOG_T_RANGE,
    LOG_FA_SIGMA,
    SimulatedBurst,
    add_random_features,
    compute_mean_log_fa,
    observe_afterglow,
    to_w07_bursts,
)
from grbplateau.simulation.cadence import simulate_swift_cadence
from grbplateau.simulation.surveys import Plane, Survey, log_luminosity_area, simulate_catalog
from grbplateau.utils.random import Seed, create_rng, resolve_seed
from grbplateau.utils.validation import check_type

DEMO_PLANE = Plane(a=-0.9, b=0.5, c0=25.0, sigma_int=0.25)
"""The 3D relation that simulated light curves follow."""
NEARBY_SURVEY = Survey(z_max=2.6, plateau_limit=None, outlier_share=0.0, log_t_rest=(3.5, 0.5))
"""Their survey. Most of its redshifts are in the range of cosmology-independent distances."""

_ALPHA_RANGE = (1.0, 1.7)
_MIN_PLATEAU_LENGTH_DEX = 0.6


def observe_catalog(
    catalog: Catalog, *, gaps: bool = True, seed: Seed = 0
) -> list[SimulatedBurst[Afterglow]]:
    """Simulate an untrimmed Swift light curve for each burst of a catalogue.

    Parameters
    ----------
    catalog
        Its ``log_ta`` and ``log_fa`` are taken as the true values.
    gaps
        Whether the light curves have orbital gaps.
    seed
        An integer, a generator, or None for a random seed.

    Returns
    -------
    list of SimulatedBurst
        One for each burst, with a random decay index and morphology.
    """
    check_type(catalog, Catalog, "catalog")
    seed = resolve_seed(seed)
    bursts = []
    for name, log_ta, log_fa in zip(
        catalog.name.tolist(), catalog.log_ta, catalog.log_fa, strict=True
    ):
        rng = create_rng(seed, "observe", name)
        log_t_first = rng.uniform(*FIRST_LOG_T_RANGE)
        morphology = MORPHOLOGY_CLASSES[rng.choice(len(MORPHOLOGY_CLASSES), p=CLASS_FRACTIONS)]
        plateau = Afterglow(log_ta=log_ta, log_fa=log_fa, alpha=rng.uniform(*_ALPHA_RANGE))
        afterglow = add_random_features(plateau, log_t_first, morphology, rng)
        log_t_start = min(cast(float, afterglow.log_t_start), log_ta - _MIN_PLATEAU_LENGTH_DEX)
        afterglow = replace(afterglow, log_t_start=log_t_start)
        cadence = simulate_swift_cadence(afterglow, rng, log_t_first=log_t_first, gaps=gaps)
        bursts.append(observe_afterglow(name, afterglow, cadence, rng))
    return bursts


def simulate_burst_table(bursts: Iterable[SimulatedBurst[Afterglow]], *, seed: Seed = 0) -> Table:
    """Simulate redshifts, spectra and peak fluxes with which the plateaus follow `DEMO_PLANE`.

    The plateaus already exist, so each burst's residual from the relation is drawn conditionally on
    its log Fa, and the peak luminosity is then solved for. The conditional normal distribution
    gives the residual the relation's intrinsic scatter, and makes it independent of the peak.

    Parameters
    ----------
    bursts
        The result of `simulate_bursts`.
    seed
        An integer, a generator, or None for a random seed.

    Returns
    -------
    astropy.table.Table
        One row for each burst, with the relation's parameters in ``meta["relation"]``.
    """
    bursts = to_w07_bursts(bursts)
    if not bursts:
        raise InputError("bursts must have at least one burst, got none")
    seed = resolve_seed(seed)
    plane = DEMO_PLANE
    catalog = simulate_catalog(len(bursts), plane, NEARBY_SURVEY, seed=seed)
    log_dilation = log_time_dilation(catalog.redshift)
    log_area = log_luminosity_area(catalog.redshift, plane.omega_m)
    log_ta = np.array([burst.truth.log_ta for burst in bursts])
    log_fa = np.array([burst.truth.log_fa for burst in bursts])
    log_la = log_fa + log_area + log_k_correction(catalog.photon_index, log_dilation)

    variance_ratio = (plane.sigma_int / LOG_FA_SIGMA) ** 2
    noise = plane.sigma_int * create_rng(seed, "peaks").normal(size=len(bursts))
    mean_residual = variance_ratio * (log_fa - compute_mean_log_fa(log_ta))
    residual = mean_residual + np.sqrt(1 - variance_ratio) * noise
    log_lpeak = (log_la - residual - plane.c0 - plane.a * (log_ta - log_dilation)) / plane.b
    log_prompt_k = log_k_correction(catalog.prompt_photon_index, log_dilation)
    peak_flux = 10 ** (log_lpeak - log_area - log_prompt_k)

    names = np.array([burst.curve.name for burst in bursts])
    table = replace(catalog, name=names, peak_flux=peak_flux).to_table()
    table.meta["relation"] = asdict(plane)
    return table["name", "redshift", "photon_index", "t90", "peak_flux", "prompt_photon_index"]
