"""The data set ``swift``: one burst table from the pinned UKSSDC and BAT catalogues."""

import csv
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from grbplateau.core.burst_names import get_burst_key, normalize_burst_name, sort_indices_by_date
from grbplateau.core.catalog import Catalog, get_valid_range
from grbplateau.core.quantities import BURST_QUANTITIES
from grbplateau.io.datasets import bat_catalog, citations, sources, xrt_catalog
from grbplateau.io.datasets.bat_catalog import BurstValues
from grbplateau.io.datasets.xrt_catalog import XrtCatalogEntry
from grbplateau.io.joining import get_spectrum_columns, overlay_burst_tables

LAST_PINNED_SPECTRUM_KEY = "230414B"
"""The `get_burst_key` of the newest burst in the pinned XRT catalogue."""
LAST_PINNED_PEAK_FLUX_KEY = "220715B"
"""The `get_burst_key` of the newest burst in the pinned table of peak fluxes."""


def load_swift_table(names: Iterable[str] | None = None) -> Catalog:
    """Load the redshifts, spectra and prompt emission of Swift's bursts up to 2023.

    Parameters
    ----------
    names
        The bursts to include, in any spelling. By default, all.

    Returns
    -------
    Catalog
        The bursts in order of date. Where the two catalogues' redshifts differ, BAT's is used.
    """
    selected_keys = None if names is None else set(map(get_burst_key, names))
    xrt_entries = xrt_catalog.parse_entries()
    bat_redshifts = bat_catalog.load_redshifts()
    # The XRT catalogue repeats, without qualification, redshifts that BAT's list marks uncertain.
    uncertain_keys = {key for key, values in bat_redshifts.items() if np.isnan(values["redshift"])}
    xrt_redshifts = {
        key: {"redshift": entry.redshift}
        for key, entry in xrt_entries.items()
        if key not in uncertain_keys
    }
    labeled_values: list[tuple[str, Mapping[str, BurstValues]]] = [
        (citations.XRT_CATALOG, xrt_redshifts),
        (citations.XRT_AVERAGE, get_average_spectrum_values(xrt_entries)),
        (citations.BAT_CATALOG, bat_redshifts),
        (citations.BAT_CATALOG, bat_catalog.parse_durations()),
        (citations.BAT_CATALOG, bat_catalog.parse_peak_fluxes()),
        (citations.BAT_CATALOG, bat_catalog.parse_fluences()),
        (
            citations.BURST_CLASSES,
            {key: {"burst_class": classes} for key, classes in load_burst_classes().items()},
        ),
    ]
    tables = [build_burst_table(label, values, selected_keys) for label, values in labeled_values]
    combined = overlay_burst_tables(*tables)
    date_order = sort_indices_by_date(combined.name.tolist())
    spectra = {key: entry.segments for key, entry in xrt_entries.items()}
    return replace(combined.select(date_order), label="swift", spectra=spectra)


def get_average_spectrum_values(entries: Mapping[str, XrtCatalogEntry]) -> dict[str, BurstValues]:
    """Convert the XRT catalogue's time-averaged spectra to catalogue cells.

    Parameters
    ----------
    entries
        The catalogue's entries, by `get_burst_key`.

    Returns
    -------
    dict
        The cells of each burst that has such a spectrum.
    """
    return {
        key: get_spectrum_columns(entry.average_spectrum)
        for key, entry in entries.items()
        if entry.average_spectrum
    }


def build_burst_table(
    label: str, values_by_key: Mapping[str, BurstValues], selected_keys: set[str] | None = None
) -> Catalog:
    """Build a burst table from each burst's cells.

    Parameters
    ----------
    label
        The table's label, which becomes the source of its values when it is combined or joined.
    values_by_key
        The cells by `get_burst_key`. Every burst must have the same columns.
    selected_keys
        The bursts to include. By default, all.

    Returns
    -------
    Catalog
        The bursts under their standard names. A value out of range is missing.
    """
    keys = [key for key in values_by_key if selected_keys is None or key in selected_keys]
    columns: dict[str, Any] = {}
    for column_name in next(iter(values_by_key.values()), ()):
        values = np.array([values_by_key[key][column_name] for key in keys])
        if column_name in BURST_QUANTITIES:
            values = np.where(get_valid_range(column_name).is_outside(values), np.nan, values)
        columns[column_name] = values
    names = np.array([normalize_burst_name(key) for key in keys], str)
    return Catalog(label=label, name=names, **columns)


def load_burst_classes() -> dict[str, str]:
    """Load the classes of the bursts of Narendra et al. (2025).

    Returns
    -------
    dict
        Text such as ``SEE/XRR``, by `get_burst_key`.
    """
    rows = csv.DictReader(sources.BURST_CLASSES.read_lines())
    return {get_burst_key(row[""]): row["Type"] for row in rows}  # The name column has no header.
