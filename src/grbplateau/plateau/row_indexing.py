"""Row-wise lookups in arrays of shape (draws, segments). A column of -1 means that there is none."""

import numpy as np

from grbplateau.utils.typing import Bools, Floats, Ints


def get_row_values(values: Floats, columns: Ints) -> Floats:
    """Take one value from each row.

    Parameters
    ----------
    values
        Shape (rows, columns).
    columns
        The column to take from each row, shape (rows,).

    Returns
    -------
    numpy.ndarray
        Shape (rows,). NaN where the column is negative or beyond the last.
    """
    is_valid = (columns >= 0) & (columns < values.shape[1])
    selected_values = values[np.arange(len(values)), np.where(is_valid, columns, 0)]
    return np.where(is_valid, selected_values, np.nan).astype(float)


def find_first_columns(mask: Bools, default: int = -1) -> Ints:
    """Find the first true column of each row.

    Parameters
    ----------
    mask
        Shape (rows, columns).
    default
        The result for a row that has none.

    Returns
    -------
    numpy.ndarray
        Shape (rows,).
    """
    return np.where(mask.any(axis=1), np.argmax(mask, axis=1), default)


def find_last_columns(mask: Bools) -> Ints:
    """Find the last true column of each row.

    Parameters
    ----------
    mask
        Shape (rows, columns).

    Returns
    -------
    numpy.ndarray
        Shape (rows,). -1 for a row that has none.
    """
    return np.asarray(np.where(mask, np.arange(mask.shape[1]), -1).max(axis=1, initial=-1))
