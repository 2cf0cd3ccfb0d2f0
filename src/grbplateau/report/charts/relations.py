"""Charts of fitted relations. A plane is projected edge-on."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from grbplateau.core.fit_status import FitStatus
from grbplateau.core.quantities import get_symbol
from grbplateau.relations import RelationFit
from grbplateau.report.charts.labels import format_unit_suffix, strip_math_delimiters
from grbplateau.report.charts.marks import (
    RED,
    Annotation,
    Axis,
    Chart,
    Layer,
    Line,
    Marker,
    Points,
    ShadedArea,
    TextLabels,
    get_series_style,
)
from grbplateau.stats.estimates import Estimate, format_estimates
from grbplateau.utils.typing import Bools, Floats

_MAX_NAMED_OUTLIERS = 10
_SAMPLE_MARKERS: tuple[Marker, ...] = ("o", "s", "D", "^", "v")
_ANNOTATION_LINE_LENGTH = 32
_LINE_EXTENSION_DEX = 0.2
_X_MARGIN_DEX = 0.1
_Y_MARGIN_FRACTION = 0.15
_LEGEND_ROW_FRACTION = 0.08
"""The height that each sample's legend entry adds above the data, as a fraction of their range."""


def build_relation_chart(fit: RelationFit) -> Chart:
    """Build the chart of one relation, with its coefficients and the names of its outliers.

    Parameters
    ----------
    fit
        The fitted relation.

    Returns
    -------
    Chart
        The response, corrected for any redshift trend, against the combined predictors.
    """
    projection = _EdgeOnProjection(fit)
    is_outlier = np.isin(fit.sample.name, fit.outliers)
    line = projection.build_line(fit)
    scatter = fit.estimates["sigma_int"].value
    scatter_label = rf"$\pm {get_symbol('sigma_int')}$"
    line_label = "relation"
    if fit.likelihood_config.flux_limit is not None:
        line_label += ", corrected for the flux limit"
    sample_label = strip_math_delimiters(f"{len(fit.sample)} bursts, {fit.distances} distances")
    outliers = projection.build_points(fit, is_outlier)
    layers: list[Layer] = [
        ShadedArea(line.x, line.y - scatter, line.y + scatter, label=scatter_label),
        replace(line, label=line_label),
        replace(projection.build_points(fit, ~is_outlier), label=sample_label),
        replace(outliers, color=RED, label="probable outliers"),
    ]
    if is_outlier.sum() <= _MAX_NAMED_OUTLIERS:
        names = [name.removeprefix("GRB") for name in fit.sample.name[is_outlier].tolist()]
        layers.append(TextLabels(outliers.x, outliers.y, names))

    x_axis, y_axis = projection.build_axes(layers, top_margin=_Y_MARGIN_FRACTION)
    # The legend and the coefficients go in the two corners that the line does not cross.
    is_decreasing = line.y[-1] < line.y[0]
    return Chart(
        x_axis,
        y_axis,
        layers,
        legend_location="upper right" if is_decreasing else "upper left",
        annotation=Annotation(_format_coefficients(fit), "left" if is_decreasing else "right"),
    )


def _format_coefficients(fit: RelationFit) -> str:
    """List the coefficients, one on each line, or give the reason why the fit measures none."""
    if fit.status == FitStatus.POOR_FIT:
        return textwrap.fill(f"Not a measurement: {fit.reason}", _ANNOTATION_LINE_LENGTH)
    return "\n".join(
        f"${format_estimates({get_symbol(name): estimate}, 2)}$"
        for name, estimate in fit.estimates.items()
    )


def build_relations_chart(fits: Mapping[str, RelationFit]) -> Chart:
    """Build the chart of one relation fitted to several samples.

    Parameters
    ----------
    fits
        The fits by their legend labels. The first one sets the projection.

    Returns
    -------
    Chart
        Each sample's points and line, moved along its redshift trend to the pooled mean redshift.
    """
    reference_label, reference_fit = next(iter(fits.items()))
    log_dilations = np.concatenate([fit.sample.log_dilation for fit in fits.values()])
    projection = _EdgeOnProjection(reference_fit, float(log_dilations.mean()))
    layers: list[Layer] = []
    for index, (label, fit) in enumerate(fits.items()):
        style = get_series_style(index)
        marker = _SAMPLE_MARKERS[index % len(_SAMPLE_MARKERS)]
        legend_label = strip_math_delimiters(f"{label} ({len(fit.sample)}): {_format_slopes(fit)}")
        points = projection.build_points(fit)
        line = projection.build_line(fit)
        layers.append(replace(points, color=style.color, marker=marker, label=legend_label))
        layers.append(replace(line, color=style.color, linestyle=style.linestyle))
    top_margin = _Y_MARGIN_FRACTION + _LEGEND_ROW_FRACTION * len(fits)
    x_axis, y_axis = projection.build_axes(layers, top_margin=top_margin)
    title = f"projected with the slopes of {reference_label}" if projection.is_plane else ""
    return Chart(x_axis, y_axis, layers, legend_location="upper center", title=title)


def _format_slopes(fit: RelationFit) -> str:
    if fit.status == FitStatus.POOR_FIT:
        return "poor fit"
    return format_estimates({slope: fit.estimates[slope] for slope in fit.relation.predictors}, 2)


@dataclass(frozen=True)
class _EdgeOnProjection:
    """Coordinates in which a fit is a line: its combined predictors and its detrended response.

    Attributes
    ----------
    reference_fit
        Its slopes weight the predictors of a plane.
    log_dilation
        The log10(1 + z) to which each sample is moved along its redshift trend.
    """

    reference_fit: RelationFit
    log_dilation: float = 0.0

    @property
    def is_plane(self) -> bool:
        """Whether the relation has more than one predictor."""
        return self.reference_fit.dim > 2

    def build_points(self, fit: RelationFit, rows: Bools | slice = slice(None)) -> Points:
        """Project a fit's bursts.

        Parameters
        ----------
        fit
            A fit of the same relation as `reference_fit`.
        rows
            Selects the bursts; by default, all.

        Returns
        -------
        Points
            With the predictors' errors added in quadrature.
        """
        x_terms = []
        x_error_terms = []
        for slope, variable in self.reference_fit.relation.predictors.items():
            weight = self.reference_fit.estimates[slope].value if self.is_plane else 1
            x_terms.append(weight * fit.bursts[variable.name].value)
            x_error_terms.append(weight * fit.bursts[f"{variable.name}_err"].value)
        return Points(
            np.sum(x_terms, axis=0)[rows],
            self._compute_detrended_response(fit)[rows],
            x_err=np.linalg.norm(x_error_terms, axis=0)[rows],
            y_err=fit.bursts[f"{fit.relation.response.name}_err"].value[rows],
            burst_names=fit.sample.name[rows],
        )

    def _compute_detrended_response(self, fit: RelationFit) -> Floats:
        response = fit.bursts[fit.relation.response.name].value
        trend = fit.bursts["evolution"].value
        trend_slope = fit.estimates.get("k", Estimate(0.0)).value
        log_dilation_offset = fit.sample.log_dilation.mean() - self.log_dilation
        return np.asarray(response - (trend - trend.mean()) - trend_slope * log_dilation_offset)

    def build_line(self, fit: RelationFit) -> Line:
        """Project a fitted relation.

        Parameters
        ----------
        fit
            A fit of the same relation as `reference_fit`.

        Returns
        -------
        Line
            The least-squares line through the responses that `fit` predicts for its bursts.
        """
        points = self.build_points(fit)
        predicted_response = points.y - fit.bursts["residual"].value
        polynomial = np.polynomial.Polynomial.fit(points.x, predicted_response, 1)
        x = np.array([points.x.min() - _LINE_EXTENSION_DEX, points.x.max() + _LINE_EXTENSION_DEX])
        return Line(x, polynomial(x))

    def build_axes(self, layers: Sequence[Layer], top_margin: float) -> tuple[Axis, Axis]:
        """Build axes that enclose the projected points and lines.

        Parameters
        ----------
        layers
            The chart's layers.
        top_margin
            Space for the legend above the data, as a fraction of their range.

        Returns
        -------
        x_axis, y_axis : Axis
            Linear axes of log10 values.
        """
        data_layers = [layer for layer in layers if isinstance(layer, Points | Line)]
        x = np.concatenate([layer.x for layer in data_layers])
        y = np.concatenate([layer.y for layer in data_layers])
        x_limits = (x.min() - _X_MARGIN_DEX, x.max() + _X_MARGIN_DEX)
        y_limits = (y.min() - _Y_MARGIN_FRACTION * np.ptp(y), y.max() + top_margin * np.ptp(y))
        return Axis(self._format_x_label(), x_limits), Axis(self._format_y_label(), y_limits)

    def _format_x_label(self) -> str:
        terms = []
        for slope, variable in self.reference_fit.relation.predictors.items():
            coefficient = get_symbol(slope) if self.is_plane else ""
            unit_suffix = format_unit_suffix(variable.unit)
            terms.append(rf"${coefficient}\, \log_{{10}} {variable.symbol}${unit_suffix}")
        return " + ".join(terms)

    def _format_y_label(self) -> str:
        response = self.reference_fit.relation.response
        label = rf"$\log_{{10}} {response.symbol}${format_unit_suffix(response.unit)}"
        if "k" not in self.reference_fit.draws:
            return label
        if self.log_dilation:
            return f"{label}, at $z = {10**self.log_dilation - 1:.1f}$"
        return f"{label}, minus its trend in $z$"
