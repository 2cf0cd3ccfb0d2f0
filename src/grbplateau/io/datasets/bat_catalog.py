"""Swift's BAT catalogue (Lien et al. 2016): redshifts, durations, peak fluxes and fluences.

Results are keyed by `get_burst_key`. The catalogue's 90% errors are converted to one sigma.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from astropy import units as u

from grbplateau.core.burst_names import get_burst_key
from grbplateau.core.spectra import BAT_BAND_KEV, SIGMAS_PER_90_PERCENT
from grbplateau.io.datasets import sources
from grbplateau.io.readers.numbers import parse_number_or_nan

type BurstValues = Mapping[str, float | str]
"""One burst's catalogue cells, by column name."""
type TextRow = dict[str, str]
"""One row of a public table: its unparsed cells, by header."""

_PIVOT_ENERGY_KEV = 50.0
_MAX_PEAK_ENERGY_KEV = 9000.0
"""A cut-off at a higher energy has reached the fit's bound, and is not constrained."""
_MAX_RELATIVE_REDSHIFT_ERROR = 0.2
"""A photometric redshift whose error exceeds this times 1 + z is treated as missing."""
_FAILED_FIT_FLUENCE = 1.0
"""A fluence of at least this, in erg/cm2, marks a failed fit."""
_ENERGY_GRID_SIZE = 200


def load_redshifts() -> dict[str, BurstValues]:
    """Load the pinned list of redshifts.

    Returns
    -------
    dict
        Each burst's ``redshift`` and ``redshift_method``. A limit, a range or an uncertain value
        is included, with a redshift of NaN.
    """
    values_by_key: dict[str, BurstValues] = {}
    for row in _read_rows(sources.BAT_REDSHIFTS, ["GRBname", "z", "method", "error"]):
        redshift = parse_number_or_nan(row["z"])
        errors = [float(text) for text in re.findall(r"\d*\.?\d+", row["error"])]
        if max(errors, default=0) > _MAX_RELATIVE_REDSHIFT_ERROR * (1 + redshift):
            redshift = np.nan
        values_by_key[_get_row_key(row)] = {
            "redshift": redshift,
            "redshift_method": _parse_redshift_method(row["method"]),
        }
    return values_by_key


def parse_durations(rows: Sequence[TextRow] | None = None) -> dict[str, BurstValues]:
    """Parse the durations in the catalogue's general summary table.

    Parameters
    ----------
    rows
        The rows of a user's copy of that table. By default, the pinned one.

    Returns
    -------
    dict
        Each burst's ``t90`` and its error, in s.
    """
    values_by_key: dict[str, BurstValues] = {}
    for row in rows or _read_rows(sources.BAT_GENERAL):
        t90 = parse_number_or_nan(row["T90"])
        if t90 > 0:
            error = parse_number_or_nan(row["T90_err"]) / SIGMAS_PER_90_PERCENT
            values_by_key[_get_row_key(row)] = {"t90": t90, "t90_err": error}
    return values_by_key


def parse_fluences(rows: Sequence[TextRow] | None = None) -> dict[str, BurstValues]:
    """Parse the table of energy fluences.

    Parameters
    ----------
    rows
        The rows of a user's copy of that table. By default, the pinned one.

    Returns
    -------
    dict
        Each burst's ``fluence`` and its error, in erg/cm2 over 15-150 keV.
    """
    row_by_key = {_get_row_key(row): row for row in rows or _read_rows(sources.BAT_FLUENCE)}
    values_by_key: dict[str, BurstValues] = {}
    for key, row in row_by_key.items():
        fluence, error = _parse_fit_parameter(row, "15_150kev")
        if 0 < fluence < _FAILED_FIT_FLUENCE:
            values_by_key[key] = {"fluence": fluence, "fluence_err": error}
    return values_by_key


def parse_peak_fluxes(rows: Sequence[TextRow] | None = None) -> dict[str, BurstValues]:
    """Compute energy fluxes from the table of power-law fits to the one-second peak.

    For the pinned table, the flux is that of the cut-off power law where the catalogue prefers that
    model. The relative error is always that of the power law's normalization, which is almost
    uncorrelated with its index.

    Parameters
    ----------
    rows
        The rows of a user's copy of that table. By default, the pinned one.

    Returns
    -------
    dict
        Each burst's ``peak_flux`` in erg/cm2/s over 15-150 keV, the power law's
        ``prompt_photon_index``, and their errors.
    """
    cutoff_flux_by_key = {} if rows else _compute_preferred_cutoff_fluxes()
    values_by_key: dict[str, BurstValues] = {}
    for row in rows or _read_rows(sources.BAT_PEAK_POWER_LAW):
        alpha, alpha_error = _parse_fit_parameter(row, "alpha")
        norm, norm_error = _parse_fit_parameter(row, "norm")
        if not (norm > 0 and np.isfinite(alpha)):
            continue
        key = _get_row_key(row)
        flux = cutoff_flux_by_key.get(key)
        if flux is None:
            flux = _compute_energy_flux(norm, alpha, np.inf)
        values_by_key[key] = {
            "peak_flux": flux,
            "peak_flux_err": flux * norm_error / norm,
            "prompt_photon_index": -alpha,
            "prompt_photon_index_err": alpha_error,
        }
    return values_by_key


def _parse_redshift_method(text: str) -> str:
    """Decode the method: b or h for the burst or its host, then absorption, emission or photometry."""
    method = text.lower()
    if re.match(r"[bh]p\b", method) or "photometric" in method:
        return "photometric"
    if re.match(r"[bh][ae]\b", method):
        return "spectroscopic"
    return method.strip('"').replace("n/a", "")


def _compute_preferred_cutoff_fluxes() -> dict[str, float]:
    """Compute the peak fluxes of the bursts whose best model is a constrained cut-off power law."""
    model_rows = _read_rows(sources.BAT_PEAK_MODEL, ["GRBname", "id", "model"])
    best_model_by_key = {_get_row_key(row): row["model"] for row in model_rows}
    row_by_key = {_get_row_key(row): row for row in _read_rows(sources.BAT_PEAK_CUTOFF)}
    flux_by_key = {}
    for key, row in row_by_key.items():
        peak_energy_kev = parse_number_or_nan(row.get("Epeak"))
        if best_model_by_key.get(key) == "CPL" and 0 < peak_energy_kev < _MAX_PEAK_ENERGY_KEV:
            norm = parse_number_or_nan(row.get("norm"))
            alpha = parse_number_or_nan(row.get("alpha"))
            flux_by_key[key] = _compute_energy_flux(norm, alpha, peak_energy_kev)
    return flux_by_key


def _compute_energy_flux(norm: float, alpha: float, peak_energy_kev: float) -> float:
    """Integrate E N(E) over the BAT band, in erg/cm2/s.

    The photon spectrum is N(E) = norm (E / 50 keV)^alpha exp(-E (2 + alpha) / peak_energy_kev).
    """
    energy_kev = np.geomspace(*BAT_BAND_KEV, _ENERGY_GRID_SIZE)
    cutoff = np.exp(-energy_kev * (2 + alpha) / peak_energy_kev)
    photon_spectrum = norm * (energy_kev / _PIVOT_ENERGY_KEV) ** alpha * cutoff
    flux_kev = np.trapezoid(energy_kev**2 * photon_spectrum, np.log(energy_kev))
    return float(flux_kev * u.keV.to(u.erg))


def _parse_fit_parameter(row: TextRow, name: str) -> tuple[float, float]:
    """Parse a value and its one-sigma error. A bound of zero marks a failed fit, and gives NaN."""
    lower_bound = parse_number_or_nan(row[f"{name}_low"])
    value = parse_number_or_nan(row[name])
    upper_bound = parse_number_or_nan(row[f"{name}_hi"])
    if not (lower_bound < value < upper_bound and lower_bound * upper_bound != 0):
        return np.nan, np.nan
    return value, (upper_bound - lower_bound) / 2 / SIGMAS_PER_90_PERCENT


def _get_row_key(row: TextRow) -> str:
    return get_burst_key(row["GRBname"])


def _read_rows(source: sources.DataSource, headers: list[str] | None = None) -> Iterator[TextRow]:
    """Read a table delimited by ``|``. Without `headers`, its header line may be a comment."""
    for line in source.read_lines():
        cells = [cell.strip() for cell in line.removeprefix("##").split("|")]
        if cells[0] == "GRBname":
            headers = headers or cells
        elif headers and line.startswith("GRB"):
            yield dict(zip(headers, cells, strict=False))
