"""A user's own download of a public catalogue, whose conventions its headers do not state."""

import re
from dataclasses import replace

import numpy as np

from grbplateau.core.catalog import Catalog
from grbplateau.errors import InputError
from grbplateau.io.datasets import bat_catalog, citations, xrt_catalog
from grbplateau.io.datasets.bat_catalog import TextRow
from grbplateau.io.datasets.swift_table import build_burst_table, get_average_spectrum_values
from grbplateau.io.joining import overlay_burst_tables
from grbplateau.io.readers.columns import Columns
from grbplateau.io.readers.numbers import parse_number_or_nan, read_column_text

# Headers that identify each catalogue.
_XRT_HEADERS = frozenset({"Ave_Gamma_PC", "Ave_obs_flux_PC"})
_BAT_HEADERS = frozenset({"GRBname", "Trig_ID", "comment"})
_GREINER_HEADER = "IAUC"

_MAX_PEAK_EXPOSURE_SECONDS = 1.05
"""Separates BAT's spectra of the one-second peak from those of the whole burst."""


def parse_public_table(columns: Columns, label: str) -> Catalog | None:
    """Parse a table of the UKSSDC's XRT catalogue or of the BAT catalogue.

    Parameters
    ----------
    columns
        Any table. Greiner's table of localized bursts is normalized in place, for the general
        catalogue reader.
    label
        The stem of the file's name.

    Returns
    -------
    Catalog or None
        The bursts, with one-sigma errors; None if the table is from neither catalogue.
    """
    headers = columns.table.colnames
    if _GREINER_HEADER in headers:
        _normalize_greiner_table(columns)
    if not (_XRT_HEADERS.issubset(headers) or _BAT_HEADERS.issubset(headers)):
        return None
    text_columns = [read_column_text(column).tolist() for column in columns.table.itercols()]
    rows = [dict(zip(headers, cells, strict=True)) for cells in zip(*text_columns, strict=True)]
    try:
        catalog = _parse_bat_table(rows, label) if "Trig_ID" in headers else _parse_xrt_table(rows)
    except KeyError as error:
        raise InputError(f"looks like a Swift catalogue, but lacks its column {error}") from error
    return replace(catalog, label=label, notes=("its 90% errors are converted to one sigma",))


def _parse_xrt_table(rows: list[TextRow]) -> Catalog:
    entries = xrt_catalog.parse_entries(rows)
    redshifts = {key: {"redshift": entry.redshift} for key, entry in entries.items()}
    catalog = overlay_burst_tables(
        build_burst_table(citations.XRT_CATALOG, redshifts),
        build_burst_table(citations.XRT_AVERAGE, get_average_spectrum_values(entries)),
    )
    return replace(catalog, spectra={key: entry.segments for key, entry in entries.items()})


def _parse_bat_table(rows: list[TextRow], label: str) -> Catalog:
    """Identify and parse a BAT table. Only `label` distinguishes fluences from fluxes."""
    headers = rows[0].keys()
    exposures = np.array([parse_number_or_nan(row.get("Exposure_time")) for row in rows])
    is_peak_spectrum = np.mean(exposures < _MAX_PEAK_EXPOSURE_SECONDS) >= 0.5
    if "T90" in headers:
        values_by_key = bat_catalog.parse_durations(rows)
    elif "15_150kev" in headers and "energy_fluence" in label:
        values_by_key = bat_catalog.parse_fluences(rows)
    elif "norm" in headers and "Epeak" not in headers and is_peak_spectrum:
        values_by_key = bat_catalog.parse_peak_fluxes(rows)
    else:
        raise InputError(
            "is a BAT table, but not of T90, redshifts, energy fluences or the one-second power "
            "law; name the columns to read"
        )
    # Overlaying fills in the source of each value.
    return overlay_burst_tables(build_burst_table(citations.BAT_CATALOG, values_by_key))


def _normalize_greiner_table(columns: Columns) -> None:
    """Match its headers, which end in footnote marks, and strip the class suffixes of its names.

    A name ends in S for a short burst, and in X for an X-ray flash.
    """
    name_header, *value_headers = columns.table.colnames
    names = read_column_text(columns.table[name_header])
    columns.table[name_header] = [re.sub(r"(?<=[\dA-F])[SX*]+$", "", name) for name in names]
    columns.headers["name"] = name_header
    for header in value_headers:
        if re.fullmatch(r"z\W*[a-z]?", header):
            columns.headers["redshift"] = header
