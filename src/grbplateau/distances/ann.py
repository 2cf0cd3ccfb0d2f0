"""Reconstruction by an ensemble of non-Bayesian networks, as in Mukherjee et al."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from grbplateau.distances.bnn import compute_hidden_features
from grbplateau.distances.probes import CompressedData
from grbplateau.utils.jax_config import configure_jax
from grbplateau.utils.typing import Floats

_ADAM_STEP_COUNT = 300
_LEARNING_RATE = 1e-3
_RELATIVE_OUTPUT_SCALE = 3
"""The scale of the network's output under the ridge penalty, over the data's typical value."""

type _TrainingState = tuple[Array, optax.OptState]


def sample_ensemble(
    compressed: CompressedData,
    grid: Floats,
    rng: np.random.Generator,
    *,
    width: int,
    member_count: int,
) -> Floats:
    """Train networks from random weights, each on data resampled within its errors.

    Parameters
    ----------
    compressed
        The probe's data.
    grid
        The redshifts at which to evaluate the networks.
    rng
        The source of all random numbers.
    width
        The number of hidden units.
    member_count
        The number of networks.

    Returns
    -------
    numpy.ndarray
        Each network's curve, shape (member_count, len(grid)).
    """
    nodes, response, data = compressed
    output_scale = compressed.typical_value / np.sqrt(width) * _RELATIVE_OUTPUT_SCALE
    with configure_jax(float64=True):
        curves = [
            _train_member(
                rng.normal(size=(2, width)),
                nodes / nodes.max(),
                response * output_scale,
                data + rng.normal(size=len(data)),
                grid / nodes.max(),
            )
            for _ in range(member_count)
        ]
        return np.asarray(output_scale * np.array(curves))


@jax.jit
def _train_member(
    initial_weights: Array, nodes: Array, response: Array, data: Array, grid: Array
) -> Array:
    """Train the hidden layer by Adam, with the output layer at its ridge solution in every step."""

    def solve_output_layer(hidden_weights: Array) -> tuple[Array, Array]:
        design = response @ compute_hidden_features(hidden_weights, nodes, 1.0)
        fixed_design = jax.lax.stop_gradient(design)
        gram_matrix = jnp.eye(len(data)) + fixed_design @ fixed_design.T
        output_weights = fixed_design.T @ jnp.linalg.solve(gram_matrix, data)
        chi_square = jnp.sum((design @ output_weights - data) ** 2)
        return chi_square, output_weights

    optimizer = optax.adam(_LEARNING_RATE)

    def take_step(_: int, state: _TrainingState) -> _TrainingState:
        hidden_weights, optimizer_state = state
        gradient, _ = jax.grad(solve_output_layer, has_aux=True)(hidden_weights)
        updates, optimizer_state = optimizer.update(gradient, optimizer_state)
        return optax.apply_updates(hidden_weights, updates), optimizer_state

    initial_state = (initial_weights, optimizer.init(initial_weights))
    hidden_weights, _ = jax.lax.fori_loop(0, _ADAM_STEP_COUNT, take_step, initial_state)
    features = compute_hidden_features(hidden_weights, grid, 1.0)
    _, output_weights = solve_output_layer(hidden_weights)
    return features @ output_weights
