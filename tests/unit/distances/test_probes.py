import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM
from scipy import stats

import grbplateau as gp
from grbplateau.distances import Probe
from grbplateau.distances.observables import HUBBLE, MODULUS, Acoustic
from grbplateau.distances.probes import check_probes_independent

COSMOLOGY = FlatLambdaCDM(70, 0.3)


def simulate_moduli(row_count, *, z_max=2, seed=3):
    z = np.geomspace(0.02, z_max, row_count)
    covariance = (np.eye(row_count) + 0.05) * 0.1**2
    values = np.random.default_rng(seed).multivariate_normal(COSMOLOGY.distmod(z).value, covariance)
    return Probe("simulated", MODULUS, z, values, covariance)


@pytest.mark.parametrize("row_count", [20, 120])
def test_compress_preserves_chi_square_differences(row_count):
    probe = simulate_moduli(row_count)
    nodes, response, data = probe.compress(probe.values)
    full_chi_squares = []
    compressed_chi_squares = []
    for omega_m in (0.2, 0.5):
        cosmology = FlatLambdaCDM(70, omega_m)
        residuals = probe.values - cosmology.distmod(probe.redshift).value
        full_chi_squares.append(np.sum(probe.whiten(residuals) ** 2))
        compressed_chi_squares.append(
            np.sum((data - response @ cosmology.distmod(nodes).value) ** 2)
        )
    assert np.diff(compressed_chi_squares) == pytest.approx(np.diff(full_chi_squares), abs=1e-3)


def test_pointwise_log_likelihood_is_conditional_on_other_rows():
    probe = simulate_moduli(6)
    mean = COSMOLOGY.distmod(probe.redshift).value
    joint = stats.multivariate_normal.logpdf(probe.values, mean, probe.covariance)
    marginal = stats.multivariate_normal.logpdf(
        probe.values[1:], mean[1:], probe.covariance[1:, 1:]
    )
    assert probe.pointwise_log_likelihood(mean[None])[0, 0] == pytest.approx(joint - marginal)


@pytest.mark.parametrize(
    ("redshift", "values", "covariance", "cause"),
    [
        ([0.1, 0.2], [70, 75], np.eye(3), "must be 2 by 2"),
        ([0.1, 0.2], [70, np.nan], np.eye(2), "infinite entries in values"),
        ([0.1, 0.2], [70, -75], np.eye(2), "values must be positive, got -75"),
        ([-0.1, 0.2], [70, 75], np.eye(2), "redshifts must be positive, got -0.1"),
    ],
)
def test_probe_rejects_invalid_data(redshift, values, covariance, cause):
    with pytest.raises(gp.InputError, match=cause):
        Probe("invalid", HUBBLE, np.array(redshift), np.array(values), covariance)


def test_reconstruction_needs_four_redshifts():
    with pytest.raises(gp.InputError, match="4 or more redshifts, got 3"):
        simulate_moduli(3).get_smooth_observable()


def test_reconstruction_rejects_acoustic_probe():
    probe = Probe("bao", Acoustic(("DM",)), np.array([0.5]), np.array([13.0]), np.eye(1))
    with pytest.raises(gp.InputError, match="sound horizon"):
        probe.get_smooth_observable()


def test_check_probes_independent_rejects_shared_redshifts():
    with pytest.raises(gp.InputError, match="share supernovae"):
        check_probes_independent([simulate_moduli(20), simulate_moduli(20, seed=4)])


def test_check_probes_independent_accepts_different_objects():
    check_probes_independent([simulate_moduli(20), simulate_moduli(20, z_max=1.7, seed=4)])
