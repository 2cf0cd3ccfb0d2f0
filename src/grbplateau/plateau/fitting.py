"""`fit_plateau`: validate the arguments, select the rows and run the chosen method."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
from astropy import units as u

from grbplateau.core.fit_status import FitStatus
from grbplateau.core.lightcurve import LightCurve, check_lightcurve, format_flux_unit
from grbplateau.core.ranges import MIN_END_TIME_SECONDS
from grbplateau.errors import InputError
from grbplateau.plateau.result import PlateauFit
from grbplateau.plateau.shapes import get_shape
from grbplateau.utils.random import Seed, create_rng, resolve_seed
from grbplateau.utils.typing import StrPath
from grbplateau.utils.units import to_float, to_time_intervals
from grbplateau.utils.validation import check_boolean, check_choice

if TYPE_CHECKING:
    from grbplateau.plateau.rjmcmc.priors import Priors

Method = Literal["posterior", "least-squares"]
type Seconds = float | u.Quantity
type TimeInterval = Sequence[Seconds] | u.Quantity

_MIN_DETECTION_TIME_COUNT = 5


def fit_plateau(
    curve: LightCurve,
    *,
    method: Method = "posterior",
    shape: str = "free",
    start: Seconds | None = None,
    end: Seconds | None = None,
    masks: Sequence[TimeInterval] | TimeInterval | None = (),
    count_reconstructed: bool = False,
    t90: Seconds | None = None,
    priors: "Priors | StrPath | None" = None,
    seed: Seed = 0,
) -> PlateauFit:
    """Fit an afterglow, and measure its plateau if it has one.

    Parameters
    ----------
    curve
        One light curve, as from `read_lightcurve`.
    method
        ``"posterior"`` samples a power law with any number of breaks and flares by reversible-jump
        MCMC, so the curve needs no trimming. ``"least-squares"`` fits only `shape` to every detection.
    shape
        ``"free"``, or one of its restrictions: ``"w07"``, ``"w07-rise"``, ``"broken"`` or
        ``"smoothly-broken"``. For least squares, ``"free"`` means ``"w07"``.
    start, end
        The time interval to fit: seconds since the trigger, or quantities.
    masks
        Time intervals to ignore: one (from, to) pair or a list of pairs, in seconds or as quantities.
    count_reconstructed
        Treat the rows that a gap-filling model added as data. The errors are then too small.
    t90
        The duration of the prompt emission, in seconds or as a quantity. It distinguishes an early
        plateau that ends in a drop from the prompt emission, and it enters the Platinum cuts.
    priors
        The result of `learn_priors` or the path of a priors file. By default, the priors learned
        from the Swift archive.
    seed
        An integer, a NumPy generator, or None for a random seed. Each burst's name also enters.

    Returns
    -------
    PlateauFit
        The estimates, or a `status` and a `reason` that explain their absence.

    Examples
    --------
    >>> import astropy.units as u
    >>> import numpy as np
    >>> import grbplateau as gp
    >>> time = np.geomspace(100, 1e6, 60)
    >>> flux = 1e-11 * np.minimum((time / 1e4) ** -0.2, (time / 1e4) ** -1.4)
    >>> curve = gp.LightCurve("GRB 200101A", time, flux, 0.1 * flux)
    >>> fit = gp.fit_plateau(curve, end=10 * u.day, masks=(300, 500))
    >>> print(fit.status, fit.ending)
    ok decay
    >>> round(fit.log_tb.value, 1), round(fit.alpha_decay.value, 1)
    (4.0, 1.4)
    """
    check_lightcurve(curve)
    check_choice(method, get_args(Method), "`method`")
    check_boolean(count_reconstructed, "`count_reconstructed`")
    reported_shape = get_shape(shape)
    seed = resolve_seed(seed)
    if priors is not None:
        if method != "posterior":
            raise InputError("`priors` are for the posterior method, not for least squares")
        from grbplateau.plateau.prior_files import resolve_priors  # Imports Numba.

        priors = resolve_priors(priors)

    curve = curve.select_afterglow(count_reconstructed=count_reconstructed)
    curve = _select_time_window(
        curve, start, end, to_time_intervals(() if masks is None else masks, "masks")
    )
    detection_times = curve.time[~curve.upper_limit]
    empty_fit = PlateauFit(
        name=curve.name,
        status=FitStatus.OK,
        method=method,
        shape=shape if method == "posterior" else reported_shape.name,
        flux_unit=format_flux_unit(curve.unit),
        flux_kind=curve.flux_kind,
        bandpass=curve.bandpass,
        t90=_to_t90_seconds(t90, curve.name),
        source=curve.source,
        n_points=len(detection_times),
        curve=curve,
    )

    time_count = len(np.unique(detection_times))
    if time_count < _MIN_DETECTION_TIME_COUNT:
        reason = f"a fit needs detections at {_MIN_DETECTION_TIME_COUNT} distinct times, got {time_count}"
        return replace(empty_fit, status=FitStatus.TOO_FEW_POINTS, reason=reason)
    if curve.time[-1] < MIN_END_TIME_SECONDS:
        reason = (
            f"the light curve must extend to at least {MIN_END_TIME_SECONDS:g} s, but ends at "
            f"{curve.time[-1]:.3g} s; check `time_unit`"
        )
        return replace(empty_fit, status=FitStatus.FAILED, reason=reason)

    if method == "least-squares":
        from grbplateau.plateau.least_squares_fit import fit_by_least_squares  # Imports SciPy.

        return fit_by_least_squares(empty_fit, curve)
    from grbplateau.plateau.posterior_fit import fit_by_sampling  # Imports Numba.

    return fit_by_sampling(empty_fit, curve, priors, create_rng(seed, "plateau", curve.name))


def _to_t90_seconds(t90: Seconds | None, burst_name: str) -> float:
    """Convert the ``t90`` argument. NaN, as in a burst table, also means unknown."""
    if t90 is None:
        return np.nan
    seconds = to_float(t90, u.s, "t90")
    if seconds <= 0 or np.isinf(seconds):
        raise InputError(f"{burst_name}: t90 must be positive and finite, got {seconds:g} s")
    return seconds


def _select_time_window(
    curve: LightCurve,
    start: Seconds | None,
    end: Seconds | None,
    masks: Sequence[tuple[float, float]],
) -> LightCurve:
    start_seconds = 0.0 if start is None else to_float(start, u.s, "`start`")
    end_seconds = np.inf if end is None else to_float(end, u.s, "`end`")
    if not start_seconds < end_seconds:
        raise InputError(
            f"{curve.name}: the interval from `start` {start_seconds:g} s "
            f"to `end` {end_seconds:g} s is empty"
        )
    is_selected = (curve.time >= start_seconds) & (curve.time <= end_seconds)
    for mask_start, mask_end in masks:
        is_selected &= (curve.time < mask_start) | (curve.time > mask_end)
    return curve if is_selected.all() else curve.select(is_selected)
