from dataclasses import dataclass, replace

import jax
import numpy as np
import pytest

import grbplateau as gp
from grbplateau.errors import ConvergenceError
from grbplateau.reconstruction import LogPoints, get_model
from grbplateau.reconstruction.networks.base import NeuralModel
from grbplateau.reconstruction.networks.encoding import Encoding
from grbplateau.reconstruction.networks.layers import Dense
from grbplateau.reconstruction.networks.trainer import Network, TrainingConfig

SEQUENCE_MODEL_SETTINGS = {
    "tcn": {},
    "cnn-bilstm": {"units": 16},
    "attention-unet": {"filters": 8},
    "bi-mamba": {"expansion": 2},
    "tn-ode": {},
}
PERTURBED_INDEX = 30


class AffineNetwork(Network):
    layer: Dense

    def __call__(self, inputs, key=None):
        return self.layer(inputs).ravel()


@dataclass(frozen=True, kw_only=True)
class AffineModel(NeuralModel):
    """The smallest neural model, which compiles quickly."""

    @property
    def training_config(self):
        return TrainingConfig(epochs=self.epochs, learning_rate=self.learning_rate, batch_size=None)

    def build_network(self, rng):
        return AffineNetwork(Dense(1, 1, rng))


def build_perturbed_inputs(curve, window):
    """Build the training inputs before and after one flux is changed, stacked on the first axis."""
    points = LogPoints.from_lightcurve(curve)
    log_flux = points.log_flux.copy()
    log_flux[PERTURBED_INDEX] += 0.3
    encodings = [
        Encoding(points, "min-max", window),
        Encoding(replace(points, log_flux=log_flux), "min-max", window),
    ]
    return np.array([encoding.build_training_inputs() for encoding in encodings], np.float32)


@pytest.mark.parametrize("window", [1, 4])
def test_training_input_excludes_its_target(window, make_curve):
    before, after = build_perturbed_inputs(make_curve(), window)
    assert np.array_equal(before[PERTURBED_INDEX], after[PERTURBED_INDEX])


@pytest.mark.parametrize("name", SEQUENCE_MODEL_SETTINGS)
@pytest.mark.parametrize("window", [1, 4])
def test_output_depends_on_neighbor_only_in_wider_window(name, window, make_curve):
    model = get_model(name, SEQUENCE_MODEL_SETTINGS[name] | {"window": window})
    network = model.build_network(np.random.default_rng(0))
    inputs = build_perturbed_inputs(make_curve(), window)[:, [PERTURBED_INDEX - 1]]
    apply_network = jax.jit(type(network).__call__)
    change = (apply_network(network, inputs[1]) - apply_network(network, inputs[0])).item()
    assert np.isfinite(change)
    assert (change != 0) == (window > 1)


@pytest.mark.parametrize("name", SEQUENCE_MODEL_SETTINGS)
def test_published_window_is_one(name):
    assert get_model(name, {"window": 4}).with_published_settings().window == 1


@pytest.mark.parametrize(("backend", "expected"), [("cpu", 4), ("gpu", 64)])
def test_group_size_depends_on_backend(monkeypatch, backend, expected):
    monkeypatch.setattr(jax, "default_backend", lambda: backend)
    assert get_model("tcn").group_size == expected


@pytest.mark.parametrize("learning_rate", [1e4, 1e38], ids=["finite", "overflow"])
def test_diverged_training_raises_error_naming_burst(make_curve, learning_rate):
    model = AffineModel(epochs=3, learning_rate=learning_rate)
    with pytest.raises(ConvergenceError, match=r"200101A: the training of .* diverged"):
        gp.reconstruct(make_curve(), model=model)
