"""Reading a file's bytes, and decoding them to text."""

import gzip
import zlib
from pathlib import Path

from bs4.dammit import UnicodeDammit

from grbplateau.errors import InputError

BYTES_PER_MB = 2**20
MAX_BYTES = 250 * BYTES_PER_MB
"""The size limit of a file, before and after decompression: about three million light-curve rows."""
SNIFF_LENGTH = 20_000
"""The number of leading characters from which a file's format is detected."""


def read_bytes(path: Path) -> bytes:
    """Read a file of at most `MAX_BYTES`.

    Parameters
    ----------
    path
        The file. It is decompressed if its suffix is ``.gz``.

    Returns
    -------
    bytes
        Its content.
    """
    size_limit = f"the limit of {MAX_BYTES // BYTES_PER_MB} MB"
    try:
        path = path.expanduser()
        if path.exists() and not path.is_file():
            raise InputError("is not a file")
        size = path.stat().st_size
        if size > MAX_BYTES:
            raise InputError(f"is {size / BYTES_PER_MB:.0f} MB, over {size_limit}")
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot be read: {getattr(error, 'strerror', None) or error}") from error
    if len(content) > MAX_BYTES:
        raise InputError(f"decompresses to over {size_limit}")
    return content


def to_text(content: bytes) -> str:
    """Decode a text file.

    Parameters
    ----------
    content
        UTF-8, UTF-16 with a byte-order mark, or Windows-1252.

    Returns
    -------
    str
        The text, with line feeds as line endings and plain spaces for no-break spaces.
    """
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text[:SNIFF_LENGTH]:
        raise InputError(
            "is not text, FITS or a workbook; save it as CSV, or name it .gz if it is compressed"
        )
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\N{NO-BREAK SPACE}", " ")
