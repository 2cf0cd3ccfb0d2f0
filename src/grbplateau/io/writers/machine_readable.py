"""The machine-readable table format of the AAS journals.

astropy's writer is not used: for these tables it gives byte ranges that do not match its own rows.
"""

import numpy as np
from astropy.table import Column, Table

from grbplateau.utils.typing import AnyArray
from grbplateau.version import FORMAT_VERSION, __version__

_EXPLANATION_BY_SUFFIX = {
    "_err": "one-sigma error of",
    "_lo68": "lower end of the 68% interval of",
    "_hi68": "upper end of the 68% interval of",
    "_lo95": "lower end of the 95% interval of",
    "_hi95": "upper end of the 95% interval of",
    "_source": "source of",
}
_DECIMAL_COUNT = 4
_MIN_FIXED_POINT_VALUE = 1e-2
"""A column whose values are all smaller is written in exponential notation."""
_LINE_WIDTH = 80


def encode_machine_readable_table(table: Table, title: str) -> bytes:
    """Encode a table as a fixed-width file with a byte-by-byte description.

    Parameters
    ----------
    table
        The table. Its units and column descriptions go into the header.
    title
        The table's title. The paper's title and authors are left blank for the user.

    Returns
    -------
    bytes
        ASCII text, in which a missing value is blank.
    """
    separator = "-" * _LINE_WIDTH
    lines = [
        "Title:",
        "Authors:",
        f"Table: {title} (grbplateau {__version__}, format_version {FORMAT_VERSION})",
        "=" * _LINE_WIDTH,
        "Byte-by-byte Description of file: catalog.mrt",
        separator,
        "   Bytes   Format Units       Label                      Explanations",
        separator,
    ]
    padded_columns = []
    first_byte = 1
    for column in table.itercols():
        fortran_type, cells = _format_cells(np.asarray(column))
        width = max([1, *map(len, cells)])
        pad = str.ljust if fortran_type == "A" else str.rjust
        padded_columns.append([pad(cell, width) for cell in cells])
        fortran_format = f"{fortran_type}{width}"
        if fortran_type in ("E", "F"):
            fortran_format += f".{_DECIMAL_COUNT}"
        unit = column.unit.to_string("cds") if column.unit else "---"
        explanation = _describe_column(column)
        if "" in cells:
            explanation = f"? {explanation}"  # The format's mark of a column that has blanks.
        byte_range = f"{first_byte:5}-{first_byte + width - 1:4}"
        lines.append(f"{byte_range} {fortran_format:6} {unit:11} {column.name:26} {explanation}")
        first_byte += width + 1
    rows = [" ".join(cells) for cells in zip(*padded_columns, strict=True)]
    return "\n".join([*lines, separator, *rows, ""]).encode("ascii", "replace")


def _format_cells(values: AnyArray) -> tuple[str, list[str]]:
    """Choose a column's Fortran type (A, I, F or E), and format its values without padding."""
    if values.dtype.kind in "biu":
        return "I", [str(int(value)) for value in values]
    if values.dtype.kind != "f":
        return "A", [" ".join(str(value).split()) for value in values]
    max_magnitude = np.abs(values[np.isfinite(values)]).max(initial=0)
    fortran_type = "E" if 0 < max_magnitude < _MIN_FIXED_POINT_VALUE else "F"
    format_spec = f".{_DECIMAL_COUNT}{fortran_type}"
    cells = [format(value, format_spec) if np.isfinite(value) else "" for value in values]
    return fortran_type, cells


def _describe_column(column: Column) -> str:
    for suffix, explanation in _EXPLANATION_BY_SUFFIX.items():
        if column.name.endswith(suffix):
            return f"{explanation} {column.name.removesuffix(suffix)}"
    return str(column.description or column.name.replace("_", " "))
