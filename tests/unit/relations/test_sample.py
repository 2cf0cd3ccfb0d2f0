from dataclasses import replace

import numpy as np
import pytest

import grbplateau as gp
from grbplateau.relations import Cuts, Measurement
from grbplateau.relations.declarations import DAINOTTI_2D, LOG_T_REST
from grbplateau.relations.sample import TooFewBurstsError, make_sample
from grbplateau.simulation import simulate_catalog


@pytest.fixture
def absorbed_catalog():
    """30 bursts with observed fluxes, of which the first 25 have an absorption factor of 2."""
    factors = np.where(np.arange(30) < 25, 2.0, np.nan)
    return replace(simulate_catalog(30), flux_kind="observed", absorption_factor=factors)


def test_observed_flux_without_a_factor_is_excluded(absorbed_catalog):
    sample = make_sample(absorbed_catalog, DAINOTTI_2D)
    assert len(sample) == 25
    assert sample.format_exclusions() == "5 absorbed, with no absorption_factor"


def test_absorption_factor_multiplies_the_flux(absorbed_catalog):
    sample = make_sample(absorbed_catalog, DAINOTTI_2D)
    assert sample.observed[0] == pytest.approx(absorbed_catalog.log_fa[:25] + np.log10(2))


def test_absorption_and_photon_index_errors_add_linearly(absorbed_catalog):
    catalog = replace(
        absorbed_catalog[:25], absorption_factor_err=0.2 * np.log(10), photon_index_err=0.05
    )
    expected = np.hypot(catalog.log_fa_err, 0.1 + 0.05 * np.log10(1 + catalog.redshift))
    assert make_sample(catalog, DAINOTTI_2D).error[0] == pytest.approx(expected)


def test_absorbed_cut_uses_observed_fluxes_and_labels_the_sample(absorbed_catalog):
    sample = make_sample(absorbed_catalog, DAINOTTI_2D, Cuts(absorbed=True))
    assert sample.observed[0] == pytest.approx(absorbed_catalog.log_fa)
    assert sample.label == "simulated, absorbed fluxes"


def test_absorbed_cut_rejects_a_mixture_of_flux_kinds(absorbed_catalog):
    catalog = replace(absorbed_catalog, flux_kind=["unabsorbed"] + ["observed"] * 29)
    with pytest.raises(gp.InputError, match="mixes observed and unabsorbed"):
        make_sample(catalog, DAINOTTI_2D, Cuts(absorbed=True))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"flux_unit": "count/s"}, "20 not in erg/cm2/s.*`counts_to_flux`"),
        (
            {"flux_kind": ["observed"] * 19 + ["unabsorbed"]},
            "19 absorbed, with no absorption_factor.*"
            "absorption_factor column.*`bursts` swift.*`absorbed`",
        ),
        ({"photon_index": np.nan}, "20 with no photon_index"),
        ({"regime": "optical"}, "20 not in an X-ray band"),
    ],
)
def test_too_small_sample_reports_exclusions_and_remedies(columns, message):
    with pytest.raises(TooFewBurstsError, match=message):
        gp.fit_relation(replace(simulate_catalog(20), **columns), "Planck18")


def test_check_fittable_rejects_a_constant_redshift():
    sample = make_sample(replace(simulate_catalog(20), redshift=1), DAINOTTI_2D)
    with pytest.raises(gp.InputError, match="every burst has the same redshift"):
        sample.check_fittable()


def test_check_fittable_rejects_a_constant_predictor():
    catalog = simulate_catalog(20)
    catalog = replace(catalog, log_ta=3 + np.log10(1 + catalog.redshift))
    with pytest.raises(gp.InputError, match="every burst has the same log_t_rest"):
        make_sample(catalog, DAINOTTI_2D).check_fittable()


@pytest.mark.parametrize(
    ("changes", "quantity_name"),
    [
        (
            {"predictors": {"a": replace(LOG_T_REST, measure=lambda _: Measurement(np.inf, 0, 0))}},
            "log_t_rest",
        ),
        ({"covariance": lambda catalog: catalog.eiso_err}, "covariance"),
    ],
)
def test_make_sample_rejects_a_value_that_is_not_finite(changes, quantity_name):
    with pytest.raises(gp.InputError, match=f"SIM00000 has no finite {quantity_name}"):
        make_sample(simulate_catalog(10), replace(DAINOTTI_2D, **changes))
