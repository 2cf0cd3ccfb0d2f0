"""Conversion of arguments that may be numbers, lists or astropy quantities."""

import reprlib
from collections.abc import Iterator

import numpy as np
from astropy import units as u
from astropy.time import TimeDelta

from grbplateau.errors import InputError
from grbplateau.utils.typing import Floats


def to_float_array(values: object, unit: u.UnitBase, parameter: str) -> Floats:
    """Convert an argument to an array of floats in one unit.

    Parameters
    ----------
    values
        Numbers in `unit`, a quantity, a table column, a `TimeDelta`, or a list of quantities.
    unit
        The unit of the result, and of numbers that have none.
    parameter
        The argument's name in the error message.

    Returns
    -------
    numpy.ndarray
        The values, in the shape of the argument. Masked entries are NaN.
    """
    if values is None or isinstance(values, str | bytes | bool):
        raise InputError(_format_non_numeric_error(values, unit, parameter))
    if isinstance(values, TimeDelta):
        values = values.to(u.s)
    try:
        converted = np.asarray(u.Quantity(values, unit, dtype=float).value)
        return np.where(getattr(values, "mask", False), np.nan, converted)
    except (TypeError, ValueError) as error:
        raise InputError(_format_non_numeric_error(values, unit, parameter)) from error


def _format_non_numeric_error(values: object, unit: u.UnitBase, parameter: str) -> str:
    expected = f"numeric, in {unit} or an equivalent unit" if str(unit) else "numeric"
    return f"{parameter} must be {expected}, got {reprlib.repr(values)}"


def to_float(value: object, unit: u.UnitBase, parameter: str) -> float:
    """Convert a scalar argument to a float in one unit.

    Parameters
    ----------
    value
        A number in `unit` or a quantity. An array of one element is accepted.
    unit
        The unit of the result, and of a number that has none.
    parameter
        The argument's name in the error message.

    Returns
    -------
    float
        The value in `unit`.
    """
    array = to_float_array(value, unit, parameter)
    if array.size != 1:
        raise InputError(f"{parameter} must be a single value, got {array.size} values")
    return float(array.item())


def to_time_intervals(intervals: object, parameter: str) -> tuple[tuple[float, float], ...]:
    """Convert one pair of times, or several pairs, to intervals in seconds.

    Parameters
    ----------
    intervals
        Numbers in seconds or quantities, of shape (2,) or (interval_count, 2).
    parameter
        The argument's name in the error message.

    Returns
    -------
    tuple of tuple
        The start and end of each interval.
    """
    pairs = np.atleast_2d(to_float_array(_to_nested_seconds(intervals, parameter), u.s, parameter))
    if not pairs.size:
        return ()
    if pairs.shape[1:] != (2,) or not (pairs[:, 0] < pairs[:, 1]).all():
        raise InputError(
            f"{parameter} must be pairs of a start and a later end, got {reprlib.repr(intervals)}"
        )
    return tuple((start, end) for start, end in pairs.tolist())


def _to_nested_seconds(times: object, parameter: str) -> object:
    """Convert each element separately, so that a list may mix numbers and quantities."""
    if isinstance(times, list | tuple | Iterator):
        return [_to_nested_seconds(item, parameter) for item in times]
    return to_float_array(times, u.s, parameter).tolist()
