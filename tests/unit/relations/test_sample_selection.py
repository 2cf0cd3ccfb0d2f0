from dataclasses import replace

import numpy as np
import pytest

import grbplateau as gp
from grbplateau.core.rest_frame import MissingInput
from grbplateau.relations import Cuts
from grbplateau.relations.declarations import AMATI, DAINOTTI_2D, LOG_EP_REST, LOG_T_REST
from grbplateau.relations.sample_selection import ExclusionReason, apply_cuts, select_subsample
from grbplateau.simulation import simulate_catalog

TABLE = b"""name,z,photon_index,log_ta,log_ta_err,log_fa,log_fa_err,t90,burst_class,alpha,team
060101,1,2,3,0.1,-11,0.1,30,XRF,1.1,red
060102,2,2,3,0.1,-11,0.1,1,,1.5,blue
060103,3,2,3,0.1,-11,0.1,100,SEE/XRR,,red
060104,4,2,3,0.1,-11,0.1,,"XRR/SNe-GRB, A",2.5,red
060105,5,2,3,0.1,-11,0.1,8,S-KNe,0.9,
"""


def select_row_numbers(**cuts):
    """Apply cuts to TABLE, in which each burst's redshift is its row number."""
    selected, _ = apply_cuts(gp.read_catalog(TABLE), DAINOTTI_2D, Cuts(**cuts))
    return selected.redshift.tolist()


@pytest.mark.parametrize(
    ("cuts", "expected"),
    [
        ({}, [1, 4]),
        ({"short": True, "long": False}, [2, 3, 5]),
        ({"short": True, "only": "GRB060102A, 60105"}, [2, 5]),
        ({"short": True, "classes": ("xrf", "SNe-GRB")}, [1, 4]),
        ({"short": True, "where": "alpha != 1.1"}, [2, 4, 5]),
        ({"short": True, "where": ("team=red", "redshift>=3")}, [3, 4]),
        ({"short": True, "z_min": 2, "z_max": 4}, [2, 3]),
        ({"exclude": "GRB 060101"}, [4]),
        ({"short": True, "exclude": "060101,060102"}, [3, 4, 5]),
        ({"short": True, "exclude": np.array(["060101", "060102"])}, [3, 4, 5]),
    ],
)
def test_apply_cuts_selects_the_expected_bursts(cuts, expected):
    assert select_row_numbers(**cuts) == expected


@pytest.mark.parametrize(
    ("cuts", "message"),
    [
        ({"only": "060109"}, "060109: no such burst"),
        ({"exclude": ["060109"]}, "no burst 060109 to exclude"),
        ({"classes": "XRFF"}, "the classes are"),
        ({"where": "beta<2"}, "no column 'beta'"),
        ({"where": "alpha<two"}, "not a number"),
        ({"where": "team<red"}, "only = and !="),
        ({"where": "alpha"}, "not of the form"),
        ({"platinum": True}, "`only` platinum"),
    ],
)
def test_apply_cuts_rejects_an_inapplicable_cut(cuts, message):
    with pytest.raises(gp.InputError, match=message):
        select_row_numbers(**cuts)


@pytest.mark.parametrize(
    "text", ["GRB 060101\r\n060104\r\n\r\n", "GRB,note\n060101,x\n060104,y\nGRB990101,z\n"]
)
def test_only_reads_names_from_a_file(text, tmp_path):
    path = tmp_path / "list.txt"
    path.write_text(text, encoding="utf-8-sig")
    assert select_row_numbers(short=True, only=path) == [1, 4]


def test_only_platinum_selects_the_published_sample(mirror):
    cuts = Cuts(only="platinum", short=True)
    selected, _ = apply_cuts(gp.read_catalog("narendra"), DAINOTTI_2D, cuts)
    assert len(selected) == 50


def test_only_selects_a_light_curve_by_an_abbreviated_name(mirror):
    curves = gp.read_lightcurves("swift-545", only="60729")
    assert [curve.name for curve in curves] == ["GRB060729"]


@pytest.mark.parametrize(
    "relation",
    [DAINOTTI_2D, replace(AMATI, predictors={"a": LOG_T_REST, "b": LOG_EP_REST})],
    ids=["needs_flux", "needs_time"],
)
def test_plateau_relation_excludes_bursts_that_are_not_xray(relation):
    catalog = replace(
        simulate_catalog(3),
        regime=["xray", "optical", "unknown"],
        bolometric_fluence=1e-5,
        ep_rest=300,
    )
    _, excluded_names = apply_cuts(catalog, relation, Cuts())
    assert excluded_names == {MissingInput.XRAY_BANDPASS: ("SIM00001", "SIM00002")}


def test_prompt_relation_ignores_the_afterglow_regime():
    catalog = replace(simulate_catalog(3), regime="optical", bolometric_fluence=1e-5, ep_rest=300)
    selected, _ = apply_cuts(catalog, AMATI, Cuts())
    assert len(selected) == 3


def test_each_burst_is_counted_under_its_first_reason():
    # Burst i fails criterion i and every later one.
    criteria = [
        ("excluded", "excluded", True),
        ("not ok", "status", "no_plateau"),
        ("ending in a drop", "ending", "drop"),
        ("not in an X-ray band", "regime", "optical"),
        ("with no redshift", "redshift", np.nan),
        ("with no photon_index", "photon_index", np.nan),
        ("with no log_fa", "log_fa", np.nan),
        ("not in erg/cm2/s", "flux_unit", "count/s"),
        ("absorbed, with no absorption_factor", "flux_kind", "observed"),
        ("short", "t90", 1.0),
        ("short with extended emission or a kilonova", "burst_class", "SEE"),
    ]
    catalog = simulate_catalog(len(criteria))
    expected = {}
    for index, (reason, column, value) in enumerate(criteria):
        values = np.where(np.arange(len(catalog)) <= index, value, catalog[column])
        catalog = replace(catalog, **{column: values})
        expected[reason] = (catalog.name[index],)
    _, excluded_names = apply_cuts(catalog, DAINOTTI_2D, Cuts())
    assert excluded_names == expected


def test_exclusion_reasons_are_enum_members():
    _, excluded_names = apply_cuts(gp.read_catalog(TABLE), DAINOTTI_2D, Cuts())
    assert [type(reason) for reason in excluded_names] == [ExclusionReason, ExclusionReason]


@pytest.mark.parametrize(
    ("choice", "expected"),
    [("redshift>1&alpha<2", [2]), ("XRR", [3]), ("060101,060105", [1])],
)
def test_select_subsample_accepts_conditions_classes_and_names(choice, expected):
    catalog = gp.read_catalog(TABLE)
    subset = catalog[:3]
    assert (
        subset.redshift[select_subsample(subset, choice, parent_catalog=catalog)].tolist()
        == expected
    )
