"""The models that are not networks, against the authors' outputs and scikit-learn."""

from dataclasses import replace

import numpy as np
import pytest
from astropy.table import Table

import grbplateau as gp
from grbplateau.reconstruction import LogPoints, ReconstructionError, get_model


@pytest.mark.parametrize("burst", ["GRB070110", "GRB070306", "GRB070529"])
@pytest.mark.parametrize("model", ["QSS", "Polynomial"])
def test_published_recipe_matches_authors_grid_and_curve(burst, model, samples):
    curve = gp.read_lightcurve(samples / f"expected/{burst}_input.csv")
    expected = Table.read(samples / f"expected/{burst}_{model}.csv")
    reconstruction = gp.reconstruct(curve, model=model.lower(), recipe="published")
    log_t = reconstruction.added.log_t
    log_flux = reconstruction.predictor.predict(log_t)
    assert log_t == pytest.approx(expected["log_t"].tolist(), abs=1e-5)
    assert log_flux == pytest.approx(expected["mean_log_flux"].tolist(), abs=1e-5)


def test_isotonic_matches_scikit_learn(make_curve):
    from sklearn.isotonic import IsotonicRegression

    points = LogPoints.from_lightcurve(make_curve(error=0.2))
    oracle = IsotonicRegression(increasing=False, out_of_bounds="clip")
    residuals = np.abs(oracle.fit_transform(points.log_t, points.log_flux) - points.log_flux)
    weights = np.where(residuals > np.percentile(residuals, 95), 0.1, 1)
    oracle.fit(points.log_t, points.log_flux, weights)
    (predictor,) = get_model("isotonic").fit([points])
    log_t = np.linspace(1, 7, 99)
    assert predictor.predict(log_t) == pytest.approx(oracle.predict(log_t))


def test_gp_matches_scikit_learn(make_curve):
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    points = LogPoints.from_lightcurve(make_curve())
    oracle = GaussianProcessRegressor(1.0 * kernels.RBF() + kernels.WhiteKernel(0.01))
    oracle.fit(points.log_t[:, None], points.log_flux - points.log_flux.mean())
    expected = oracle.predict([[4.15]]) + points.log_flux.mean()
    (predictor,) = get_model("gp").fit([points])
    assert predictor.predict(np.array([4.15])) == pytest.approx(expected, abs=1e-3)


def test_singular_gp_covariance_raises_error_naming_burst(make_curve):
    (predictor,) = get_model("gp").fit([LogPoints.from_lightcurve(make_curve())])
    with pytest.raises(ReconstructionError, match=r"200101A: .* not positive definite"):
        replace(predictor, noise_sigma=0.0).predict(np.array([4.15]))


@pytest.mark.parametrize("weighted", [False, True])
def test_spline_has_interior_knots_only_if_weighted(make_curve, weighted):
    points = LogPoints.from_lightcurve(make_curve(error=0.005))
    model = get_model("qss") if weighted else get_model("qss").with_published_settings()
    (predictor,) = model.fit([points])
    has_interior_knots = len(predictor.mean_function.get_knots()) > 2
    assert has_interior_knots == weighted
