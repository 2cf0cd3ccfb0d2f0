import pytest
from astropy import units as u

import grbplateau as gp


def test_ab_magnitude_is_converted_to_flux_density():
    curve = gp.read_lightcurve(b"time mag mag_err\n10 16.4 0.25\n")
    assert (curve.flux * curve.unit).to_value(u.mJy) == pytest.approx([1])
    assert curve.log_flux_err == pytest.approx([0.1])


def test_logarithms_are_converted_to_linear_values():
    curve = gp.read_lightcurve(b"log_t,log_flux,log_flux_err\n3,-11,0.1\n")
    assert curve.time == pytest.approx([1000])
    assert curve.log_flux == pytest.approx([-11])
    assert curve.log_flux_err == pytest.approx([0.1])


def test_vega_magnitudes_are_rejected():
    with pytest.raises(gp.InputError, match="vega"):
        gp.read_lightcurve(b"time,mag (Vega),err\n120,17,0.1", flux_unit="mag")
