import pytest
from astropy import units as u

from grbplateau.core.bandpass import Regime, parse_bandpass

LABELS_BY_REGIME = {
    Regime.XRAY: ["0.3-10 keV", "0.5–4keV", "1 KEV", "2.418e+17", "hard", "X-ray", "Swift/XRT"],
    Regime.OPTICAL: ["R", "Rc", "r'", "Ks", "ztfg", "uvw1", "white", "F606W", "6400 A", "4.6e14"],
    Regime.OTHER: ["6 GHz", "6e9", "100 MeV-10 GeV", "21 cm"],
    Regime.UNKNOWN: ["", "6.0", "mine", "3 kg", "0 keV"],
}


@pytest.mark.parametrize(
    ("label", "regime"),
    [(label, regime) for regime, labels in LABELS_BY_REGIME.items() for label in labels],
)
def test_label_determines_regime(label, regime):
    assert parse_bandpass(label).regime is regime


def test_frequency_of_range_is_geometric_mean():
    expected = (3**0.5 * u.keV).to_value(u.Hz, u.spectral())
    assert parse_bandpass("0.3-10 keV").frequency_hz == pytest.approx(expected)


def test_default_regime_does_not_override_recognized_label():
    assert parse_bandpass("R", default_regime=Regime.XRAY).regime is Regime.OPTICAL
