"""The variational Bayesian neural network (Kaushal et al. 2026, Section 2.4.4)."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import override

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from grbplateau.reconstruction.networks.base import NeuralModel
from grbplateau.reconstruction.networks.counter_rng import apply_dropout, derive_key, draw_normal
from grbplateau.reconstruction.networks.layers import ACTIVATIONS, Dense, draw_weights, to_parameter
from grbplateau.reconstruction.networks.trainer import BayesianNetwork, Network, TrainingConfig
from grbplateau.utils.validation import check_choice

_PRIOR_SIGMA = 0.1
_ACTIVATION_CHOICES = ("leaky-relu", "tanh", "swish")
_LAYER_COUNT_CHOICES = (1, 2, 3)
_MEAN_DRAW_COUNT = 256
_MEAN_KEY = (1, 2)
_LOG_VARIANCE_PENALTY = 1e-4
_KL_WEIGHT = 1e-3
# Key indices of the weights' draws. Dropout uses those from 0.
_OUTPUT_KEY_INDEX = 9
_FIRST_HIDDEN_KEY_INDEX = 10


class VariationalDense(eqx.Module):
    """An affine map with an independent Gaussian for each weight. The last row is the bias."""

    mean: Array
    log_sigma: Array

    def __init__(self, input_size: int, output_size: int, rng: np.random.Generator) -> None:
        shape = (input_size + 1, output_size)
        self.mean = draw_weights(rng, shape, "pytorch", input_size, output_size)
        self.log_sigma = to_parameter(np.full(shape, math.log(_PRIOR_SIGMA)))

    def __call__(self, inputs: Array, key: Array) -> Array:
        weight = self.mean + jnp.exp(self.log_sigma) * draw_normal(key, self.mean.shape)
        return jnp.pad(inputs, ((0, 0), (0, 1)), constant_values=1) @ weight

    def compute_kl_divergence(self) -> Array:
        """Compute the Kullback-Leibler divergence from the prior.

        Returns
        -------
        jax.Array
            The sum over the weights.
        """
        quadratic_term = (jnp.exp(2 * self.log_sigma) + self.mean**2) / (2 * _PRIOR_SIGMA**2)
        return jnp.sum(math.log(_PRIOR_SIGMA) - self.log_sigma + quadratic_term - 0.5)


class _BNNNetwork(BayesianNetwork):
    input_layer: Dense
    layers: list[VariationalDense]
    activation: str = eqx.field(static=True)
    dropout_rate: float = eqx.field(static=True)

    @override
    def __call__(self, inputs: Array, key: Array | None = None) -> Array:
        """Compute the predictive mean (Eq. 12) from a fixed set of draws."""
        derive_keys = jax.vmap(derive_key, in_axes=(None, 0))
        keys = derive_keys(jnp.uint32(_MEAN_KEY), jnp.arange(_MEAN_DRAW_COUNT))
        curves = jax.lax.map(lambda key: self.sample(inputs, key)[0], keys)
        return jnp.asarray(curves.mean(axis=0))

    @override
    def sample(self, inputs: Array, key: Array) -> tuple[Array, Array]:
        mean, log_variance = self._propagate(inputs, key, dropout_key=None)
        return mean, jnp.exp(log_variance)

    @override
    def compute_loss(self, inputs: Array, targets: Array, mask: Array, key: Array) -> Array:
        """Compute the loss of Eqs. 13 and 14."""
        mean, log_variance = self._propagate(inputs, key, dropout_key=key)
        squared_errors = (mean - targets) ** 2
        negative_log_likelihood = 0.5 * (log_variance + squared_errors * jnp.exp(-log_variance))
        kl_divergence = sum(layer.compute_kl_divergence() for layer in self.layers)
        weight_count = sum(layer.mean.size for layer in self.layers)
        losses = squared_errors + negative_log_likelihood + _LOG_VARIANCE_PENALTY * log_variance**2
        return jnp.average(losses, weights=mask) + _KL_WEIGHT * kl_divergence / weight_count

    def _propagate(
        self, inputs: Array, weight_key: Array, dropout_key: Array | None
    ) -> tuple[Array, Array]:
        """Compute the mean and the log variance for one draw of the weights."""
        activate = ACTIVATIONS[self.activation]
        hidden = activate(self.input_layer(inputs[:, 0]))
        for index, layer in enumerate(self.layers[:-1]):
            layer_key = derive_key(weight_key, _FIRST_HIDDEN_KEY_INDEX + index)
            hidden = activate(layer(hidden, layer_key))
            hidden = apply_dropout(hidden, self.dropout_rate, dropout_key, index)
        outputs = self.layers[-1](hidden, derive_key(weight_key, _OUTPUT_KEY_INDEX))
        return outputs[:, 0], outputs[:, 1]


@dataclass(frozen=True, kw_only=True)
class BNN(NeuralModel):
    """A deterministic layer, variational hidden layers, and a head for the mean and log variance.

    The defaults are the result of ``grbplateau tune swift-545 --model bnn --trials 22``.

    Attributes
    ----------
    layers
        The number of hidden layers, including the deterministic one: 1, 2 or 3.
    width_1, width_2, width_3
        The number of units in each hidden layer.
    dropout
        The dropout rate after each variational hidden layer.
    activation
        ``"leaky-relu"``, ``"tanh"`` or ``"swish"``.
    """

    layers: int = 3
    width_1: int = 32
    width_2: int = 32
    width_3: int = 64
    dropout: float = 0.1
    activation: str = "swish"
    epochs: int = 1500
    learning_rate: float = 1e-3

    search_space = {
        "layers": _LAYER_COUNT_CHOICES,
        "width_1": (32, 64, 128),
        "width_2": (32, 64, 128),
        "width_3": (16, 32, 64),
        "dropout": (0.1, 0.2, 0.3, 0.4),
        "activation": _ACTIVATION_CHOICES,
    }
    published_simulation_count = 100

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(self.layers, _LAYER_COUNT_CHOICES, f"{self}: layers")
        check_choice(self.activation, _ACTIVATION_CHOICES, f"{self}: activation")

    @property
    @override
    def training_config(self) -> TrainingConfig:
        return TrainingConfig(epochs=self.epochs, learning_rate=self.learning_rate, batch_size=32)

    @override
    def build_network(self, rng: np.random.Generator) -> Network:
        widths = (self.width_1, self.width_2, self.width_3)[: self.layers]
        layers = [
            VariationalDense(input_size, output_size, rng)
            for input_size, output_size in pairwise((*widths, 2))
        ]
        input_layer = Dense(1, widths[0], rng, "pytorch")
        return _BNNNetwork(input_layer, layers, self.activation, self.dropout)
