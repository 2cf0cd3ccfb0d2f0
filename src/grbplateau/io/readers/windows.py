"""Fit windows: for each burst, the time interval to fit and whether samples exclude the burst."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from os import PathLike

import numpy as np
from astropy import units as u

from grbplateau.core.burst_names import format_name_list, get_burst_key
from grbplateau.errors import InputError
from grbplateau.io.readers.aliases import get_window_aliases
from grbplateau.io.readers.columns import Columns
from grbplateau.io.readers.numbers import read_column_text
from grbplateau.io.source_types import TableSource

_TIME_FIELDS = ("start", "end", "mask")
_INTERVAL_SEPARATOR = re.compile(r":|(?<![eE])-")
"""A colon, or a hyphen that is not the sign of an exponent."""


@dataclass(frozen=True)
class Window:
    """The part of a light curve to fit. Times are in seconds since the trigger.

    Attributes
    ----------
    start, end
        The limits of the fitted interval; None for no limit.
    masks
        The start and end of each interval to ignore.
    exclude
        Whether the burst, although fitted, is left out of every sample.
    note
        The user's reason.
    """

    start: float | None = None
    end: float | None = None
    masks: tuple[tuple[float, float], ...] = ()
    exclude: bool = False
    note: str = ""

    def merge_with(self, defaults: Window) -> Window:
        """Combine this window with a more general one.

        Parameters
        ----------
        defaults
            Supplies `start` and `end` where this window has none.

        Returns
        -------
        Window
            With the masks, exclusion and notes of both.
        """
        return Window(
            start=defaults.start if self.start is None else self.start,
            end=defaults.end if self.end is None else self.end,
            masks=self.masks + defaults.masks,
            exclude=self.exclude or defaults.exclude,
            note="; ".join(note for note in (defaults.note, self.note) if note),
        )


def parse_masks(
    texts: Iterable[str], seconds_per_unit: float = 1.0
) -> tuple[tuple[float, float], ...]:
    """Parse time intervals.

    Parameters
    ----------
    texts
        Intervals such as ``300:900`` or ``300-900``. One text may hold several, separated by
        spaces, commas or semicolons.
    seconds_per_unit
        The factor that converts their numbers to seconds.

    Returns
    -------
    tuple
        The start and end of each interval in seconds.
    """
    masks = []
    for interval in re.findall(r"[^\s;,]+", " ".join(texts)):
        try:
            start, end = _INTERVAL_SEPARATOR.split(interval)
            masks.append((float(start) * seconds_per_unit, float(end) * seconds_per_unit))
        except ValueError as error:
            raise InputError(
                f"the mask {interval!r} is not of the form FROM:TO, in seconds"
            ) from error
    return tuple(masks)


def read_windows(
    source: TableSource, explicit_columns: Mapping[str, str] | None = None
) -> dict[str, Window]:
    """Read a table of fit windows.

    Parameters
    ----------
    source
        A path, or any other source of `formats.load_table`. The table has the column ``name``, and
        any of ``start``, ``end``, ``mask``, ``exclude`` and ``note``. Times are in seconds unless
        it states a unit.
    explicit_columns
        Headers or positions by field, for columns whose headers are not recognized.

    Returns
    -------
    dict
        The window of each burst, by `get_burst_key`. Several rows of one burst are merged.
    """
    windows: dict[str, Window] = {}
    try:
        columns = Columns(source, get_window_aliases, explicit_columns, "`window_columns`")
        _check_fields(columns)
        _check_units(columns)
        for name, window in _iter_row_windows(columns):
            key = get_burst_key(name)
            earlier_window = windows.get(key, Window())
            _check_no_conflict(name, "start", earlier_window.start, window.start)
            _check_no_conflict(name, "end", earlier_window.end, window.end)
            windows[key] = window.merge_with(earlier_window)
    except (InputError, u.UnitsError) as error:
        origin = source if isinstance(source, str | PathLike) else "`windows`"
        raise InputError(f"{origin}: {error}") from error
    return windows


def _check_fields(columns: Columns) -> None:
    """Require the necessary columns, and reject other non-empty ones, which may be misspelt."""
    if "name" not in columns or not columns.find_first_field(*_TIME_FIELDS, "exclude"):
        raise InputError(
            f"needs name and start, end, mask or exclude, but has {columns.format_headers()}"
        )
    unknown_headers = [
        header
        for header in columns.get_unused_headers()
        if any(read_column_text(columns.table[header]))
    ]
    if unknown_headers:
        raise InputError(
            f"has the columns {format_name_list(unknown_headers)}, which are none of name, start, "
            "end, mask, exclude and note; rename them, or name them with `window_columns`"
        )


def _check_units(columns: Columns) -> None:
    """Reject a time column without a unit if another has a unit that is not seconds."""
    units = {field: columns.get_unit(field) for field in _TIME_FIELDS if field in columns}
    if set(units.values()) <= {None, u.s}:
        return
    for field, unit in units.items():
        if unit is None:
            raise InputError(
                f"{columns.headers[field]!r} has no unit, but another time column has one; "
                f"add a unit, as in {field} (s)"
            )


def _check_no_conflict(name: str, field: str, earlier: float | None, later: float | None) -> None:
    if earlier is not None and later is not None and earlier != later:
        raise InputError(f"{name} has two values of {field}: {earlier:g} and {later:g} s")


def _iter_row_windows(columns: Columns) -> Iterator[tuple[str, Window]]:
    """Yield the burst name and the window of each row."""
    mask_unit = columns.get_unit("mask") if "mask" in columns else None
    seconds_per_mask_unit = (mask_unit or u.s).to(u.s)
    starts = _read_optional_seconds(columns, "start")
    ends = _read_optional_seconds(columns, "end")
    mask_texts = _read_optional_text(columns, "mask")
    notes = _read_optional_text(columns, "note")
    is_excluded = np.zeros(len(columns), dtype=bool)
    if "exclude" in columns:
        is_excluded = columns.get_flags("exclude")
    for row, name in enumerate(columns.get_unescaped_text("name").tolist()):
        if not name:
            raise InputError(f"row {row + 1} has no name")
        masks = parse_masks([mask_texts[row].strip("-")], seconds_per_mask_unit)
        yield name, Window(starts[row], ends[row], masks, bool(is_excluded[row]), notes[row])


def _read_optional_seconds(columns: Columns, field: str) -> list[float | None]:
    """Read a time column in seconds, with None for a missing cell or column."""
    if field not in columns:
        return [None] * len(columns)
    seconds = (columns.get_numbers(field) * (columns.get_unit(field) or u.s)).to_value(u.s)
    return [None if np.isnan(value) else value for value in seconds.tolist()]


def _read_optional_text(columns: Columns, field: str) -> list[str]:
    if field not in columns:
        return [""] * len(columns)
    return list(columns.get_unescaped_text(field).tolist())
