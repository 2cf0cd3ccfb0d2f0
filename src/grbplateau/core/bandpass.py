"""The filter or energy range in which a light curve was observed."""

import math
import re
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

from astropy import units as u

XRT_BAND_NAME = "0.3-10 keV"
"""The energy range of Swift XRT light curves."""


class Regime(StrEnum):
    """The part of the spectrum, which decides the physics that applies to a light curve."""

    XRAY = "xray"
    OPTICAL = "optical"
    """Ultraviolet, visible and infrared."""
    OTHER = "other"
    """Radio, or gamma rays."""
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Bandpass:
    """A filter, a frequency or an energy range.

    Attributes
    ----------
    name
        As the source labels it, such as ``R`` or ``0.3-10 keV``; empty if it is not stated.
    regime
        The part of the spectrum.
    frequency_hz
        The frequency, or the geometric mean of a range; None if the name does not give one.
    """

    name: str
    regime: Regime
    frequency_hz: float | None = None


_REGIME_BOUNDS_HZ = {
    Regime.OPTICAL: (1e13, 3.3e15),  # From 30 micrometres to the Lyman limit.
    Regime.XRAY: (2.4e16, 3.7e19),  # From 0.1 to 150 keV.
}
_MIN_UNITLESS_FREQUENCY_HZ = 1e8
"""A smaller number without a unit could be in GHz, keV or angstroms."""
_NUMBER = r"\d*\.?\d+(?:e[+-]?\d+)?"
_SPECTRAL_RANGE = re.compile(
    rf"({_NUMBER})(?:\s*([^\W\d]*)\s*[-–]\s*({_NUMBER}))?\s*([^\W\d]*)", re.I
)
_UNIT_SPELLINGS = {"kev": "keV", "hz": "Hz", "ghz": "GHz", "a": "AA", "å": "AA"}
_XRAY_NAME = re.compile(r"x[- _]?rays?|hard|soft|.*(?:xrt|wxt|fxt|mxt|chandra|xmm).*", re.I)
_OPTICAL_NAME = re.compile(
    r"""
    (?:(?:sdss|ztf|lsst|ps1|des|bessell?|johnson|cousins|2mass|vt)[-_:./ ]*)?
    [ubvrigzyjhk][cs'p]?(?:[-_ ]?band)?
    | .*(?:uvot|uv[wm][12]|white|clear|unfiltered|optical|infrared).*
    | [un]?ir | uv | f\d{3,4}[wmn]
    """,
    re.I | re.X,
)


def parse_bandpass(name: str, *, default_regime: Regime = Regime.UNKNOWN) -> Bandpass:
    """Identify a bandpass from its label.

    Parameters
    ----------
    name
        A filter name, a frequency in Hz, or an energy, frequency or wavelength with its unit.
        The last three may be ranges, as in ``0.3-10 keV``.
    default_regime
        The regime of a label that is empty or not recognized.

    Returns
    -------
    Bandpass
        With `name` unchanged.
    """
    label = name.strip()
    frequency_hz = _parse_frequency(label)
    if frequency_hz is not None:
        return Bandpass(name, _classify_frequency(frequency_hz), frequency_hz)
    if _XRAY_NAME.fullmatch(label):
        return Bandpass(name, Regime.XRAY)
    if _OPTICAL_NAME.fullmatch(label):
        return Bandpass(name, Regime.OPTICAL)
    return Bandpass(name, default_regime)


@lru_cache  # Every curve of a data set has the same label, and unit conversion is slow.
def _parse_frequency(label: str) -> float | None:
    """Convert a spectral coordinate, or the geometric mean of a range, to Hz."""
    match = _SPECTRAL_RANGE.fullmatch(label)
    if not match:
        return None
    low, low_unit, high, unit = match.groups()
    if not unit and float(low) < _MIN_UNITLESS_FREQUENCY_HZ:
        return None
    try:
        return math.sqrt(_to_hertz(low, low_unit or unit) * _to_hertz(high or low, unit))
    except ValueError:
        return None


def _to_hertz(number: str, unit: str) -> float:
    if float(number) == 0:
        raise ValueError("a spectral coordinate must be positive")
    quantity = u.Quantity(float(number), _UNIT_SPELLINGS.get(unit.lower(), unit or "Hz"))
    return float(quantity.to_value(u.Hz, u.spectral()))


def _classify_frequency(frequency_hz: float) -> Regime:
    for regime, (low, high) in _REGIME_BOUNDS_HZ.items():
        if low <= frequency_hz <= high:
            return regime
    return Regime.OTHER
