"""A time-aware LSTM with a latent neural ODE (Kaushal et al. 2026, Appendix A).

The paper gives no settings, so the defaults were chosen for this package.
"""

from dataclasses import dataclass
from typing import override

import diffrax
import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from grbplateau.reconstruction.networks.base import SequenceModel
from grbplateau.reconstruction.networks.counter_rng import draw_normal
from grbplateau.reconstruction.networks.layers import Dense, to_parameter
from grbplateau.reconstruction.networks.trainer import BayesianNetwork, Network, TrainingConfig

_SOLVER_STEP_COUNT = 3
_MEMORY_DECAY_TIME = 0.05
"""The scaled time over which the short-term memory decays."""
_INITIAL_LOG_VARIANCE = -4.0
_LOG_SIGMA_OFFSET = 2
"""Subtracted from the encoder's output, so that the latent distribution starts narrow."""

_LSTMState = tuple[Array, Array]
"""The hidden state and the cell state."""


class TimeAwareLSTM(eqx.Module):
    """An LSTM that discounts its short-term memory by the time since the previous step."""

    gates: Dense
    short_term_memory: Dense

    def __init__(self, input_size: int, unit_count: int, rng: np.random.Generator) -> None:
        self.gates = Dense(input_size + unit_count, 4 * unit_count, rng)
        self.short_term_memory = Dense(unit_count, unit_count, rng)

    def __call__(self, inputs: Array, time_steps: Array) -> Array:
        """Compute the last hidden state. `time_steps` has shape (batch, length)."""

        def advance_state(state: _LSTMState, step: tuple[Array, Array]) -> tuple[_LSTMState, None]:
            hidden, cell = state
            step_inputs, time_step = step
            discount = 1 / jnp.log(jnp.e + time_step[:, None] / _MEMORY_DECAY_TIME)
            cell -= jnp.tanh(self.short_term_memory(cell)) * (1 - discount)
            gates = self.gates(jnp.concatenate([step_inputs, hidden], axis=-1))
            input_gate, candidate, output_gate, forget_gate = jnp.split(gates, 4, axis=-1)
            retained = jax.nn.sigmoid(forget_gate) * cell
            cell = retained + jax.nn.sigmoid(input_gate) * jnp.tanh(candidate)
            hidden = jax.nn.sigmoid(output_gate) * jnp.tanh(cell)
            return (hidden, cell), None

        zeros = jnp.zeros((len(inputs), len(self.short_term_memory.bias)))
        steps = (inputs.swapaxes(0, 1), time_steps.T)
        (last_hidden, _), _ = jax.lax.scan(advance_state, (zeros, zeros), steps)
        return last_hidden


class LatentODE(eqx.Module):
    """The equation dz/dt = f(z), where f is a perceptron with one hidden layer."""

    hidden_layer: Dense
    output_layer: Dense

    def __call__(self, initial_state: Array, duration: Array) -> Array:
        """Integrate each row of `initial_state` for its own `duration` by the midpoint method."""

        def compute_derivative(time: object, z: Array, args: object) -> Array:
            # The independent variable is the fraction of the duration.
            return duration[:, None] * self.output_layer(jnp.tanh(self.hidden_layer(z)))

        term = diffrax.ODETerm(compute_derivative)
        solver = diffrax.Midpoint(scan_kind="bounded")

        def advance_state(z: Array, index: Array) -> tuple[Array, None]:
            start = index / _SOLVER_STEP_COUNT
            end = (index + 1) / _SOLVER_STEP_COUNT
            return solver.step(term, start, end, z, None, None, made_jump=False)[0], None

        # Equal steps need no controller, and a scan is much cheaper to differentiate.
        step_indices = jnp.arange(_SOLVER_STEP_COUNT, dtype=jnp.float32)
        final_state, _ = jax.lax.scan(advance_state, initial_state, step_indices)
        return final_state


class _TNODENetwork(BayesianNetwork):
    encoder: TimeAwareLSTM
    latent_projection: Dense
    dynamics: LatentODE
    decoder: Dense
    head: Dense
    log_variance: Array

    @override
    def __call__(self, inputs: Array, key: Array | None = None) -> Array:
        mean, _ = self._encode(inputs)
        return self._decode(mean, inputs)

    @override
    def sample(self, inputs: Array, key: Array) -> tuple[Array, Array]:
        mean, log_sigma = self._encode(inputs)
        # All rows share one deviate, so that the draw is a smooth curve.
        latent = mean + jnp.exp(log_sigma) * draw_normal(key, mean.shape[1:])
        curve = self._decode(latent, inputs)
        return curve, jnp.full_like(curve, jnp.exp(self.log_variance))

    @override
    def compute_loss(self, inputs: Array, targets: Array, mask: Array, key: Array) -> Array:
        """Compute the negative log likelihood, plus the KL divergence divided by the row count."""
        mean, log_sigma = self._encode(inputs)
        curve = self._decode(mean + jnp.exp(log_sigma) * draw_normal(key, mean.shape), inputs)
        deviance = (curve - targets) ** 2 * jnp.exp(-self.log_variance) + self.log_variance
        twice_kl_divergence = jnp.sum(mean**2 + jnp.exp(2 * log_sigma) - 2 * log_sigma - 1, axis=-1)
        return 0.5 * jnp.average(deviance + twice_kl_divergence / mask.sum(), weights=mask)

    def _encode(self, inputs: Array) -> tuple[Array, Array]:
        """Compute the mean and the log standard deviation of the initial latent state."""
        relative_times = inputs[:, :, 0].at[:, -1].set(0)  # The query is the origin.
        time_steps = jnp.abs(jnp.diff(relative_times, axis=1, prepend=relative_times[:, :1]))
        outputs = self.latent_projection(self.encoder(inputs, time_steps))
        mean, log_sigma = jnp.split(outputs, 2, axis=-1)
        return mean, log_sigma - _LOG_SIGMA_OFFSET

    def _decode(self, latent: Array, inputs: Array) -> Array:
        """Evolve the latent state to the query time, and map it to a scaled log flux."""
        evolved = self.dynamics(latent, inputs[:, -1, 0])
        return self.head(jnp.tanh(self.decoder(evolved)))[:, 0]


@dataclass(frozen=True, kw_only=True)
class TNODE(SequenceModel):
    """An encoder gives a latent state at the first observation, which an ODE evolves to the query.

    Attributes
    ----------
    units
        The size of the LSTM and of the hidden layers.
    latent
        The dimension of the latent state.
    """

    units: int = 32
    latent: int = 8
    epochs: int = 400
    learning_rate: float = 1e-2

    search_space = {"units": (16, 32), "latent": (4, 8), "window": (1, 3, 5)}

    @property
    @override
    def training_config(self) -> TrainingConfig:
        return TrainingConfig(
            epochs=self.epochs, learning_rate=self.learning_rate, batch_size=64, half_life_steps=200
        )

    @override
    def build_network(self, rng: np.random.Generator) -> Network:
        return _TNODENetwork(
            encoder=TimeAwareLSTM(self.input_size, self.units, rng),
            latent_projection=Dense(self.units, 2 * self.latent, rng),
            dynamics=LatentODE(
                Dense(self.latent, self.units, rng), Dense(self.units, self.latent, rng)
            ),
            decoder=Dense(self.latent, self.units, rng),
            head=Dense(self.units, 1, rng),
            log_variance=to_parameter(_INITIAL_LOG_VARIANCE),
        )
