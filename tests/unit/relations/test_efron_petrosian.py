import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM
from scipy import stats

import grbplateau as gp
from grbplateau.distances.geometry import log_area
from grbplateau.relations.declarations import DAINOTTI_2D
from grbplateau.relations.efron_petrosian import compute_tau, estimate_evolution, to_evolution_prior
from grbplateau.relations.sample import make_sample
from grbplateau.simulation import Plane, SoftLimit, Survey, simulate_catalog

COSMOLOGY = FlatLambdaCDM(70, 0.3)
TRUE_K = 2
LOG_FLUX_LIMIT = -11.3


@pytest.fixture(scope="module")
def evolving_catalog():
    plane = Plane(a=-1.1, b=0, c0=50.2, sigma_int=0.5, k=TRUE_K)
    survey = Survey(plateau_limit=SoftLimit(LOG_FLUX_LIMIT, 0), outlier_share=0)
    return simulate_catalog(3000, plane, survey)


def test_tau_matches_its_definition_with_tied_redshifts():
    rng = np.random.default_rng(0)
    redshift = rng.uniform(0, 5, 600).round(1)
    limits = redshift
    values = limits + rng.exponential(2, 600)
    rank_excess = 0
    variance = 0
    for i in range(600):
        members = np.flatnonzero((values >= values[i]) & (limits <= values[i]))
        rank_excess += stats.rankdata(redshift[members])[members == i][0] - (len(members) + 1) / 2
        variance += (len(members) ** 2 - 1) / 12
    assert compute_tau(values, limits, redshift) == pytest.approx(rank_excess / np.sqrt(variance))


def test_estimate_recovers_an_evolution_that_regression_overestimates(evolving_catalog):
    sample = make_sample(evolving_catalog, DAINOTTI_2D)
    log_la = sample.to_rest_frame(log_area(COSMOLOGY.distmod(sample.redshift).value))[0]
    log_limit = log_la - evolving_catalog.log_fa + LOG_FLUX_LIMIT
    estimate = estimate_evolution(log_la, log_limit, sample.redshift)
    assert abs(estimate.k - TRUE_K) < 3 * estimate.err < 1
    assert np.polyfit(sample.log_dilation, log_la, 1)[0] > TRUE_K + 4 * estimate.err


@pytest.mark.parametrize("evolution", ["free", "efron-petrosian"])
def test_fit_relation_recovers_an_evolution(evolving_catalog, evolution):
    fit = gp.fit_relation(
        evolving_catalog, COSMOLOGY, flux_limit="auto", evolution=evolution, outliers=False, ess=300
    )
    k = fit.estimates["k"]
    assert abs(k.value - TRUE_K) < 3 * k.err < 0.5


def test_unbounded_estimate_is_rejected_as_a_prior():
    values = np.arange(3.0)
    estimate = estimate_evolution(values, values - 1, values)
    with pytest.raises(gp.InputError, match="does not bound the evolution of log_la"):
        to_evolution_prior({"log_la": estimate})
