"""Access by field to the values, units and errors in a table's columns."""

import re
from collections.abc import Callable, Mapping

import numpy as np
from astropy import units as u
from astropy.table import Column

from grbplateau.errors import InputError
from grbplateau.io.readers.aliases import Aliases
from grbplateau.io.readers.headers import parse_header
from grbplateau.io.readers.matching import MatchedTable
from grbplateau.io.readers.numbers import (
    FALSE_WORDS,
    MISSING_WORDS,
    TRUE_WORDS,
    NumericColumn,
    parse_numeric_column,
    read_column_text,
)
from grbplateau.io.readers.units import parse_unit
from grbplateau.io.source_types import TableSource
from grbplateau.utils.option_types import UnitOption
from grbplateau.utils.typing import Bools, Floats, Strings

_NESTING_SAMPLE_ROW_COUNT = 100
_MIN_INVALID_CELL_ALLOWANCE = 2
_BOUND_RELATIVE_TOLERANCE = 1e-9
_MIN_BRACKETED_FRACTION = 0.9
"""Two columns are interval bounds, not errors, if they bracket more than this fraction of values."""


class Columns(MatchedTable):
    """A table of N rows whose cells are parsed by field.

    Parameters
    ----------
    source, get_aliases, explicit_columns, option_name
        As for `MatchedTable`.
    lenient
        Accept a remark after a number, and treat a minority of invalid cells as missing values.
    """

    def __init__(
        self,
        source: TableSource,
        get_aliases: Callable[[], Aliases],
        explicit_columns: Mapping[str, str] | None = None,
        option_name: str = "`columns`",
        *,
        lenient: bool = False,
    ) -> None:
        super().__init__(source, get_aliases, explicit_columns, option_name)
        self._is_lenient = lenient
        self._numeric_columns_by_header: dict[str, NumericColumn] = {}

    def get_text(self, field: str) -> Strings:
        """Get a column as text.

        Parameters
        ----------
        field
            A field that the table has.

        Returns
        -------
        numpy.ndarray
            The stripped cells, shape (N,). A masked cell is empty.
        """
        return read_column_text(self._get_column(field))

    def get_unescaped_text(self, field: str) -> Strings:
        """Get a column as text, without the apostrophe that escapes a formula in a spreadsheet.

        Parameters
        ----------
        field
            A field that the table has.

        Returns
        -------
        numpy.ndarray
            The stripped cells, shape (N,).
        """
        texts = self.get_text(field)
        for row in np.flatnonzero(np.strings.startswith(texts, "'")):
            texts[row] = re.sub(r"^'(?=['=+@-])", "", texts[row])
        return texts

    def get_words(self, field: str) -> Strings:
        """Get a column of keywords as lower-case text.

        Parameters
        ----------
        field
            A field that the table has.

        Returns
        -------
        numpy.ndarray
            The stripped cells in lower case, shape (N,).
        """
        unique_texts, inverse_indices = np.unique(self.get_text(field), return_inverse=True)
        return np.strings.lower(unique_texts)[inverse_indices]

    def get_flags(self, field: str) -> Bools:
        """Get a column as booleans.

        Parameters
        ----------
        field
            A field that the table has.

        Returns
        -------
        numpy.ndarray
            Shape (N,). A missing value is False.
        """
        words = self.get_words(field)
        is_invalid = ~np.isin(words, [*TRUE_WORDS, *FALSE_WORDS, *MISSING_WORDS])
        if is_invalid.any():
            raise InputError(
                f"cannot read {str(words[is_invalid][0])!r} in {self.headers[field]!r} as yes or no"
            )
        return np.isin(words, TRUE_WORDS)

    def get_numbers(self, field: str) -> Floats:
        """Get a column as floats.

        Parameters
        ----------
        field
            A field that the table has.

        Returns
        -------
        numpy.ndarray
            A copy of the values in the column's unit, shape (N,). A missing value is NaN.
        """
        return self.parse_numbers(field).values.copy()

    def get_limit_signs(self, field: str) -> Floats:
        """Get the signs that mark values as upper or lower limits.

        Parameters
        ----------
        field
            A field that the table has.

        Returns
        -------
        numpy.ndarray
            -1 for a cell such as ``<5``, 1 for ``>5``, and otherwise 0. Shape (N,).
        """
        return self.parse_numbers(field).limit_signs

    def parse_numbers(self, field: str) -> NumericColumn:
        """Parse a numeric column, and cache the result.

        An invalid cell raises `InputError`, unless the table is lenient and most cells are valid.

        Parameters
        ----------
        field
            A field that the table has.

        Returns
        -------
        NumericColumn
            The values, with any errors and limits in the same cells.
        """
        column = self._get_column(field)
        if column.name not in self._numeric_columns_by_header:
            numbers = parse_numeric_column(column, self.table, allow_remarks=self._is_lenient)
            max_invalid_count = 0
            if self._is_lenient:
                valid_count = int(np.isfinite(numbers.values).sum())
                max_invalid_count = max(valid_count, _MIN_INVALID_CELL_ALLOWANCE)
            if numbers.is_invalid.sum() > max_invalid_count:
                cell = str(column[np.argmax(numbers.is_invalid)])[:40]
                raise InputError(f"{cell!r} in the column {column.name!r} is not a number")
            self._numeric_columns_by_header[column.name] = numbers
        return self._numeric_columns_by_header[column.name]

    def get_raw_unit(self, field: str) -> u.UnitBase | str:
        """Get a column's unit without parsing it.

        Parameters
        ----------
        field
            A field that the table has.

        Returns
        -------
        astropy.units.UnitBase or str
            The first unit stated by the user's choice of column, the column's metadata, its header
            or the units row. Text that states no unit is one of `numbers.MISSING_WORDS`.
        """
        header = self.headers[field]
        unit = self._explicit_units.get(field) or self.table[header].unit
        is_parsed = isinstance(unit, u.UnitBase | u.FunctionUnitBase)
        if is_parsed and not isinstance(unit, u.UnrecognizedUnit):
            return unit
        units_row = self.meta.get("units")
        unit_in_row = units_row.get(header) if isinstance(units_row, dict) else ""
        return str(unit or parse_header(header).unit or unit_in_row)

    def get_unit(self, field: str) -> u.UnitBase | None:
        """Get a column's unit.

        Parameters
        ----------
        field
            A field that the table has.

        Returns
        -------
        astropy.units.UnitBase or None
            The parsed result of `get_raw_unit`; None if there is no unit, or it is MJD or JD.
        """
        unit = self.get_raw_unit(field)
        if not isinstance(unit, str):
            return unit
        return None if unit.lower() in (*MISSING_WORDS, "mjd", "jd") else parse_unit(unit)

    def get_unit_and_scale(
        self, field: str, override: UnitOption | None, unit_field: str
    ) -> tuple[u.UnitBase | None, Floats | float]:
        """Get the unit of a light curve's time or brightness, which may differ between rows.

        Parameters
        ----------
        field
            A field that the table has.
        override
            The user's unit, which takes precedence over anything in the table.
        unit_field
            ``time_unit`` or ``flux_unit``: the name of the option, of the column of per-row units,
            and of the metadata key that applies if the column has no unit.

        Returns
        -------
        unit : astropy.units.UnitBase or None
            None if no unit is stated.
        scale : numpy.ndarray or float
            The factor that converts each row to `unit`: shape (N,), or 1.
        """
        if override is not None:
            return parse_unit(override) if isinstance(override, str) else override, 1.0
        try:
            if unit_field in self:
                labels, inverse_indices = np.unique(self.get_text(unit_field), return_inverse=True)
                row_units = [parse_unit(str(label)) for label in labels]
                factors = np.array([row_unit.to(row_units[0]) for row_unit in row_units])
                return row_units[0], factors[inverse_indices]
            unit = self.get_unit(field)
            if unit is None and unit_field in self.meta:
                unit = parse_unit(str(self.meta[unit_field]))
        except (InputError, u.UnitsError) as error:
            raise InputError(f"{error}; give the unit with `{unit_field}`") from error
        return unit, 1.0

    def assign_generic_errors(self, field: str) -> None:
        """Assign error columns that name no quantity, such as ``error``, to a field without any.

        Parameters
        ----------
        field
            The table's main measured quantity.
        """
        for suffix in ("", "_lo", "_hi", "_sys"):
            if f"error{suffix}" in self:
                self.headers.setdefault(f"{field}_err{suffix}", self.headers[f"error{suffix}"])

    def get_errors(self, field: str, *, unit: u.UnitBase | None = None) -> Floats | None:
        """Get a field's one-sigma errors from error columns, interval bounds or its own cells.

        A systematic error is added in quadrature.

        Parameters
        ----------
        field
            A field that the table has.
        unit
            The unit of the field's values, if their column states none.

        Returns
        -------
        numpy.ndarray or None
            Lower and upper errors in the unit of the values, shape (2, N); None if there are none.
        """
        errors = self._get_statistical_errors(field, unit)
        if errors is None or f"{field}_err_sys" not in self:
            return errors
        systematic_errors = self._read_error_column(f"{field}_err_sys", field, unit)
        return np.hypot(errors, np.nan_to_num(systematic_errors))

    def _get_statistical_errors(self, field: str, unit: u.UnitBase | None) -> Floats | None:
        numbers = self.parse_numbers(field)
        lower_field = self.find_first_field(f"{field}_err_lo", f"{field}_lo")
        upper_field = self.find_first_field(f"{field}_err_hi", f"{field}_hi")
        if lower_field and upper_field:
            lower = self._read_error_column(lower_field, field, unit)[0]
            upper = self._read_error_column(upper_field, field, unit)[0]
            errors = np.array([lower, upper])
            if (lower_field, upper_field) == (f"{field}_lo", f"{field}_hi"):
                errors = _convert_bounds_to_errors(numbers.values, lower, upper)
            return np.asarray(np.abs(errors) / self._get_sigma_level(lower_field, field))

        error_field = self.find_first_field(f"{field}_err", f"{field}_err_hi", f"{field}_err_lo")
        if error_field:
            errors = self._read_error_column(error_field, field, unit)
            if (errors > 0).sum() >= (errors < 0).sum():
                errors = np.where(errors < 0, np.nan, errors)  # Placeholders, such as -1.
            return np.asarray(np.abs(errors) / self._get_sigma_level(error_field, field))

        if numbers.errors is None:
            return None
        return numbers.errors / self._get_sigma_level(field)

    def _get_sigma_level(self, *fields: str) -> float:
        """Get the first confidence level that these fields' headers state, in sigmas, or 1."""
        for field in fields:
            if sigma_level := parse_header(self.headers[field]).sigma_level:
                return sigma_level
        return 1.0

    def _read_error_column(
        self, error_field: str, value_field: str, default_value_unit: u.UnitBase | None
    ) -> Floats:
        """Read errors in the values' unit, shape (2, N). A cell may hold both: ``+0.2, -0.1``."""
        numbers = self.parse_numbers(error_field)
        errors = np.array([numbers.values, numbers.values])
        if numbers.errors is not None:
            errors = np.where(np.isnan(errors), numbers.errors, errors)
        error_unit = self.get_unit(error_field)
        if error_unit is None:
            return errors
        if getattr(error_unit, "bases", None) == [u.percent]:
            return np.asarray(errors * error_unit.to(u.one) * np.abs(self.get_numbers(value_field)))
        value_unit = self.get_unit(value_field) or default_value_unit
        if value_unit is None or isinstance(value_unit, u.DexUnit):
            return errors
        try:
            return np.asarray(errors * error_unit.to(value_unit))
        except u.UnitsError as error:
            raise InputError(f"{self.headers[error_field]!r}: {error}") from error

    def _get_column(self, field: str) -> Column:
        """Get a field's column, checking that it is unambiguous and has one value per row."""
        if field in self._tied_fields:
            self.check_unambiguous(field)
        header = self.headers[field]
        column = self.table[header]
        if not isinstance(column, Column):  # A mixin column, such as a Time.
            column = Column(getattr(column, "isot", list(map(str, column))), name=header)
        is_nested = column.dtype == object and any(map(np.ndim, column[:_NESTING_SAMPLE_ROW_COUNT]))
        if column.ndim != 1 or is_nested or column.dtype.kind in "Vc":
            raise InputError(
                f"the column {column.name!r} holds several values in a row; put each in its own row"
            )
        return column


def _convert_bounds_to_errors(values: Floats, lower: Floats, upper: Floats) -> Floats:
    """Return errors of shape (2, N) from two columns that are either bounds or errors already.

    A row in which both are zero is an upper limit, and keeps its zero errors.
    """
    with np.errstate(invalid="ignore", over="ignore"):
        is_nonzero = (lower != 0) | (upper != 0)
        is_testable = np.isfinite(lower + upper + values) & is_nonzero
        tolerance = _BOUND_RELATIVE_TOLERANCE * np.abs(np.nan_to_num(values, posinf=0, neginf=0))
        is_bracketed = (lower <= values + tolerance) & (values - tolerance <= upper)
        if is_testable.any() and is_bracketed[is_testable].mean() > _MIN_BRACKETED_FRACTION:
            return np.asarray(np.array([values - lower, upper - values]) * is_nonzero)
    return np.array([lower, upper])
