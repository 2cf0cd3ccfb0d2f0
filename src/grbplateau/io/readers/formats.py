"""Loading of a file or a Python object as a table of raw columns. The content decides the format."""

import csv
import io
import json
import re
import warnings
import zipfile
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

import numpy as np
from astropy.table import Table

from grbplateau.errors import InputError
from grbplateau.io.readers.delimited import read_delimited
from grbplateau.io.readers.headers import HeaderPredicate
from grbplateau.io.readers.qdp import is_qdp, read_qdp
from grbplateau.io.readers.text import BYTES_PER_MB, SNIFF_LENGTH, read_bytes, to_text
from grbplateau.io.source_types import DataFrameLike, TableSource
from grbplateau.version import check_format_version

_MAX_ROW_COUNT = 3_000_000
_MAX_MARKUP_BYTES = 40 * BYTES_PER_MB
"""The size limit of JSON, XML, LaTeX and workbooks, whose parsers need tens of times the memory."""
_PANDAS_ECSV_THRESHOLD_BYTES = BYTES_PER_MB // 2
"""Above this size, the faster ECSV parser of pandas outweighs the time to import it."""
_MAX_CAUSE_LENGTH = 200


def load_table(source: TableSource, is_known_header: HeaderPredicate) -> Table:
    """Load a table from any supported source.

    Parameters
    ----------
    source
        A path, a file's bytes, an astropy table, a pandas frame, a mapping of arrays or a
        structured array.
    is_known_header
        Tests whether a cell names a field, which locates the header of a text table.

    Returns
    -------
    astropy.table.Table
        The raw columns, with at least one row.
    """
    if isinstance(source, str | PathLike):
        source = read_bytes(Path(source))
    try:
        with warnings.catch_warnings(action="ignore"):
            table = _convert_to_table(source, is_known_header)
        table.convert_bytestring_to_unicode()
    except InputError:
        raise
    except Exception as error:
        # On corrupt input, third-party parsers raise exceptions of any type.
        cause = str(error).strip().partition("\n")[0][:_MAX_CAUSE_LENGTH] or type(error).__name__
        raise InputError(f"is damaged: {cause}") from error
    if not len(table):
        raise InputError("has no rows")
    format_version = table["format_version"][0] if "format_version" in table.colnames else None
    if format_version is None:
        format_version = table.meta.get("format_version", 0)
    check_format_version(format_version)
    return table


def _convert_to_table(source: TableSource, is_known_header: HeaderPredicate) -> Table:
    if isinstance(source, bytes):
        return _parse_content(source, is_known_header)
    if isinstance(source, DataFrameLike) and hasattr(source, "index"):
        # A named index may be the time column.
        return Table.from_pandas(source.reset_index() if source.index.name else source)
    if isinstance(source, Table | Mapping | np.ndarray):
        return Table(source)
    raise InputError(f"cannot read a {type(source).__name__}")


def _parse_content(content: bytes, is_known_header: HeaderPredicate) -> Table:
    """Detect the format of a file's content, and call its reader."""
    if content.startswith(b"SIMPLE  ="):
        from grbplateau.io.readers.fits import read_fits

        return read_fits(content)
    if zipfile.is_zipfile(io.BytesIO(content)):
        return _read_workbook(content, is_known_header)
    text = to_text(content)
    prefix = text[:SNIFF_LENGTH].lstrip()
    if not prefix:
        raise InputError("is empty")
    if text.count("\n") > _MAX_ROW_COUNT:
        raise InputError(f"is over the limit of {_MAX_ROW_COUNT:,} rows")
    for signature, read_markup in _MARKUP_READERS_BY_SIGNATURE.items():
        if re.search(signature, prefix, re.I):
            _check_markup_size(len(text))
            return read_markup(text, is_known_header)
    if prefix.startswith("# %ECSV"):
        return _read_ecsv(text)
    if is_qdp(text):
        return read_qdp(text)
    return read_delimited(text, is_known_header)


def _check_markup_size(size_bytes: int) -> None:
    if size_bytes > _MAX_MARKUP_BYTES:
        raise InputError(
            f"is over this format's limit of {_MAX_MARKUP_BYTES // BYTES_PER_MB} MB; save it as CSV"
        )


def _read_votable(text: str, _: HeaderPredicate) -> Table:
    """Read a VOTable without its declared row count, for which astropy would allocate memory."""
    document = re.sub(r"""\snrows\s*=\s*["'][^"']*["']|^\s*<\?xml[^>]*>""", "", text)
    return Table.read(io.BytesIO(document.encode()), format="votable", use_names_over_ids=True)


def _read_html(text: str, is_known_header: HeaderPredicate) -> Table:
    """Read the longest table of a web page, ignoring tables that contain another table."""
    from bs4 import BeautifulSoup

    tables = []
    for element in BeautifulSoup(text, "html.parser").find_all("table"):
        if element.table:
            continue
        rows = []
        for row in element.find_all("tr"):
            rows.append([cell.get_text(" ", strip=True) for cell in row.find_all(["th", "td"])])
        tables.append(rows)
    if not tables:
        raise InputError("is a web page with no table")
    longest_table = max(tables, key=len)
    return _read_cell_grid(longest_table, is_known_header)


def _read_json(text: str, _: HeaderPredicate) -> Table:
    """Read a frame that pandas saved in the ``columns``, ``records`` or ``split`` orientation."""
    document = json.loads(text)
    if not isinstance(document, dict):
        return Table(document)
    if {"columns", "data"} <= document.keys():
        return Table(rows=document["data"], names=document["columns"])
    columns = {}
    for header, cells in document.items():
        if isinstance(cells, dict):
            cells = list(cells.values())
        # With a string dtype, every cell would be padded to the length of the longest.
        columns[header] = np.array(cells, object) if isinstance(cells, list) else cells
    return Table(columns)


def _read_latex(text: str, is_known_header: HeaderPredicate) -> Table:
    """Read a ``tabular`` or ``deluxetable`` as text, so that the name 060729 keeps its zero."""
    if len(re.findall(r"\\begin\{(?:tabular|deluxetable)", text)) > 1:
        raise InputError("holds several tables; keep one, or join their rows")
    table_format = "ascii.aastex" if r"\startdata" in text else "ascii.latex"
    table = Table.read(text.splitlines(), format=table_format, converters={"*": str}, guess=False)
    if not len(table):
        return table
    filled_table = table.filled("")
    has_units_row = all(str(cell)[:1] in ("", "(", "[") for cell in filled_table[0])
    if has_units_row:
        return _read_cell_grid([table.colnames, *filled_table], is_known_header)
    return table


def _read_machine_readable_table(text: str, _: HeaderPredicate) -> Table:
    """Read a table in the format of the AAS journals and the CDS."""
    return Table.read(text.splitlines(), format="ascii.cds")


_MARKUP_READERS_BY_SIGNATURE = {
    r"\A<[\s\S]*<VOTABLE": _read_votable,
    r"\A<[!?a-z]": _read_html,
    r"\A(\{\s*\"|\[\s*[{[])": _read_json,
    r"\\begin\{(tabular|deluxetable)": _read_latex,
    "byte-by-byte description": _read_machine_readable_table,
}


def _read_ecsv(text: str) -> Table:
    """Read ECSV without its empty lines, which would end the header early."""
    content = re.sub(r"\n\s*\n", "\n", text.lstrip()).encode()
    engine = "pandas" if len(content) > _PANDAS_ECSV_THRESHOLD_BYTES else "io.ascii"
    return Table(Table.read(io.BytesIO(content), format="ecsv", engine=engine))


def _read_workbook(content: bytes, is_known_header: HeaderPredicate) -> Table:
    """Read the only non-empty sheet of an Excel workbook."""
    from openpyxl import load_workbook

    members = zipfile.ZipFile(io.BytesIO(content)).infolist()
    if not any(member.filename.startswith("xl/") for member in members):
        raise InputError(
            "is a zip archive but not an Excel workbook; extract it, or save it as xlsx or CSV"
        )
    _check_markup_size(sum(member.file_size for member in members))
    rows_by_sheet = {}
    for sheet in load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()
        if rows := [row for row in sheet.values if any(row)]:
            rows_by_sheet[sheet.title] = rows
    if len(rows_by_sheet) != 1:
        raise InputError(
            f"has {len(rows_by_sheet)} sheets with content ({', '.join(rows_by_sheet)}); "
            "keep exactly one"
        )
    return _read_cell_grid(next(iter(rows_by_sheet.values())), is_known_header)


def _read_cell_grid(rows: Iterable[Iterable[object]], is_known_header: HeaderPredicate) -> Table:
    """Read rows of cells as tab-separated text, which detects titles, headers and units."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter="\t", lineterminator="\n")
    for row in rows:
        writer.writerow(" ".join(cell.split()) if isinstance(cell, str) else cell for cell in row)
    return read_delimited(buffer.getvalue(), is_known_header)
