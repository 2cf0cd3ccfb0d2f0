"""Construction of light curves from a table's columns, dropping and counting unusable rows."""

import re
from pathlib import Path

import numpy as np
from astropy import units as u

from grbplateau.core import ranges
from grbplateau.core.lightcurve import LightCurve
from grbplateau.errors import InputError
from grbplateau.io.readers.aliases import get_curve_aliases
from grbplateau.io.readers.bandpasses import identify_bandpass
from grbplateau.io.readers.brightness import Brightness, read_brightness
from grbplateau.io.readers.columns import Columns
from grbplateau.io.readers.grouping import group_rows_by_burst, read_instruments, select_band
from grbplateau.io.readers.limits import find_bad_rows
from grbplateau.io.readers.options import ReadOptions
from grbplateau.io.readers.qdp import SWIFT_FIELDS, infer_unlabeled_metadata
from grbplateau.io.readers.swifttools import Product
from grbplateau.io.readers.times import TimeBins, read_time_bins
from grbplateau.io.readers.unmatched_columns import (
    infer_from_headings,
    infer_from_unmatched_columns,
)
from grbplateau.io.source_types import TableSource
from grbplateau.utils.messages import format_count
from grbplateau.utils.typing import Bools, Floats, Ints

# A light curve that ends outside this range is probably in another time unit.
_MIN_PLAUSIBLE_END_SECONDS = 100.0
_MAX_PLAUSIBLE_END_SECONDS = 1e9


def parse_curves(
    source: TableSource, default_name: str, origin: str, options: ReadOptions
) -> list[LightCurve]:
    """Read the light curves in one table.

    Parameters
    ----------
    source
        A path, a file's bytes, an astropy table, a pandas frame or a mapping of arrays.
    default_name
        The name of a burst that the table does not name.
    origin
        The file or data set, which is stored as `LightCurve.source`.
    options
        Information that the table does not state. The caller applies ``counts_to_flux``.

    Returns
    -------
    list of LightCurve
        One for each burst, in order of first appearance, with notes of the dropped rows.
    """
    columns = _load_columns(source, options)
    is_limit, column_notes = infer_from_unmatched_columns(columns)
    is_limit |= infer_from_headings(columns)
    time_bins = read_time_bins(columns, options.time_unit, options.trigger)
    time = time_bins.time
    is_in_band, band_name = select_band(columns, options.band_name)
    brightness = read_brightness(columns, options.flux_unit, is_in_band, is_limit)
    ranges.TIME_SECONDS.check_majority(time[time > 0], "a time", "see `time_unit` and `trigger`")

    is_reconstructed = np.zeros(len(columns), dtype=bool)
    if "reconstructed" in columns:
        is_reconstructed = columns.get_flags("reconstructed")
    masks_by_reason = _find_unusable_rows(columns, time_bins, brightness, is_reconstructed)
    instruments = read_instruments(columns, time_bins)
    band = identify_bandpass(columns, band_name, brightness)

    curves = []
    for name, burst_rows in group_rows_by_burst(columns, default_name, is_in_band).items():
        rows, row_notes = _drop_rows(burst_rows, masks_by_reason)
        notes = [*columns.meta.get("notes", ()), *column_notes, *brightness.notes, *row_notes]
        is_only_burst = len(burst_rows) == is_in_band.sum()
        if is_only_burst and not len(rows):
            raise InputError(f"no row can be used: {'; '.join(notes)}")

        is_duplicate = ~is_reconstructed[rows] & _find_duplicate_rows(
            time[rows], brightness.values[rows], brightness.errors[1, rows]
        )
        if is_duplicate.any():
            notes.append(_format_dropped_rows(is_duplicate, "the same as another"))
            rows = rows[~is_duplicate]
        if len(rows) and instruments[rows[0]] != "BAT":
            notes += _check_end_time(time[rows].max(), time_bins.has_unit)
        curves.append(
            LightCurve(
                name,
                time[rows],
                brightness.values[rows],
                brightness.errors[:, rows],
                time_lo=time_bins.time_lo[rows],
                time_hi=time_bins.time_hi[rows],
                upper_limit=brightness.is_upper_limit[rows],
                reconstructed=is_reconstructed[rows],
                instrument=instruments[rows],
                unit=brightness.unit,
                band=band,
                flux_kind=options.flux_kind or brightness.flux_kind,
                source=origin,
                notes=tuple(notes),
            )
        )
    return curves


def _load_columns(source: TableSource, options: ReadOptions) -> Columns:
    """Load a table, and identify its columns by header, by file name, or else by position."""
    columns = Columns(source, get_curve_aliases, options.column_mapping)
    if isinstance(source, str | Path) and (product := Product.from_path(Path(source))):
        product.annotate_columns(columns)
    if not columns.headers:
        _assign_fields_by_position(columns)
    return columns


def _assign_fields_by_position(columns: Columns) -> None:
    """Accept unnamed columns in the order of `SWIFT_FIELDS`, if the signs of the errors agree."""
    headers = columns.table.colnames
    is_unnamed = all(re.fullmatch(r"(col)?\d+", header) for header in headers)
    if is_unnamed and len(headers) >= len(SWIFT_FIELDS):
        columns.headers.update(zip(SWIFT_FIELDS, headers, strict=False))
        if _has_swift_error_signs(columns):
            time = np.nan_to_num(columns.get_numbers("time"))
            flux = np.nan_to_num(columns.get_numbers("flux"))
            columns.meta |= infer_unlabeled_metadata(time, flux, len(headers))
            return
    raise InputError(
        f"is not a light curve, or its columns ({columns.format_headers()}) are not recognized; "
        "name them as in `columns` time=1,flux=2,flux_err=3"
    )


def _has_swift_error_signs(columns: Columns) -> bool:
    """Test for numeric columns with positive upper errors and negative lower errors."""
    try:
        values = {field: np.nan_to_num(columns.get_numbers(field)) for field in SWIFT_FIELDS}
    except InputError:
        return False
    upper_errors = np.array([values["time_err_hi"], values["flux_err_hi"]])
    lower_errors = np.array([values["time_err_lo"], values["flux_err_lo"]])
    has_bin_widths = (values["time_err_lo"] < 0).any()
    return bool((upper_errors >= 0).all() and (lower_errors <= 0).all() and has_bin_widths)


def _find_unusable_rows(
    columns: Columns, time_bins: TimeBins, brightness: Brightness, is_reconstructed: Bools
) -> dict[str, Bools]:
    """Map each reason for dropping a row to its mask. A row counts under the first that applies."""
    time = time_bins.time
    has_finite_bin = np.isfinite(time_bins.time_lo) & np.isfinite(time_bins.time_hi)
    has_invalid_time = ranges.TIME_SECONDS.is_outside(time) | ~has_finite_bin
    # The rows of a gap-filling model may be outside the physical range.
    is_out_of_range = (brightness.is_out_of_range | has_invalid_time) & ~is_reconstructed
    return {
        "flagged": find_bad_rows(columns),
        "no finite time or flux": ~(np.isfinite(time) & np.isfinite(brightness.values)),
        "at or before the trigger": time <= 0,
        "an impossible value, such as a placeholder": is_out_of_range,
        "flux not positive": brightness.values <= 0,
        "a lower limit": brightness.is_lower_limit,
        "no error": ~brightness.is_upper_limit & ~np.isfinite(brightness.errors).all(axis=0),
    }


def _drop_rows(rows: Ints, masks_by_reason: dict[str, Bools]) -> tuple[Ints, list[str]]:
    """Return the row indices that no mask selects, and a note for each reason that applied."""
    notes = []
    for reason, mask in masks_by_reason.items():
        is_dropped = mask[rows]
        if is_dropped.any():
            notes.append(_format_dropped_rows(is_dropped, reason))
            rows = rows[~is_dropped]
    return rows, notes


def _format_dropped_rows(is_dropped: Bools, reason: str) -> str:
    return f"{format_count(int(is_dropped.sum()), 'row')} left out: {reason}"


def _find_duplicate_rows(time: Floats, flux: Floats, flux_err: Floats) -> Bools:
    """Find the rows that equal an earlier row in all three columns."""
    is_duplicate = np.zeros(len(time), dtype=bool)
    if not (np.diff(time) > 0).all():
        order = np.lexsort((flux_err, flux, time))
        sorted_columns = np.array([time, flux, flux_err])[:, order]
        is_duplicate[order[1:]] = (np.diff(sorted_columns) == 0).all(axis=0)
    return is_duplicate


def _check_end_time(end_seconds: float, has_unit: bool) -> list[str]:
    """Return a note if a light curve's last time suggests a wrong time unit."""
    if end_seconds > _MAX_PLAUSIBLE_END_SECONDS:
        return [f"ends {end_seconds / u.yr.to(u.s):.0f} years after the trigger; see `time_unit`"]
    if end_seconds < _MIN_PLAUSIBLE_END_SECONDS and not has_unit:
        return [
            f"ends at {end_seconds:.3g} s, which is early for an afterglow; "
            "if those are days, give `time_unit` d"
        ]
    return []
