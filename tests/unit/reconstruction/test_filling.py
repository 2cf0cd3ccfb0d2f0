import json
from dataclasses import dataclass

import numpy as np
import pytest
from astropy import units as u

import grbplateau as gp
from grbplateau.errors import TooFewPointsError
from grbplateau.reconstruction import ReconstructionError, reconstruct_many
from grbplateau.reconstruction.protocol import PerBurstModel
from grbplateau.reconstruction.scatter import ScatterPredictor


@dataclass(frozen=True, kw_only=True)
class FixedFluxModel(PerBurstModel):
    log_flux: float

    def _fit_burst(self, points, rng):
        return ScatterPredictor(np.polynomial.Polynomial([self.log_flux]), 0.1)


@pytest.fixture(scope="module")
def reconstruction(make_curve):
    return gp.reconstruct(make_curve())


@pytest.mark.parametrize(
    "times", [(3600, 86_400), [1, 24] * u.hour, [1 * u.hour, 1 * u.day]], ids=str
)
def test_draw_accepts_lists_and_quantities(reconstruction, times):
    expected = reconstruction.draw(np.array([3600.0, 86_400.0]))
    assert np.array_equal(reconstruction.draw(times), expected)


@pytest.mark.parametrize("time", [3600, 1 * u.hour], ids=str)
def test_draw_accepts_scalar_time(reconstruction, time):
    assert np.array_equal(reconstruction.draw(time, n=3), reconstruction.draw([3600.0], n=3))


def test_draw_is_reproducible_with_generator(reconstruction):
    first = reconstruction.draw(1e4, seed=np.random.default_rng(5))
    assert np.array_equal(reconstruction.draw(1e4, seed=np.random.default_rng(5)), first)


def test_draw_differs_between_calls_without_seed(reconstruction):
    assert (reconstruction.draw(1e4, seed=None) - reconstruction.draw(1e4, seed=None)).std() > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"times": "soon"}, "times must be numeric"),
        ({"times": None}, "times must be numeric"),
        ({"times": 3 * u.Jy}, "times must be numeric"),
        ({"times": []}, "times must be one value or a non-empty list"),
        ({"times": [[1e3], [1e4]]}, r"times must be one value .* shape \(2, 1\)"),
        ({"times": [1e3, -5]}, "times must be finite and positive, got -5"),
        ({"times": np.nan}, "times must be finite and positive, got nan"),
        ({"times": 1e3, "n": 0}, "n must be at least 1, got 0"),
        ({"times": 1e3, "n": 2.5}, "n must be an integer"),
        ({"times": 1e3, "seed": "one"}, "`seed` must be"),
    ],
)
def test_draw_rejects_invalid_argument(reconstruction, arguments, message):
    with pytest.raises(gp.InputError, match=message):
        reconstruction.draw(**arguments)


@pytest.mark.parametrize("seed", [None, np.random.default_rng(0)], ids=["none", "generator"])
def test_reconstruct_records_resolved_seed(make_curve, seed):
    original = gp.reconstruct(make_curve(), recipe="published", seed=seed)
    repeated = gp.reconstruct(make_curve(), recipe="published", seed=original.seed)
    assert isinstance(original.seed, int)
    assert np.array_equal(repeated.added.log_flux, original.added.log_flux)


def test_reconstruct_accepts_path_of_settings(make_curve, tmp_path):
    path = tmp_path / "cubic.json"
    path.write_text(json.dumps({"model": "polynomial", "settings": {"degree": 3}}))
    assert gp.reconstruct(make_curve(), model=path).model.degree == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": 3}, "`model` must be"),
        ({"model": "spline"}, "unknown model 'spline'"),
        ({"recipe": "paper"}, "`recipe` must be one of default, published, got 'paper'"),
        ({"grid": np.arange(3)}, "`grid` must be one of gaps, uniform, published"),
        ({"seed": 1.5}, "`seed` must be"),
    ],
)
def test_reconstruct_rejects_invalid_argument(make_curve, arguments, message):
    with pytest.raises(gp.InputError, match=message):
        gp.reconstruct(make_curve(), **arguments)


def test_reconstruct_rejects_curve_of_upper_limits(make_curve):
    with pytest.raises(TooFewPointsError, match=r"200101A: too few points: .* got 0"):
        gp.reconstruct(make_curve().replace(upper_limit=True))


def test_reconstruct_many_accepts_iterator(make_curve):
    reconstructions = reconstruct_many(map(make_curve, ["A", "B"]))
    assert [result.observed.name for result in reconstructions] == ["A", "B"]


def test_reconstruct_many_rejects_single_curve(make_curve):
    with pytest.raises(gp.InputError, match="curves must be a list"):
        reconstruct_many(make_curve())


def test_published_band_matches_error_bars(make_curve):
    band = gp.reconstruct(make_curve(), model="polynomial", recipe="published").band
    assert np.log10(band["flux_hi95"] / band["flux"]).mean() == pytest.approx(1.96 * 0.05, rel=0.03)


@pytest.mark.parametrize("attribute", ["curve", "band"])
@pytest.mark.parametrize("log_flux", [np.nan, 1e4, -1e4])
def test_unrepresentable_flux_raises_error_naming_burst(make_curve, log_flux, attribute):
    result = gp.reconstruct(make_curve(), model=FixedFluxModel(log_flux=log_flux))
    with pytest.raises(ReconstructionError, match=r"200101A: .* diverges"):
        getattr(result, attribute)
