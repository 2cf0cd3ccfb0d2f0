"""A bidirectional Mamba (selective state-space) block (Kaushal et al. 2026, Appendix B)."""

from dataclasses import dataclass
from typing import override

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from grbplateau.reconstruction.networks.base import SequenceModel
from grbplateau.reconstruction.networks.counter_rng import apply_dropout
from grbplateau.reconstruction.networks.layers import (
    Dense,
    compute_tap_offsets,
    draw_weights,
    project_last_axis,
    shift_sequence,
    to_parameter,
)
from grbplateau.reconstruction.networks.trainer import Network, TrainingConfig

_MIN_INITIAL_STEP_SIZE = 1e-3
_MAX_INITIAL_STEP_SIZE = 1e-1


def run_selective_scan(
    inputs: Array,
    step_sizes: Array,
    input_matrix: Array,
    output_matrix: Array,
    decay_rates: Array | None,
) -> Array:
    """Run Mamba's recurrence along a sequence: h = exp(-dt A) h + dt B x, and y = C h.

    Parameters
    ----------
    inputs, step_sizes
        x and dt, shape (batch, length, channels).
    input_matrix, output_matrix
        B and C, shape (batch, length, state_size).
    decay_rates
        A, shape (channels, state_size). None for a sequence of length 1, in which no state decays.

    Returns
    -------
    jax.Array
        y, shape (batch, length, channels).
    """
    if decay_rates is None:
        return step_sizes * inputs * jnp.sum(input_matrix * output_matrix, axis=-1, keepdims=True)

    def advance_state(state: Array, step: tuple[Array, ...]) -> tuple[Array, Array]:
        x, dt, b, c = step
        state = jnp.exp(-dt[..., None] * decay_rates) * state + (dt * x)[..., None] * b[:, None]
        return state, jnp.einsum("bcs,bs->bc", state, c)

    sequences = (inputs, step_sizes, input_matrix, output_matrix)
    steps = tuple(sequence.swapaxes(0, 1) for sequence in sequences)
    initial_state = jnp.zeros((len(inputs), *decay_rates.shape))
    _, outputs = jax.lax.scan(jax.checkpoint(advance_state), initial_state, steps)
    return jnp.asarray(outputs.swapaxes(0, 1))


class _MambaBlock(eqx.Module):
    """The block of one direction."""

    input_projection: Array
    conv_weight: Array
    conv_bias: Array
    selection_projection: Array
    step_projection: Array
    step_bias: Array
    log_decay_rates: Array | None
    skip_weight: Array
    output_projection: Array
    offsets: tuple[int, ...] = eqx.field(static=True)

    # Equinox evaluates this annotation before BiMamba is defined, so it must be quoted.
    def __init__(self, model: "BiMamba", rng: np.random.Generator) -> None:
        channel_count = model.width * model.expansion

        def draw_uniform(*shape: int, fan_in: int | None = None) -> Array:
            return draw_weights(rng, shape, "pytorch", fan_in or shape[0], shape[-1])

        self.offsets = compute_tap_offsets(model.kernel, model.window, dilation=1, causal=True)
        self.input_projection = draw_uniform(model.width, 2 * channel_count)
        self.conv_weight = draw_uniform(len(self.offsets), channel_count, fan_in=model.kernel)
        self.conv_bias = draw_uniform(channel_count, fan_in=model.kernel)
        self.selection_projection = draw_uniform(channel_count, model.step_rank + 2 * model.state)
        self.step_projection = draw_uniform(model.step_rank, channel_count)
        log_step_sizes = rng.uniform(
            np.log(_MIN_INITIAL_STEP_SIZE), np.log(_MAX_INITIAL_STEP_SIZE), channel_count
        )
        # The inverse of softplus.
        self.step_bias = to_parameter(np.log(np.expm1(np.exp(log_step_sizes)), dtype=np.float32))
        self.log_decay_rates = None
        if model.window > 1:
            log_rates = np.log(np.arange(1, model.state + 1, dtype=np.float32))
            self.log_decay_rates = to_parameter(np.tile(log_rates, (channel_count, 1)))
        self.skip_weight = to_parameter(np.ones(channel_count))
        self.output_projection = draw_uniform(channel_count, model.width)

    def __call__(self, inputs: Array, embedding_matrix: Array) -> Array:
        """Compute the gated channels, to which the caller applies `output_projection`."""
        expanded = project_last_axis(inputs, embedding_matrix @ self.input_projection)
        hidden, gate = jnp.split(expanded, 2, axis=-1)
        convolved = self.conv_bias
        for tap, offset in enumerate(self.offsets):
            convolved = convolved + shift_sequence(hidden, offset) * self.conv_weight[tap]
        hidden = jax.nn.silu(convolved)

        step_rank = len(self.step_projection)
        selection = project_last_axis(hidden, self.selection_projection)
        raw_step_sizes = (
            project_last_axis(selection[..., :step_rank], self.step_projection) + self.step_bias
        )
        step_sizes = jax.nn.softplus(raw_step_sizes)
        input_matrix, output_matrix = jnp.split(selection[..., step_rank:], 2, axis=-1)
        decay_rates = None if self.log_decay_rates is None else jnp.exp(self.log_decay_rates)
        scanned = run_selective_scan(hidden, step_sizes, input_matrix, output_matrix, decay_rates)
        return (scanned + self.skip_weight * hidden) * jax.nn.silu(gate)


class _BiMambaNetwork(Network):
    """Adjacent linear maps are multiplied together first, which saves most of the work."""

    embedding: Dense
    blocks: tuple[_MambaBlock, _MambaBlock]  # Forward and backward.
    head: Dense
    dropout_rate: float = eqx.field(static=True)

    @override
    def __call__(self, inputs: Array, key: Array | None = None) -> Array:
        # A constant input channel makes the embedding, with its bias, one matrix.
        augmented = jnp.pad(inputs, ((0, 0), (0, 0), (0, 1)), constant_values=1)
        embedding_matrix = jnp.vstack([self.embedding.weight, self.embedding.bias])
        outputs = self.head(self.embedding(inputs))
        for index, (block, stride) in enumerate(zip(self.blocks, (1, -1), strict=True)):
            channels = block(augmented[:, ::stride], embedding_matrix)
            channels = apply_dropout(channels, self.dropout_rate, key, index)
            outputs += project_last_axis(channels, block.output_projection @ self.head.weight) / 2
        return outputs.mean(axis=(1, 2))


@dataclass(frozen=True, kw_only=True)
class BiMamba(SequenceModel):
    """A linear embedding, a residual block that averages its two directions, and a linear head.

    Attributes
    ----------
    width
        The size of the embedding.
    state
        The size of each channel's state.
    step_rank
        The rank of the projection that gives the step sizes.
    kernel
        The number of taps of the depthwise convolution.
    expansion
        The number of channels inside the block, divided by `width`.
    dropout
        The dropout rate of those channels.
    """

    width: int = 128
    state: int = 48
    step_rank: int = 32
    kernel: int = 16
    expansion: int = 80
    dropout: float = 0.1
    epochs: int = 100
    learning_rate: float = 1e-4

    cpu_group_size = 1
    gpu_group_size = 8
    search_space = {"expansion": (2, 8, 80), "learning_rate": (1e-4, 1e-3)}

    @property
    @override
    def training_config(self) -> TrainingConfig:
        return TrainingConfig(epochs=self.epochs, learning_rate=self.learning_rate, batch_size=64)

    @override
    def build_network(self, rng: np.random.Generator) -> Network:
        embedding = Dense(self.input_size, self.width, rng, "pytorch")
        head = Dense(self.width, 1, rng, "pytorch")
        blocks = (_MambaBlock(self, rng), _MambaBlock(self, rng))
        return _BiMambaNetwork(embedding, blocks, head, self.dropout)
