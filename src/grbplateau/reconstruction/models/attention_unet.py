"""The attention U-Net: a baseline in Kaushal et al. (2026), Table 3."""

import math
from dataclasses import dataclass
from typing import override

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from grbplateau.reconstruction.networks.base import SequenceModel
from grbplateau.reconstruction.networks.layers import Conv, Dense
from grbplateau.reconstruction.networks.trainer import Network, TrainingConfig

_LEVEL_COUNT = 3
"""The number of levels above the bottleneck."""


class AttentionGate(eqx.Module):
    """Additive attention, which weights a skip connection by the features of the coarser level."""

    skip_projection: Dense
    coarse_projection: Dense
    score_projection: Dense

    def __init__(self, skip_size: int, coarse_size: int, rng: np.random.Generator) -> None:
        self.skip_projection = Dense(skip_size, skip_size, rng)
        self.coarse_projection = Dense(coarse_size, skip_size, rng)
        self.score_projection = Dense(skip_size, 1, rng)

    def __call__(self, skip: Array, coarse: Array) -> Array:
        hidden = jax.nn.relu(self.skip_projection(skip) + self.coarse_projection(coarse))
        return skip * jax.nn.sigmoid(self.score_projection(hidden))


class _ConvBlock(eqx.Module):
    """Two convolutions of three taps, each followed by ReLU."""

    convolutions: list[Conv]

    def __init__(
        self, input_size: int, output_size: int, length: int, rng: np.random.Generator
    ) -> None:
        self.convolutions = [
            Conv(size, output_size, rng, kernel_size=3, length=length, initializer="he-uniform")
            for size in (input_size, output_size)
        ]

    def __call__(self, inputs: Array) -> Array:
        hidden = inputs
        for convolution in self.convolutions:
            hidden = jax.nn.relu(convolution(hidden))
        return hidden


def apply_max_pooling(inputs: Array) -> Array:
    """Take the maximum of each pair of positions.

    Parameters
    ----------
    inputs
        Shape (batch, length, channels).

    Returns
    -------
    jax.Array
        Half the length, rounded up.
    """
    if inputs.shape[1] == 1:
        return inputs
    padded = jnp.pad(inputs, ((0, 0), (0, inputs.shape[1] % 2), (0, 0)), mode="edge")
    return jnp.maximum(padded[:, ::2], padded[:, 1::2])


class _UNetNetwork(Network):
    encoder: list[_ConvBlock]
    bottleneck: _ConvBlock
    decoder: list[tuple[AttentionGate, _ConvBlock]]
    channel_projection: Dense
    head: Dense

    @override
    def __call__(self, inputs: Array, key: Array | None = None) -> Array:
        hidden = inputs
        skips = []
        for block in self.encoder:
            skips.append(block(hidden))
            hidden = apply_max_pooling(skips[-1])
        hidden = self.bottleneck(hidden)
        for (gate, block), skip in zip(self.decoder, reversed(skips), strict=True):
            length = skip.shape[1]
            if length > 1:
                hidden = jnp.repeat(hidden, 2, axis=1)[:, :length]
            hidden = block(jnp.concatenate([hidden, gate(skip, hidden)], axis=-1))
        return self.head(self.channel_projection(hidden)[..., 0])[:, 0]


@dataclass(frozen=True, kw_only=True)
class AttentionUNet(SequenceModel):
    """A U-Net of three levels and a bottleneck, with an attention gate on each skip connection.

    Attributes
    ----------
    filters
        The number of channels at the first level. It doubles at each level below.
    """

    filters: int = 32
    epochs: int = 1000
    learning_rate: float = 1e-3

    search_space = {"filters": (16, 32), "window": (1, 4, 8)}

    @property
    @override
    def training_config(self) -> TrainingConfig:
        return TrainingConfig(epochs=self.epochs, learning_rate=self.learning_rate, batch_size=64)

    @override
    def build_network(self, rng: np.random.Generator) -> Network:
        widths = [self.filters * 2**level for level in range(_LEVEL_COUNT + 1)]
        lengths = [math.ceil(self.window / 2**level) for level in range(_LEVEL_COUNT + 1)]
        input_sizes = [self.input_size, *widths[:-1]]
        descending_blocks = [
            _ConvBlock(input_size, width, length, rng)
            for input_size, width, length in zip(input_sizes, widths, lengths, strict=True)
        ]
        decoder = []
        for level in reversed(range(_LEVEL_COUNT)):
            width = widths[level]
            gate = AttentionGate(width, 2 * width, rng)
            decoder.append((gate, _ConvBlock(3 * width, width, lengths[level], rng)))
        return _UNetNetwork(
            encoder=descending_blocks[:-1],
            bottleneck=descending_blocks[-1],
            decoder=decoder,
            channel_projection=Dense(self.filters, 1, rng),
            head=Dense(self.window, 1, rng),
        )
