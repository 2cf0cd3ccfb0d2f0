"""Combination of burst tables with each other and with plateau fits, by name in any spelling."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from grbplateau.core.burst_names import find_burst_indices, format_name_list, get_burst_key
from grbplateau.core.catalog import BURST_TABLE_COLUMNS, Catalog
from grbplateau.core.selection import MAX_SHORT_T90_SECONDS
from grbplateau.core.spectra import Spectrum, find_covering_spectrum
from grbplateau.errors import InputError
from grbplateau.io.datasets.citations import XRT_AVERAGE, XRT_SEGMENT
from grbplateau.utils.typing import AnyArray, Bools, Floats, Ints
from grbplateau.utils.validation import check_type

_REDSHIFT_TOLERANCE = 0.05
"""Two redshifts of one burst that differ by more are reported as a conflict."""
_SPECTRAL_QUANTITIES = ("photon_index", "absorption_factor")


def overlay_burst_tables(*tables: Catalog) -> Catalog:
    """Combine burst tables, taking each value from the last table that has it.

    Parameters
    ----------
    *tables
        The tables, in order of increasing precedence.

    Returns
    -------
    Catalog
        The bursts of all tables, each spelled as in the first table that lists it.
    """
    name_by_key = {}
    for table in reversed(tables):
        name_by_key.update({get_burst_key(name): name for name in table.name.tolist()})
    combined = Catalog(
        name=np.array(list(name_by_key.values()), str),
        label=" + ".join(table.label for table in tables),
    )
    spectra: dict[str, tuple[Spectrum, ...]] = {}
    for table in tables:
        indices = find_burst_indices(combined.name, table.name)
        combined = _override_values(combined, table, indices)
        spectra.update(table.spectra)
    return replace(combined, spectra=spectra)


def join_bursts(plateaus: Catalog, bursts: Catalog) -> Catalog:
    """Add redshifts, spectra and prompt-emission values to plateau fits.

    Parameters
    ----------
    plateaus
        The fits. Their plateau parameters are never replaced.
    bursts
        The burst table. Where both tables have a value, this one's is used.

    Returns
    -------
    Catalog
        The rows of `plateaus`. ``platinum`` is False for a burst whose T90 is short. Notes list the
        bursts that `bursts` lacks, and redshifts that differ by more than 0.05.
    """
    check_type(plateaus, Catalog, "plateaus")
    check_type(bursts, Catalog, "bursts")
    indices = find_burst_indices(plateaus.name, bursts.name)
    is_absent = indices < 0
    if is_absent.all():
        raise InputError(f"{_describe_table(bursts)} has no burst of {_describe_table(plateaus)}")
    joined = _exclude_short_from_platinum(_override_values(plateaus, bursts, indices))
    if is_absent.any():
        note = (
            f"{is_absent.sum()} of {len(plateaus)} bursts are not in the table {bursts.label!r}: "
            f"{format_name_list(plateaus.name[is_absent].tolist())}"
        )
        joined = replace(joined, notes=(*joined.notes, note))
    log_t_stop = np.fmin(joined.log_tb, joined.log_ta)
    return assign_segment_spectra(joined, bursts.spectra, joined.log_t_start, log_t_stop)


def get_spectrum_columns(spectrum: Spectrum) -> dict[str, float]:
    """Convert a spectrum to catalogue cells.

    Parameters
    ----------
    spectrum
        The spectrum.

    Returns
    -------
    dict
        The photon index, the absorption factor and their errors, by column name.
    """
    return {
        "photon_index": spectrum.photon_index,
        "photon_index_err": spectrum.photon_index_err,
        "absorption_factor": spectrum.absorption_factor,
        "absorption_factor_err": spectrum.absorption_factor_err,
    }


def find_redshift_conflicts(old: Catalog, new: Catalog) -> tuple[str, ...]:
    """Find the bursts whose redshift changes by more than 0.05.

    Parameters
    ----------
    old, new
        The same bursts in the same order, before and after an update.

    Returns
    -------
    tuple of str
        A note for each such burst, with both redshifts and their sources.
    """
    return tuple(
        f"{old.name[i]}: redshift {new.redshift[i]:g} from {new.redshift_source[i] or new.label} "
        f"replaces {old.redshift[i]:g} from {old.redshift_source[i] or old.label}"
        for i in np.flatnonzero(np.abs(old.redshift - new.redshift) > _REDSHIFT_TOLERANCE)
    )


def assign_segment_spectra(
    bursts: Catalog,
    spectra: Mapping[str, Sequence[Spectrum]],
    log_t_start: Floats,
    log_t_stop: Floats,
) -> Catalog:
    """Replace time-averaged or missing spectra by those of the segments that cover given times.

    Parameters
    ----------
    bursts
        N bursts. A value from any source other than the UKSSDC's time average is kept.
    spectra
        The spectra of each burst's segments, by `get_burst_key`.
    log_t_start, log_t_stop
        Each burst's time interval, as log10 of seconds, shape (N,).

    Returns
    -------
    Catalog
        `bursts` with updated photon indices and absorption factors, their errors and sources.
    """
    if not spectra:
        return bursts
    columns = {}
    for quantity in _SPECTRAL_QUANTITIES:
        columns.update({name: bursts[name].tolist() for name in BURST_TABLE_COLUMNS[quantity]})
    for row, burst_name in enumerate(bursts.name.tolist()):
        burst_spectra = spectra.get(get_burst_key(burst_name), ())
        spectrum = find_covering_spectrum(burst_spectra, log_t_start[row], log_t_stop[row])
        if spectrum is None:
            continue
        for quantity in _SPECTRAL_QUANTITIES:
            sources = columns[f"{quantity}_source"]
            if sources[row] == XRT_AVERAGE or np.isnan(columns[quantity][row]):
                sources[row] = XRT_SEGMENT
                for name in (quantity, f"{quantity}_err"):
                    columns[name][row] = getattr(spectrum, name)
    return replace(bursts, **columns)


def _describe_table(table: Catalog) -> str:
    return f"{table.label} (with names like {format_name_list(table.name.tolist(), 1)})"


def _override_values(base: Catalog, override: Catalog, indices: Ints) -> Catalog:
    """Copy each quantity that `override` has into `base`, with its error and its source.

    `indices` holds the row of `override` for each burst of `base`, or -1.
    """
    notes = base.notes + tuple(_add_table_label(note, override.label) for note in override.notes)
    if not len(override):
        return replace(base, notes=notes)
    is_matched = indices >= 0
    aligned = override.select(indices)
    columns: dict[str, Any] = {}
    for quantity, column_names in BURST_TABLE_COLUMNS.items():
        is_replaced = is_matched & _has_value(getattr(aligned, quantity))
        for name in column_names:
            columns[name] = np.where(is_replaced, getattr(aligned, name), getattr(base, name))
        sources = columns[f"{quantity}_source"]
        lacks_source = is_replaced & (sources == "")
        columns[f"{quantity}_source"] = np.where(lacks_source, override.label, sources)
    extra_columns = {
        name: np.where(is_matched, values, "" if values.dtype.kind == "U" else np.nan)
        for name, values in aligned.extra_columns.items()
    }
    extra_columns.update(base.extra_columns)
    updated = replace(base, **columns, extra_columns=extra_columns)
    return replace(updated, notes=notes + find_redshift_conflicts(base, updated))


def _add_table_label(note: str, label: str) -> str:
    """Prefix a note with its table's label, unless an earlier combination has done so."""
    return note if note.startswith("in '") else f"in {label!r}, {note}"


def _has_value(values: AnyArray) -> Bools:
    return np.asarray(values != "" if values.dtype.kind == "U" else np.isfinite(values))


def _exclude_short_from_platinum(catalog: Catalog) -> Catalog:
    """Apply the Platinum cut on T90, which a fit cannot apply without a burst table."""
    is_excluded = catalog.platinum & (catalog.t90 <= MAX_SHORT_T90_SECONDS)
    if not is_excluded.any():
        return catalog
    extra_columns = dict(catalog.extra_columns)
    reasons = extra_columns.get("platinum_reason")
    if reasons is not None and reasons.dtype.kind == "U":
        extra_columns["platinum_reason"] = np.where(is_excluded, "short burst", reasons)
    return replace(catalog, platinum=catalog.platinum & ~is_excluded, extra_columns=extra_columns)
