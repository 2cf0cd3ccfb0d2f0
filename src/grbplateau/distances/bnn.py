"""Reconstruction by the Bayesian network of Aurpa, Habib and Rani: one hidden layer of ELU units.

The output layer is linear with a Gaussian prior, so it is marginalized analytically. The No-U-Turn
Sampler (NUTS) explores only the hidden layer, on data compressed to a few dozen numbers, and the
output layer is then drawn exactly.
"""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.linalg import cho_solve, solve_triangular
from numpyro.infer.hmc import HMCState, hmc

from grbplateau.distances.probes import CompressedData
from grbplateau.utils.jax_config import configure_jax
from grbplateau.utils.random import draw_child_seed
from grbplateau.utils.typing import Bools, Floats

_WARMUP_STEP_COUNT = 200


def sample_network(
    compressed: CompressedData,
    grid: Floats,
    rng: np.random.Generator,
    *,
    width: int,
    prior_sigma: float,
    chain_count: int,
    draw_count: int,
) -> tuple[Floats, Bools]:
    """Sample the network's posterior by NUTS.

    Parameters
    ----------
    compressed
        The probe's data.
    grid
        The redshifts at which to evaluate the network.
    rng
        The source of the chains' seeds.
    width
        The number of hidden units.
    prior_sigma
        The prior standard deviation of every weight and bias.
    chain_count, draw_count
        The number of chains, and of draws in each after warm-up.

    Returns
    -------
    curves : numpy.ndarray
        Shape (chain_count, draw_count, len(grid)).
    diverging : numpy.ndarray
        True for draws whose trajectory diverged, shape (chain_count, draw_count).
    """
    with configure_jax(float64=True):
        keys = [jax.random.key(draw_child_seed(rng)) for _ in range(chain_count)]
        chains = [_run_chain(key, compressed, grid, prior_sigma, width, draw_count) for key in keys]
        return np.array([curves for curves, _ in chains]), np.array([flags for _, flags in chains])


def compute_hidden_features(hidden_weights: Array, z: Array, prior_sigma: Array | float) -> Array:
    """Compute the inputs of the output layer.

    Parameters
    ----------
    hidden_weights
        The hidden layer's weights and biases in units of `prior_sigma`, shape (2, width).
    z
        The network's inputs, shape (N,).
    prior_sigma
        The prior standard deviation of every weight and bias.

    Returns
    -------
    jax.Array
        The activations and a constant, shape (N, width + 1). They are multiplied by `prior_sigma`,
        so that the output weights have a standard normal prior.
    """
    activations = jax.nn.elu(prior_sigma * (z[:, None] * hidden_weights[0] + hidden_weights[1]))
    return prior_sigma * jnp.pad(activations, ((0, 0), (0, 1)), constant_values=1)


@jax.custom_jvp
def _negative_log_likelihood(design: Array, data: Array) -> Array:
    """Compute minus the log density of ``data ~ N(0, I + design @ design.T)``, up to a constant."""
    value, _ = _compute_value_and_gradient(design, data)
    return value


@_negative_log_likelihood.defjvp
def _compute_likelihood_jvp(
    primals: tuple[Array, Array], tangents: tuple[Array, Array]
) -> tuple[Array, Array]:
    value, gradient = _compute_value_and_gradient(*primals)
    design_tangent, _ = tangents
    return value, jnp.sum(gradient * design_tangent)


def _compute_value_and_gradient(design: Array, data: Array) -> tuple[Array, Array]:
    """Compute `_negative_log_likelihood`, and its gradient with respect to `design`."""
    covariance = jnp.eye(len(data)) + design @ design.T
    factor = jnp.linalg.cholesky(covariance, symmetrize_input=False)
    inverse_factor = solve_triangular(factor, jnp.eye(len(data)), lower=True)
    whitened_data = inverse_factor @ data
    whitened_design = inverse_factor @ design
    value = 0.5 * whitened_data @ whitened_data + jnp.sum(jnp.log(jnp.diag(factor)))
    projection = jnp.outer(whitened_data, whitened_data @ whitened_design)
    return value, inverse_factor.T @ (whitened_design - projection)


@partial(jax.jit, static_argnames=("width", "draw_count"))
def _run_chain(
    key: Array,
    compressed: tuple[Array, Array, Array],
    grid: Array,
    prior_sigma: Array,
    width: int,
    draw_count: int,
) -> tuple[Array, Array]:
    """Run one chain, and return its curves and divergence flags after warm-up."""
    nodes, response, data = compressed

    def compute_potential(hidden_weights: Array) -> Array:
        design = response @ compute_hidden_features(hidden_weights, nodes, prior_sigma)
        return _negative_log_likelihood(design, data) + 0.5 * jnp.sum(hidden_weights**2)

    def draw_curve(hidden_weights: Array, key: Array) -> Array:
        """Draw the output layer from its conditional posterior by Matheron's rule."""
        design = response @ compute_hidden_features(hidden_weights, nodes, prior_sigma)
        deviates = jax.random.normal(key, (width + 1 + len(data),))
        output_weights = deviates[: width + 1]
        perturbed_data = data - deviates[width + 1 :]
        factor = jnp.linalg.cholesky(jnp.eye(len(data)) + design @ design.T)
        residuals = perturbed_data - design @ output_weights
        output_weights += design.T @ cho_solve((factor, True), residuals)
        return compute_hidden_features(hidden_weights, grid, prior_sigma) @ output_weights

    start_key, nuts_key, output_key = jax.random.split(key, 3)
    initialize_nuts, advance_nuts = hmc(compute_potential, algo="NUTS")
    initial_state = initialize_nuts(
        jax.random.normal(start_key, (2, width)),
        _WARMUP_STEP_COUNT,
        step_size=0.1,
        adapt_mass_matrix=False,  # The units are exchangeable, and already of unit scale.
        target_accept_prob=0.8,
        max_tree_depth=8,
        rng_key=nuts_key,
    )

    def take_step(state: HMCState, key: Array) -> tuple[HMCState, tuple[Array, Array]]:
        state = advance_nuts(state)
        return state, (draw_curve(state.z, key), state.diverging)

    output_keys = jax.random.split(output_key, _WARMUP_STEP_COUNT + draw_count)
    curves: Array
    diverging: Array
    _, (curves, diverging) = jax.lax.scan(take_step, initial_state, output_keys)
    return curves[_WARMUP_STEP_COUNT:], diverging[_WARMUP_STEP_COUNT:]
