import pickle
from dataclasses import dataclass

import numpy as np
import pytest
from astropy.table import Table

import grbplateau as gp
from grbplateau.core.catalog import MISSING_VALUES
from grbplateau.core.fit_status import Ending, FitStatus
from grbplateau.core.selection import evaluate_condition
from grbplateau.io import build_catalog_from_fits, join_bursts
from grbplateau.io.writers.tables import encode_table


@dataclass
class StubFit:
    row: dict

    def to_row(self):
        return self.row


def make_fit(name, **changes):
    row = {
        "name": name,
        "status": FitStatus.OK,
        "log_ta": 3.7,
        "log_ta_err": 0.1,
        "log_fa": -11.0,
        "log_fa_err": 0.05,
        "alpha": 1.3,
        "ta_fa_corr": -0.8,
        "flux_unit": "erg/cm2/s",
        "ending": Ending.DECAY,
        "ta_in_gap": False,
        "n_flares": 0,
        "platinum": True,
        "platinum_reason": "",
    }
    return StubFit(row | changes)


def write_and_read(fits):
    table = Table([fit.to_row() for fit in fits], meta={"format_version": 1})
    return gp.read_catalog(encode_table(table))


def assert_same_fields(catalog, expected):
    for name in ("name", *MISSING_VALUES):
        np.testing.assert_array_equal(catalog[name], expected[name], err_msg=name)


@pytest.fixture
def fits():
    return [
        make_fit("GRB200101A"),
        make_fit("GRB200102A", log_ta=12.0, alpha=2.5, ta_in_gap=True),
        make_fit("GRB200103A", log_fa=-1.0, flux_unit="count/s", n_flares=2, platinum=False),
        make_fit(
            "GRB200104A",
            status=FitStatus.NO_PLATEAU,
            ending=Ending.UNDETERMINED,
            flux_unit="",
            log_ta=np.nan,
            log_ta_err=np.inf,
            ta_fa_corr=np.nan,
        ),
    ]


def test_catalog_from_fits_equals_catalog_from_their_table(fits):
    catalog = build_catalog_from_fits(fits)
    expected = write_and_read(fits)
    assert_same_fields(catalog, expected)
    assert catalog.notes == expected.notes
    assert catalog.log_fa.tolist() == [-11, -11, -1, -11]


def test_out_of_range_value_is_missing_with_note(fits):
    catalog = build_catalog_from_fits(fits)
    assert np.isnan(catalog.log_ta).tolist() == [False, True, False, True]
    (note,) = catalog.notes
    assert "log_ta" in note
    assert "GRB200102A" in note


@pytest.mark.parametrize(
    ("condition", "expected_names"),
    [
        ("alpha>2", ["GRB200102A"]),
        ("ta_in_gap=true", ["GRB200102A"]),
        ("n_flares>0", ["GRB200103A"]),
        ("status=no_plateau", ["GRB200104A"]),
    ],
)
def test_conditions_apply_to_every_column_of_fits(fits, condition, expected_names):
    catalog = build_catalog_from_fits(fits)
    assert catalog.name[evaluate_condition(catalog, condition)].tolist() == expected_names


def test_column_that_one_fit_lacks_is_nan():
    catalog = build_catalog_from_fits([make_fit("a"), make_fit("b", t_rise=50.0)], label="mixed")
    assert catalog.label == "mixed"
    assert np.isnan(catalog["t_rise"][0])
    assert catalog["t_rise"][1] == 50


def test_build_catalog_from_fits_joins_no_default_burst_table():
    catalog = build_catalog_from_fits([make_fit("GRB060729", source="swift-archive")])
    assert np.isnan(catalog.redshift[0])


@pytest.mark.usefixtures("mirror")
def test_read_catalog_joins_default_burst_table_to_single_fit():
    catalog = gp.read_catalog(make_fit("GRB060729", source="swift-archive"))
    assert catalog.redshift.tolist() == pytest.approx([0.54], abs=0.01)


@pytest.mark.parametrize("container", [list, tuple, iter])
def test_read_catalog_accepts_iterable_of_fits(fits, container):
    assert_same_fields(gp.read_catalog(container(fits)), build_catalog_from_fits(fits))


def test_catalog_from_fits_can_be_pickled(fits):
    catalog = build_catalog_from_fits(fits)
    assert_same_fields(pickle.loads(pickle.dumps(catalog)), catalog)


def test_identical_fits_of_one_burst_are_merged():
    assert len(build_catalog_from_fits([make_fit("060729"), make_fit("GRB060729A")])) == 1


def test_conflicting_fits_of_one_burst_are_rejected():
    with pytest.raises(gp.InputError, match="conflicting log_ta"):
        build_catalog_from_fits([make_fit("060729"), make_fit("GRB060729A", log_ta=5.0)])


@pytest.mark.parametrize("argument", [[], 3, ["GRB060729"], [StubFit({"a": 1.0})]])
def test_build_catalog_from_fits_rejects_other_objects(argument):
    with pytest.raises(gp.InputError, match=r"^fits must"):
        build_catalog_from_fits(argument)


def test_join_clears_platinum_of_short_burst():
    plateaus = build_catalog_from_fits([make_fit(name) for name in ("short", "long", "unlisted")])
    catalog = join_bursts(plateaus, gp.Catalog(name=["short", "long"], t90=[2.0, 2.1]))
    assert catalog.platinum.tolist() == [False, True, True]
    assert catalog["platinum_reason"].tolist() == ["short burst", "", ""]


@pytest.mark.parametrize("columns", ["redshift=zbest", {"redshift": "zbest"}])
def test_column_choices_may_be_text_or_mapping(columns):
    table = {"name": ["GRB200101A"], "z": [1.0], "zbest": [2.0]}
    assert gp.read_catalog(table, columns=columns).redshift.tolist() == [2]
    joined = gp.read_catalog(make_fit("GRB200101A"), bursts=table, burst_columns=columns)
    assert joined.redshift.tolist() == [2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"source": 3}, "^source must be"),
        ({"source": None}, "^source must be"),
        ({"source": []}, "^source must be"),
        ({"bursts": 3}, "^`bursts` must be"),
        ({"bursts": [3]}, "^`bursts` must be"),
        ({"columns": 3}, "^`columns` must be"),
        ({"columns": "redshift=z"}, "^`columns` is for your own tables"),
        ({"burst_columns": "zbest"}, "^`burst_columns` must be"),
    ],
)
def test_read_catalog_rejects_invalid_argument(fits, arguments, message):
    with pytest.raises(gp.InputError, match=message):
        gp.read_catalog(**({"source": fits} | arguments))
