"""Inference of upper limits, burst names and bands from unmatched columns and block headings."""

import re
from collections.abc import Iterator

import numpy as np

from grbplateau.core.burst_names import DESIGNATION_PATTERN, format_name_list
from grbplateau.io.readers.columns import Columns
from grbplateau.io.readers.headers import parse_header
from grbplateau.io.readers.numbers import MISSING_WORDS, parse_number_or_nan, read_column_text
from grbplateau.utils.typing import Bools

_LIMIT_HEADER = re.compile(r"(is)?(ul|upper|up|(upper|up)?lim(it)?|censor(ed)?|nondet\w*)(flag)?")
_LIMIT_TEXT = re.compile(
    r"<|((wt|pc)[ _-]?)?(ul|u\.l\.|(\d\S* ?(sigma)? )?upper[ _-]?limits?)|non?[ _-]?detections?",
    re.I,
)
_BAND_HEADING = re.compile(r"(\S+)[ -](?:band|filter)|(?:band|filter) *[:=] *(\S+)", re.I)
_BOOLEAN_WORDS = {"0", "1", "yes", "no", "true", "false", *MISSING_WORDS}
_SAMPLE_ROW_COUNT = 200
"""The number of leading rows that decide whether a column holds text or flags."""
_MAX_FLAG_VALUE_COUNT = 3
_HEADING_BAND_HEADER = "band of the block"


def infer_from_unmatched_columns(columns: Columns) -> tuple[Bools, list[str]]:
    """Find upper limits and burst names by the content of columns that match no alias.

    Parameters
    ----------
    columns
        A light-curve table of N rows. It gains the fields ``name`` and ``upper_limit`` if a column
        holds them.

    Returns
    -------
    is_limit : numpy.ndarray
        True for a row with a cell such as ``UL``, shape (N,).
    notes : list of str
        A note that lists any boolean columns that are not used.
    """
    is_limit = np.zeros(len(columns), dtype=bool)
    unused_flag_headers = []
    for header, cells in _iter_categorical_columns(columns):
        limit_cells = [cell for cell in cells if _LIMIT_TEXT.fullmatch(cell)]
        if limit_cells:
            is_limit |= np.isin(read_column_text(columns.table[header]), limit_cells)
        if "name" not in columns and all(map(DESIGNATION_PATTERN.fullmatch, cells)):
            columns.headers["name"] = header
        elif "upper_limit" not in columns and _LIMIT_HEADER.fullmatch(parse_header(header).key):
            columns.headers["upper_limit"] = header
        elif not limit_cells and _is_boolean(cells) and header in columns.get_unused_headers():
            unused_flag_headers.append(header)
    if not unused_flag_headers:
        return is_limit, []
    return is_limit, [f"flags not used: {format_name_list(unused_flag_headers)}"]


def infer_from_headings(columns: Columns) -> Bools:
    """Apply comments between the rows, such as ``# upper limits`` or ``# R band``, to their blocks.

    Parameters
    ----------
    columns
        A light-curve table of N rows. It gains the field ``band`` if every heading names one.

    Returns
    -------
    numpy.ndarray
        True for a row in a block of upper limits, shape (N,).
    """
    headings = columns.meta.get("headings")
    if not isinstance(headings, dict) or len(headings) <= 1:
        return np.zeros(len(columns), dtype=bool)
    block_indices = np.searchsorted(list(headings), np.arange(len(columns)), "right") - 1
    band_matches = [_BAND_HEADING.fullmatch(heading) for heading in headings.values()]
    bands = [match[1] or match[2] for match in band_matches if match]
    if "band" not in columns and len(bands) == len(headings):
        columns.table[_HEADING_BAND_HEADER] = np.array(bands)[block_indices]
        columns.headers["band"] = _HEADING_BAND_HEADER
    is_limit_block = np.array([bool(_LIMIT_TEXT.fullmatch(text)) for text in headings.values()])
    return is_limit_block[block_indices]


def _is_boolean(cells: set[str]) -> bool:
    """Test whether a column's distinct cells are those of a flag that is not constant."""
    return 1 < len(cells) <= _MAX_FLAG_VALUE_COUNT and all(
        cell.lower() in _BOOLEAN_WORDS for cell in cells
    )


def _iter_categorical_columns(columns: Columns) -> Iterator[tuple[str, set[str]]]:
    """Yield the header and distinct cells of each unmatched or label column of text or flags."""
    label_headers = [columns.headers[field] for field in ("instrument", "kind") if field in columns]
    for header in (*columns.get_unused_headers(), *label_headers):
        column = columns.table[header]
        dtype = getattr(column, "dtype", np.dtype(float))
        if np.ndim(column) != 1 or dtype.kind not in "biuOU":
            continue
        sample_cells = {str(cell) for cell in column[:_SAMPLE_ROW_COUNT].tolist()}
        has_text = np.isnan([parse_number_or_nan(cell) for cell in sample_cells]).any()
        if len(sample_cells) <= _MAX_FLAG_VALUE_COUNT or has_text:
            distinct_cells = set(map(str, np.ma.compressed(column)))
            yield header, {cell.strip(' "') for cell in distinct_cells}
