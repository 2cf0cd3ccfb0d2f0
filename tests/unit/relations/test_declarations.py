import pickle
from dataclasses import replace

import numpy as np
import pytest
from astropy.cosmology import Planck18

import grbplateau as gp
from grbplateau.core.rest_frame import compute_plateau_conversion
from grbplateau.distances.geometry import log_area
from grbplateau.relations.declarations import (
    AMATI,
    DAINOTTI_2D,
    DAINOTTI_3D,
    LOG_LA,
    choose_relation,
    in_dex,
    log_stretch,
)
from grbplateau.relations.sample import make_sample

BURST = gp.Catalog(
    name=["a"],
    redshift=3,
    photon_index=2.5,
    log_ta=4,
    log_ta_err=0.1,
    log_fa=-11,
    log_fa_err=0.02,
    peak_flux=1e-7,
    prompt_photon_index=1,
)


def test_variables_of_the_3d_relation_match_their_definitions():
    area_cm2 = 4 * np.pi * Planck18.luminosity_distance(3).cgs.value ** 2
    log_values = make_sample(BURST, DAINOTTI_3D).to_rest_frame(
        log_area(Planck18.distmod([3]).value)
    )
    expected = [area_cm2 * 1e-11 * 2, 2500, area_cm2 * 1e-7 / 4]
    assert 10 ** log_values.ravel() == pytest.approx(expected)


def test_luminosity_error_includes_the_rounding_of_the_photon_index():
    expected = np.hypot(0.02, 0.1 / np.sqrt(12) * np.log10(4))
    assert LOG_LA.measure(BURST).error == pytest.approx([expected])


def test_luminosity_error_is_that_of_the_shared_conversion():
    burst = replace(
        BURST,
        photon_index_err=0.1,
        flux_kind="observed",
        absorption_factor=2,
        absorption_factor_err=0.3,
    )
    expected = np.hypot(0.02, compute_plateau_conversion(burst).error)
    assert LOG_LA.measure(burst).error == pytest.approx(expected)


def test_built_in_variable_has_a_latex_symbol_and_unit():
    assert (LOG_LA.symbol, LOG_LA.unit) == ("L_a", "erg s$^{-1}$")


def test_in_dex_propagates_errors_and_takes_nan_as_zero():
    log_values, errors = in_dex([100, 10], [np.log(10), np.nan])
    assert log_values == pytest.approx([2, 1])
    assert errors == pytest.approx([0.01, 0])


def test_log_stretch_is_the_log_time_dilation():
    assert log_stretch(BURST) == pytest.approx([np.log10(4)])


@pytest.mark.parametrize("relation", [DAINOTTI_2D, DAINOTTI_3D, AMATI])
def test_built_in_relation_keeps_its_identity_when_pickled(relation):
    assert pickle.loads(pickle.dumps(relation)) is relation


def test_custom_relation_with_a_built_in_name_is_pickled_by_value():
    relation = replace(DAINOTTI_2D, covariance=None)
    restored = pickle.loads(pickle.dumps(relation))
    assert restored != DAINOTTI_2D
    assert {restored} == {relation}


def test_variable_accepts_one_column_name():
    assert replace(LOG_LA, needs="t90").needs == ("t90",)


@pytest.mark.parametrize(
    ("declaration", "changes", "message"),
    [
        (LOG_LA, {"measure": "t90"}, "measure must be a function"),
        (DAINOTTI_2D, {"response": "log_la"}, "response must be a Variable"),
        (DAINOTTI_2D, {"predictors": [LOG_LA]}, "predictors must map slope names"),
        (DAINOTTI_2D, {"predictors": {}}, "predictors must map slope names"),
        (DAINOTTI_2D, {"predictors": {"a": "t90"}}, r"predictors\['a'\] must be a Variable"),
    ],
)
def test_declarations_reject_an_invalid_argument(declaration, changes, message):
    with pytest.raises(gp.InputError, match=message):
        replace(declaration, **changes)


@pytest.mark.parametrize(
    ("relation", "dim", "expected"),
    [(None, None, None), (None, np.int64(3), DAINOTTI_3D), ("AMATI", None, AMATI)],
)
def test_choose_relation_resolves_names_and_dimensions(relation, dim, expected):
    assert choose_relation(relation, dim) is expected
