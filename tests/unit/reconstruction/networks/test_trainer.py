import jax
import numpy as np
import pytest

from grbplateau.reconstruction import LogPoints
from grbplateau.reconstruction.networks.encoding import Encoding
from grbplateau.reconstruction.networks.layers import Dense
from grbplateau.reconstruction.networks.trainer import Network, TrainingConfig, train_networks


class LinearNetwork(Network):
    layer: Dense

    def __call__(self, inputs, key=None):
        return self.layer(inputs[:, 0])[:, 0]


@pytest.fixture(scope="module")
def encodings(make_curve):
    curves = [make_curve(n=point_count) for point_count in (20, 33, 50)]
    return [Encoding(LogPoints.from_lightcurve(curve), "z-score", 1) for curve in curves]


def train_linear_networks(encodings, config, vectorize):
    rngs = [np.random.default_rng(index) for index in range(len(encodings))]
    networks = [LinearNetwork(Dense(1, 1, rng)) for rng in rngs]
    return train_networks(networks, encodings, config, rngs, vectorize=vectorize)


def test_training_reaches_least_squares_solution(encodings):
    config = TrainingConfig(epochs=300, learning_rate=0.05, batch_size=None)
    (network,) = train_linear_networks(encodings[:1], config, vectorize=False)
    expected_slope = np.corrcoef(encodings[0].points.log_t, encodings[0].points.log_flux)[0, 1]
    assert network.layer.weight.item() == pytest.approx(expected_slope, abs=1e-3)


def test_result_is_independent_of_other_bursts(encodings):
    config = TrainingConfig(epochs=5, learning_rate=0.05, batch_size=8, validation_fraction=0.1)
    sequential = train_linear_networks(encodings[:2], config, vectorize=False)
    vectorized = train_linear_networks(encodings, config, vectorize=True)[:2]
    pairs = zip(jax.tree.leaves(vectorized), jax.tree.leaves(sequential), strict=True)
    for actual, expected in pairs:
        np.testing.assert_allclose(actual, expected, atol=1e-4, equal_nan=False)
