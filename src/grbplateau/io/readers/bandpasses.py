"""Identification of a light curve's bandpass from its label and from what its table implies."""

import re
from dataclasses import replace

from astropy import units as u

from grbplateau.core.bandpass import Bandpass, Regime, parse_bandpass
from grbplateau.errors import InputError
from grbplateau.io.readers.brightness import Brightness
from grbplateau.io.readers.columns import Columns
from grbplateau.io.readers.headers import find_energy_range, parse_header
from grbplateau.io.readers.numbers import MISSING_WORDS
from grbplateau.io.readers.units import parse_unit

_SPECTRAL_UNITS_BY_SPELLING = {
    "mhz": u.MHz,
    "ghz": u.GHz,
    "thz": u.THz,
    "ev": u.eV,
    "mev": u.MeV,
    "gev": u.GeV,
    "a": u.AA,
    "å": u.AA,
    "aa": u.AA,
    "angstrom": u.AA,
    "angstroms": u.AA,
    "nm": u.nm,
    "um": u.um,
    "mum": u.um,
    "micron": u.um,
    "microns": u.um,
}
"""Units of a band column in lower case, without punctuation. There, A is not the ampere."""
_SPECTRAL_UNIT_SUFFIX = re.compile(r"(?:[MGT]Hz|(?<=[\s_/])[^\W\d_]+)$", re.I)
"""The end of a header such as ``nu_GHz`` or ``wavelength_nm``."""
_SUBSCRIPT_MARKUP = re.compile(r"[_{}$]")
"""Journal tables write the filter Ks as ``K_s_`` or ``K_{s}``."""
_REDBACK_XRT_KEYS = {"postimeerr", "negtimeerr", "posfluxerr", "negfluxerr"}
"""The error columns of the flux and flux-density files that redback derives from Swift XRT data."""


def identify_bandpass(columns: Columns, band_name: str, brightness: Brightness) -> Bandpass | str:
    """Determine the bandpass of the rows selected from a light-curve table.

    The regime comes from the first of these that gives one: the metadata that was stored with this
    band, the band column's unit, the band's name, and the kind of table.

    Parameters
    ----------
    columns
        The table.
    band_name
        The name of the selected band. If it is empty, an energy range in the header of the
        brightness column is used.
    brightness
        The table's brightness.

    Returns
    -------
    Bandpass or str
        The ``band`` argument of `LightCurve`. It is only the name if the table implies no regime,
        which leaves the regime to the name, the flux unit and the instruments.
    """
    name = band_name or find_energy_range(columns.headers[brightness.field])
    stored_regime = _parse_regime(columns.meta.get("regime"))
    if stored_regime is not None and name == str(columns.meta.get("band", "")):
        return replace(parse_bandpass(name), regime=stored_regime)
    if bandpass := _parse_spectral_coordinate(name, _find_spectral_unit(columns)):
        return bandpass
    default_regime = stored_regime or _infer_regime(columns, name, brightness)
    if default_regime is None:
        return name
    return parse_bandpass(name, default_regime=default_regime)


def _parse_regime(value: object) -> Regime | None:
    """Convert a stored value to a regime. Other programs use the name for other concepts."""
    return Regime(value) if isinstance(value, str) and value in Regime else None


def _infer_regime(columns: Columns, name: str, brightness: Brightness) -> Regime | None:
    """Infer the regime of a band whose `name` is not recognized; None if nothing implies one."""
    if "regime" in columns.table.colnames:  # A CSV file has no metadata to hold it.
        labels = set(map(str, columns.table["regime"]))
        if len(labels) == 1 and (regime := _parse_regime(labels.pop())):
            return regime
    if brightness.is_from_magnitudes:
        return Regime.OPTICAL
    plain_bandpass = parse_bandpass(_SUBSCRIPT_MARKUP.sub("", name))
    if plain_bandpass.regime == Regime.OPTICAL:
        return Regime.OPTICAL
    header_keys = {parse_header(header).key for header in columns.table.colnames}
    if header_keys >= _REDBACK_XRT_KEYS:
        return Regime.XRAY
    return None


def _find_spectral_unit(columns: Columns) -> u.UnitBase | None:
    """Find the unit of the band column; None if there is no such column or no recognized unit."""
    if "band" not in columns:
        return None
    unit = columns.get_raw_unit("band")
    if not isinstance(unit, str):
        return u.AA if unit == u.A else unit
    if unit.lower() in MISSING_WORDS:
        suffix = _SPECTRAL_UNIT_SUFFIX.search(columns.headers["band"])
        return _SPECTRAL_UNITS_BY_SPELLING.get(suffix[0].lower()) if suffix else None
    spelling = re.sub(r"\W", "", unit.lower())
    if spelling in _SPECTRAL_UNITS_BY_SPELLING:
        return _SPECTRAL_UNITS_BY_SPELLING[spelling]
    try:
        return parse_unit(unit)
    except InputError:  # Brackets in a header may hold a remark, as in "Filter (SDSS)".
        return None


def _parse_spectral_coordinate(name: str, unit: u.UnitBase | None) -> Bandpass | None:
    """Interpret a band's name as a number or a range in `unit`; None if that is not possible."""
    if unit is None or not unit.is_equivalent(u.Hz, u.spectral()):
        return None
    # With the unit Hz, the frequency is the number itself, or the geometric mean of the range.
    center = parse_bandpass(f"{name} Hz").frequency_hz
    if center is None:
        return None
    frequency_hz = unit.to(u.Hz, center, u.spectral())
    return replace(parse_bandpass(f"{frequency_hz} Hz"), name=name)
