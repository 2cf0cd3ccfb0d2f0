"""X-ray spectra: the photon index and absorption of a burst or of one time interval."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np
from scipy.special import exprel

from grbplateau.core.lightcurve import LN10
from grbplateau.utils.digests import DigestContent
from grbplateau.utils.typing import Floats

SIGMAS_PER_90_PERCENT = 1.645
"""Swift's catalogues quote 90% errors."""
BAT_BAND_KEV = (15.0, 150.0)
PHOTON_INDEX_ROUNDING_ERROR = 0.1 / np.sqrt(12)
"""The standard deviation from rounding a photon index to one decimal, as catalogues do."""
SEGMENT_PHOTON_INDEX_SCATTER = 0.2
"""The scatter of segments' true photon indices about their burst's time average. A segment with a
larger error constrains the plateau's spectrum less than the time average does."""

_ERG_PER_KEV = 1.602176634e-9
# A spectral fit outside these bounds has failed, or is uninformative.
_MIN_PHOTON_INDEX = 0.5
_MAX_PHOTON_INDEX = 4.5
_MAX_PHOTON_INDEX_ERROR = 0.5
_MIN_ABSORPTION_FACTOR = 1.0
_MAX_ABSORPTION_FACTOR = 10.0
# The error of log10(absorption factor) over the photon index's error is linear in that logarithm.
# The coefficients are from the scatter of segments' spectra about their bursts' time averages.
_ERROR_RATIO_INTERCEPT = 0.13
_ERROR_RATIO_SLOPE = 0.85


@dataclass(frozen=True, kw_only=True)
class Spectrum:
    """An absorbed power law, with one-sigma errors.

    Attributes
    ----------
    photon_index, photon_index_err
        The index of dN/dE ~ E^-index.
    absorption_factor, absorption_factor_err
        Unabsorbed over observed flux in 0.3-10 keV.
    log_t_start, log_t_stop
        The time interval of the spectrum, as log10 of seconds since the trigger.
    """

    photon_index: float
    photon_index_err: float
    absorption_factor: float
    absorption_factor_err: float = np.nan
    log_t_start: float = -np.inf
    log_t_stop: float = np.inf

    def complete_if_plausible(self) -> Self | None:
        """Reject a failed spectral fit, and estimate a missing error of the absorption factor.

        Returns
        -------
        Spectrum or None
            The spectrum with both errors, or None if its values are implausible.
        """
        is_plausible = (
            _MIN_PHOTON_INDEX < self.photon_index < _MAX_PHOTON_INDEX
            and 0 < self.photon_index_err <= _MAX_PHOTON_INDEX_ERROR
            and _MIN_ABSORPTION_FACTOR <= self.absorption_factor < _MAX_ABSORPTION_FACTOR
        )
        if not is_plausible:
            return None
        if np.isfinite(self.absorption_factor_err):
            return self
        error_ratio = _ERROR_RATIO_INTERCEPT + _ERROR_RATIO_SLOPE * np.log10(self.absorption_factor)
        error = self.absorption_factor * LN10 * error_ratio * self.photon_index_err
        return replace(self, absorption_factor_err=float(error))

    def __digest_content__(self) -> DigestContent:
        return DigestContent(("grbplateau.spectra", "Spectrum"), asdict(self))


def compute_mean_photon_energy(photon_index: Floats | float) -> Floats:
    """Compute the mean photon energy of a power law in the BAT band, 15-150 keV.

    Parameters
    ----------
    photon_index
        The index of dN/dE ~ E^-index.

    Returns
    -------
    numpy.ndarray
        The energy in erg, which converts a photon flux to an energy flux.
    """
    low_kev, high_kev = BAT_BAND_KEV
    log_band_ratio = np.log(high_kev / low_kev)
    energy_integral = exprel((2 - photon_index) * log_band_ratio)
    photon_integral = exprel((1 - photon_index) * log_band_ratio)
    return np.asarray(low_kev * (energy_integral / photon_integral) * _ERG_PER_KEV)


def compute_photon_index_error(photon_index: Floats, tabulated_error: Floats) -> Floats:
    """Allow for rounding in the errors of tabulated photon indices.

    Parameters
    ----------
    photon_index, tabulated_error
        The indices and their one-sigma errors; 0 for an unknown error.

    Returns
    -------
    numpy.ndarray
        At least `PHOTON_INDEX_ROUNDING_ERROR` for an index with one decimal or with no error.
    """
    is_rounded = np.isclose(photon_index, np.round(photon_index, 1)) | (tabulated_error == 0)
    min_error = np.where(is_rounded, PHOTON_INDEX_ROUNDING_ERROR, 0.0)
    return np.asarray(np.maximum(tabulated_error, min_error))


def find_covering_spectrum(
    spectra: Sequence[Spectrum], log_t_start: float, log_t_stop: float
) -> Spectrum | None:
    """Find the spectrum that covers over half of a time interval, in log time.

    Parameters
    ----------
    spectra
        The spectra of one burst's segments.
    log_t_start, log_t_stop
        The interval, as log10 of seconds.

    Returns
    -------
    Spectrum or None
        None if there is none, or if its index has an error over `SEGMENT_PHOTON_INDEX_SCATTER`.
    """
    for spectrum in spectra:
        overlap = min(spectrum.log_t_stop, log_t_stop) - max(spectrum.log_t_start, log_t_start)
        if overlap > (log_t_stop - log_t_start) / 2 > 0:
            return spectrum if spectrum.photon_index_err <= SEGMENT_PHOTON_INDEX_SCATTER else None
    return None
