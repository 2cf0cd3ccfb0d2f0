"""The axes, layers and colours of a chart. Coordinates are in data units; labels may hold LaTeX."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

from grbplateau.utils.typing import Floats, Strings

# The Okabe-Ito palette, whose colours stay distinct under the common colour vision deficiencies.
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
PINK = "#CC79A7"
SKY_BLUE = "#56B4E9"
RED = "#D55E00"
BLACK = "#222222"
GRAY = "#999999"
PALETTE = (BLUE, ORANGE, GREEN, PINK, SKY_BLUE, RED, BLACK)
MAX_NAMED_BURSTS = len(PALETTE)
"""A figure labels its bursts by name if it has at most this many."""

Marker = Literal["o", "s", "D", "v", "^", "x", "P", "*"]
"""matplotlib's codes for circle, square, diamond, two triangles, cross, plus and star."""
LineStyle = Literal["-", "--", ":"]
LegendLocation = Literal["upper left", "upper center", "upper right", "lower left", "lower right"]

_LINE_STYLES: tuple[LineStyle, ...] = ("-", "--", ":")
_ERROR_BAR_WIDTH_POINTS = 0.6
_ERROR_BAR_OPACITY = 0.55
_MIN_LOG_AXIS_SPAN_DEX = 1.05
_SHORT_LOG_AXIS_SPAN_DEX = 2.2
"""A logarithmic axis shorter than this also has major ticks at 3 times each power of ten."""


class Axis(NamedTuple):
    """One axis of a chart.

    Attributes
    ----------
    label
        Its title.
    limits
        Its range in data units, or None to fit the data. A logarithmic axis must have limits.
    is_log
        Whether its scale is logarithmic.
    ticks
        The tick values of a linear axis; empty for automatic ticks.
    """

    label: str
    limits: tuple[float, float] | None = None
    is_log: bool = False
    ticks: tuple[float, ...] = ()

    @classmethod
    def from_log_limits(cls, label: str, log_min: float, log_max: float) -> Self:
        """Create a logarithmic axis that spans at least a decade.

        Parameters
        ----------
        label
            Its title.
        log_min, log_max
            log10 of its limits. A shorter range is widened about its centre.

        Returns
        -------
        Axis
            With limits in data units.
        """
        padding = max(_MIN_LOG_AXIS_SPAN_DEX - (log_max - log_min), 0) / 2
        return cls(label, (10.0 ** (log_min - padding), 10.0 ** (log_max + padding)), is_log=True)

    @property
    def major_tick_mantissas(self) -> tuple[int, ...]:
        """The multiples of each power of ten that a logarithmic axis labels."""
        assert self.limits is not None
        return (1, 3) if np.ptp(np.log10(self.limits)) < _SHORT_LOG_AXIS_SPAN_DEX else (1,)

    def compute_log_ticks(self, mantissas: Sequence[int]) -> Floats:
        """Compute the tick values of a logarithmic axis.

        Parameters
        ----------
        mantissas
            The multiples of each power of ten that get a tick.

        Returns
        -------
        numpy.ndarray
            The values within the limits, in data units.
        """
        assert self.limits is not None
        low, high = self.limits
        powers = 10 ** np.arange(np.floor(np.log10(low)), np.log10(high))
        values = np.outer(powers, mantissas).ravel()
        return np.asarray(values[(low <= values) & (values <= high)])


@dataclass(frozen=True, eq=False)
class Line:
    """A polyline, which a NaN vertex interrupts. Its `width` is in points."""

    x: Floats
    y: Floats
    _: KW_ONLY
    color: str = BLUE
    width: float = 1.4
    linestyle: LineStyle = "-"
    opacity: float = 1.0
    label: str = ""


@dataclass(frozen=True, eq=False)
class Points:
    """Markers with optional error bars.

    Attributes
    ----------
    x, y
        Shape (point_count,).
    x_err, y_err
        Shape (point_count,), or (2, point_count) for the lower and upper errors.
    size
        The marker's diameter, in points.
    burst_names
        Each point's burst, to which the HTML report links it.
    """

    x: Floats
    y: Floats
    _: KW_ONLY
    x_err: Floats | None = None
    y_err: Floats | None = None
    color: str = BLACK
    marker: Marker = "o"
    size: float = 3.5
    label: str = ""
    burst_names: Strings | None = None

    def build_error_bars(self) -> Line:
        """Join all the error bars into one line, which is faster to draw than many.

        Returns
        -------
        Line
            Three vertices for each bar: its two ends and a NaN. Empty if there are no errors.
        """
        vertex_blocks = [np.empty((0, 2))]
        centers = np.column_stack([self.x, self.y]).astype(float)
        for dimension, errors in enumerate((self.x_err, self.y_err)):
            if errors is None:
                continue
            lower_errors, upper_errors = np.broadcast_to(errors, (2, len(centers)))
            vertices = np.repeat(centers[:, None], 3, axis=1)
            vertices[:, 0, dimension] -= lower_errors
            vertices[:, 1, dimension] += upper_errors
            vertices[:, 2] = np.nan
            vertex_blocks.append(vertices.reshape(-1, 2))
        x, y = np.concatenate(vertex_blocks).T
        return Line(
            x, y, color=self.color, width=_ERROR_BAR_WIDTH_POINTS, opacity=_ERROR_BAR_OPACITY
        )


@dataclass(frozen=True, eq=False)
class ShadedArea:
    """The area between the curves `y_low` and `y_high`, such as a credible interval."""

    x: Floats
    y_low: Floats
    y_high: Floats
    _: KW_ONLY
    color: str = SKY_BLUE
    opacity: float = 0.35
    label: str = ""


@dataclass(frozen=True, eq=False)
class TextLabels:
    """Plain texts, each centred at an `offset` (right, up) in points from its coordinates."""

    x: Floats
    y: Floats
    texts: Sequence[str]
    _: KW_ONLY
    color: str = BLACK
    offset: tuple[float, float] = (0, 9)
    label: str = ""


Layer = Points | Line | ShadedArea | TextLabels
"""A layer with a `label` has an entry in the legend."""


class Annotation(NamedTuple):
    """Text in the lower left or lower right corner of a chart."""

    text: str
    alignment: Literal["left", "right"]


@dataclass(frozen=True, eq=False)
class Chart:
    """One panel. Its `layers` are drawn in order, the last on top. Its `title` is plain text."""

    x_axis: Axis
    y_axis: Axis
    layers: Sequence[Layer]
    _: KW_ONLY
    title: str = ""
    legend_location: LegendLocation = "upper right"
    annotation: Annotation | None = None

    @property
    def nonempty_layers(self) -> list[Layer]:
        """The layers that have something to draw."""
        return [layer for layer in self.layers if len(layer.x)]

    @property
    def legend_layers(self) -> list[Layer]:
        """The layers that have an entry in the legend."""
        return [layer for layer in self.nonempty_layers if layer.label]


class SeriesStyle(NamedTuple):
    """The appearance of one of several series. The field names are matplotlib's keywords."""

    color: str
    linestyle: LineStyle


def get_series_style(index: int) -> SeriesStyle:
    """Choose a style that distinguishes a series from the others.

    Parameters
    ----------
    index
        The series' position, from 0.

    Returns
    -------
    SeriesStyle
        The colour cycles through `PALETTE`, and the line style changes after each cycle.
    """
    cycle, color_index = divmod(index, len(PALETTE))
    return SeriesStyle(PALETTE[color_index], _LINE_STYLES[cycle % len(_LINE_STYLES)])
