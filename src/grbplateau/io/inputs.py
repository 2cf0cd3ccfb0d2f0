"""Light curves from files, directories, data sets, Swift bursts' names and tables."""

import os
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from itertools import compress
from pathlib import Path

import numpy as np
from astropy.table import Table

from grbplateau.core.burst_names import deduplicate_names, get_burst_key
from grbplateau.core.flux_kind import FluxKind
from grbplateau.core.lightcurve import RATE_UNIT, LightCurve
from grbplateau.errors import DownloadError, InputError
from grbplateau.io.datasets.curve_sets import CURVE_SETS
from grbplateau.io.datasets.sources import DATA_SETS
from grbplateau.io.datasets.swift import fetch_burst_lightcurve, is_burst_name
from grbplateau.io.directories import find_input_files
from grbplateau.io.name_lists import match_burst_names
from grbplateau.io.readers.curves import parse_curves
from grbplateau.io.readers.options import ReadOptions
from grbplateau.io.readers.swifttools import Product, join_products
from grbplateau.io.source_types import DataFrameLike, TableSource, to_table_source
from grbplateau.utils.option_types import BurstsOption, ColumnsOption, TriggerOption, UnitOption
from grbplateau.utils.validation import check_type, to_column_mapping

# os.path returns False for a name that is too long to be a path, where pathlib raises.
# ruff: noqa: PTH110, PTH112


@dataclass(frozen=True)
class UnreadableInput:
    """An input that gave no light curve: its `name` in results, and the error as its `reason`."""

    name: str
    reason: str


type CurveSource = TableSource | LightCurve
"""A file, a directory, a data set's or a Swift burst's name, a table, or a `LightCurve`."""
type _ReadResult = LightCurve | UnreadableInput

_SOURCE_DESCRIPTION = "a path, the name of a data set or a burst, a table or a LightCurve"


def read_lightcurve(
    source: CurveSource,
    *,
    name: str | None = None,
    columns: ColumnsOption | None = None,
    time_unit: UnitOption | None = None,
    flux_unit: UnitOption | None = None,
    trigger: TriggerOption | None = None,
    counts_to_flux: float | None = None,
    band: str | None = None,
    flux_kind: FluxKind | None = None,
) -> LightCurve:
    """Read one light curve.

    Parameters
    ----------
    source
        A file in any supported format, a Swift burst's name, a data set's name, an astropy
        table, a pandas data frame, or a mapping of arrays with or without units.
    name
        The burst to select from a source with several, or the name to give a single light curve.
    columns
        Headers or positions by field: a mapping, or text such as ``"time=T,flux=4"``.
    time_unit, flux_unit
        The units of the time and flux columns, such as ``"d"`` and ``"mJy"``.
    trigger
        The trigger time on the time column's clock; a date if that column holds MJD or JD.
    counts_to_flux
        The factor that converts count rates to fluxes, in erg/cm2 per count.
    band
        The band to select from a file with several, or the band of a file that states none.
    flux_kind
        Whether the fluxes are ``"observed"`` or ``"unabsorbed"``.

    Returns
    -------
    LightCurve
        Its ``notes`` say what was dropped or assumed.

    Examples
    --------
    >>> import grbplateau as gp
    >>> table = {"T": [2, 5, 30], "flux": [3e-11, 2e-11, 4e-12], "flux_err": [4e-12, 3e-12, 1e-12]}
    >>> curve = gp.read_lightcurve(table, name="GRB200101A", columns="time=T", time_unit="min")
    >>> curve.time.tolist()
    [120.0, 300.0, 1800.0]
    """
    source = _to_curve_source(source, "source")
    if name is not None:
        check_type(name, str, "name")
    options = ReadOptions(
        columns=to_column_mapping(columns, "`columns`") or "",
        time_unit=time_unit,
        flux_unit=flux_unit,
        trigger=trigger,
        counts_to_flux=counts_to_flux,
        band=band,
        flux_kind=flux_kind,
    )
    curves = read_lightcurves(source, options)
    if len(curves) == 1:
        return curves[0].replace(name=name) if name else curves[0]
    origin = _describe_source(source)
    if name is None:
        raise InputError(
            f"{origin}: holds {len(curves)} bursts; select one with name=, or use read_lightcurves"
        )
    for curve in curves:
        if get_burst_key(curve.name) == get_burst_key(name):
            return curve
    raise InputError(f"{origin}: has no burst {name}")


def read_lightcurves(
    source: CurveSource | Iterable[CurveSource],
    options: ReadOptions | None = None,
    *,
    only: BurstsOption | None = None,
) -> list[LightCurve]:
    """Read every light curve of one or more sources. Any unreadable input raises `InputError`.

    Parameters
    ----------
    source
        A directory, anything that `read_lightcurve` accepts, or a list of these.
    options
        Information that the files do not state themselves.
    only
        The bursts to keep: names, a table of names, or a data set such as ``"platinum"``.

    Returns
    -------
    list of LightCurve
        In the order of the sources, with distinct names.

    Examples
    --------
    >>> import grbplateau as gp
    >>> rows = {"time": [100, 900], "flux": [3e-11, 2e-11], "flux_err": [4e-12, 3e-12]}
    >>> tables = [rows | {"name": [name, name]} for name in ("GRB200101A", "GRB200102A")]
    >>> [curve.name for curve in gp.read_lightcurves(tables)]
    ['GRB200101A', 'GRB200102A']
    >>> len(gp.read_lightcurves(tables, only="200102A"))
    1
    """
    sources = list_curve_sources(source, "source")
    if not sources:
        raise InputError("source must have at least one item, got an empty list")
    curves = []
    for result in read_inputs(sources, options, only=only):
        if isinstance(result, UnreadableInput):
            raise InputError(result.reason)
        curves.append(result)
    return curves


def read_inputs(
    sources: CurveSource | Iterable[CurveSource],
    options: ReadOptions | None = None,
    *,
    skip: Callable[[Path], bool] | None = None,
    only: BurstsOption | None = None,
) -> list[LightCurve | UnreadableInput]:
    """Read the light curves of many sources, continuing after those that fail.

    Parameters
    ----------
    sources
        One source or a list, as for `read_lightcurves`. In a directory, results are skipped.
    options
        Information that the files do not state themselves.
    skip
        Returns True for a file in a directory that is not to be read, such as the burst table.
    only
        The bursts to keep: names, a table of names, or a data set.

    Returns
    -------
    list of LightCurve or UnreadableInput
        In the order of the sources, with distinct names.
    """
    options = ReadOptions() if options is None else check_type(options, ReadOptions, "options")
    expanded_sources = _expand_directories(list_curve_sources(sources, "sources"), skip)
    if all(map(_is_self_describing, expanded_sources)):
        _reject_file_options(options)
    results: list[_ReadResult] = []
    for source in expanded_sources:
        origin = _describe_source(source)
        try:
            results += _read_source(source, origin, options)
        except (InputError, DownloadError) as error:
            results.append(UnreadableInput(Path(origin).stem or origin, f"{origin}: {error}"))
    results = _convert_count_rates(_join_swifttools_products(results), options)
    if only is not None:
        is_selected = match_burst_names([result.name for result in results], only)
        results = list(compress(results, is_selected))
    return _rename_duplicates(results)


def _to_curve_source(value: object, parameter: str) -> CurveSource:
    if isinstance(value, LightCurve):
        return value
    return to_table_source(value, parameter, _SOURCE_DESCRIPTION)


def list_curve_sources(value: object, parameter: str) -> list[CurveSource]:
    """Convert one source of light curves, or an iterable of sources, to a list.

    Parameters
    ----------
    value
        The argument to validate.
    parameter
        The argument's name in the error message.

    Returns
    -------
    list
        Light curves, paths, names and tables.
    """
    is_single = isinstance(value, str | bytes | Table | Mapping | DataFrameLike)
    if isinstance(value, np.ndarray):
        is_single = value.ndim != 1 or value.dtype.kind not in "UO"  # Else it holds names or paths.
    if is_single or not isinstance(value, Iterable):
        return [_to_curve_source(value, parameter)]
    return [_to_curve_source(item, f"each item of {parameter}") for item in value]


def _describe_source(source: CurveSource) -> str:
    return str(source) if isinstance(source, str | Path) else "table"


def _expand_directories(
    sources: Iterable[CurveSource], skip: Callable[[Path], bool] | None
) -> list[CurveSource]:
    """Replace each directory by its input files. One without any stays, to be reported."""
    expanded_sources: list[CurveSource] = []
    for source in sources:
        if isinstance(source, str | Path) and source not in CURVE_SETS and os.path.isdir(source):
            files = find_input_files(Path(source))
            unskipped_files = [path for path in files if not (skip and skip(path))]
            expanded_sources += unskipped_files or files or [source]
        else:
            expanded_sources.append(source)
    return expanded_sources


def _is_self_describing(source: CurveSource) -> bool:
    """Test for a data set, a burst's name or a light curve, whose units and labels are fixed."""
    if isinstance(source, str):
        return source in CURVE_SETS or (is_burst_name(source) and not os.path.exists(source))
    return isinstance(source, LightCurve)


def _reject_file_options(options: ReadOptions) -> None:
    """Raise `InputError` if an option is set that only affects the parsing of files."""
    for option in fields(options):
        value = getattr(options, option.name)
        is_empty = value is None or (isinstance(value, str | Mapping) and not value)
        if option.name != "counts_to_flux" and not is_empty:
            raise InputError(f"`{option.name}` is for your own files, and no input is a file")


def _read_source(source: CurveSource, origin: str, options: ReadOptions) -> list[LightCurve]:
    if isinstance(source, LightCurve):
        return [source]
    if isinstance(source, str) and source in CURVE_SETS:
        return CURVE_SETS[source]()
    if isinstance(source, str | Path) and os.path.isdir(source):
        raise InputError("is a directory with no data files")
    if isinstance(source, str) and not os.path.exists(source):
        if source in DATA_SETS:
            raise InputError(f"is a data set without light curves; use {' or '.join(CURVE_SETS)}")
        if is_burst_name(source):
            return [fetch_burst_lightcurve(source)]
    return parse_curves(source, Path(origin.removesuffix(".gz")).stem, origin, options)


def _join_swifttools_products(results: list[_ReadResult]) -> list[_ReadResult]:
    """Join the files in which swifttools saves one burst's modes and limits into one curve."""
    files_by_key: dict[Hashable, list[tuple[Product, LightCurve]]] = {}
    result_by_key: dict[Hashable, _ReadResult] = {}
    for index, result in enumerate(results):
        if isinstance(result, LightCurve) and (product := Product.from_path(Path(result.source))):
            key = (product.directory, product.prefix, product.product, result.unit)
            files = files_by_key.setdefault(key, [])
            files.append((product, result))
            result_by_key[key] = join_products(files) if len(files) > 1 else result
        else:
            result_by_key[index] = result
    return list(result_by_key.values())


def _convert_count_rates(results: list[_ReadResult], options: ReadOptions) -> list[_ReadResult]:
    """Apply ``options.counts_to_flux``, if it is set, to every curve that is a count rate."""
    curves = [result for result in results if isinstance(result, LightCurve)]
    if options.counts_to_flux is None or not curves:
        return results
    if all(curve.unit != RATE_UNIT for curve in curves):
        raise InputError("`counts_to_flux` was given, but no curve is a count rate")
    converted_results = []
    for result in results:
        if isinstance(result, LightCurve) and result.unit == RATE_UNIT:
            result = result.to_flux(options.counts_to_flux, options.flux_kind or "unknown")
        converted_results.append(result)
    return converted_results


def _rename_duplicates(results: list[_ReadResult]) -> list[_ReadResult]:
    """Number the results whose output files would have the same name."""
    unique_names = deduplicate_names([result.name for result in results])
    renamed_results: list[_ReadResult] = []
    for result, name in zip(results, unique_names, strict=True):
        if name == result.name:
            renamed_results.append(result)
        elif isinstance(result, LightCurve):
            note = f"renamed, because another input is also called {result.name}"
            renamed_results.append(result.replace(name=name, notes=(*result.notes, note)))
        else:
            renamed_results.append(replace(result, name=name))
    return renamed_results
