"""Checks of the plot functions' arguments. Each error names the parameter."""

from collections.abc import Iterable, Mapping

from astropy.table import Table

from grbplateau.errors import InputError


def check_table(table: object, required_columns: Iterable[str], parameter: str) -> None:
    """Check that an argument is a table with the columns that a plot reads.

    Parameters
    ----------
    table
        The argument.
    required_columns
        The names of those columns.
    parameter
        The argument's name in the error message.
    """
    if not isinstance(table, Table):
        raise InputError(
            f"{parameter} must be an astropy Table, as from Table.read or a result's to_table, "
            f"got a {type(table).__name__}"
        )
    missing_columns = [name for name in required_columns if name not in table.colnames]
    if missing_columns:
        raise InputError(f"{parameter} must have the columns {', '.join(missing_columns)}")


def check_mapping(mapping: object, content: str, parameter: str) -> None:
    """Check that an argument is a mapping with at least one item.

    Parameters
    ----------
    mapping
        The argument.
    content
        Describes its keys and values in the error message, as in ``labels to fits``.
    parameter
        The argument's name in the error message.
    """
    if not isinstance(mapping, Mapping):
        raise InputError(
            f"{parameter} must be a mapping of {content}, got a {type(mapping).__name__}"
        )
    if not mapping:
        raise InputError(f"{parameter} must be a mapping of {content}, got an empty one")
