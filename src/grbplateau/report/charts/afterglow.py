"""Charts of a fitted afterglow: its components, breaks and flares over the data, and residuals."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from grbplateau.core.fit_status import FitStatus
from grbplateau.core.lightcurve import LightCurve
from grbplateau.core.quantities import QUANTITIES, is_quotable
from grbplateau.plateau import PlateauFit
from grbplateau.plateau.shapes import get_shape
from grbplateau.plateau.thresholds import MIN_FEATURE_PROBABILITY
from grbplateau.reconstruction import Reconstruction
from grbplateau.report.charts.curves import (
    DETECTION_MARKER_SIZE,
    build_lightcurve_chart,
    build_reconstruction_chart,
)
from grbplateau.report.charts.labels import format_plain_symbol
from grbplateau.report.charts.marks import (
    BLACK,
    BLUE,
    GRAY,
    ORANGE,
    PINK,
    Axis,
    Chart,
    Layer,
    Line,
    Marker,
    Points,
    ShadedArea,
    TextLabels,
)
from grbplateau.report.latex import to_plain_text
from grbplateau.stats.estimates import Estimate, compute_quantiles, format_estimates
from grbplateau.utils.typing import Floats

if TYPE_CHECKING:
    from grbplateau.plateau.posterior import Posterior

_MAX_DRAW_COUNT = 200
_TIME_GRID_SIZE = 240
_MAX_NAME_LENGTH = 24
_MAX_LOG_VALUE = 99
"""An unconstrained log10 estimate is clipped to this, so that its power does not overflow."""
_MIN_PLOTTED_FLARE_CONTRAST = 0.1
_FLARE_MARKER_INSET = 0.02
"""The distance of a flare's marker below the top, as a fraction of the flux axis."""
_INDEX_LABEL_INSET = 0.06
"""The minimum distance of a decay index's label from the first point, as a fraction of the curve."""
_MAX_RESIDUAL_SIGMAS = 5.0
"""A larger residual is drawn at this value, as a triangle."""
_MARKER_BY_CLIPPING_SIGN: dict[int, Marker] = {0: "o", 1: "^", -1: "v"}


class BurstCharts(NamedTuple):
    """The panels of one burst. A panel is None if the burst has no such result."""

    fit: Chart | None
    residuals: Chart | None
    reconstruction: Chart | None


def build_burst_charts(
    curve: LightCurve, fit: PlateauFit | None, reconstruction: Reconstruction | None
) -> BurstCharts:
    """Build the charts of one burst's results.

    Parameters
    ----------
    curve
        The burst's light curve.
    fit, reconstruction
        Its plateau fit and its reconstruction. Either may be None.

    Returns
    -------
    BurstCharts
        If both are None, its `reconstruction` panel shows the data alone.
    """
    reconstruction_chart = None
    if reconstruction is not None:
        reconstruction_chart = build_reconstruction_chart(reconstruction)
    elif fit is None:
        reconstruction_chart = build_lightcurve_chart(curve.select_afterglow(), curve.name)
    if fit is None:
        return BurstCharts(None, None, reconstruction_chart)
    fit_chart = _build_fit_chart(curve.select_afterglow(), fit)
    residual_chart = _build_residual_chart(fit, fit_chart.x_axis)
    return BurstCharts(fit_chart, residual_chart, reconstruction_chart)


def _build_fit_chart(curve: LightCurve, fit: PlateauFit) -> Chart:
    is_fitted = None if fit.curve is None else np.isin(curve.time, fit.curve.time)
    title = f"{curve.name[:_MAX_NAME_LENGTH]}: {_summarize_fit(fit)}"
    chart = build_lightcurve_chart(curve, title, is_fitted=is_fitted)
    if fit.curve is None or not (fit.posterior or fit.estimates):
        return chart

    log_t = np.linspace(fit.curve.log_time[0], fit.curve.log_time[-1], _TIME_GRID_SIZE)
    background: list[Layer] = []
    foreground: list[Layer]
    if fit.posterior:
        flux_limits = chart.y_axis.limits
        assert flux_limits is not None
        posterior = fit.posterior.thin(_MAX_DRAW_COUNT)
        flare_markers = _build_flare_markers(fit, flux_limits)
        log_t = np.union1d(log_t, np.log10(flare_markers.x))  # Resolve each flare's peak.
        credible_interval, model_lines = _build_posterior_layers(posterior, log_t)
        background = [credible_interval, *_build_segment_layers(posterior, fit, flux_limits)]
        foreground = [*model_lines, flare_markers]
    else:
        foreground = [_build_least_squares_line(fit, log_t)]
    layers = [*background, *chart.layers, *foreground, *_build_plateau_end_layers(fit)]
    return replace(chart, layers=layers)


def _summarize_fit(fit: PlateauFit) -> str:
    """Format the status of a fit, or its main estimates if the status is ``ok``."""
    if fit.status != FitStatus.OK:
        return fit.status.replace("_", " ")
    if is_quotable("log_ta", fit.ending):
        return _format_plain_estimates(fit, "log_ta", "alpha")
    return f"a drop at {_format_plain_estimates(fit, 'log_tb')}"


def _format_plain_estimates(fit: PlateauFit, *names: str) -> str:
    estimates = {format_plain_symbol(name): fit.estimates.get(name, Estimate()) for name in names}
    return format_estimates(estimates, 2)


def _build_least_squares_line(fit: PlateauFit, log_t: Floats) -> Line:
    shape = get_shape(fit.shape)
    parameters = [fit.estimates[name].value for name in shape.parameters]
    return Line(10**log_t, 10 ** shape.log_flux(log_t, *parameters), label=shape.name)


def _build_flare_markers(fit: PlateauFit, flux_limits: tuple[float, float]) -> Points:
    """Mark the peak time of each probable flare at the top of the panel."""
    peak_times = [
        flare.estimates["t_peak"].value
        for flare in fit.flare_fits
        if flare.probability >= MIN_FEATURE_PROBABILITY
    ]
    min_flux, max_flux = flux_limits
    marker_flux = max_flux / (max_flux / min_flux) ** _FLARE_MARKER_INSET
    return Points(
        np.array(peak_times), np.full(len(peak_times), marker_flux), color=PINK, marker="v", size=5
    )


def _build_posterior_layers(posterior: "Posterior", log_t: Floats) -> tuple[ShadedArea, list[Line]]:
    """Build the afterglow's 95% credible interval, and the median lines with and without flares."""
    time = 10**log_t
    log_afterglow_draws = posterior.log_afterglow(log_t)
    contrast_draws = posterior.compute_flare_contrast(log_t)
    lo95, afterglow, hi95 = 10 ** compute_quantiles(log_afterglow_draws, 0.025, 0.5, 0.975)
    lines = [Line(time, afterglow, label="afterglow, 95%")]

    contrast = compute_quantiles(contrast_draws, 0.5)[0]
    is_flaring = contrast > _MIN_PLOTTED_FLARE_CONTRAST
    if is_flaring.any():
        log_total_draws = log_afterglow_draws + np.log10(1 + contrast_draws)
        total_flux = np.where(is_flaring, 10 ** compute_quantiles(log_total_draws, 0.5)[0], np.nan)
        flare_flux = np.where(is_flaring, afterglow * contrast, np.nan)
        lines += [
            Line(time, total_flux, color=PINK, width=1.1, label="with flares"),
            Line(time, flare_flux, color=PINK, width=0.8, linestyle=":", label="flares alone"),
        ]
    return ShadedArea(time, lo95, hi95, opacity=0.45), lines


def _build_segment_layers(
    posterior: "Posterior", fit: PlateauFit, flux_limits: tuple[float, float]
) -> list[Layer]:
    """Build a vertical line at each break, and label each segment's midpoint with its index."""
    segments = fit.segment_fits
    if not segments:
        return []
    log_t_breaks = np.array([segment.estimates["log_t_break"].value for segment in segments[:-1]])
    break_lines = Line(
        np.repeat(10**log_t_breaks, 3),
        np.tile([*flux_limits, np.nan], len(log_t_breaks)),
        color=GRAY,
        width=0.6,
        linestyle="--",
        label="break",
    )

    log_t_edges = np.array([posterior.log_t_first, *log_t_breaks, posterior.log_t_detections[-1]])
    log_t_midpoints = (log_t_edges[1:] + log_t_edges[:-1]) / 2
    log_flux_midpoints = compute_quantiles(posterior.log_afterglow(log_t_midpoints), 0.5)[0]
    min_label_log_t = log_t_edges[0] + _INDEX_LABEL_INSET * np.ptp(log_t_edges)
    index_labels = TextLabels(
        10 ** np.maximum(log_t_midpoints, min_label_log_t),
        10**log_flux_midpoints,
        [f"{segment.estimates['alpha'].value:.2f}".replace("-", "−") for segment in segments],
        color=BLUE,
        offset=(-8, -18),
    )
    return [break_lines, index_labels]


def _build_plateau_end_layers(fit: PlateauFit) -> list[Layer]:
    """Mark (Ta, Fa) with its 68% intervals, or the break if Ta may not be quoted."""
    if is_quotable("log_ta", fit.ending):
        if "log_ta" not in fit.estimates:
            return []
        time_name = "log_ta"
        flux_name = "log_fa"
    else:
        time_name = "log_tb"
        flux_name = "log_fb"
    time, time_errors = _to_linear(fit.estimates.get(time_name, Estimate()))
    flux, flux_errors = _to_linear(fit.estimates.get(flux_name, Estimate()))
    label = to_plain_text(
        f"${QUANTITIES[time_name].base_symbol}$, ${QUANTITIES[flux_name].base_symbol}$"
    )
    marker = Points(time, flux, color=ORANGE, marker="D", size=6, label=label)
    error_bars = replace(marker, x_err=time_errors, y_err=flux_errors).build_error_bars()
    return [replace(error_bars, width=1.6, opacity=1.0), marker]


def _to_linear(log_estimate: Estimate) -> tuple[Floats, Floats]:
    """Convert a log10 estimate to a value, shape (1,), and its 68% errors, shape (2, 1)."""
    log_values = [[log_estimate.value], [log_estimate.lo68], [log_estimate.hi68]]
    values = 10 ** np.clip(log_values, -_MAX_LOG_VALUE, _MAX_LOG_VALUE)
    return values[0], np.abs(values[1:] - values[0])


def _build_residual_chart(fit: PlateauFit, time_axis: Axis) -> Chart:
    zero_line = Line(np.array(time_axis.limits), np.zeros(2), width=0.8)
    limit = 1.1 * _MAX_RESIDUAL_SIGMAS
    residual_axis = Axis("residual (σ)", (-limit, limit), ticks=(-3, 0, 3))
    return Chart(time_axis, residual_axis, [zero_line, *_build_residual_points(fit)])


def _build_residual_points(fit: PlateauFit) -> list[Points]:
    """Build the detections' residuals in units of their errors; those in flares are pink."""
    if fit.curve is None or fit.residuals is None:
        return []
    is_detection = ~fit.curve.upper_limit
    time = fit.curve.time[is_detection]
    pulls = fit.residuals.dex[is_detection] / fit.curve.log_flux_err[is_detection]
    clipped_pulls = np.clip(pulls, -_MAX_RESIDUAL_SIGMAS, _MAX_RESIDUAL_SIGMAS)
    clipping_signs = np.sign(pulls - clipped_pulls)
    is_in_flare = fit.residuals.in_flare[is_detection]
    layers = []
    for color, has_color in ((BLACK, ~is_in_flare), (PINK, is_in_flare)):
        for sign, marker in _MARKER_BY_CLIPPING_SIGN.items():
            rows = has_color & (clipping_signs == sign)
            size = DETECTION_MARKER_SIZE + abs(sign)
            layers.append(
                Points(time[rows], clipped_pulls[rows], color=color, marker=marker, size=size)
            )
    return layers
