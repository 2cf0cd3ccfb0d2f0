import numpy as np
import pytest

import grbplateau as gp


@pytest.fixture
def catalog():
    return gp.Catalog(
        name=["GRB060729", "070306", "x"],
        redshift=[0.5, 1.5, 2.5],
        extra_columns={"n": np.arange(3)},
    )


@pytest.mark.parametrize(
    ("redshift", "cause"),
    [
        ([1, -1], "for b, redshift must be between 0.0001 and 25, got -1"),
        ([1, 2, 3], r"redshift must have the shape of name, \(2,\), got \(3,\)"),
        (["high", "low"], "redshift is invalid"),
    ],
)
def test_catalog_rejects_invalid_column(redshift, cause):
    with pytest.raises(gp.InputError, match=cause):
        gp.Catalog(name=["a", "b"], redshift=redshift)


@pytest.mark.parametrize(
    ("key", "redshifts"),
    [
        (-1, [2.5]),
        (slice(2), [0.5, 1.5]),
        ("GRB 070306", [1.5]),
        (["x", "060729A"], [2.5, 0.5]),
        (np.array([True, False, True]), [0.5, 2.5]),
        ([], []),
    ],
)
def test_indexing_selects_bursts(catalog, key, redshifts):
    assert catalog[key]["redshift"].tolist() == redshifts


def test_selection_applies_to_extra_columns(catalog):
    assert catalog[catalog["redshift"] > 1]["n"].tolist() == [1, 2]


def test_membership_accepts_any_spelling(catalog):
    assert "060729" in catalog


def test_iteration_yields_each_burst(catalog):
    assert [burst.name[0] for burst in catalog] == ["GRB060729", "070306", "x"]


def test_unknown_key_raises_key_error(catalog):
    with pytest.raises(KeyError, match="no column or burst 'z'"):
        catalog["z"]
