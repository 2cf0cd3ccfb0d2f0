"""The training loop: Adam on many bursts, each with its own network and its own number of points."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import NamedTuple, cast

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from grbplateau.reconstruction.networks.counter_rng import create_keys, derive_key, draw_bits
from grbplateau.reconstruction.networks.encoding import Encoding


class Network(eqx.Module):
    """A network that maps each input sequence to one scaled log flux."""

    @abstractmethod
    def __call__(self, inputs: Array, key: Array | None = None) -> Array:
        """Map shape (batch, window, channels) to (batch,). A `key` enables dropout."""

    def compute_loss(self, inputs: Array, targets: Array, mask: Array, key: Array) -> Array:
        """Compute the training loss of a minibatch; by default the mean squared error.

        Parameters
        ----------
        inputs
            Shape (batch, window, channels).
        targets
            Scaled log fluxes, shape (batch,).
        mask
            1 for a real row and 0 for padding, shape (batch,).
        key
            Determines this step's dropout and random weights.

        Returns
        -------
        jax.Array
            A scalar.
        """
        return jnp.average((self(inputs, key) - targets) ** 2, weights=mask)


class BayesianNetwork(Network):
    """A network that has its own predictive distribution."""

    @abstractmethod
    def sample(self, inputs: Array, key: Array) -> tuple[Array, Array]:
        """Draw one curve from the posterior.

        Parameters
        ----------
        inputs
            Shape (batch, window, channels).
        key
            Determines the draw.

        Returns
        -------
        curve, variance : jax.Array
            The scaled log flux, and the variance of observations about it; each of shape (batch,).
        """


@dataclass(frozen=True, kw_only=True)
class TrainingConfig:
    """The settings of the training loop.

    Attributes
    ----------
    epochs
        The maximum number of passes through the rows.
    learning_rate
        Adam's initial step size.
    batch_size
        The number of rows in a step; None for all rows.
    validation_fraction
        The fraction of the rows that is held out to select the best epoch.
    early_stopping_epochs
        Training stops after this many epochs without a lower validation loss.
    half_life_steps
        The learning rate is halved each time this many steps have passed.
    """

    epochs: int
    learning_rate: float
    batch_size: int | None
    validation_fraction: float = 0.0
    early_stopping_epochs: int | None = None
    half_life_steps: int | None = None


class _Problem(NamedTuple):
    """An untrained network and its padded rows: the validation rows, and then the training rows."""

    network: Network
    inputs: Array
    targets: Array
    validation_count: Array
    training_count: Array
    key: Array


class _TrainingState(NamedTuple):
    network: Network
    optimizer_state: optax.OptState


class _BestEpoch(NamedTuple):
    network: Network
    validation_loss: Array
    epoch: Array


class _ValidationState(NamedTuple):
    epoch: Array
    training: _TrainingState
    best: _BestEpoch


def has_accelerator() -> bool:
    """Check whether JAX computes on a GPU or another accelerator.

    Returns
    -------
    bool
        False if its default backend is the CPU.
    """
    return jax.default_backend() != "cpu"


def train_networks(
    networks: Sequence[Network],
    encodings: Sequence[Encoding],
    config: TrainingConfig,
    rngs: Sequence[np.random.Generator],
    *,
    vectorize: bool | None = None,
) -> list[Network]:
    """Train each network on its own burst.

    Parameters
    ----------
    networks
        Untrained networks of one architecture.
    encodings
        The inputs and targets of each network.
    config
        The settings of the training loop.
    rngs
        Each burst's source of randomness.
    vectorize
        Train the bursts of each padded length as one array program. That saturates a GPU, and is
        the default there. A CPU is faster with one network in its cache.

    Returns
    -------
    list of Network
        The trained networks, in order.
    """
    problems = [
        _create_problem(network, encoding, config, rng)
        for network, encoding, rng in zip(networks, encodings, rngs, strict=True)
    ]
    if vectorize is None:
        vectorize = has_accelerator()
    if not vectorize:
        return [_train_compiled(problem, config) for problem in problems]
    trained: dict[int, Network] = {}
    lengths = np.array([len(problem.targets) for problem in problems])
    for length in np.unique(lengths):
        indices = np.flatnonzero(lengths == length).tolist()
        # Repeat bursts up to a power of two, so that few group sizes are compiled.
        group_size = 2 ** math.ceil(math.log2(len(indices)))
        group = [problems[index] for index in np.resize(indices, group_size)]
        stacked_problems = jax.tree.map(lambda *leaves: np.stack(leaves), *group)
        stacked_networks = _train_vectorized(stacked_problems, config)
        for row, index in enumerate(indices):
            trained[index] = jax.tree.map(itemgetter(row), stacked_networks)
    return [trained[index] for index in range(len(problems))]


def _compute_padded_length(row_count: int, config: TrainingConfig) -> int:
    """Round a row count up to one of a few lengths, because each length must be compiled."""
    length = 64 if config.batch_size else 256
    growth_factor = 8 if config.batch_size else 4
    while length < row_count:
        length *= growth_factor
    return length


def _create_problem(
    network: Network, encoding: Encoding, config: TrainingConfig, rng: np.random.Generator
) -> _Problem:
    """Shuffle and pad a burst's rows. The arrays stay in NumPy until training starts."""
    row_count = len(encoding.points)
    order = np.resize(rng.permutation(row_count), _compute_padded_length(row_count, config))
    validation_count = int(np.ceil(config.validation_fraction * row_count))
    return _Problem(
        network=network,
        inputs=cast(Array, encoding.build_training_inputs()[order].astype(np.float32)),
        targets=cast(Array, encoding.targets[order].astype(np.float32)),
        validation_count=cast(Array, np.int32(validation_count)),
        training_count=cast(Array, np.int32(row_count - validation_count)),
        key=cast(Array, create_keys(rng)),
    )


def _create_optimizer(config: TrainingConfig) -> optax.GradientTransformation:
    if not config.half_life_steps:
        return optax.adam(config.learning_rate)
    return optax.adam(
        optax.exponential_decay(config.learning_rate, config.half_life_steps, 0.5, staircase=True)
    )


def _shuffle_rows(key: Array, length: int, training_count: Array) -> Array:
    """Permute the first `training_count` of `length` indices, and leave the padding last."""
    indices = jnp.arange(length, dtype=jnp.uint32)
    priorities = jnp.where(
        indices < training_count, draw_bits(key, (length,)) >> 1, jnp.uint32(2**31)
    )
    # Each index goes in the low bits of its priority: sorting one array is much faster than two.
    return jnp.sort(priorities // length * length + indices) % length


def _run_epoch(
    problem: _Problem, config: TrainingConfig, epoch: Array, state: _TrainingState
) -> _TrainingState:
    length = len(problem.targets)
    batch_size = min(config.batch_size or length, length)
    optimizer = _create_optimizer(config)
    epoch_key = derive_key(problem.key, epoch)
    if config.batch_size:
        order = _shuffle_rows(epoch_key, length, problem.training_count)
    else:
        order = jnp.arange(length, dtype=jnp.uint32)
    order = jnp.pad(order.astype(jnp.int32) + problem.validation_count, (0, batch_size))

    def run_step(step: Array, state: _TrainingState) -> _TrainingState:
        rows = jax.lax.dynamic_slice(order, (step * batch_size,), (batch_size,)) % length
        is_real = step * batch_size + jnp.arange(batch_size) < problem.training_count
        gradient = jax.grad(type(state.network).compute_loss)(
            state.network,
            problem.inputs[rows],
            problem.targets[rows],
            is_real.astype(jnp.float32),
            derive_key(epoch_key, step),
        )
        updates, optimizer_state = optimizer.update(gradient, state.optimizer_state)
        return _TrainingState(optax.apply_updates(state.network, updates), optimizer_state)

    step_count = (problem.training_count + batch_size - 1) // batch_size
    return cast(_TrainingState, jax.lax.fori_loop(0, step_count, run_step, state))


def _train_with_validation(
    problem: _Problem, config: TrainingConfig, initial_state: _TrainingState
) -> Network:
    """Train with early stopping, and return the network with the lowest validation loss."""
    max_validation_count = int(np.ceil(config.validation_fraction * len(problem.targets)))
    early_stopping_epochs = config.early_stopping_epochs or config.epochs

    def run_and_validate_epoch(state: _ValidationState) -> _ValidationState:
        training = _run_epoch(problem, config, state.epoch, state.training)
        predictions = training.network(problem.inputs[:max_validation_count])
        squared_errors = (predictions - problem.targets[:max_validation_count]) ** 2
        is_validation_row = jnp.arange(max_validation_count) < problem.validation_count
        loss = jnp.sum(squared_errors, where=is_validation_row)
        best = jax.tree.map(
            partial(jnp.where, loss < state.best.validation_loss),
            _BestEpoch(training.network, loss, state.epoch),
            state.best,
        )
        return _ValidationState(state.epoch + 1, training, best)

    def should_continue(state: _ValidationState) -> Array:
        is_improving = state.epoch - state.best.epoch <= early_stopping_epochs
        return (state.epoch < config.epochs) & is_improving

    untrained = _BestEpoch(problem.network, jnp.float32(jnp.inf), jnp.int32(0))
    state = _ValidationState(jnp.int32(0), initial_state, untrained)
    return jax.lax.while_loop(should_continue, run_and_validate_epoch, state).best.network


def _train_network(problem: _Problem, config: TrainingConfig) -> Network:
    state = _TrainingState(problem.network, _create_optimizer(config).init(problem.network))
    if config.validation_fraction:
        return _train_with_validation(problem, config, state)
    run_epoch = partial(_run_epoch, problem, config)
    final_state: _TrainingState = jax.lax.fori_loop(0, config.epochs, run_epoch, state)
    return final_state.network


_train_compiled = jax.jit(_train_network, static_argnums=1)
_train_vectorized = jax.jit(jax.vmap(_train_network, in_axes=(0, None)), static_argnums=1)
