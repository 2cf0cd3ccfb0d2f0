from dataclasses import replace

import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM

import grbplateau as gp
from grbplateau.distances import Distances
from grbplateau.relations import compare_relations
from grbplateau.relations.comparisons import compare_dimensions, fit_redshift_bins
from grbplateau.report.charts.marks import Line
from grbplateau.report.charts.relations import build_relations_chart
from grbplateau.simulation import Plane, Survey, simulate_catalog

DISTANCES = Distances.from_cosmology(FlatLambdaCDM(70, 0.3))
COMPLETE_SURVEY = Survey(plateau_limit=None, outlier_share=0)


def simulate_2d_catalog(burst_count, slope, seed):
    """Simulate a relation that passes through log La = 47.5 at log T* = 3.4."""
    plane = Plane(a=slope, b=0, c0=47.5 - 3.4 * slope, sigma_int=0.5)
    return simulate_catalog(burst_count, plane, COMPLETE_SURVEY, seed=seed)


@pytest.fixture(scope="module")
def fits():
    shallow = simulate_2d_catalog(150, slope=-0.8, seed=8)
    steep = simulate_2d_catalog(150, slope=-1.3, seed=13)
    steep = replace(steep, name=np.strings.add("steep", steep.name))
    return {
        "shallow": gp.fit_relation(shallow, DISTANCES, ess=500),
        "steep": gp.fit_relation(steep, DISTANCES, ess=500),
    }


@pytest.fixture(scope="module")
def differences(fits):
    return {row["parameter"]: row for row in compare_relations(fits)}


@pytest.fixture(scope="module")
def fit_3d():
    catalog = simulate_catalog(60, survey=COMPLETE_SURVEY)
    return gp.fit_relation(
        catalog, DISTANCES, dim=3, flux_limit=None, evolution="none", outliers=False, ess=100
    )


def test_slope_difference_is_recovered(differences):
    row = differences["a"]
    assert row["difference"] == pytest.approx(0.5, abs=2.5 * row["difference_err"])


def test_errors_of_a_difference_add_in_quadrature(fits, differences):
    errors = [fit.estimates["a"].err for fit in fits.values()]
    assert differences["a"]["difference_err"] == pytest.approx(np.hypot(*errors), rel=0.1)


def test_relations_that_cross_at_the_pivot_have_equal_centers(differences):
    assert abs(differences["centre"]["sigmas"]) < 3


def test_compare_relations_rejects_overlapping_samples(fits):
    with pytest.raises(gp.InputError, match="share SIM00000"):
        compare_relations({"first": fits["shallow"], "second": fits["shallow"]})


def test_compare_relations_rejects_different_relations(fits, fit_3d):
    with pytest.raises(gp.InputError, match="of one relation, got 2D and 3D"):
        compare_relations({"first": fits["steep"], "second": fit_3d})


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ([], "fits must map labels to RelationFits"),
        ({}, "fits must have at least 2 entries, got 0"),
        ({"a": 1, "b": 2}, r"fits\['a'\] must be a RelationFit"),
    ],
)
def test_compare_relations_rejects_an_invalid_argument(argument, message):
    with pytest.raises(gp.InputError, match=message):
        compare_relations(argument)


def test_chart_of_subsamples_shows_the_tabulated_offset():
    """The nearby half has a steep trend, which would separate the lines if it were extrapolated."""
    catalog = simulate_catalog(200, Plane(a=-1.1, b=0, c0=51.2, sigma_int=0.5), COMPLETE_SURVEY)
    is_near = catalog.redshift < np.median(catalog.redshift)
    trend = np.where(is_near, 4 * np.log10(1 + catalog.redshift), 0)
    catalog = replace(catalog, log_fa=catalog.log_fa + trend)
    fits = {
        "near": gp.fit_relation(catalog[is_near], DISTANCES, ess=400),
        "far": gp.fit_relation(catalog[~is_near], DISTANCES, ess=400),
    }
    pivot = np.mean([fit.bursts["log_t_rest"] for fit in fits.values()])
    lines = [layer for layer in build_relations_chart(fits).layers if isinstance(layer, Line)]
    near_height, far_height = [np.interp(pivot, line.x, line.y) for line in lines]
    differences = {row["parameter"]: row["difference"] for row in compare_relations(fits)}
    assert near_height - far_height == pytest.approx(differences["centre"], abs=0.05)


def test_information_criteria_favor_the_true_dimension(fit_3d):
    table = compare_dimensions(fit_3d, DISTANCES)
    assert table["dim"].tolist() == [2, 3]
    assert table["delta_bic"][1] < -10


def test_redshift_bins_are_disjoint_and_of_equal_size(fit_3d):
    table = fit_redshift_bins(fit_3d, DISTANCES, bins=2)
    assert table["n"].tolist() == [30, 30]
    assert table["z_max"][0] < table["z_min"][1]


@pytest.mark.parametrize(
    ("bins", "message"),
    [(1, "`bins` must be at least 2"), (5, "5 redshift bins need at least 75 bursts")],
)
def test_invalid_bin_count_is_rejected(fit_3d, bins, message):
    with pytest.raises(gp.InputError, match=message):
        fit_redshift_bins(fit_3d, DISTANCES, bins)
