"""`derive_physics`: resolve a burst's inputs, and check that physics applies to its fit."""

import logging
from dataclasses import replace

import numpy as np
from astropy import units as u

from grbplateau.core.bandpass import Regime
from grbplateau.core.catalog import MISSING_VALUES, UNITS, Catalog
from grbplateau.core.fit_status import FitStatus
from grbplateau.distances import Distances, DistanceSource, resolve_distances
from grbplateau.errors import InputError
from grbplateau.io.catalogs import BurstTables, read_burst_tables
from grbplateau.io.datasets.absorption import fill_absorption_factors, is_observed_xrt_flux
from grbplateau.io.datasets.burst_tables import load_default_burst_table
from grbplateau.physics.assumptions import Assumptions
from grbplateau.physics.notes import PhysicsNote
from grbplateau.physics.propagation import propagate_draws
from grbplateau.physics.result import Physics
from grbplateau.plateau import PlateauFit
from grbplateau.stats.estimates import Cell
from grbplateau.utils.random import Seed, create_rng, resolve_seed
from grbplateau.utils.units import to_float
from grbplateau.utils.validation import check_boolean, check_type

logger = logging.getLogger(__name__)

type NumberOrQuantity = float | u.Quantity

_ARGUMENT_SOURCE = "argument"
"""The ``*_source`` label of a value that was passed to `derive_physics` directly."""


def derive_physics(
    fit: PlateauFit,
    bursts: BurstTables | None = None,
    *,
    redshift: NumberOrQuantity | None = None,
    photon_index: NumberOrQuantity | None = None,
    photon_index_err: NumberOrQuantity | None = None,
    absorption_factor: NumberOrQuantity | None = None,
    fluence: NumberOrQuantity | None = None,
    eiso: NumberOrQuantity | None = None,
    absorbed: bool = False,
    distances: DistanceSource = "Planck18",
    assumptions: Assumptions | None = None,
    seed: Seed = 0,
) -> Physics:
    """Derive the luminosities, closure relations, magnetar and jet angle of an X-ray afterglow.

    Closure relations need a photon index. Luminosities and the magnetar also need a redshift and,
    for an observed flux, an absorption factor, which for a Swift burst defaults to the UKSSDC's.
    The jet angle needs a redshift, a photon index, and a fluence or `eiso`. A value that is passed
    directly overrides the burst tables.

    Parameters
    ----------
    fit
        A posterior fit with its draws, from `fit_plateau` or `load_fit`.
    bursts
        Burst tables, as `read_catalog` takes them. Swift's own light curves need none.
    redshift
        The burst's redshift.
    photon_index, photon_index_err
        The index of dN/dE ~ E^-index, and its one-sigma error. With either, all segments share one
        index, in place of any tabulated spectra of segments.
    absorption_factor
        Unabsorbed over observed flux.
    fluence, eiso
        The prompt emission's fluence in erg/cm2 and its isotropic energy in erg, or quantities.
    absorbed
        Use an observed flux without a correction for absorption. Luminosities are then too low.
    distances
        An astropy cosmology or its name, or any other distances that `fit_relation` takes.
    assumptions
        The assumed parameters of the magnetar and of the jet's environment.
    seed
        An integer, a NumPy generator, or None for a random seed.

    Returns
    -------
    Physics
        The quantities that the inputs determine. Its ``notes`` explain why any others are missing.

    Examples
    --------
    >>> import numpy as np
    >>> import grbplateau as gp
    >>> time = np.geomspace(100, 1e6, 60)
    >>> flux = 1e-11 * (1 + time / 1e4) ** -2
    >>> curve = gp.LightCurve("GRB 200101A", time, flux, 0.1 * flux, flux_kind="unabsorbed")
    >>> physics = gp.derive_physics(gp.fit_plateau(curve), redshift=1.5, photon_index=2.0)
    >>> round(physics.log_l0.value), round(physics.log_tau_rest.value, 1)
    (47, 3.6)
    >>> physics.dipole_fits
    True
    """
    check_type(fit, PlateauFit, "fit")
    if fit.method != "posterior":
        raise InputError(
            f"{fit.name}: physics needs a posterior fit, but `method` was {fit.method}"
        )
    check_boolean(absorbed, "`absorbed`")
    if assumptions is not None:
        check_type(assumptions, Assumptions, "assumptions")
    seed = resolve_seed(seed)
    overrides = _build_overrides(
        photon_index_err,
        redshift=redshift,
        photon_index=photon_index,
        absorption_factor=absorption_factor,
        fluence=fluence,
        eiso=eiso,
    )
    table = read_burst_tables(bursts, base_table=load_default_burst_table({fit.name: fit.source}))
    if table is None:
        if not overrides and fit.bandpass.regime == Regime.XRAY:
            raise InputError(
                f"{fit.name}: physics needs at least a photon index; pass photon_index and "
                "redshift, or a burst table as `bursts`"
            )
        table = Catalog(name=np.array([fit.name]))
    burst = table.select_burst(fit.name)
    if overrides:
        columns = {name: np.array([value]) for name, value in overrides.items()}
        burst = replace(burst, **columns, label="derive_physics")  # type: ignore[arg-type]
    if not absorbed and is_observed_xrt_flux(fit.flux_kind, fit.flux_unit, fit.bandpass.name):
        burst = fill_absorption_factors(burst, [fit.name])
        for note in burst.notes:
            logger.warning("%s", note)
    return derive_burst_physics(
        fit,
        burst,
        resolve_distances(distances, seed=seed),
        assumptions or Assumptions(),
        seed,
        absorbed=absorbed,
    )


def _build_overrides(
    photon_index_err: NumberOrQuantity | None, **values: NumberOrQuantity | None
) -> dict[str, Cell]:
    """Convert the values that were passed directly to catalogue cells, with errors and sources."""
    cells: dict[str, Cell] = {}
    if values["fluence"] is not None:
        cells["eiso"] = np.nan  # A tabulated eiso would take precedence over the fluence.
    for name, value in values.items():
        if value is None:
            continue
        cells[name] = to_float(value, UNITS.get(name, u.one), name)
        cells[f"{name}_source"] = _ARGUMENT_SOURCE
        if f"{name}_err" in MISSING_VALUES:
            cells[f"{name}_err"] = np.nan
    if photon_index_err is not None:
        cells["photon_index_err"] = to_float(photon_index_err, u.one, "photon_index_err")
        cells["photon_index_source"] = _ARGUMENT_SOURCE
    return cells


def derive_burst_physics(
    fit: PlateauFit,
    burst: Catalog,
    distances: Distances,
    assumptions: Assumptions,
    seed: int,
    *,
    absorbed: bool = False,
) -> Physics:
    """Derive the physics of one fit from inputs that are already resolved.

    Parameters
    ----------
    fit
        Any fit. If physics does not apply to it, the result has only a note with the reason.
    burst
        Its row of the burst table, from `Catalog.select_burst`.
    distances, assumptions, seed, absorbed
        As for `derive_physics`.

    Returns
    -------
    Physics
        The quantities that the inputs determine.
    """
    physics = Physics(
        name=fit.name,
        status=fit.status,
        assumptions=assumptions,
        distances=distances.probe,
        fit_reason=fit.reason,
        regime=fit.bandpass.regime,
        ending=fit.ending,
        flux_unit=fit.flux_unit,
        redshift=float(burst.redshift[0]),
    )
    if note := _find_inapplicable_reason(fit):
        return replace(physics, flags=(note,))
    rng = create_rng(seed, "physics", fit.name)
    return propagate_draws(physics, fit, burst, distances, rng, absorbed=absorbed)


def _find_inapplicable_reason(fit: PlateauFit) -> PhysicsNote | None:
    """Find the reason why no physics at all follows from a fit, if there is one."""
    if fit.status not in (FitStatus.OK, FitStatus.NO_PLATEAU):
        return PhysicsNote.UNUSABLE_FIT
    if fit.method != "posterior":
        return PhysicsNote.LEAST_SQUARES_FIT
    if fit.bandpass.regime == Regime.UNKNOWN:
        return PhysicsNote.UNKNOWN_REGIME
    if fit.bandpass.regime != Regime.XRAY:
        return PhysicsNote.NOT_XRAY
    return None
