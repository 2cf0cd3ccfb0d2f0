"""Options for reading light curves.

The command line imports this module at start-up, so astropy is imported only to check a value.
"""

import math
import reprlib
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING

from grbplateau.core.flux_kind import FLUX_KINDS, FluxKind
from grbplateau.errors import InputError
from grbplateau.utils.option_types import ColumnsOption, TriggerOption, UnitOption
from grbplateau.utils.validation import (
    check_choice,
    to_column_mapping,
    to_positive_number,
)

if TYPE_CHECKING:
    from astropy.units import UnitBase


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Information that a light-curve file does not state itself.

    Parameters
    ----------
    columns
        Columns by name or position, as in time=T,flux=4,flux_err=5.
    time_unit
        The unit of the time column, such as d.
    flux_unit
        The unit of the flux column, such as mJy or count/s.
    trigger
        The trigger time on the time column's clock; a date if that column holds MJD or JD.
    counts_to_flux
        The factor that converts count rates to fluxes, in erg/cm2 per count.
    band
        The band to select from a file with several, or the band of a file that states none.
    flux_kind
        Whether the fluxes are observed or unabsorbed.
    """

    columns: ColumnsOption = ""
    time_unit: UnitOption | None = None
    flux_unit: UnitOption | None = None
    trigger: TriggerOption | None = None
    counts_to_flux: float | None = None
    band: str | None = None
    flux_kind: FluxKind | None = None

    def __post_init__(self) -> None:
        to_column_mapping(self.columns, "`columns`")
        if self.time_unit is not None:
            _check_time_unit(self.time_unit)
        if self.flux_unit is not None:
            _to_unit(self.flux_unit, "`flux_unit`")
        if self.trigger is not None:
            _check_trigger(self.trigger)
        if self.counts_to_flux is not None:
            to_positive_number(self.counts_to_flux, "`counts_to_flux`")
        if isinstance(self.band, bool) or not isinstance(self.band, str | Real | None):
            raise InputError(f"`band` must be a band's name, got {reprlib.repr(self.band)}")
        if self.flux_kind is not None:
            check_choice(self.flux_kind, FLUX_KINDS, "`flux_kind`")

    @property
    def band_name(self) -> str | None:
        """`band` as text, since a frequency may be given as a number."""
        return None if self.band is None else str(self.band)

    @property
    def column_mapping(self) -> dict[str, str]:
        """`columns` as a mapping from fields to headers."""
        return to_column_mapping(self.columns, "`columns`")


def _to_unit(value: object, parameter: str) -> "UnitBase":
    from astropy import units as u

    from grbplateau.io.readers.units import parse_unit

    if isinstance(value, u.UnitBase | u.FunctionUnitBase):
        return value
    message = f"{parameter} must be a unit, got {reprlib.repr(value)}"
    if not isinstance(value, str):
        raise InputError(message)
    try:
        return parse_unit(value)
    except InputError as error:
        raise InputError(message) from error


def _check_time_unit(value: object) -> None:
    unit = _to_unit(value, "`time_unit`")
    if not getattr(unit, "physical_unit", unit).is_equivalent("s"):
        raise InputError(f"`time_unit` must be a unit of time, got {reprlib.repr(value)}")


def _check_trigger(value: object) -> None:
    """Check the type of a trigger time. The reader checks that it suits the time column."""
    if not _is_valid_trigger(value):
        raise InputError(
            "`trigger` must be a finite number, a time or a date like 2006-07-29T19:12:29, "
            f"got {reprlib.repr(value)}"
        )


def _is_valid_trigger(value: object) -> bool:
    from astropy import units as u
    from astropy.time import Time

    if isinstance(value, Time):
        return bool(value.isscalar)
    if isinstance(value, u.Quantity):
        return bool(value.isscalar and value.unit.is_equivalent(u.s) and math.isfinite(value.value))
    if isinstance(value, bool) or not isinstance(value, str | Real):
        return False
    try:
        return math.isfinite(float(value))
    except ValueError:
        return True  # Text that is not a number is parsed as a date by the reader.
