"""Detection of the layout of delimited text: its title, separator, header and first data row."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from grbplateau.errors import InputError
from grbplateau.io.readers.headers import HeaderPredicate
from grbplateau.io.readers.numbers import SPREADSHEET_ERRORS
from grbplateau.io.readers.rows import Separator, split_line

COMMENT_CHARACTERS = "#!%"

_SEPARATORS = ("\t", ";", "|", ",", None)
_MAX_TITLE_LINE_COUNT = 50
_MAX_PREAMBLE_LINE_COUNT = 1000
"""The header and the first data rows must be within this many lines."""
_SAMPLE_ROW_COUNT = 40
"""The number of data rows from which the column count is inferred."""
_MAX_HEADER_DISTANCE = 50
"""The number of lines above the data that are scored as headers when choosing the separator."""
_NUMBER = re.compile(r"[<+−-]?[.,]?\d[\d.,]*([eEdD][+−-]?\d+)?|nan", re.I)
_DATA_CELL = re.compile(rf"{_NUMBER.pattern}|yes|true|\d[\d.e+]*[:-]\d[\d.e+:; -]*", re.I)
"""A cell that no header or units row contains: a number, a true flag or a list of intervals."""
_SEPARATOR_CHARACTER = re.compile(r"[\t;|,]")
_HEADER_TOKEN = re.compile(r'"[^"]*"|[^\s(\[]+(?:\s*(?:\([^)]*\)|\[[^\]]*\]))?')
"""Quoted text, or a word with the bracket that follows it, such as ``Time (s)``."""


class Layout(NamedTuple):
    """The separator, the number of columns, and the line index of the first complete data row."""

    separator: Separator
    column_count: int
    first_row_index: int


def is_comment(line: str) -> bool:
    """Test whether a line is a comment. A row that starts with a cell such as ``#N/A`` is not.

    Parameters
    ----------
    line
        A line that is not empty.

    Returns
    -------
    bool
        True for a comment.
    """
    text = line.lstrip()
    return text.startswith(tuple(COMMENT_CHARACTERS)) and not text.lower().startswith(
        SPREADSHEET_ERRORS
    )


def is_data_row(line: str, separator: Separator) -> bool:
    """Test whether a line holds data, as opposed to a title, a header, units or a comment.

    Parameters
    ----------
    line
        A line that is not empty.
    separator
        The character between cells, or None for whitespace.

    Returns
    -------
    bool
        True if the line contains the separator and at least one data cell.
    """
    if is_comment(line) or (separator is not None and separator not in line):
        return False
    return any(map(_DATA_CELL.fullmatch, split_line(line, separator)))


def count_title_lines(lines: Sequence[str], is_known_header: HeaderPredicate) -> int:
    """Count the lines above an uncommented header. A title with numbers would resemble a data row.

    Parameters
    ----------
    lines
        The non-empty lines of the file.
    is_known_header
        Tests whether a cell names a field.

    Returns
    -------
    int
        The index of the first line that consists mostly of known headers; 0 if there is none.
    """
    for index, line in enumerate(lines[:_MAX_TITLE_LINE_COUNT]):
        separator_pattern = _SEPARATOR_CHARACTER if _SEPARATOR_CHARACTER.search(line) else " "
        cells = [cell for cell in re.split(separator_pattern, line) if cell]
        if is_comment(line) or any(map(_NUMBER.fullmatch, cells)):
            continue
        known_count = sum(is_known_header(cell.strip('" ')) for cell in cells)
        if known_count > 1 and 2 * known_count >= len(cells):
            return index
    return 0


def detect_layout(lines: Sequence[str], is_known_header: HeaderPredicate) -> Layout:
    """Choose the separator that gives the most known headers, and then the most data rows.

    Parameters
    ----------
    lines
        The non-empty lines of the file, without its title.
    is_known_header
        Tests whether a cell names a field.

    Returns
    -------
    Layout
        The separator, the column count and the first data row.
    """
    lines = lines[:_MAX_PREAMBLE_LINE_COUNT]
    scores: dict[Layout, tuple[int, int]] = {}
    for separator in _SEPARATORS:
        cell_counts = _count_cells_by_row(lines, separator)
        if not cell_counts:
            continue
        if separator is None and all(" | " in lines[index] for index in cell_counts):
            continue
        # The most common count; in a tie, that of the later row.
        column_count = Counter(reversed(cell_counts.values())).most_common(1)[0][0]
        first_row_index = min(
            index for index, cell_count in cell_counts.items() if cell_count == column_count
        )
        layout = Layout(separator, column_count, first_row_index)
        scores[layout] = (_count_known_headers(lines, layout, is_known_header), len(cell_counts))
    if not scores:
        raise InputError("holds no rows of numbers")
    return max(scores, key=scores.__getitem__)


def _count_cells_by_row(lines: Sequence[str], separator: Separator) -> dict[int, int]:
    """Count the cells of the first data rows, by line index."""
    cell_counts = {}
    for index, line in enumerate(lines):
        if is_data_row(line, separator):
            cell_counts[index] = len(split_line(line, separator))
            if len(cell_counts) == _SAMPLE_ROW_COUNT:
                break
    return cell_counts


def _count_known_headers(
    lines: Sequence[str], layout: Layout, is_known_header: HeaderPredicate
) -> int:
    """Find the largest number of known headers in a line above the data that fits the layout."""
    max_count = 0
    for line in lines[: layout.first_row_index][-_MAX_HEADER_DISTANCE:]:
        cells = _split_header_line(line, layout.separator, layout.column_count)
        extra_cell_count = len(cells) - layout.column_count
        has_separator = layout.separator is not None and layout.separator in line
        if abs(extra_cell_count) <= 1 or (has_separator and extra_cell_count > 0):
            max_count = max(max_count, sum(map(is_known_header, cells)))
    return max_count


def _split_header_line(line: str, separator: Separator, column_count: int) -> list[str]:
    """Split a possible header. Without a separator, ``Time (s)`` and ``Flux error`` stay whole."""
    line = line.lstrip(" " + COMMENT_CHARACTERS)
    if separator is not None:
        cells = split_line(line, separator)
        if len(cells) > 1:
            return cells
    if re.fullmatch(r"(\s*\[[^]]*\])+\s*", line) and "[z]" in line:  # DESI brackets each name.
        return re.findall(r"\[([^]]*)\]", line)
    cells = re.split(r"\s{2,}|\t", line.strip())
    if len(cells) != column_count:
        cells = _HEADER_TOKEN.findall(line)
    return [cell.strip('",') for cell in cells]


def find_header(
    lines: Sequence[str], layout: Layout, is_known_header: HeaderPredicate
) -> tuple[int | None, list[str]]:
    """Find the line above the data with the most known headers; in a tie, the last.

    Parameters
    ----------
    lines
        The non-empty lines of the file, without its title.
    layout
        Their layout.
    is_known_header
        Tests whether a cell names a field.

    Returns
    -------
    header_index : int or None
        The line's index; None if the table has no header.
    headers : list of str
        The column headers, which are empty if the table has none.
    """
    separator, column_count, first_row_index = layout
    candidates = []
    for index, line in enumerate(lines[:first_row_index]):
        cells = _split_header_line(line, separator, column_count)
        if len(cells) == column_count + 1 and not cells[0]:
            del cells[0]  # The empty header of an index column that was removed from the rows.
        while len(cells) > column_count and not cells[-1]:
            cells.pop()
        known_count = sum(map(is_known_header, cells))
        if separator is None and known_count > 3 and len(cells) == column_count + 1:
            cells.pop()  # The last header has no column.
        # Rows with a separator character may be shorter than the header, or have a trailing one.
        may_differ_in_length = not is_comment(line) or (
            separator is not None and separator in line and len(cells) >= column_count - 1
        )
        if len(cells) == column_count or (known_count > 1 and may_differ_in_length):
            candidates.append((known_count, index, cells))
    if not candidates:
        return None, [""] * column_count
    _, header_index, headers = max(candidates)
    return header_index, headers
