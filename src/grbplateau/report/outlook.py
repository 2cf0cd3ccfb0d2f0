"""The figure of an afterglow's predicted flux."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from grbplateau.reconstruction.prediction import Prediction
from grbplateau.report.charts.curves import START_MARGIN_DEX, build_lightcurve_chart
from grbplateau.report.charts.marks import GREEN, ORANGE, Axis, Layer, Line, Points, ShadedArea
from grbplateau.report.renderers.axes_renderer import draw_chart
from grbplateau.stats.estimates import INTERVAL_LEVELS, compute_quantiles
from grbplateau.utils.validation import check_type

_EXTRAPOLATION_MARGIN_DEX = 0.4
"""The intervals are drawn this far beyond the last requested or observed time."""


def plot_prediction(prediction: Prediction, *, axes: Axes | None = None) -> Figure:
    """Plot a light curve with its predictive intervals, the predicted fluxes and any threshold.

    Parameters
    ----------
    prediction
        The result of `predict`.
    axes
        The axes to draw on. By default, a new figure is created.

    Returns
    -------
    matplotlib.figure.Figure
        Flux in the curve's unit against time in s.
    """
    check_type(prediction, Prediction, "prediction")
    curve = prediction.observed
    threshold = prediction.threshold
    last_time = _find_last_time(prediction)
    is_plotted = prediction.grid_log_t <= np.log10(last_time) + _EXTRAPOLATION_MARGIN_DEX
    time = 10 ** prediction.grid_log_t[is_plotted]
    log_flux_quantiles = compute_quantiles(
        prediction.grid_draws[:, is_plotted], 0.5, *INTERVAL_LEVELS
    )
    median, lo68, hi68, lo95, hi95 = 10**log_flux_quantiles
    model_layers: list[Layer] = [
        ShadedArea(time, lo95, hi95, opacity=0.3, label="95% and 68%"),
        ShadedArea(time, lo68, hi68, opacity=0.5),
        Line(time, median, width=1),
    ]
    chart = build_lightcurve_chart(curve, curve.name, model_layers)

    time_axis = Axis.from_log_limits(
        chart.x_axis.label,
        curve.log_time[0] - START_MARGIN_DEX,
        np.log10(max(time[-1], 1.1 * last_time)),
    )
    log_fluxes = np.log10([*curve.flux, lo95[-1], threshold or lo95[-1]])
    flux_axis = Axis.from_log_limits(
        chart.y_axis.label, log_fluxes.min() - 0.3, log_fluxes.max() + 0.5
    )

    layers = [*chart.layers, *_build_predicted_flux_layers(prediction)]
    if threshold:
        line = Line(np.array(time_axis.limits), np.full(2, threshold), color=GREEN, width=1)
        layers.append(replace(line, linestyle="--", label="threshold"))
    return draw_chart(replace(chart, x_axis=time_axis, y_axis=flux_axis, layers=layers), axes)


def _find_last_time(prediction: Prediction) -> float:
    """Find the latest of the observations, the requested times and the threshold crossing, in s."""
    times = [prediction.time.max(), prediction.observed.time[-1]]
    if prediction.threshold:
        crossing_time = prediction.time_below(prediction.threshold).value
        if np.isfinite(crossing_time):
            times.append(crossing_time)
    return float(max(times))


def _build_predicted_flux_layers(prediction: Prediction) -> list[Layer]:
    """Build the markers and 68% error bars at the requested times."""
    flux = np.array([estimate.value for estimate in prediction.flux])
    lo68 = np.array([estimate.lo68 for estimate in prediction.flux])
    hi68 = np.array([estimate.hi68 for estimate in prediction.flux])
    markers = Points(
        prediction.time, flux, color=ORANGE, marker="D", size=6, label="predicted, 68%"
    )
    error_bars = replace(markers, y_err=np.array([flux - lo68, hi68 - flux])).build_error_bars()
    return [replace(error_bars, width=1.5, opacity=1.0), markers]
