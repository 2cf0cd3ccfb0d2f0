"""One burst's charts and tables, compressed so that the report decodes them only on selection."""

import base64
import json
import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from grbplateau.core.quantities import (
    CLOSURE_QUANTITIES,
    FLARE_QUANTITIES,
    SEGMENT_QUANTITIES,
    Quantity,
)
from grbplateau.report.charts.afterglow import BurstCharts
from grbplateau.report.html.encoding import (
    Json,
    JsonObject,
    encode_chart,
    encode_numbers,
    encode_quantity,
)
from grbplateau.stats.estimates import Row


class _DetailTable(NamedTuple):
    """A table of a burst's details. A column that is not in `quantities` is headed by its name."""

    title: str
    columns: tuple[str, ...]
    quantities: Mapping[str, Quantity]


_DETAIL_TABLES = {
    "segments": _DetailTable(
        "Segments", ("segment", "role", "alpha", "log_t_break"), SEGMENT_QUANTITIES
    ),
    "flares": _DetailTable(
        "Flares", ("t_peak", "width", "peak_flux", "probability"), FLARE_QUANTITIES
    ),
    "closure": _DetailTable(
        "Closure relations consistent with the data",
        ("segment", "case", "alpha_expected", "pull", "p", "q"),
        CLOSURE_QUANTITIES,
    ),
}
_UNREGISTERED_UNITS = {"pull": "σ"}


def encode_detail_headers(flux_unit: str) -> JsonObject:
    """Encode the title and columns of each detail table, which all bursts share.

    Parameters
    ----------
    flux_unit
        The result of `format_common_flux_unit`.

    Returns
    -------
    dict
        By the keys of the `tables` of `encode_burst_details`.
    """
    headers: JsonObject = {}
    for key, table in _DETAIL_TABLES.items():
        columns: list[Json] = []
        for name in table.columns:
            if name in table.quantities:
                columns.append(encode_quantity(table.quantities[name], flux_unit))
            else:
                unit = _UNREGISTERED_UNITS.get(name, "")
                columns.append({"symbol": name, "unit": unit, "description": ""})
        headers[key] = {"title": table.title, "columns": columns}
    return headers


def encode_burst_details(charts: BurstCharts, tables: Mapping[str, Sequence[Row]]) -> str:
    """Encode one burst's charts and tables for ``decodeBurstDetails`` in the scripts.

    Parameters
    ----------
    charts
        The burst's charts.
    tables
        Its rows of any of the tables ``segments``, ``flares`` and ``closure``. Closure relations
        that the data reject are omitted.

    Returns
    -------
    str
        JSON, compressed with zlib and encoded in base64.
    """
    record: JsonObject = {
        name: None if chart is None else encode_chart(chart)
        for name, chart in charts._asdict().items()
    }
    record["tables"] = {
        key: _encode_rows(rows, _DETAIL_TABLES[key].columns) for key, rows in tables.items()
    }
    text = json.dumps(record, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(zlib.compress(text.encode())).decode()


def _encode_rows(rows: Sequence[Row], columns: Sequence[str]) -> list[list[Json]]:
    listed_rows = [row for row in rows if row.get("survives", True)]
    return [[_encode_cell(row, name) for name in columns] for row in listed_rows]


def _encode_cell(row: Row, name: str) -> Json:
    """Encode a cell as text, as ``[value, error]``, or as ``[value]`` to two decimals."""
    value = row[name]
    if not isinstance(value, float):
        return str(value)
    error = row.get(f"{name}_err")
    if isinstance(error, float):
        return encode_numbers([value, error])
    return encode_numbers([round(value, 2) + 0.0])  # Adding zero turns -0.0 into 0.0.
