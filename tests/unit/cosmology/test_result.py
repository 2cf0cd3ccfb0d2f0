from dataclasses import replace

import numpy as np
import pytest

import grbplateau as gp
from grbplateau.cosmology import Constraint
from grbplateau.cosmology.result import classify_constraint
from grbplateau.simulation import Plane, Survey, simulate_catalog


@pytest.fixture(scope="module")
def unconstrained_fit():
    return gp.fit_cosmology(simulate_catalog(30))


@pytest.fixture(scope="module")
def poor_fit():
    plane = Plane(a=-1.1, b=0, c0=51.2, sigma_int=0.1)
    catalog = simulate_catalog(300, plane, Survey(plateau_limit=None, outlier_share=0))
    catalog = replace(catalog, log_fa=catalog.log_fa + np.arange(300) % 2)
    return gp.fit_cosmology(
        catalog, dim=2, flux_limit=None, evolution="none", outliers=False, ess=200
    )


@pytest.mark.parametrize(
    ("beta_shape", "expected"),
    [
        ((1, 1), "prior"),
        ((5, 1), "upper edge"),
        ((1, 9), "lower edge"),
        ((4, 8), "measured"),
        ((25, 475), "measured"),
    ],
)
def test_classify_constraint_by_the_density_at_the_edges(beta_shape, expected):
    draws = np.random.default_rng(0).beta(*beta_shape, 4000)
    assert classify_constraint(draws, 0, 1) is Constraint(expected)


def test_classify_constraint_accepts_identical_draws():
    assert classify_constraint(np.ones(100), 0, 1) is Constraint.UPPER_EDGE


def test_unconstrained_parameter_has_intervals_but_no_value(unconstrained_fit):
    row = unconstrained_fit.to_table()[0]
    assert np.isnan(row["value"])
    assert 0 < row["lo95"] < row["hi95"] < 1
    assert "not constrained" in unconstrained_fit.statement()


def test_table_holds_constraints_as_plain_strings(unconstrained_fit):
    column = unconstrained_fit.to_table()["constraint"]
    assert column.dtype.kind == "U"
    assert column[:2].tolist() == ["prior", "measured"]


def test_statement_rejects_an_unknown_parameter(unconstrained_fit):
    with pytest.raises(gp.InputError, match=r"name must be one of omega_m, .* got 'w0'"):
        unconstrained_fit.statement("w0")


def test_poor_fit_measures_no_parameter(poor_fit):
    assert set(poor_fit.constraints.values()) == {"poor fit"}
    assert "the relation is a poor fit" in poor_fit.statement()


def test_poor_fit_has_no_hubble_diagram(poor_fit):
    with pytest.raises(gp.InputError, match="two populations"):
        poor_fit.hubble_diagram()
