import numpy as np
import pytest
from scipy.integrate import quad

import grbplateau as gp
from grbplateau.core.rest_frame import (
    MissingInput,
    compute_plateau_conversion,
    compute_prompt_conversion,
    find_missing_inputs,
)

COMPLETE_BURST = {
    "name": ["a"],
    "redshift": 3.0,
    "photon_index": 1.73,
    "photon_index_err": 0.05,
    "absorption_factor": 1.4,
    "absorption_factor_err": 0.07,
    "flux_kind": "observed",
}


def test_k_correction_matches_integral_of_spectrum():
    def integrate_energy_flux(low, high):
        return quad(lambda energy: energy ** (1 - 1.73), low, high)[0]

    expected = integrate_energy_flux(0.3 / 4, 10 / 4) / integrate_energy_flux(0.3, 10)
    conversion = compute_plateau_conversion(gp.Catalog(**COMPLETE_BURST))
    assert 10**conversion.log_k_correction == pytest.approx([expected])


def test_errors_of_index_and_absorption_add_linearly():
    conversion = compute_plateau_conversion(gp.Catalog(**COMPLETE_BURST))
    assert conversion.error == pytest.approx([0.05 * np.log10(4) + 0.05 / np.log(10)])


@pytest.mark.parametrize(("flux_kind", "factor"), [("observed", 1.4), ("unabsorbed", 1.0)])
def test_absorption_applies_only_to_observed_flux(flux_kind, factor):
    conversion = compute_plateau_conversion(gp.Catalog(**COMPLETE_BURST | {"flux_kind": flux_kind}))
    assert 10**conversion.log_absorption == pytest.approx([factor])


def test_index_without_error_gets_rounding_error():
    burst = gp.Catalog(name=["a"], redshift=9.0, photon_index=2.0)
    assert compute_plateau_conversion(burst).error == pytest.approx([0.1 / np.sqrt(12)])


def test_prompt_conversion_uses_prompt_index():
    burst = gp.Catalog(**COMPLETE_BURST, prompt_photon_index=1.0)
    assert compute_prompt_conversion(burst).log_factor == pytest.approx([-np.log10(4)])


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, []),
        ({"regime": "optical"}, [MissingInput.XRAY_BANDPASS]),
        ({"redshift": np.nan}, [MissingInput.REDSHIFT]),
        ({"photon_index": np.nan}, [MissingInput.PHOTON_INDEX]),
        ({"flux_unit": "count/s"}, [MissingInput.ENERGY_FLUX]),
        ({"absorption_factor": np.nan}, [MissingInput.ABSORPTION_FACTOR]),
        ({"absorption_factor": np.nan, "flux_kind": "unabsorbed"}, []),
    ],
)
def test_find_missing_inputs_names_each_cause(change, expected):
    masks = find_missing_inputs(gp.Catalog(**COMPLETE_BURST | change))
    assert [reason for reason, mask in masks.items() if mask[0]] == expected
