"""The temporal convolutional network (Kaushal et al. 2026, Section 2.4.2)."""

from dataclasses import dataclass
from typing import override

import equinox as eqx
import jax
import numpy as np
from jax import Array

from grbplateau.reconstruction.networks.base import SequenceModel
from grbplateau.reconstruction.networks.counter_rng import apply_dropout
from grbplateau.reconstruction.networks.layers import Conv, Dense
from grbplateau.reconstruction.networks.trainer import Network, TrainingConfig

_DILATIONS = (1, 2, 4, 8, 16, 32)


class _TCNNetwork(Network):
    blocks: list[tuple[Conv, Conv]]
    input_projection: Dense
    head: Dense
    dropout_rate: float = eqx.field(static=True)

    @override
    def __call__(self, inputs: Array, key: Array | None = None) -> Array:
        return self.predict_sequence(inputs, key)[:, -1]

    def predict_sequence(self, inputs: Array, key: Array | None = None) -> Array:
        """Compute the output at every position, from that position and the earlier ones.

        Parameters
        ----------
        inputs
            Shape (batch, window, channels).
        key
            Enables dropout.

        Returns
        -------
        jax.Array
            Shape (batch, window).
        """
        shortcut = self.input_projection(inputs)
        hidden = inputs
        skips = []
        for index, convolutions in enumerate(self.blocks):
            for layer_index, convolution in enumerate(convolutions, start=2 * index):
                hidden = jax.nn.relu(convolution(hidden))
                hidden = apply_dropout(hidden, self.dropout_rate, key, layer_index)
            skips.append(hidden)
            hidden = jax.nn.relu(shortcut + hidden)
            shortcut = hidden
        return self.head(sum(skips[1:], skips[0]))[..., 0]


@dataclass(frozen=True, kw_only=True)
class TCN(SequenceModel):
    """Six residual blocks of two dilated causal convolutions (Eq. 4), with summed skip connections.

    Attributes
    ----------
    filters, kernel
        The number of channels and of taps in each convolution.
    dropout
        The dropout rate after each convolution.
    """

    filters: int = 64
    kernel: int = 5
    dropout: float = 0.1
    epochs: int = 100
    learning_rate: float = 1e-3

    search_space = {
        "filters": (16, 32, 64, 128),
        "kernel": (1, 3, 5),
        "dropout": (0.1, 0.5, 0.7),
    }
    published_simulation_count = 100

    @property
    @override
    def training_config(self) -> TrainingConfig:
        return TrainingConfig(
            epochs=self.epochs,
            learning_rate=self.learning_rate,
            batch_size=8,
            validation_fraction=0.1,
        )

    @override
    def build_network(self, rng: np.random.Generator) -> Network:
        blocks = []
        input_size = self.input_size
        for dilation in _DILATIONS:
            first_convolution = self._build_convolution(input_size, dilation, rng)
            second_convolution = self._build_convolution(self.filters, dilation, rng)
            blocks.append((first_convolution, second_convolution))
            input_size = self.filters
        return _TCNNetwork(
            blocks=blocks,
            input_projection=Dense(self.input_size, self.filters, rng, "he-normal"),
            head=Dense(self.filters, 1, rng),
            dropout_rate=self.dropout,
        )

    def _build_convolution(self, input_size: int, dilation: int, rng: np.random.Generator) -> Conv:
        return Conv(
            input_size,
            self.filters,
            rng,
            kernel_size=self.kernel,
            length=self.window,
            dilation=dilation,
            causal=True,
        )
