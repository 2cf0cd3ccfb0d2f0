"""The renderer that draws a chart on matplotlib axes, to which a user can add more."""

from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import XAxis, YAxis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from grbplateau.errors import InputError
from grbplateau.report.charts.labels import format_power_of_ten
from grbplateau.report.charts.marks import (
    Annotation,
    Axis,
    Chart,
    Layer,
    Line,
    Points,
    ShadedArea,
    TextLabels,
)

_MAX_VECTOR_POINT_COUNT = 3000
"""A layer with more points is rasterized, even in a PDF."""
_ERROR_BAR_VERTICES_PER_POINT = 6
_ANNOTATION_INSET_FRACTION = 0.03
_MAX_SINGLE_COLUMN_LEGEND_SIZE = 6


def create_panels(
    row_count: int = 1, column_count: int = 1, panel_size: tuple[float, float] = (6.4, 4.4)
) -> tuple[Figure, list[Axes]]:
    """Create a figure with a grid of axes, without registering it with pyplot.

    Parameters
    ----------
    row_count, column_count
        The shape of the grid.
    panel_size
        The width and height of each panel, in inches.

    Returns
    -------
    figure : matplotlib.figure.Figure
        With a constrained layout.
    panels : list of matplotlib.axes.Axes
        In row-major order.
    """
    width, height = panel_size
    figure = Figure((width * column_count, height * row_count), dpi=140, layout="constrained")
    return figure, list(figure.subplots(row_count, column_count, squeeze=False).flat)


def draw_chart(chart: Chart, axes: Axes | None = None) -> Figure:
    """Draw a chart on matplotlib axes.

    Parameters
    ----------
    chart
        The chart to draw.
    axes
        The axes to draw on. By default, a new figure is created.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that holds the axes.
    """
    if axes is None:
        _, (axes,) = create_panels()
    elif not isinstance(axes, Axes):
        raise InputError(f"axes must be one matplotlib Axes, got a {type(axes).__name__}")
    for index, layer in enumerate(chart.layers):
        if len(layer.x):
            _draw_layer(axes, layer, zorder=1 + index / len(chart.layers))
    _configure_axis(axes.xaxis, chart.x_axis)
    _configure_axis(axes.yaxis, chart.y_axis)
    if chart.title:
        axes.set_title(chart.title, fontsize=10, loc="left", y=1.0, parse_math=False)
    if chart.legend_layers:
        _draw_legend(axes, chart)
    if chart.annotation:
        _draw_annotation(axes, chart.annotation)
    return cast(Figure, axes.get_figure(root=True))


def _draw_layer(axes: Axes, layer: Layer, zorder: float) -> None:
    label = layer.label or None
    match layer:
        case ShadedArea():
            axes.fill_between(
                layer.x,
                layer.y_low,
                layer.y_high,
                alpha=layer.opacity,
                linewidth=0,
                color=layer.color,
                zorder=zorder,
                label=label,
            )
        case Line():
            axes.plot(
                layer.x,
                layer.y,
                linestyle=layer.linestyle,
                linewidth=layer.width,
                alpha=layer.opacity,
                rasterized=len(layer.x) > _ERROR_BAR_VERTICES_PER_POINT * _MAX_VECTOR_POINT_COUNT,
                color=layer.color,
                zorder=zorder,
                label=label,
            )
        case Points():
            error_bars = layer.build_error_bars()
            if len(error_bars.x):
                _draw_layer(axes, error_bars, zorder)
            axes.plot(
                layer.x,
                layer.y,
                layer.marker,
                markersize=layer.size,
                markeredgewidth=1.0 if layer.marker == "x" else 0.0,
                rasterized=len(layer.x) > _MAX_VECTOR_POINT_COUNT,
                color=layer.color,
                zorder=zorder,
                label=label,
            )
        case TextLabels():
            for text, x, y in zip(layer.texts, layer.x, layer.y, strict=True):
                axes.annotate(
                    text,
                    (x, y),
                    layer.offset,
                    textcoords="offset points",
                    horizontalalignment="center",
                    verticalalignment="center",
                    fontsize=8,
                    parse_math=False,
                    color=layer.color,
                    zorder=zorder,
                )


def _configure_axis(matplotlib_axis: XAxis | YAxis, axis: Axis) -> None:
    """Set the scale, limits, ticks and label of a matplotlib axis."""
    settings = {"scale": "log" if axis.is_log else None, "lim": axis.limits, "ticks": axis.ticks}
    matplotlib_axis.axes.set(
        **{matplotlib_axis.axis_name + key: value for key, value in settings.items() if value}
    )
    matplotlib_axis.set_label_text(axis.label)
    matplotlib_axis.set_tick_params(which="both", direction="in")
    if axis.is_log:
        formatter = FuncFormatter(lambda value, _: format_power_of_ten(value))
        matplotlib_axis.set_major_locator(LogLocator(subs=axis.major_tick_mantissas, numticks=12))
        matplotlib_axis.set_major_formatter(formatter)
        matplotlib_axis.set_minor_locator(LogLocator(subs=np.arange(2, 10).tolist(), numticks=20))
        matplotlib_axis.set_minor_formatter(NullFormatter())


def _draw_legend(axes: Axes, chart: Chart) -> None:
    is_long = len(chart.legend_layers) > _MAX_SINGLE_COLUMN_LEGEND_SIZE
    axes.legend(
        loc=chart.legend_location,
        fontsize=8,
        frameon=False,
        ncols=2 if is_long and chart.legend_location == "upper left" else 1,
        handlelength=1.6,
        labelspacing=0.3,
    )


def _draw_annotation(axes: Axes, annotation: Annotation) -> None:
    inset = _ANNOTATION_INSET_FRACTION
    axes.text(
        inset if annotation.alignment == "left" else 1 - inset,
        inset,
        annotation.text,
        transform=axes.transAxes,
        horizontalalignment=annotation.alignment,
        verticalalignment="bottom",
        fontsize=9,
    )
