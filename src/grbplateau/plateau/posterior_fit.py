"""The posterior method: sample the afterglow model, and summarize its draws as a `PlateauFit`."""

from dataclasses import replace
from functools import partial

import numpy as np

from grbplateau.core.fit_status import Ending, FitStatus
from grbplateau.core.lightcurve import LightCurve
from grbplateau.plateau.classes import get_morphology_class
from grbplateau.plateau.convergence import SamplerRun, sample_until_converged
from grbplateau.plateau.feature_extraction import DrawFeatures, extract_features
from grbplateau.plateau.flares import summarize_flares
from grbplateau.plateau.goodness import compute_goodness, compute_residuals
from grbplateau.plateau.morphology import Morphology, measure_plateau_extent
from grbplateau.plateau.result import PlateauFit
from grbplateau.plateau.rjmcmc.binned_data import bin_lightcurve
from grbplateau.plateau.rjmcmc.density import create_workspace
from grbplateau.plateau.rjmcmc.priors import Priors, load_default_priors
from grbplateau.plateau.rjmcmc.records import is_record_finite
from grbplateau.plateau.segments import summarize_segments
from grbplateau.plateau.shape_constraints import SHAPE_CONSTRAINTS
from grbplateau.plateau.thresholds import MIN_DROP_INDEX, MIN_FEATURE_PROBABILITY
from grbplateau.stats.estimates import Estimate
from grbplateau.utils.typing import Bools

_PARAMETERS_PER_SEGMENT = 2


def fit_by_sampling(
    empty_fit: PlateauFit, curve: LightCurve, priors: Priors | None, rng: np.random.Generator
) -> PlateauFit:
    """Sample the posterior of a light curve, and summarize it.

    Parameters
    ----------
    empty_fit
        The fit's labels, ``shape`` and ``t90``, without results.
    curve
        The rows to fit.
    priors
        None for the default priors.
    rng
        The source of the sampler's seeds.

    Returns
    -------
    PlateauFit
        `empty_fit` with its draws, results and final status.
    """
    constraint = SHAPE_CONSTRAINTS[empty_fit.shape]
    with np.errstate(over="ignore", invalid="ignore"):
        binned_data = bin_lightcurve(curve)
    if not is_record_finite(binned_data):
        reason = "the binned data overflow single precision; check the flux errors"
        return replace(empty_fit, status=FitStatus.FAILED, reason=reason)
    priors = constraint.restrict_priors(priors or load_default_priors(), binned_data.log_t_first)
    run = sample_until_converged(
        create_workspace(binned_data, priors),
        partial(extract_features, constraint=constraint, t90=empty_fit.t90),
        rng,
    )
    return summarize_run(empty_fit, curve, run)


def summarize_run(empty_fit: PlateauFit, curve: LightCurve, run: SamplerRun) -> PlateauFit:
    """Derive all results of a fit from its draws. This uses no random numbers.

    Parameters
    ----------
    empty_fit
        The fit's labels, without results.
    curve
        The fitted rows.
    run
        The draws, with their features and diagnostics.

    Returns
    -------
    PlateauFit
        `empty_fit` with its draws, results and final status.
    """
    posterior, features, diagnostics = run
    has_plateau = np.isfinite(features.values["log_ta"])
    plateau_probability = float(has_plateau.mean())
    fit = replace(
        empty_fit,
        posterior=posterior,
        features=features.values,
        plateau_probability=plateau_probability,
        r_hat=diagnostics.r_hat,
        ess=diagnostics.ess,
    )
    if not diagnostics.has_converged:
        reason = (
            f"the sampler did not converge (R-hat {fit.r_hat:.2f}, {fit.ess:.0f} effective draws); "
            "fit a shorter time interval, or mask the flares"
        )
        return replace(fit, status=FitStatus.FAILED, reason=reason)

    is_plateau_reported = plateau_probability >= MIN_FEATURE_PROBABILITY
    is_eligible = has_plateau == is_plateau_reported
    segments = summarize_segments(posterior, features, is_eligible)
    residuals = compute_residuals(posterior, curve)
    is_quiescent = ~(residuals.in_flare | curve.upper_limit)
    fit = replace(
        fit,
        estimates=_summarize_features(features, is_eligible),
        break_probabilities=tuple((np.bincount(posterior.n_breaks) / posterior.size).tolist()),
        segment_fits=segments,
        flare_fits=summarize_flares(posterior),
        residuals=residuals,
        goodness=compute_goodness(
            residuals.dex[is_quiescent],
            curve.log_flux_err[is_quiescent],
            _PARAMETERS_PER_SEGMENT * len(segments),
        ),
    )
    if not is_plateau_reported:
        reason = (
            f"the probability that the data show a plateau and its end is {plateau_probability:.2f}"
        )
        return replace(fit, status=FitStatus.NO_PLATEAU, reason=reason)

    draws = fit.draws
    return replace(
        fit,
        ta_fa_corr=float(np.corrcoef(draws["log_ta"], draws["log_fa"])[0, 1]),
        morphology=_classify_plateau(fit, curve, features, has_plateau),
    ).flag_poor_fit()


def _summarize_features(features: DrawFeatures, is_eligible: Bools) -> dict[str, Estimate]:
    """Estimate each feature that enough of the eligible draws have."""
    estimates = {}
    for name, values in features.values.items():
        draws = values[is_eligible]
        is_probable = np.isfinite(draws).mean() >= MIN_FEATURE_PROBABILITY
        if is_probable and name != "log_t_start":  # `Morphology` reports only its median.
            estimates[name] = Estimate.from_draws(draws)
    return estimates


def _classify_plateau(
    fit: PlateauFit, curve: LightCurve, features: DrawFeatures, has_plateau: Bools
) -> Morphology:
    """Measure the plateau's extent, class and ending. Flares before its start do not count."""
    log_t_start = float(np.median(features.values["log_t_start"][has_plateau]))
    decline_dex = float(np.median(features.plateau_decline_dex[has_plateau]))
    has_flares = any(
        flare.probability >= MIN_FEATURE_PROBABILITY
        and flare.estimates["t_peak"].value > 10**log_t_start
        for flare in fit.flare_fits
    )
    has_late_break = "log_t_break" in fit.estimates
    return measure_plateau_extent(curve, log_t_start, fit.log_ta.value, decline_dex)._replace(
        morphology=get_morphology_class(flares=has_flares, late_break=has_late_break),
        ending=Ending.DROP if fit.alpha_decay.value > MIN_DROP_INDEX else Ending.DECAY,
    )
