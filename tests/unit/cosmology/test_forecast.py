from dataclasses import replace

import numpy as np
import pytest

import grbplateau as gp
from grbplateau.cosmology import forecast
from grbplateau.relations.declarations import DAINOTTI_2D
from grbplateau.relations.likelihood_config import LikelihoodConfig
from grbplateau.relations.sample import make_sample
from grbplateau.simulation import Plane, Survey, simulate_catalog

CATALOG = simulate_catalog(
    1000, Plane(a=-1.1, b=0, c0=51.2, sigma_int=0.1), Survey(plateau_limit=None, outlier_share=0)
)


@pytest.fixture(scope="module")
def fit():
    return gp.fit_relation(
        CATALOG[:100], "Planck18", flux_limit=None, evolution="none", outliers=False, ess=100
    )


def compute_errors(sizes):
    config = LikelihoodConfig.from_options(None, outliers=False)
    return forecast.compute_omega_m_errors(
        make_sample(CATALOG, DAINOTTI_2D), config, np.array(sizes)
    )


def test_error_scales_as_the_inverse_square_root_of_the_size():
    errors = compute_errors([400, 40_000])["none"]
    assert errors[0] / errors[1] == pytest.approx(10, rel=0.01)


def test_fitted_evolution_more_than_doubles_the_error():
    errors = compute_errors([400])
    assert errors["free"][0] > 2 * errors["none"][0] > 0


def test_singular_fisher_matrix_is_an_input_error():
    with pytest.raises(gp.InputError, match="Fisher matrix is singular"):
        compute_errors([0])


def test_smaller_plateau_errors_tighten_a_relation_with_little_scatter(fit):
    table = forecast.forecast_omega_m(fit, sizes=[1000])
    rows = table[table["evolution"] == "none"]
    assert tuple(rows["error_scale"]) == forecast.ERROR_SCALES
    assert rows["omega_m_err"][0] > rows["omega_m_err"][1] > rows["omega_m_err"][2]


def test_forecast_rejects_a_custom_relation(fit):
    sample = replace(fit.sample, relation=replace(DAINOTTI_2D, name="custom"))
    with pytest.raises(gp.InputError, match="needs a Dainotti relation, got the custom relation"):
        forecast.forecast_omega_m(replace(fit, sample=sample))


def test_gapless_simulation_rejects_a_catalog_without_plateaus():
    with pytest.raises(gp.InputError, match="no burst has both log_ta and log_fa"):
        forecast.simulate_gapless_errors(replace(CATALOG, log_ta=np.nan))
