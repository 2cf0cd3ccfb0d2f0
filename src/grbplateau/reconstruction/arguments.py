"""Conversion of the times and fluxes that users pass to reconstructions and predictions."""

import numpy as np
from astropy import units as u

from grbplateau.core.lightcurve import FLUX_UNIT, LightCurve, format_flux_unit
from grbplateau.core.ranges import MAX_FLUX_THRESHOLD
from grbplateau.errors import InputError
from grbplateau.utils.typing import Floats
from grbplateau.utils.units import to_float_array


def to_seconds(times: object, parameter: str) -> Floats:
    """Convert an argument to a list of times.

    Parameters
    ----------
    times
        One or more times: seconds, a quantity, or a list of quantities.
    parameter
        The argument's name in error messages.

    Returns
    -------
    numpy.ndarray
        Seconds, shape (T,) with T at least 1.
    """
    seconds = to_float_array(times, u.s, parameter)
    _check_scalar_or_list(seconds, parameter)
    return np.atleast_1d(seconds)


def to_log_flux(flux: object, curve: LightCurve, parameter: str) -> Floats:
    """Convert an argument to the logarithm of a flux in a light curve's unit.

    Parameters
    ----------
    flux
        One or more fluxes: numbers in the unit of `curve`, a quantity, or a list of quantities.
    curve
        Supplies the unit, and the burst's name for error messages.
    parameter
        The argument's name in error messages.

    Returns
    -------
    numpy.ndarray
        log10 of the flux: zero-dimensional for a scalar, otherwise of shape (F,).
    """
    parameter = f"{curve.name}: {parameter}"
    values = to_float_array(flux, curve.unit, parameter)
    _check_scalar_or_list(values, parameter)
    if curve.unit == FLUX_UNIT:
        max_flux = MAX_FLUX_THRESHOLD
        requirement = f"between 0 and {max_flux:g} {format_flux_unit(curve.unit)}"
    else:
        max_flux = np.inf
        requirement = "finite and positive"
    is_valid = (values > 0) & (values < max_flux)
    if not is_valid.all():
        raise InputError(f"{parameter} must be {requirement}, got {values[~is_valid][0]:g}")
    return np.asarray(np.log10(values))


def _check_scalar_or_list(values: Floats, parameter: str) -> None:
    if values.ndim > 1 or not values.size:
        raise InputError(
            f"{parameter} must be one value or a non-empty list, got shape {values.shape}"
        )
