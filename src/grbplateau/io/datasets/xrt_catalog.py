"""The UKSSDC's catalogue of XRT afterglows (Evans et al. 2009): its fits, spectra and flares.

Results are keyed by `get_burst_key`. The catalogue's 90% errors are converted to one sigma.
"""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from grbplateau.core.burst_names import get_burst_key
from grbplateau.core.spectra import PHOTON_INDEX_ROUNDING_ERROR, SIGMAS_PER_90_PERCENT, Spectrum
from grbplateau.io.datasets import sources
from grbplateau.io.datasets.bat_catalog import TextRow
from grbplateau.io.readers.numbers import parse_number_or_nan
from grbplateau.utils.typing import Floats

_MAX_SEGMENT_COUNT = 6


@dataclass(frozen=True)
class PowerLawFit:
    """A sharply broken power law.

    Attributes
    ----------
    log_t_breaks
        log10 of the break times in s, shape (break_count,).
    decay_indices
        The decay index of each segment, shape (break_count + 1,).
    """

    log_t_breaks: Floats
    decay_indices: Floats


@dataclass(frozen=True)
class XrtCatalogEntry:
    """One burst's redshift and spectra.

    Attributes
    ----------
    redshift
        NaN if it is not known.
    average_spectrum
        The time-averaged spectrum in photon-counting mode; None if that fit failed.
    segments
        The spectra of those segments of the power law that have one.
    """

    redshift: float
    average_spectrum: Spectrum | None
    segments: tuple[Spectrum, ...]


def load_power_law_fits() -> dict[str, PowerLawFit]:
    """Load the catalogue's light-curve fits, which exclude flares.

    Returns
    -------
    dict
        The fit of each burst that has one.
    """
    fit_by_key = {}
    for row in _read_rows(sources.XRT_CATALOG, ","):
        if fit := _parse_power_law(row):
            fit_by_key[get_burst_key(row["GRB"])] = fit
    return fit_by_key


def parse_entries(rows: Sequence[TextRow] | None = None) -> dict[str, XrtCatalogEntry]:
    """Parse the catalogue's redshifts and spectra.

    Parameters
    ----------
    rows
        The rows of a user's copy of the catalogue. By default, the pinned one.

    Returns
    -------
    dict
        Each burst's entry.
    """
    entry_by_key: dict[str, XrtCatalogEntry] = {}
    for row in rows or _read_rows(sources.XRT_CATALOG, ","):
        key = get_burst_key(row["GRB"])
        average = _parse_spectrum(
            row, "Ave_Gamma_PC", "Ave_dgamma_PC", "Ave_obs_flux_PC", "Ave_unabs_flux_PC"
        )
        if average or key not in entry_by_key:  # One burst has a second, empty row.
            redshift = parse_number_or_nan(row["Redshift"])
            entry_by_key[key] = XrtCatalogEntry(redshift, average, _parse_segment_spectra(row))
    return entry_by_key


def load_flare_intervals() -> dict[str, Floats]:
    """Load the time intervals that the catalogue marks as flares.

    Returns
    -------
    dict
        Each burst's start and stop times in s, shape (flare_count, 2).
    """
    intervals_by_key = {}
    for row in _read_rows(sources.XRT_FLARES, ";"):
        times = _parse_numeric_cells(re.split(r"[][(),]", row["Flares"]))
        intervals_by_key[get_burst_key(row["GRB"])] = times.reshape(-1, 2)
    return intervals_by_key


def _parse_power_law(row: TextRow) -> PowerLawFit | None:
    """Parse a light-curve fit; None if it is incomplete or its breaks are out of order."""
    segment_numbers = range(1, _MAX_SEGMENT_COUNT + 1)
    decay_indices = _parse_numeric_cells(row[f"alpha_{number}"] for number in segment_numbers)
    break_times = _parse_numeric_cells(row[f"break_{number}"] for number in segment_numbers[:-1])
    is_increasing = (np.diff(break_times, prepend=0) > 0).all()
    if len(decay_indices) != len(break_times) + 1 or not is_increasing:
        return None
    return PowerLawFit(np.log10(break_times), decay_indices)


def _parse_segment_spectra(row: TextRow) -> tuple[Spectrum, ...]:
    """Parse each segment's spectrum in photon-counting mode, or else in windowed-timing mode."""
    fit = _parse_power_law(row)
    if fit is None:
        return ()
    log_t_edges = [-np.inf, *fit.log_t_breaks.tolist(), np.inf]
    spectra = []
    for number, (log_t_start, log_t_stop) in enumerate(pairwise(log_t_edges), 1):
        for mode in ("pc", "wt"):
            suffix = f"{number} ({mode})"
            spectrum = _parse_spectrum(
                row,
                f"Gamma_{suffix}",
                f"D_Gamma_{suffix}",
                f"Obs Flux_{suffix}",
                f"Unabs Flux_{suffix}",
            )
            if spectrum:
                spectra.append(replace(spectrum, log_t_start=log_t_start, log_t_stop=log_t_stop))
                break
    return tuple(spectra)


def _parse_spectrum(
    row: TextRow,
    index_header: str,
    index_errors_header: str,
    observed_flux_header: str,
    unabsorbed_flux_header: str,
) -> Spectrum | None:
    """Parse one spectral fit; None if it is missing or has failed."""
    observed_flux = parse_number_or_nan(row[observed_flux_header])
    if not observed_flux > 0:
        return None
    errors_90 = [abs(parse_number_or_nan(text)) for text in row[index_errors_header].split(",")]
    index_error = np.mean(errors_90) / SIGMAS_PER_90_PERCENT
    return Spectrum(
        photon_index=parse_number_or_nan(row[index_header]),
        photon_index_err=float(np.hypot(index_error, PHOTON_INDEX_ROUNDING_ERROR)),
        absorption_factor=parse_number_or_nan(row[unabsorbed_flux_header]) / observed_flux,
    ).complete_if_plausible()


def _read_rows(source: sources.DataSource, delimiter: str) -> list[TextRow]:
    reader = csv.reader(source.read_lines(), delimiter=delimiter)
    headers = [header.strip() for header in next(reader)]
    return [dict(zip(headers, cells, strict=True)) for cells in reader]


def _parse_numeric_cells(cells: Iterable[str]) -> Floats:
    """Parse the cells that hold a number, and drop the others."""
    values = np.array([parse_number_or_nan(cell) for cell in cells])
    return np.asarray(values[~np.isnan(values)])
