"""The readers on sample files from real sources. These tests need the data sets."""

import csv
import re
from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table

import grbplateau as gp
from grbplateau.core.burst_names import find_burst_indices, get_burst_key
from grbplateau.core.lightcurve import format_flux_unit
from grbplateau.distances import read_probe
from grbplateau.errors import InputError
from grbplateau.io import ReadOptions, UnreadableInput, read_burst_tables, read_inputs
from grbplateau.io.readers.windows import Window, read_windows

NAN = np.nan


def convert_ab_to_mjy(magnitude):
    return 10 ** (-0.4 * (magnitude - 16.4))


CURVE_OPTIONS = {
    "scaled_flux_no_unit.csv": {"flux_unit": "1e-12 erg/cm2/s"},
    "mjd.qdp": {"trigger": "61000.1"},
    "iso_times.txt": {
        "columns": {"time": "1", "band": "2", "mag": "3", "mag_err": "4"},
        "trigger": "2031-04-05T10:00:00",
    },
    "flux_remark_with_errors.tsv": {"flux_unit": "erg/cm2/s"},
}
# Each file's detection count, upper-limit count and other expected properties.
EXPECTED_CURVES = {
    "limit_with_token_upper_error.txt": (24, 1, {"last_time": 9e5}),
    "blank_detection_column.csv": (3, 1, {}),
    "mag_99.csv": (3, 1, {"last_flux": convert_ab_to_mjy(20.7)}),
    "mag_err_99.csv": (3, 0, {"note": "1 row left out"}),
    "flux_err_minus1.csv": (3, 0, {"note": "1 row left out"}),
    "limit_column_is_a_value.csv": (3, 2, {"limits": [2.0e-13, 1.1e-13]}),
    "limit_column_no_flag.csv": (3, 1, {"limits": [1.1e-13]}),
    "limit_with_infinite_error.csv": (3, 1, {"limits": [convert_ab_to_mjy(22.5)]}),
    "flux_with_zero_points.txt": (4, 0, {"unit": "mJy", "fluxes": [1.202, 0.832, 0.275, 0.100]}),
    "scaled_flux_no_unit.csv": (3, 0, {"first_flux": 41e-12}),
    "faint_rates.qdp": (2, 0, {"unit": "count/s", "last_time": 250, "note": "3 rows left out"}),
    "magnitude_named_by_band.tsv": (4, 0, {"unit": "mJy", "last_time": 259200}),
    "days_without_unit.csv": (4, 0, {"note": "ends at 3.2 s.*`time_unit`"}),
    "mjd.qdp": (3, 0, {"last_time": 69120}),
    "iso_times.txt": (3, 1, {"last_time": 4e5}),
    "flux_remark_with_errors.tsv": (3, 0, {"last_time": 2e4}),
    "pm_cell.csv": (2, 1, {"limits": [convert_ab_to_mjy(21.0)]}),
    "split_timezero.lc": (3, 0, {"last_time": 300.5}),
    "sigma_f_header.csv": (6, 0, {"first_flux": 4.92e-10}),
    "f_nu_header.csv": (6, 0, {"unit": "unknown"}),
    "percent_errors.csv": (6, 0, {"first_relative_error": 0.134}),
    "non_detection_word.csv": (1, 1, {}),
}
CURVE_ERROR_PATTERNS = {
    "several_frequencies.csv": r"2.4e17 \(2 rows\), 4.8e14 \(3 rows\), 6e9 \(1 row\)",
    "scaled_flux_no_unit.csv": "must be between.*`flux_unit`",
    "vega_zpsys.csv": "vega",
    "curves_in_array_cells.fits": "several values in a row",
    "false_row_count.xml": "has no error",
}
CATALOG_COLUMN_OPTIONS = {"redshift_with_letter.csv": {"redshift": "zc"}}
EXPECTED_CATALOGS = {
    "redshift_limit_flag.csv": {"redshift": [1.21, NAN, 0.64]},
    "mrt.txt": {"redshift": [1.21, NAN, NAN], "log_ta": [3.61, 4.10, 3.90]},
    "rest_frame_time.csv": {"log_ta": [3.601, 3.602]},
    "redshift_lower_bound.csv": {"redshift": [1.21, NAN, NAN, NAN, NAN, 0.64]},
    "redshift_with_remark.tsv": {"redshift": [1.21, NAN, 2.35]},
    "redshift_with_letter.csv": {"redshift": [1.21, 0.73, 2.3]},
    "braced_errors.tsv": {"redshift": [1.21, 3.3, 1.35]},
    "short_rows.tsv": {"redshift": [NAN, NAN, 2.35, NAN]},
    "inch_mark.tsv": {"redshift": [1.21, 2.35, 0.64]},
    "paired_errors_in_one_cell.csv": {
        "photon_index": [2.0, NAN, 1.9],
        "photon_index_err": [0.15, 0, 0.11],
    },
    "empty_twin_row.csv": {"redshift": [2.35, 1.21]},
    "t90_only.csv": {"t90": [41.2, 0.4]},
    "t90_by_instrument.txt": {"t90": [0.4, 41.2]},
    "trailing_bar.txt": {"redshift": [1.21, 2.35]},
    "signed_error_headers.csv": {"photon_index_err": [0.15, 0.11]},
    "repeated_error_header.tsv": {"log_ta": [4.30, 4.60], "log_ta_err": [0.05, 0.08]},
    "plain_tabular.tex": {"redshift": [1.21, 2.35]},
    "booktabs.tex": {"redshift": [1.21, 2.35]},
    "cp1252_plus_minus.csv": {"log_ta": [4.4], "log_ta_err": [0.1]},
}
EXPECTED_PROBE_SIGMAS = {
    "sn.csv": [0.15] * 8,
    "sn_final.csv": [0.15] * 8,
    "sn_cosmomc.txt": [0.15] * 8,
    "sn_total.cov.gz": [0.15] * 8,
    "hz_stat_sys.csv": [8.5, 8.5, 12.6, 18.0],
    "hz_sigma_header.csv": [19.6, 8, 62, 17, 17],
}
PROBE_ERROR_PATTERNS = {
    "sn_systematics_only.cov": "contradict",
    "sn_inverse.cov": "not its inverse",
    "sn_mu_is_apparent.csv": "apparent magnitudes",
    "hz_no_header.txt": "`columns` redshift=1,hubble=2,hubble_err=3",
}


@pytest.fixture
def formats_directory(samples):
    return samples / "formats"


@pytest.fixture
def edge_case_directory(samples):
    return samples / "formats/faults"


def read_expected_rows(directory):
    with (directory / "expected.csv").open() as file:
        return list(csv.DictReader(file))


def read_sample_probe(directory, file_name):
    if ".cov" in file_name:
        return read_probe(directory / "sn.csv", covariance=directory / file_name)
    return read_probe(directory / file_name)


def test_sample_files_give_expected_counts(formats_directory):
    expected_rows = [row for row in read_expected_rows(formats_directory) if row["curves"]]
    assert len(expected_rows) == 27
    for expected in expected_rows:
        file_name = expected["file"]
        options = ReadOptions(band=expected["band"] or None)
        curves = gp.read_lightcurves(formats_directory / file_name, options)
        summaries = [curve.summarize() for curve in curves]
        assert len(summaries) == int(expected["curves"]), file_name
        for key in ("detections", "limits"):
            assert sum(summary[key] for summary in summaries) == int(expected[key]), file_name
        if expected["first_time"]:
            first_time = float(expected["first_time"])
            assert summaries[0]["first_time"] == pytest.approx(first_time), file_name


def test_ogip_times_are_bin_centers_since_trigger(formats_directory):
    curve = gp.read_lightcurve(formats_directory / "grb_050416A_1chan_1s.lc")
    assert curve.time[0] == pytest.approx(0.532)
    assert curve.time_hi[0] == pytest.approx(1.032)
    assert "300 rows left out: at or before the trigger" in curve.notes


@pytest.mark.parametrize(("file_name", "row_count"), [("231118A.txt", 74), ("GRB070809.csv", 18)])
def test_bat_rows_are_not_afterglow(formats_directory, file_name, row_count):
    assert len(gp.read_lightcurve(formats_directory / file_name).select_afterglow()) == row_count


@pytest.mark.parametrize(
    ("file_name", "band", "unit", "regime"),
    [
        ("GRB251013C_curve.qdp", None, "count/s", "xray"),
        ("GRB070809_density.csv", None, "mJy", "xray"),
        ("ep.csv", None, "unknown", "unknown"),
        ("050525A_magAB_extcorr.txt", "CR", "mJy", "optical"),
        ("GRB080319B_NIR_1.txt", "K_s_", "uJy", "optical"),
    ],
)
def test_sample_file_has_unit_and_regime(formats_directory, file_name, band, unit, regime):
    summary = gp.read_lightcurve(formats_directory / file_name, band=band).summarize()
    assert summary["unit"] == unit
    assert summary["regime"] == regime


@pytest.mark.parametrize(
    ("file_name", "cause"),
    [("stacked_fig3.txt", "not a light curve"), ("050525A_magAB_extcorr.txt", "several bands.* V")],
)
def test_sample_file_is_rejected(formats_directory, file_name, cause):
    with pytest.raises(InputError, match=cause):
        gp.read_lightcurve(formats_directory / file_name)


def test_every_edge_case_file_is_tested(edge_case_directory):
    module_text = Path(__file__).read_text("utf-8")
    file_names = [row["file"] for row in read_expected_rows(edge_case_directory)]
    assert file_names
    assert [name for name in file_names if f'"{name}"' not in module_text] == []


@pytest.mark.parametrize("file_name", EXPECTED_CURVES)
def test_edge_case_curve_is_read(edge_case_directory, file_name):
    detection_count, limit_count, expected_properties = EXPECTED_CURVES[file_name]
    curve = gp.read_lightcurve(edge_case_directory / file_name, **CURVE_OPTIONS.get(file_name, {}))
    assert sum(~curve.upper_limit) == detection_count
    assert sum(curve.upper_limit) == limit_count
    numeric_properties = {
        "last_time": curve.time[-1],
        "first_flux": curve.flux[0],
        "last_flux": curve.flux[-1],
        "fluxes": curve.flux,
        "limits": curve.flux[curve.upper_limit],
        "first_relative_error": curve.flux_err_hi[0] / curve.flux[0],
    }
    for name, expected in expected_properties.items():
        if name == "unit":
            assert format_flux_unit(curve.unit) == expected
        elif name == "note":
            assert re.search(expected, "; ".join(curve.notes))
        else:
            np.testing.assert_allclose(numeric_properties[name], expected, rtol=3e-3, err_msg=name)


@pytest.mark.parametrize("file_name", CURVE_ERROR_PATTERNS)
def test_rejected_curve_does_not_stop_other_inputs(edge_case_directory, file_name):
    paths = [edge_case_directory / file_name, edge_case_directory / "mag_99.csv"]
    unreadable_input, curve = read_inputs(paths)
    assert re.search(CURVE_ERROR_PATTERNS[file_name], unreadable_input.reason)
    assert len(curve) == 4


def test_magnitudes_chosen_as_flux_are_rejected(edge_case_directory):
    path = edge_case_directory / "magnitude_named_by_band.tsv"
    with pytest.raises(InputError, match=r"must be between.*mag=NAME"):
        gp.read_lightcurve(path, columns={"flux": "m_R"})


def test_concatenated_bursts_are_split(edge_case_directory):
    curves = gp.read_lightcurves(edge_case_directory / "two_bursts_stacked.txt")
    assert [len(curve) for curve in curves] == [5, 5]


def test_separated_letter_is_part_of_burst_name(edge_case_directory):
    curve = gp.read_lightcurve(edge_case_directory / "GRB_080319_B.csv")
    for name in (curve.name, "GRB 080319 B", "GRB080319-B"):
        assert get_burst_key(name) == get_burst_key("080319B")
    assert get_burst_key("080319B") != get_burst_key("080319")


def test_rising_curve_has_no_plateau(edge_case_directory):
    curve = gp.read_lightcurve(edge_case_directory / "rising_curve.csv")
    assert gp.fit_plateau(curve, method="least-squares").status == "no_plateau"


def test_lcurve_times_follow_fits_keywords(edge_case_directory):
    curve = gp.read_lightcurve(edge_case_directory / "lcurveA.fits", trigger=16122.9)
    assert curve.time[0] == pytest.approx(0.0266977314837277 * 86400, abs=1e-3)
    np.testing.assert_allclose(curve.time_hi - curve.time_lo, 1, rtol=1e-4)


def test_mislabeled_bat_rows_are_identified_by_their_times(edge_case_directory):
    reference = gp.read_lightcurve(edge_case_directory / "analyser_060614.txt")
    is_bat = reference.instrument == "BAT"
    assert reference.time[is_bat].max() > 100
    redback_table = Table(
        {
            "Time [s]": reference.time,
            "Pos. time err [s]": reference.time_hi - reference.time,
            "Neg. time err [s]": reference.time_lo - reference.time,
            "Flux [erg cm^{-2} s^{-1}]": reference.flux,
            "flux_err": reference.flux_err_hi,
            "Instrument": ["xrtpcflux_incbad"] * len(reference),
        }
    )
    curve = gp.read_lightcurve(redback_table[np.argsort(~is_bat, kind="stable")])
    np.testing.assert_array_equal(curve.time[curve.instrument == "BAT"], reference.time[is_bat])


@pytest.mark.parametrize("save_mode", ["default", "header", "qdp", "qdphead"])
def test_swifttools_products_are_identified_and_joined(formats_directory, save_mode):
    results = read_inputs([formats_directory / "swifttools" / save_mode])
    unreadable_names = [result.name for result in results if isinstance(result, UnreadableInput)]
    assert unreadable_names == ["PCHR_incbad", "XRT_HR_PC"]
    curves = {
        result.name.replace(save_mode, ""): result
        for result in results
        if isinstance(result, gp.LightCurve)
    }
    counts_and_units = {
        name: (len(curve), sum(curve.upper_limit), format_flux_unit(curve.unit))
        for name, curve in curves.items()
    }
    assert counts_and_units == {
        "": (19, 1, "count/s"),
        "PCHard_incbad": (18, 0, "count/s"),
        "XRT_Density_PC_incbad": (18, 0, "Jy"),
        "_XRTBand": (26, 0, "erg/cm2/s"),
    }
    assert {curve.bandpass.regime for curve in curves.values()} == {"xray"}
    assert curves["_XRTBand"].flux_kind == "unabsorbed"
    assert sum(curves["_XRTBand"].instrument == "BAT") == 8


@pytest.mark.parametrize("file_name", EXPECTED_CATALOGS)
def test_edge_case_burst_table_is_read(edge_case_directory, file_name):
    columns = CATALOG_COLUMN_OPTIONS.get(file_name)
    catalog = read_burst_tables([edge_case_directory / file_name], columns)
    for column, expected in EXPECTED_CATALOGS[file_name].items():
        np.testing.assert_allclose(catalog[column], expected, atol=1e-3, err_msg=column)


def test_typo_makes_one_value_missing_and_names_its_burst(edge_case_directory):
    catalog = gp.read_catalog(edge_case_directory / "one_typo_in_log_ta.csv")
    assert catalog.name[np.isnan(catalog.log_ta)].tolist() == ["GRB050730"]
    assert "GRB050730" in catalog.notes[0]


def test_lorentz_factor_is_rejected_as_photon_index(edge_case_directory):
    with pytest.raises(InputError, match=r"photon_index must be between .*, got 418"):
        gp.read_catalog(edge_case_directory / "gamma_is_lorentz_factor.csv")


def test_nasa_swift_table_is_read(edge_case_directory):
    table = read_burst_tables([edge_case_directory / "nasa_swift_table.txt"])
    assert len(table) == 60
    assert table.name[0] == "240419A"
    expected_first_row = {
        "redshift": 5.178,
        "t90": 3,
        "prompt_photon_index": 1.71,
        "fluence": 8.4e-8,
        "fluence_err": 2.1e-8 / 1.645,
    }
    for column, expected in expected_first_row.items():
        np.testing.assert_allclose(table[column][0], expected, rtol=1e-3, err_msg=column)


@pytest.mark.parametrize(
    ("file_name", "columns"),
    [
        ("GRBlist_redshift_BAT.txt", ["redshift"]),
        ("summary_general.txt", ["t90"]),
        ("t1s_summary_pow_parameters.txt", ["peak_flux", "peak_flux_err"]),
        ("t100s_summary_pow_energy_fluence.txt", ["fluence", "fluence_err"]),
        ("XRT_most_detailed_data.csv", ["redshift"]),
    ],
)
def test_downloaded_public_table_agrees_with_data_set(mirror, file_name, columns):
    public_table = read_burst_tables([next(mirror.rglob(file_name))])
    data_set = read_burst_tables(["swift"])
    data_set_rows = find_burst_indices(public_table.name, data_set.name)
    is_matched = data_set_rows >= 0
    for column in columns:
        values = public_table[column][is_matched]
        expected = data_set[column][data_set_rows[is_matched]]
        is_comparable = np.isfinite(values) & np.isfinite(expected) & (expected != 0)
        assert is_comparable.sum() > 200
        ratios = values[is_comparable] / expected[is_comparable]
        assert np.median(ratios) == pytest.approx(1, abs=0.01)


@pytest.mark.usefixtures("mirror")
def test_narendra_catalog_has_all_bursts():
    catalog = gp.read_catalog("narendra")
    assert len(catalog) == 251
    assert np.isfinite(catalog.peak_flux).sum() == 246


@pytest.mark.usefixtures("mirror")
def test_platinum_catalog_notes_redshift_conflicts():
    assert [note[:6] for note in gp.read_catalog("platinum").notes] == ["060814", "070521"]


@pytest.mark.parametrize("file_name", EXPECTED_PROBE_SIGMAS)
def test_edge_case_probe_is_read(edge_case_directory, file_name):
    sigmas = np.sqrt(np.diag(read_sample_probe(edge_case_directory, file_name).covariance))
    np.testing.assert_allclose(sigmas, EXPECTED_PROBE_SIGMAS[file_name], rtol=0.015)


@pytest.mark.parametrize("file_name", PROBE_ERROR_PATTERNS)
def test_edge_case_probe_is_rejected(edge_case_directory, file_name):
    with pytest.raises(InputError, match=PROBE_ERROR_PATTERNS[file_name]):
        read_sample_probe(edge_case_directory, file_name)


def test_probe_columns_are_chosen_by_position(edge_case_directory):
    columns = {"redshift": "1", "hubble": "2", "hubble_err": "3"}
    probe = read_probe(edge_case_directory / "hz_no_header.txt", columns=columns)
    assert probe.values[[0, -1]].tolist() == [71, 190]


def test_window_in_kiloseconds_is_converted(edge_case_directory):
    (window,) = read_windows(edge_case_directory / "windows_in_ks.csv").values()
    assert window == Window(50.0, None, ((5000.0, 20000.0),))


def test_window_start_of_zero_overrides_default(edge_case_directory):
    (window,) = read_windows(edge_case_directory / "windows_start_zero.csv").values()
    assert window.merge_with(Window(start=300.0)).start == 0


def test_misspelled_window_columns_are_rejected(edge_case_directory):
    with pytest.raises(InputError, match="finish, masked"):
        read_windows(edge_case_directory / "windows_misspelt.csv")
