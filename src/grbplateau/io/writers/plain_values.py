"""Replacement of enum members by their values, for encoders that accept only built-in types."""

from collections.abc import Mapping
from enum import Enum

import numpy as np
from astropy.table import Column, MaskedColumn, Table

from grbplateau.utils.typing import AnyArray


def to_plain_metadata[Key](metadata: Mapping[Key, object]) -> dict[object, object]:
    """Replace the enum members among keys and values, also inside lists and mappings.

    Parameters
    ----------
    metadata
        A table's ``meta``, or the attributes of a NetCDF group or variable.

    Returns
    -------
    dict
        A copy. Values of other types are unchanged.
    """
    return {_to_plain_value(key): _to_plain_value(value) for key, value in metadata.items()}


def is_object_text(values: AnyArray) -> bool:
    """Test for text in an array of Python objects, which is how NumPy stores `StrEnum` members.

    Parameters
    ----------
    values
        An array of any shape. Masked entries are ignored.

    Returns
    -------
    bool
        True if the dtype is ``object`` and every entry is a string.
    """
    if values.dtype != object:
        return False
    return all(isinstance(value, str) for value in np.ma.compressed(values))


def to_plain_table(table: Table) -> Table:
    """Replace the `StrEnum` members in a table's cells and metadata by strings.

    Parameters
    ----------
    table
        Any table. It is not modified.

    Returns
    -------
    astropy.table.Table
        A table that shares the data of all other columns.
    """
    plain_table = Table(table, copy=False)
    plain_table.meta = to_plain_metadata(table.meta)
    for column in table.itercols():
        if isinstance(column, Column | MaskedColumn) and is_object_text(column.data):
            plain_table.replace_column(column.name, column.astype(str))
    return plain_table


def _to_plain_value(value: object) -> object:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Mapping):
        return to_plain_metadata(value)
    if isinstance(value, list):
        return [_to_plain_value(item) for item in value]
    if isinstance(value, tuple):
        return tuple(_to_plain_value(item) for item in value)
    return value
