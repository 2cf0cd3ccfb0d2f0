"""The renderer that draws a chart without matplotlib axes, for the figure of each burst of a run.

Axes create objects for every tick, and take several times as long as a plateau fit.
All lengths are in points.
"""

from typing import NamedTuple, override

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.transforms import Bbox

from grbplateau.report.charts.labels import format_power_of_ten
from grbplateau.report.charts.marks import BLACK, Axis, Chart, Layer, Points, ShadedArea
from grbplateau.report.renderers.painter import SMALL_FONT_SIZE, Painter, measure_text_width
from grbplateau.utils.typing import Floats

_X = 0
_Y = 1
_FONT_SIZE = 10.0
_FRAME_WIDTH = 0.8
_MINOR_TICK_WIDTH = 0.6
_TICK_LENGTH = 4.0
_PADDING = 4.0
_X_LABEL_OFFSET = 24.0
_Y_LABEL_OFFSET = 47.0
_LEGEND_KEY_WIDTH = 14.0
_LEGEND_KEY_HALF_HEIGHT = 3.0
_LEGEND_ROW_HEIGHT = 11.0
_MAX_TICK_LABEL_COUNT = 13
_MAX_OVERSHOOT = 10
"""Coordinates are clipped to this many axis lengths from the origin of the panel."""


class PanelBox(NamedTuple):
    """The position and size of a panel in its figure, in points."""

    left: float
    bottom: float
    width: float
    height: float


class ChartArtist(Artist):
    """One matplotlib artist that draws a whole chart.

    Parameters
    ----------
    chart
        Both of its axes must have limits. Its text must be plain, and its legend is upper right.
    box
        The panel's frame.
    show_x_labels
        Whether the x axis has tick labels and a title.
    """

    def __init__(self, chart: Chart, box: PanelBox, *, show_x_labels: bool = True) -> None:
        super().__init__()
        self._chart = chart
        self._box = Bbox.from_bounds(*box)
        self._show_x_labels = show_x_labels

    @override
    def draw(self, renderer: RendererBase) -> None:
        clipped_painter = Painter(renderer, self._box)
        for layer in self._chart.nonempty_layers:
            self._draw_layer(clipped_painter, layer)

        painter = Painter(renderer)
        painter.draw_line(self._box.corners()[[0, 1, 3, 2, 0]], BLACK, _FRAME_WIDTH)
        self._draw_ticks(painter, _X)
        if self._show_x_labels:
            self._draw_x_labels(painter)
        self._draw_ticks(painter, _Y)
        self._draw_y_labels(painter)
        title_position = (self._box.x0, self._box.y1 + 2 * _PADDING)
        painter.draw_text(self._chart.title, title_position, _FONT_SIZE, alignment=0)
        self._draw_legend(painter)

    def _get_axis(self, dimension: int) -> Axis:
        return self._chart.x_axis if dimension == _X else self._chart.y_axis

    def _transform_values(self, dimension: int, values: Floats) -> Floats:
        """Convert data values along one dimension to figure coordinates."""
        axis = self._get_axis(dimension)
        values = np.asarray(values, float)
        limits = np.array(axis.limits)
        if axis.is_log:
            values = np.log10(np.maximum(values, limits[0] / 2))  # An error bar may cross zero.
            limits = np.log10(limits)
        fractions = np.clip((values - limits[0]) / np.ptp(limits), -_MAX_OVERSHOOT, _MAX_OVERSHOOT)
        return np.asarray(self._box.min[dimension] + fractions * self._box.size[dimension])

    def _transform_vertices(self, x: Floats, y: Floats) -> Floats:
        return np.column_stack([self._transform_values(_X, x), self._transform_values(_Y, y)])

    def _draw_layer(self, painter: Painter, layer: Layer) -> None:
        if isinstance(layer, ShadedArea):
            outline_x = np.concatenate([layer.x, layer.x[::-1]])
            outline_y = np.concatenate([layer.y_low, layer.y_high[::-1]])
            painter.draw_layer(layer, self._transform_vertices(outline_x, outline_y))
            return
        if isinstance(layer, Points):
            error_bars = layer.build_error_bars()
            if len(error_bars.x):
                self._draw_layer(painter, error_bars)
        painter.draw_layer(layer, self._transform_vertices(layer.x, layer.y))

    def _draw_ticks(self, painter: Painter, dimension: int) -> None:
        axis = self._get_axis(dimension)
        minor_ticks = axis.compute_log_ticks(range(2, 10)) if axis.is_log else np.empty(0)
        edge = self._box.y0 if dimension == _X else self._box.x0
        for ticks, length, width in (
            (_compute_major_ticks(axis), _TICK_LENGTH, _FRAME_WIDTH),
            (minor_ticks, _TICK_LENGTH / 2, _MINOR_TICK_WIDTH),
        ):
            parallel = np.repeat(self._transform_values(dimension, ticks), 3)
            normal = np.tile([edge, edge + length, np.nan], len(ticks))
            columns = [parallel, normal] if dimension == _X else [normal, parallel]
            painter.draw_line(np.column_stack(columns), BLACK, width)

    def _compute_tick_labels(self, dimension: int) -> list[tuple[float, str]]:
        """Compute the figure coordinate and the text of each tick label."""
        axis = self._get_axis(dimension)
        ticks = _compute_major_ticks(axis)
        ticks = ticks[:: 1 + len(ticks) // _MAX_TICK_LABEL_COUNT]
        if axis.is_log:
            texts = [format_power_of_ten(tick) for tick in ticks]
        else:
            texts = [f"{tick:g}".replace("-", "−") for tick in ticks]
        return list(zip(self._transform_values(dimension, ticks).tolist(), texts, strict=True))

    def _draw_x_labels(self, painter: Painter) -> None:
        box = self._box
        for x, text in self._compute_tick_labels(_X):
            painter.draw_text(text, (x, box.y0 - _FONT_SIZE), _FONT_SIZE)
        position = (box.x0 + box.width / 2, box.y0 - _X_LABEL_OFFSET)
        painter.draw_text(self._chart.x_axis.label, position, _FONT_SIZE)

    def _draw_y_labels(self, painter: Painter) -> None:
        box = self._box
        for y, text in self._compute_tick_labels(_Y):
            painter.draw_text(text, (box.x0 - _PADDING, y), _FONT_SIZE, alignment=1)
        position = (box.x0 - _Y_LABEL_OFFSET, box.y0 + box.height / 2)
        painter.draw_text(self._chart.y_axis.label, position, _FONT_SIZE, is_vertical=True)

    def _draw_legend(self, painter: Painter) -> None:
        layers = self._chart.legend_layers
        text_widths = [measure_text_width(layer.label, SMALL_FONT_SIZE) for layer in layers]
        key_left = self._box.x1 - max(text_widths, default=0) - _LEGEND_KEY_WIDTH - 3 * _PADDING
        text_left = key_left + _LEGEND_KEY_WIDTH + _PADDING
        for row, layer in enumerate(layers, 1):
            y = self._box.y1 - _PADDING - row * _LEGEND_ROW_HEIGHT
            painter.draw_layer(layer, _compute_legend_key_vertices(layer, key_left, y))
            painter.draw_text(layer.label, (text_left, y), SMALL_FONT_SIZE, alignment=0)


def _compute_major_ticks(axis: Axis) -> Floats:
    if axis.is_log:
        return axis.compute_log_ticks(axis.major_tick_mantissas)
    return np.array(axis.ticks)


def _compute_legend_key_vertices(layer: Layer, left: float, y: float) -> Floats:
    """Compute the vertices of a legend's sample marker, rectangle or line."""
    right = left + _LEGEND_KEY_WIDTH
    if isinstance(layer, Points):
        return np.array([(left + _LEGEND_KEY_WIDTH / 2, y)])
    if isinstance(layer, ShadedArea):
        bottom = y - _LEGEND_KEY_HALF_HEIGHT
        top = y + _LEGEND_KEY_HALF_HEIGHT
        return np.array([(left, bottom), (right, bottom), (right, top), (left, top)])
    return np.array([(left, y), (right, y)])
