"""Detection of a light curve's upper limits and bad rows, in each convention that tables use."""

import re

import numpy as np

from grbplateau.errors import InputError
from grbplateau.io.readers.columns import Columns
from grbplateau.io.readers.numbers import FALSE_WORDS, MISSING_WORDS, TRUE_WORDS
from grbplateau.utils.typing import Bools, Floats

_LIMIT_WORD = re.compile(
    r"u|ul|u\.l\.|nd|(upper|up)[ _-]?(lim(it)?)?|lim(it)?|(non|no|not|un)[ _-]?det\w*|[<>]"
)
_DETECTION_WORD = re.compile(r"d|det(ect(ion|ed))?|ok|good|=")
_MAX_DUMMY_ERROR_FRACTION = 0.01
"""Opposite a zero error, one below this fraction of the flux is a dummy for a plotting program."""


def find_limit_value_field(columns: Columns) -> str | None:
    """Find a column that holds the values of the upper limits, as opposed to flags.

    Parameters
    ----------
    columns
        A light-curve table.

    Returns
    -------
    str or None
        The column's field; None if there is no such column.
    """
    for field in ("limit_value", "upper_limit"):
        if field in columns:
            words = set(columns.get_words(field)) - MISSING_WORDS - {"-1"}
            if any(_parse_limit_flag(word, field) is None for word in words):
                return field
    return None


def find_flagged_limits(columns: Columns) -> Bools:
    """Find the rows that a flag column marks as upper limits.

    Parameters
    ----------
    columns
        A light-curve table of N rows.

    Returns
    -------
    numpy.ndarray
        True for an upper limit, shape (N,).
    """
    is_limit = np.zeros(len(columns), dtype=bool)
    for field in ("upper_limit", "limit_value", "detected"):
        if field in columns and field != find_limit_value_field(columns):
            is_limit |= _read_limit_flags(columns, field)
    for field in ("kind", "flag"):
        if field not in columns:
            continue
        words, inverse_indices = np.unique(columns.get_words(field), return_inverse=True)
        is_limit_word = np.array([bool(_LIMIT_WORD.fullmatch(word)) for word in words])
        is_limit |= is_limit_word[inverse_indices]
        if field == "kind" and (is_limit_word.any() or any(map(_DETECTION_WORD.fullmatch, words))):
            _read_limit_flags(columns, field)  # Rejects words that mean neither.
    return is_limit


def _parse_limit_flag(word: str, field: str) -> bool | None:
    """Interpret a cell of a flag column: True for a limit, False for a detection, else None."""
    if word in TRUE_WORDS:
        return field != "detected"
    if word in FALSE_WORDS:
        return field == "detected"
    if _LIMIT_WORD.fullmatch(word):
        return True
    if _DETECTION_WORD.fullmatch(word):
        return False
    return None


def _read_limit_flags(columns: Columns, field: str) -> Bools:
    """Read a flag column. An empty cell is a detection, unless ``detected`` marks only those."""
    unique_words, inverse_indices = np.unique(columns.get_words(field), return_inverse=True)
    words = unique_words.tolist()
    is_limit_by_word = {}
    for word in words:
        if word in MISSING_WORDS:
            continue
        is_limit = _parse_limit_flag(word, field)
        if is_limit is None:
            raise InputError(
                f"{word!r} in {columns.headers[field]!r} marks neither a limit nor a detection"
            )
        is_limit_by_word[word] = is_limit
    is_empty_cell_a_limit = field == "detected" and set(is_limit_by_word.values()) == {False}
    flags = np.array(
        [is_limit_by_word.get(word, is_empty_cell_a_limit) for word in words], dtype=bool
    )
    return flags[inverse_indices]


def find_limits_from_errors(values: Floats, errors: Floats) -> Bools:
    """Find the rows whose errors mark them as upper limits.

    Parameters
    ----------
    values
        The brightness, shape (N,).
    errors
        Its lower and upper errors, shape (2, N).

    Returns
    -------
    numpy.ndarray
        True where both errors are infinite, or one is zero and the other is negligible or at least
        the value. Shape (N,).
    """
    min_error = errors.min(axis=0)
    max_error = errors.max(axis=0)
    is_dummy = (max_error < _MAX_DUMMY_ERROR_FRACTION * values) | (max_error >= values)
    return np.asarray(np.isinf(min_error) | ((min_error == 0) & is_dummy))


def find_bad_rows(columns: Columns) -> Bools:
    """Find the rows that a ``quality`` or ``flag`` column marks as bad.

    Parameters
    ----------
    columns
        A light-curve table of N rows.

    Returns
    -------
    numpy.ndarray
        True for a bad row, shape (N,).
    """
    is_bad = np.zeros(len(columns), dtype=bool)
    if "quality" in columns:  # In the OGIP convention, zero is good.
        is_bad |= columns.get_numbers("quality") > 0
    if "flag" in columns:
        words = columns.get_words("flag")
        if (words == "no").any():  # In grbLC files, anything but "no" marks an outlier.
            is_bad |= ~np.isin(words, [*FALSE_WORDS, *MISSING_WORDS])
        else:
            is_bad |= np.isin(words, ("yes", "outlier", "bad"))
    return is_bad
