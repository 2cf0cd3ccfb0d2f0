"""The deep Gaussian process (Kaushal et al. 2026, Section 2.4.1)."""

import math
from dataclasses import dataclass, replace
from typing import Self, override

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.linalg import solve_triangular

from grbplateau.reconstruction.networks.base import NeuralModel
from grbplateau.reconstruction.networks.counter_rng import derive_key, draw_normal
from grbplateau.reconstruction.networks.encoding import Scaling
from grbplateau.reconstruction.networks.layers import to_parameter
from grbplateau.reconstruction.networks.trainer import BayesianNetwork, Network, TrainingConfig
from grbplateau.reconstruction.protocol import PublishedNoise

_RELATIVE_JITTER = 1e-4
_SOFTPLUS_OF_ZERO = math.log(2)
_INITIAL_NOISE_VARIANCE = 0.01
_MIN_NOISE_VARIANCE = 1e-4
_MAX_NOISE_VARIANCE = 0.05


class SparseGPLayer(eqx.Module):
    """A sparse Gaussian process with whitened inducing values, a constant mean and an RBF kernel."""

    inducing_inputs: Array
    whitened_values: Array
    prior_mean: Array
    raw_kernel_parameters: Array  # The variance and the length scale, before softplus.

    def __init__(self, inducing_count: int, length_scale: float, rng: np.random.Generator) -> None:
        self.inducing_inputs = to_parameter(np.linspace(-2, 2, inducing_count, dtype=np.float32))
        self.whitened_values = to_parameter(
            1e-3 * rng.standard_normal(inducing_count, dtype=np.float32)
        )
        self.prior_mean = to_parameter(0.0)
        self.raw_kernel_parameters = to_parameter(
            np.log(np.expm1([_SOFTPLUS_OF_ZERO, length_scale]), dtype=np.float32)
        )

    def compute_mean(self, inputs: Array) -> Array:
        """Compute the posterior mean.

        Parameters
        ----------
        inputs
            Shape (batch,).

        Returns
        -------
        jax.Array
            Shape (batch,).
        """
        weights = solve_triangular(
            self._compute_cholesky(), self.whitened_values, lower=True, trans="T"
        )
        return self.prior_mean + weights @ self._compute_kernel(inputs)

    def compute_projection(self, inputs: Array) -> tuple[Array, Array]:
        """Compute the linear map from the whitened inducing values to the process at `inputs`.

        Parameters
        ----------
        inputs
            Shape (batch,).

        Returns
        -------
        projection : jax.Array
            Shape (inducing_count, batch).
        conditional_variance : jax.Array
            The variance that remains when the inducing values are known, shape (batch,).
        """
        projection = solve_triangular(
            self._compute_cholesky(), self._compute_kernel(inputs), lower=True
        )
        prior_variance = jax.nn.softplus(self.raw_kernel_parameters[0])
        return projection, jnp.maximum(prior_variance - jnp.sum(projection**2, axis=0), 0)

    def _compute_kernel(self, inputs: Array) -> Array:
        """Compute the covariance of the inducing points with `inputs`."""
        variance, length_scale = jax.nn.softplus(self.raw_kernel_parameters)
        separations = (self.inducing_inputs[:, None] - inputs) / length_scale
        return jnp.asarray(variance * jnp.exp(-0.5 * separations**2))

    def _compute_cholesky(self) -> Array:
        """Factorize the covariance of the inducing points."""
        jitter_variance = _RELATIVE_JITTER * jax.nn.softplus(self.raw_kernel_parameters[0])
        jitter = jitter_variance * jnp.eye(len(self.inducing_inputs))
        covariance = self._compute_kernel(self.inducing_inputs) + jitter
        return jnp.asarray(jnp.linalg.cholesky(covariance, symmetrize_input=False))


class _DeepGPNetwork(BayesianNetwork):
    """Inner layers propagate only their mean, so their covariance stays equal to the prior's."""

    layers: list[SparseGPLayer]
    variational_cholesky: Array  # Of the last layer. Only the lower triangle is used.
    noise_logit: Array

    @override
    def __call__(self, inputs: Array, key: Array | None = None) -> Array:
        mean, _, _ = self._propagate(inputs)
        return mean

    @override
    def sample(self, inputs: Array, key: Array) -> tuple[Array, Array]:
        mean, factor, conditional_variance = self._propagate(inputs)
        curve = mean + draw_normal(derive_key(key, 0), (len(factor),)) @ factor
        return curve, conditional_variance + self._compute_noise_variance()

    @override
    def compute_loss(self, inputs: Array, targets: Array, mask: Array, key: Array) -> Array:
        """Compute the negative evidence lower bound, per point."""
        mean, factor, conditional_variance = self._propagate(inputs)
        squared_errors = (mean - targets) ** 2 + jnp.sum(factor**2, axis=0) + conditional_variance
        chi2 = squared_errors / self._compute_noise_variance()
        deviance = mask @ (chi2 + jnp.log(self._compute_noise_variance()))
        trace = jnp.sum(jnp.tril(self.variational_cholesky) ** 2)
        log_determinant = jnp.sum(jnp.log(jnp.diag(self.variational_cholesky) ** 2))
        twice_kl_divergence = trace - log_determinant
        twice_kl_divergence += sum(jnp.sum(layer.whitened_values**2) for layer in self.layers)
        return 0.5 * (deviance + twice_kl_divergence) / mask.sum()

    def _propagate(self, inputs: Array) -> tuple[Array, Array, Array]:
        """Compute the output's mean, a factor of its covariance, and its conditional variance."""
        hidden = inputs[:, 0, 0]
        for layer in self.layers[:-1]:
            hidden = layer.compute_mean(hidden)
        last_layer = self.layers[-1]
        projection, conditional_variance = last_layer.compute_projection(hidden)
        mean = last_layer.prior_mean + last_layer.whitened_values @ projection
        return mean, jnp.tril(self.variational_cholesky).T @ projection, conditional_variance

    def _compute_noise_variance(self) -> Array:
        variance_range = _MAX_NOISE_VARIANCE - _MIN_NOISE_VARIANCE
        return _MIN_NOISE_VARIANCE + variance_range * jax.nn.sigmoid(self.noise_logit)


@dataclass(frozen=True, kw_only=True)
class DeepGP(NeuralModel):
    """Sparse variational Gaussian processes in series, with learned inducing points.

    Attributes
    ----------
    layers
        The number of processes.
    inducing_first, inducing_later
        The number of inducing points in the first layer, and in each later one.
    length_scale
        The initial length scale. The default is that of the paper's text. The published recipe
        uses the 0.69 of the paper's script, with which the curve oscillates inside gaps.
    """

    layers: int = 2
    inducing_first: int = 35
    inducing_later: int = 25
    length_scale: float = 2.0
    epochs: int = 500
    learning_rate: float = 5e-3
    scaling: Scaling = "z-score"

    search_space = {
        "layers": (2, 3),
        "inducing_first": (15, 25, 35),
        "inducing_later": (15, 25),
    }
    published_noise = PublishedNoise.PREDICTIVE_WITH_ERRORS
    published_simulation_count = 0

    @property
    @override
    def training_config(self) -> TrainingConfig:
        return TrainingConfig(
            epochs=self.epochs,
            learning_rate=self.learning_rate,
            batch_size=None,
            half_life_steps=200,
        )

    @override
    def with_published_settings(self) -> Self:
        return replace(self, length_scale=_SOFTPLUS_OF_ZERO)

    @override
    def build_network(self, rng: np.random.Generator) -> Network:
        inducing_counts = [self.inducing_first] + [self.inducing_later] * (self.layers - 1)
        noise_logit = math.log(
            (_INITIAL_NOISE_VARIANCE - _MIN_NOISE_VARIANCE)
            / (_MAX_NOISE_VARIANCE - _INITIAL_NOISE_VARIANCE)
        )
        return _DeepGPNetwork(
            layers=[SparseGPLayer(count, self.length_scale, rng) for count in inducing_counts],
            variational_cholesky=to_parameter(np.eye(inducing_counts[-1])),
            noise_logit=to_parameter(noise_logit),
        )
