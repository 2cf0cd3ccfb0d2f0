"""The reader of FITS tables, including OGIP light curves."""

import io

import numpy as np
from astropy import units as u
from astropy.io import fits
from astropy.table import Column, Table

from grbplateau.errors import InputError
from grbplateau.io.readers.headers import Metadata
from grbplateau.io.readers.units import parse_unit
from grbplateau.utils.typing import Floats

_RATE_COLUMNS = ("RATE", "RATE1")


def read_fits(content: bytes) -> Table:
    """Read the RATE extension of a FITS file, or else its first table.

    Parameters
    ----------
    content
        The file's content.

    Returns
    -------
    astropy.table.Table
        The table, with lower-case keys in ``meta``. For an OGIP light curve, ``TIME`` holds the bin
        centres and ``TIMEDEL`` the bin widths.
    """
    with fits.open(io.BytesIO(content)) as hdus:
        table_hdus = [hdu for hdu in hdus if isinstance(hdu, fits.BinTableHDU | fits.TableHDU)]
        if not table_hdus:
            raise InputError("is a FITS file with no table")
        table_hdu = next((hdu for hdu in table_hdus if hdu.name == "RATE"), table_hdus[0])
        if table_hdu.size > len(content):
            raise InputError("is truncated: it has fewer rows than its header declares")
        table = Table.read(table_hdu, unit_parse_strict="silent", character_as_bytes=False)
        keywords = dict(hdus[0].header) | dict(table_hdu.header)
    table.meta = {key.lower(): value for key, value in table.meta.items()}
    if "OBJECT" in keywords:
        table.meta.setdefault("name", keywords["OBJECT"])
    rate_columns = [table[name] for name in _RATE_COLUMNS if name in table.colnames]
    if "TIME" in table.colnames and rate_columns:
        rate = rate_columns[0]
        if rate.ndim > 1:
            raise InputError(f"has {rate.shape[1]} energy channels; sum them to one first")
        _apply_ogip_timing(table, keywords)
    return table


def _apply_ogip_timing(table: Table, keywords: Metadata) -> None:
    """Convert TIME to bin centres on the mission clock, in place, following OGIP/93-003.

    Keywords are in TIMEUNIT, and TIMEZERO may be split into integer and fractional parts. Each
    column may have another unit.
    """
    clock_unit = parse_unit(str(keywords.get("TIMEUNIT") or table["TIME"].unit or "s"))
    time_column_unit = parse_unit(str(table["TIME"].unit or clock_unit))

    bin_width = keywords.get("TIMEDEL", 0.0)
    if "TIMEDEL" in table.colnames:
        bin_width = _convert_column(table["TIMEDEL"], time_column_unit, clock_unit)
    if "XAX_E" in table.colnames:  # The half-widths that lcurve writes.
        bin_width = 2 * _convert_column(table["XAX_E"], time_column_unit, clock_unit)
        del table["XAX_E"]

    if "TIMEZERI" in keywords:
        time_zero = keywords["TIMEZERI"] + keywords.get("TIMEZERF", 0.0)
    else:
        time_zero = keywords.get("TIMEZERO", 0.0)
    time = _convert_column(table["TIME"], time_column_unit, clock_unit)
    offset_to_center = (0.5 - keywords.get("TIMEPIXR", 0.5)) * bin_width
    table["TIME"] = (time + time_zero + offset_to_center) * clock_unit
    table["TIMEDEL"] = bin_width * clock_unit
    if "TRIGTIME" in keywords:
        table.meta["trigger"] = float(keywords["TRIGTIME"])


def _convert_column(column: Column, default_unit: u.UnitBase, target_unit: u.UnitBase) -> Floats:
    factor = parse_unit(str(column.unit or default_unit)).to(target_unit)
    return np.asarray(column * factor, float)
