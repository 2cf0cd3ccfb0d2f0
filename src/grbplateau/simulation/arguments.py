"""Checks and conversions of the arguments that the simulators share."""

import math
import reprlib

import numpy as np

from grbplateau.errors import InputError
from grbplateau.utils.random import Seed
from grbplateau.utils.validation import to_integer, to_number


def to_generator(rng: Seed) -> np.random.Generator:
    """Convert an ``rng`` argument to a generator.

    Parameters
    ----------
    rng
        A generator, a non-negative integer seed, or None for a random seed.

    Returns
    -------
    numpy.random.Generator
        `rng` itself if it is a generator.
    """
    if rng is not None and not isinstance(rng, np.random.Generator):
        rng = to_integer(rng, "rng", minimum=0)
    return np.random.default_rng(rng)


def check_finite(
    value: object, parameter: str, *, minimum: float = -math.inf, maximum: float = math.inf
) -> None:
    """Check that an argument is a finite number within bounds.

    Parameters
    ----------
    value
        The argument.
    parameter
        Its name in the error message.
    minimum, maximum
        The inclusive bounds.
    """
    number = to_number(value, parameter)
    if math.isinf(number):
        raise InputError(f"{parameter} must be finite, got {number}")
    if number < minimum:
        raise InputError(f"{parameter} must be at least {minimum:g}, got {number:g}")
    if number > maximum:
        raise InputError(f"{parameter} must be at most {maximum:g}, got {number:g}")


def check_finite_tuple(values: object, parameter: str, length: int) -> None:
    """Check that an argument is a fixed number of finite numbers.

    Parameters
    ----------
    values
        The argument: a tuple, a list or an array.
    parameter
        Its name in the error message.
    length
        The required number of values.
    """
    if isinstance(values, np.ndarray):
        values = values.tolist()
    if not isinstance(values, tuple | list) or len(values) != length:
        raise InputError(f"{parameter} must be {length} numbers, got {reprlib.repr(values)}")
    for index, value in enumerate(values):
        check_finite(value, f"{parameter}[{index}]")
