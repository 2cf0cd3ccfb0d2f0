"""The multilayer perceptron: a baseline in Kaushal et al. (2026), Table 3."""

from dataclasses import dataclass
from itertools import pairwise
from typing import override

import jax
import numpy as np
from jax import Array

from grbplateau.reconstruction.networks.base import NeuralModel
from grbplateau.reconstruction.networks.encoding import Scaling
from grbplateau.reconstruction.networks.layers import Dense
from grbplateau.reconstruction.networks.trainer import Network, TrainingConfig
from grbplateau.reconstruction.protocol import PublishedNoise

_LAYER_SIZES = (1, 32, 64, 128, 64, 32, 16, 1)


class _MLPNetwork(Network):
    layers: list[Dense]

    @override
    def __call__(self, inputs: Array, key: Array | None = None) -> Array:
        hidden = inputs[:, 0]
        for layer in self.layers[:-1]:
            hidden = jax.nn.relu(layer(hidden))
        return self.layers[-1](hidden)[:, 0]


@dataclass(frozen=True, kw_only=True)
class MLP(NeuralModel):
    """Six hidden ReLU layers, with early stopping on a fifth of the points."""

    epochs: int = 5000
    learning_rate: float = 1e-3
    scaling: Scaling = "z-score"

    search_space = {"learning_rate": (3e-4, 1e-3, 3e-3)}
    published_noise = PublishedNoise.ERROR_SPREAD
    published_simulation_count = 0

    @property
    @override
    def training_config(self) -> TrainingConfig:
        return TrainingConfig(
            epochs=self.epochs,
            learning_rate=self.learning_rate,
            batch_size=24,
            validation_fraction=0.2,
            early_stopping_epochs=50,
        )

    @override
    def build_network(self, rng: np.random.Generator) -> Network:
        layers = [
            Dense(input_size, output_size, rng, "he-uniform")
            for input_size, output_size in pairwise(_LAYER_SIZES)
        ]
        return _MLPNetwork(layers)
