"""Each burst's conversion factor from XRT counts to observed flux, in erg/cm2 per count."""

from collections.abc import Mapping, Sequence

import numpy as np
from astropy.table import Table

from grbplateau.core.burst_names import get_burst_key
from grbplateau.core.spectra import Spectrum
from grbplateau.io.datasets import sources
from grbplateau.utils.typing import Floats

_TRAINING_RANGE_QUANTILES = (0.005, 0.995)


def load_tabulated_factors() -> dict[str, float]:
    """Load the conversion factors of the UKSSDC's own flux light curves.

    Returns
    -------
    dict
        The factors in erg/cm2 per count, by `get_burst_key`.
    """
    table = Table.read(sources.FLUX_FACTORS.read_lines(), format="ascii.csv")
    factors = np.ma.filled(table["conversion"], 0.0)
    return {
        get_burst_key(name): float(factor)
        for name, factor in zip(table["GRBname"], factors, strict=True)
        if factor > 0
    }


def infer_flux_factors(
    spectra: Mapping[str, Spectrum], tabulated_factors: Mapping[str, float]
) -> dict[str, float]:
    """Predict missing conversion factors from spectra.

    The log factor is fitted by least squares as a quadratic in the photon index and the log
    absorption factor. It is not extrapolated beyond the central 99% of either predictor.

    Parameters
    ----------
    spectra
        Time-averaged spectra, by `get_burst_key`.
    tabulated_factors
        The factors to train on, in erg/cm2 per count, by the same keys.

    Returns
    -------
    dict
        The factor of each other burst whose spectrum is within the training range.
    """
    training_keys = [key for key in spectra if key in tabulated_factors]
    target_keys = [key for key in spectra if key not in tabulated_factors]
    training_predictors = _build_predictors([spectra[key] for key in training_keys])
    target_predictors = _build_predictors([spectra[key] for key in target_keys])
    log_factors = np.log10([tabulated_factors[key] for key in training_keys])
    coefficients = np.linalg.lstsq(_build_design_matrix(training_predictors), log_factors)[0]
    factors = 10 ** (_build_design_matrix(target_predictors) @ coefficients)
    low, high = np.quantile(training_predictors, _TRAINING_RANGE_QUANTILES, axis=0)
    is_in_range = ((low <= target_predictors) & (target_predictors <= high)).all(axis=1)
    return {target_keys[index]: float(factors[index]) for index in np.flatnonzero(is_in_range)}


def _build_predictors(spectra: Sequence[Spectrum]) -> Floats:
    """Tabulate the photon index and the log absorption factor, shape (len(spectra), 2)."""
    rows = [(spectrum.photon_index, np.log10(spectrum.absorption_factor)) for spectrum in spectra]
    return np.reshape(rows, (-1, 2))


def _build_design_matrix(predictors: Floats) -> Floats:
    """Tabulate the six terms of a quadratic in two predictors."""
    cross_term = predictors[:, 0] * predictors[:, 1]
    return np.column_stack([np.ones(len(predictors)), predictors, predictors**2, cross_term])
