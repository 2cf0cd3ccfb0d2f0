"""Convergence diagnostics: rank-normalized split R-hat and effective sample size (ESS).

Both follow Vehtari et al. (2021).
"""

import numpy as np
from scipy.special import ndtri

from grbplateau.utils.typing import Floats

MAX_R_HAT = 1.01
"""The threshold of convergence that Vehtari et al. recommend."""

_VARIANCE_FLOOR = 1e-300
"""Prevents a division by zero for a constant quantity."""
_MAX_STUCK_VARIANCE = 1e-20
"""Chains with less variance have not moved, which does not count as convergence."""


def compute_convergence_diagnostics(draws: Floats) -> tuple[Floats, Floats]:
    """Compute the split R-hat and the bulk ESS of each quantity.

    Parameters
    ----------
    draws
        Shape (chain_count, draw_count, quantity_count).

    Returns
    -------
    r_hat : numpy.ndarray
        The larger of the bulk and the folded R-hat, shape (quantity_count,). It is infinite for
        chains that do not move.
    ess : numpy.ndarray
        The bulk effective sample size of all chains together, shape (quantity_count,).
    """
    half_length = draws.shape[1] // 2
    split_chains = np.concatenate([draws[:, :half_length], draws[:, -half_length:]])
    bulk_scores = _normalize_ranks(split_chains)
    folded_scores = _normalize_ranks(np.abs(split_chains - np.median(split_chains, (0, 1))))
    r_hat = np.maximum(_compute_r_hat(bulk_scores), _compute_r_hat(folded_scores))
    return r_hat, compute_ess(bulk_scores)


def compute_ess(draws: Floats) -> Floats:
    """Compute the ESS of each quantity's mean, which needs no ranks and so is much faster.

    The autocorrelations are summed by Geyer's initial monotone sequence.

    Parameters
    ----------
    draws
        Shape (chain_count, draw_count, quantity_count).

    Returns
    -------
    numpy.ndarray
        The effective sample size of all chains together, shape (quantity_count,).
    """
    chain_count, draw_count = draws.shape[:2]
    spectrum = np.fft.rfft(draws - draws.mean(axis=1, keepdims=True), 2 * draw_count, axis=1)
    mean_power = np.mean(np.abs(spectrum) ** 2, axis=0)
    autocovariance = np.fft.irfft(mean_power, axis=0)[:draw_count] / draw_count
    within_variance, total_variance = _compute_variances(draws)
    autocorrelation = 1 - (within_variance - autocovariance) / total_variance
    autocorrelation[0] = 1

    pair_count = draw_count // 2
    pair_sums = autocorrelation[: pair_count * 2].reshape(pair_count, 2, -1).sum(axis=1)
    autocorrelation_time = 2 * np.maximum(np.minimum.accumulate(pair_sums), 0).sum(axis=0) - 1
    total_count = chain_count * draw_count
    return np.asarray(total_count / np.maximum(autocorrelation_time, 1 / np.log10(total_count)))


def _normalize_ranks(draws: Floats) -> Floats:
    """Map ranks to normal scores. A rejected move repeats a value, so ties get their mean rank."""
    pooled_draws = draws.reshape(-1, draws.shape[-1])
    ranks = np.empty(pooled_draws.shape)
    for index, column in enumerate(pooled_draws.T):
        _, value_indices, counts = np.unique(column, return_inverse=True, return_counts=True)
        ranks[:, index] = (np.cumsum(counts) - (counts - 1) / 2)[value_indices]
    probabilities = (ranks - 3 / 8) / (len(pooled_draws) + 1 / 4)  # Blom's offsets.
    return np.asarray(ndtri(probabilities).reshape(draws.shape))


def _compute_variances(draws: Floats) -> tuple[Floats, Floats]:
    """Compute the mean variance within chains, and the estimate of the total variance."""
    draw_count = draws.shape[1]
    within_variance = draws.var(axis=1, ddof=1).mean(axis=0) + _VARIANCE_FLOOR
    variance_of_means = draws.mean(axis=1).var(axis=0, ddof=1)
    return within_variance, within_variance * (draw_count - 1) / draw_count + variance_of_means


def _compute_r_hat(draws: Floats) -> Floats:
    within_variance, total_variance = _compute_variances(draws)
    r_hat = np.sqrt(total_variance / within_variance)
    return np.where(within_variance > _MAX_STUCK_VARIANCE, r_hat, np.inf)
