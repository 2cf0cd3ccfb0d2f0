"""The arguments of `fit_plateau`, and its selection of rows."""

import numpy as np
import pytest
from astropy import units as u

import grbplateau as gp
from grbplateau.core.fit_status import FitStatus
from grbplateau.plateau.prior_files import encode_priors, read_priors
from grbplateau.plateau.rjmcmc.priors import SplitNormal, load_default_priors


@pytest.mark.parametrize("method", ["posterior", "least-squares"])
def test_fit_is_independent_of_row_order_and_units(method, make_curve):
    curve = make_curve()
    order = np.random.default_rng(0).permutation(50)
    rate_curve = gp.LightCurve(
        curve.name,
        curve.time[order] / 86400 * u.d,
        curve.flux[order] * 1e10,
        curve.flux_err[order] * 1e10,
        unit="count/s",
    )
    flux_fit = gp.fit_plateau(curve, method=method)
    rate_fit = gp.fit_plateau(rate_curve, method=method)
    assert rate_fit.log_ta == pytest.approx(flux_fit.log_ta, abs=1e-6)
    assert rate_fit.log_fa.value - 10 == pytest.approx(flux_fit.log_fa.value)
    assert rate_fit.flux_unit == "count/s"
    assert flux_fit.morphology.ta_in_gap is False


def test_window_is_equivalent_to_selecting_rows(make_curve):
    curve = make_curve()
    is_selected = (curve.time >= 300) & ((curve.time < 1e3) | (curve.time > 2e3))
    windowed_fit = gp.fit_plateau(curve, start=300, masks=[(1e3, 2e3)])
    assert windowed_fit.status == "ok"
    assert windowed_fit.log_ta == gp.fit_plateau(curve.select(is_selected)).log_ta


def test_short_window_gives_too_few_points(make_curve):
    assert gp.fit_plateau(make_curve(), end=200).status is FitStatus.TOO_FEW_POINTS


def test_curve_that_ends_too_early_fails(make_curve):
    curve = make_curve()
    fit = gp.fit_plateau(gp.LightCurve("a", curve.time / 86400, curve.flux, curve.flux_err))
    assert fit.status is FitStatus.FAILED
    assert "time_unit" in fit.reason


def test_reconstructed_rows_are_fitted_only_on_request(make_curve):
    curve = make_curve()
    filled_curve = gp.reconstruct(curve, model="polynomial").curve
    default_fit = gp.fit_plateau(filled_curve)
    assert default_fit.status == "ok"
    assert default_fit.log_ta == gp.fit_plateau(curve).log_ta
    assert gp.fit_plateau(filled_curve, count_reconstructed=True).n_points == 70


@pytest.mark.parametrize(
    "masks",
    [
        (1000, 2000),
        [1000, 2000],
        [[1000, 2000]],
        np.array([[1000, 1500], [1400, 2000]]),
        [1, 2] * u.ks,
        [[1, 2]] * u.ks,
        (1 * u.ks, 2000),
        [(1000, 2 * u.ks)],
    ],
)
def test_window_accepts_quantities_and_single_pair(masks, make_curve):
    curve = make_curve()
    fit = gp.fit_plateau(curve, method="least-squares", start=5 * u.min, end=2 * u.d, masks=masks)
    is_masked = (curve.time >= 1000) & (curve.time <= 2000)
    is_selected = (curve.time >= 300) & (curve.time <= 172800) & ~is_masked
    np.testing.assert_array_equal(fit.curve.time, curve.time[is_selected])


def test_fit_records_t90_in_seconds(make_curve):
    assert gp.fit_plateau(make_curve(), method="least-squares", t90=2 * u.min).t90 == 120


def test_fit_records_bandpass(make_curve):
    row = gp.fit_plateau(make_curve().replace(band="R"), method="least-squares").to_row()
    assert row["bandpass"] == "R"
    assert row["regime"] == "optical"


def test_priors_may_be_path(make_curve, tmp_path):
    path = tmp_path / "priors.json"
    width_prior = SplitNormal(-2, 0.01, 0.01)
    priors = load_default_priors().with_distribution("break", "log_width", width_prior)
    path.write_bytes(encode_priors(priors))
    fit = gp.fit_plateau(make_curve(), priors=str(path))
    assert fit.status == "ok"
    assert fit.log_ta == gp.fit_plateau(make_curve(), priors=read_priors(path)).log_ta
    assert np.median(fit.posterior["break_log_width"][:, 0]) == pytest.approx(-2, abs=0.05)


def test_seed_may_be_generator(make_curve):
    fits = [gp.fit_plateau(make_curve(), seed=np.random.default_rng(seed)) for seed in (1, 1, 2)]
    assert fits[0].log_ta.value == fits[1].log_ta.value
    assert fits[0].log_ta.value != fits[2].log_ta.value


def test_seed_may_be_none(make_curve):
    assert gp.fit_plateau(make_curve(), seed=None).log_ta.value == pytest.approx(3.7, abs=0.3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "mcmc"}, "`method` must be one of"),
        ({"shape": ["w07"]}, "`shape` must be one of"),
        ({"start": "300"}, "`start` must be numeric"),
        ({"end": 3 * u.m}, "`end` must be numeric"),
        ({"start": 500, "end": 400}, "500 s to `end` 400 s is empty"),
        ({"masks": 300}, "masks must be pairs"),
        ({"masks": 300 * u.s}, "masks must be pairs"),
        ({"masks": "300:900"}, "masks must be numeric"),
        ({"masks": (1, 2, 3)}, "masks must be pairs"),
        ({"masks": [(1, 2), 3]}, "masks must be numeric"),
        ({"masks": ("a", "b")}, "masks must be numeric"),
        ({"masks": (900, 300)}, r"a later end, got \(900, 300\)"),
        ({"t90": 0}, "t90 must be positive"),
        ({"t90": [1, 2]}, "t90 must be a single value"),
        ({"count_reconstructed": "no"}, "`count_reconstructed` must be True or False"),
        ({"priors": 3}, "`priors` must be a Priors"),
        ({"priors": "priors.json", "method": "least-squares"}, "not for least squares"),
        ({"seed": 1.5}, "`seed` must be an integer"),
    ],
)
def test_fit_plateau_rejects_invalid_argument(arguments, message, make_curve):
    with pytest.raises(gp.InputError, match=message):
        gp.fit_plateau(make_curve(), **arguments)


@pytest.mark.parametrize(
    ("method", "relative_error"), [("least-squares", 1e-200), ("posterior", 1e200)]
)
def test_numerical_overflow_gives_failed_status(method, relative_error, make_curve):
    curve = make_curve()
    fit = gp.fit_plateau(curve.replace(flux_err=relative_error * curve.flux), method=method)
    assert fit.status is FitStatus.FAILED
    assert "check the flux errors" in fit.reason
