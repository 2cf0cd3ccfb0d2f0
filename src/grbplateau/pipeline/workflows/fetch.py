"""`fetch`: download data sets and Swift bursts into the cache."""

import logging
from collections.abc import Sequence

from grbplateau.errors import DownloadError, InputError
from grbplateau.io.datasets.burst_tables import fetch_service_burst_table
from grbplateau.io.datasets.sources import DATA_SETS
from grbplateau.io.datasets.swift import fetch_burst_lightcurve, is_burst_name
from grbplateau.pipeline.context import RunContext
from grbplateau.pipeline.inputs import record_failures

logger = logging.getLogger(__name__)


def run_fetch(context: RunContext, names: Sequence[str], *, refresh: bool) -> list[str]:
    """Download each data set or burst, and continue past those that fail.

    Parameters
    ----------
    context
        The run.
    names
        Data sets, or Swift bursts.
    refresh
        Download a burst again, even if it is cached.

    Returns
    -------
    list of str
        Lines that describe what is now in the cache.
    """
    lines = []
    reasons = []
    for name in names:
        try:
            lines += _fetch_one(name, refresh)
        except (InputError, DownloadError) as error:
            reasons.append(f"{name}: {error}")
    record_failures(context, reasons, has_results=bool(lines))
    return lines


def _fetch_one(name: str, refresh: bool) -> list[str]:
    if name in DATA_SETS:
        return [str(source.fetch()) for source in DATA_SETS[name]] or [f"{name} is built in"]
    if not is_burst_name(name):
        raise InputError(f"is neither a burst nor one of {', '.join(DATA_SETS)}")
    curve = fetch_burst_lightcurve(name, refresh=refresh)
    for note in (*curve.notes, *fetch_service_burst_table([name], refresh=refresh).notes):
        logger.warning("%s", note)
    return [f"{curve.name}: {len(curve)} rows of {curve.flux_kind} flux, in the cache"]
