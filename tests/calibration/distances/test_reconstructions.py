"""The distance reconstructions at their default sizes, against known truth and against plain NUTS."""

import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM

import grbplateau as gp
from grbplateau.distances import Probe, geometry, read_probe, resolve_distances
from grbplateau.distances.observables import HUBBLE, MODULUS
from grbplateau.distances.search import search_network

COSMOLOGY = FlatLambdaCDM(70, 0.3)
TEST_REDSHIFTS = np.array([0.05, 0.4, 1.0, 1.7])


def simulate_probe(observable, row_count=120):
    z = np.geomspace(0.02, 2, row_count)
    true_values = COSMOLOGY.H(z).value if observable is HUBBLE else COSMOLOGY.distmod(z).value
    error = 4 if observable is HUBBLE else 0.1
    covariance = (np.eye(row_count) + 0.05) * error**2
    values = np.random.default_rng(3).multivariate_normal(true_values, covariance)
    return Probe("simulated", observable, z, values, covariance)


@pytest.mark.parametrize("method", ["bnn", "gp", "ann"])
@pytest.mark.parametrize("observable", [HUBBLE, MODULUS], ids=["hubble", "modulus"])
def test_fit_distances_recovers_cosmology(observable, method):
    distances = gp.fit_distances(simulate_probe(observable), method=method)
    moduli = distances.distance_modulus(TEST_REDSHIFTS).reshape(-1, len(TEST_REDSHIFTS))
    residuals = moduli.mean(axis=0) - COSMOLOGY.distmod(TEST_REDSHIFTS).value
    assert (np.abs(residuals) < 3 * moduli.std(axis=0)).all()
    assert (moduli.std(axis=0) < 0.08).all()


def test_marginalized_network_agrees_with_plain_nuts():
    import jax
    import numpyro
    from numpyro import distributions
    from numpyro.infer import MCMC, NUTS

    z = np.linspace(0.1, 2, 8)
    probe = Probe("small", HUBBLE, z, 16 + 2 * z + np.sin(4 * z), 0.3 * np.eye(8) + 0.1)

    def define_network():
        prior = distributions.Normal(0, 2)
        weights, biases, output_weights = numpyro.sample("weights", prior.expand((3, 4)))
        offset = numpyro.sample("offset", prior)
        activations = jax.nn.elu(z[:, None] * weights + biases)
        curve = numpyro.deterministic("curve", activations @ output_weights + offset)
        likelihood = distributions.MultivariateNormal(curve, probe.covariance)
        numpyro.sample("data", likelihood, obs=probe.values)

    kernel = NUTS(define_network, target_accept_prob=0.9)
    mcmc = MCMC(kernel, num_warmup=500, num_samples=4000, progress_bar=False)
    mcmc.run(jax.random.key(0))
    distances = gp.fit_distances(probe, width=4, prior=2.0, draws=1000)
    interpolation = geometry.build_interpolation_matrix(distances.grid, z)
    curves = distances.curves.reshape(-1, len(distances.grid)) @ interpolation.T
    levels = [0.16, 0.5, 0.84]
    expected = np.quantile(mcmc.get_samples()["curve"], levels, 0)
    np.testing.assert_allclose(np.quantile(curves, levels, 0), expected, atol=0.06, equal_nan=False)
    assert not jax.config.jax_enable_x64


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_network_r_hat_agrees_with_arviz(tmp_path):
    import arviz

    distances = resolve_distances("ohd")
    distances.to_netcdf(tmp_path / "d.nc")
    r_hat = arviz.rhat(arviz.from_netcdf(tmp_path / "d.nc"))["hubble"]
    assert float(r_hat.max()) == pytest.approx(distances.info["r_hat"], abs=1e-4)


def test_search_network_rejects_narrow_prior():
    best_fit, table = search_network(read_probe("ohd"), [64], [0.3, 5.0])
    assert best_fit.info["prior"] == 5.0
    assert best_fit.info["waic"] == table["waic"][1]
