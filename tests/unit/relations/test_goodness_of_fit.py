from dataclasses import replace

import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM

import grbplateau as gp
from grbplateau.relations.goodness_of_fit import PoorFitCause
from grbplateau.simulation import Plane, Survey, simulate_catalog

COSMOLOGY = FlatLambdaCDM(70, 0.3)
CATALOG = simulate_catalog(
    300, Plane(a=-1.1, b=0, c0=51.2, sigma_int=0.2), Survey(plateau_limit=None, outlier_share=0)
)
LOG_DILATION = np.log10(1 + CATALOG.redshift)


def test_correct_model_has_status_ok():
    fit = gp.fit_relation(CATALOG, COSMOLOGY, ess=200)
    assert fit.status == "ok"
    assert fit.poor_fit_cause is None


@pytest.mark.parametrize(
    ("log_flux_offset", "options", "cause", "description"),
    [
        (
            0.4 * (CATALOG.log_ta - LOG_DILATION - 3.4) ** 2,
            {},
            PoorFitCause.CURVATURE,
            "quadratic trend in log_t_rest",
        ),
        (
            2 * LOG_DILATION,
            {"flux_limit": None, "evolution": "none", "outliers": False},
            PoorFitCause.REDSHIFT_TREND,
            "correlated with redshift",
        ),
        (
            2 * LOG_DILATION,
            {"evolution": "none"},
            PoorFitCause.PRIOR_EDGE,
            "sigma from the mean of its prior",
        ),
        (0.9 * (np.arange(300) % 2), {}, PoorFitCause.RESIDUAL_DISTRIBUTION, "two populations"),
        (
            np.resize(np.r_[np.zeros(10), 1, -1, 2, -2], 300),
            {"flux_limit": None, "evolution": "none"},
            PoorFitCause.TOO_MANY_OUTLIERS,
            "of the bursts are outliers",
        ),
    ],
)
def test_incorrect_model_reports_a_cause_and_no_numbers(
    log_flux_offset, options, cause, description
):
    catalog = replace(CATALOG, log_fa=CATALOG.log_fa + log_flux_offset - 2)
    fit = gp.fit_relation(catalog, COSMOLOGY, ess=200, **options)
    assert fit.status == "poor_fit"
    assert fit.poor_fit_cause is cause
    assert description in fit.statement()
    assert "±" not in fit.statement()
