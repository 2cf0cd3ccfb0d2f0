"""A mixture of Gaussian processes, each with its own mean decay and time-dependent amplitudes.

With C components, three length scales and K knots in log time, the weights are:

``share``, shape (C,)
    The logits of the components' prior probabilities.
``mean``, shape (C, K)
    The offset in dex from a fixed power law, at each knot.
``amplitude``, shape (C, 3, K)
    The natural log of each Matern term's standard deviation in dex, at each knot.
``length``, shape (C, 3)
    The natural log of each Matern term's length scale in dex.
``scatter``, shape (C,)
    The natural log of the intrinsic scatter in dex.
"""

from dataclasses import dataclass
from types import ModuleType
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from grbplateau.plateau.binning import assign_bins
from grbplateau.reconstruction.population.array_types import GenericArray, Weights
from grbplateau.reconstruction.protocol import LogPoints
from grbplateau.utils.typing import Floats

COMPONENT_COUNT = 12
MAX_BIN_COUNT = 56
PIVOT_LOG_T = 3.5

_LOG_T_KNOTS = np.array([2.0, 2.5, 3.0, 3.5, 4.0, 5.0, 6.0])
"""Means and log amplitudes are linear between these, and constant outside them."""
_MEAN_DECAY_INDEX = 1.2
_LEVEL_SIGMA_DEX = 3.0
"""The prior width of a light curve's normalization, about its own median."""
_SLOPE_SIGMA = 0.3
_JITTER_VARIANCE = 1e-5
_BIN_WIDTH_DEX = 0.025
_BIN_WEIGHT_FLOOR_DEX = 0.04
"""Added in quadrature to the errors, so that no point dominates the mean of its bin."""
_EVIDENCE_EXPONENT = 0.6
"""Tempers the evidence, because no component describes a real light curve exactly."""
_MIN_COMPONENT_PROBABILITY = 0.01


class BinnedPoints(NamedTuple):
    """Weighted means of neighbouring points. Each attribute has shape (bin_count,).

    Attributes
    ----------
    log_t
        log10 of the time in seconds.
    log_flux
        log10 of the flux, minus the median of all bins, so that the flux unit has no effect.
    variance
        The measurement variance of `log_flux`.
    effective_count
        The effective number of points in the bin.
    """

    log_t: GenericArray
    log_flux: GenericArray
    variance: GenericArray
    effective_count: GenericArray


def bin_points(points: LogPoints) -> tuple[BinnedPoints, float]:
    """Average a burst's detections in at most `MAX_BIN_COUNT` bins.

    Parameters
    ----------
    points
        The detections.

    Returns
    -------
    bins : BinnedPoints
        The means.
    median_log_flux : float
        The value that was subtracted from their log fluxes.
    """
    bin_indices = assign_bins(points.log_t, MAX_BIN_COUNT, _BIN_WIDTH_DEX)
    weights = 1 / (points.log_flux_err**2 + _BIN_WEIGHT_FLOOR_DEX**2)
    weights /= np.bincount(bin_indices, weights)[bin_indices]
    log_flux = np.bincount(bin_indices, weights * points.log_flux)
    median_log_flux = float(np.median(log_flux))
    bins = BinnedPoints(
        log_t=np.bincount(bin_indices, weights * points.log_t),
        log_flux=log_flux - median_log_flux,
        variance=np.bincount(bin_indices, (weights * points.log_flux_err) ** 2),
        effective_count=1 / np.bincount(bin_indices, weights**2),
    )
    return bins, median_log_flux


def initialize_mixture_weights(rng: np.random.Generator) -> dict[str, Floats]:
    """Initialize components that decay as a power law, and range from smooth to flaring.

    Parameters
    ----------
    rng
        The source of the perturbations that make the components differ.

    Returns
    -------
    dict
        The weights that this module's docstring lists.
    """
    mean_offsets = 0.1 * rng.normal(size=(COMPONENT_COUNT, len(_LOG_T_KNOTS)))
    log_roughness = np.linspace(-1.2, 1.0, COMPONENT_COUNT)[:, None, None]
    is_short_scale = np.array([[0], [1], [1]])
    log_amplitudes = np.log([[0.8], [0.12], [0.04]]) + log_roughness * is_short_scale
    perturbations = rng.normal(0, 0.3, (COMPONENT_COUNT, 3, len(_LOG_T_KNOTS)))
    return {
        "share": np.zeros(COMPONENT_COUNT),
        "mean": mean_offsets,
        "amplitude": log_amplitudes + perturbations,
        "length": np.tile(np.log([2.5, 0.5, 0.1]), (COMPONENT_COUNT, 1)),
        "scatter": np.full(COMPONENT_COUNT, np.log(0.04)),
    }


def compute_prior_mean(xp: ModuleType, weights: Weights, log_t: GenericArray) -> GenericArray:
    """Compute each component's mean function.

    Parameters
    ----------
    xp
        `numpy` or `jax.numpy`.
    weights
        The mixture's weights.
    log_t
        log10 of the times in seconds, shape (T,).

    Returns
    -------
    array
        Relative log10 flux, shape (C, T).
    """
    offsets = _interpolate_knots(xp, weights["mean"], log_t)
    return offsets - _MEAN_DECAY_INDEX * (log_t - PIVOT_LOG_T)


def compute_bin_covariance(xp: ModuleType, weights: Weights, bins: BinnedPoints) -> GenericArray:
    """Compute each component's covariance of the bins, with their errors and intrinsic scatter.

    Parameters
    ----------
    xp
        `numpy` or `jax.numpy`.
    weights
        The mixture's weights.
    bins
        One burst's B bins.

    Returns
    -------
    array
        Shape (C, B, B), in dex squared.
    """
    scatter_variance = xp.exp(2 * weights["scatter"])[:, None] / bins.effective_count
    noise_variance = bins.variance + scatter_variance + _JITTER_VARIANCE
    kernel = _compute_kernel(xp, weights, bins.log_t, bins.log_t)
    return kernel + noise_variance[..., None] * xp.eye(len(bins.log_t))


def _interpolate_knots(xp: ModuleType, values: GenericArray, log_t: GenericArray) -> GenericArray:
    """Interpolate `values`, shape (..., K), linearly to shape (..., T)."""
    ramps = xp.clip((log_t - _LOG_T_KNOTS[:-1, None]) / np.diff(_LOG_T_KNOTS)[:, None], 0, 1)
    return values[..., :1] + xp.diff(values) @ ramps


def _compute_amplitudes(xp: ModuleType, weights: Weights, log_t: GenericArray) -> GenericArray:
    """Compute the standard deviations of the Matern terms, shape (C, 3, T)."""
    return xp.exp(_interpolate_knots(xp, weights["amplitude"], log_t))


def _compute_kernel(
    xp: ModuleType, weights: Weights, row_log_t: GenericArray, column_log_t: GenericArray
) -> GenericArray:
    """Sum a constant, a linear and three Matern-3/2 kernels; shape (C, rows, columns)."""
    separations = xp.abs(row_log_t[:, None] - column_log_t)
    r = separations * xp.exp(-weights["length"])[..., None, None] * 3**0.5
    row_amplitudes = _compute_amplitudes(xp, weights, row_log_t)[..., None]
    column_amplitudes = _compute_amplitudes(xp, weights, column_log_t)[..., None, :]
    variances = row_amplitudes * column_amplitudes
    linear_kernel = xp.outer(row_log_t - PIVOT_LOG_T, column_log_t - PIVOT_LOG_T)
    trend = _LEVEL_SIGMA_DEX**2 + _SLOPE_SIGMA**2 * linear_kernel
    return trend + xp.sum(variances * (1 + r) * xp.exp(-r), axis=1)


@dataclass(frozen=True)
class MixturePosterior:
    """The mixture, conditioned on one burst. Only the A components that are probable are active.

    Attributes
    ----------
    weights
        The weights of the active components.
    bins
        The burst's B bins.
    all_probabilities
        The posterior probability of every component, shape (C,).
    probabilities
        The renormalized probabilities of the active components, shape (A,).
    inverse_cholesky
        The inverse Cholesky factor of each one's bin covariance, shape (A, B, B).
    whitened_residuals
        That factor times the bins' residuals from the prior mean, shape (A, B).
    """

    weights: Weights
    bins: BinnedPoints
    all_probabilities: Floats
    probabilities: Floats
    inverse_cholesky: Floats
    whitened_residuals: Floats

    @classmethod
    def from_bins(cls, weights: Weights, bins: BinnedPoints) -> Self:
        """Condition each component on a burst, and weight it by its tempered evidence.

        Parameters
        ----------
        weights
            The mixture's weights.
        bins
            The burst's bins.

        Returns
        -------
        MixturePosterior
            The posterior.
        """
        cholesky = np.linalg.cholesky(compute_bin_covariance(np, weights, bins))
        inverse_cholesky = np.linalg.inv(cholesky)
        residuals = bins.log_flux - compute_prior_mean(np, weights, bins.log_t)
        whitened = np.matvec(inverse_cholesky, residuals)
        half_log_determinant = np.log(np.diagonal(cholesky, 0, 1, 2)).sum(axis=1)
        log_evidence = -0.5 * np.sum(whitened**2, axis=1) - half_log_determinant
        probabilities = softmax(weights["share"] + _EVIDENCE_EXPONENT * log_evidence)
        is_active = probabilities > _MIN_COMPONENT_PROBABILITY
        active_weights = {
            name: weights[name][is_active] for name in ("mean", "amplitude", "length", "scatter")
        }
        return cls(
            weights=active_weights,
            bins=bins,
            all_probabilities=probabilities,
            probabilities=probabilities[is_active] / probabilities[is_active].sum(),
            inverse_cholesky=inverse_cholesky[is_active],
            whitened_residuals=whitened[is_active],
        )

    @property
    def scatter_variance(self) -> float:
        """The intrinsic variance of one point about the smooth curve, in dex squared."""
        return float(self.probabilities @ np.exp(2 * self.weights["scatter"]))

    def compute_moments(self, log_t: Floats) -> tuple[Floats, Floats]:
        """Compute the marginal distribution of a measurement that has no error.

        Parameters
        ----------
        log_t
            log10 of the times in seconds, shape (T,).

        Returns
        -------
        mean, sigma : numpy.ndarray
            The mean relative log10 flux and its standard deviation, each of shape (T,).
        """
        component_means, whitened_kernel = self._predict_components(log_t)
        prior_variances = (
            _LEVEL_SIGMA_DEX**2
            + _SLOPE_SIGMA**2 * (log_t - PIVOT_LOG_T) ** 2
            + np.sum(_compute_amplitudes(np, self.weights, log_t) ** 2, axis=1)
        )
        component_variances = prior_variances - np.sum(whitened_kernel**2, axis=1)
        mean = self.probabilities @ component_means
        variance = self.probabilities @ (component_variances + (component_means - mean) ** 2)
        return mean, np.sqrt(np.maximum(variance, 0) + self.scatter_variance)

    def compute_covariance(self, log_t: Floats) -> Floats:
        """Compute the covariance of the smooth curve, without the intrinsic scatter.

        Parameters
        ----------
        log_t
            log10 of the times in seconds, shape (T,).

        Returns
        -------
        numpy.ndarray
            Shape (T, T), in dex squared.
        """
        component_means, whitened_kernel = self._predict_components(log_t)
        offsets = component_means - self.probabilities @ component_means
        prior_covariances = _compute_kernel(np, self.weights, log_t, log_t)
        covariances = prior_covariances - whitened_kernel.mT @ whitened_kernel
        second_moments = covariances + offsets[:, :, None] * offsets[:, None]
        return np.tensordot(self.probabilities, second_moments, 1)

    def _predict_components(self, log_t: Floats) -> tuple[Floats, Floats]:
        """Compute the posterior means, shape (A, T), and whitened cross-covariances, (A, B, T)."""
        kernel = _compute_kernel(np, self.weights, self.bins.log_t, log_t)
        whitened_kernel = self.inverse_cholesky @ kernel
        prior_means = compute_prior_mean(np, self.weights, log_t)
        return prior_means + np.vecmat(self.whitened_residuals, whitened_kernel), whitened_kernel
