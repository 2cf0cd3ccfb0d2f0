"""The kinds of argument from which a table can be read."""

import reprlib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np
from astropy.table import Table
from numpy.typing import ArrayLike

from grbplateau.errors import InputError
from grbplateau.utils.typing import AnyArray, StrPath


@runtime_checkable
class DataFrameLike(Protocol):
    """A pandas data frame, identified without the cost of importing pandas."""

    def reset_index(self) -> object:
        """Move the index into a column.

        Returns
        -------
        pandas.DataFrame
            A copy with the default index.
        """


type InMemoryTable = bytes | Table | DataFrameLike | Mapping[str, ArrayLike] | AnyArray
"""A file's content, an astropy table, a data frame, arrays by name, or a structured array."""
type TableSource = StrPath | InMemoryTable


def to_table_source(value: object, parameter: str, expected: str) -> str | Path | InMemoryTable:
    """Check that an argument is a name, a path or a table.

    Parameters
    ----------
    value
        The argument.
    parameter
        Its name in the error message.
    expected
        A description of the valid arguments, for that message.

    Returns
    -------
    str, pathlib.Path or InMemoryTable
        The argument, with any path-like object converted to a `Path`.
    """
    if isinstance(value, PathLike):
        return Path(value)
    if isinstance(value, str | bytes | Table | Mapping | np.ndarray | DataFrameLike):
        return value
    raise InputError(f"{parameter} must be {expected}, got {reprlib.repr(value)}")
