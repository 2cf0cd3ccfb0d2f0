"""The convolutional neural process that corrects the mixture, on a fixed grid of log time.

One network's weights are ``enter``, the input projection; ``conv`` and ``bias``, the residual
dilated convolutions; and ``leave``, the output projection.
"""

from types import ModuleType
from typing import NamedTuple

import numpy as np

from grbplateau.core.lightcurve import LN10
from grbplateau.reconstruction.population.array_types import GenericArray, Weights
from grbplateau.reconstruction.population.gp_mixture import COMPONENT_COUNT, MixturePosterior
from grbplateau.reconstruction.protocol import LogPoints
from grbplateau.utils.typing import AnyFloats, Floats

FEATURE_COUNT = 16 + COMPONENT_COUNT

_LOG_T_GRID = np.linspace(1.5, 7.0, 96)
_NODE_COUNT = len(_LOG_T_GRID)
_GRID_STEP_DEX = _LOG_T_GRID[1] - _LOG_T_GRID[0]
_CHANNEL_COUNT = 24
_DILATIONS = (1, 2, 4, 8, 16, 2)
_NODE_WEIGHT_FLOOR_DEX = 0.03
_PROXIMITY_SCALE_DEX = 0.5
_RATE_QUANTILE = 0.75
"""Of the count rates that neighbouring points imply. A gap between two points only lowers one."""
_BASE_OUTPUTS = np.array([0, 0, 0.3, -0.6, 0, 0.7, 0.5, 0.5, -1.5])
"""The three Gaussians of an untrained network: their offsets, log widths and logits."""


class MarginalDistribution(NamedTuple):
    """A mixture of three Gaussians in relative log10 flux at each time. Shapes are (T, 3)."""

    means: GenericArray
    sigmas: GenericArray
    probabilities: GenericArray


def estimate_log_rate_per_flux(points: LogPoints) -> float:
    """Estimate the factor that converts a light curve in any unit to counts per second.

    The relative errors give the counts, and the spacing gives the exposures. The network needs
    the count rate because bright afterglows steepen more than faint ones. For the Swift archive's
    count rates, the estimate is -0.11 dex with a scatter of 0.12 dex.

    Parameters
    ----------
    points
        Detections at two or more distinct times.

    Returns
    -------
    float
        log10 of the count rate divided by the flux.
    """
    counts = (LN10 * points.log_flux_err) ** -2
    spacing_seconds = np.diff(10**points.log_t)
    is_distinct = spacing_seconds > 0
    rates = (counts[1:] + counts[:-1])[is_distinct] / 2 / spacing_seconds[is_distinct]
    log_fluxes = (points.log_flux[1:] + points.log_flux[:-1])[is_distinct] / 2
    return float(np.quantile(np.log10(rates) - log_fluxes, _RATE_QUANTILE))


def compute_features(posterior: MixturePosterior, log_rate: float) -> AnyFloats:
    """Compute the network's inputs at each grid node. Each is scaled to be of order one.

    Parameters
    ----------
    posterior
        The mixture, conditioned on the burst.
    log_rate
        log10 of the count rate at which the relative log flux is zero; NaN for a simulated curve.

    Returns
    -------
    numpy.ndarray
        Single precision, shape (node_count, `FEATURE_COUNT`). The trained weights fix the order.
    """
    bins = posterior.bins
    mean, sigma = posterior.compute_moments(_LOG_T_GRID)
    slope = np.gradient(mean, _GRID_STEP_DEX)
    curvature = np.gradient(slope, _GRID_STEP_DEX)

    nearest_nodes = np.rint((bins.log_t - _LOG_T_GRID[0]) / _GRID_STEP_DEX)
    node_indices = np.clip(nearest_nodes, 0, _NODE_COUNT - 1).astype(int)
    bin_weights = 1 / (bins.variance + _NODE_WEIGHT_FLOOR_DEX**2)
    node_weights = np.bincount(node_indices, bin_weights, _NODE_COUNT)
    bin_residuals = bins.log_flux - np.interp(bins.log_t, _LOG_T_GRID, mean)
    weighted_residual_sums = np.bincount(node_indices, bin_weights * bin_residuals, _NODE_COUNT)

    next_bin_indices = np.searchsorted(bins.log_t, _LOG_T_GRID)
    dex_since_bin = _LOG_T_GRID - np.r_[-np.inf, bins.log_t][next_bin_indices]
    dex_until_bin = np.r_[bins.log_t, np.inf][next_bin_indices] - _LOG_T_GRID
    is_inside_data = np.isfinite(dex_since_bin) & np.isfinite(dex_until_bin)
    interpolated_residuals = np.interp(_LOG_T_GRID, bins.log_t, bins.log_flux) - mean
    log_point_variances = np.log(bins.variance * bins.effective_count / 0.01)
    log_counts = mean + log_rate + _LOG_T_GRID

    features = [
        # The data near each node.
        node_weights > 0,
        np.log1p(node_weights / 100) / 2,
        np.arcsinh(10 * weighted_residual_sums / (node_weights + 1e-9)),
        np.arcsinh(5 * interpolated_residuals) * is_inside_data,
        # The mixture's prediction.
        np.tanh(mean / 3),
        np.arcsinh(slope + 1),
        np.arcsinh(curvature / 5),
        np.log(sigma) + 2,
        # The node's time, and its distance from the data.
        (_LOG_T_GRID - 4) / 1.5,
        np.exp(-dex_since_bin / _PROXIMITY_SCALE_DEX),
        np.exp(-dex_until_bin / _PROXIMITY_SCALE_DEX),
        np.isinf(dex_since_bin),
        np.isinf(dex_until_bin),
        # The size of the errors, and the kind of light curve.
        np.tanh(np.interp(_LOG_T_GRID, bins.log_t, log_point_variances) / 2),
        *np.outer(posterior.all_probabilities, np.ones(_NODE_COUNT)),
        # The brightness, if it is known.
        np.isfinite(log_counts),
        np.nan_to_num(np.tanh((log_counts - 3) / 2)),
    ]
    return np.array(features, np.float32).T


def initialize_network_weights(rng: np.random.Generator) -> dict[str, Floats]:
    """Initialize a network that leaves the mixture's prediction almost unchanged.

    Parameters
    ----------
    rng
        The source of the random weights.

    Returns
    -------
    dict
        The weights that this module's docstring lists.
    """
    layer_count = len(_DILATIONS)
    fan_in = 3 * _CHANNEL_COUNT
    return {
        "enter": rng.normal(0, FEATURE_COUNT**-0.5, (FEATURE_COUNT, _CHANNEL_COUNT)),
        "conv": rng.normal(0, fan_in**-0.5, (layer_count, fan_in, _CHANNEL_COUNT)),
        "bias": np.zeros((layer_count, _CHANNEL_COUNT)),
        "leave": np.zeros((_CHANNEL_COUNT, len(_BASE_OUTPUTS))),
    }


def apply_network(xp: ModuleType, weights: Weights, features: GenericArray) -> GenericArray:
    """Run one network's forward pass.

    Parameters
    ----------
    xp
        `numpy` or `jax.numpy`.
    weights
        The network's weights.
    features
        From `compute_features`, shape (..., node_count, `FEATURE_COUNT`).

    Returns
    -------
    array
        The outputs for `compute_marginal_distribution`, shape (..., node_count, 9).
    """
    hidden = _project_last_axis(features, weights["enter"])
    batch_padding = [(0, 0)] * (hidden.ndim - 2)
    for layer, dilation in enumerate(_DILATIONS):
        padded = xp.pad(hidden, [*batch_padding, (dilation, dilation), (0, 0)])
        earlier = padded[..., : -2 * dilation, :]
        later = padded[..., 2 * dilation :, :]
        taps = xp.concatenate([earlier, hidden, later], axis=-1)
        convolved = _project_last_axis(taps, weights["conv"][layer]) + weights["bias"][layer]
        hidden = hidden + 0.5 * xp.maximum(convolved, 0)
    return _project_last_axis(hidden, weights["leave"])


def compute_marginal_distribution(
    xp: ModuleType,
    outputs: GenericArray,
    log_t: GenericArray,
    mean: GenericArray,
    sigma: GenericArray,
) -> MarginalDistribution:
    """Correct the mixture's prediction with the network's outputs.

    The corrections are bounded and in units of `sigma`. The distribution therefore still widens
    far from the data, and for light curves that are unlike the training set.

    Parameters
    ----------
    xp
        `numpy` or `jax.numpy`.
    outputs
        From `apply_network`, shape (node_count, 9).
    log_t
        log10 of the times in seconds, shape (T,).
    mean, sigma
        The mixture's moments at those times, shape (T,).

    Returns
    -------
    MarginalDistribution
        The distribution at each time.
    """
    position = xp.clip((log_t - _LOG_T_GRID[0]) / _GRID_STEP_DEX, 0, _NODE_COUNT - 1.001)
    left = position.astype(int)
    interpolated = outputs[left] + (position - left)[:, None] * (outputs[left + 1] - outputs[left])
    bounded = _BASE_OUTPUTS + 2 * xp.tanh(interpolated / 2)
    offsets, log_widths, logits = xp.split(bounded, 3, axis=-1)
    odds = xp.exp(logits)
    return MarginalDistribution(
        means=mean[:, None] + sigma[:, None] * offsets,
        sigmas=sigma[:, None] * xp.exp(log_widths),
        probabilities=odds / odds.sum(axis=-1, keepdims=True),
    )


def _project_last_axis(inputs: GenericArray, matrix: GenericArray) -> GenericArray:
    """Compute ``inputs @ matrix`` as one two-dimensional product."""
    return (inputs.reshape(-1, inputs.shape[-1]) @ matrix).reshape(*inputs.shape[:-1], -1)
