import numpy as np
import pytest

from grbplateau.stats.transport_map import TransportMap


@pytest.fixture(scope="module")
def samples():
    """A curved ridge, whose nonlinear parameter is the second."""
    x, noise = np.random.default_rng(0).normal(size=(2, 4000))
    return np.c_[x**2 + 0.3 * noise, 5 + 2 * x]


@pytest.fixture(scope="module")
def transport_map(samples):
    return TransportMap.from_samples(samples, [1])


def test_to_parameters_inverts_to_latent(samples, transport_map):
    points, _ = transport_map.to_parameters(transport_map.to_latent(samples))
    np.testing.assert_allclose(points, samples, atol=1e-9)


def test_latent_samples_are_nearly_standard_normal(samples, transport_map):
    latent = transport_map.to_latent(samples)
    np.testing.assert_allclose(np.cov(latent.T), np.eye(2), atol=0.1)
    assert abs(np.corrcoef(latent[:, 0] ** 2, latent[:, 1])[0, 1]) < 0.2


def test_log_jacobian_agrees_with_finite_differences(transport_map):
    latent = np.random.default_rng(1).normal(size=(20, 2))
    points, log_jacobian = transport_map.to_parameters(latent)
    derivatives = [
        transport_map.to_parameters(latent + step)[0] - points for step in 1e-7 * np.eye(2)
    ]
    _, log_determinant = np.linalg.slogdet(np.stack(derivatives, axis=-1))
    assert np.ptp(log_jacobian - log_determinant) < 1e-5
