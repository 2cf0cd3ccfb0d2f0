import numpy as np
import pytest
from astropy.cosmology import w0waCDM

from grbplateau.cosmology.models import CosmologyDistances


@pytest.mark.parametrize(
    ("omega_m", "omega_k", "w0", "wa"),
    [
        (0.3, 0, -1, 0),
        (0.2, 0.4, -1, 0),
        (0.6, -0.4, -1, 0),
        (0.05, 0, -2.5, 0),
        (0.3, 0, -0.6, -1.5),
    ],
)
def test_moduli_agree_with_astropy(omega_m, omega_k, w0, wa):
    redshift = np.geomspace(1e-3, 10, 40)
    parameters = {"omega_m": omega_m, "omega_k": omega_k, "w0": w0, "wa": wa}
    moduli = CosmologyDistances(redshift).compute_moduli(parameters)[0]
    expected = w0waCDM(70, omega_m, 1 - omega_m - omega_k, w0=w0, wa=wa).distmod(redshift).value
    assert moduli == pytest.approx(expected, abs=3e-5)
