"""The conversion from observed flux to rest-frame luminosity, with its error.

`derive_physics` and the relations both use it, so a burst has one luminosity. All logarithms are
base 10, and ``log L = log F + log_absorption + log_k_correction + log(4 pi dL^2)``.
"""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from grbplateau.core.bandpass import Regime
from grbplateau.core.catalog import Catalog
from grbplateau.core.lightcurve import ENERGY_FLUX_LABEL, LN10
from grbplateau.core.spectra import compute_photon_index_error
from grbplateau.utils.typing import Bools, Floats


class FluxConversion(NamedTuple):
    """The terms that convert a flux to a luminosity, apart from the distance.

    Attributes
    ----------
    log_absorption
        log10 of unabsorbed over observed flux; 0 for a flux that is already unabsorbed.
    log_k_correction
        log10 of K = (1 + z)^(photon index - 2), which converts a power law's flux in the observed
        band to the same band in the rest frame.
    error
        The one-sigma error of their sum, in dex.
    """

    log_absorption: Floats
    log_k_correction: Floats
    error: Floats

    @property
    def log_factor(self) -> Floats:
        """The sum of the two terms."""
        return self.log_absorption + self.log_k_correction


class MissingInput(StrEnum):
    """Why a plateau flux cannot be converted. Each value completes the phrase "3 bursts ..."."""

    XRAY_BANDPASS = "not in an X-ray band"
    REDSHIFT = "with no redshift"
    PHOTON_INDEX = "with no photon_index"
    ENERGY_FLUX = "not in erg/cm2/s"
    ABSORPTION_FACTOR = "absorbed, with no absorption_factor"


def find_missing_inputs(bursts: Catalog) -> dict[MissingInput, Bools]:
    """Find the bursts whose plateau flux cannot be converted to a luminosity.

    Parameters
    ----------
    bursts
        With the ``regime``, ``flux_unit`` and ``flux_kind`` of their light curves.

    Returns
    -------
    dict
        For each reason, in order of precedence, a mask of shape (len(bursts),).
    """
    return {
        MissingInput.XRAY_BANDPASS: bursts.regime != Regime.XRAY,
        MissingInput.REDSHIFT: np.isnan(bursts.redshift),
        MissingInput.PHOTON_INDEX: np.isnan(bursts.photon_index),
        MissingInput.ENERGY_FLUX: bursts.flux_unit != ENERGY_FLUX_LABEL,
        MissingInput.ABSORPTION_FACTOR: (bursts.flux_kind == "observed")
        & np.isnan(bursts.absorption_factor),
    }


def compute_plateau_conversion(bursts: Catalog) -> FluxConversion:
    """Compute the absorption and K corrections of X-ray afterglow fluxes.

    A softer fitted spectrum implies more absorption, so the two errors add linearly.

    Parameters
    ----------
    bursts
        With redshifts, photon indices, and the ``flux_kind`` of their light curves.

    Returns
    -------
    FluxConversion
        Arrays of shape (len(bursts),).
    """
    index_error = compute_photon_index_error(bursts.photon_index, bursts.photon_index_err)
    conversion = _compute_k_correction(bursts.redshift, bursts.photon_index, index_error)
    is_absorbed = bursts.flux_kind == "observed"
    log_absorption, absorption_error = to_log10(
        np.where(is_absorbed, bursts.absorption_factor, 1.0),
        np.where(is_absorbed, bursts.absorption_factor_err, 0.0),
    )
    return conversion._replace(
        log_absorption=log_absorption, error=conversion.error + absorption_error
    )


def compute_prompt_conversion(bursts: Catalog) -> FluxConversion:
    """Compute the K correction of prompt peak fluxes, which are not absorbed.

    Parameters
    ----------
    bursts
        With redshifts and prompt photon indices.

    Returns
    -------
    FluxConversion
        Arrays of shape (len(bursts),).
    """
    return _compute_k_correction(
        bursts.redshift, bursts.prompt_photon_index, bursts.prompt_photon_index_err
    )


def _compute_k_correction(
    redshift: Floats, photon_index: Floats, photon_index_error: Floats
) -> FluxConversion:
    log_dilation = log_time_dilation(redshift)
    return FluxConversion(
        log_absorption=np.zeros_like(log_dilation),
        log_k_correction=log_k_correction(photon_index, log_dilation),
        error=photon_index_error * log_dilation,
    )


def log_time_dilation(redshift: Floats | float) -> Floats:
    """Compute the logarithm of the ratio of observer-frame to rest-frame time.

    Parameters
    ----------
    redshift
        A number or an array.

    Returns
    -------
    numpy.ndarray
        log10(1 + z).
    """
    return np.asarray(np.log10(1 + redshift))


def log_k_correction(photon_index: Floats, log_dilation: Floats | float) -> Floats:
    """Compute the K correction of a power-law spectrum.

    Parameters
    ----------
    photon_index
        The index of dN/dE ~ E^-index.
    log_dilation
        log10(1 + z).

    Returns
    -------
    numpy.ndarray
        log10 of K = (1 + z)^(index - 2).
    """
    return (photon_index - 2) * log_dilation


def to_log10(value: Floats, error: Floats) -> tuple[Floats, Floats]:
    """Convert a value to its logarithm, and propagate its error to first order.

    Parameters
    ----------
    value, error
        Positive values and their one-sigma errors. An error of NaN is taken as 0.

    Returns
    -------
    log_value, log_error : numpy.ndarray
        log10 of the value, and its error in dex.
    """
    return np.log10(value), np.nan_to_num(error / value / LN10)
