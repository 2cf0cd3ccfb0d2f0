"""Residuals and goodness of fit."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from grbplateau.core.lightcurve import LightCurve
from grbplateau.plateau.binning import MIN_BIN_START_FRACTION
from grbplateau.plateau.thresholds import MIN_FLARE_CONTRAST
from grbplateau.stats.estimates import compute_quantiles
from grbplateau.utils.typing import Bools, Floats

if TYPE_CHECKING:
    from grbplateau.plateau.posterior import Posterior

MAX_EXCESS_SCATTER_DEX = 0.15
"""A fit with more scatter than this beyond the errors is a poor fit. 99% of the Swift archive's
light curves have under 0.1 dex."""
_CLIP_SIGMAS = 3.0
"""Residuals are clipped here, so that one outlier does not set the excess scatter."""
_SCATTER_GRID_DEX = np.r_[0, np.geomspace(0.005, 3, 60)]
_MAX_SCATTER_POINT_COUNT = 2000
"""A longer light curve is thinned before its excess scatter is estimated."""
_MODEL_DRAW_COUNT = 100
_MODEL_GRID_SIZE = 300
_BIN_NODE_FRACTIONS = (np.arange(16) + 0.5) / 16
"""The midpoint rule by which the model is averaged over a time bin, in log time."""


class Goodness(NamedTuple):
    """The goodness of fit of the median model, for the detections outside flares.

    Attributes
    ----------
    chi2, dof
        Chi-square with the measurement errors alone, and its degrees of freedom.
    scatter
        The scatter in excess of those errors, in dex.
    """

    chi2: float = np.nan
    dof: int = 0
    scatter: float = np.nan


class FitResiduals(NamedTuple):
    """The residuals of the fitted rows. Both arrays have shape (N,).

    Attributes
    ----------
    dex
        log10 of the measured flux over the model's.
    in_flare
        Whether flares add at least `MIN_FLARE_CONTRAST` at the row's time.
    """

    dex: Floats
    in_flare: Bools


def compute_goodness(residuals: Floats, errors: Floats, parameter_count: int) -> Goodness:
    """Compute chi-square, and the excess scatter at which the clipped reduced chi-square is 1.

    Parameters
    ----------
    residuals, errors
        In dex, shape (N,).
    parameter_count
        The number of fitted parameters.

    Returns
    -------
    Goodness
        With NaN values if there are no residuals.
    """
    if not len(residuals):
        return Goodness()
    subsample = slice(None, None, 1 + len(residuals) // _MAX_SCATTER_POINT_COUNT)
    variances = errors[subsample] ** 2 + _SCATTER_GRID_DEX[:, None] ** 2
    with np.errstate(over="ignore", divide="ignore"):  # The square of a tiny error underflows.
        squared_pulls = residuals[subsample] ** 2 / variances
        chi2 = np.sum((residuals / errors) ** 2)
    reduced_chi2 = np.minimum(squared_pulls, _CLIP_SIGMAS**2).mean(axis=1)
    scatter = np.interp(-1, -reduced_chi2, _SCATTER_GRID_DEX)  # interp needs increasing abscissae.
    return Goodness(float(chi2), max(len(residuals) - parameter_count, 0), float(scatter))


def compute_residuals(posterior: "Posterior", curve: LightCurve) -> FitResiduals:
    """Compute residuals about the median model, averaged over each row's time bin.

    Parameters
    ----------
    posterior
        The draws of the model.
    curve
        The fitted rows.

    Returns
    -------
    FitResiduals
        One value for each row, upper limits included.
    """
    bin_starts = np.maximum(curve.time_lo, MIN_BIN_START_FRACTION * curve.time)
    bin_widths_dex = np.log10(curve.time_hi / bin_starts)
    log_t_nodes = np.log10(bin_starts)[:, None] + bin_widths_dex[:, None] * _BIN_NODE_FRACTIONS
    grid = np.linspace(log_t_nodes.min(), log_t_nodes.max(), _MODEL_GRID_SIZE)

    thinned_posterior = posterior.thin(_MODEL_DRAW_COUNT)
    contrasts = thinned_posterior.compute_flare_contrast(grid)
    log_fluxes = thinned_posterior.log_afterglow(grid) + np.log10(1 + contrasts)
    (median_log_flux,) = compute_quantiles(log_fluxes, 0.5)
    (median_contrast,) = compute_quantiles(contrasts, 0.5)

    node_fluxes = 10 ** np.interp(log_t_nodes, grid, median_log_flux)
    model_log_flux = np.log10(np.average(node_fluxes, axis=1, weights=10**log_t_nodes))
    in_flare = np.interp(curve.log_time, grid, median_contrast) > MIN_FLARE_CONTRAST
    return FitResiduals(curve.log_flux - model_log_flux, in_flare)
