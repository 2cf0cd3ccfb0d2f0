"""Result tables in LaTeX, with the symbols and units of the quantity registry.

An estimate shares one cell with its 68% interval or its error. A column of only NaN is omitted.
"""

import json
import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from astropy.table import Row, Table

from grbplateau.core.fit_status import LIMIT_SIGNS
from grbplateau.core.quantities import (
    CLOSURE_QUANTITIES,
    CURVE_FLUX_UNIT,
    FLARE_QUANTITIES,
    PREDICTION_QUANTITIES,
    QUANTITIES,
    SEGMENT_QUANTITIES,
    Quantity,
    format_latex_unit,
)

_ESCAPE_SEQUENCES = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "\n": " ",
    }
)
_QUANTITIES_BY_KEY_COLUMN = {
    "segment": SEGMENT_QUANTITIES,
    "flare": FLARE_QUANTITIES,
    "alpha_expected": CLOSURE_QUANTITIES,
    "last_detection": PREDICTION_QUANTITIES,
}
"""The tables that declare their own quantities, each identified by a column that only it has."""
_UNCERTAINTY_SUFFIX = re.compile(r"_(err|lo68|hi68|lo95|hi95|limit)$")
_LIMIT_DIGITS = 2
_VALUE_DIGITS = 4
"""Significant digits of a value that has no error."""
_ERROR_DIGITS = 2
_MIN_FIXED_POINT_ERROR = 1e-6
_MAX_FIXED_POINT_ERROR = 1e6


class _Heading(NamedTuple):
    """A column's symbol or name, and its unit in parentheses or else an empty string."""

    label: str
    unit: str


def encode_latex_table(table: Table) -> bytes:
    """Encode a table as a ``tabular`` environment.

    Parameters
    ----------
    table
        The table. ``meta["flux_unit"]`` gives the unit of its fluxes, if all rows share one.

    Returns
    -------
    bytes
        LaTeX source, with the metadata in comments.
    """
    column_names = _select_columns(table)
    headings = _format_headings(table, column_names)
    lines = [
        *_format_metadata(table),
        rf"\begin{{tabular}}{{{'l' * len(column_names)}}}",
        r"\hline",
        " & ".join(f"{label} {unit}".strip() for label, unit in headings) + r" \\",
        r"\hline",
        *_format_rows(table, column_names),
        r"\hline",
        r"\end{tabular}",
        "",
    ]
    return "\n".join(lines).encode()


def encode_aastex_table(table: Table, caption: str, remarks: str) -> bytes:
    """Encode a table as a rotated AASTeX ``deluxetable`` that can span several pages.

    Parameters
    ----------
    table
        The table, as for `encode_latex_table`.
    caption, remarks
        LaTeX source for the text above and below the table.

    Returns
    -------
    bytes
        LaTeX source, with the metadata in comments.
    """
    column_names = _select_columns(table)
    headings = _format_headings(table, column_names)
    label_row = " & ".join(rf"\colhead{{{heading.label}}}" for heading in headings)
    unit_row = " & ".join(rf"\colhead{{{heading.unit}}}" for heading in headings)
    lines = [
        *_format_metadata(table),
        r"\begin{longrotatetable}",
        rf"\begin{{deluxetable*}}{{l{'c' * (len(column_names) - 1)}}}",
        r"\tabletypesize{\scriptsize}",
        rf"\tablecaption{{{caption}}}",
        rf"\tablehead{{{label_row} \\ {unit_row}}}",
        r"\startdata",
        *_format_rows(table, column_names),
        r"\enddata",
        rf"\tablecomments{{{remarks}}}",
        r"\end{deluxetable*}",
        r"\end{longrotatetable}",
        "",
    ]
    return "\n".join(lines).encode()


def _escape_text(text: str) -> str:
    return text.translate(_ESCAPE_SEQUENCES)


def _format_metadata(table: Table) -> list[str]:
    return [f"% {key}: {json.dumps(value)}" for key, value in table.meta.items()]


def _select_columns(table: Table) -> list[str]:
    """List the columns that are neither all NaN nor the uncertainty of another column."""
    column_names = []
    for name in table.colnames:
        quantity_name = _UNCERTAINTY_SUFFIX.sub("", name)
        is_uncertainty = quantity_name != name and quantity_name in table.colnames
        is_empty = table[name].dtype.kind == "f" and np.isnan(table[name]).all()
        if not (is_uncertainty or is_empty):
            column_names.append(name)
    return column_names


def _select_quantities(table: Table) -> Mapping[str, Quantity]:
    """Choose the declarations for a table: a flare's ``fluence``, for one, is not the burst's."""
    quantities = dict(QUANTITIES)
    for key_column, table_quantities in _QUANTITIES_BY_KEY_COLUMN.items():
        if key_column in table.colnames:
            quantities.update(table_quantities)
    return quantities


def _format_headings(table: Table, column_names: list[str]) -> list[_Heading]:
    quantities = _select_quantities(table)
    headings = []
    for name in column_names:
        if name in quantities:
            unit = _format_unit(quantities[name].unit, table.meta.get("flux_unit"))
            headings.append(_Heading(f"${quantities[name].symbol}$", f"({unit})" if unit else ""))
        else:
            headings.append(_Heading(_escape_text(name.replace("_", " ")), ""))
    return headings


def _format_unit(unit: str, flux_unit: str | None) -> str:
    """Format a declared unit; empty if it depends on a `flux_unit` that the table does not state."""
    if CURVE_FLUX_UNIT in unit:
        if not flux_unit:
            return ""
        # The seconds cancel in a fluence.
        unit = unit.replace(CURVE_FLUX_UNIT, _escape_text(flux_unit)).removesuffix("/s s")
    return format_latex_unit(unit)


def _format_rows(table: Table, column_names: list[str]) -> list[str]:
    has_intervals = any(name.endswith("_lo68") for name in table.colnames)
    line_end = r" \\[3pt]" if has_intervals else r" \\"  # Stacked errors need more space.
    return [
        " & ".join(_format_cell(row, name) for name in column_names) + line_end for row in table
    ]


def _format_cell(row: Row, name: str) -> str:
    value = row[name]
    if not isinstance(value, float):
        return _escape_text(str(value))
    if np.isnan(value):
        return "--"
    if limit_sign := LIMIT_SIGNS.get(row.get(f"{name}_limit", "")):
        return f"${limit_sign} {_format_number(value, _LIMIT_DIGITS)}$"
    error = row.get(f"{name}_err", np.nan)
    if not 0 < error < np.inf:
        return f"${_format_number(value, _VALUE_DIGITS)}$"
    if _MIN_FIXED_POINT_ERROR < error < _MAX_FIXED_POINT_ERROR:
        return f"${_format_estimate(row, name, 1.0)}$"
    exponent = int(np.floor(np.log10(max(abs(value), error))))
    return rf"$({_format_estimate(row, name, 10.0**exponent)}) \times 10^{{{exponent}}}$"


def _format_number(value: float, significant_digits: int) -> str:
    return re.sub(r"e\+?(-?)0*(\d+)", r"\\times 10^{\1\2}", f"{value:.{significant_digits}g}")


def _format_estimate(row: Row, name: str, scale: float) -> str:
    """Format a value with its 68% interval, or else its error, all divided by `scale`."""
    value = row[name] / scale
    error = row[f"{name}_err"] / scale
    error_exponent = int(f"{error:e}".partition("e")[2])
    decimals = max(0, _ERROR_DIGITS - 1 - error_exponent)
    if f"{name}_lo68" not in row.colnames:
        return rf"{value:.{decimals}f} \pm {error:.{decimals}f}"
    upper_error = row[f"{name}_hi68"] / scale - value
    lower_error = value - row[f"{name}_lo68"] / scale
    return f"{value:.{decimals}f}^{{+{upper_error:.{decimals}f}}}_{{-{lower_error:.{decimals}f}}}"
