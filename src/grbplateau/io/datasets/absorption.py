"""Default absorption factors for a user's own files of observed XRT flux.

The UKSSDC converts count rates to observed flux with each burst's time-averaged spectrum. The same
spectrum gives the factor that such a file needs for a luminosity.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from grbplateau.core.bandpass import XRT_BAND_NAME
from grbplateau.core.burst_names import (
    find_burst_indices,
    format_name_list,
    get_burst_year,
    normalize_burst_name,
)
from grbplateau.core.catalog import BURST_TABLE_COLUMNS, Catalog
from grbplateau.core.lightcurve import ENERGY_FLUX_LABEL
from grbplateau.errors import DownloadError
from grbplateau.io.datasets.burst_tables import load_default_burst_table

_XRT_BAND_LABELS = ("", XRT_BAND_NAME)
_SWIFT_LAUNCH_YEAR = 2004


def is_observed_xrt_flux(flux_kind: str, flux_unit: str, band: str) -> bool:
    """Decide whether the UKSSDC's absorption factor applies to a light curve.

    Parameters
    ----------
    flux_kind, flux_unit, band
        The light curve's labels.

    Returns
    -------
    bool
        True for an observed energy flux in 0.3-10 keV, the band of an unlabelled one.
    """
    return flux_kind == "observed" and flux_unit == ENERGY_FLUX_LABEL and band in _XRT_BAND_LABELS


def fill_absorption_factors(bursts: Catalog, xrt_names: Iterable[str]) -> Catalog:
    """Add the UKSSDC's absorption factor to the Swift bursts that need one for a luminosity.

    Parameters
    ----------
    bursts
        A burst table. Its own factors are kept, and a burst without a redshift needs none.
    xrt_names
        The bursts whose light curves pass `is_observed_xrt_flux`.

    Returns
    -------
    Catalog
        With the factors, their errors and sources, and a note. If the download fails, only a note.
    """
    needs_factor = (
        (find_burst_indices(bursts.name, xrt_names) >= 0)
        & np.isfinite(bursts.redshift)
        & np.isnan(bursts.absorption_factor)
    )
    names = [
        normalize_burst_name(name) for name in bursts.name[needs_factor] if _is_from_swift_era(name)
    ]
    try:
        defaults = load_default_burst_table({name: name for name in names})
    except DownloadError as error:
        return replace(bursts, notes=(*bursts.notes, f"no absorption_factor from swift: {error}"))
    if not defaults:
        return bursts
    indices = find_burst_indices(bursts.name, defaults.name)
    is_filled = needs_factor & (indices >= 0) & np.isfinite(defaults.absorption_factor[indices])
    if not is_filled.any():
        return bursts
    columns = {
        name: np.where(is_filled, defaults[name][indices], bursts[name])
        for name in BURST_TABLE_COLUMNS["absorption_factor"]
    }
    note = (
        "absorption_factor is from the UKSSDC's time-averaged spectrum for "
        f"{format_name_list(bursts.name[is_filled].tolist())}"
    )
    return replace(bursts, **columns, notes=(*bursts.notes, note))


def _is_from_swift_era(name: str) -> bool:
    year = get_burst_year(name)
    return year is not None and year >= _SWIFT_LAUNCH_YEAR
