"""Splitting lines of delimited text into cells."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

import numpy as np

from grbplateau.errors import InputError
from grbplateau.utils.typing import AnyArray

type Separator = str | None
"""The character between cells; None for any run of whitespace."""

_MAX_CELL_COUNT = 40_000_000
_MAX_COLUMN_COUNT = 2000
_FLOAT_PARSING_ROW_THRESHOLD = 1000
"""Above this row count, columns of decimals are parsed directly to floats, which is faster."""
_DECIMAL_NUMBER = re.compile(r"[+-]?\d*\.\d+(e[+-]?\d+)?", re.I)
_TRAILING_COMMENT = re.compile(r"\s[#!][^\"]*$")


def split_line(line: str, separator: Separator) -> list[str]:
    """Split one line into cells. An unclosed quote, such as an inch mark, is a plain character.

    Parameters
    ----------
    line
        The line.
    separator
        The character between cells, or None for whitespace.

    Returns
    -------
    list of str
        The cells, without surrounding whitespace or quotes.
    """
    if separator is None:
        return [cell.strip('"') for cell in re.findall(r'"[^"]*"|\S+', line)]
    has_unclosed_quote = line.count('"') % 2 == 1 and re.search(
        rf'(^|{re.escape(separator)}) *"[^"]*$', line
    )
    try:
        reader = csv.reader(
            [line],
            delimiter=separator,
            skipinitialspace=True,
            quoting=csv.QUOTE_NONE if has_unclosed_quote else csv.QUOTE_MINIMAL,
        )
        return [cell.strip() for cell in next(reader)]
    except csv.Error as error:
        raise InputError(f"is not a table: {error}") from error


def split_rows(rows: list[str], separator: Separator, column_count: int) -> list[AnyArray]:
    """Split data rows into columns.

    Parameters
    ----------
    rows
        The N lines of data.
    separator
        The character between cells, or None for whitespace.
    column_count
        The number of columns. With a separator character, shorter rows are padded with empty cells.

    Returns
    -------
    list of numpy.ndarray
        The columns, each of shape (N,). They hold text, or floats in a long table of decimals.
    """
    if not rows:
        raise InputError("has a header but no rows")
    if column_count > _MAX_COLUMN_COUNT:
        raise InputError(f"has {column_count:,} columns, over the limit of {_MAX_COLUMN_COUNT}")
    cell_count = column_count * len(rows)
    if cell_count > _MAX_CELL_COUNT:
        raise InputError(f"has {cell_count:,} cells, over the limit of {_MAX_CELL_COUNT:,}")

    text_types: list[type] = [object] * column_count
    inferred_types = text_types.copy()
    first_cells = split_line(rows[0], separator)[:column_count]
    if len(rows) > _FLOAT_PARSING_ROW_THRESHOLD:
        for index, cell in enumerate(first_cells):
            if _DECIMAL_NUMBER.fullmatch(cell):
                inferred_types[index] = float
    for column_types in (inferred_types, text_types):
        names = [f"f{index}" for index in range(column_count)]
        dtype = np.dtype(list(zip(names, column_types, strict=True)))
        # loadtxt fails on rows of unequal length, and on text or a missing value among floats.
        with suppress(ValueError):
            records = np.loadtxt(
                rows, dtype, comments=None, delimiter=separator, quotechar='"', ndmin=1
            )
            if len(records) == len(rows):
                return [records[name] for name in names]

    if separator is not None:
        rows = _join_multiline_rows(rows, separator, column_count)
    return _split_ragged_rows(rows, separator, column_count)


def _join_multiline_rows(lines: list[str], separator: str, column_count: int) -> list[str]:
    """Join the lines of each row that has a line break inside a quoted cell.

    A cell that spans a whole row results from two stray quotes, and leaves `lines` unchanged.
    """
    separators_per_row = max(column_count - 1, 1)
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, strict=True)
    row_boundaries = [0]
    try:
        for cells in reader:
            if any("\n" in cell and cell.count(separator) >= separators_per_row for cell in cells):
                return lines
            row_boundaries.append(reader.line_num)
    except csv.Error:
        return lines
    return [" ".join(lines[start:end]) for start, end in pairwise(row_boundaries)]


def _split_ragged_rows(
    rows: Sequence[str], separator: Separator, column_count: int
) -> list[AnyArray]:
    """Split rows that may have too few cells, extra empty cells or a trailing comment."""
    grid = np.full((len(rows), column_count), "", dtype=object)
    for index, row in enumerate(rows):
        cells = split_line(row, separator)
        if len(cells) != column_count:
            cells = split_line(_TRAILING_COMMENT.sub("", row), separator)
        if any(cells[column_count:]) or (separator is None and len(cells) < column_count):
            advice = "; check for decimal commas" if separator == "," else ""
            raise InputError(
                f"the row {row[:60]!r} has {len(cells)} fields, not {column_count}{advice}"
            )
        grid[index, : len(cells)] = cells[:column_count]
    return list(grid.T)
