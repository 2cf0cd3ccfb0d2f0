"""Result tables as ECSV, CSV, FITS or LaTeX, each with its format version and provenance."""

import csv
import io
import json
import re
import warnings
from collections.abc import Mapping

from astropy.table import Column, Table

from grbplateau.errors import OutputError
from grbplateau.io.writers.latex import encode_latex_table
from grbplateau.io.writers.plain_values import to_plain_table
from grbplateau.version import FORMAT_VERSION, __version__

_UNSUPPORTED_SUFFIXES = (
    ".gz",
    ".h5",
    ".html",
    ".json",
    ".parquet",
    ".vot",
    ".xls",
    ".xlsx",
    ".xml",
)
"""Suffixes of other formats, under which no program would open an ECSV file."""
_CSV_METADATA_KEYS = ("name", "flux_unit", "flux_kind", "format_version")
_SPREADSHEET_FORMULA = re.compile(r"['=+@\t\r-]")
"""The first characters that a leading apostrophe must escape, so that a cell stays text."""


def build_metadata(provenance: Mapping[str, object] | None = None) -> dict[str, object]:
    """Build the metadata that every result file stores.

    Parameters
    ----------
    provenance
        Settings, seed and input digests.

    Returns
    -------
    dict
        The format version, the package version and `provenance`, in JSON types.
    """
    metadata = {"format_version": FORMAT_VERSION, "grbplateau": __version__, **(provenance or {})}
    return dict(json.loads(json.dumps(metadata, default=str)))


def encode_table(
    table: Table, suffix: str = ".ecsv", provenance: Mapping[str, object] | None = None
) -> bytes:
    """Encode a table as the content of a file.

    Parameters
    ----------
    table
        The table. It is not modified.
    suffix
        The file's suffix: ``.csv``, ``.fits`` or ``.tex``. An unrecognized one gives ECSV.
    provenance
        Settings, seed and input digests, to add to the metadata.

    Returns
    -------
    bytes
        The content.

    Raises
    ------
    OutputError
        If `suffix` belongs to a format that is not supported, such as ``.xlsx``.
    """
    if suffix.lower() in _UNSUPPORTED_SUFFIXES:
        raise OutputError(f"tables are not written as {suffix}; use .ecsv, .csv, .fits or .tex")
    plain_table = to_plain_table(table)
    plain_table.meta.update(build_metadata(provenance))
    encoders = {".csv": _encode_csv, ".fits": _encode_fits, ".tex": encode_latex_table}
    return encoders.get(suffix.lower(), _encode_ecsv)(plain_table)


def _encode_ecsv(table: Table) -> bytes:
    """Write the header with astropy, and rows of unmasked scalars with the csv module.

    That is several times faster. It also quotes all text, so that a name which starts with "#" is
    not read back as a comment.
    """
    buffer = io.StringIO(newline="")
    has_scalar_cells = all(
        type(column) is Column and column.ndim == 1 and column.dtype.kind in "biufU"
        for column in table.itercols()
    )
    if has_scalar_cells:
        table[:0].write(buffer, format="ascii.ecsv")
        writer = csv.writer(
            buffer, delimiter=" ", quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n"
        )
        writer.writerows(zip(*(column.tolist() for column in table.itercols()), strict=True))
    else:
        table.write(buffer, format="ascii.ecsv")
    return buffer.getvalue().encode()


def _encode_csv(table: Table) -> bytes:
    """Write CSV, which has no metadata, with constant columns for the keys that a reader needs."""
    constant_cells = {
        key: table.meta[key]
        for key in _CSV_METADATA_KEYS
        if key in table.meta and key not in table.colnames
    }
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerow([*table.colnames, *constant_cells])
    writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    for row in zip(*(column.tolist() for column in table.itercols()), strict=True):
        writer.writerow(map(_escape_formula, (*row, *constant_cells.values())))
    return buffer.getvalue().encode()


def _escape_formula(cell: object) -> object:
    if isinstance(cell, str) and _SPREADSHEET_FORMULA.match(cell):
        return f"'{cell}"
    return cell


def _encode_fits(table: Table) -> bytes:
    table = table.copy()
    table.meta = {
        key: value if isinstance(value, int | float) else _to_ascii(value)
        for key, value in table.meta.items()
    }
    for column in list(table.itercols()):
        if column.dtype.kind == "U":
            table[column.name] = [_to_ascii(cell) for cell in column.tolist()]
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # Long keywords become HIERARCH cards.
        table.write(buffer, format="fits")
    return buffer.getvalue()


def _to_ascii(value: object) -> str:
    """Convert text, or the JSON of another value, to one line of ASCII as FITS requires."""
    text = value if isinstance(value, str) else json.dumps(value)
    return text.encode("ascii", "backslashreplace").decode().replace("\n", " ")
