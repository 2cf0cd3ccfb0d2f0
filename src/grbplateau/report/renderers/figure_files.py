"""Encoding of a figure as PNG and PDF files."""

import io

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image, PngImagePlugin

from grbplateau.version import FORMAT_VERSION, __version__

_SOFTWARE_LABEL = f"grbplateau {__version__}, format_version {FORMAT_VERSION}"
_TRUETYPE_FONT_TYPE = 42
_PNG_PALETTE_SIZE = 64


def encode_figure(stem: str, figure: Figure) -> dict[str, bytes]:
    """Encode a figure as a PNG, and as a PDF with the TrueType fonts that journals require.

    Parameters
    ----------
    stem
        The files' path without its suffix.
    figure
        The figure. Its layout is fixed afterwards.

    Returns
    -------
    dict
        The content of each file, by its path.
    """
    with matplotlib.rc_context({"pdf.fonttype": _TRUETYPE_FONT_TYPE, "pdf.compression": 1}):
        png = _encode_png(figure)
        figure.set_layout_engine("none")  # Reuse the layout that was computed for the PNG.
        return {f"{stem}.png": png, f"{stem}.pdf": _encode_pdf(figure)}


def _encode_png(figure: Figure) -> bytes:
    """Encode with indexed colour, which is a third of the size of RGB and compresses faster."""
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    indexed_image = image.quantize(_PNG_PALETTE_SIZE, Image.Quantize.FASTOCTREE)
    metadata = PngImagePlugin.PngInfo()
    metadata.add_text("Software", _SOFTWARE_LABEL)
    buffer = io.BytesIO()
    indexed_image.save(buffer, "png", pnginfo=metadata, compress_level=3)
    return buffer.getvalue()


def _encode_pdf(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    metadata = {"Creator": _SOFTWARE_LABEL, "CreationDate": None}
    figure.savefig(buffer, format="pdf", metadata=metadata)
    return buffer.getvalue()
