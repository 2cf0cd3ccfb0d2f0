import pytest
from astropy import units as u
from astropy.table import Table

import grbplateau as gp
from grbplateau.core.bandpass import Bandpass, Regime
from grbplateau.io.writers.tables import encode_table

REDBACK_DENSITY_CSV = b"""\
Time [s],Pos. time err [s],Neg. time err [s],Flux [mJy],Pos. flux err [mJy],Neg. flux err [mJy]
120,6,-6,3.3e-4,7e-5,-7e-5
"""


def read_bandpass(content, **options):
    return gp.read_lightcurve(content, **options).bandpass


def build_density_csv(header, cell):
    return f"time,flux (mJy),flux_err,{header}\n120,3,0.4,{cell}\n".encode()


def build_curve(bandpass, unit="mJy"):
    return gp.LightCurve("a", [120, 900], [3e-9, 2e-9], [4e-10, 3e-10], unit=unit, band=bandpass)


@pytest.mark.parametrize(
    ("content", "band_name"),
    [
        (b"time,mag,mag_err\n120,17,0.1", ""),
        (b"time,mag,mag_err,band\n120,17,0.1,CR", "CR"),
        (b"time,mag,mag_err,band\n120,17,0.1,3.6", "3.6"),
        (b"time,flux (mag),flux_err\n120,17,0.1", ""),
        (b"time,flux,flux_err,zp\n120,900,30,25", ""),
    ],
)
def test_magnitudes_are_optical(content, band_name):
    assert read_bandpass(content) == Bandpass(band_name, Regime.OPTICAL)


def test_unlabeled_flux_density_has_unknown_regime():
    assert read_bandpass(b"time,flux (mJy),flux_err\n120,3,0.4") == Bandpass("", Regime.UNKNOWN)


def test_energy_range_in_flux_header_is_the_bandpass():
    bandpass = read_bandpass(b"time,Flux (0.1-10 GeV),err\n120,3e-9,4e-10")
    assert bandpass.name == "0.1-10 GeV"
    assert bandpass.regime == Regime.OTHER


def test_redback_flux_density_is_xray():
    assert read_bandpass(REDBACK_DENSITY_CSV) == Bandpass("", Regime.XRAY)


def test_band_option_overrides_regime_of_file_type():
    assert read_bandpass(REDBACK_DENSITY_CSV, band="R") == Bandpass("R", Regime.OPTICAL)


@pytest.mark.parametrize("file_name", ["XRT_Density_PC_incbad.dat", "BAT_SNR4_Density.dat"])
def test_swifttools_flux_density_is_xray(tmp_path, file_name):
    (tmp_path / file_name).write_text("120,6,-6,3e-7,4e-8,-4e-8\n")
    assert read_bandpass(tmp_path / file_name) == Bandpass("", Regime.XRAY)


@pytest.mark.parametrize("suffix", [".ecsv", ".fits"])
@pytest.mark.parametrize("unit", ["mJy", "erg/(cm2 s)"])
@pytest.mark.parametrize("regime", Regime)
@pytest.mark.parametrize("band_name", ["", "R"])
def test_stored_regime_is_restored(band_name, regime, unit, suffix):
    curve = build_curve(Bandpass(band_name, regime), unit)
    assert read_bandpass(encode_table(curve.to_table(), suffix)) == curve.bandpass


def test_band_option_overrides_stored_regime():
    table = build_curve(Bandpass("", Regime.UNKNOWN)).to_table()
    assert read_bandpass(table, band="R").regime == Regime.OPTICAL


def test_stored_regime_applies_to_unrecognized_band_option():
    table = build_curve(Bandpass("", Regime.OPTICAL)).to_table()
    assert read_bandpass(table, band="custom") == Bandpass("custom", Regime.OPTICAL)


@pytest.mark.parametrize("value", ["slow cooling", 3, ["optical"]])
def test_unrelated_regime_metadata_is_ignored(value):
    table = build_curve("").to_table()
    table.meta["regime"] = value
    assert read_bandpass(table).regime == Regime.UNKNOWN


@pytest.mark.parametrize(
    ("cell", "regime"), [("optical", Regime.OPTICAL), ("fast", Regime.UNKNOWN)]
)
def test_regime_column_is_read(cell, regime):
    assert read_bandpass(build_density_csv("regime", cell)).regime == regime


@pytest.mark.parametrize(
    ("header", "cell", "regime", "frequency_hz"),
    [
        ("Frequency (GHz)", "8.5", Regime.OTHER, 8.5e9),
        ("FREQUENCY (GHZ)", "8.5", Regime.OTHER, 8.5e9),
        ("nu_GHz", "8.5", Regime.OTHER, 8.5e9),
        ("freqMHz", "610", Regime.OTHER, 6.1e8),
        ("Frequency [Hz]", "2.418e+17", Regime.XRAY, 2.418e17),
        ("nu (10^14 Hz)", "4.8", Regime.OPTICAL, 4.8e14),
        ("Frequency (GHz)", "2.418e8", Regime.XRAY, 2.418e17),
        ("Wavelength (A)", "6000", Regime.OPTICAL, 4.997e14),
        ("Wavelength [Å]", "12.4", Regime.XRAY, 2.418e17),
        ("lambda (nm)", "600", Regime.OPTICAL, 4.997e14),
        ("lambda (μm)", "2.2", Regime.OPTICAL, 1.363e14),
        ("Wavelength (cm)", "6", Regime.OTHER, 4.997e9),
        ("energy_keV", "1", Regime.XRAY, 2.418e17),
        ("Energy band (keV)", "0.1-10", Regime.XRAY, 2.418e17),
        ("Energy (GeV)", "1", Regime.OTHER, 2.418e23),
    ],
)
def test_unit_in_band_header_sets_regime(header, cell, regime, frequency_hz):
    bandpass = read_bandpass(build_density_csv(header, cell))
    assert bandpass == Bandpass(cell, regime, pytest.approx(frequency_hz, rel=1e-3))


def test_unit_of_band_column_sets_regime():
    table = Table(
        {"time": [120], "flux": [3] * u.mJy, "flux_err": [0.4], "wavelength": [600] * u.nm}
    )
    assert read_bandpass(table) == Bandpass("600.0", Regime.OPTICAL, pytest.approx(4.997e14, 1e-3))


def test_unit_in_units_row_sets_regime():
    content = b"time,flux,flux_err,frequency\ns,mJy,mJy,GHz\n120,3,0.4,8.5\n"
    assert read_bandpass(content) == Bandpass("8.5", Regime.OTHER, pytest.approx(8.5e9))


@pytest.mark.parametrize(
    ("header", "cell", "regime"),
    [
        ("Filter (SDSS)", "r", Regime.OPTICAL),
        ("Filter", "K_s_", Regime.OPTICAL),
        ("Filter", "$R_{c}$", Regime.OPTICAL),
        ("Frequency (GHz)", "XRT", Regime.XRAY),
        ("Frequency (s)", "8.5", Regime.UNKNOWN),
        ("Frequency", "8.5", Regime.UNKNOWN),
    ],
)
def test_band_name_decides_without_applicable_unit(header, cell, regime):
    assert read_bandpass(build_density_csv(header, cell)) == Bandpass(cell, regime)
