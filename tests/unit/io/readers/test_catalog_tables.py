import numpy as np
import pytest
from astropy.table import Table
from scipy.integrate import quad

import grbplateau as gp
from grbplateau.core.burst_names import get_burst_key
from grbplateau.core.spectra import compute_mean_photon_energy
from grbplateau.io.writers.machine_readable import encode_machine_readable_table
from grbplateau.io.writers.tables import encode_table
from grbplateau.simulation import simulate_catalog

PLATEAU_CSV = b"""name,log_ta,log_ta_lo,log_ta_hi,log_fa,log_fa_err,z
060729,5,4.9,5.3,-11,0.1,0.9
070110,4,3.9,4.1,-10,0.2,
"""
REGIMES = ["xray", "optical", "other", "unknown"]
RESULT_SUFFIXES = [".ecsv", ".csv", ".fits", ".mrt"]
ERG_PER_KEV = 1.602176634e-9


def encode_plateau_table(suffix, **label_columns):
    table = Table(
        {
            "name": ["GRB060729", "GRB061121", "GRB070110", "GRB070306"],
            "log_ta": [4.9, 3.5, 4.3, 4.8],
            "log_fa": [-10.9, -10.1, -11.2, -11.3],
            **label_columns,
        }
    )
    if suffix == ".mrt":
        return encode_machine_readable_table(table, "Plateaus")
    return encode_table(table, suffix)


def test_names_keep_leading_zeros():
    assert gp.read_catalog(PLATEAU_CSV).name.tolist() == ["060729", "070110"]


def test_asymmetric_errors_are_averaged():
    assert gp.read_catalog(PLATEAU_CSV).log_ta_err == pytest.approx([0.2, 0.1])


def test_empty_cell_is_nan():
    np.testing.assert_array_equal(gp.read_catalog(PLATEAU_CSV).redshift, [0.9, np.nan])


@pytest.mark.parametrize("name", ["060729*", "GRB~060729", "060729$^{a}$", "60729.0"])
def test_typeset_name_matches_its_burst(name):
    assert get_burst_key(name) == "060729A"


def test_join_matches_spellings_and_reports_conflicts():
    burst_csv = b"GRB;Redshift;Gamma\nGRB 070110A;2,35;2\nGRB060729;0,54;-99\n"
    catalog = gp.read_catalog(PLATEAU_CSV, bursts=burst_csv)
    assert catalog.redshift.tolist() == [0.54, 2.35]
    np.testing.assert_array_equal(catalog.photon_index, [np.nan, 2])
    assert any("0.54" in note and "0.9" in note for note in catalog.notes)


def test_consistent_duplicate_rows_are_merged():
    assert len(gp.read_catalog(b"name,z\nGRB060729,0.54\n060729A,0.54\n")) == 1


def test_conflicting_duplicate_rows_are_rejected():
    with pytest.raises(gp.InputError, match="conflicting redshift"):
        gp.read_catalog(b"name,z\nGRB060729,0.54\n060729A,1.54\n")


@pytest.mark.parametrize("suffix", [".ecsv", ".csv", ".fits"])
def test_catalog_survives_write_and_read(suffix):
    catalog = simulate_catalog(5)
    restored = gp.read_catalog(encode_table(catalog.to_table(), suffix))
    assert np.isfinite(restored.log_ta).all()
    np.testing.assert_equal(restored.get_columns(), catalog.get_columns())


def test_list_of_fits_is_read_as_catalog(make_curve):
    fits = [gp.fit_plateau(make_curve(name), method="least-squares") for name in "ab"]
    assert gp.read_catalog(fits).log_ta.tolist() == [fit.log_ta.value for fit in fits]


@pytest.mark.parametrize("photon_index", [0.5, 1.0, 2.0, 2.7])
def test_mean_photon_energy_matches_quadrature(photon_index):
    energy_flux, _ = quad(lambda energy: energy ** (1 - photon_index), 15, 150)
    photon_flux, _ = quad(lambda energy: energy**-photon_index, 15, 150)
    mean_energy_kev = compute_mean_photon_energy(np.array(photon_index)) / ERG_PER_KEV
    assert mean_energy_kev == pytest.approx(energy_flux / photon_flux)


def test_negative_prompt_photon_indices_are_rejected():
    with pytest.raises(gp.InputError, match="must be positive"):
        gp.read_catalog(b"name,z,Gamma_BAT\na,1,-1.6\nb,2,-1.9\nc,3,0.1\n")


def test_energy_indices_get_a_note():
    assert "add 1" in gp.read_catalog(b"name,z,photon_index\na,1,0.9\nb,2,1.1\n").notes[0]


def test_minority_of_nonpositive_photon_indices_is_missing():
    catalog = gp.read_catalog(b"GRB,z,Gamma\na,1,2\nb,1,-1\nc,1,2.1\nd,1,0\ne,1,2\n")
    np.testing.assert_array_equal(catalog.photon_index, [2, np.nan, 2.1, np.nan, 2])
    assert "2 values of photon_index" in catalog.notes[0]


@pytest.mark.parametrize("suffix", RESULT_SUFFIXES)
def test_regime_column_is_read(suffix):
    assert gp.read_catalog(encode_plateau_table(suffix, regime=REGIMES)).regime.tolist() == REGIMES


@pytest.mark.parametrize("suffix", RESULT_SUFFIXES)
def test_table_without_regime_is_xray(suffix):
    assert gp.read_catalog(encode_plateau_table(suffix)).regime.tolist() == ["xray"] * 4


def test_regime_survives_join():
    content = encode_plateau_table(".ecsv", regime=REGIMES)
    catalog = gp.read_catalog(content, bursts=b"name,z\nGRB061121,1.314\nGRB070110,2.35\n")
    assert catalog.regime.tolist() == REGIMES


def test_regime_ignores_case_and_hyphen_and_defaults_to_xray():
    content = encode_plateau_table(".csv", Regime=["X-ray", "Optical", "", "NA"])
    assert gp.read_catalog(content).regime.tolist() == ["xray", "optical", "xray", "xray"]


def test_misspelled_regime_is_rejected():
    content = encode_plateau_table(".csv", regime=["xray", "optcal", "xray", "xray"])
    with pytest.raises(gp.InputError, match=r"regime must be one of xray, optical, .*'optcal'"):
        gp.read_catalog(content)


def test_cooling_regime_column_is_unused():
    catalog = gp.read_catalog(b"name,z,regime\na,1,slow\nb,2,fast\n")
    assert catalog.regime.tolist() == ["xray", "xray"]
    assert catalog.notes == ("columns not used: regime",)


@pytest.mark.parametrize("suffix", RESULT_SUFFIXES)
@pytest.mark.parametrize(
    "bandpasses",
    [["0.3-10 keV", "R", "", "B"], ["8.5", "4.8e14", "6500", "R"], ["", "", "", ""]],
    ids=["names", "numbers", "empty"],
)
def test_bandpass_column_is_kept_as_text_and_changes_nothing_else(suffix, bandpasses):
    columns = gp.read_catalog(encode_plateau_table(suffix, bandpass=bandpasses)).get_columns()
    assert columns.pop("bandpass").tolist() == bandpasses
    np.testing.assert_equal(columns, gp.read_catalog(encode_plateau_table(suffix)).get_columns())
