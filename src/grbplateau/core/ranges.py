"""Physically valid ranges. A value outside one is a typo, a placeholder or in another unit.

The value types reject such a value, and the readers drop its row and count it. The ranges of
catalogue columns are declared in `grbplateau.core.quantities`.
"""

import math
from typing import NamedTuple

import numpy as np

from grbplateau.errors import InputError
from grbplateau.utils.typing import Bools, Floats


class Range(NamedTuple):
    """The closed interval from `low` to `high`, in `unit`."""

    low: float
    high: float
    unit: str = ""

    def is_outside(self, values: Floats) -> Bools:
        """Test values against the range.

        Parameters
        ----------
        values
            An array of any shape.

        Returns
        -------
        numpy.ndarray
            True where a value is out of range. NaN marks a missing value, and gives False.
        """
        return np.asarray((values < self.low) | (values > self.high))

    def check(self, values: Floats, label: str, advice: str = "") -> None:
        """Raise `InputError` for the first value that is out of range.

        Parameters
        ----------
        values
            An array of any shape.
        label
            The quantity's name in the message.
        advice
            A remedy to append to the message.
        """
        invalid_values = np.asarray(values)[self.is_outside(values)]
        if len(invalid_values):
            message = self.format_violation(invalid_values[0], label)
            raise InputError(f"{message}; {advice}" if advice else message)

    def check_majority(self, values: Floats, label: str, advice: str = "") -> None:
        """Raise `InputError` if over half of the values are out of range, as with a wrong unit.

        Parameters
        ----------
        values
            An array of any shape. Non-finite values are ignored.
        label
            The quantity's name in the message.
        advice
            A remedy to append to the message.
        """
        finite_values = np.sort(values[np.isfinite(values)])
        if 2 * self.is_outside(finite_values).sum() > len(finite_values):
            median_and_minimum = finite_values[[len(finite_values) // 2, 0]]
            self.check(median_and_minimum, label, advice)

    def format_violation(self, value: float, label: str) -> str:
        """Describe a value that is out of range.

        Parameters
        ----------
        value
            The value.
        label
            The quantity's name.

        Returns
        -------
        str
            Text such as ``log_ta must be between -3 and 9, got 41``.
        """
        bounds = f"between {self.low:g} and {self.high:g} {self.unit}".rstrip()
        return f"{label} must be {bounds}, got {value:.4g}"


TIME_SECONDS = Range(1e-9, 1e10, "s")
MAX_FLUX_THRESHOLD = 1e-4
"""The largest flux limit or threshold, in erg/cm2/s. A larger value is in another unit."""
BRIGHTNESS = {
    "erg/cm2/s": Range(1e-40, 0.1, "erg/cm2/s"),
    "count/s": Range(1e-30, 1e9, "count/s"),
    "Jy": Range(1e-40, 1e5, "Jy"),
}
"""For one row or its error. The brightest prompt peak, of GRB 221009A, was 0.03 erg/cm2/s."""
TYPICAL_BRIGHTNESS = {
    "erg/cm2/s": Range(1e-20, 1e-5, "erg/cm2/s"),
    "count/s": Range(1e-7, 1e7, "count/s"),
    "Jy": Range(1e-13, 1e2, "Jy"),
}
"""For a light curve's median. The flux and count-rate ranges identify a mislabelled column."""
MAGNITUDE = Range(-5, 35, "mag")
MAGNITUDE_ERROR = Range(0, 5, "mag")
MIN_END_TIME_SECONDS = 30.0
"""No observed afterglow ends earlier, so a light curve that does is in another time unit."""
ERROR = Range(0, math.inf)
"""For the error of any catalogue column."""

HUBBLE_RATE = Range(15, 5000, "km/s/Mpc")
MODULUS_OVER_HUBBLE_LAW = Range(-4, 7, "mag")
"""A distance modulus minus that of the linear Hubble law."""
ACOUSTIC_SCALE = Range(0.1, 200)
"""A distance from baryon acoustic oscillations, in units of the sound horizon."""
PROBE_REDSHIFT = Range(0, 25)
ERRORS_OVER_COVARIANCE = Range(0.4, 2.5)
"""A table's median error over the square root of its covariance diagonal; 1.4 for Pantheon+."""
