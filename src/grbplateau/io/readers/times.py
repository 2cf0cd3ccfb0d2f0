"""Conversion of a light curve's time column, in any unit and on any clock, to seconds."""

import re
import warnings
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from astropy import units as u
from astropy.time import Time

from grbplateau.errors import InputError
from grbplateau.io.readers.columns import Columns
from grbplateau.io.readers.headers import parse_header
from grbplateau.io.readers.numbers import read_column_text
from grbplateau.utils.option_types import TriggerOption, UnitOption
from grbplateau.utils.typing import Floats, Strings
from grbplateau.utils.units import to_float

_DATE_CLOCKS = ("mjd", "jd")
_TIME_FIELDS = ("time", *_DATE_CLOCKS, "date", "log_time")
"""The fields that can hold the time, in order of preference."""
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:[\d.]+)?")
_REST_FRAME_HEADER = re.compile(r"(?<![a-z])rest|/ *\(1 *\+ *z\)", re.I)
_MIDPOINT_HEADER = "mid-bin"

# Criteria for a column of absolute times that is not labelled as one.
_MJD_RANGE = (48_000, 70_000)
_JD_RANGE = (2.4e6, 2.5e6)
_MAX_DATE_SPAN_DAYS = 400
_MIN_DATE_ROW_COUNT = 3
_MAX_START_SECONDS = 1e8
"""A light curve that starts later is on a spacecraft clock."""
_MAX_START_SECONDS_FEW_ROWS = 3e8
"""The same for fewer than `_MIN_DATE_ROW_COUNT` rows, which may be late follow-up observations."""


class TimeBins(NamedTuple):
    """The times of a table's rows.

    Attributes
    ----------
    time, time_lo, time_hi
        Each row's time and bin edges in seconds since the trigger, shape (N,).
    has_unit
        False if seconds are assumed because neither the table nor the user states a unit.
    """

    time: Floats
    time_lo: Floats
    time_hi: Floats
    has_unit: bool


def read_time_bins(
    columns: Columns, time_unit: UnitOption | None, trigger: TriggerOption | None
) -> TimeBins:
    """Read the times from a column of times, dates or logarithms, or from the bin edges.

    Parameters
    ----------
    columns
        A light-curve table.
    time_unit, trigger
        As in `ReadOptions`.

    Returns
    -------
    TimeBins
        The times and bin edges in seconds since the trigger.
    """
    _merge_date_and_time_of_day(columns)
    field = _choose_time_field(columns, has_trigger=trigger is not None)
    header = columns.headers[field]
    if _REST_FRAME_HEADER.search(header):
        raise InputError(f"{header!r} is in the rest frame; multiply it by 1 + z")

    has_iso_dates = bool(_ISO_DATE.match(str(columns.table[header][0]).strip(' "')))
    if has_iso_dates:
        date_clock: str | None = "mjd"
        values = _parse_dates(columns.get_text(field), header).mjd
    else:
        date_clock = _find_date_clock(field, header)
        values = columns.get_numbers(field)
    if field == "log_time":
        with np.errstate(over="ignore"):
            values = 10**values

    unit, seconds_per_unit = _resolve_time_unit(columns, field, time_unit, date_clock)
    bin_errors = None
    if field == "time" and not has_iso_dates:
        bin_errors = columns.get_errors(field, unit=unit or u.s)
    if bin_errors is None:
        seconds_before = _read_half_widths(columns, seconds_per_unit)
        seconds_after = seconds_before
    else:
        seconds_before, seconds_after = np.nan_to_num(bin_errors, posinf=0) * seconds_per_unit

    if trigger is None:
        trigger = columns.meta.get("trigger")
    if trigger is None:
        if date_clock or _is_absolute_time(values, values * seconds_per_unit, unit):
            raise InputError(_format_missing_trigger(header, values, unit))
        trigger_value: Floats | float = 0.0
    else:
        trigger_value = _convert_trigger(trigger, date_clock, seconds_per_unit)
    with np.errstate(over="ignore", invalid="ignore"):
        time = (values - trigger_value) * seconds_per_unit
        return TimeBins(time, time - seconds_before, time + seconds_after, unit is not None)


def _merge_date_and_time_of_day(columns: Columns) -> None:
    """Append a separate column of times of day to a ``date`` column without them, in place."""
    if "date" not in columns or ":" in columns.get_text("date")[0]:
        return
    for header in columns.table.colnames:
        if _TIME_OF_DAY.fullmatch(str(columns.table[header][0]).strip()):
            dates = columns.get_text("date")
            columns.table[columns.headers["date"]] = (
                dates + "T" + read_column_text(columns.table[header])
            )
            columns.headers = {
                field: field_header
                for field, field_header in columns.headers.items()
                if field_header != header
            }
            return


def _choose_time_field(columns: Columns, *, has_trigger: bool) -> str:
    """Choose the user's column, or dates if there is a trigger, or else the preferred field."""
    field = columns.find_explicit_field(*_TIME_FIELDS)
    if field is None and has_trigger:
        field = columns.find_first_field(*_DATE_CLOCKS, "date")
    if field is None:
        field = columns.find_first_field(*_TIME_FIELDS)
    if field is not None:
        return field
    if "time_lo" in columns and "time_hi" in columns:
        _add_bin_midpoints(columns)
        return "time"
    raise InputError(
        f"has no time among {columns.format_headers()}; name it with `columns` time=NAME"
    )


def _add_bin_midpoints(columns: Columns) -> None:
    """Add the field ``time``, halfway between ``time_lo`` and ``time_hi``."""
    unit = columns.get_unit("time_lo")
    if unit != columns.get_unit("time_hi"):
        raise InputError(
            f"the bin edges {columns.headers['time_lo']!r} and {columns.headers['time_hi']!r} "
            "have different units"
        )
    midpoints = (columns.get_numbers("time_lo") + columns.get_numbers("time_hi")) / 2
    columns.table[_MIDPOINT_HEADER] = midpoints
    columns.table[_MIDPOINT_HEADER].unit = unit
    columns.headers["time"] = _MIDPOINT_HEADER


def _find_date_clock(field: str, header: str) -> str | None:
    """Return ``mjd`` or ``jd`` if the field or the header's unit is one, and otherwise None."""
    for clock in (field, parse_header(header).unit.lower()):
        if clock in _DATE_CLOCKS:
            return clock
    return None


def _resolve_time_unit(
    columns: Columns, field: str, time_unit: UnitOption | None, date_clock: str | None
) -> tuple[u.UnitBase | None, Floats | float]:
    """Return the stated unit, if any, and the factor that converts each row to seconds."""
    if date_clock:
        if (
            time_unit is not None
            and columns.get_unit_and_scale(field, time_unit, "time_unit")[0] != u.d
        ):
            raise InputError(
                f"`time_unit` cannot be {time_unit}, since {columns.headers[field]!r} holds dates"
            )
        return u.d, u.d.to(u.s)
    unit, scale = columns.get_unit_and_scale(field, time_unit, "time_unit")
    if unit is None:
        return None, scale
    unit = getattr(unit, "physical_unit", unit)
    if not unit.is_equivalent(u.s):
        raise InputError(f"{unit} is not a unit of time; give one with `time_unit`")
    return unit, unit.to(u.s) * scale


def _read_half_widths(columns: Columns, seconds_per_unit: Floats | float) -> Floats:
    """Read half of each bin's width in seconds. Widths without a unit are in that of the times."""
    if "time_width" not in columns:
        return np.zeros(len(columns))
    width_unit = columns.get_unit("time_width")
    if width_unit is not None and width_unit.is_equivalent(u.s):
        seconds_per_unit = width_unit.to(u.s)
    widths = np.nan_to_num(np.abs(columns.get_numbers("time_width")), posinf=0)
    return np.asarray(widths * seconds_per_unit / 2)


def _parse_dates(texts: Strings | str, label: str) -> Time:
    """Parse ISO 8601 dates. `label` names their column or option in the error message."""
    try:
        # ERFA warns about dates beyond its table of leap seconds.
        with warnings.catch_warnings(action="ignore"):
            return Time(np.strings.rstrip(np.strings.replace(np.asarray(texts), " ", "T"), "Z"))
    except ValueError as error:
        raise InputError(f"{label} must be in ISO format, as in 2006-07-29T19:12:29") from error


def _convert_trigger(
    trigger: TriggerOption, date_clock: str | None, seconds_per_unit: Floats | float
) -> Floats | float:
    """Convert a trigger time to a number on the time column's clock, in each row's unit."""
    if isinstance(trigger, u.Quantity):
        return to_float(trigger, u.s, "`trigger`") / seconds_per_unit
    if not isinstance(trigger, Time):
        with suppress(ValueError):
            return float(trigger)
    if date_clock is None:
        raise InputError(
            "`trigger` must be a number, since the time column is not a date, MJD or JD; "
            f"got {trigger}"
        )
    date = trigger.utc if isinstance(trigger, Time) else _parse_dates(str(trigger), "`trigger`")
    return float(getattr(date, date_clock))


def _is_absolute_time(values: Floats, seconds: Floats, unit: u.UnitBase | None) -> bool:
    """Test whether times are MJD, JD or on a spacecraft clock, and not relative to the trigger."""
    is_finite = np.isfinite(values)
    if not is_finite.any():
        return False
    start_seconds = seconds[is_finite].min()
    if is_finite.sum() < _MIN_DATE_ROW_COUNT:
        return bool(start_seconds > _MAX_START_SECONDS_FEW_ROWS)
    is_mjd = unit is None and _is_date_span(values[is_finite], *_MJD_RANGE)
    is_jd = _is_date_span(values[is_finite], *_JD_RANGE)
    return bool(is_mjd or is_jd or start_seconds > _MAX_START_SECONDS)


def _is_date_span(values: Floats, min_date: float, max_date: float) -> bool:
    first = values.min()
    return bool(min_date < first < values.max() < min(max_date, first + _MAX_DATE_SPAN_DAYS))


def _format_missing_trigger(header: str, values: Floats, unit: u.UnitBase | None) -> str:
    start = f"{values[np.isfinite(values)].min(initial=np.inf):.12g}"
    advice = "give the trigger time on that clock with `trigger`"
    if unit is None:
        advice += ", and `time_unit` d if the values are days"
    else:
        start += f" {unit}"
    return f"{header!r} is a date or a spacecraft clock, starting at {start}; {advice}"
