"""Parsing of a column's cells as text, or as numbers with optional errors, limits and remarks."""

import re
from typing import NamedTuple

import numpy as np
from astropy.table import Column, Table

from grbplateau.errors import InputError
from grbplateau.utils.typing import Bools, Floats, Strings

SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?")
_MISSING_SYMBOLS = ("", "-", "--", "---", "–", "—", "...", "…", "?")
_MISSING_KEYWORDS = ("na", "n/a", "nan", "null", "none", "unknown", "indef")
_MISSING_LATEX_COMMANDS = ("\\nodata", "\\ldots", "\\dots")
MISSING_WORDS = {
    *_MISSING_SYMBOLS,
    *_MISSING_KEYWORDS,
    *_MISSING_LATEX_COMMANDS,
    *SPREADSHEET_ERRORS,
}
"""The cells that denote a missing value, in lower case."""
TRUE_WORDS = ("1", "1.0", "true", "t", "yes", "y")
FALSE_WORDS = ("0", "0.0", "false", "f", "no", "n")

_MAX_FINITE_VALUE = 1e100
_MAX_COLUMN_CHARACTERS = 100_000_000
"""The limit on a column's row count times its longest cell, to which NumPy pads every cell."""
_MAX_NUMERIC_CELL_LENGTH = 1000
_SAMPLE_ROW_COUNT = 200
"""The number of leading rows from which a table's decimal separator is inferred."""
_MIN_RELATIVE_ERROR = 1e-4
_MAX_RELATIVE_DISAGREEMENT = 0.05
"""If the values in one cell agree to this fraction, the first is used."""

_DECIMAL_COMMA_NUMBER = re.compile(r"[-+]?(0,\d+|\d+,(\d{1,2}|\d{4,}|\d+[eE].\d*))")
"""A number whose comma cannot be a thousands separator."""
_DECIMAL_POINT_NUMBER = re.compile(r"[-+]?\d*\.\d+([eE].\d*)?")
_COMMA_GROUPED_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_POINT_GROUPED_NUMBER = re.compile(r"\s*[-+]?[1-9]\d{0,2}\.\d{3}\s*")
_UNSIGNED = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_MEASUREMENT = re.compile(
    rf"""
    (?P<inequality>[<>]?) \s* (?P<value>[-+]?(?:{_UNSIGNED}|inf(?:inity)?))
    (?:
        \s*±\s* (?P<symmetric>{_UNSIGNED})
        | (?: \s*\^?\s*\+\s* (?P<upper>{_UNSIGNED}) | \s*[_/]?\s*-\s* (?P<lower>{_UNSIGNED}) ){{2}}
    )?
    (?P<suffix>.*)
    """,
    re.I | re.S | re.X,
)
_ERROR_PAIR = re.compile(rf"\+\s*(?P<upper>{_UNSIGNED})\s*[,/]\s*-\s*(?P<lower>{_UNSIGNED})", re.I)
_TRAILING_EXPONENT = re.compile(
    r"\(?(?P<value>-?\d+\.?\d*)\s*±\s*(?P<error>\d+\.?\d*)\s*(?P<parenthesis>\)?)"
    r"\s*(?P<exponent>e[-+]?\d+)",
    re.I,
)
_REMARK = re.compile(r"\s*(?:[(|,;\[^*†].*|[a-z]{1,2})", re.S)
_UNCERTAINTY_MARKER = re.compile(r"[?<>]|\bor\b|limit|upper|lower|\b(ul|ll|max|min)\b", re.I)
_TIME_UNITS = ("ms", "ks", "m", "d", "hr")
_HOUR_UNIT_OR_EXPONENT = re.compile(r"\s+\W?h\W?$|\^\s*[-+]?\d")
_NOTATION_REPLACEMENTS = {
    r"[${}]|\\[,; ]": "",
    "−": "-",
    r"≤|\\le(?:q|sssim)?\b": "<",
    r"≥|\\ge(?:q)?\b|\\gtrsim\b": ">",
    r"\\pm|\+\s*(?:/|or)?\s*-": "±",
    r"(?<=\d)[dD](?=[-+]?\d)|\s*(?:[x×*]|\\times)\s*10\^?(?=[-+]?\d)": "e",
}
"""Patterns of LaTeX, Unicode and Fortran notation, with their equivalents in `_MEASUREMENT`."""
_LIMIT_SIGNS = {"<": -1, ">": 1, "": 0}


class NumericColumn(NamedTuple):
    """The numbers in a column of N cells.

    Attributes
    ----------
    values
        Shape (N,). NaN where a cell is missing or invalid.
    errors
        Lower and upper errors written in the same cells, shape (2, N); None if there are none.
    limit_signs
        -1 for a cell such as ``<5``, 1 for ``>5``, and otherwise 0. Shape (N,).
    is_invalid
        True for a cell that is neither missing nor a single number. Shape (N,).
    """

    values: Floats
    errors: Floats | None
    limit_signs: Floats
    is_invalid: Bools


class _NumericCell(NamedTuple):
    value: float = np.nan
    lower_error: float = np.nan
    upper_error: float = np.nan
    limit_sign: int = 0
    is_invalid: bool = False


def parse_number_or_nan(cell: object) -> float:
    """Parse a plain number.

    Parameters
    ----------
    cell
        A number, or its text.

    Returns
    -------
    float
        The number; NaN if `float` does not accept the text.
    """
    try:
        return float(str(cell))
    except ValueError:
        return np.nan


def read_column_text(column: Column) -> Strings:
    """Convert a column to text.

    Parameters
    ----------
    column
        A column of any dtype, shape (N,).

    Returns
    -------
    numpy.ndarray
        The cells without surrounding whitespace or double quotes, shape (N,). A masked cell is empty.
    """
    cells = np.asarray(column)
    if cells.dtype == object:
        max_length = max(len(str(cell)) for cell in cells)
        if len(cells) * max_length > _MAX_COLUMN_CHARACTERS:
            raise InputError(f"the column {column.name!r} has a cell of {max_length:,} characters")
    try:
        texts = np.strings.strip(cells.astype(str), ' \t\xa0"')
    except ValueError as error:
        raise InputError(f"the column {column.name!r} is not text: {error}") from error
    return np.where(np.ma.getmaskarray(column), "", texts)


def parse_numeric_column(
    column: Column, table: Table, *, allow_remarks: bool = False
) -> NumericColumn:
    """Parse a column's cells as numbers.

    Parameters
    ----------
    column
        A numeric or text column, shape (N,).
    table
        Its table, whose other cells decide whether a comma is a decimal or a thousands separator.
    allow_remarks
        Accept a remark after a number, as in ``2.681 (VLT: absorption)``.

    Returns
    -------
    NumericColumn
        The values, with any errors and limits in the same cells.
    """
    _reject_ambiguous_points(column, table)
    try:
        values = np.where(np.ma.getmaskarray(column), np.nan, np.asarray(column).astype(float))
    except ValueError, TypeError, OverflowError:
        return _parse_text_column(column, table, allow_remarks)
    return NumericColumn(
        values=_convert_huge_to_infinity(values),
        errors=None,
        limit_signs=np.zeros(len(values)),
        is_invalid=np.zeros(len(values), dtype=bool),
    )


def _parse_text_column(column: Column, table: Table, allow_remarks: bool) -> NumericColumn:
    cells = read_column_text(column).tolist()
    has_decimal_comma = _detect_decimal_comma(cells, column.name, table)
    parsed_cells = np.array([_parse_cell(cell, has_decimal_comma, allow_remarks) for cell in cells])
    values, lower_errors, upper_errors, limit_signs, invalid_flags = parsed_cells.T
    errors = np.array([lower_errors, upper_errors])
    return NumericColumn(
        values=_convert_huge_to_infinity(values),
        errors=None if np.isnan(errors).all() else _convert_huge_to_infinity(errors),
        limit_signs=limit_signs,
        is_invalid=invalid_flags == 1,
    )


def _convert_huge_to_infinity(values: Floats) -> Floats:
    """Replace the largest floats, which programs write for infinity and whose sums overflow."""
    return np.where(np.abs(values) > _MAX_FINITE_VALUE, np.copysign(np.inf, values), values)


def _has_matching_cell(table: Table, pattern: re.Pattern[str]) -> bool:
    for column in table[:_SAMPLE_ROW_COUNT].itercols():
        for cell in column:
            text = str(cell).strip()
            if len(text) < _MAX_NUMERIC_CELL_LENGTH and pattern.fullmatch(text):
                return True
    return False


def _reject_ambiguous_points(column: Column, table: Table) -> None:
    """Reject cells such as 2.000 in a table with decimal commas, where they may mean 2000."""
    sample_cells = map(str, column[:_SAMPLE_ROW_COUNT].tolist())
    cells_with_point = [cell for cell in sample_cells if "." in cell]
    if (
        cells_with_point
        and all(map(_POINT_GROUPED_NUMBER.fullmatch, cells_with_point))
        and _has_matching_cell(table, _DECIMAL_COMMA_NUMBER)
    ):
        raise InputError(
            f"the point of {cells_with_point[0]!r} in {column.name!r} could mark decimals or "
            "thousands; save the file with decimal points only"
        )


def _detect_decimal_comma(cells: list[str], header: str, table: Table) -> bool:
    """Decide whether commas between digits are decimal (True) or thousands separators (False)."""
    cells_with_comma = [cell for cell in cells if re.search(r"\d,\d", cell)]
    if not all(map(_COMMA_GROUPED_NUMBER.fullmatch, cells_with_comma)):
        return True
    if not cells_with_comma or any("." in cell or cell.count(",") > 1 for cell in cells):
        return False
    if _has_matching_cell(table, _DECIMAL_COMMA_NUMBER):
        return True
    if _has_matching_cell(table, _DECIMAL_POINT_NUMBER):
        return False
    raise InputError(
        f"the comma of {cells_with_comma[0]!r} in {header!r} could mark decimals or thousands; "
        "save the file with decimal points"
    )


def _parse_cell(cell: str, has_decimal_comma: bool, allow_remarks: bool) -> _NumericCell:
    text = cell[:_MAX_NUMERIC_CELL_LENGTH]
    if not (has_decimal_comma and "." in text):
        text = re.sub(r"(?<=\d),(?=\d)", "." if has_decimal_comma else "", text)
    plain_value = parse_number_or_nan(text)
    if np.isfinite(plain_value):
        return _NumericCell(plain_value)

    for pattern, replacement in _NOTATION_REPLACEMENTS.items():
        text = re.sub(pattern, replacement, text)
    if text.strip(", ").lower() in MISSING_WORDS:
        return _NumericCell()
    if pair := _ERROR_PAIR.fullmatch(text):
        return _NumericCell(lower_error=float(pair["lower"]), upper_error=float(pair["upper"]))
    match = _MEASUREMENT.fullmatch(_distribute_exponent(text.strip()))
    if not match:
        return _NumericCell(is_invalid=True)
    value = float(match["value"])
    if match["suffix"] and not (allow_remarks and _is_ignorable_remark(match["suffix"], value)):
        return _NumericCell(is_invalid=True)
    return _NumericCell(
        value,
        lower_error=float(match["symmetric"] or match["lower"] or np.nan),
        upper_error=float(match["symmetric"] or match["upper"] or np.nan),
        limit_sign=_LIMIT_SIGNS[match["inequality"]],
    )


def _distribute_exponent(text: str) -> str:
    """Apply the exponent of ``(3.1±0.4)e-11`` to both the value and the error.

    Without parentheses it is shared if the error's mantissa is below 1, which no program writes,
    or if the error would otherwise be implausibly small.
    """
    match = _TRAILING_EXPONENT.fullmatch(text)
    if not match:
        return text
    value, error, exponent = match.group("value", "error", "exponent")
    is_implausibly_small = float(error + exponent) < _MIN_RELATIVE_ERROR * abs(float(value))
    if match["parenthesis"] or float(error) < 1 or is_implausibly_small:
        return f"{value}{exponent}±{error}{exponent}"
    return text


def _is_ignorable_remark(suffix: str, value: float) -> bool:
    """Test that the text after a number has no unit, uncertainty marker or conflicting value."""
    if not _REMARK.fullmatch(suffix) or _UNCERTAINTY_MARKER.search(suffix):
        return False
    if suffix.strip(" ()[]") in _TIME_UNITS or _HOUR_UNIT_OR_EXPONENT.match(suffix):
        return False
    outside_parentheses = re.sub(r"\([^()]*\)", "", suffix)
    alternatives = re.findall(rf"[|,;]\s*({_UNSIGNED})", outside_parentheses)
    tolerance = _MAX_RELATIVE_DISAGREEMENT * abs(value)
    return all(abs(float(alternative) - value) <= tolerance for alternative in alternatives)
