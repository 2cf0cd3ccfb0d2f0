"""Evaluation of a trained network."""

import math
from dataclasses import dataclass
from typing import override

import jax
import numpy as np
from jax import Array

from grbplateau.reconstruction.networks.counter_rng import create_keys
from grbplateau.reconstruction.networks.encoding import Encoding
from grbplateau.reconstruction.networks.trainer import BayesianNetwork, Network
from grbplateau.reconstruction.protocol import Predictor
from grbplateau.reconstruction.scatter import compute_rms
from grbplateau.utils.jax_config import configure_jax
from grbplateau.utils.typing import AnyFloats, Floats

# Chunks have a fixed size, so that prediction is compiled only once.
_TIMES_PER_CHUNK = 256
_DRAWS_PER_CHUNK = 100


@dataclass(frozen=True)
class NetworkMeanFunction:
    """A trained network, as a function from log10 time to log10 flux."""

    network: Network
    encoding: Encoding

    def __call__(self, log_t: Floats) -> Floats:
        chunks = _build_input_chunks(self.encoding, log_t)
        with configure_jax(float64=False):
            outputs = [_apply_network(self.network, chunk) for chunk in chunks]
        offset, scale = self.encoding.flux_scaler
        return np.asarray(offset + scale * np.ravel(outputs).astype(float)[: len(log_t)])


@dataclass(frozen=True)
class BayesianPredictor(Predictor):
    """A Bayesian network's predictive distribution, with the measurement variance subtracted."""

    network: BayesianNetwork
    encoding: Encoding

    @override
    def predict(self, log_t: Floats) -> Floats:
        return NetworkMeanFunction(self.network, self.encoding)(log_t)

    @override
    def draw(self, log_t: Floats, draw_count: int, rng: np.random.Generator) -> Floats:
        key_chunks = create_keys(rng, (math.ceil(draw_count / _DRAWS_PER_CHUNK), _DRAWS_PER_CHUNK))
        input_chunks = _build_input_chunks(self.encoding, log_t)
        blocks = []
        with configure_jax(float64=False):
            for keys in key_chunks:
                blocks.append(
                    [np.array(_sample_network(self.network, chunk, keys)) for chunk in input_chunks]
                )
        curves, variances = np.block(blocks).astype(float)[:, :draw_count, : len(log_t)]
        offset, scale = self.encoding.flux_scaler
        measurement_variance = compute_rms(self.encoding.points.log_flux_err) ** 2
        intrinsic_variances = np.maximum(variances * scale**2 - measurement_variance, 0)
        scatter = np.sqrt(intrinsic_variances) * rng.normal(size=curves.shape)
        return np.asarray(offset + scale * curves + scatter)


def _build_input_chunks(encoding: Encoding, log_t: Floats) -> AnyFloats:
    """Build inputs of shape (chunk_count, 256, window, channels), padded by repetition."""
    inputs = encoding.build_inputs(log_t).astype(np.float32)
    chunk_count = math.ceil(len(log_t) / _TIMES_PER_CHUNK)
    return np.resize(inputs, (chunk_count, _TIMES_PER_CHUNK, *inputs.shape[1:]))


@jax.jit
def _apply_network(network: Network, inputs: Array) -> Array:
    return network(inputs)


@jax.jit
def _sample_network(network: BayesianNetwork, inputs: Array, keys: Array) -> tuple[Array, Array]:
    return jax.vmap(network.sample, in_axes=(None, 0))(inputs, keys)
