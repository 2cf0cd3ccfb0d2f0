"""The named sets of light curves."""

import json
from collections import defaultdict
from collections.abc import Callable
from pathlib import PurePosixPath

from astropy.table import Table

from grbplateau.core.bandpass import XRT_BAND_NAME
from grbplateau.core.burst_names import get_burst_key, normalize_burst_name
from grbplateau.core.lightcurve import RATE_UNIT, LightCurve
from grbplateau.io.datasets import sources
from grbplateau.io.datasets.flux_factors import infer_flux_factors, load_tabulated_factors
from grbplateau.io.datasets.xrt_catalog import parse_entries
from grbplateau.io.readers.aliases import get_catalog_aliases
from grbplateau.io.readers.columns import Columns
from grbplateau.io.readers.curves import parse_curves
from grbplateau.io.readers.options import ReadOptions

_SWIFT_545_PARAMETER_FILE = "545_GRBs_parameters.csv"
_ARCHIVE_HEADERS = ("Time", "TimePos", "TimeNeg", "Rate", "RatePos", "RateNeg")


def load_published_plateaus() -> Table:
    """Load the W07 fits from which Kaushal et al. (2026) start.

    Returns
    -------
    astropy.table.Table
        ``name``, ``log_ta``, ``log_fa`` and ``alpha``. Each error is (max - min) / 2, their Eq. 26.
    """
    content = sources.SWIFT_545.read_members()[_SWIFT_545_PARAMETER_FILE]
    columns = Columns(content, get_catalog_aliases)
    table = Table({"name": columns.get_unescaped_text("name")})
    for name in ("log_ta", "log_fa", "alpha"):
        interval_width = columns.get_numbers(f"{name}_hi") - columns.get_numbers(f"{name}_lo")
        table[name] = columns.get_numbers(name)
        table[f"{name}_err"] = abs(interval_width) / 2
    return table


def load_swift_545() -> list[LightCurve]:
    """Load the 545 trimmed light curves of Kaushal et al. (2026).

    Returns
    -------
    list of LightCurve
        Unabsorbed flux in 0.3-10 keV, in the order of that paper's parameter table.
    """
    members = sources.SWIFT_545.read_members()
    parameters = Columns(members[_SWIFT_545_PARAMETER_FILE], get_catalog_aliases)
    options = ReadOptions(flux_kind="unabsorbed", band=XRT_BAND_NAME)
    curves = []
    for name in parameters.get_unescaped_text("name").tolist():
        content = members[f"GRBs_trimmed/{name}_trimmed.csv"]
        curves.append(parse_curves(content, name, "swift-545", options)[0])
    return curves


def load_swift_archive(*, as_flux: bool = True) -> list[LightCurve]:
    """Load every untrimmed XRT light curve of 2004 to 2019.

    Parameters
    ----------
    as_flux
        Convert the count rates to observed flux, for each burst whose conversion factor is
        tabulated or can be inferred from its spectrum.

    Returns
    -------
    list of LightCurve
        In order of date.
    """
    options = ReadOptions(band=XRT_BAND_NAME)
    curves = []
    for name, columns in sorted(_read_archive_columns().items()):
        (curve,) = parse_curves(columns, normalize_burst_name(name), "swift-archive", options)
        assert curve.unit == RATE_UNIT
        curves.append(curve)
    return _convert_to_observed_flux(curves) if as_flux else curves


def _read_archive_columns() -> dict[str, dict[str, list[float | str]]]:
    """Read each burst's columns, concatenating the archive's files of its PC and WT modes."""
    columns_by_name: dict[str, dict[str, list[float | str]]] = {}
    for member_path, content in sources.SWIFT_ARCHIVE.read_members().items():
        path = PurePosixPath(member_path)
        frame = json.loads(content)
        columns = columns_by_name.setdefault(path.stem, defaultdict(list))
        for header in _ARCHIVE_HEADERS:
            columns[header] += frame[header].values()
        mode = path.parent.name.removesuffix("_incbad")
        columns["Mode"] += [f"XRT-{mode}"] * len(frame["Time"])
    return columns_by_name


def _convert_to_observed_flux(curves: list[LightCurve]) -> list[LightCurve]:
    """Convert the count rates of the bursts that have a conversion factor, and keep the others."""
    tabulated_factors = load_tabulated_factors()
    spectra = {
        key: entry.average_spectrum
        for key, entry in parse_entries().items()
        if entry.average_spectrum
    }
    inferred_factors = infer_flux_factors(spectra, tabulated_factors)
    converted_curves = []
    for curve in curves:
        key = get_burst_key(curve.name)
        if key in tabulated_factors:
            curve = curve.to_flux(tabulated_factors[key], "observed")
        elif key in inferred_factors:
            curve = curve.replace(notes=(*curve.notes, "its flux is inferred from its spectrum"))
            curve = curve.to_flux(inferred_factors[key], "observed")
        converted_curves.append(curve)
    return converted_curves


CURVE_SETS: dict[str, Callable[[], list[LightCurve]]] = {
    "swift-545": load_swift_545,
    "swift-archive": load_swift_archive,
}
"""The loader of each named set of light curves."""
