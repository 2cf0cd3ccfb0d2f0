"""The default burst table for light curves from a Swift data set or from the UKSSDC's service."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from grbplateau.core.burst_names import find_burst_indices, get_burst_key
from grbplateau.core.catalog import Catalog
from grbplateau.errors import DownloadError
from grbplateau.io.datasets.bat_catalog import BurstValues
from grbplateau.io.datasets.catalog_sets import load_narendra
from grbplateau.io.datasets.citations import BURST_ANALYSER, SERVICE_SPECTRUM, SERVICE_TABLE
from grbplateau.io.datasets.swift import fetch_prompt_values, fetch_spectrum_values, is_burst_name
from grbplateau.io.datasets.swift_table import (
    LAST_PINNED_PEAK_FLUX_KEY,
    LAST_PINNED_SPECTRUM_KEY,
    build_burst_table,
    load_swift_table,
)
from grbplateau.io.joining import overlay_burst_tables


class _ServiceProduct(NamedTuple):
    """Values that the service provides for the bursts after `last_pinned_key`."""

    label: str
    description: str
    last_pinned_key: str
    fetch: Callable[..., BurstValues]


_SERVICE_PRODUCTS = (
    _ServiceProduct(SERVICE_SPECTRUM, "spectrum", LAST_PINNED_SPECTRUM_KEY, fetch_spectrum_values),
    _ServiceProduct(
        SERVICE_TABLE, "redshift or prompt values", LAST_PINNED_PEAK_FLUX_KEY, fetch_prompt_values
    ),
)


def load_default_burst_table(source_by_name: Mapping[str, str]) -> Catalog | None:
    """Load the burst table for the light curves that come from Swift's data sets or service.

    The service is queried only for bursts that were requested by name, and only supplies values
    that the pinned catalogues lack. For ``swift-545``, the values of ``narendra`` take precedence.

    Parameters
    ----------
    source_by_name
        The ``source`` of each light curve, by its name.

    Returns
    -------
    Catalog or None
        None if no light curve has such a source.
    """
    service_names = []
    trimmed_names = []
    archive_names = []
    for name, source in source_by_name.items():
        if source == BURST_ANALYSER or is_burst_name(source):
            service_names.append(name)
        elif source == "swift-545":
            trimmed_names.append(name)
        elif source == "swift-archive":
            archive_names.append(name)
    swift_names = service_names + trimmed_names + archive_names
    if not swift_names:
        return None
    tables = [load_swift_table(swift_names)]
    if any(get_burst_key(name) > LAST_PINNED_PEAK_FLUX_KEY for name in service_names):
        tables.insert(0, fetch_service_burst_table(service_names))
    if trimmed_names:
        narendra = load_narendra()
        tables.append(narendra.select(find_burst_indices(narendra.name, trimmed_names) >= 0))
    return tables[0] if len(tables) == 1 else replace(overlay_burst_tables(*tables), label="swift")


def fetch_service_burst_table(names: Sequence[str], *, refresh: bool = False) -> Catalog:
    """Query the UKSSDC's service for the bursts that are newer than the pinned catalogues.

    Parameters
    ----------
    names
        The bursts. Older ones are ignored.
    refresh
        Repeat the requests whose responses are cached.

    Returns
    -------
    Catalog
        Their spectra, redshifts and prompt emission, with a note for each request that failed.
    """
    tables = []
    notes = []
    for product in _SERVICE_PRODUCTS:
        values_by_key = {}
        for name in names:
            key = get_burst_key(name)
            if key <= product.last_pinned_key:
                continue
            try:
                values_by_key[key] = product.fetch(name, refresh=refresh)
            except DownloadError as error:
                notes.append(f"{name}: no {product.description} from the service ({error})")
        tables.append(build_burst_table(product.label, values_by_key))
    return replace(overlay_burst_tables(*tables), label="service", notes=tuple(notes))
