"""A Swift burst's light curve, spectrum and prompt emission by name, from the UKSSDC's service."""

import re
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np

from grbplateau.core.bandpass import XRT_BAND_NAME
from grbplateau.core.burst_names import get_burst_key, normalize_burst_name
from grbplateau.core.lightcurve import ENERGY_FLUX_LABEL, LightCurve
from grbplateau.core.spectra import SIGMAS_PER_90_PERCENT, Spectrum, compute_mean_photon_energy
from grbplateau.errors import DownloadError, InputError
from grbplateau.io.datasets.bat_catalog import BurstValues
from grbplateau.io.datasets.citations import BURST_ANALYSER
from grbplateau.io.datasets.download import fetch_cached_file
from grbplateau.io.datasets.swift_table import LAST_PINNED_SPECTRUM_KEY
from grbplateau.io.datasets.ukssdc_client import (
    JsonObject,
    call_api,
    fetch_from_any_target,
    get_service_url,
)
from grbplateau.io.joining import get_spectrum_columns
from grbplateau.io.readers.curves import parse_curves
from grbplateau.io.readers.numbers import parse_number_or_nan
from grbplateau.io.readers.options import ReadOptions
from grbplateau.io.readers.qdp import is_qdp, read_qdp
from grbplateau.io.readers.text import to_text

_BURST_ANALYSER_HEADERS = ("Time", "TimePos", "TimeNeg", "Flux", "FluxPos", "FluxNeg")
_PROMPT_HEADER_BY_FIELD = {
    "redshift": "Redshift",
    "t90": "BAT_T90",
    "fluence": "BAT_Fluence",
    "fluence_err": "BAT_Fluence_Err",
    "peak_flux": "BAT_1s_Peak_Photon_Flux",
    "peak_flux_err": "BAT_1s_Peak_Photon_Flux_err",
    "prompt_photon_index": "BAT_Gamma",
    "prompt_photon_index_err": "BAT_Gamma_Err",
}


def is_burst_name(text: str) -> bool:
    """Test whether text is a burst's designation and nothing else.

    Parameters
    ----------
    text
        Any text, such as a command-line argument.

    Returns
    -------
    bool
        True for ``GRB060729`` or ``130427A``, and False for ``GRB060729.csv``.
    """
    return bool(re.fullmatch(r"(GRB)?[ _]?\d{6}[A-Z]?", text.strip(), re.I))


def fetch_burst_lightcurve(name: str, *, refresh: bool = False) -> LightCurve:
    """Download and read a burst's XRT light curve.

    Parameters
    ----------
    name
        The burst's designation in any spelling.
    refresh
        Download it even if it is cached.

    Returns
    -------
    LightCurve
        The observed 0.3-10 keV flux. For a burst that is newer than the pinned spectra, the Burst
        Analyser's unabsorbed flux if it is available.
    """
    name = normalize_burst_name(name)
    notes = []
    if get_burst_key(name) > LAST_PINNED_SPECTRUM_KEY:
        try:
            return _fetch_unabsorbed_curve(name, refresh)
        except DownloadError as error:
            notes.append(
                f"the observed flux is used, because the unabsorbed flux is unavailable ({error})"
            )
    path = fetch_observed_curve_file(name, refresh=refresh)
    (curve,) = parse_curves(path, name, name, ReadOptions())
    return curve.replace(name=name, notes=(*curve.notes, *notes))


def fetch_observed_curve_file(name: str, *, refresh: bool = False) -> Path:
    """Download a burst's light curve of observed flux.

    Parameters
    ----------
    name
        The burst's designation in any spelling.
    refresh
        Download it even if it is cached.

    Returns
    -------
    pathlib.Path
        The QDP file in the cache.
    """

    def fetch_file(target_id: int) -> Path:
        cache_name = f"ukssdc/GRB{get_burst_key(name)}.qdp"
        url = f"{get_service_url()}/xrt_curves/{target_id:08d}/flux.qdp"
        return fetch_cached_file(cache_name, url, _validate_qdp, refresh=refresh)

    return fetch_from_any_target(name, fetch_file)


def fetch_spectrum_values(name: str, *, refresh: bool = False) -> BurstValues:
    """Download a burst's late-time spectrum, or else its time-averaged spectrum.

    Parameters
    ----------
    name
        The burst's designation in any spelling.
    refresh
        Repeat the request even if its response is cached.

    Returns
    -------
    BurstValues
        ``photon_index``, ``absorption_factor`` and their one-sigma errors.
    """

    def fetch_spectrum(target_id: int) -> Spectrum:
        arguments = {"type": "GRB", "objectID": target_id}
        return call_api(name, "downloadSpectrum", arguments, _select_spectrum, refresh=refresh)

    return get_spectrum_columns(fetch_from_any_target(name, fetch_spectrum))


def fetch_prompt_values(name: str, *, refresh: bool = False) -> BurstValues:
    """Download a burst's row of NASA's Swift GRB table, from the UKSSDC's copy.

    Parameters
    ----------
    name
        The burst's designation in any spelling.
    refresh
        Repeat the request even if its response is cached.

    Returns
    -------
    BurstValues
        The redshift, T90, fluence, peak energy flux and photon index, with one-sigma errors.
    """
    requested_headers = []
    for header in _PROMPT_HEADER_BY_FIELD.values():
        requested_headers += [header, f"{header}_warn"]
    name_constraint = {
        "colName": "Name",
        "filter": "=",
        "val": f"GRB {get_burst_key(name)}",
        "combiner": None,
        "filter2": None,
        "val2": None,
    }
    arguments = {
        "database": "SDC_GRB",
        "table": "SDC_Data_Table",
        "adUnits": "arcsec",
        "sortDir": "ASC",
        "cols": requested_headers,
        "constraints": [name_constraint],
        "firstRow": 0,
        "numRows": 1,
    }
    return call_api(name, "queryDB", arguments, _parse_prompt_values, refresh=refresh)


def _parse_prompt_values(response: JsonObject) -> BurstValues:
    """Parse a query's first row. A cell with a parser warning, as for a limit, is missing."""
    if not response["Results"]:
        raise InputError("has no such burst")
    row = response["Results"][0]
    values = {}
    for field, header in _PROMPT_HEADER_BY_FIELD.items():
        value = parse_number_or_nan(row.get(header))
        warning = row.get(f"{header}_warn")
        if warning is True or parse_number_or_nan(warning) > 0 or not 0 < value < np.inf:
            value = np.nan
        values[field] = value / SIGMAS_PER_90_PERCENT if field.endswith("_err") else value
    photon_energy_erg = float(compute_mean_photon_energy(values["prompt_photon_index"]))
    values["peak_flux"] *= photon_energy_erg
    values["peak_flux_err"] *= photon_energy_erg
    return values


def _select_spectrum(response: JsonObject) -> Spectrum:
    """Take the first valid photon-counting fit. ``interval0`` is the time average."""
    for interval in ("late_time", "interval0"):
        fit = response.get(interval, {}).get("PC", {}).get("PowerLaw", {})
        if "Gamma" in fit and (spectrum := _parse_spectral_fit(fit)):
            return spectrum
    raise InputError("has no usable spectrum")


def _parse_spectral_fit(fit: JsonObject) -> Spectrum | None:
    observed_flux = float(fit["ObsFlux"])
    return Spectrum(
        photon_index=float(fit["Gamma"]),
        photon_index_err=_compute_one_sigma_error(fit, "Gamma"),
        absorption_factor=float(fit["UnabsFlux"]) / observed_flux,
        absorption_factor_err=_compute_one_sigma_error(fit, "UnabsFlux") / observed_flux,
    ).complete_if_plausible()


def _compute_one_sigma_error(fit: JsonObject, parameter: str) -> float:
    upper_error_90 = abs(float(fit[f"{parameter}Pos"]))
    lower_error_90 = abs(float(fit[f"{parameter}Neg"]))
    return (upper_error_90 + lower_error_90) / 2 / SIGMAS_PER_90_PERCENT


def _fetch_unabsorbed_curve(name: str, refresh: bool) -> LightCurve:
    def fetch_curve(target_id: int) -> LightCurve:
        arguments = {
            "targetID": target_id,
            "instruments": ["XRT"],
            "bands": ["XRTBand"],
            "BATBinning": "all",
            "incbad": "yes",
            "nosys": "no",
        }
        parse_response = partial(_parse_burst_analyser_curve, name)
        return call_api(name, "downloadBurstAnalyser", arguments, parse_response, refresh=refresh)

    return fetch_from_any_target(name, fetch_curve)


def _parse_burst_analyser_curve(name: str, response: JsonObject) -> LightCurve:
    """Concatenate the data sets of the XRT's modes into one light curve."""
    columns: dict[str, list[float | str]] = defaultdict(list)
    for dataset_name in response["XRT"]["Datasets"]:
        if match := re.fullmatch(r"XRTBand_(?P<mode>\w\w)_incbad", dataset_name):
            frame = response["XRT"][f"{dataset_name}Data"]
            for header in _BURST_ANALYSER_HEADERS:
                index = frame["columns"].index(header)
                columns[header] += [float(row[index]) for row in frame["data"]]
            columns["Mode"] += [f"XRT-{match['mode']}"] * len(frame["data"])
    options = ReadOptions(flux_unit=ENERGY_FLUX_LABEL, flux_kind="unabsorbed", band=XRT_BAND_NAME)
    return parse_curves(dict(columns), name, BURST_ANALYSER, options)[0]


def _validate_qdp(content: bytes) -> None:
    text = to_text(content)
    if not is_qdp(text):
        raise InputError("is not a light curve; it may be an error page")
    if not text.rstrip(" \t").endswith("\n"):
        raise InputError("is truncated")
    read_qdp(text)
