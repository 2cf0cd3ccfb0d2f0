"""Prediction of an afterglow's flux after its last detection, or inside a gap."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import overload, override

import numpy as np
from astropy import units as u
from astropy.table import Table
from numpy.typing import ArrayLike
from scipy.special import log_ndtr, softmax

from grbplateau.core.lightcurve import LIMIT_SIGMAS, LightCurve, format_flux_unit
from grbplateau.core.quantities import PREDICTION_QUANTITIES
from grbplateau.core.tables import build_table
from grbplateau.errors import InputError
from grbplateau.reconstruction.arguments import to_log_flux, to_seconds
from grbplateau.reconstruction.models.population import Population
from grbplateau.reconstruction.protocol import LogPoints, Model, Predictor
from grbplateau.reconstruction.settings import resolve_model
from grbplateau.stats.estimates import INTERVAL_LEVELS, Estimate, Row, compute_quantiles
from grbplateau.utils.html_repr import TabularResult
from grbplateau.utils.random import Seed, create_rng, resolve_seed
from grbplateau.utils.typing import Floats, StrPath

MAX_HORIZON_DEX = 2.0
"""Predictions are validated up to this far after the last detection."""
_MAX_LOG_T = 7.0
"""Predictions are validated up to this log10 time in seconds."""
_RANGE_RELATIVE_TOLERANCE = 1e-9
_MIN_TIME_COUNT = 3
_DRAW_COUNT = 4000
_GRID_TIME_COUNT = 120

# Importance resampling under upper limits.
_PROPOSAL_COUNT = 30_000
_MIN_EFFECTIVE_SAMPLE_SIZE = 60
_MAX_LIMIT_COUNT = 20


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Prediction(TabularResult):
    """Draws of whole light curves from an afterglow's predictive distribution.

    Attributes
    ----------
    observed
        The rows on which the prediction is conditioned.
    time
        The requested times in seconds, shape (T,).
    draws
        log10 of the flux at those times, shape (draw_count, T).
    grid_log_t
        log10 times in seconds from the first detection to the end of the validated range,
        shape (G,).
    grid_draws
        The same draws on that grid, shape (draw_count, G).
    threshold
        The flux that the table and the figure compare with, in the light curve's unit.
    """

    observed: LightCurve
    time: Floats
    draws: Floats
    grid_log_t: Floats
    grid_draws: Floats
    threshold: float | None = None

    @property
    def flux(self) -> list[Estimate]:
        """The median and intervals of the flux at each time, in the light curve's unit."""
        return [Estimate.from_draws(10**log_flux) for log_flux in self.draws.T]

    def probability_above(self, flux: ArrayLike) -> Floats:
        """Compute the probability that the afterglow is brighter than a flux at each time.

        Parameters
        ----------
        flux
            One flux or a list of F: numbers in the light curve's unit, or quantities.

        Returns
        -------
        numpy.ndarray
            Shape (T,) for one flux, and (F, T) for a list.
        """
        log_flux = to_log_flux(flux, self.observed, "flux")
        return np.asarray(np.mean(self.draws > log_flux[..., None, None], axis=-2))

    @overload
    def time_below(self, flux: Sequence[float | u.Quantity] | Floats) -> list[Estimate]: ...

    @overload
    def time_below(self, flux: float | u.Quantity) -> Estimate: ...

    def time_below(
        self, flux: ArrayLike | Sequence[float | u.Quantity]
    ) -> Estimate | list[Estimate]:
        """Estimate the time after which the afterglow stays fainter than a flux, ignoring flares.

        Parameters
        ----------
        flux
            One flux or a list: numbers in the light curve's unit, or quantities.

        Returns
        -------
        Estimate or list of Estimate
            Seconds since the trigger, for each flux. A value is infinite if it is after the
            validated range, and zero if it is before the first detection.
        """
        log_flux = to_log_flux(flux, self.observed, "flux")
        quantile_curves = compute_quantiles(self.grid_draws, 0.5, *INTERVAL_LEVELS)
        estimates = [
            _estimate_crossing_time(self.grid_log_t, quantile_curves - level)
            for level in log_flux.flat
        ]
        return estimates if log_flux.ndim else estimates[0]

    def to_rows(self) -> list[Row]:
        """Convert the prediction to table rows.

        Returns
        -------
        list of dict
            One row for each time, for `build_prediction_table`.
        """
        curve = self.observed
        last_log_t = LogPoints.from_lightcurve(curve).log_t[-1]
        rows: list[Row] = [
            {
                "name": curve.name,
                "time": time,
                **flux.to_columns("flux"),
                "flux_unit": format_flux_unit(curve.unit),
                "flux_kind": curve.flux_kind,
                "last_detection": float(10**last_log_t),
            }
            for time, flux in zip(self.time.tolist(), self.flux, strict=True)
        ]
        if self.threshold is None:
            return rows
        crossing_columns = self.time_below(self.threshold).to_columns("time_below")
        probabilities = self.probability_above(self.threshold).tolist()
        for row, probability in zip(rows, probabilities, strict=True):
            row.update(threshold=self.threshold, probability_above=probability)
            row.update(crossing_columns)
        return rows

    @override
    def to_table(self) -> Table:
        return build_prediction_table(self.to_rows())

    @override
    def _format_summary(self) -> str:
        return f"{self.observed.name}: predicted at {len(self.time)} times"


def build_prediction_table(rows: list[Row]) -> Table:
    """Build one table from the rows of several predictions.

    Parameters
    ----------
    rows
        One or more rows from `Prediction.to_rows`.

    Returns
    -------
    astropy.table.Table
        The flux columns have a unit if all rows have the same known unit.
    """
    quantities = dict(PREDICTION_QUANTITIES)
    flux_units = {str(row["flux_unit"]) for row in rows}
    if len(flux_units) == 1 and "unknown" not in flux_units:
        flux_unit = flux_units.pop()
        for name in ("flux", "threshold"):
            quantities[name] = replace(quantities[name], unit=flux_unit)
    return build_table(rows, rows[0], quantities)


def compute_validated_range(points: LogPoints) -> tuple[float, float]:
    """Compute the time range on which predictions have been validated.

    Parameters
    ----------
    points
        The burst's detections.

    Returns
    -------
    log_t_start, log_t_end : float
        log10 of seconds: from the first detection to 100 times the last, and 1e7 s at most.
    """
    return points.log_t[0], min(points.log_t[-1] + MAX_HORIZON_DEX, _MAX_LOG_T)


def predict(
    curve: LightCurve,
    at: ArrayLike,
    *,
    threshold: float | u.Quantity | None = None,
    model: Model | StrPath | None = None,
    seed: Seed = 0,
) -> Prediction:
    """Predict the flux at chosen times, from a light curve's detections and upper limits.

    Parameters
    ----------
    curve
        The light curve, with detections at three or more times.
    at
        One or more times since the trigger: seconds, a quantity, or a list of quantities. They must
        be between the first detection and 100 times the last, and at most 1e7 s.
    threshold
        A flux in the light curve's unit, or a quantity. The table then has the probability of
        exceeding it at each time, and the time at which the afterglow falls below it.
    model
        The population model with other weights than the default ones, or the path of a file that
        ``grbplateau train`` wrote.
    seed
        An integer, a `numpy.random.Generator`, or None for a random seed.

    Returns
    -------
    Prediction
        The ``flux`` at each time, its ``draws``, and the methods ``probability_above`` and
        ``time_below``.

    Examples
    --------
    Extrapolate the first three hours of a power-law decay.

    >>> import astropy.units as u
    >>> import numpy as np
    >>> import grbplateau as gp
    >>> time = np.geomspace(200, 1e4, 40)
    >>> flux = 1e-11 * (time / 1e3) ** -1.2
    >>> curve = gp.LightCurve("GRB 200101A", time, flux, 0.1 * flux)
    >>> prediction = gp.predict(curve, [6 * u.hour, 1 * u.day])
    >>> prediction.time
    array([21600., 86400.])
    >>> after_one_day = prediction.flux[1]
    >>> after_one_day.lo95 < 1e-11 * 86.4**-1.2 < after_one_day.hi95
    True
    >>> prediction.probability_above(1e-15).round(1)
    array([1., 1.])
    """
    points = LogPoints.from_lightcurve(curve)
    points.check_time_count(_MIN_TIME_COUNT, "a prediction")
    log_t_start, log_t_end = compute_validated_range(points)
    time = to_seconds(at, "`at`")
    _check_time_range(time, 10**log_t_start, 10**log_t_end, curve.name)
    threshold_flux = None if threshold is None else _to_threshold(threshold, curve)
    seed = resolve_seed(seed)
    (predictor,) = _resolve_population_model(model).fit([points], seed)

    afterglow = curve.select_afterglow()
    is_in_range = (afterglow.log_time > log_t_start) & (afterglow.log_time <= log_t_end)
    limits = afterglow.select(afterglow.upper_limit & is_in_range)
    grid = np.linspace(log_t_start, log_t_end, _GRID_TIME_COUNT)
    rng = create_rng(seed, "predict", curve.name)
    draws = _draw_with_limits(predictor, limits, np.r_[np.log10(time), grid], rng)
    return Prediction(
        observed=afterglow,
        time=time,
        draws=draws[:, : len(time)],
        grid_log_t=grid,
        grid_draws=draws[:, len(time) :],
        threshold=threshold_flux,
    )


def _resolve_population_model(model: Model | StrPath | None) -> Population:
    resolved = Population() if model is None else resolve_model(model)
    if not isinstance(resolved, Population):
        raise InputError(
            "model must be population or a file of its weights, because no other model is "
            f"validated for predictions, got {resolved}"
        )
    return resolved


def _to_threshold(threshold: float | u.Quantity, curve: LightCurve) -> float:
    log_threshold = to_log_flux(threshold, curve, "`threshold`")
    if log_threshold.size != 1:
        raise InputError(f"`threshold` must be a single value, got {log_threshold.size} values")
    return float(10 ** log_threshold.item())


def _check_time_range(time: Floats, start: float, end: float, burst_name: str) -> None:
    if start > end:
        raise InputError(
            f"{burst_name}: predictions are validated up to {end:.4g} s, "
            f"but the first detection is at {start:.4g} s"
        )
    is_after_start = time >= start * (1 - _RANGE_RELATIVE_TOLERANCE)
    is_before_end = time <= end * (1 + _RANGE_RELATIVE_TOLERANCE)
    invalid_times = time[~(is_after_start & is_before_end)]
    if len(invalid_times):
        raise InputError(
            f"{burst_name}: {invalid_times[0]:.4g} s is outside the range on which predictions are "
            f"validated; for this curve `at` must be from {start:.4g} to {end:.4g} s"
        )


def _draw_with_limits(
    predictor: Predictor, limits: LightCurve, log_t: Floats, rng: np.random.Generator
) -> Floats:
    """Draw curves given the most constraining upper limits, by sampling importance resampling."""
    if not len(limits):
        return predictor.draw(log_t, _DRAW_COUNT, rng)
    margins_dex = limits.log_flux - predictor.predict(limits.log_time)
    limits = limits.select(np.argsort(margins_dex)[:_MAX_LIMIT_COUNT])
    proposals = predictor.draw(np.r_[limits.log_time, log_t], _PROPOSAL_COUNT, rng)
    flux_over_limit = 10 ** (proposals[:, : len(limits)] - limits.log_flux)
    log_likelihood = log_ndtr(LIMIT_SIGMAS * (1 - flux_over_limit)).sum(axis=1)
    weights = softmax(log_likelihood)
    effective_sample_size = 1 / np.sum(weights**2)
    if not effective_sample_size >= _MIN_EFFECTIVE_SAMPLE_SIZE:
        raise InputError(
            f"{limits.name}: the upper limits are far below the flux that the detections predict "
            f"(effective sample size {effective_sample_size:.0f}, minimum {_MIN_EFFECTIVE_SAMPLE_SIZE}); "
            "predictions are not validated for such a light curve"
        )
    indices = rng.choice(len(proposals), _DRAW_COUNT, p=weights)
    return np.asarray(proposals[indices, len(limits) :])


def _estimate_crossing_time(log_t: Floats, excess_dex: Floats) -> Estimate:
    """Find when the median and the four interval bounds, shape (5, G), last fall through zero."""
    median, lo68, hi68, lo95, hi95 = [_find_last_crossing(log_t, row) for row in excess_dex]
    error = (hi68 - lo68) / 2 if np.isfinite(lo68) else np.inf
    return Estimate(median, error, lo68, hi68, lo95, hi95)


def _find_last_crossing(log_t: Floats, excess_dex: Floats) -> float:
    """Interpolate the time in seconds after which `excess_dex` is never positive."""
    positive_indices = np.flatnonzero(excess_dex > 0)
    if not len(positive_indices):
        return 0.0
    last_index = positive_indices[-1]
    if last_index == len(excess_dex) - 1:
        return np.inf
    bracket = [last_index + 1, last_index]  # In order of increasing excess, for np.interp.
    return float(10 ** np.interp(0, excess_dex[bracket], log_t[bracket]))
