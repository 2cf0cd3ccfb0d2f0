from importlib.resources import files

import numpy as np
import pytest

import grbplateau as gp
from grbplateau.reconstruction import ReconstructionError
from grbplateau.reconstruction.models.population import Population
from grbplateau.reconstruction.population.prediction import decode_weights, encode_weights
from grbplateau.reconstruction.settings import read_settings

WEIGHTS_PATH = files("grbplateau.reconstruction.population") / "weights.npz"


@pytest.fixture
def weights():
    return decode_weights(WEIGHTS_PATH.read_bytes())


@pytest.fixture
def older_model(tmp_path):
    """From a file with neither the two brightness features nor the list of training bursts."""
    with np.load(WEIGHTS_PATH) as archive:
        arrays = {name: archive[name] for name in archive if name != "trained_on"}
    arrays["enter"] = arrays["enter"][:, :26]
    np.savez(tmp_path / "old.npz", **arrays)
    return read_settings(tmp_path / "old.npz")


def test_weights_survive_encoding(weights):
    restored = decode_weights(encode_weights(weights))
    assert restored.keys() == weights.keys()
    for name, values in weights.items():
        assert np.array_equal(restored[name], values)


def test_older_weights_list_no_training_bursts(older_model):
    assert not older_model.has_training_burst("GRB061121")


def test_older_weights_give_similar_curve(older_model, make_curve):
    flux = gp.reconstruct(make_curve(), model=older_model).band["flux"].value
    expected = gp.reconstruct(make_curve()).band["flux"].value
    assert np.abs(flux / expected - 1).max() < 0.15


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"share": np.zeros(5)}, r"'share' must have shape \(12,\), got \(5,\)"),
        ({"bias": np.zeros((2, 6, 24))}, r"'bias' must have shape \(6, 6, 24\)"),
        ({"share": np.full(12, np.nan)}, "'share' must be finite"),
        ({"enter": np.zeros(3)}, "is not a file of population weights"),
    ],
)
def test_decode_weights_rejects_invalid_array(weights, changes, message):
    with pytest.raises(gp.InputError, match=message):
        decode_weights(encode_weights(weights | changes))


def test_singular_covariance_raises_error_naming_burst(weights, make_curve):
    weights["amplitude"] += 30
    weights["length"] += 30
    with pytest.raises(ReconstructionError, match=r"200101A: .* not positive definite"):
        gp.reconstruct(make_curve(), model=Population(weights=weights))
