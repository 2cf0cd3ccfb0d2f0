"""Parsing of units and quantities in the informal spellings of tables and command lines."""

import re
import warnings

from astropy import units as u

from grbplateau.errors import InputError

_UNIT_NAMES_BY_PATTERN = {
    r"sec(ond)?s?|s": "s",
    r"min(ute)?s?": "min",
    r"h(ou)?rs?|h": "h",
    r"days?|d": "d",
    r"ks(ec)?": "ks",
    r"ergs?": "erg",
    r"c(oun)?ts?": "count",
    r"cps": "count/s",
    r"ph(otons?)?": "ph",
    r"cm": "cm",
    r"km": "km",
    r"mpc": "Mpc",
    r"hz": "Hz",
    r"kev": "keV",
    r"jy|janskys?": "Jy",
    r"mjy": "mJy",
    r"(u|µ|μ|micro)jy": "uJy",
    r"njy": "nJy",
    r"cgs": "erg/cm2/s",
    r"per": "/",
    r"percent|pct": "%",
    r"(ab)?mags?|ab": "mag",
}
"""Astropy's spelling of each word. The patterns ignore letter case."""
_MARKUP_TRANSLATION = str.maketrans("⁻¹²_", "-12 ", "{}$\\")
"""Replaces superscripts and underscores, and deletes LaTeX markup."""
_TIME_ORIGIN = re.compile(r"\s+(since|after|from)\b.*", re.I)
_FLUX_WITHOUT_SLASHES = re.compile(r"\berg cm2 s\b(?![-^)])", re.I)
_RATE_WITHOUT_SLASH = re.compile(r"^(c(?:oun)?ts?) s$", re.I)
_POWER_OF_TEN = re.compile(r"(?:(?:1|^)\s*[x×*]\s*)?(?<![\d.e-])10(?:\^|(?=-))([-+]?\d+)")
_WORD = re.compile(r"[^\W\d]+")
_QUANTITY = re.compile(
    r"\s*(?P<value>[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(?P<unit>\D.*)?", re.I
)


def parse_unit(text: str) -> u.UnitBase:
    """Parse a unit.

    Parameters
    ----------
    text
        Such as ``erg/cm^2/sec``, ``erg cm^{-2} s^{-1}``, ``1e-12 cgs`` or ``DAYS``.

    Returns
    -------
    astropy.units.UnitBase
        The unit; dimensionless for ``unknown``.
    """
    if text.strip().lower() == "unknown":
        return u.one
    normalized = _TIME_ORIGIN.sub("", text.translate(_MARKUP_TRANSLATION))
    normalized = _FLUX_WITHOUT_SLASHES.sub("erg/cm2/s", normalized)
    normalized = _RATE_WITHOUT_SLASH.sub(r"\1/s", normalized)
    normalized = _POWER_OF_TEN.sub(r"1e\1", normalized)
    normalized = _WORD.sub(_normalize_unit_name, normalized)
    try:
        # Astropy warns about units with several slashes.
        with warnings.catch_warnings(action="ignore", category=u.UnitsWarning):
            return u.Unit(normalized)
    except (ValueError, TypeError, ArithmeticError) as error:
        raise InputError(f"{text[:40]!r} is not a known unit") from error


def _normalize_unit_name(word: re.Match[str]) -> str:
    for pattern, unit_name in _UNIT_NAMES_BY_PATTERN.items():
        if re.fullmatch(pattern, word[0], re.I):
            return unit_name
    return word[0]


def parse_quantity(text: str) -> float | u.Quantity:
    """Parse a number with an optional unit.

    Parameters
    ----------
    text
        Such as ``300``, ``3d`` or ``1e-13 erg/cm2/s``.

    Returns
    -------
    float or astropy.units.Quantity
        A quantity if `text` has a unit.
    """
    match = _QUANTITY.fullmatch(text)
    if not match:
        raise InputError(f"{text!r} is not a number, with or without a unit")
    value = float(match["value"])
    return value * parse_unit(match["unit"]) if match["unit"] else value


def parse_seconds(text: str) -> float:
    """Parse a time.

    Parameters
    ----------
    text
        Such as ``3d`` or ``40ks``. A number without a unit is in seconds.

    Returns
    -------
    float
        The time in seconds.
    """
    try:
        return float(u.Quantity(parse_quantity(text), u.s).value)
    except u.UnitsError as error:
        raise InputError(f"{text!r} is not a time; use s, ks, min, h or d") from error
