"""Catalogues and burst tables from data sets, files, tables and plateau fits."""

import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeGuard, runtime_checkable

import numpy as np

from grbplateau.core.catalog import MISSING_VALUES, Catalog
from grbplateau.core.lightcurve import ENERGY_FLUX_LABEL
from grbplateau.errors import InputError
from grbplateau.io.datasets.absorption import fill_absorption_factors, is_observed_xrt_flux
from grbplateau.io.datasets.burst_tables import load_default_burst_table
from grbplateau.io.datasets.catalog_sets import CATALOG_SETS
from grbplateau.io.datasets.public_tables import parse_public_table
from grbplateau.io.joining import join_bursts, overlay_burst_tables
from grbplateau.io.readers.aliases import get_catalog_aliases
from grbplateau.io.readers.catalog_checks import (
    OUT_OF_RANGE_REASON,
    format_omitted_values,
    merge_duplicate_bursts,
)
from grbplateau.io.readers.catalog_tables import parse_catalog
from grbplateau.io.readers.columns import Columns
from grbplateau.io.source_types import TableSource, to_table_source
from grbplateau.stats.estimates import Cell
from grbplateau.utils.option_types import ColumnsOption
from grbplateau.utils.typing import AnyArray
from grbplateau.utils.validation import check_type, to_column_mapping


@runtime_checkable
class PlateauFitLike(Protocol):
    """A `PlateauFit`, or any other object that gives a row of the plateau table."""

    def to_row(self) -> Mapping[str, Cell]:
        """Convert the fit to a row of the plateau table.

        Returns
        -------
        Mapping
            The cells, by column name.
        """


type CatalogSource = TableSource | Catalog | PlateauFitLike | Sequence[PlateauFitLike]
"""A data set's name, a path, a table, a `Catalog`, a plateau fit or a list of plateau fits."""
type BurstTables = CatalogSource | Sequence[CatalogSource]
"""One burst table, or a list in which each table overrides the preceding ones."""

_SOURCE_DESCRIPTION = "a data set's name, a path, a table, a Catalog or a list of plateau fits"


def read_catalog(
    source: CatalogSource,
    *,
    bursts: BurstTables | None = None,
    columns: ColumnsOption | None = None,
    burst_columns: ColumnsOption | None = None,
) -> Catalog:
    """Read a catalogue or a burst table.

    Parameters
    ----------
    source
        ``"narendra"``, ``"platinum"``, ``"swift"``, a file, an astropy table, a pandas data frame,
        a mapping of arrays, a plateau fit or a list of plateau fits.
    bursts
        A burst table of any of the same kinds, to join by name; or a list of them, in which each
        overrides the preceding ones value by value. Fits of Swift's own light curves default to
        the values in ``"swift"``, unless `source` has redshifts.
    columns, burst_columns
        The headers of `source` and of the last of `bursts`, where they are not recognized: a
        mapping from fields to headers, or text such as ``"name=GRB,redshift=zbest"``.

    Returns
    -------
    Catalog
        One row for each burst of `source`. Its ``notes`` say what was dropped or assumed.

    Examples
    --------
    >>> import grbplateau as gp
    >>> plateaus = {"name": ["GRB060729", "GRB061121"], "log_ta": [5.1, 3.8]}
    >>> bursts = {"GRB": ["061121A", "060729"], "zbest": [1.314, 0.54]}
    >>> catalog = gp.read_catalog(plateaus, bursts=bursts, burst_columns="redshift=zbest")
    >>> catalog.redshift.tolist()
    [0.54, 1.314]
    """
    catalog = _read_source(source, "source", columns, "`columns`")
    default_table = None
    if "source" in catalog.extra_columns and np.isnan(catalog.redshift).all():
        curve_sources = map(str, catalog.extra_columns["source"])
        source_by_name = dict(zip(catalog.name.tolist(), curve_sources, strict=True))
        default_table = load_default_burst_table(source_by_name)
    burst_table = read_burst_tables(bursts, burst_columns, default_table)
    if burst_table is None:
        return catalog
    return join_bursts(catalog, fill_absorption_factors(burst_table, _find_xrt_names(catalog)))


def _find_xrt_names(plateaus: Catalog) -> list[str]:
    """List the plateaus of observed XRT flux that have no absorption factor of their own."""
    bands = plateaus.extra_columns.get("bandpass", np.full(len(plateaus), ""))
    is_xrt = list(
        map(is_observed_xrt_flux, plateaus.flux_kind, plateaus.flux_unit, bands, strict=True)
    )
    return list(plateaus.name[np.array(is_xrt, bool) & np.isnan(plateaus.absorption_factor)])


def read_burst_tables(
    source: BurstTables | None,
    columns: ColumnsOption | None = None,
    base_table: Catalog | None = None,
) -> Catalog | None:
    """Read burst tables and combine them, each overriding the preceding ones value by value.

    Parameters
    ----------
    source
        One table, a list of tables, or None.
    columns
        The headers of the last table, as for `read_catalog`.
    base_table
        Default values, which every table of `source` overrides.

    Returns
    -------
    Catalog or None
        The bursts of all tables; None if there is no table.
    """
    table_sources = _list_table_sources(source)
    column_mapping = to_column_mapping(columns, "`burst_columns`")
    if column_mapping and not table_sources:
        raise InputError("`burst_columns` needs `bursts`")
    tables = []
    if base_table is not None and (len(base_table) or base_table.notes):
        tables.append(base_table)
    for position, table_source in enumerate(table_sources, 1):
        table_columns = column_mapping if position == len(table_sources) else None
        tables.append(_read_source(table_source, "`bursts`", table_columns, "`burst_columns`"))
    if not tables:
        return None
    return tables[0] if len(tables) == 1 else overlay_burst_tables(*tables)


def build_catalog_from_fits(fits: Iterable[PlateauFitLike], *, label: str = "catalog") -> Catalog:
    """Build a catalogue from plateau fits, without joining a burst table.

    Parameters
    ----------
    fits
        One or more fits. Several of one burst are merged, and must not conflict.
    label
        The catalogue's name in results.

    Returns
    -------
    Catalog
        The same numbers as `read_catalog` gives for the table of these fits. Columns that are not
        fields of `Catalog` are in ``extra_columns``. A value out of range is missing, with a note.
    """
    check_type(label, str, "label")
    extra_columns = _collect_columns(_get_fit_rows(fits))
    names = extra_columns.pop("name")
    fields: dict[str, Any] = {}
    for field, missing_value in MISSING_VALUES.items():
        if field in extra_columns:
            values = extra_columns.pop(field)
            if isinstance(missing_value, str):
                values = np.where(values == "", missing_value, values)
            fields[field] = values
    notes = _mask_invalid_values(fields, names)
    catalog = Catalog(name=names, **fields, extra_columns=extra_columns, label=label, notes=notes)
    return merge_duplicate_bursts(catalog)


def _get_fit_rows(fits: Iterable[PlateauFitLike]) -> list[Mapping[str, Cell]]:
    fit_list = list(fits) if isinstance(fits, Iterable) else []
    if not fit_list:
        raise InputError(f"fits must be a list of one or more fits, got {reprlib.repr(fits)}")
    rows = []
    for fit in fit_list:
        row = fit.to_row() if isinstance(fit, PlateauFitLike) else {}
        if "name" not in row or "log_ta" not in row:
            raise InputError(f"fits must contain only plateau fits, got {reprlib.repr(fit)}")
        rows.append(row)
    return rows


def _collect_columns(rows: Sequence[Mapping[str, Cell]]) -> dict[str, AnyArray]:
    """Transpose rows into text, boolean and float columns. Fits of other shapes may lack a cell."""
    example_cells: dict[str, Cell] = {}
    for row in rows:
        example_cells.update(row)
    columns = {}
    for name, example_cell in example_cells.items():
        missing_value: Cell = np.nan
        if isinstance(example_cell, str):
            missing_value = ""
        elif isinstance(example_cell, bool | np.bool_):
            missing_value = False
        cells = [row.get(name, missing_value) for row in rows]
        columns[name] = np.array(cells, dtype=type(missing_value))
    return columns


def _mask_invalid_values(fields: dict[str, AnyArray], names: AnyArray) -> tuple[str, ...]:
    """Replace the out-of-range numbers in `fields` by NaN, and return a note for each column."""
    flux_unit = np.asarray(fields.get("flux_unit", ENERGY_FLUX_LABEL))
    notes = []
    for field, values in fields.items():
        if values.dtype.kind != "f":
            continue
        is_invalid = Catalog.find_invalid_values(field, values, flux_unit)
        values[is_invalid] = np.nan
        if is_invalid.any() and not field.endswith("_err"):
            burst_names = names[is_invalid].tolist()
            notes.append(format_omitted_values(field, OUT_OF_RANGE_REASON, burst_names))
    return tuple(notes)


def _is_fit_list(source: object) -> TypeGuard[Sequence[PlateauFitLike]]:
    return isinstance(source, list | tuple) and any(
        isinstance(item, PlateauFitLike) for item in source
    )


def _list_table_sources(source: object) -> list[object]:
    if source is None:
        return []
    if isinstance(source, list | tuple) and not _is_fit_list(source):
        return list(source)
    return [source]


def _read_source(
    source: object, parameter: str, columns: ColumnsOption | None, columns_parameter: str
) -> Catalog:
    """Read one `CatalogSource`. Errors name `parameter` for it, or `columns_parameter`."""
    column_mapping = to_column_mapping(columns, columns_parameter)
    catalog = _load_typed_source(source)
    if catalog is None:
        table_source = to_table_source(source, parameter, _SOURCE_DESCRIPTION)
        return _parse_table(table_source, column_mapping, columns_parameter)
    if column_mapping:
        raise InputError(f"{columns_parameter} is for your own tables, not for {catalog.label}")
    return catalog


def _load_typed_source(source: object) -> Catalog | None:
    """Load a source that needs no header matching; None for any other."""
    if isinstance(source, Catalog):
        return source
    if isinstance(source, str) and source in CATALOG_SETS:
        return CATALOG_SETS[source]()
    if isinstance(source, PlateauFitLike):
        return build_catalog_from_fits([source])
    if _is_fit_list(source) or isinstance(source, Iterator):
        return build_catalog_from_fits(source)
    return None


def _parse_table(
    source: TableSource, columns: Mapping[str, str], columns_parameter: str
) -> Catalog:
    origin = "catalogue"
    label = "catalog"
    if isinstance(source, str | Path):
        origin = str(source)
        label = Path(source).stem
    try:
        table = Columns(source, get_catalog_aliases, columns, columns_parameter, lenient=True)
        public_table = None if columns else parse_public_table(table, label)
        return parse_catalog(table, label) if public_table is None else public_table
    except InputError as error:
        raise InputError(f"{origin}: {error}") from error
