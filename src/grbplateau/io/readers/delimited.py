"""The reader of delimited text: CSV, TSV and whitespace-separated tables."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from astropy.table import Table

from grbplateau.core.burst_names import DESIGNATION_PATTERN
from grbplateau.errors import InputError
from grbplateau.io.readers.headers import HeaderPredicate, parse_comments
from grbplateau.io.readers.layout import (
    COMMENT_CHARACTERS,
    Layout,
    count_title_lines,
    detect_layout,
    find_header,
    is_comment,
    is_data_row,
)
from grbplateau.io.readers.rows import Separator, split_line, split_rows

_MAX_LINE_LENGTH = 100_000
_MAX_BURST_TITLE_LENGTH = 40
_ERROR_HEADER = re.compile(r"[-+]?err|sigma|unc|±", re.I)
_BURST_NAME_WITH_SPACE = re.compile(r"^\s*(GRB \d{6}[A-Z]?)\b")
_UNIT_TOKEN = re.compile(r"\((?:[^()]|\([^()]*\))*\)|\[[^]]*\]|\S+")
_ENCLOSING_BRACKETS = re.compile(r"^\((.*)\)$|^\[(.*)\]$")
_TOTALS_ROW = re.compile(r"\W*totals?\b", re.I)
"""A spreadsheet's final row of sums."""


def read_delimited(text: str, is_known_header: HeaderPredicate) -> Table:
    """Read delimited text, detecting its separator, header, units row and comments.

    Parameters
    ----------
    text
        The file's content.
    is_known_header
        Tests whether a cell names a field, which distinguishes the header from titles and comments.

    Returns
    -------
    astropy.table.Table
        The raw columns, named ``col1``, ``col2`` and so on if there is no header. Its ``meta`` has
        ``units``, ``headings``, ``bursts`` and the result of `parse_comments`.
    """
    lines = _split_nonempty_lines(text)
    title_lines = lines[: count_title_lines(lines, is_known_header)]
    del lines[: len(title_lines)]
    layout = detect_layout(lines, is_known_header)
    if layout.separator is None and _BURST_NAME_WITH_SPACE.match(lines[layout.first_row_index]):
        lines = [_BURST_NAME_WITH_SPACE.sub(r'"\1"', line) for line in lines]
        layout = detect_layout(lines, is_known_header)

    header_index, headers = find_header(lines, layout, is_known_header)
    if header_index is None:
        data_start = layout.first_row_index
        header_line = None
        comment_lines = lines[:data_start]
        units = []
    else:
        data_start = _find_data_start(lines, header_index, layout)
        header_line = lines[header_index]
        comment_lines = lines[:header_index]
        units = _parse_units_row(
            lines[header_index + 1 : data_start], layout.separator, len(headers)
        )

    rows, headings = _separate_rows_and_headings(
        title_lines + lines, len(title_lines) + data_start, header_line
    )
    if rows and _TOTALS_ROW.match(rows[-1]):
        rows.pop()
    columns = split_rows(rows, layout.separator, len(headers))
    headers = _deduplicate_headers(headers, is_known_header)

    metadata = parse_comments("\n".join(title_lines + comment_lines))
    metadata["units"] = dict(zip(headers, units, strict=False))
    metadata["headings"] = headings
    metadata["bursts"] = _find_burst_names(title_lines + lines[:data_start], headings)
    return Table(columns, names=headers, meta=metadata, copy=False)


def _split_nonempty_lines(text: str) -> list[str]:
    """Split text into lines, dropping rows of empty cells and Markdown code fences."""
    lines = [
        line for line in text.split("\n") if line.strip(" \t,;|\"'") and not line.startswith("```")
    ]
    if max(map(len, lines), default=0) > _MAX_LINE_LENGTH:
        raise InputError(f"has a line of over {_MAX_LINE_LENGTH:,} characters")
    return lines


def _find_data_start(lines: Sequence[str], header_index: int, layout: Layout) -> int:
    """Find the first data row, which precedes the first complete one if it has missing cells."""
    for index in range(header_index + 1, layout.first_row_index):
        if is_data_row(lines[index], layout.separator):
            return index
    return layout.first_row_index


def _parse_units_row(lines: Sequence[str], separator: Separator, column_count: int) -> list[str]:
    """Find the units among the lines between header and data, skipping rules and comments."""
    units = []
    for line in lines:
        text = line.lstrip(" " + COMMENT_CHARACTERS)
        cells = split_line(text, separator) if separator else _UNIT_TOKEN.findall(text)
        if not any(cell.strip("-=: ") for cell in cells):
            continue
        is_bracketed = all(not cell or cell.startswith(("(", "[", "-")) for cell in cells)
        if len(cells) == column_count or (separator and is_bracketed):
            units = [_ENCLOSING_BRACKETS.sub(r"\1\2", cell) for cell in cells]
        elif is_bracketed:
            raise InputError(
                f"the units row has {len(cells)} entries for {column_count} columns; "
                "write - for a column without a unit"
            )
    return units


def _separate_rows_and_headings(
    lines: Sequence[str], data_start: int, header_line: str | None
) -> tuple[list[str], dict[int, str]]:
    """Return the data rows, and the comments and burst titles by the index of the next row."""
    rows: list[str] = []
    headings = {0: ""}
    for index, line in enumerate(lines):
        if line == header_line:  # Concatenated files repeat it.
            continue
        if line[0].isdigit() or not _is_heading(line):  # The first test is a fast path.
            if index >= data_start:
                rows.append(line)
        elif not DESIGNATION_PATTERN.search(headings.get(len(rows), "")):
            heading = line.strip(COMMENT_CHARACTERS + ' \t,;:"')
            headings[len(rows)] = heading.removeprefix("name:").strip()
    return rows, headings


def _is_heading(line: str) -> bool:
    """Test whether a line is a comment, or holds only a burst's name."""
    if len(line) < _MAX_BURST_TITLE_LENGTH and DESIGNATION_PATTERN.fullmatch(line.strip(" \t,;:")):
        return True
    return is_comment(line)


def _deduplicate_headers(headers: list[str], is_known_header: HeaderPredicate) -> list[str]:
    """Make headers unique, or raise `InputError` if a known one is repeated.

    A repeated error header is prefixed with the name of the preceding value column. An empty or
    repeated unknown header is replaced by the column's position.
    """
    headers = [header or f"col{index + 1}" for index, header in enumerate(headers)]
    counts = Counter(headers)
    unique_headers = []
    value_header = ""
    for index, header in enumerate(headers):
        error_match = _ERROR_HEADER.search(header)
        if counts[header] > 1:
            if error_match and value_header:
                value_name = re.split(r"[(\[]", value_header)[0].strip()
                header = f"{value_name} {header[error_match.start() :]}"
            elif not is_known_header(header):
                header = f"col{index + 1}"
        if header in unique_headers:
            raise InputError(f"two columns are called {header!r}")
        unique_headers.append(header)
        if not error_match:
            value_header = header
    return unique_headers


def _find_burst_names(preamble: Sequence[str], headings: Mapping[int, str]) -> dict[int, str]:
    """Map the first row of each burst to its name.

    A name in the middle of a heading starts a new burst only if the preamble names one too.
    """
    first_name = ""
    for line in preamble:
        if match := DESIGNATION_PATTERN.search(line):
            first_name = match[0]
    find_name = DESIGNATION_PATTERN.search if first_name else DESIGNATION_PATTERN.match
    names_by_row = {0: first_name}
    for row, heading in headings.items():
        if row > 0 and (match := find_name(heading)):
            names_by_row[row] = match[0]
    return names_by_row
