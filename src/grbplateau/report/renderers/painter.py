"""Drawing primitives on a matplotlib backend. All coordinates and lengths are in points."""

from functools import cache, lru_cache
from typing import NamedTuple, cast

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.textpath import TextPath, text_to_path
from matplotlib.transforms import Affine2D, Bbox
from numpy.typing import ArrayLike

from grbplateau.report.charts.marks import (
    BLACK,
    Layer,
    Line,
    LineStyle,
    Points,
    ShadedArea,
    TextLabels,
)
from grbplateau.utils.typing import Floats

SMALL_FONT_SIZE = 8.0
_DASH_PATTERNS = {"--": (3.7, 1.6), ":": (1.0, 1.65)}
"""Dash and gap lengths, in line widths."""
_GLYPH_FLATTENING_SIZE = 16.0
"""The font size at which glyphs become polygons. Their error is a fraction of a point at it."""
_TEXT_CENTER_HEIGHT = 0.35
"""The height of the centre of a line of text above its baseline, as a fraction of the font size."""
_QUARTER_TURN = np.array([[0, 1], [-1, 0]])


class Painter:
    """Draws layers, lines and text on a backend's renderer.

    Parameters
    ----------
    renderer
        The renderer that matplotlib passes to `Artist.draw`.
    clip_box
        Nothing is drawn outside this box, if it is given.
    """

    def __init__(self, renderer: RendererBase, clip_box: Bbox | None = None) -> None:
        self._renderer = renderer
        self._to_pixels = Affine2D().scale(cast(float, renderer.points_to_pixels(1.0)))
        self._clip_box = None if clip_box is None else clip_box.transformed(self._to_pixels)

    def draw_layer(self, layer: Layer, vertices: Floats) -> None:
        """Draw in a layer's style, without error bars.

        Parameters
        ----------
        layer
            Supplies the style. Its own coordinates are not used.
        vertices
            Shape (vertex_count, 2). For a `ShadedArea`, the outline of its polygon.
        """
        match layer:
            case Line():
                self.draw_line(vertices, layer.color, layer.width, layer.opacity, layer.linestyle)
            case ShadedArea():
                context = self._create_context(layer.color, 0, layer.opacity)
                fill_color = to_rgba(layer.color, layer.opacity)
                self._renderer.draw_path(context, _to_path(vertices), self._to_pixels, fill_color)
            case Points():
                self._draw_markers(layer, vertices)
            case TextLabels():
                for text, position in zip(layer.texts, vertices + layer.offset, strict=True):
                    self.draw_text(text, position, SMALL_FONT_SIZE, color=layer.color)

    def draw_line(
        self,
        vertices: Floats,
        color: str,
        width: float,
        opacity: float = 1.0,
        linestyle: LineStyle = "-",
    ) -> None:
        """Draw a polyline.

        Parameters
        ----------
        vertices
            Shape (vertex_count, 2). A NaN vertex interrupts the line.
        color, width, opacity, linestyle
            As in `Line`.
        """
        context = self._create_context(color, width, opacity)
        if linestyle in _DASH_PATTERNS:
            context.set_dashes(0, [width * length for length in _DASH_PATTERNS[linestyle]])
        self._renderer.draw_path(context, _to_path(vertices), self._to_pixels)

    def draw_text(
        self,
        text: str,
        position: tuple[float, float] | Floats,
        font_size: float,
        *,
        alignment: float = 0.5,
        is_vertical: bool = False,
        color: str = BLACK,
    ) -> None:
        """Draw plain text as filled outlines, so that a PDF needs no embedded font.

        Parameters
        ----------
        text
            One line.
        position
            The anchor, on the text's centre line.
        font_size
            In points.
        alignment
            The fraction of the text's width before the anchor: 0 aligns left and 1 right.
        is_vertical
            Whether the text reads upwards.
        color
            Any matplotlib colour.
        """
        if not text.strip():
            return
        outline = _build_text_outline(text)
        anchor = np.array([alignment * outline.width, _TEXT_CENTER_HEIGHT])
        vertices = (outline.path.vertices - anchor) * font_size
        if is_vertical:
            vertices = vertices @ _QUARTER_TURN
        context = self._create_context(color, 0)
        context.set_snap(False)
        path = _to_path(vertices + position, outline.path.codes)
        self._renderer.draw_path(context, path, self._to_pixels, to_rgba(color))

    def _draw_markers(self, points: Points, centers: Floats) -> None:
        marker = MarkerStyle(points.marker)
        marker_transform = marker.get_transform() + Affine2D().scale(points.size) + self._to_pixels
        edge_width = 0.0 if marker.is_filled() else 1.0
        self._renderer.draw_markers(
            self._create_context(points.color, edge_width),
            marker.get_path(),
            marker_transform,
            _to_path(centers),
            self._to_pixels,
            to_rgba(points.color),
        )

    def _create_context(
        self, color: str, line_width: float, opacity: float = 1.0
    ) -> GraphicsContextBase:
        context = self._renderer.new_gc()
        context.set_foreground(to_rgba(color, opacity), isRGBA=True)
        context.set_linewidth(line_width)
        context.set_clip_rectangle(self._clip_box)
        return context


def measure_text_width(text: str, font_size: float) -> float:
    """Measure text as `Painter.draw_text` draws it.

    Parameters
    ----------
    text
        One line of plain text.
    font_size
        In points.

    Returns
    -------
    float
        The width in points.
    """
    return font_size * _build_text_outline(text).width


def _to_path(vertices: Floats, codes: ArrayLike | None = None) -> Path:
    """Create a path rounded to 0.01 points, which halves the size of a PDF."""
    return Path(np.round(vertices, 2), codes)


class _Outline(NamedTuple):
    """The polygons of some text at font size 1, and its advance width."""

    path: Path
    width: float


@lru_cache(512)
def _build_text_outline(text: str) -> _Outline:
    glyph_paths = []
    width = 0.0
    for character in text:
        glyph = _build_glyph_outline(character)
        glyph_paths.append(Path(glyph.path.vertices + np.array([width, 0]), glyph.path.codes))
        width += glyph.width
    return _Outline(Path.make_compound_path(*glyph_paths), width)


@cache
def _build_glyph_outline(character: str) -> _Outline:
    """Flatten a glyph's curves to polygons, whose error is below print resolution."""
    font = FontProperties(size=_GLYPH_FLATTENING_SIZE)
    # matplotlib measures the inked extent, so the advance is measured between two other glyphs.
    advance = text_to_path.get_text_width_height_descent(f"l{character}l", font, ismath=False)[0]
    advance -= text_to_path.get_text_width_height_descent("ll", font, ismath=False)[0]
    polygons = TextPath((0, 0), character, prop=font).to_polygons() if character.strip() else []
    paths = [
        Path(np.asarray(polygon) / _GLYPH_FLATTENING_SIZE, closed=True) for polygon in polygons
    ]
    return _Outline(Path.make_compound_path(*paths), advance / _GLYPH_FLATTENING_SIZE)
