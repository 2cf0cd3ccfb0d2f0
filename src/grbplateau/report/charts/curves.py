"""Charts of a light curve and of its reconstruction."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from astropy import units as u
from astropy.table import Table

from grbplateau.core.lightcurve import LN10, RATE_UNIT, LightCurve, format_flux_unit
from grbplateau.core.quantities import format_latex_unit
from grbplateau.reconstruction import Reconstruction
from grbplateau.report.charts.marks import (
    BLACK,
    GRAY,
    ORANGE,
    SKY_BLUE,
    Axis,
    Chart,
    Layer,
    Points,
    ShadedArea,
)
from grbplateau.report.latex import to_plain_text
from grbplateau.utils.typing import Bools, Floats

DETECTION_MARKER_SIZE = 2.0
"""In points."""
START_MARGIN_DEX = 0.15
"""The time axis starts this long before the first point."""
_END_MARGIN_DEX = 0.2
_FLUX_MARGIN_DEX = 0.5
_MAX_TITLE_LENGTH = 80
_MAX_NAME_LENGTH = 30


def build_lightcurve_chart(
    curve: LightCurve,
    title: str,
    background_layers: Sequence[Layer] = (),
    is_fitted: Bools | None = None,
) -> Chart:
    """Build the chart of a curve's detections, with their bins and errors, and its upper limits.

    Parameters
    ----------
    curve
        The light curve, which may be empty.
    title
        Plain text.
    background_layers
        Drawn under the data.
    is_fitted
        Shape (len(curve),). Detections that are False are grey. By default, none is.

    Returns
    -------
    Chart
        With logarithmic axes of time in s and flux in the curve's unit.
    """
    if is_fitted is None:
        is_fitted = np.ones(len(curve), dtype=bool)
    is_limit = curve.upper_limit
    layers = [
        *background_layers,
        _build_detection_points(curve, ~is_fitted, GRAY, "not fitted"),
        _build_detection_points(curve, is_fitted, BLACK),
        Points(
            curve.time[is_limit],
            curve.flux[is_limit],
            color=GRAY,
            marker="v",
            size=5,
            label="upper limit",
        ),
    ]
    log_t = curve.log_time if len(curve) else np.zeros(1)
    log_flux = curve.log_flux if len(curve) else np.zeros(1)
    time_axis = Axis.from_log_limits(
        "time since trigger (s)", log_t[0] - START_MARGIN_DEX, log_t[-1] + _END_MARGIN_DEX
    )
    flux_axis = Axis.from_log_limits(
        _format_flux_label(curve),
        log_flux.min() - _FLUX_MARGIN_DEX,
        log_flux.max() + _FLUX_MARGIN_DEX,
    )
    return Chart(time_axis, flux_axis, layers, title=title[:_MAX_TITLE_LENGTH])


def _build_detection_points(curve: LightCurve, mask: Bools, color: str, label: str = "") -> Points:
    rows = mask & curve.detected
    time_errors = np.array([curve.time - curve.time_lo, curve.time_hi - curve.time])
    flux_errors = np.array([curve.flux_err_lo, curve.flux_err_hi])
    return Points(
        curve.time[rows],
        curve.flux[rows],
        x_err=time_errors[:, rows],
        y_err=flux_errors[:, rows],
        color=color,
        size=DETECTION_MARKER_SIZE,
        label=label,
    )


def _format_flux_label(curve: LightCurve) -> str:
    """Label the flux axis in plain text, such as ``unabsorbed flux (erg cm⁻² s⁻¹)``."""
    if curve.unit == RATE_UNIT:
        label = "rate (count s⁻¹)"
    else:
        quantity = "flux density" if curve.unit.is_equivalent(u.Jy) else "flux"
        unit = to_plain_text(format_latex_unit(format_flux_unit(curve.unit)))
        label = f"{quantity} ({unit})"
    return label if curve.flux_kind == "unknown" else f"{curve.flux_kind} {label}"


def build_reconstructed_points(
    log_t: Floats, log_flux: Floats, log_flux_err: Floats, label: str = ""
) -> Points:
    """Build the layer of the points that a gap model added.

    Parameters
    ----------
    log_t, log_flux, log_flux_err
        log10 of their times in s and of their fluxes, and their errors in dex. Shape (point_count,).
    label
        The legend entry.

    Returns
    -------
    Points
        In linear units, with asymmetric errors.
    """
    flux = 10**log_flux
    flux_errors = flux * np.abs(np.expm1(LN10 * np.array([-log_flux_err, log_flux_err])))
    return Points(10**log_t, flux, y_err=flux_errors, color=ORANGE, marker="x", label=label)


def build_interval_area(
    intervals: Table, level: Literal[68, 95], color: str, opacity: float, label: str = ""
) -> ShadedArea:
    """Build the layer of a reconstruction's predictive interval.

    Parameters
    ----------
    intervals
        The table `Reconstruction.band`.
    level
        The interval's nominal coverage, in per cent.
    color, opacity, label
        As in `ShadedArea`.

    Returns
    -------
    ShadedArea
        Flux against time in s.
    """
    return ShadedArea(
        intervals["time"].value,
        intervals[f"flux_lo{level}"].value,
        intervals[f"flux_hi{level}"].value,
        color=color,
        opacity=opacity,
        label=label,
    )


def build_reconstruction_chart(reconstruction: Reconstruction) -> Chart:
    """Build the chart of a curve with a gap model's intervals and added points.

    Parameters
    ----------
    reconstruction
        The result of `reconstruct`.

    Returns
    -------
    Chart
        Titled with the burst, the model and any published recipe.
    """
    curve = reconstruction.observed
    title = f"{curve.name[:_MAX_NAME_LENGTH]}: filled by {reconstruction.model}"
    if reconstruction.recipe == "published":
        title += ", as published"
    added = reconstruction.added
    layers: list[Layer] = [
        build_interval_area(reconstruction.band, 95, SKY_BLUE, 0.3, "95% and 68%"),
        build_interval_area(reconstruction.band, 68, SKY_BLUE, 0.5),
        build_reconstructed_points(
            added.log_t, added.log_flux, added.log_flux_err, "added, not measured"
        ),
    ]
    return build_lightcurve_chart(curve.select_afterglow(), title, layers)
