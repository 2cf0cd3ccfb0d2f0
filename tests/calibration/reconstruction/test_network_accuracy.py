"""Each network, trained to convergence on a simulated light curve."""

import jax
import numpy as np
import pytest

import grbplateau as gp
from grbplateau.plateau.shapes import W07
from grbplateau.reconstruction import LogPoints, get_model
from grbplateau.reconstruction.networks.encoding import Encoding
from grbplateau.reconstruction.networks.trainer import train_networks

NETWORK_SETTINGS = {
    "dgp": {},
    "tcn": {},
    "cnn-bilstm": {"units": 16, "learning_rate": 3e-3, "epochs": 300},
    "bnn": {},
    "tn-ode": {},
    "mlp": {},
    "attention-unet": {"filters": 8},
    "bi-mamba": {"expansion": 2, "learning_rate": 3e-3, "epochs": 300},
}
LOG_T = np.linspace(2.3, 5.5, 30)


@pytest.fixture(scope="module", params=NETWORK_SETTINGS)
def model(request):
    return get_model(request.param, NETWORK_SETTINGS[request.param])


def compute_residuals(model, curve, log_t, seed=0):
    log_flux = gp.reconstruct(curve, model=model, seed=seed).predictor.predict(log_t)
    return log_flux - W07.log_flux(log_t, 3.7, -11, 1.3)


def test_network_follows_true_curve(model, make_curve):
    residuals = compute_residuals(model, make_curve(), LOG_T, seed=1)
    assert np.sqrt(np.mean(residuals**2)) < 0.25


def test_network_does_not_diverge_on_five_points(model, make_curve):
    curve = make_curve().select(np.arange(0, 50, 10))
    assert np.isfinite(gp.reconstruct(curve, model=model).draw(10**LOG_T, n=5)).all()


def test_deep_gp_interpolates_gap_better_than_published_settings(make_curve):
    curve = make_curve()
    curve = curve.select((curve.log_time < 3.5) | (curve.log_time > 4.7))
    gap_log_t = np.linspace(3.6, 4.6, 20)
    model = get_model("dgp")
    assert np.abs(compute_residuals(model, curve, gap_log_t)).max() < 0.25
    assert np.abs(compute_residuals(model.with_published_settings(), curve, gap_log_t)).max() > 0.25


def test_vectorized_training_with_dropout_matches_sequential(make_curve):
    model = get_model("tcn", {"filters": 8, "epochs": 3, "window": 3})
    curves = [make_curve(n=point_count) for point_count in (20, 33, 50)]
    encodings = [Encoding(LogPoints.from_lightcurve(curve), "min-max", 3) for curve in curves]

    def train_first_two(burst_count, vectorize):
        rngs = [np.random.default_rng(index) for index in range(burst_count)]
        networks = [model.build_network(rng) for rng in rngs]
        networks = train_networks(
            networks, encodings[:burst_count], model.training_config, rngs, vectorize=vectorize
        )
        return jax.tree.leaves(networks[:2])

    for actual, expected in zip(train_first_two(3, True), train_first_two(2, False), strict=True):
        np.testing.assert_allclose(actual, expected, atol=1e-4, equal_nan=False)
