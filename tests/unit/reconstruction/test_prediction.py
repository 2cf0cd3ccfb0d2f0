import pickle
from importlib.resources import files

import numpy as np
import pytest
from astropy import units as u

import grbplateau as gp
from grbplateau.core.lightcurve import FLUX_UNIT
from grbplateau.errors import TooFewPointsError
from grbplateau.plateau.shapes import W07

TIMES = [1.4e4, 1e6]
"""Inside the gap of the test curve, and after its end."""


@pytest.fixture(scope="module")
def prediction(make_curve):
    return gp.predict(make_curve(), TIMES, threshold=1e-14)


def append_limit(curve, time, flux):
    return gp.LightCurve(
        curve.name, np.r_[curve.time, time], np.r_[curve.flux, flux], np.r_[curve.flux_err, 0]
    )


@pytest.mark.parametrize("index", [0, 1])
def test_interval_covers_true_flux(prediction, index):
    true_flux = 10 ** W07.log_flux(np.log10(prediction.time), 3.7, -11, 1.3)
    assert prediction.flux[index].lo95 < true_flux[index] < prediction.flux[index].hi95


def test_probability_above_agrees_with_interval(prediction):
    probabilities = prediction.probability_above(prediction.flux[1].hi68)
    assert probabilities.shape == (2,)
    assert probabilities[1] == pytest.approx(0.159, abs=0.002)


@pytest.mark.parametrize("quantile", ["value", "hi68"])
def test_time_below_inverts_flux_quantile(prediction, quantile):
    crossing_time = prediction.time_below(getattr(prediction.flux[1], quantile))
    assert getattr(crossing_time, quantile) == pytest.approx(1e6, rel=0.03)


@pytest.mark.parametrize(("flux", "expected"), [(1e-25, np.inf), (1e-6, 0)])
def test_time_below_outside_validated_range(prediction, flux, expected):
    assert prediction.time_below(flux).value == expected


def test_flux_may_be_quantity(prediction):
    flux = 1e-17 * u.W / u.m**2
    assert prediction.probability_above(flux) == pytest.approx(prediction.probability_above(1e-14))
    assert prediction.time_below(flux) == pytest.approx(prediction.time_below(1e-14))


@pytest.mark.parametrize(
    "fluxes",
    [[1e-12, 1e-13, 1e-14], [1e-12 * FLUX_UNIT, 1e-13 * FLUX_UNIT, 1e-14 * FLUX_UNIT]],
    ids=["numbers", "quantities"],
)
def test_list_of_fluxes_gives_one_result_each(prediction, fluxes):
    expected_probabilities = [prediction.probability_above(flux) for flux in fluxes]
    assert np.array_equal(prediction.probability_above(fluxes), expected_probabilities)
    assert prediction.time_below(fluxes) == [prediction.time_below(flux) for flux in fluxes]


@pytest.mark.parametrize("method", ["probability_above", "time_below"])
@pytest.mark.parametrize(
    ("flux", "message"),
    [
        ("faint", "flux must be numeric"),
        (1 * u.s, "flux must be numeric"),
        ([], "flux must be one value or a non-empty list"),
        (5, r"flux must be between 0 and 0\.0001 erg/cm2/s, got 5"),
        ([1e-12, np.nan], "flux must be between .* got nan"),
    ],
)
def test_invalid_flux_is_rejected(prediction, method, flux, message):
    with pytest.raises(gp.InputError, match=message):
        getattr(prediction, method)(flux)


def test_prediction_survives_pickling(prediction):
    restored = pickle.loads(pickle.dumps(prediction))
    assert np.array_equal(restored.draws, prediction.draws)
    assert restored.to_rows() == prediction.to_rows()


@pytest.mark.parametrize("at", [TIMES * u.s, [14 * u.ks, 1e6 * u.s]], ids=["quantity", "list"])
def test_predict_accepts_quantities(make_curve, prediction, at):
    result = gp.predict(make_curve(), at, threshold=1e-14 * FLUX_UNIT)
    assert result.to_rows() == prediction.to_rows()


def test_predict_is_reproducible_with_generator(make_curve):
    first = gp.predict(make_curve(), 1 * u.day, seed=np.random.default_rng(3))
    second = gp.predict(make_curve(), 1 * u.day, seed=np.random.default_rng(3))
    assert np.array_equal(first.draws, second.draws)


def test_predict_draws_new_seed_for_none(make_curve, prediction):
    assert (gp.predict(make_curve(), TIMES, seed=None).draws - prediction.draws).std() > 0


def test_predict_accepts_path_of_weights(make_curve, prediction):
    path = files("grbplateau.reconstruction.population") / "weights.npz"
    assert np.array_equal(gp.predict(make_curve(), TIMES, model=path).draws, prediction.draws)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"at": "soon"}, "`at` must be numeric"),
        ({"at": 3 * u.pc}, "`at` must be numeric"),
        ({"at": []}, "`at` must be one value or a non-empty list"),
        ({"at": 1e5, "threshold": 5}, "`threshold` must be between 0 and"),
        ({"at": 1e5, "threshold": [1e-12, 1e-13]}, "`threshold` must be a single value"),
        ({"at": 1e5, "model": "qss"}, "model must be population .* got qss"),
        ({"at": 1e5, "seed": "one"}, "`seed` must be"),
    ],
)
def test_predict_rejects_invalid_argument(make_curve, arguments, message):
    with pytest.raises(gp.InputError, match=message):
        gp.predict(make_curve(), **arguments)


@pytest.mark.parametrize("time", [50, 1.1e7, -1, np.nan])
def test_predict_rejects_time_outside_validated_range(make_curve, time):
    with pytest.raises(gp.InputError, match=r"158\.5 to 1e\+07 s"):
        gp.predict(make_curve(), time)


def test_predict_rejects_curve_after_validated_range():
    curve = gp.LightCurve("late", [2e7, 3e7, 4e7], [3e-14, 2e-14, 1e-14], [1e-15] * 3)
    with pytest.raises(gp.InputError, match=r"late: .* the first detection is at 2e\+07 s"):
        gp.predict(curve, 5e7)


def test_predict_needs_three_distinct_times(make_curve):
    with pytest.raises(TooFewPointsError, match="a prediction needs detections at 3 distinct"):
        gp.predict(make_curve().select(np.array([0, 0, 20])), 1e4)


def test_upper_limit_lowers_prediction(make_curve):
    (without_limit,) = gp.predict(make_curve(), 2e6).flux
    (with_limit,) = gp.predict(append_limit(make_curve(), 2e6, without_limit.value), 2e6).flux
    assert with_limit.hi95 < 1.5 * without_limit.value < without_limit.hi95


def test_predict_rejects_limit_that_contradicts_detections(make_curve):
    with pytest.raises(gp.InputError, match="upper limits are far below"):
        gp.predict(append_limit(make_curve(), 5e5, 1e-19), 2e6)
