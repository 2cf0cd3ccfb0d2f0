"""Checks of the values read from a burst table: physical ranges, conventions and duplicate rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from grbplateau.core.burst_names import format_name_list, get_burst_key
from grbplateau.core.catalog import MISSING_VALUES, UNITS, Catalog, get_valid_range
from grbplateau.core.lightcurve import ENERGY_FLUX_LABEL
from grbplateau.errors import InputError
from grbplateau.io.readers.columns import Columns
from grbplateau.utils.typing import Bools

type ColumnValues = dict[str, Any]
"""Arrays of shape (N,) by field. Each field has its own dtype, as in the arguments of `Catalog`."""

CONVENTION_ADVICE = {
    "photon_index": "it is the positive index of dN/dE ~ E^-index",
    "prompt_photon_index": "it is the positive index of dN/dE ~ E^-index",
    "peak_flux": "if it counts photons, name it peak_photon_flux",
}
"""Advice for the fields whose values are often out of range because of another convention."""
OUT_OF_RANGE_REASON = "are impossible"
"""The `reason` of `format_omitted_values` for values outside their physical range."""
_DROPPABLE_FIELDS = ("fluence", "eiso")
"""Seldom needed, and often scaled without a stated unit. If out of range, they are dropped."""
_MIN_TYPICAL_PHOTON_INDEX = 1.35
"""A lower median suggests that a column holds energy indices, which are smaller by 1."""


def mask_out_of_range_values(
    values: ColumnValues, rejected_cells: dict[str, Bools], columns: Columns
) -> list[str]:
    """Replace out-of-range values by NaN, and reject a column that consists mostly of them.

    Such a column is another quantity, or is in another unit.

    Parameters
    ----------
    values
        The catalogue's columns, which are changed in place.
    rejected_cells
        The mask of each field's cells that were limits, placeholders or invalid, shape (N,).
    columns
        The table, whose headers the messages quote.

    Returns
    -------
    list of str
        Notes that count the values left out and name their bursts.
    """
    notes = []
    flux_units = np.asarray(values.get("flux_unit", ENERGY_FLUX_LABEL))
    for field, column in values.items():
        if column.dtype.kind != "f" or field.endswith("_err"):
            continue
        is_out_of_range = Catalog.find_invalid_values(field, column, flux_units)
        is_stated = ~np.isnan(column) & (column != 0)
        out_of_range_values = column[is_out_of_range & is_stated]
        if 2 * len(out_of_range_values) > is_stated.sum():
            message = _format_column_error(field, out_of_range_values[0], columns)
            if field not in _DROPPABLE_FIELDS or field in columns.explicit_fields:
                raise InputError(message)
            notes.append(f"{field} is left out: {message}")
            values[field] = np.full(len(column), np.nan)
            continue
        values[field] = np.where(is_out_of_range, np.nan, column)
        masks_by_reason = {
            "are limits, uncertain values or placeholders": rejected_cells.get(field),
            OUT_OF_RANGE_REASON: is_out_of_range,
        }
        for reason, mask in masks_by_reason.items():
            if mask is not None and mask.any():
                notes.append(format_omitted_values(field, reason, values["name"][mask].tolist()))
    return notes


def format_omitted_values(field: str, reason: str, burst_names: Sequence[str]) -> str:
    """Format the note on the values of one column that are treated as missing.

    Parameters
    ----------
    field
        The column's name.
    reason
        Completes the phrase "2 values of redshift ...".
    burst_names
        The burst of each value.

    Returns
    -------
    str
        The count, the reason and the names.
    """
    names = format_name_list(burst_names)
    return f"{len(burst_names)} values of {field} {reason}, and are left out: {names}"


def _format_column_error(field: str, value: float, columns: Columns) -> str:
    """Describe a column that is mostly out of range, with one of its values and the remedies."""
    header = columns.headers[field]
    valid_range = get_valid_range(field)
    clauses = [f"in {header!r}, {valid_range.format_violation(value, field)}"]
    if field in CONVENTION_ADVICE:
        clauses.append(CONVENTION_ADVICE[field])
    advice = f"choose the right column with {columns.option_name}"
    if field in UNITS:
        example_scale = "1e52" if field == "eiso" else "1e-7"
        example = f"{field}={header} [{example_scale} {valid_range.unit}]"
        advice = f'give its unit as in {columns.option_name} "{example}", or {advice}'
    return "; ".join([*clauses, advice])


def check_photon_indices(values: ColumnValues) -> list[str]:
    """Reject prompt photon indices of the wrong sign, and detect plateau energy indices.

    Parameters
    ----------
    values
        The catalogue's columns.

    Returns
    -------
    list of str
        A note if the median ``photon_index`` is that of an energy index.
    """
    prompt_median = _compute_median(values, "prompt_photon_index")
    if prompt_median is not None and prompt_median < 0:
        raise InputError(
            f"prompt_photon_index has a median of {prompt_median:.2f}, but must be positive: "
            "dN/dE ~ E^-index"
        )
    plateau_median = _compute_median(values, "photon_index")
    if plateau_median is not None and plateau_median < _MIN_TYPICAL_PHOTON_INDEX:
        return [
            f"photon_index is typically {plateau_median:.2f}, where afterglows have about 2; "
            "if it is an energy index, add 1"
        ]
    return []


def _compute_median(values: ColumnValues, field: str) -> float | None:
    """Compute the median of a field's finite values; None if it has none."""
    if field not in values:
        return None
    finite_values = values[field][np.isfinite(values[field])]
    return float(np.median(finite_values)) if len(finite_values) else None


def merge_duplicate_bursts(catalog: Catalog) -> Catalog:
    """Merge the rows of each burst into one, or raise `InputError` if their values conflict.

    Parameters
    ----------
    catalog
        A catalogue in which a burst may have several rows, under any spelling of its name.

    Returns
    -------
    Catalog
        One row for each burst, in order of first appearance.
    """
    keys = [get_burst_key(name) for name in catalog.name.tolist()]
    _, first_rows, burst_indices = np.unique(keys, return_index=True, return_inverse=True)
    if len(first_rows) == len(catalog):
        return catalog
    merged_columns = {}
    for field, missing_value in MISSING_VALUES.items():
        column = getattr(catalog, field)
        is_stated = column != missing_value
        if column.dtype.kind == "f":
            is_stated &= ~np.isnan(column)
        merged_column = column[first_rows]
        merged_column[burst_indices[is_stated]] = column[is_stated]
        is_conflicting = is_stated & (column != merged_column[burst_indices])
        if is_conflicting.any():
            row = int(np.argmax(is_conflicting))
            raise InputError(
                f"{catalog.name[row]} has several rows, with conflicting {field} ({column[row]} "
                f"and {merged_column[burst_indices[row]]}); keep one row"
            )
        merged_columns[field] = merged_column
    note = f"{len(catalog) - len(first_rows)} rows are merged with others of the same burst"
    merged_catalog = replace(
        catalog.select(first_rows), **merged_columns, notes=(*catalog.notes, note)
    )
    return merged_catalog.select(np.argsort(first_rows))
