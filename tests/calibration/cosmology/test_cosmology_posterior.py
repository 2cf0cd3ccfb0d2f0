"""The cosmology's posterior against simulated truths, published values and cobaya's sampler."""

from dataclasses import replace

import cobaya
import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM

import grbplateau as gp
from grbplateau.cosmology.forecast import compute_omega_m_errors
from grbplateau.cosmology.models import CosmologyDistances
from grbplateau.distances import Distances
from grbplateau.relations.declarations import DAINOTTI_2D
from grbplateau.relations.likelihood_config import LikelihoodConfig
from grbplateau.relations.sample import make_sample
from grbplateau.simulation import Plane, SoftLimit, Survey, simulate_catalog

RELATION_2D = Plane(a=-1.1, b=0, c0=51.2, sigma_int=0.5)
TIGHT_RELATION = replace(RELATION_2D, sigma_int=0.1)
COMPLETE_SURVEY = Survey(plateau_limit=None, outlier_share=0)
MINIMAL_MODEL = {"dim": 2, "flux_limit": None, "evolution": "none", "outliers": False}


@pytest.fixture(scope="module")
def omega_m_estimates():
    estimates = []
    for seed in range(200):
        catalog = simulate_catalog(400, TIGHT_RELATION, COMPLETE_SURVEY, seed=seed)
        estimates.append(gp.fit_cosmology(catalog, ess=400, **MINIMAL_MODEL).estimates["omega_m"])
    return estimates


def test_68_percent_intervals_cover_omega_m(omega_m_estimates):
    coverage = np.mean([estimate.lo68 < 0.3 < estimate.hi68 for estimate in omega_m_estimates])
    assert coverage == pytest.approx(0.68, abs=0.1)  # Three binomial standard deviations.


def test_95_percent_intervals_cover_omega_m(omega_m_estimates):
    # Of 200 intervals, 95% coverage gives fewer with probability 0.003, and 85% with 0.985.
    assert sum(estimate.lo95 < 0.3 < estimate.hi95 for estimate in omega_m_estimates) >= 181


def test_posterior_width_matches_the_fisher_forecast(omega_m_estimates):
    sample = make_sample(simulate_catalog(10_000, TIGHT_RELATION, COMPLETE_SURVEY), DAINOTTI_2D)
    config = LikelihoodConfig.from_options(None, outliers=False)
    expected = compute_omega_m_errors(sample, config, np.array([400]))["none"][0]
    half_widths = [(estimate.hi68 - estimate.lo68) / 2 for estimate in omega_m_estimates]
    assert np.median(half_widths) == pytest.approx(expected, rel=0.15)


def test_correct_model_is_rarely_rejected(omega_m_estimates):
    assert sum(np.isnan(estimate.value) for estimate in omega_m_estimates) <= 4


def test_ignoring_the_flux_limit_biases_omega_m_and_the_slope():
    survey = replace(COMPLETE_SURVEY, plateau_limit=SoftLimit(-11.3, 0.3))
    catalog = simulate_catalog(4000, RELATION_2D, survey)
    corrected = gp.fit_cosmology(catalog, ess=200, **MINIMAL_MODEL | {"flux_limit": "soft"})
    uncorrected = gp.fit_cosmology(catalog, ess=200, **MINIMAL_MODEL)
    for name, truth in (("omega_m", 0.3), ("a", -1.1)):
        assert corrected.estimates[name].lo95 < truth < corrected.estimates[name].hi95
        assert uncorrected.estimates[name].lo95 > truth


def test_calibrated_diagram_is_unbiased_far_from_the_reference_cosmology():
    cosmology = FlatLambdaCDM(70, 0.9)
    calibrator = Distances.from_cosmology(cosmology, z_max=2)
    plane = replace(RELATION_2D, sigma_int=0.25, omega_m=0.9)
    pulls = []
    for seed in range(6):
        catalog = simulate_catalog(500, plane, seed=seed)
        diagram = gp.fit_cosmology(catalog, dim=2, calibrate=calibrator, ess=200).hubble_diagram()
        residuals = diagram.modulus - cosmology.distmod(diagram.sample.redshift).value
        weights = np.linalg.solve(diagram.covariance(), np.ones(len(residuals)))
        pulls.append(weights @ residuals / np.sqrt(weights.sum()))
        assert 0.4 < np.median(np.abs(residuals) / diagram.error) < 0.9
    assert abs(np.mean(pulls)) < 1.2


@pytest.fixture(scope="module", params=["joint", "calibrated"])
def calibrator(request):
    return gp.fit_distances("ohd", method="gp") if request.param == "calibrated" else None


@pytest.mark.parametrize("name", ["narendra", "platinum"])
@pytest.mark.parametrize("dim", [2, 3])
def test_real_bursts_are_consistent_with_omega_m_of_0_3(mirror, name, dim, calibrator):
    omega_m = gp.fit_cosmology(name, dim=dim, calibrate=calibrator, ess=400).estimates["omega_m"]
    assert omega_m.lo95 < 0.3 < omega_m.hi95


@pytest.mark.parametrize(
    ("probe", "value", "error"),
    [("desi-dr2", 0.2975, 0.0086), ("union3", 0.356, 0.026), ("pantheon+", 0.332, 0.018)],
)
def test_probe_reproduces_its_published_omega_m(mirror, probe, value, error):
    omega_m = gp.fit_cosmology(None, probe=probe).estimates["omega_m"]
    assert (omega_m.value, omega_m.err) == pytest.approx((value, error), abs=0.15 * error)


def test_posterior_agrees_with_cobaya():
    catalog = simulate_catalog(300, TIGHT_RELATION, COMPLETE_SURVEY)
    fit = gp.fit_cosmology(catalog, **MINIMAL_MODEL)
    calculator = CosmologyDistances(fit.relation.sample.redshift)

    class Background(cobaya.Theory):
        params = {"omega_m": None}

        def get_can_provide_params(self):
            return []

        def calculate(self, state, want_derived=True, omega_m=None):
            state["omega_m"] = omega_m

        def get_angular_diameter_distance(self, z):
            moduli = calculator.compute_moduli({"omega_m": self.current_state["omega_m"]})[0]
            return 10 ** (moduli / 5 - 5) / (1 + z) ** 2

    _, sampler = cobaya.run(
        {
            "theory": {"background": Background},
            "likelihood": {"grbplateau.cobaya.Bursts": {"catalog": catalog, **MINIMAL_MODEL}},
            "params": {"omega_m": {"prior": {"min": 0, "max": 1}, "ref": 0.3, "proposal": 0.03}},
            "sampler": {"mcmc": {"max_samples": 2500, "Rminus1_stop": 0, "seed": 1}},
        }
    )
    chain = sampler.products(skip_samples=0.2, to_getdist=True)["sample"]
    for name, cobaya_name in (("omega_m", "omega_m"), ("a", "grb_a")):
        draws = fit.draws[name]
        assert chain.mean(cobaya_name) == pytest.approx(draws.mean(), abs=0.3 * draws.std())
        assert chain.std(cobaya_name) == pytest.approx(draws.std(), rel=0.3)
