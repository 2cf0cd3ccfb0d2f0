"""Evaluation of the flux of posterior draws."""

import numpy as np
import pytest
from astropy import units as u

import grbplateau as gp

FLUX_METHODS = ["log_flux", "log_afterglow", "log_power_law", "compute_flare_contrast"]


@pytest.mark.parametrize("method_name", FLUX_METHODS)
def test_flux_method_accepts_list(method_name, canonical_fit):
    evaluate = getattr(canonical_fit.posterior, method_name)
    assert np.array_equal(evaluate([3, 4]), evaluate(np.array([3.0, 4.0])))


@pytest.mark.parametrize("method_name", FLUX_METHODS)
def test_flux_method_returns_one_value_per_draw_for_scalar(method_name, canonical_fit):
    evaluate = getattr(canonical_fit.posterior, method_name)
    assert np.array_equal(evaluate(3.2), evaluate([3.2])[:, 0])


def test_log_flux_matches_true_model(canonical_model, canonical_fit):
    log_t = np.array([2.2, 3.2, 4.5])
    median_log_flux = np.median(canonical_fit.posterior.log_flux(log_t), axis=0)
    assert median_log_flux == pytest.approx(np.log10(canonical_model.compute_flux(log_t)), abs=0.12)


@pytest.mark.parametrize(
    ("log_t", "message"),
    [("3", "must be numeric"), (1e3 * u.s, "must be numeric"), ([[3], [4]], "must have shape")],
)
def test_log_flux_rejects_invalid_times(log_t, message, canonical_fit):
    with pytest.raises(gp.InputError, match=f"log_t {message}"):
        canonical_fit.posterior.log_flux(log_t)
