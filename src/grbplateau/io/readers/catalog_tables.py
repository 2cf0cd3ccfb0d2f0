"""Construction of a catalogue from a table's columns. An invalid cell becomes a missing value."""

from contextlib import suppress

import numpy as np
from astropy import units as u
from astropy.table import Column

from grbplateau.core.bandpass import Regime
from grbplateau.core.burst_names import format_name_list
from grbplateau.core.catalog import BURST_TABLE_COLUMNS, MISSING_VALUES, UNITS, Catalog
from grbplateau.core.flux_kind import FLUX_KINDS
from grbplateau.core.lightcurve import FLUX_UNIT, format_flux_unit
from grbplateau.core.rest_frame import log_time_dilation
from grbplateau.core.spectra import compute_mean_photon_energy
from grbplateau.errors import InputError
from grbplateau.io.readers.catalog_checks import (
    CONVENTION_ADVICE,
    ColumnValues,
    check_photon_indices,
    mask_out_of_range_values,
    merge_duplicate_bursts,
)
from grbplateau.io.readers.columns import Columns
from grbplateau.io.readers.headers import parse_header
from grbplateau.io.readers.numbers import (
    FALSE_WORDS,
    MISSING_WORDS,
    parse_number_or_nan,
    read_column_text,
)
from grbplateau.io.readers.units import parse_unit
from grbplateau.utils.typing import AnyArray, Bools, Floats, Strings
from grbplateau.utils.validation import check_choice

_CATALOG_FIELDS = ("name", *MISSING_VALUES)
_READABLE_FIELDS = MISSING_VALUES | {"log_t_rest": np.nan, "peak_photon_flux": np.nan}
"""The missing value of each optional catalogue column, and of the fields that one is derived from."""
_KEYWORD_FIELDS = ("status", "ending", "flux_kind")
"""Text columns whose letter case is ignored."""
_MEASUREMENT_WORDS = ("=", "spec", "spectroscopic", "phot", "photometric", "secure")
_NOT_LIMIT_WORDS = [*FALSE_WORDS, *(MISSING_WORDS - {"?"}), *_MEASUREMENT_WORDS]
"""The cells of a ``FIELD_limit`` column that mark a measured value."""
_PLACEHOLDERS = (-99, -99.9, -99.99, -999, -9999)
_SMALL_PLACEHOLDER = -9
"""A placeholder, except as an error or as ``log_fa``, where it is a valid value."""
_MAX_LISTED_HEADER_COUNT = 12

# Out-of-range inputs of derived columns are clipped to these, and reported by the range check.
_REDSHIFT_CLIP_RANGE = (0, 1e3)
_PHOTON_INDEX_CLIP_RANGE = (-10, 10)


def parse_catalog(columns: Columns, label: str) -> Catalog:
    """Read a burst table or a catalogue.

    Parameters
    ----------
    columns
        The table, matched with `aliases.get_catalog_aliases`.
    label
        The catalogue's name in results.

    Returns
    -------
    Catalog
        One row for each burst, with notes of the values and columns that were left out.
    """
    _check_required_fields(columns)
    _check_ambiguous_fields(columns)
    _discard_unrelated_regime_column(columns)
    values, rejected_cells = _read_fields(columns)
    notes = _derive_observer_frame_time(values, columns)
    notes += _derive_peak_energy_flux(values, columns)
    _check_flux_kinds(values)
    _convert_plateau_time_unit(values, columns)
    _convert_plateau_flux_unit(values, columns)
    values = {field: column for field, column in values.items() if field in _CATALOG_FIELDS}
    notes += mask_out_of_range_values(values, rejected_cells, columns)
    notes += check_photon_indices(values)

    is_result_file = "format_version" in columns.table.colnames or "format_version" in columns.meta
    unused_headers = columns.get_unused_headers()
    if unused_headers and not is_result_file:
        header_list = format_name_list(unused_headers, _MAX_LISTED_HEADER_COUNT)
        notes.append(f"columns not used: {header_list}")
    catalog = Catalog(
        **values, extra_columns=_read_extra_columns(columns), label=label, notes=tuple(notes)
    )
    return merge_duplicate_bursts(catalog)


def _check_required_fields(columns: Columns) -> None:
    """Require names and one quantity. An unnamed first column beside known ones holds the names."""
    if "name" not in columns and columns.table.colnames[0] == "col1" and columns.headers:
        columns.headers["name"] = "col1"
    has_quantity = columns.find_first_field(*BURST_TABLE_COLUMNS, "log_ta", "log_t_rest")
    if "name" not in columns or not has_quantity:
        raise InputError(
            "needs a name column and a quantity such as redshift or T90, but has "
            f"{columns.format_headers()}; name them as in {columns.option_name} "
            "name=GRB,redshift=zbest"
        )


def _check_ambiguous_fields(columns: Columns) -> None:
    if columns.headers.get("photon_index") != "photon_index":
        columns.check_unambiguous("photon_index")  # A second one is often the prompt emission's.
    if "bolometric_fluence" in columns and "ep_rest" not in columns:
        for header in columns.get_unused_headers():
            if parse_header(header).key in ("ep", "epeak"):
                raise InputError(
                    f"{header!r} does not state its frame; if it is the rest frame, give "
                    f"{columns.option_name} ep_rest={header}"
                )


def _discard_unrelated_regime_column(columns: Columns) -> None:
    """Treat a ``regime`` column that names no `Regime`, such as a cooling regime, as unused."""
    if "regime" in columns and "regime" not in columns.explicit_fields:
        words = _read_regime_words(columns)
        if (words != "").any() and not np.isin(words, list(Regime)).any():
            del columns.headers["regime"]


def _read_regimes(columns: Columns) -> Strings:
    """Read and validate the ``regime`` column. A missing value is X-ray."""
    words = _read_regime_words(columns)
    regimes = np.where(words == "", Regime.XRAY.value, words)
    for regime in np.unique(regimes).tolist():
        check_choice(regime, Regime, "regime")
    return regimes


def _read_regime_words(columns: Columns) -> Strings:
    """Read the ``regime`` column in lower case, with ``X-ray`` as ``xray`` and missing cells empty."""
    words = columns.get_words("regime")
    is_missing = np.isin(words, list(MISSING_WORDS - {Regime.UNKNOWN.value}))
    return np.where(is_missing, "", np.strings.replace(words, "-", ""))


def _read_fields(columns: Columns) -> tuple[ColumnValues, dict[str, Bools]]:
    """Read every field. Also return the mask of rejected cells of each numeric field."""
    names = columns.get_unescaped_text("name")
    if (names == "").any():
        raise InputError(f"row {np.argmax(names == '') + 1} has no name")
    values: ColumnValues = {"name": names}
    rejected_cells = {}
    for field, missing_value in _READABLE_FIELDS.items():
        if field not in columns or field.endswith("_err"):
            continue
        if field == "regime":
            values[field] = _read_regimes(columns)
        elif isinstance(missing_value, bool):
            values[field] = columns.get_flags(field)
        elif isinstance(missing_value, str):
            is_keyword = field in _KEYWORD_FIELDS
            texts = columns.get_words(field) if is_keyword else columns.get_text(field)
            values[field] = np.where(texts == "", missing_value, texts)
        else:
            values[field], values[f"{field}_err"], rejected_cells[field] = _read_quantity(
                columns, field
            )
    return values, rejected_cells


def _read_quantity(columns: Columns, field: str) -> tuple[Floats, Floats, Bools]:
    """Read values and mean errors in the catalogue's unit, and the mask of rejected cells.

    A limit, a placeholder or an invalid cell is rejected, and its value is NaN.
    """
    numbers = columns.parse_numbers(field)
    errors = columns.get_errors(field)
    if errors is None:
        errors = np.full((2, len(columns)), np.nan)
    errors = np.where(np.isin(-errors, _PLACEHOLDERS) | np.isinf(errors), np.nan, errors)

    is_rejected = numbers.is_invalid | (numbers.limit_signs != 0)
    is_rejected |= np.isin(numbers.values, _PLACEHOLDERS)
    if field != "log_fa":
        is_rejected |= numbers.values == _SMALL_PLACEHOLDER
    if f"{field}_limit" in columns:
        is_rejected |= ~np.isin(columns.get_words(f"{field}_limit"), _NOT_LIMIT_WORDS)

    scale = _get_unit_scale(columns, field)
    with np.errstate(over="ignore"):
        values = np.where(is_rejected, np.nan, numbers.values) * scale
        return values, errors.mean(axis=0) * scale, is_rejected


def _get_unit_scale(columns: Columns, field: str) -> float:
    """Get the factor from a column's stated unit to the catalogue's unit."""
    unit = columns.get_unit(field) if field in UNITS else None
    if unit is None:
        return 1.0
    try:
        return float(unit.to(UNITS[field]))
    except u.UnitsError as error:
        message = f"{field} is in {unit}, not in {format_flux_unit(UNITS[field])}"
        if field in CONVENTION_ADVICE:
            message += f"; {CONVENTION_ADVICE[field]}"
        raise InputError(message) from error


def _derive_observer_frame_time(values: ColumnValues, columns: Columns) -> list[str]:
    """Add ``log_ta`` if the table has only its rest-frame value, and return a note of that."""
    if "log_t_rest" not in values or "log_ta" in values:
        return []
    header = columns.headers["log_t_rest"]
    if "redshift" not in values:
        raise InputError(f"{header!r} is in the rest frame, and needs redshifts")
    redshift = np.clip(values["redshift"], *_REDSHIFT_CLIP_RANGE)
    values["log_ta"] = values["log_t_rest"] + log_time_dilation(redshift)
    values["log_ta_err"] = values["log_t_rest_err"]
    columns.headers["log_ta"] = header
    return [f"{header!r} is taken from the rest frame to the observer's"]


def _derive_peak_energy_flux(values: ColumnValues, columns: Columns) -> list[str]:
    """Add ``peak_flux`` if the table has only a photon flux, and return a note of that."""
    if "peak_flux" in values or not {"peak_photon_flux", "prompt_photon_index"} <= values.keys():
        return []
    photon_index = np.clip(values["prompt_photon_index"], *_PHOTON_INDEX_CLIP_RANGE)
    mean_photon_energy = compute_mean_photon_energy(photon_index)
    values["peak_flux"] = values["peak_photon_flux"] * mean_photon_energy
    values["peak_flux_err"] = values["peak_photon_flux_err"] * mean_photon_energy
    columns.headers["peak_flux"] = columns.headers["peak_photon_flux"]
    return ["peak photon fluxes are taken to be over 15-150 keV, and converted to energy"]


def _check_flux_kinds(values: ColumnValues) -> None:
    for flux_kind in np.unique(values.get("flux_kind", "unknown")).tolist():
        check_choice(flux_kind, FLUX_KINDS, "flux_kind")


def _convert_plateau_time_unit(values: ColumnValues, columns: Columns) -> None:
    """Convert ``log_ta`` to seconds, in place, if its column states a unit of time."""
    unit = columns.get_unit("log_ta") if "log_ta" in values else None
    if unit is not None:
        unit = getattr(unit, "physical_unit", unit)
        if unit.is_equivalent(u.s):
            values["log_ta"] += np.log10(unit.to(u.s))


def _convert_plateau_flux_unit(values: ColumnValues, columns: Columns) -> None:
    """Convert each ``log_fa`` that is an energy flux to erg/cm2/s, and set ``flux_unit``."""
    if "log_fa" not in values:
        return
    column_unit = columns.get_unit("log_fa")
    default_label = str(getattr(column_unit, "physical_unit", column_unit) or FLUX_UNIT)
    row_labels = values.get("flux_unit", np.full(len(columns), default_label))
    labels, inverse_indices = np.unique(row_labels, return_inverse=True)
    factors = []
    new_labels = []
    for label in labels.tolist():
        unit = parse_unit(label)
        is_energy_flux = unit.is_equivalent(FLUX_UNIT)
        factors.append(unit.to(FLUX_UNIT) if is_energy_flux else 1.0)
        new_labels.append(format_flux_unit(FLUX_UNIT if is_energy_flux else unit))
    values["log_fa"] += np.log10(factors)[inverse_indices]
    values["flux_unit"] = np.array(new_labels)[inverse_indices]


def _read_extra_columns(columns: Columns) -> dict[str, AnyArray]:
    """Read the one-dimensional columns that are not catalogue fields."""
    used_headers = {header for field, header in columns.headers.items() if field in _CATALOG_FIELDS}
    used_headers.add("format_version")
    extra_columns = {}
    for column in columns.table.itercols():
        if not isinstance(column, Column) or column.name in used_headers or column.ndim > 1:
            continue
        # An optional column that holds arrays or a huge cell is skipped.
        with suppress(InputError):
            extra_columns[column.name] = np.asarray(_read_extra_column(column))
    return extra_columns


def _read_extra_column(column: Column) -> AnyArray:
    """Read a column as floats if most of its non-empty cells are numbers, and otherwise as text."""
    if column.name == "bandpass":  # A label, even if it is a number such as 8.5.
        return read_column_text(column)
    if column.dtype.kind in "iuf":
        return np.ma.filled(np.ma.asarray(column, dtype=float), np.nan)
    texts = read_column_text(column)
    cells, inverse_indices = np.unique(texts, return_inverse=True)
    numbers = np.array([parse_number_or_nan(cell) for cell in cells])[inverse_indices]
    is_mostly_numeric = 2 * np.isfinite(numbers).sum() > np.sum(texts != "")
    return numbers if is_mostly_numeric else texts
