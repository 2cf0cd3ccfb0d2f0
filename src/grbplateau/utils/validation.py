"""Checks of the arguments of public functions. Each error names the parameter and its value.

This module imports only the standard library, so that option classes can use it at start-up.
"""

import math
import reprlib
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from os import PathLike
from pathlib import Path

from grbplateau.errors import InputError


def check_type[T](value: object, expected_type: type[T], parameter: str) -> T:
    """Check that an argument is an instance of a class.

    Parameters
    ----------
    value
        The argument.
    expected_type
        Its required class.
    parameter
        Its name in the error message.

    Returns
    -------
    T
        `value`, unchanged.
    """
    if not isinstance(value, expected_type):
        raise InputError(
            f"{parameter} must be a {expected_type.__name__}, got a {type(value).__name__}"
        )
    return value


def check_choice(value: object, choices: Iterable[str | int | None], parameter: str) -> None:
    """Check that an argument is one of a fixed set of values.

    Parameters
    ----------
    value
        The argument.
    choices
        The valid values.
    parameter
        Its name in the error message.
    """
    choices = list(choices)
    if not (isinstance(value, str | Integral | None) and value in choices):
        raise InputError(
            f"{parameter} must be one of {', '.join(map(str, choices))}, got {reprlib.repr(value)}"
        )


def check_boolean(value: object, parameter: str) -> None:
    """Check that an argument is true or false, and not text such as ``"no"``.

    Parameters
    ----------
    value
        The argument. NumPy's booleans and the integers 0 and 1 are accepted.
    parameter
        Its name in the error message.
    """
    if getattr(value, "ndim", 0) or value not in (True, False):
        raise InputError(f"{parameter} must be True or False, got {reprlib.repr(value)}")


def to_integer(value: object, parameter: str, *, minimum: int) -> int:
    """Convert an argument to an integer with a lower bound.

    Parameters
    ----------
    value
        The argument.
    parameter
        Its name in the error message.
    minimum
        The smallest valid value.

    Returns
    -------
    int
        The argument as a Python integer.
    """
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputError(f"{parameter} must be an integer, got {reprlib.repr(value)}")
    if int(value) < minimum:
        raise InputError(f"{parameter} must be at least {minimum}, got {value}")
    return int(value)


def to_number(value: object, parameter: str) -> float:
    """Convert an argument to a float that is not NaN.

    Parameters
    ----------
    value
        The argument: a Python or NumPy number.
    parameter
        Its name in the error message.

    Returns
    -------
    float
        The argument as a Python float.
    """
    if isinstance(value, bool) or not isinstance(value, Real) or math.isnan(value):
        raise InputError(f"{parameter} must be a number, got {reprlib.repr(value)}")
    return float(value)


def to_positive_number(value: object, parameter: str) -> float:
    """Convert an argument to a float that is positive and finite.

    Parameters
    ----------
    value
        The argument: a Python or NumPy number.
    parameter
        Its name in the error message.

    Returns
    -------
    float
        The argument as a Python float.
    """
    number = to_number(value, parameter)
    if not 0 < number < math.inf:
        raise InputError(f"{parameter} must be positive and finite, got {value}")
    return number


def to_path(value: object, parameter: str) -> Path:
    """Convert an argument to a path.

    Parameters
    ----------
    value
        The argument: a string or a path-like object.
    parameter
        Its name in the error message.

    Returns
    -------
    pathlib.Path
        The path, with ``~`` expanded.
    """
    if not isinstance(value, str | PathLike):
        raise InputError(f"{parameter} must be a path, got {reprlib.repr(value)}")
    return Path(value).expanduser()


def to_list[T](value: object, item_type: type[T], parameter: str) -> list[T]:
    """Convert one instance of a class, or any iterable of instances, to a list.

    Parameters
    ----------
    value
        The argument.
    item_type
        The required class of each item.
    parameter
        The argument's name in the error message.

    Returns
    -------
    list
        The items, in order.
    """
    if isinstance(value, item_type):
        return [value]
    if isinstance(value, Iterable) and not isinstance(value, str):
        items = list(value)
        if all(isinstance(item, item_type) for item in items):
            return items
    raise InputError(
        f"{parameter} must be a list of {item_type.__name__} objects, got {reprlib.repr(value)}"
    )


def to_strings(value: object, parameter: str, *, separator: str | None = ",") -> tuple[str, ...]:
    """Convert one string, or any iterable of strings, to a tuple.

    Parameters
    ----------
    value
        The argument.
    parameter
        Its name in the error message.
    separator
        Splits a single string into items. None keeps it whole.

    Returns
    -------
    tuple of str
        The items, stripped, without empty ones.
    """
    items: list[object] = [value]
    if isinstance(value, str):
        if separator:
            items = list(value.split(separator))
    elif isinstance(value, Iterable):
        items = list(value)
    strings = [item.strip() for item in items if isinstance(item, str)]
    if len(strings) < len(items):
        raise InputError(
            f"{parameter} must be a string or a list of strings, got {reprlib.repr(value)}"
        )
    return tuple(text for text in strings if text)


def to_column_mapping(value: object, parameter: str) -> dict[str, str]:
    """Convert a choice of table columns to a mapping.

    Parameters
    ----------
    value
        A mapping from fields to headers or positions, text such as ``time=T,flux=4``, or None.
    parameter
        Its name in the error message.

    Returns
    -------
    dict
        Each field's header, or its position counted from 1.
    """
    if value is None:
        return {}
    if isinstance(value, Mapping):
        return {str(field): str(header) for field, header in value.items()}
    if isinstance(value, str):
        pairs = [item.partition("=") for item in to_strings(value, parameter)]
        if all(header for _, _, header in pairs):
            return {field.strip(): header.strip() for field, _, header in pairs}
    raise InputError(
        f"{parameter} must be FIELD=NAME pairs, as in time=T,flux=F, got {reprlib.repr(value)}"
    )
