import pickle
from dataclasses import replace

import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM

import grbplateau as gp
from grbplateau.distances import Distances
from grbplateau.relations import Cuts, Measurement, Relation, Variable
from grbplateau.relations.declarations import DAINOTTI_2D, LOG_LA, LOG_T_REST, log_stretch
from grbplateau.report.calibration import plot_relation
from grbplateau.simulation import Plane, Survey, simulate_catalog

COSMOLOGY = FlatLambdaCDM(70, 0.3)
DISTANCES = Distances.from_cosmology(COSMOLOGY)
COMPLETE_SURVEY = Survey(plateau_limit=None, outlier_share=0)
MINIMAL_MODEL = {"flux_limit": None, "evolution": "none", "outliers": False}
SMALL_CATALOG = simulate_catalog(20)


def fit_small_catalog(catalog=SMALL_CATALOG, **options):
    return gp.fit_relation(catalog, DISTANCES, **{"ess": 100, **MINIMAL_MODEL, **options})


def test_outliers_are_identified_and_barely_change_the_slope():
    catalog = simulate_catalog(240, survey=Survey(outlier_share=0))
    contaminated = replace(catalog, log_fa=catalog.log_fa + np.r_[3, -2.5, np.zeros(238)])
    clean_slope = gp.fit_relation(catalog, DISTANCES, dim=3, ess=300).estimates["a"]
    fit = gp.fit_relation(contaminated, DISTANCES, dim=3, ess=300)
    assert fit.outliers[:2] == ["SIM00000", "SIM00001"]
    assert len(fit.outliers) < 8
    assert abs(fit.estimates["a"].value - clean_slope.value) < clean_slope.err


@pytest.mark.parametrize("burst_count", [8, 12, 30])
def test_small_sample_gives_wide_intervals(burst_count):
    catalog = simulate_catalog(burst_count, seed=burst_count)
    slope = gp.fit_relation(catalog, DISTANCES, dim=3, ess=300).estimates["a"]
    assert slope.err > 0.1
    assert abs(slope.value - Plane.a) < 3 * slope.err


def test_published_likelihood_flattens_the_slope_and_the_default_does_not():
    catalog = simulate_catalog(
        6000,
        Plane(a=-1.1, b=0, c0=51.2, sigma_int=0.3),
        replace(COMPLETE_SURVEY, error=0.25, ta_fa_corr=0),
    )
    default_fit = gp.fit_relation(catalog, DISTANCES, ess=200, **MINIMAL_MODEL)
    published_fit = gp.fit_relation(catalog, DISTANCES, ess=200, published=True)
    assert default_fit.estimates["a"].value == pytest.approx(-1.1, abs=0.025)
    assert published_fit.estimates["a"].value > -1.05


def test_common_distance_error_does_not_average_down():
    offsets_mag = np.random.default_rng(0).normal(0, 0.25, (4, 500, 1))
    distances = replace(DISTANCES, curves=DISTANCES.curves + offsets_mag)
    catalog = simulate_catalog(6000, survey=COMPLETE_SURVEY)
    fit = gp.fit_relation(catalog, distances, dim=3, ess=500, **MINIMAL_MODEL)
    central_response = (
        fit.draws["c0"]
        + fit.draws["a"] * fit.bursts["log_t_rest"].mean()
        + fit.draws["b"] * fit.bursts["log_lpeak"].mean()
    )
    assert central_response.std() == pytest.approx((1 - Plane.b) * 0.4 * 0.25, rel=0.15)


def test_amati_relation_recovers_simulated_coefficients():
    catalog = simulate_catalog(100)
    rng = np.random.default_rng(0)
    log_ep_rest = rng.normal(2.7, 0.4, 100)
    eiso = 10 ** rng.normal(50.2 + 1.1 * log_ep_rest, 0.1)
    area_cm2 = 4 * np.pi * COSMOLOGY.luminosity_distance(catalog.redshift).cgs.value ** 2
    fluence = eiso * (1 + catalog.redshift) / area_cm2
    catalog = replace(catalog, ep_rest=10**log_ep_rest, bolometric_fluence=fluence)
    estimates = fit_small_catalog(catalog, relation="amati").estimates
    assert estimates["a"].value == pytest.approx(1.1, abs=0.08)
    assert estimates["c0"].value == pytest.approx(50.2, abs=0.25)


def test_custom_relation_recovers_its_slope():
    catalog = simulate_catalog(200, Plane(a=0, b=0, c0=47.5, sigma_int=0.2), COMPLETE_SURVEY)
    log_lag_rest = np.random.default_rng(0).normal(size=200)
    table = replace(catalog, log_fa=catalog.log_fa + 0.6 * log_lag_rest).to_table()
    table["log_lag"] = log_lag_rest + np.log10(1 + catalog.redshift)
    lag = Variable(
        name="log_lag_rest",
        symbol="t",
        needs=("log_lag",),
        measure=lambda bursts: Measurement(bursts["log_lag"], 0.0, -log_stretch(bursts)),
    )
    relation = Relation(name="lag", response=LOG_LA, predictors={"s": lag})
    fit = gp.fit_relation(table, DISTANCES, relation=relation, ess=300)
    assert fit.estimates["s"].value == pytest.approx(0.6, abs=0.06)
    assert fit.to_table()["s_lo95"][0] < 0.62


def test_every_excluded_burst_is_counted():
    catalog = simulate_catalog(60)
    catalog = replace(
        catalog, t90=np.r_[1, np.nan, catalog.t90[2:]], status=["ok"] * 59 + ["no_plateau"]
    )
    distances = Distances.from_cosmology(COSMOLOGY, z_max=3)
    sample = gp.fit_relation(catalog, distances, cuts=Cuts(z_min=0.1), ess=200).sample
    assert list(sample.left_out.items())[:2] == [("not ok", 1), ("short", 1)]
    assert len(sample) == np.sum(catalog.redshift[1:59] < 3)
    assert len(sample) + sum(sample.left_out.values()) == 60


def test_burst_in_a_file_is_excluded_by_one_name(tmp_path):
    path = tmp_path / "catalog.ecsv"
    SMALL_CATALOG.to_table().write(path)
    sample = fit_small_catalog(path, cuts=Cuts(exclude="sim00003")).sample
    assert len(sample) == 19
    assert sample.excluded_names == {"excluded": ("SIM00003",)}


def test_figure_of_absorbed_fluxes_is_labelled():
    catalog = replace(SMALL_CATALOG, flux_kind="observed")
    fit = fit_small_catalog(catalog, cuts=Cuts(absorbed=True))
    assert "absorbed" in plot_relation(fit).get_suptitle()


def test_equal_generators_give_equal_fits():
    rows = [fit_small_catalog(seed=np.random.default_rng(1)).to_row() for _ in range(2)]
    assert rows[0]["a"] == rows[1]["a"]


def test_seed_none_gives_different_fits():
    rows = [fit_small_catalog(seed=None).to_row() for _ in range(2)]
    assert abs(rows[0]["a"] - rows[1]["a"]) > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cuts": {"z_min": 1}}, "cuts must be a Cuts, got a dict"),
        ({"cuts": {}}, "cuts must be a Cuts, got a dict"),
        ({"dim": "3"}, "`dim` must be one of 2, 3, got '3'"),
        ({"dim": 4}, "`dim` must be one of 2, 3, got 4"),
        ({"dim": 2, "relation": "amati"}, "`dim` and `relation` cannot be given together"),
        ({"relation": "yonetoku"}, "`relation` must be one of 2d, 3d, amati"),
        ({"relation": 3}, "`relation` must be one of"),
        ({"evolution": False}, "`evolution` must be one of flexible"),
        ({"outliers": "no"}, "outliers must be True or False"),
        ({"published": "no"}, "published must be True or False"),
        ({"ess": -1}, "ess must be at least 1, got -1"),
        ({"ess": "100"}, "ess must be an integer"),
        ({"seed": "1"}, "`seed` must be an integer"),
        (
            {"published": True, "relation": replace(DAINOTTI_2D, predictors={"s": LOG_T_REST})},
            "published applies only to the Dainotti relations",
        ),
    ],
)
def test_fit_relation_rejects_an_invalid_argument(options, message):
    with pytest.raises(gp.InputError, match=message):
        fit_small_catalog(**options)


@pytest.mark.parametrize(
    "columns",
    [
        {"log_fa_err": 0, "log_ta_err": 0},
        {"ta_fa_corr": 1},
        {"redshift": [1, 2] * 10},
        {"log_ta": 3 + 2 * np.log10(1 + SMALL_CATALOG.redshift)},
    ],
    ids=["no_errors", "singular_covariance", "two_redshifts", "collinear_predictors"],
)
def test_degenerate_sample_gives_finite_estimates(columns):
    fit = fit_small_catalog(replace(SMALL_CATALOG, **columns), evolution="flexible")
    assert np.isfinite(list(fit.estimates.values())).all()


def test_fit_can_be_pickled():
    fit = fit_small_catalog(cuts=Cuts(exclude="SIM00003"))
    restored = pickle.loads(pickle.dumps(fit))
    assert restored.relation is DAINOTTI_2D
    assert restored.estimates == fit.estimates
    assert restored.sample.excluded_names == fit.sample.excluded_names


def test_row_holds_the_status_as_a_plain_string():
    assert type(fit_small_catalog().to_row()["status"]) is str
