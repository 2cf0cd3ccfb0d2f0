"""A magnetar that spins down by dipole radiation (Zhang and Meszaros 2001; Rowlinson et al. 2013)."""

from typing import NamedTuple

import numpy as np

from grbplateau.physics.assumptions import Assumptions
from grbplateau.utils.typing import AnyFloats, Floats

BREAKUP_PERIOD_MS = 1.0
"""No neutron star can spin much faster."""
MAX_DIPOLE_MISFIT_DEX = 0.03
"""The dipole spin-down model is rejected if the rms residual exceeds this with 97.5% probability.
Posterior draws scatter about the true afterglow, so their residual is never zero."""

# The reference magnetar has a spin-down power of 1e49 erg/s, a spin-down time of 1000 s, a moment of
# inertia of 1e45 g cm2 and a radius of 10 km.
_REFERENCE_LOG_POWER = 49
_REFERENCE_LOG_TAU = 3
_REFERENCE_RADIUS_KM = 10
_REFERENCE_PERIOD_SQUARED_MS2 = 1.974
_REFERENCE_FIELD_GAUSS = 2.01e15

_TAU_SEARCH_MARGIN_DEX = 1.0
"""The spin-down time may lie this far before or after the fitted times."""
_TAU_GRID_SIZE = 9
_TAU_REFINEMENT_COUNT = 5


class DipoleFit(NamedTuple):
    """The curve F0 (1 + t / tau)^-2 that best fits each draw. Every attribute has shape (draws,).

    Attributes
    ----------
    log_f0, log_tau
        log10 of the initial flux, and of the spin-down time in observer-frame seconds.
    misfit_dex
        The rms residual of the draw about that curve.
    """

    log_f0: Floats
    log_tau: Floats
    misfit_dex: Floats


def fit_dipole(log_t: AnyFloats, log_flux: AnyFloats) -> DipoleFit:
    """Fit the dipole spin-down model to each draw by least squares in log flux.

    The spin-down time is found on a grid that is refined repeatedly.

    Parameters
    ----------
    log_t, log_flux
        log10 of the times in seconds and of the fluxes, shape (draws, points).

    Returns
    -------
    DipoleFit
        The best fit to each draw.
    """
    log_t = log_t.astype(np.float32)
    log_flux = log_flux.astype(np.float32)
    time = 10**log_t

    def compute_implied_log_f0(log_tau: AnyFloats) -> AnyFloats:
        """Solve for F0 at each point and each trial tau: shape (draws, trials, points)."""
        log_decline = 2 * np.log10(1 + time[:, None] / 10 ** log_tau[..., None])
        return np.asarray(log_flux[:, None] + log_decline)

    log_tau = log_t.mean(axis=1, keepdims=True)
    half_range = np.ptp(log_t, axis=1, keepdims=True) / 2 + _TAU_SEARCH_MARGIN_DEX
    bounds = (log_tau - half_range, log_tau + half_range)
    offsets = np.linspace(-1, 1, _TAU_GRID_SIZE, dtype=np.float32)
    for _ in range(_TAU_REFINEMENT_COUNT):
        trials: AnyFloats = np.clip(log_tau + half_range * offsets, *bounds)
        best_trial = compute_implied_log_f0(trials).var(axis=2).argmin(axis=1)
        log_tau = np.take_along_axis(trials, best_trial[:, None], axis=1)
        half_range = half_range * 2 / (_TAU_GRID_SIZE - 1)
    log_f0 = compute_implied_log_f0(log_tau)[:, 0].astype(float)
    return DipoleFit(log_f0.mean(axis=1), log_tau[:, 0].astype(float), log_f0.std(axis=1))


def compute_period_and_field(
    log_luminosity: Floats, log_tau_rest: Floats, assumptions: Assumptions
) -> tuple[Floats, Floats]:
    """Convert the parameters of the dipole spin-down model to those of the magnetar.

    Parameters
    ----------
    log_luminosity
        log10 of the initial isotropic luminosity, in erg/s.
    log_tau_rest
        log10 of the spin-down time, in rest-frame seconds.
    assumptions
        The efficiency, the beaming, the moment of inertia and the radius.

    Returns
    -------
    period_ms, field_gauss : numpy.ndarray
        The initial spin period and the polar field.
    """
    power = 10 ** (log_luminosity + assumptions.log_power_over_luminosity - _REFERENCE_LOG_POWER)
    tau = 10 ** (log_tau_rest - _REFERENCE_LOG_TAU)
    volume = (assumptions.radius / _REFERENCE_RADIUS_KM) ** 3
    period_ms = np.sqrt(_REFERENCE_PERIOD_SQUARED_MS2 * assumptions.inertia / (power * tau))
    field_gauss = _REFERENCE_FIELD_GAUSS * assumptions.inertia / (volume * tau * np.sqrt(power))
    return period_ms, field_gauss
