"""Grouping of a light-curve table's rows by band, burst and instrument."""

import re
from collections.abc import Callable

import numpy as np

from grbplateau.core.burst_names import format_name_list, get_burst_key
from grbplateau.errors import InputError
from grbplateau.io.readers.columns import Columns
from grbplateau.io.readers.numbers import parse_number_or_nan
from grbplateau.io.readers.qdp import parse_instrument
from grbplateau.io.readers.times import TimeBins
from grbplateau.utils.messages import format_count
from grbplateau.utils.typing import Bools, Ints, Strings

_MAX_LISTED_BAND_COUNT = 40


def select_band(columns: Columns, requested_band: str | None) -> tuple[Bools, str]:
    """Select the rows of one filter, frequency or energy range.

    Parameters
    ----------
    columns
        A light-curve table of N rows.
    requested_band
        The band to select, or the band of a table without a band column. None selects the only one.

    Returns
    -------
    is_selected : numpy.ndarray
        True for the rows of the band, shape (N,).
    band_name : str
        Its name; empty if neither the table nor `requested_band` states one.
    """
    if "band" not in columns:
        band_name = requested_band or str(columns.meta.get("band", ""))
        return np.ones(len(columns), dtype=bool), band_name
    labels = _unify_spellings(columns.get_text("band"), _get_band_key)
    bands, row_counts = np.unique(labels, return_counts=True)
    matches = _match_bands(bands.tolist(), requested_band)
    if len(matches) != 1:
        problem = f"has no band {requested_band!r}" if requested_band else "has several bands"
        choices = [
            f"{band} ({format_count(row_count, 'row')})"
            for band, row_count in zip(bands, row_counts.tolist(), strict=True)
        ]
        raise InputError(
            f"{problem}; choose with `band` from "
            f"{format_name_list(choices, _MAX_LISTED_BAND_COUNT)}"
        )
    return labels == matches[0], matches[0]


def _get_band_key(label: str) -> str:
    """Map equal numbers, such as 8.5 and 8.50, to one key. Other labels are their own keys."""
    number = parse_number_or_nan(label)
    return label if np.isnan(number) else str(number)


def _match_bands(bands: list[str], requested_band: str | None) -> list[str]:
    if requested_band is None:
        return bands
    if requested_band in bands:  # R and r are different filters, so an exact match comes first.
        return [requested_band]
    return [
        band
        for band in bands
        if band.lower() == str(requested_band).lower()
        or parse_number_or_nan(band) == parse_number_or_nan(requested_band)
    ]


def group_rows_by_burst(columns: Columns, default_name: str, is_selected: Bools) -> dict[str, Ints]:
    """Group rows by a column of burst names, or by the names in the headings between them.

    Parameters
    ----------
    columns
        A light-curve table of N rows.
    default_name
        The name of a burst that the table does not name.
    is_selected
        The rows to group, shape (N,).

    Returns
    -------
    dict
        The row indices of each burst by name, in order of first appearance.
    """
    rows = np.flatnonzero(is_selected)
    default_name = str(columns.meta.get("name", "")).strip() or default_name
    labels = _read_burst_labels(columns, rows, default_name)
    if labels is None:
        return {default_name: rows}
    names, first_indices, inverse_indices = np.unique(
        labels, return_index=True, return_inverse=True
    )
    sorted_rows = rows[np.argsort(inverse_indices, kind="stable")]
    groups = np.split(sorted_rows, np.bincount(inverse_indices).cumsum())
    return {str(names[index]) or default_name: groups[index] for index in np.argsort(first_indices)}


def _read_burst_labels(columns: Columns, rows: Ints, default_name: str) -> Strings | None:
    """Return the burst name of each of `rows`; None if the table does not distinguish bursts."""
    if "name" in columns:
        labels = _unify_spellings(columns.get_unescaped_text("name")[rows], _get_name_key)
        if (labels == "").any() and (labels != "").any():
            raise InputError(f"some rows have no name in {columns.headers['name']!r}")
        return labels
    names_by_first_row = columns.meta.get("bursts")
    if not isinstance(names_by_first_row, dict):
        return None
    names = list(names_by_first_row.values())
    if len({get_burst_key(name or default_name) for name in names}) <= 1:
        return None
    block_indices = np.searchsorted(list(names_by_first_row), rows, "right") - 1
    return np.array(names)[block_indices]


def _get_name_key(name: str) -> str:
    """Ignore case, spaces and a GRB prefix. Suffixes, which may name separate curves, are kept."""
    return re.sub(r"^GRB|\s", "", name.upper())


def _unify_spellings(labels: Strings, get_key: Callable[[str], str]) -> Strings:
    """Give all labels that have the same key the same spelling."""
    unique_labels, inverse_indices = np.unique(labels, return_inverse=True)
    spellings_by_key = {get_key(label): label for label in unique_labels.tolist()}
    spellings = [spellings_by_key[get_key(label)] for label in unique_labels.tolist()]
    return np.array(spellings, str)[inverse_indices]


def read_instruments(columns: Columns, time_bins: TimeBins) -> Strings:
    """Read each row's instrument, translating the block labels of the burst analyser.

    Parameters
    ----------
    columns
        A light-curve table of N rows.
    time_bins
        Its times, which identify BAT rows that are labelled as XRT.

    Returns
    -------
    numpy.ndarray
        Names such as ``XRT-PC``, shape (N,). They are empty if the table states none.
    """
    if "instrument" not in columns:
        return np.full(len(columns), str(columns.meta.get("instrument", "")))
    labels, inverse_indices = np.unique(columns.get_text("instrument"), return_inverse=True)
    is_block_label = np.strings.find(labels, "flux") >= 0
    translated_labels = [parse_instrument(label) for label in labels]
    instruments = np.where(is_block_label, translated_labels, labels)[inverse_indices]
    if len(labels) == 1 and is_block_label[0]:
        # redback gives every row the label of the file's last block.
        return np.where(_find_bat_rows(time_bins), "BAT", instruments)
    return instruments


def _find_bat_rows(time_bins: TimeBins) -> Bools:
    """Identify the BAT rows of a table that also has XRT rows.

    BAT's block comes first, and its times are bin midpoints. XRT's are mean photon arrival times.
    """
    time, time_lo, time_hi, _ = time_bins
    is_centered = np.isclose(time - time_lo, time_hi - time, rtol=1e-6)
    is_ascending = np.diff(time, prepend=-np.inf) >= 0
    is_bat: Bools = np.logical_and.accumulate(is_centered & is_ascending)
    if is_ascending.all() and is_bat[0]:  # Sorting by time has interleaved the two blocks.
        is_bat = is_centered
    if is_bat.all():
        return np.zeros(len(time), dtype=bool)
    return is_bat
