"""Forecasts for more bursts, smaller plateau errors, and a satellite without orbital gaps."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from astropy.table import Table

from grbplateau.batch import Batch, Failure
from grbplateau.core.catalog import Catalog
from grbplateau.cosmology.models import PRIORS, CosmologyDistances
from grbplateau.distances import geometry
from grbplateau.distances.geometry import DEX_PER_MAG
from grbplateau.errors import InputError
from grbplateau.plateau import fit_plateau
from grbplateau.plateau.shapes import W07
from grbplateau.relations import RelationFit
from grbplateau.relations.declarations import DAINOTTI_2D, DAINOTTI_3D
from grbplateau.relations.distance_modes import DistanceModes
from grbplateau.relations.fitting import build_likelihood
from grbplateau.relations.joint_model import JointModel
from grbplateau.relations.likelihood import LogAreaShift
from grbplateau.relations.likelihood_config import LikelihoodConfig
from grbplateau.relations.residual_distribution import OUTLIER_SCATTER_DEX
from grbplateau.relations.sample import Sample, make_sample
from grbplateau.simulation import Plane, SoftLimit, Survey, observe_catalog, simulate_catalog
from grbplateau.utils.typing import Floats
from grbplateau.utils.validation import to_integer

ERROR_SCALES = (1.0, 0.525, 0.0)
"""The present plateau errors, errors 47.5% smaller as in Kaushal et al. (2026), and no errors."""
SUPERNOVA_PRECISION = 0.018
"""The error of omega_m from Pantheon+ alone, in flat LCDM."""
_SIMULATED_BURST_COUNT = 20_000
_ASYMPTOTIC_BURST_COUNT = 1e6
"""A sample so large that the priors are negligible, and the error scales as 1 / sqrt(count)."""
_DERIVATIVE_STEP = 1e-4


def simulate_gapless_errors(
    catalog: Catalog, *, n: int = 100, seed: int = 0, batch: Batch | None = None
) -> Table:
    """Simulate the same plateaus with and without orbital gaps, and compare their fits.

    The satellite without gaps also collects more photons, which counts towards its gain.

    Parameters
    ----------
    catalog
        Bursts with plateau parameters, which are taken as the truth.
    n
        The maximum number of bursts to simulate.
    seed
        The run's seed.
    batch
        Runs the fits; by default ``Batch()``.

    Returns
    -------
    astropy.table.Table
        For each W07 parameter, medians over the bursts that both fits measure: the quoted error,
        its percentage ``change``, and the absolute deviation from the truth (``miss_*``).
    """
    max_count = to_integer(n, "the number of simulated curves", minimum=1)
    has_plateau = np.isfinite(catalog.log_ta) & np.isfinite(catalog.log_fa)
    if not has_plateau.any():
        raise InputError(f"{catalog.label}: no burst has both log_ta and log_fa")
    catalog = catalog.select(np.flatnonzero(has_plateau)[:max_count])
    batch = batch or Batch()
    gap_errors, gap_deviations = _simulate_and_fit(catalog, batch, gaps=True, seed=seed)
    gapless_errors, gapless_deviations = _simulate_and_fit(catalog, batch, gaps=False, seed=seed)
    is_measured = (np.isfinite(gap_errors) & np.isfinite(gapless_errors)).all(axis=1)
    if not is_measured.any():
        raise InputError(
            f"{catalog.label}: no simulated plateau was measured both with and without gaps"
        )
    error_ratios = gapless_errors[is_measured] / gap_errors[is_measured]
    return Table(
        {
            "parameter": W07.parameters,
            "n": np.full(len(W07.parameters), is_measured.sum()),
            "error_with_gaps": np.median(gap_errors[is_measured], axis=0),
            "error_without_gaps": np.median(gapless_errors[is_measured], axis=0),
            "change": 100 * (np.median(error_ratios, axis=0) - 1),
            "miss_with_gaps": np.median(gap_deviations[is_measured], axis=0),
            "miss_without_gaps": np.median(gapless_deviations[is_measured], axis=0),
        },
        units={"change": "%"},
    )


def _simulate_and_fit(
    catalog: Catalog, batch: Batch, *, gaps: bool, seed: int
) -> tuple[Floats, Floats]:
    """Simulate and fit each burst's light curve.

    Returns the W07 parameters' quoted errors and their absolute deviations from the truth, each of
    shape (burst_count, 3). They are NaN where a fit failed or found no plateau.
    """
    bursts = observe_catalog(catalog, gaps=gaps, seed=seed)
    curves = [burst.curve for burst in bursts]
    label = "With gaps" if gaps else "Without gaps"
    fits = batch.map(partial(fit_plateau, seed=seed), curves, label)
    errors = np.full((len(bursts), len(W07.parameters)), np.nan)
    deviations = errors.copy()
    for row, (burst, fit) in enumerate(zip(bursts, fits, strict=True)):
        if isinstance(fit, Failure):
            continue
        for column, name in enumerate(W07.parameters):
            estimate = getattr(fit, name)
            errors[row, column] = estimate.err
            deviations[row, column] = abs(estimate.value - getattr(burst.truth, name))
    return errors, deviations


def _simulate_catalog_from_fit(fit: RelationFit, error_scale: float, seed: int) -> Catalog:
    """Simulate a catalogue with a fit's relation, flux limit, outliers, times and scaled errors."""
    sample = fit.sample
    selection = {name: estimate.value for name, estimate in fit.selection.items()}
    plateau_limit = None
    if "limit" in selection:
        plateau_limit = SoftLimit(
            selection["limit"],
            selection["limit_width"],
            selection["limit_slope"],
            sample.observed[1].mean(),
        )
    elif fit.likelihood_config.log_sharp_limit is not None:
        plateau_limit = SoftLimit(fit.likelihood_config.log_sharp_limit, 0.0)
    log_t_rest = fit.bursts["log_t_rest"]
    survey = Survey(
        log_t_rest=(log_t_rest.mean(), log_t_rest.std()),
        plateau_limit=plateau_limit,
        outlier_share=selection.get("outlier_share", 0.0),
        outlier_scatter=OUTLIER_SCATTER_DEX,
        error=error_scale * float(sample.error[:2].mean()),
    )
    coefficients = {name: estimate.value for name, estimate in fit.estimates.items()}
    coefficients.setdefault("b", 0.0)
    return simulate_catalog(_SIMULATED_BURST_COUNT, Plane(**coefficients), survey, seed=seed)


def compute_omega_m_errors(
    sample: Sample, config: LikelihoodConfig, sizes: Floats
) -> dict[str, Floats]:
    """Compute the error of omega_m from the Fisher information, in the reference cosmology.

    Parameters
    ----------
    sample
        A large sample, over which the information per burst is averaged.
    config
        The likelihood's options. Its `evolution` is ignored.
    sizes
        Numbers of bursts, shape (size_count,).

    Returns
    -------
    dict
        Errors of shape (size_count,), with the evolution known (``none``) and fitted (``free``).
    """
    omega_m = PRIORS["omega_m"].reference + np.array([0, _DERIVATIVE_STEP])
    moduli = CosmologyDistances(sample.redshift).compute_moduli({"omega_m": omega_m})
    log_area = geometry.log_area(moduli[0])
    log_area_step = DEX_PER_MAG * (moduli[1:] - moduli[0])
    likelihood = build_likelihood(sample, replace(config, evolution="free"), log_area)
    mode = JointModel(likelihood, DistanceModes.from_log_area(log_area)).find_mode()

    # Row 0 is the mode, and each further row steps one parameter. The last column is omega_m.
    names = list(likelihood.priors)
    unit_steps = np.eye(len(names) + 2, len(names) + 1, k=-1)
    points = np.r_[mode, 0] + _DERIVATIVE_STEP * unit_steps
    parameters = dict(zip(names, points.T, strict=False))
    shift = LogAreaShift(unit_steps[:, -1:], log_area_step - log_area_step.mean())
    log_densities = likelihood.compute_residuals(parameters, shift).log_density()
    scores = (log_densities[1:] - log_densities[0]) / _DERIVATIVE_STEP

    prior_precision = np.diag([*(prior.sigma**-2 for prior in likelihood.priors.values()), 0])
    information = sizes[:, None, None] * (scores @ scores.T) / len(sample) + prior_precision
    k_index = names.index("k")
    information_at_fixed_k = np.delete(np.delete(information, k_index, axis=1), k_index, axis=2)
    return {
        "none": _compute_marginal_error(information_at_fixed_k),
        "free": _compute_marginal_error(information),
    }


def _compute_marginal_error(information: Floats) -> Floats:
    """Compute the last parameter's error from a stack of Fisher matrices."""
    message = "there is no forecast: the Fisher matrix is singular for the simulated catalogue"
    try:
        variance = np.linalg.inv(information)[:, -1, -1]
    except np.linalg.LinAlgError as error:
        raise InputError(message) from error
    if not (np.isfinite(variance) & (variance > 0)).all():
        raise InputError(message)
    return np.asarray(np.sqrt(variance))


def forecast_omega_m(
    fit: RelationFit, sizes: Sequence[int] = (250, 1000, 10_000, 100_000), *, seed: int = 0
) -> Table:
    """Forecast the error of omega_m against the number of bursts and their plateau errors.

    Parameters
    ----------
    fit
        A fit of a Dainotti relation, from which a catalogue is simulated.
    sizes
        The numbers of bursts.
    seed
        The run's seed.

    Returns
    -------
    astropy.table.Table
        One row for each of `ERROR_SCALES`, treatment of evolution, and size. An error above about
        0.2 means only that there is no useful constraint.
    """
    if fit.relation not in (DAINOTTI_2D, DAINOTTI_3D):
        raise InputError(
            f"a forecast needs a Dainotti relation, got the {fit.relation.name} relation"
        )
    all_sizes = np.array([*sizes, _ASYMPTOTIC_BURST_COUNT])
    rows = []
    for error_scale in ERROR_SCALES:
        sample = make_sample(_simulate_catalog_from_fit(fit, error_scale, seed), fit.relation)
        errors_by_evolution = compute_omega_m_errors(sample, fit.likelihood_config, all_sizes)
        for evolution, errors in errors_by_evolution.items():
            required_size = int(_ASYMPTOTIC_BURST_COUNT * (errors[-1] / SUPERNOVA_PRECISION) ** 2)
            for size, error in zip(sizes, errors[:-1], strict=True):
                rows.append((fit.dim, evolution, error_scale, size, error, required_size))
    names = ("dim", "evolution", "error_scale", "n", "omega_m_err", "n_to_match_supernovae")
    return Table(rows=rows, names=names)
