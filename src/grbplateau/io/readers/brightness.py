"""Conversion of a light curve's fluxes, count rates, logarithms or magnitudes to linear values."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from astropy import units as u

from grbplateau.core import ranges
from grbplateau.core.burst_names import format_name_list
from grbplateau.core.flux_kind import FLUX_KINDS, FluxKind
from grbplateau.core.lightcurve import (
    ENERGY_FLUX_LABEL,
    FLUX_UNIT,
    LN10,
    RATE_UNIT,
    get_range_unit,
)
from grbplateau.errors import InputError
from grbplateau.io.readers.columns import Columns
from grbplateau.io.readers.limits import (
    find_flagged_limits,
    find_limit_value_field,
    find_limits_from_errors,
)
from grbplateau.utils.option_types import UnitOption
from grbplateau.utils.typing import Bools, Floats

_BRIGHTNESS_FIELDS = ("flux", "flux_density", "rate", "log_flux", "mag")
"""The fields that can hold the brightness, in order of preference."""
_BRIGHTNESS_UNITS = (FLUX_UNIT, RATE_UNIT, u.Jy, FLUX_UNIT / u.AA, u.ph / u.cm**2 / u.s, u.one)
_MAGNITUDE_UNITS = (u.mag, u.ABmag)
_DEFAULT_UNITS = {"rate": RATE_UNIT, "flux_density": u.one}
"""The unit of a field whose column states none. For the other fields it is erg/cm2/s."""
_AB_MAGNITUDE_OF_ONE_MJY = 16.4
_DEX_PER_MAGNITUDE = 0.4
_MIN_DETECTION_SIGMAS = 2.0
"""A row that has both a flux and a limit is an upper limit unless its flux is this significant."""

# These caps keep placeholders such as -9999 from overflowing.
_MAX_EXPONENT = 300
_MAX_ERROR_SCALE = 1e30


@dataclass(frozen=True, kw_only=True)
class Brightness:
    """The brightness of a table's N rows, on a linear scale.

    Attributes
    ----------
    field
        The field that it was read from.
    values, errors
        Shape (N,), and lower and upper one-sigma errors of shape (2, N), both in `unit`.
    is_upper_limit, is_lower_limit
        Masks of shape (N,).
    is_out_of_range
        True where a value or its error is outside the physical range, shape (N,).
    is_from_magnitudes
        Whether the table holds magnitudes, or counts with a magnitude zero point.
    unit, flux_kind
        As in `LightCurve`.
    notes
        The assumptions made.
    """

    field: str
    values: Floats
    errors: Floats
    is_upper_limit: Bools
    is_lower_limit: Bools
    is_out_of_range: Bools
    is_from_magnitudes: bool
    unit: u.UnitBase
    flux_kind: FluxKind
    notes: list[str]


@dataclass(frozen=True)
class _Photometry:
    """Values (N,), errors (2, N), and the limits in a separate column (N,), which may be NaN."""

    values: Floats
    errors: Floats
    limit_values: Floats
    unit: u.UnitBase | None


def read_brightness(
    columns: Columns, flux_unit: UnitOption | None, is_selected: Bools, is_known_limit: Bools
) -> Brightness:
    """Read the brightness, converting magnitudes and logarithms to linear values.

    Parameters
    ----------
    columns
        A light-curve table of N rows.
    flux_unit
        As in `ReadOptions`.
    is_selected
        The rows of the selected band, shape (N,). Only these are used to check the unit.
    is_known_limit
        The rows that the caller has identified as upper limits, shape (N,).

    Returns
    -------
    Brightness
        The values, errors and masks of all N rows.
    """
    field = _choose_brightness_field(columns)
    header = columns.headers[field]
    columns.assign_generic_errors(field)
    if "vega" in header.lower():
        raise InputError(_format_magnitude_system_error("vega"))
    stated_unit, scale = columns.get_unit_and_scale(field, flux_unit, "flux_unit")
    photometry = _read_photometry(columns, field, stated_unit)
    is_upper_limit = is_known_limit | find_flagged_limits(columns)

    is_magnitude = field == "mag" or stated_unit in _MAGNITUDE_UNITS
    is_out_of_range = np.zeros(len(columns), dtype=bool)
    if is_magnitude:
        _check_magnitudes(photometry, header, is_selected)
        is_out_of_range = _find_invalid_magnitudes(photometry)
        photometry = _convert_magnitudes(photometry)
    elif field == "log_flux" or isinstance(stated_unit, u.DexUnit):
        photometry = _convert_logarithms(photometry)
    else:
        _reject_unlabeled_logarithms(photometry.values[is_selected], header)

    has_zero_point = "zero_point" in columns and photometry.unit in (None, RATE_UNIT)
    if has_zero_point:
        scale = _convert_ab_to_mjy(columns.get_numbers("zero_point"))
        photometry = replace(photometry, unit=u.mJy)
    is_from_magnitudes = is_magnitude or has_zero_point
    notes = _check_ab_system(columns, is_selected) if is_from_magnitudes else []

    with np.errstate(over="ignore", invalid="ignore"):
        values = photometry.values * scale
        errors = photometry.errors * scale
        limit_values = photometry.limit_values * scale
        is_detected = ~is_out_of_range & (values > 0)
        if not is_magnitude:
            is_detected &= values > _MIN_DETECTION_SIGMAS * errors[0]
    uses_limit_value = (limit_values > 0) & (is_upper_limit | ~is_detected)
    values = np.where(uses_limit_value, limit_values, values)
    is_out_of_range &= ~uses_limit_value

    limit_signs = columns.get_limit_signs(field)
    if is_magnitude:
        limit_signs = -np.abs(limit_signs)  # Tables write a limiting magnitude with either sign.
    is_upper_limit |= uses_limit_value | find_limits_from_errors(values, errors) | (limit_signs < 0)

    usable_values = values[is_selected & (values > 0) & ~is_out_of_range]
    unit = photometry.unit
    if unit is None:
        unit, unit_notes = _infer_unit(columns, field, usable_values)
        notes += unit_notes
    unit = _normalize_unit(unit)
    _check_typical_brightness(usable_values, unit, header)
    is_out_of_range |= _find_out_of_range_rows(values, errors, unit, is_upper_limit)
    return Brightness(
        field=field,
        values=values,
        errors=errors,
        is_upper_limit=is_upper_limit,
        is_lower_limit=limit_signs > 0,
        is_out_of_range=is_out_of_range,
        is_from_magnitudes=is_from_magnitudes,
        unit=unit,
        flux_kind=_read_flux_kind(columns, header),
        notes=notes,
    )


def _choose_brightness_field(columns: Columns) -> str:
    """Choose the user's column, or the preferred field, or else the column of limit values."""
    field = columns.find_explicit_field(*_BRIGHTNESS_FIELDS)
    if field is None:
        field = columns.find_first_field(*_BRIGHTNESS_FIELDS)
    if field is None:
        limit_field = find_limit_value_field(columns)
        if limit_field is None:
            raise InputError(
                f"has no flux among {columns.format_headers()}; name it with `columns` flux=NAME"
            )
        field = _infer_field_from_errors(columns)
        columns.headers[field] = columns.headers[limit_field]
    if field == "mag":
        columns.check_unambiguous(field)  # A second magnitude column is another band.
    return field


def _infer_field_from_errors(columns: Columns) -> str:
    """Infer what a table of only upper limits measures from the headers of its error columns."""
    for field in _BRIGHTNESS_FIELDS:
        if columns.find_first_field(f"{field}_hi", f"{field}_err"):
            return field
    return "flux"


def _read_photometry(columns: Columns, field: str, unit: u.UnitBase | None) -> _Photometry:
    header = columns.headers[field]
    values = columns.get_numbers(field)
    errors = columns.get_errors(field, unit=unit)
    limit_values = np.full(len(values), np.nan)
    if limit_field := find_limit_value_field(columns):
        limit_values = columns.get_numbers(limit_field)
        if errors is None and columns.headers[limit_field] == header:
            errors = np.zeros((2, len(values)))
    if errors is None:
        raise InputError(
            f"has no error for {header!r} among {columns.format_headers()}; "
            f"name it with `columns` {field}_err=NAME"
        )
    return _Photometry(values, errors, limit_values, unit)


def _check_magnitudes(photometry: _Photometry, header: str, is_selected: Bools) -> None:
    if photometry.unit not in (None, *_MAGNITUDE_UNITS):
        raise InputError(f"{header!r} holds magnitudes, which cannot be in {photometry.unit}")
    has_limit = ~np.isnan(photometry.limit_values)
    magnitudes = np.where(has_limit, photometry.limit_values, photometry.values)
    ranges.MAGNITUDE.check_majority(magnitudes[is_selected], "a magnitude")


def _find_invalid_magnitudes(photometry: _Photometry) -> Bools:
    """Find placeholders such as 99. An infinite error is valid, and marks an upper limit."""
    finite_errors = np.nan_to_num(photometry.errors, posinf=0)
    has_invalid_error = ranges.MAGNITUDE_ERROR.is_outside(finite_errors).any(axis=0)
    return np.asarray(ranges.MAGNITUDE.is_outside(photometry.values) | has_invalid_error)


def _convert_magnitudes(photometry: _Photometry) -> _Photometry:
    """Convert AB magnitudes to mJy, with first-order errors whose two sides are exchanged."""
    values = _convert_ab_to_mjy(photometry.values)
    errors = _DEX_PER_MAGNITUDE * LN10 * photometry.errors[::-1] * np.fmin(values, _MAX_ERROR_SCALE)
    return _Photometry(values, errors, _convert_ab_to_mjy(photometry.limit_values), u.mJy)


def _convert_logarithms(photometry: _Photometry) -> _Photometry:
    """Convert base-10 logarithms to linear values, with first-order errors."""
    values = _to_linear(photometry.values)
    errors = LN10 * photometry.errors * np.fmin(values, _MAX_ERROR_SCALE)
    unit = getattr(photometry.unit, "physical_unit", photometry.unit)
    return _Photometry(values, errors, _to_linear(photometry.limit_values), unit)


def _convert_ab_to_mjy(magnitudes: Floats) -> Floats:
    return _to_linear(-_DEX_PER_MAGNITUDE * (magnitudes - _AB_MAGNITUDE_OF_ONE_MJY))


def _to_linear(log_values: Floats) -> Floats:
    return np.asarray(10 ** np.clip(log_values, -_MAX_EXPONENT, _MAX_EXPONENT))


def _reject_unlabeled_logarithms(values: Floats, header: str) -> None:
    finite_values = values[np.isfinite(values)]
    if finite_values.size and (finite_values < 0).all():
        raise InputError(
            f"every value of {header!r} is negative; if they are logarithms, "
            f"give `columns` log_flux={header},log_flux_err=NAME"
        )


def _check_ab_system(columns: Columns, is_selected: Bools) -> list[str]:
    """Reject any magnitude system other than AB. Return a note if the system is not stated."""
    if "system" not in columns:
        return ["magnitudes taken as AB"]
    if unsupported_systems := set(columns.get_words("system")[is_selected].tolist()) - {"ab", ""}:
        raise InputError(_format_magnitude_system_error(min(unsupported_systems)))
    return []


def _format_magnitude_system_error(system: str) -> str:
    return f"has {system} magnitudes; convert them to AB first"


def _infer_unit(columns: Columns, field: str, values: Floats) -> tuple[u.UnitBase, list[str]]:
    """Choose the unit of a column that states none. Return a note if its values decided."""
    if columns.meta.get("ambiguous_unit"):
        raise InputError(
            "has values too large for a flux in erg/cm2/s, and may hold flux densities in Jy; "
            "give `flux_unit` Jy or `flux_unit` erg/cm2/s"
        )
    max_typical_flux = ranges.TYPICAL_BRIGHTNESS[ENERGY_FLUX_LABEL].high
    if columns.meta.get("unlabeled") and len(values) and np.median(values) > max_typical_flux:
        return RATE_UNIT, ["too bright for erg/cm2/s, so taken as count/s; see `flux_unit`"]
    return _DEFAULT_UNITS.get(field, FLUX_UNIT), []


def _normalize_unit(unit: u.UnitBase) -> u.UnitBase:
    """Interpret 1/s as count/s, and reject any unit that is not one of brightness."""
    if unit.is_equivalent(1 / u.s):
        unit = unit * u.count
    if not any(unit.is_equivalent(valid_unit) for valid_unit in _BRIGHTNESS_UNITS):
        raise InputError(f"{unit} is not a unit of brightness; give one with `flux_unit`")
    return unit


def _check_typical_brightness(values: Floats, unit: u.UnitBase, header: str) -> None:
    """Reject a column whose values are mostly implausible in its unit."""
    range_label, factor = get_range_unit(unit)
    if range_label:
        ranges.TYPICAL_BRIGHTNESS[range_label].check_majority(
            values * factor,
            f"in {header!r}, a value",
            "give its unit with `flux_unit`, as in '1e-12 erg/cm2/s', "
            "or declare magnitudes with `columns` mag=NAME,mag_err=NAME",
        )


def _find_out_of_range_rows(
    values: Floats, errors: Floats, unit: u.UnitBase, is_upper_limit: Bools
) -> Bools:
    """Find positive values, and errors of detections, that are outside the physical range."""
    range_label, factor = get_range_unit(unit)
    if not range_label:
        return np.zeros(len(values), dtype=bool)
    valid_range = ranges.BRIGHTNESS[range_label]
    has_invalid_value = (values > 0) & valid_range.is_outside(values * factor)
    has_invalid_error = ~is_upper_limit & (errors * factor > valid_range.high).any(axis=0)
    return np.asarray(has_invalid_value | has_invalid_error)


def _read_flux_kind(columns: Columns, header: str) -> FluxKind:
    """Read the flux kind from its own column, the brightness header or the metadata."""
    if "flux_kind" in columns:
        flux_kinds = set(columns.get_words("flux_kind").tolist())
    elif "unabs" in header.lower():
        flux_kinds = {"unabsorbed"}
    elif "absorbed" in header.lower():
        flux_kinds = {"observed"}
    else:
        flux_kinds = {str(columns.meta.get("flux_kind", "unknown"))}
    if len(flux_kinds) > 1 or not flux_kinds <= set(FLUX_KINDS):
        raise InputError(
            f"the flux kind must be one of {', '.join(FLUX_KINDS)} and the same in every row, "
            f"got {format_name_list(sorted(flux_kinds))}"
        )
    return cast(FluxKind, flux_kinds.pop())
