"""Monte Carlo propagation of a fit's draws, and of the errors of its burst, to physical quantities."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import ndtri

from grbplateau.core.catalog import Catalog
from grbplateau.core.fit_status import Ending, FitStatus
from grbplateau.core.lightcurve import LN10
from grbplateau.core.rest_frame import compute_plateau_conversion
from grbplateau.core.spectra import SEGMENT_PHOTON_INDEX_SCATTER, compute_photon_index_error
from grbplateau.distances import Distances
from grbplateau.errors import InputError
from grbplateau.io.datasets.citations import XRT_SEGMENT
from grbplateau.io.joining import assign_segment_spectra
from grbplateau.physics import magnetar
from grbplateau.physics.closure import evaluate_closure_cases
from grbplateau.physics.jet import JetBreak, classify_jet_break, compute_jet_angle
from grbplateau.physics.luminosity import (
    RestFrame,
    attach_flux_labels,
    find_missing_luminosity_input,
)
from grbplateau.physics.notes import PhysicsNote
from grbplateau.physics.result import UNTESTED_SEGMENT, LimitKind, Physics, SegmentClosure
from grbplateau.plateau import PlateauFit
from grbplateau.plateau.result import SEGMENT_ROLES
from grbplateau.plateau.thresholds import MIN_SEGMENT_DETECTIONS, W07_FIT_RANGE_DEX
from grbplateau.stats.estimates import Estimate
from grbplateau.utils.typing import Floats

if TYPE_CHECKING:
    from grbplateau.plateau.posterior import Posterior

_MAX_DRAW_COUNT = 800
_REST_FRAME_TIME_NAMES = {
    "log_ta": "log_t_rest",
    "log_tb": "log_tb_rest",
    "log_t_break": "log_t_break_rest",
}


class _FitDraws(NamedTuple):
    """The draws that agree with a fit on the presence of a plateau, and their features by name."""

    posterior: "Posterior"
    features: Mapping[str, Floats]


def propagate_draws(
    physics: Physics,
    fit: PlateauFit,
    burst: Catalog,
    distances: Distances,
    rng: np.random.Generator,
    *,
    absorbed: bool,
) -> Physics:
    """Derive every quantity that a burst's inputs determine.

    Parameters
    ----------
    physics
        The labels and assumptions, without results.
    fit
        A posterior fit of an X-ray light curve, with the status ``ok`` or ``no_plateau``.
    burst
        Its row of the burst table.
    distances
        The distance-redshift relation.
    rng
        The generator of the draws of the spectrum, the distance and the prompt energy.
    absorbed
        Use an observed flux without a correction for absorption.

    Returns
    -------
    Physics
        `physics` with its results and notes.
    """
    if fit.posterior is None or fit.curve is None:
        raise InputError(
            f"{fit.name}: physics needs the fit's draws, which this copy lacks; use the fit that "
            "fit_plateau returns, or save that with to_netcdf and restore it with load_fit"
        )
    draws = _select_draws(fit, fit.posterior)
    draw_count = draws.posterior.size
    burst = attach_flux_labels(
        burst, fit.bandpass.regime, fit.flux_unit, fit.flux_kind, absorbed=absorbed
    )
    spectra = _find_segment_spectra(fit, fit.posterior, burst)
    photon_index_deviates = _draw_stratified_normal(draw_count, rng)
    physics = _add_closure_tests(physics, fit, draws, spectra, photon_index_deviates)

    plateau_spectrum = spectra.select(np.array([SEGMENT_ROLES.index("plateau")]))
    missing_input = find_missing_luminosity_input(plateau_spectrum, distances)
    if missing_input:
        physics = _add_note(physics, missing_input)
    if not distances.is_in_range(burst.redshift).all():
        return physics
    frame = RestFrame.from_redshift(physics.redshift, distances, draw_count, rng)
    physics = _add_rest_frame_times(physics, fit, frame)

    if not missing_input:
        conversion = compute_plateau_conversion(plateau_spectrum)
        log_conversion = frame.log_luminosity_over_flux(conversion, photon_index_deviates)
        physics = replace(
            physics, luminosity=frame.build_luminosity_table(fit.curve, log_conversion)
        )
        if fit.flux_kind == "unknown":
            physics = _add_note(physics, PhysicsNote.ASSUMED_UNABSORBED)
        elif fit.flux_kind == "observed" and absorbed:
            physics = _add_note(physics, PhysicsNote.ABSORBED_FLUX)
        if fit.status == FitStatus.OK:
            luminosities = {
                "log_la": frame.convert_log_flux(fit.log_fa, conversion),
                "log_lb": frame.convert_log_flux(fit.log_fb, conversion),
            }
            physics = _add_estimates(physics, luminosities)
            physics = _add_energy_and_magnetar(physics, draws, frame, log_conversion)

    fluence_deviates = _draw_stratified_normal(draw_count, rng)
    return _add_jet_angle(physics, draws, frame, burst, fluence_deviates)


def _select_draws(fit: PlateauFit, posterior: "Posterior") -> _FitDraws:
    has_plateau = np.isfinite(fit.features["log_ta"])
    eligible_indices = np.flatnonzero(has_plateau == (fit.status == FitStatus.OK))
    draw_count = min(len(eligible_indices), _MAX_DRAW_COUNT)
    indices = eligible_indices[np.linspace(0, len(eligible_indices) - 1, draw_count).astype(int)]
    features = {name: values[indices] for name, values in fit.features.items()}
    return _FitDraws(posterior.select(indices), features)


def _draw_stratified_normal(size: int, rng: np.random.Generator) -> Floats:
    """Permute evenly spaced quantiles of a standard normal, which add no noise to a median."""
    return np.asarray(ndtri((rng.permutation(size) + 0.5) / size))


def _find_segment_spectra(fit: PlateauFit, posterior: "Posterior", burst: Catalog) -> Catalog:
    """Repeat the burst for each of `SEGMENT_ROLES`, with that segment's spectrum if it has one."""
    log_t_breaks = [segment.estimates["log_t_break"].value for segment in fit.segment_fits[:-1]]
    edges = [posterior.log_t_first, *log_t_breaks, posterior.log_t_detections[-1]]
    intervals = {
        segment.role: (edges[i], edges[i + 1]) for i, segment in enumerate(fit.segment_fits)
    }
    intervals["plateau"] = (fit.morphology.log_t_start, np.fmin(fit.log_tb.value, fit.log_ta.value))
    bounds = np.array([intervals.get(role, (np.nan, np.nan)) for role in SEGMENT_ROLES])
    repeated_burst = burst.select(np.zeros(len(SEGMENT_ROLES), int))
    return assign_segment_spectra(repeated_burst, burst.spectra, bounds[:, 0], bounds[:, 1])


def _add_note(physics: Physics, note: PhysicsNote) -> Physics:
    return replace(physics, flags=(*physics.flags, note))


def _add_estimates(physics: Physics, estimates: Mapping[str, Estimate]) -> Physics:
    return replace(physics, estimates={**physics.estimates, **estimates})


def _add_draws(
    physics: Physics, draws_by_name: Mapping[str, Floats], limit: LimitKind | None = None
) -> Physics:
    """Summarize the draws of more quantities, and record whether they are limits."""
    if limit:
        physics = replace(physics, limits={**physics.limits, **dict.fromkeys(draws_by_name, limit)})
    estimates = {name: Estimate.from_draws(values) for name, values in draws_by_name.items()}
    return _add_estimates(physics, estimates)


def _add_closure_tests(
    physics: Physics, fit: PlateauFit, draws: _FitDraws, spectra: Catalog, deviates: Floats
) -> Physics:
    """Test each measured segment that has a photon index."""
    errors = compute_photon_index_error(spectra.photon_index, spectra.photon_index_err)
    segments = {}
    for i, role in enumerate(SEGMENT_ROLES):
        index_name = f"alpha_{role}"
        photon_index = spectra.photon_index[i]
        if index_name not in fit.estimates or np.isnan(photon_index):
            continue
        error = errors[i]
        source = str(spectra.photon_index_source[i])
        if role == "steep" and source != XRT_SEGMENT:
            # The steep decay is prompt emission, whose spectrum differs from the afterglow's.
            error = np.hypot(error, SEGMENT_PHOTON_INDEX_SCATTER)
        alpha = draws.features[index_name]
        has_segment = np.isfinite(alpha)
        beta = photon_index - 1 + error * deviates[has_segment]
        tests = evaluate_closure_cases(alpha[has_segment], beta, allow_injection=role == "plateau")
        segments[role] = SegmentClosure(
            fit.estimates[index_name], Estimate.from_normal(photon_index, error), source, tests
        )
    if not segments:
        return _add_note(physics, PhysicsNote.NO_CLOSURE)
    if (spectra.photon_index_err == 0).any():
        physics = _add_note(physics, PhysicsNote.NO_PHOTON_INDEX_ERROR)
    return replace(physics, segments=segments)


def _add_rest_frame_times(physics: Physics, fit: PlateauFit, frame: RestFrame) -> Physics:
    times = {
        rest_name: fit.estimates[name].add_normal(-frame.log_dilation)
        for name, rest_name in _REST_FRAME_TIME_NAMES.items()
        if name in fit.estimates
    }
    return _add_estimates(physics, times)


def _add_energy_and_magnetar(
    physics: Physics, draws: _FitDraws, frame: RestFrame, log_conversion: Floats
) -> Physics:
    """Integrate the plateau's energy, and fit the dipole model to the plateau and its decay."""
    from grbplateau.plateau.rjmcmc.flux_evaluation import make_log_time_grid  # Imports Numba.

    posterior, features = draws
    is_drop = physics.ending == Ending.DROP
    log_t_start = features["log_t_start"]
    log_tb = features["log_tb"]
    first_segment = np.sum(posterior.segment_edges < log_t_start[:, None], axis=1)
    without_steep_decay = posterior.with_sharp_breaks_before(first_segment)

    log_t_end = log_tb if is_drop else np.maximum(features["log_ta"], log_tb)
    log_t = make_log_time_grid(log_t_start, log_t_end)
    flux_times_time = 10 ** (without_steep_decay.log_power_law(log_t) + log_t)
    fluence = np.mean(flux_times_time, axis=1) * (log_t_end - log_t_start) * LN10
    physics = _add_draws(
        physics, {"log_energy": np.log10(fluence) + log_conversion - frame.log_dilation}
    )

    if not is_drop:
        log_t_end = np.minimum(log_tb + W07_FIT_RANGE_DEX, posterior.log_t_detections[-1])
        log_t = make_log_time_grid(log_t_start, log_t_end)
    dipole = magnetar.fit_dipole(log_t, without_steep_decay.log_power_law(log_t))
    log_l0 = dipole.log_f0 + log_conversion
    physics = _add_draws(physics, {"log_l0": log_l0, "dipole_misfit": dipole.misfit_dex})
    if is_drop:
        # The star collapsed before it spun down, so the drop's time is a lower limit on tau.
        log_tau_rest = np.minimum(dipole.log_tau, log_tb) - frame.log_dilation
    else:
        log_tau_rest = dipole.log_tau - frame.log_dilation
        physics = _add_draws(physics, {"log_tau_rest": log_tau_rest})
    return _add_magnetar(physics, log_l0, log_tau_rest, "upper" if is_drop else None)


def _add_magnetar(
    physics: Physics, log_l0: Floats, log_tau_rest: Floats, limit: LimitKind | None
) -> Physics:
    period_ms, field_gauss = magnetar.compute_period_and_field(
        log_l0, log_tau_rest, physics.assumptions
    )
    physics = replace(
        physics,
        dipole_fits=physics.dipole_misfit.lo95 < magnetar.MAX_DIPOLE_MISFIT_DEX,
        breakup_probability=float(np.mean(period_ms < magnetar.BREAKUP_PERIOD_MS)),
    )
    if not physics.dipole_fits:
        physics = _add_note(physics, PhysicsNote.POOR_DIPOLE)
    return _add_draws(physics, {"magnetar_period": period_ms, "magnetar_field": field_gauss}, limit)


def _add_jet_angle(
    physics: Physics, draws: _FitDraws, frame: RestFrame, burst: Catalog, deviates: Floats
) -> Physics:
    """Derive the prompt energy, and the jet angle or a lower limit on it."""
    log_eiso = frame.log_eiso(burst, deviates)
    if np.isnan(log_eiso).all():
        return _add_note(physics, PhysicsNote.NO_PROMPT_ENERGY)
    physics = _add_draws(physics, {"log_eiso": log_eiso})
    if np.isnan(burst.eiso[0]):
        physics = _add_note(physics, PhysicsNote.BAND_LIMITED_EISO)

    decay = physics.segments.get("decay", UNTESTED_SEGMENT)
    late = physics.segments.get("late", UNTESTED_SEGMENT)
    steepening = late.alpha.value - decay.alpha.value
    log_t_break = draws.features["log_t_break"]
    limit: LimitKind | None = None
    match classify_jet_break(decay.tests, late.tests, steepening):
        case JetBreak.UNCONSTRAINED if not decay.tests:
            return _add_note(physics, PhysicsNote.NO_DECAY_PHOTON_INDEX)
        case JetBreak.UNCONSTRAINED:
            return _add_note(physics, PhysicsNote.NO_SPHERICAL_DECAY)
        case JetBreak.AMBIGUOUS:
            physics = _add_note(physics, PhysicsNote.AMBIGUOUS_JET_BREAK)
        case JetBreak.NOT_YET_OBSERVED:
            # A later break would leave too few detections after it to be measured.
            log_t_detections = draws.posterior.log_t_detections
            latest_index = max(len(log_t_detections) - MIN_SEGMENT_DETECTIONS - 1, 0)
            latest_log_t = log_t_detections[latest_index]
            log_t_break = np.fmin(log_t_break, latest_log_t)
            limit = "lower"
    angle = compute_jet_angle(log_t_break - frame.log_dilation, log_eiso, physics.assumptions)
    return _add_draws(physics, {"jet_angle": angle}, limit)
