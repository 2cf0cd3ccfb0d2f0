"""Result tables whose units, descriptions and displayed values follow the quantity registry."""

from collections.abc import Mapping, Sequence

import numpy as np
from astropy.table import Table

from grbplateau.core.quantities import Quantity, is_quotable
from grbplateau.stats.estimates import Cell, get_estimate_columns


def build_table(
    rows: Sequence[Mapping[str, Cell]],
    template_row: Mapping[str, Cell],
    quantities: Mapping[str, Quantity],
) -> Table:
    """Build a table with units and column descriptions.

    Parameters
    ----------
    rows
        Any number of rows, including none.
    template_row
        A row that sets the columns and their types.
    quantities
        Declarations of the columns. A unit also applies to the quantity's error and intervals.

    Returns
    -------
    astropy.table.Table
        One row for each of `rows`.
    """
    columns = {}
    for name, cell in template_row.items():
        dtype = str if isinstance(cell, str) else type(cell)  # NumPy stores a StrEnum as an object.
        columns[name] = np.array([row[name] for row in rows], dtype)
    table = Table(columns)
    for name in quantities.keys() & columns.keys():
        table[name].description = quantities[name].column_description
        for column in columns.keys() & get_estimate_columns(name):
            table[column].unit = quantities[name].column_unit
    return table


def mask_unquotable(table: Table) -> Table:
    """Withhold the values that `is_quotable` rejects, before a table is shown to a reader.

    Parameters
    ----------
    table
        One row for each burst, with an ``ending`` column.

    Returns
    -------
    astropy.table.Table
        A copy in which those values, their errors and their intervals are NaN.
    """
    masked_table = table.copy()
    for ending in set(table["ending"].tolist()):
        rows = table["ending"] == ending
        for name in table.colnames:
            if not is_quotable(name, ending):
                for column in set(table.colnames).intersection(get_estimate_columns(name)):
                    masked_table[column][rows] = np.nan
    return masked_table
