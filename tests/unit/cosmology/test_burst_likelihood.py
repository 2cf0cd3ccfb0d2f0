import pickle

import numpy as np
import pytest
from astropy import units as u
from astropy.cosmology import FlatLambdaCDM
from cobaya import Theory, get_model

import grbplateau as gp
from grbplateau.cobaya import Bursts
from grbplateau.cosmology import BurstLikelihood
from grbplateau.relations import Cuts
from grbplateau.simulation import Plane, Survey, simulate_catalog

COSMOLOGY = FlatLambdaCDM(70, 0.3)
TRUE_DISTANCE = COSMOLOGY.luminosity_distance
CATALOG = simulate_catalog(
    300, Plane(a=-1.1, b=0, c0=51.2, sigma_int=0.1), Survey(plateau_limit=None, outlier_share=0)
)
MINIMAL_MODEL = {"dim": 2, "flux_limit": None, "evolution": "none", "outliers": False}


@pytest.fixture(scope="module")
def likelihood():
    return BurstLikelihood(CATALOG, **MINIMAL_MODEL)


@pytest.fixture(scope="module")
def max_log_likelihood(likelihood):
    return likelihood.log_likelihood(TRUE_DISTANCE, likelihood.start)


@pytest.mark.parametrize(
    "distance",
    [
        FlatLambdaCDM(50, 0.3).luminosity_distance,
        lambda redshift: TRUE_DISTANCE(redshift).to(u.cm),
        lambda redshift: TRUE_DISTANCE(redshift).value.tolist(),
    ],
    ids=["hubble_constant", "centimeters", "list"],
)
def test_likelihood_is_independent_of_scale_and_unit(likelihood, max_log_likelihood, distance):
    assert likelihood.log_likelihood(distance, likelihood.start) == pytest.approx(
        max_log_likelihood
    )


def test_likelihood_disfavors_an_incorrect_omega_m(likelihood, max_log_likelihood):
    distance = FlatLambdaCDM(70, 0.9).luminosity_distance
    assert -np.inf < likelihood.log_likelihood(distance, likelihood.start) < max_log_likelihood - 10


def test_zero_distance_has_zero_likelihood(likelihood):
    assert likelihood.log_likelihood(np.zeros_like, likelihood.start) == -np.inf


def test_coefficients_recover_the_intercept(likelihood):
    c0 = likelihood.coefficients(TRUE_DISTANCE, likelihood.start)["c0"]
    assert c0 == pytest.approx(51.2, abs=0.1)


def test_log_prior_accepts_parameters_by_name(likelihood):
    one_sigma = {name: center + sigma for name, (center, sigma) in likelihood.priors.items()}
    assert likelihood.log_prior(one_sigma) == pytest.approx(-0.5 * len(likelihood.names))


def test_likelihood_can_be_pickled(likelihood, max_log_likelihood):
    restored = pickle.loads(pickle.dumps(likelihood))
    assert restored.log_likelihood(TRUE_DISTANCE, restored.start) == max_log_likelihood


def test_likelihood_accepts_a_flux_limit_with_a_unit():
    likelihood = BurstLikelihood(CATALOG, dim=2, flux_limit=1e-14 * u.W / u.m**2)
    assert len(likelihood.redshift) == np.sum(CATALOG.log_fa >= -11)


@pytest.mark.parametrize(
    ("distance", "parameters", "message"),
    [
        (COSMOLOGY, [0, 0, 0], "distance must be a function of redshift"),
        (COSMOLOGY.distmod, [0, 0, 0], "the result of distance must be numeric, in Mpc"),
        (lambda _: [1, 2], [0, 0, 0], r"the result of distance must have shape \(300,\)"),
        (TRUE_DISTANCE, {"a": -1}, "one value for each of log_sigma_int, level, a"),
        (TRUE_DISTANCE, "start", "parameters must be numbers"),
    ],
)
def test_log_likelihood_rejects_an_invalid_argument(likelihood, distance, parameters, message):
    with pytest.raises(gp.InputError, match=message):
        likelihood.log_likelihood(distance, parameters)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"evolution": "efron-petrosian"}, "evolution cannot be efron-petrosian"),
        ({"cuts": {"z_min": 1}}, "cuts must be a Cuts"),
        ({"dim": "3"}, "`dim` must be one of 2, 3"),
    ],
)
def test_likelihood_rejects_an_invalid_option(options, message):
    with pytest.raises(gp.InputError, match=message):
        BurstLikelihood(CATALOG, **options)


class FixedBackground(Theory):
    params = {"h0": 70}  # cobaya requires a theory to have a parameter.

    def get_angular_diameter_distance(self, z):
        return COSMOLOGY.angular_diameter_distance(z).value


def test_cobaya_component_evaluates_the_same_likelihood():
    likelihood = BurstLikelihood(CATALOG, cuts=Cuts(z_min=0.5), **MINIMAL_MODEL)
    options = {"catalog": CATALOG, "cuts": {"z_min": 0.5}, **MINIMAL_MODEL}
    model = get_model(
        {
            "theory": {"background": FixedBackground},
            "likelihood": {"grbplateau.cobaya.Bursts": options},
        }
    )
    names = [f"grb_{name}" for name in likelihood.names]
    point = dict(zip(names, likelihood.start, strict=True))
    expected = likelihood.log_likelihood(TRUE_DISTANCE, likelihood.start)
    assert model.loglike(point, return_derived=False) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("cuts", "message"),
    [({"zmin": 1}, "each key of cuts must be one of short"), ("z_min", "cuts must be a mapping")],
)
def test_cobaya_component_rejects_invalid_cuts(cuts, message):
    with pytest.raises(gp.InputError, match=message):
        Bursts.get_modified_defaults(Bursts.get_class_options(), {"catalog": CATALOG, "cuts": cuts})
