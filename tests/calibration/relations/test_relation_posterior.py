"""The relation's posterior against emcee, against simulated truths, and on a published sample."""

import emcee
import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM
from scipy import stats

import grbplateau as gp
from grbplateau.distances import Distances, geometry
from grbplateau.relations.distance_modes import DistanceModes
from grbplateau.relations.fitting import build_likelihood
from grbplateau.relations.joint_model import JointModel
from grbplateau.simulation import Plane, Survey, simulate_catalog

COSMOLOGY = FlatLambdaCDM(70, 0.3)
DISTANCES = Distances.from_cosmology(COSMOLOGY)
MINIMAL_MODEL = {"flux_limit": None, "evolution": "none", "outliers": False}
WALKER_COUNT = 64


def run_emcee(log_posterior, start, scale, step_count, moves=None):
    sampler = emcee.EnsembleSampler(
        WALKER_COUNT, len(start), log_posterior, moves=moves, vectorize=True
    )
    sampler.random_state = np.random.RandomState(0).get_state()
    walkers = np.random.default_rng(0).normal(start, scale, (WALKER_COUNT, len(start)))
    sampler.run_mcmc(walkers, step_count)
    return sampler.get_chain(discard=step_count // 5, flat=True)


def assert_quantiles_agree(estimate, draws, tolerance_sigmas):
    expected = np.percentile(draws, [15.87, 50, 84.13])
    quantiles = (estimate.lo68, estimate.value, estimate.hi68)
    assert quantiles == pytest.approx(expected, abs=tolerance_sigmas * estimate.err)


def test_default_posterior_agrees_with_emcee():
    fit = gp.fit_relation(simulate_catalog(40), DISTANCES, dim=3, ess=3000)
    log_area = geometry.log_area(COSMOLOGY.distmod(fit.sample.redshift).value)
    likelihood = build_likelihood(fit.sample, fit.likelihood_config, log_area)
    model = JointModel(likelihood, DistanceModes.from_log_area(log_area))
    points = run_emcee(model.log_posterior, model.start, model.scale, 5000, emcee.moves.DEMove())
    emcee_draws = model.compute_coefficients(points)
    for name, estimate in (fit.estimates | fit.selection).items():
        assert_quantiles_agree(estimate, emcee_draws[name], tolerance_sigmas=0.2)


def test_published_posterior_agrees_with_an_independent_implementation():
    survey = Survey(plateau_limit=None, outlier_share=0, ta_fa_corr=0)
    catalog = simulate_catalog(25, Plane(b=0.6, c0=19), survey)
    fit = gp.fit_relation(catalog, DISTANCES, dim=3, published=True, ess=4000)
    bursts = fit.bursts.as_array()

    def log_posterior(points):
        a, b, c0, sigma_int = points.T[..., None]
        prediction = c0 + a * bursts["log_t_rest"] + b * bursts["log_lpeak"]
        variance = (
            bursts["log_la_err"] ** 2
            + (a * bursts["log_t_rest_err"]) ** 2
            + (b * bursts["log_lpeak_err"]) ** 2
            + sigma_int**2
        )
        log_densities = stats.norm.logpdf(bursts["log_la"], prediction, np.sqrt(variance))
        return np.where((b > 0) & (c0 > 0) & (sigma_int > 0), log_densities, -np.inf).sum(axis=1)

    points = run_emcee(log_posterior, [-0.8, 0.6, 19, 0.4], 1e-3, 2500)
    for estimate, draws in zip(fit.estimates.values(), points.T, strict=True):
        assert_quantiles_agree(estimate, draws, tolerance_sigmas=0.12)
    assert fit.ess >= 4000


def compute_pull(estimate, truth):
    return (estimate.value - truth) / estimate.err


def fit_simulated_catalog(seed, **options):
    catalog = simulate_catalog(240, seed=seed)
    return gp.fit_relation(catalog, DISTANCES, dim=3, ess=200, **options).estimates


@pytest.fixture(scope="module")
def default_estimates():
    return [fit_simulated_catalog(seed) for seed in range(100)]


@pytest.mark.parametrize("name", ["a", "b"])
def test_slope_pulls_are_standard_normal_under_selection(default_estimates, name):
    pulls = [compute_pull(estimates[name], getattr(Plane, name)) for estimates in default_estimates]
    assert abs(np.mean(pulls)) < 0.5
    assert np.std(pulls) == pytest.approx(1, abs=0.25)


def test_95_percent_intervals_cover_the_slopes(default_estimates):
    covered_count = sum(
        estimates[name].lo95 < getattr(Plane, name) < estimates[name].hi95
        for estimates in default_estimates
        for name in ("a", "b")
    )
    # Of 200 intervals, 95% coverage gives fewer with probability 0.003, and 85% with 0.985.
    assert covered_count >= 181


def test_ignoring_selection_biases_the_slope():
    slopes = [fit_simulated_catalog(seed, **MINIMAL_MODEL)["a"] for seed in range(25)]
    assert np.mean([compute_pull(slope, Plane.a) for slope in slopes]) > 1.5


def test_amati_relation_of_the_a118_sample(samples):
    columns = {"ep_rest": "Ep", "bolometric_fluence": "Sbolo [1e-5 erg/cm2]"}
    catalog = gp.read_catalog(samples / "formats/A118.csv", columns=columns)
    estimates = gp.fit_relation(catalog, DISTANCES, relation="amati", **MINIMAL_MODEL).estimates
    assert estimates["a"].value == pytest.approx(1.10, abs=0.08)
    assert estimates["sigma_int"].value == pytest.approx(0.40, abs=0.08)
    assert estimates["c0"].value == pytest.approx(50.2, abs=0.3)
    assert gp.fit_relation(catalog, DISTANCES, relation="amati").status == "ok"
