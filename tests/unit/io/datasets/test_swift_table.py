"""The data set ``swift``: its values, their agreement with other tables, and its join to fits."""

import numpy as np
import pytest
from astropy.table import Table

import grbplateau as gp
from grbplateau.core.burst_names import find_burst_indices, get_burst_key
from grbplateau.io.datasets import bat_catalog, swift_table, xrt_catalog

pytestmark = pytest.mark.usefixtures("mirror")


@pytest.fixture(scope="module")
def swift(mirror):
    return gp.read_catalog("swift")


def get_row(catalog, name):
    return catalog[name].to_table()[0]


def make_plateau_table(*intervals):
    """Tabulate fits of archive curves from (name, log_t_start, log_tb) tuples."""
    table = Table(rows=intervals, names=("name", "log_t_start", "log_tb"))
    table["log_ta"] = table["log_tb"] + 0.3
    table["source"] = "swift-archive"
    return table


def test_burst_has_catalog_values_and_sources(swift):
    row = get_row(swift, "060729A")
    assert row["name"] == "GRB060729"
    assert row["redshift"] == pytest.approx(0.54, rel=0.02)
    assert row["redshift_method"] == "spectroscopic"
    assert row["t90"] == pytest.approx(113, rel=0.02)
    assert row["peak_flux"] == pytest.approx(7.6e-8, rel=0.01, abs=0)
    assert row["redshift_source"] == "BAT catalogue"
    assert row["photon_index_source"] == "UKSSDC time average"


def test_xrt_errors_are_one_sigma(swift):
    # The catalogue gives 2 +0.14 -0.13.
    assert get_row(swift, "230414B")["photon_index_err"] == pytest.approx(0.087, abs=1e-3)


def test_bat_errors_are_one_sigma(swift):
    # The catalogue gives -0.785, between -1.017 and -0.537.
    error = get_row(swift, "220715B")["prompt_photon_index_err"]
    assert error == pytest.approx(0.24 / 1.645, abs=1e-3)


@pytest.mark.parametrize("name", ["191019A", "211211A", "180618A", "230506C", "140331A"])
def test_uncertain_redshift_is_missing(swift, name):
    assert np.isnan(get_row(swift, name)["redshift"])


@pytest.mark.parametrize(
    ("column", "min_count", "low", "high"),
    [("redshift", 480, 0, 10), ("fluence", 1000, 0, 1e-2), ("absorption_factor", 1000, 1, 10)],
)
def test_columns_hold_only_valid_fit_results(swift, column, min_count, low, high):
    values = swift[column][~np.isnan(swift[column])]
    assert len(values) >= min_count
    assert values.min() >= low
    assert values.max() < high


def test_empty_duplicate_row_does_not_replace_spectrum(swift):
    assert np.isfinite(get_row(swift, "230204B")["photon_index"])


def test_redshift_conflict_is_noted(swift):
    assert any("GRB060512: redshift 2.1 from BAT" in note for note in swift.notes)


@pytest.mark.parametrize(
    ("sample_name", "column", "max_offset_dex"),
    [("platinum", "peak_flux", 0.003), ("narendra", "photon_index", 0.02)],
)
def test_values_agree_with_published_sample(swift, sample_name, column, max_offset_dex):
    sample = gp.read_catalog(sample_name)
    indices = find_burst_indices(sample.name, swift.name)
    offsets_dex = np.log10(swift[column][indices] / sample[column])
    is_comparable = (indices >= 0) & np.isfinite(offsets_dex)
    assert is_comparable.mean() > 0.9
    assert abs(np.median(offsets_dex[is_comparable])) < max_offset_dex


def test_last_pinned_keys_match_the_catalogs():
    assert max(xrt_catalog.parse_entries()) == swift_table.LAST_PINNED_SPECTRUM_KEY
    assert max(bat_catalog.parse_peak_fluxes()) == swift_table.LAST_PINNED_PEAK_FLUX_KEY


def test_plateau_within_one_segment_takes_its_spectrum():
    segments = xrt_catalog.parse_entries()[get_burst_key("061121")].segments
    (expected,) = [
        segment for segment in segments if segment.log_t_start < 2.6 < segment.log_t_stop
    ]
    catalog = gp.read_catalog(make_plateau_table(("061121", 2.3, 3.1)))
    assert catalog.photon_index[0] == expected.photon_index
    assert catalog.photon_index_err[0] == expected.photon_index_err
    assert catalog.absorption_factor[0] == expected.absorption_factor
    assert catalog.photon_index_source[0] == "UKSSDC segment"


def test_plateau_across_segments_takes_time_average(swift):
    catalog = gp.read_catalog(make_plateau_table(("061121", 2.3, 5.5)))
    assert catalog.photon_index[0] == get_row(swift, "061121")["photon_index"]


def test_user_table_overrides_value_by_value(tmp_path):
    path = tmp_path / "user.csv"
    path.write_text("GRB,photon_index,t90\nGRB 061121,2.5,\n060729,,7\n")
    plateaus = make_plateau_table(("061121", 2.3, 3.1), ("060729", 2.7, 4.1))
    catalog = gp.read_catalog(plateaus, bursts=path)
    assert catalog.photon_index[0] == 2.5
    assert catalog.photon_index_err[0] == 0
    assert catalog.t90[1] == 7
    assert catalog.photon_index_source.tolist() == ["user", "UKSSDC segment"]
    assert catalog.t90_source.tolist() == ["BAT catalogue", "user"]
    assert catalog.absorption_factor_source[0] == "UKSSDC segment"
    assert catalog.redshift == pytest.approx([1.314, 0.54], abs=0.01)
