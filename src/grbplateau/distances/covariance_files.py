"""Reading and validation of a probe's covariance matrix."""

import math
import re
from os import PathLike
from pathlib import Path

import numpy as np
from astropy import units as u
from numpy.typing import ArrayLike

from grbplateau.distances.observables import HUBBLE, MODULUS
from grbplateau.errors import InputError
from grbplateau.io.readers.text import read_bytes, to_text
from grbplateau.utils.typing import Floats, StrPath

type CovarianceSource = StrPath | bytes | ArrayLike
"""A matrix, or a text file or its content: N by N numbers, which may be preceded by N."""

_MAX_RELATIVE_ASYMMETRY = 1e-3
"""Allows for the rounding of a matrix that was written as text."""
_DECIMAL_COMMA_PATTERN = re.compile(r"\d,\d+(?:[eE].\d+)?[\t ;]+-?\d")
"""A comma inside a number that another separator follows."""
_SEPARATORS_TO_SPACES = str.maketrans(',;"', "   ")


def read_covariance(source: CovarianceSource) -> Floats:
    """Read a covariance matrix, and check that it is square, finite and symmetric.

    Parameters
    ----------
    source
        An array, a quantity, a file or a file's content. Numbers without a unit are in
        (km/s/Mpc)^2 for H(z), and in mag^2 for distance moduli.

    Returns
    -------
    numpy.ndarray
        An exactly symmetric matrix, shape (N, N).
    """
    label = source if isinstance(source, str | PathLike) else "`covariance`"
    try:
        numbers = _read_numbers(source)
    except (TypeError, ValueError) as error:
        raise InputError(f"{label}: {error}") from error
    size = math.isqrt(len(numbers))
    has_size_prefix = len(numbers) == size * size + 1 and numbers[0] == size
    if not size or not (len(numbers) == size * size or has_size_prefix):
        raise InputError(f"{label}: {len(numbers)} numbers are not a square matrix")
    matrix = numbers[-size * size :].reshape(size, size)
    if not np.isfinite(matrix).all():
        raise InputError(f"{label}: has missing or infinite entries")
    if np.abs(matrix - matrix.T).max() > _MAX_RELATIVE_ASYMMETRY * np.abs(matrix).max():
        raise InputError(f"{label}: is not symmetric")
    return np.asarray((matrix + matrix.T) / 2)


def _read_numbers(source: CovarianceSource) -> Floats:
    """Read all entries as a flat array."""
    if isinstance(source, str | PathLike):
        source = read_bytes(Path(source).expanduser())
    if isinstance(source, bytes):
        text = re.sub(r"#.*", "", to_text(source))
        if "." not in text and _DECIMAL_COMMA_PATTERN.search(text):
            text = text.replace(",", ".")
        return np.fromstring(text.translate(_SEPARATORS_TO_SPACES), sep=" ")
    if isinstance(source, u.Quantity):
        return _convert_quantity(source).ravel()
    return np.array(source, dtype=float).ravel()


def _convert_quantity(covariance: u.Quantity) -> Floats:
    for unit in (u.Unit(HUBBLE.unit) ** 2, u.Unit(MODULUS.unit) ** 2, u.one):
        if covariance.unit.is_equivalent(unit):
            return np.asarray(covariance.to_value(unit), dtype=float)
    raise InputError(f"must be in (km/s/Mpc)^2 or mag^2, got {covariance.unit}")
