"""Reconstruction by a Matern-5/2 Gaussian process, as in Favale et al."""

import numpy as np
from scipy import linalg
from scipy.special import softmax

from grbplateau.distances.probes import CompressedData
from grbplateau.utils.typing import Floats

_RELATIVE_AMPLITUDES = np.geomspace(0.03, 30, 40)
"""The grid of amplitudes, in units of the data's typical value."""
_RELATIVE_LENGTHS = np.geomspace(0.05, 10, 30)
"""The grid of correlation lengths, in units of the redshift range."""
_MIN_TYPICAL_VALUE = 0.1


def sample_gaussian_process(
    compressed: CompressedData, grid: Floats, rng: np.random.Generator, *, draw_count: int
) -> Floats:
    """Draw independent curves from the posterior, marginalized over amplitude and length scale.

    The prior mean is zero, and both hyperparameters have wide log-uniform priors.

    Parameters
    ----------
    compressed
        The probe's data.
    grid
        The redshifts at which to draw.
    rng
        The source of all random numbers.
    draw_count
        The number of curves.

    Returns
    -------
    numpy.ndarray
        Shape (draw_count, len(grid)).
    """
    amplitudes = max(compressed.typical_value, _MIN_TYPICAL_VALUE) * _RELATIVE_AMPLITUDES
    lengths = np.ptp(compressed.nodes) * _RELATIVE_LENGTHS
    log_evidence = np.array(
        [_compute_log_evidence(compressed, length, amplitudes) for length in lengths]
    )
    flat_indices = rng.choice(log_evidence.size, draw_count, p=softmax(log_evidence).ravel())
    length_indices, amplitude_indices = np.divmod(flat_indices, len(amplitudes))

    curves = np.empty((draw_count, len(grid)))
    for length_index in np.unique(length_indices):
        has_length = length_indices == length_index
        kernel = _compute_matern_kernel(np.r_[compressed.nodes, grid], lengths[int(length_index)])
        eigenvalues, eigenvectors = np.linalg.eigh(kernel)
        kernel_root = eigenvectors * np.sqrt(np.maximum(eigenvalues, 0))
        cross_kernel = compressed.response @ kernel[: len(compressed.nodes)]
        for amplitude_index in np.unique(amplitude_indices[has_length]):
            rows = has_length & (amplitude_indices == amplitude_index)
            amplitude = amplitudes[int(amplitude_index)]
            prior_draws = amplitude * kernel_root @ rng.normal(size=(len(kernel), rows.sum()))
            curves[rows] = _condition_draws(prior_draws, compressed, amplitude, cross_kernel, rng)
    return curves


def _compute_matern_kernel(z: Floats, length: float) -> Floats:
    """Compute the Matern-5/2 correlation between all pairs of redshifts."""
    r = np.sqrt(5) * np.abs(z[:, None] - z) / length
    return np.asarray((1 + r + r**2 / 3) * np.exp(-r))


def _compute_log_evidence(compressed: CompressedData, length: float, amplitudes: Floats) -> Floats:
    """Compute the log marginal likelihood of each amplitude, from one eigendecomposition."""
    nodes, response, data = compressed
    signal_covariance = response @ _compute_matern_kernel(nodes, length) @ response.T
    eigenvalues, eigenvectors = np.linalg.eigh(signal_covariance)
    variances = 1 + np.outer(amplitudes**2, np.maximum(eigenvalues, 0))
    terms = (data @ eigenvectors) ** 2 / variances + np.log(variances)
    return np.asarray(-0.5 * np.sum(terms, axis=1))


def _condition_draws(
    prior_draws: Floats,
    compressed: CompressedData,
    amplitude: float,
    cross_kernel: Floats,
    rng: np.random.Generator,
) -> Floats:
    """Convert prior draws to posterior draws by Matheron's rule.

    `prior_draws` has one column for each draw, with the nodes before the grid. `cross_kernel` is the
    response times the kernel between the nodes and those points. The result has one row for each draw.
    """
    nodes, response, data = compressed
    residuals = data[:, None] - response @ prior_draws[: len(nodes)]
    residuals += rng.normal(size=residuals.shape)
    covariance = np.eye(len(data)) + amplitude**2 * cross_kernel[:, : len(nodes)] @ response.T
    weights = linalg.solve(covariance, residuals, assume_a="sym")
    correction = amplitude**2 * cross_kernel.T @ weights
    return np.asarray((prior_draws + correction)[len(nodes) :].T)
