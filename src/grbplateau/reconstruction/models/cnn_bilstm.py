"""A convolution and three bidirectional LSTMs (Kaushal et al. 2026, Section 2.4.3)."""

from dataclasses import dataclass
from typing import override

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.stats import ortho_group

from grbplateau.reconstruction.networks.base import SequenceModel
from grbplateau.reconstruction.networks.encoding import Scaling
from grbplateau.reconstruction.networks.layers import (
    ACTIVATIONS,
    Conv,
    Dense,
    draw_weights,
    project_last_axis,
    to_parameter,
)
from grbplateau.reconstruction.networks.trainer import Network, TrainingConfig

_L2_PENALTY = 1e-4

_LSTMState = tuple[Array, Array]
"""The hidden state and the cell state."""


class BiLSTM(eqx.Module):
    """A bidirectional LSTM (Eqs. 6 to 9), with gates in the order input, candidate, output, forget.

    A sequence of length 1 has no earlier state, so it needs no recurrent weights or forget gate.
    """

    weight: Array  # Shape (input_size, gates * 2 directions * units).
    bias: Array
    recurrent_weight: Array | None  # Shape (2 directions, units, gates * units).
    activation: str = eqx.field(static=True)

    def __init__(
        self,
        input_size: int,
        unit_count: int,
        rng: np.random.Generator,
        *,
        length: int,
        activation: str,
    ) -> None:
        gate_count = 3 if length == 1 else 4
        gate_size = 2 * unit_count
        shape = (input_size, gate_count * gate_size)
        self.weight = draw_weights(rng, shape, "he-normal", input_size, 4 * unit_count)
        bias = np.zeros(gate_count * gate_size)
        bias[3 * gate_size :] = 1  # The forget gate starts open.
        self.bias = to_parameter(bias)
        self.activation = activation
        self.recurrent_weight = None
        if length > 1:
            orthogonal_matrices = ortho_group.rvs(4 * unit_count, 2, rng)
            self.recurrent_weight = to_parameter(orthogonal_matrices[:, :unit_count])

    def __call__(self, inputs: Array) -> Array:
        gate_inputs = project_last_axis(inputs, self.weight) + self.bias
        if self.recurrent_weight is None:
            activate = ACTIVATIONS[self.activation]
            input_gate, candidate, output_gate = jnp.split(gate_inputs, 3, axis=-1)
            cell = jax.nn.sigmoid(input_gate) * activate(candidate)
            return jax.nn.sigmoid(output_gate) * activate(cell)
        gate_inputs = gate_inputs.reshape(*inputs.shape[:2], 4, 2, -1)
        forward = self._scan(gate_inputs[:, :, :, 0], self.recurrent_weight[0], reverse=False)
        backward = self._scan(gate_inputs[:, :, :, 1], self.recurrent_weight[1], reverse=True)
        return jnp.concatenate([forward, backward], axis=-1)

    def _scan(self, gate_inputs: Array, recurrent_weight: Array, *, reverse: bool) -> Array:
        """Run one direction, from shape (batch, length, 4, units) to (batch, length, units)."""
        activate = ACTIVATIONS[self.activation]

        def advance_state(state: _LSTMState, step_inputs: Array) -> tuple[_LSTMState, Array]:
            hidden, cell = state
            gates = step_inputs + (hidden @ recurrent_weight).reshape(step_inputs.shape)
            input_gate, candidate, output_gate, forget_gate = jnp.unstack(gates, axis=1)
            retained = jax.nn.sigmoid(forget_gate) * cell
            cell = retained + jax.nn.sigmoid(input_gate) * activate(candidate)
            hidden = jax.nn.sigmoid(output_gate) * activate(cell)
            return (hidden, cell), hidden

        zeros = jnp.zeros_like(gate_inputs[:, 0, 0])
        steps = gate_inputs.swapaxes(0, 1)
        _, outputs = jax.lax.scan(advance_state, (zeros, zeros), steps, reverse=reverse)
        return outputs.swapaxes(0, 1)


class _CNNBiLSTMNetwork(Network):
    convolution: Conv
    lstms: list[BiLSTM]
    head: Dense

    @override
    def __call__(self, inputs: Array, key: Array | None = None) -> Array:
        hidden = jax.nn.relu(self.convolution(inputs))
        for lstm in self.lstms:
            hidden = lstm(hidden)
        return self.head(hidden.mean(axis=1))[:, 0]

    @override
    def compute_loss(self, inputs: Array, targets: Array, mask: Array, key: Array) -> Array:
        """Compute the mean squared error, plus an L2 penalty on the input weights."""
        mean_squared_error = super().compute_loss(inputs, targets, mask, key)
        weights = [self.convolution.weight, *(lstm.weight for lstm in self.lstms)]
        return mean_squared_error + _L2_PENALTY * sum(jnp.sum(weight**2) for weight in weights)


@dataclass(frozen=True, kw_only=True)
class CNNBiLSTM(SequenceModel):
    """A convolution and a first LSTM with ReLU activations, and then two LSTMs with swish.

    Attributes
    ----------
    filters
        The number of channels of the convolution.
    units
        The size of each direction of each LSTM.
    scaling
        The paper's text specifies min-max scaling, but its script and its Table 3 use none.
    """

    filters: int = 64
    units: int = 100
    epochs: int = 1000
    learning_rate: float = 1e-4
    scaling: Scaling = "none"

    search_space = {"learning_rate": (3e-5, 1e-4, 3e-4, 1e-3), "window": (1, 3, 5)}

    @property
    @override
    def training_config(self) -> TrainingConfig:
        return TrainingConfig(epochs=self.epochs, learning_rate=self.learning_rate, batch_size=35)

    @override
    def build_network(self, rng: np.random.Generator) -> Network:
        convolution = Conv(self.input_size, self.filters, rng, kernel_size=3, length=self.window)
        lstms = []
        size = self.filters
        for activation in ("relu", "swish", "swish"):
            lstms.append(BiLSTM(size, self.units, rng, length=self.window, activation=activation))
            size = 2 * self.units
        return _CNNBiLSTMNetwork(convolution, lstms, head=Dense(size, 1, rng, "he-normal"))
