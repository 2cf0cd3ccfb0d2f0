"""What every gap model must do.

The networks are small and are trained briefly, so the calibration tier tests their accuracy.
"""

import pickle
from dataclasses import dataclass

import numpy as np
import pytest

import grbplateau as gp
from grbplateau.errors import TooFewPointsError
from grbplateau.plateau.shapes import W07
from grbplateau.reconstruction import MODELS, get_model
from grbplateau.reconstruction.protocol import PerBurstModel
from grbplateau.reconstruction.scatter import ScatterPredictor

SMALL_NETWORK_SETTINGS = {
    "dgp": {"epochs": 3, "inducing_first": 5, "inducing_later": 5},
    "tcn": {"epochs": 3, "filters": 4},
    "cnn-bilstm": {"epochs": 3, "filters": 4, "units": 4, "scaling": "min-max"},
    "bnn": {"epochs": 3, "layers": 2, "width_1": 4, "width_2": 4},
    "tn-ode": {"epochs": 3, "units": 4, "latent": 2},
    "mlp": {"epochs": 3},
    "attention-unet": {"epochs": 3, "filters": 2},
    "bi-mamba": {"epochs": 3, "width": 4, "state": 2, "step_rank": 2, "expansion": 1},
}
LOG_T = np.linspace(2.3, 5.5, 30)
TIMES = 10**LOG_T


@dataclass(frozen=True)
class ConstantModel(PerBurstModel):
    """The control, which ignores the shape of the light curve."""

    def _fit_burst(self, points, rng):
        return ScatterPredictor(np.polynomial.Polynomial([points.log_flux.mean()]), 0.1)


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return get_model(request.param, SMALL_NETWORK_SETTINGS.get(request.param))


@pytest.fixture(scope="module")
def reconstruction(model, make_curve):
    return gp.reconstruct(make_curve(), model=model, seed=1)


def assert_follows_true_curve(model, curve):
    log_flux = gp.reconstruct(curve, model=model, seed=1).predictor.predict(LOG_T)
    residuals = log_flux - W07.log_flux(LOG_T, 3.7, -11, 1.3)
    assert np.sqrt(np.mean(residuals**2)) < 0.25, "does not follow the true curve"


@pytest.mark.parametrize("name", MODELS)
def test_model_prints_its_registered_name(name):
    assert str(get_model(name)) == name


@pytest.mark.parametrize("name", [name for name in MODELS if name not in SMALL_NETWORK_SETTINGS])
def test_model_follows_true_curve(name, make_curve):
    assert_follows_true_curve(name, make_curve())


def test_control_does_not_follow_true_curve(make_curve):
    with pytest.raises(AssertionError, match="does not follow"):
        assert_follows_true_curve(ConstantModel(), make_curve())


def test_draws_are_finite_with_requested_shape(reconstruction):
    draws = reconstruction.draw(TIMES, n=120, seed=2)
    assert draws.shape == (120, 30)
    assert np.isfinite(draws).all()


def test_equal_seeds_give_equal_draws(reconstruction):
    repeated = gp.reconstruct(reconstruction.observed, model=reconstruction.model, seed=1)
    assert np.array_equal(repeated.draw(TIMES, 120, 2), reconstruction.draw(TIMES, 120, 2))


def test_band_has_positive_width(reconstruction):
    band = reconstruction.band
    assert len(band) == 200
    assert (band["flux_lo95"] < band["flux_hi95"]).all()


def test_added_points_are_flagged(reconstruction):
    assert reconstruction.curve.reconstructed.sum() == 20


@pytest.mark.parametrize("recipe", ["default", "published"])
def test_reconstruction_survives_pickling(model, recipe, make_curve):
    original = gp.reconstruct(make_curve(), model=model, recipe=recipe)
    restored = pickle.loads(pickle.dumps(original))
    assert np.array_equal(restored.draw(TIMES, n=5), original.draw(TIMES, n=5))
    assert np.array_equal(restored.curve.flux, original.curve.flux)


def test_cached_results_survive_pickling(reconstruction):
    band = reconstruction.band
    table = reconstruction.to_table()
    restored = pickle.loads(pickle.dumps(reconstruction))
    assert np.array_equal(restored.band, band)
    assert np.array_equal(restored.to_table(), table)


def test_five_points_suffice(model, make_curve):
    curve = make_curve().select(np.arange(0, 50, 10))
    assert np.isfinite(gp.reconstruct(curve, model=model).draw(TIMES, n=5)).all()


def test_duplicate_times_count_once(model, make_curve):
    curve = make_curve().select(np.array([0, 0, 20, 20, 49, 49]))
    if model.min_time_count <= 3:
        assert np.isfinite(gp.reconstruct(curve, model=model).draw(TIMES, n=5)).all()
    else:
        with pytest.raises(TooFewPointsError, match=rf"200101A: too few points: {model} .* got 3"):
            gp.reconstruct(curve, model=model)


def test_constant_flux_with_duplicate_times_is_fitted(model):
    time = np.repeat(np.geomspace(1e2, 1e5, 6), 2)
    curve = gp.LightCurve("GRB 200101A", time, np.full(12, 1e-11), np.full(12, 1e-12))
    assert np.isfinite(gp.reconstruct(curve, model=model).draw(TIMES, n=5)).all()
