import pickle

import numpy as np
import pytest
from astropy import units as u
from astropy.table import MaskedColumn
from astropy.time import TimeDelta

import grbplateau as gp
from grbplateau.core.bandpass import Bandpass, Regime
from grbplateau.utils.digests import compute_content_digest

VALID_COLUMNS = {"time": [1, 2], "flux": [1e-11, 2e-11], "flux_err": [1e-12, 1e-12]}


@pytest.fixture
def si_curve():
    unit = u.W / u.m**2
    return gp.LightCurve("a", [2, 1] * u.ks, [1e-14, 2e-14] * unit, [1e-15, 0] * unit)


def test_lightcurve_sorts_times_in_seconds(si_curve):
    assert si_curve.time.tolist() == [1000, 2000]


def test_lightcurve_converts_energy_flux_to_cgs(si_curve):
    assert si_curve.flux == pytest.approx([2e-11, 1e-11], abs=0)
    assert si_curve.flux_err == pytest.approx([0, 1e-12], abs=0)


def test_zero_error_marks_upper_limit(si_curve):
    assert si_curve.upper_limit.tolist() == [True, False]


def test_lightcurve_arrays_are_read_only(si_curve):
    with pytest.raises(ValueError, match="read-only"):
        si_curve.flux[0] = 1


def test_lightcurve_converts_time_delta():
    curve = gp.LightCurve("a", **VALID_COLUMNS | {"time": TimeDelta([1, 2] * u.day)})
    assert curve.time.tolist() == [86400, 172800]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"time": [0, 1]}, "time must be finite and positive"),
        ({"time": [1, 2] * u.m}, "time must be numeric, in s"),
        ({"flux": [np.nan, 1]}, "flux must be finite"),
        ({"flux": MaskedColumn([1e-11, 1e-11], mask=[True, False])}, "flux must be finite"),
        ({"flux": [1, 2]}, "flux must be between"),
        ({"flux_err": [np.inf, 1]}, "flux_err of a detection must be finite"),
        ({"flux": [1, 2, 3]}, "equal length"),
        ({"time_hi": [0.5, 3]}, "between time_lo and time_hi"),
        ({"flux_kind": "raw"}, "flux_kind. must be one of"),
    ],
)
def test_lightcurve_rejects_invalid_values(change, cause):
    with pytest.raises(gp.InputError, match=f"burst: .*{cause}"):
        gp.LightCurve("burst", **VALID_COLUMNS | change)


def test_to_flux_scales_count_rate():
    rate = gp.LightCurve("a", [1], [2], [0.5], unit="count/s")
    assert rate.to_flux(4e-11).flux_err == pytest.approx([2e-11], abs=0)


@pytest.mark.parametrize("factor", [0, np.nan, "4e-11"])
def test_to_flux_rejects_invalid_factor(factor):
    rate = gp.LightCurve("a", [1], [2], [0.5], unit="count/s")
    with pytest.raises(gp.InputError, match="`counts_to_flux` must be"):
        rate.to_flux(factor)


def test_to_flux_rejects_energy_flux(make_curve):
    with pytest.raises(gp.InputError, match="not a count rate"):
        make_curve().to_flux(4e-11)


@pytest.mark.parametrize(
    ("labels", "regime"),
    [
        ({}, Regime.XRAY),
        ({"unit": "count/s"}, Regime.XRAY),
        ({"band": "R"}, Regime.OPTICAL),
        ({"unit": "Jy"}, Regime.UNKNOWN),
        ({"unit": "Jy", "instrument": "XRT-PC"}, Regime.XRAY),
        ({"unit": "Jy", "band": "1 keV"}, Regime.XRAY),
        ({"band": Bandpass("mine", Regime.OTHER)}, Regime.OTHER),
    ],
)
def test_regime_is_inferred_and_survives_selection(labels, regime):
    curve = gp.LightCurve("a", **VALID_COLUMNS, **labels)
    assert curve.select([0]).bandpass.regime is regime


def test_digest_is_stable_across_releases():
    curve = gp.LightCurve("a", **VALID_COLUMNS, band="R")
    assert compute_content_digest(curve).startswith("1a5a400ad6ddbfce")


def test_lightcurve_survives_pickling(si_curve):
    restored = pickle.loads(pickle.dumps(si_curve))
    assert compute_content_digest(restored) == compute_content_digest(si_curve)


def test_html_representation_escapes_name(make_curve):
    html = make_curve(name="<b>x")._repr_html_()
    assert "<table" in html
    assert "<b>" not in html


@pytest.mark.parametrize("function", [gp.fit_plateau, gp.reconstruct])
def test_file_name_is_rejected_as_curve(function):
    with pytest.raises(gp.InputError, match="read_lightcurve"):
        function("flux.qdp")
