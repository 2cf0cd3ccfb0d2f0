import numpy as np
import pytest
from astropy.cosmology import Planck18
from scipy import stats

from grbplateau.distances import geometry
from grbplateau.relations.declarations import DAINOTTI_2D
from grbplateau.relations.likelihood import PredictorPopulation, RelationLikelihood
from grbplateau.relations.likelihood_config import LikelihoodConfig
from grbplateau.relations.sample import make_sample
from grbplateau.simulation import Plane, SoftLimit, Survey, simulate_catalog


def test_likelihood_is_a_conditional_truncated_normal():
    truth = Plane(a=-1.1, b=0, c0=51.2, sigma_int=0.5)
    catalog = simulate_catalog(3, truth, Survey(error=0.3, plateau_limit=SoftLimit(-11, 0)))
    log_area = geometry.log_area(Planck18.distmod(catalog.redshift).value)
    population = PredictorPopulation(mean=np.full(3, 3.3), variance=0.4)
    likelihood = RelationLikelihood(
        make_sample(catalog, DAINOTTI_2D),
        LikelihoodConfig.from_options(1e-11, "none", outliers=False),
        log_area,
        population=population,
    )
    parameters = {
        "a": np.array([truth.a]),
        "level": np.array([-10.7]),
        "log_sigma_int": np.log([truth.sigma_int]),
    }

    # The bivariate normal distribution of the measured log T* (x) and log Fa (y).
    log_dilation = np.log10(1 + catalog.redshift)
    c0 = likelihood.compute_coefficients(parameters)["c0"]
    y_mean = c0 + truth.a * population.mean - log_area - (catalog.photon_index - 2) * log_dilation
    x_variance = population.variance + catalog.log_ta_err**2
    y_variance = (
        truth.a**2 * population.variance + truth.sigma_int**2 + likelihood.sample.error[0] ** 2
    )
    covariance = truth.a * population.variance - 0.8 * catalog.log_ta_err * catalog.log_fa_err
    x_deviation = catalog.log_ta - log_dilation - population.mean
    conditional = stats.norm(
        y_mean + covariance / x_variance * x_deviation,
        np.sqrt(y_variance - covariance**2 / x_variance),
    )

    expected = np.sum(conditional.logpdf(catalog.log_fa) - conditional.logsf(-11))
    assert likelihood.log_likelihood(parameters) == pytest.approx([expected], abs=1e-6)
