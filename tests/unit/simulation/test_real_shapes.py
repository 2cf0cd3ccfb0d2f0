import numpy as np
import pytest

import grbplateau as gp
from grbplateau.core.burst_names import get_burst_key
from grbplateau.io.datasets.xrt_catalog import PowerLawFit
from grbplateau.simulation import simulate_drops, simulate_from_fits


def test_simulate_from_fits_uses_fitted_indices_and_real_times(make_curve):
    curve = make_curve()
    fits = {get_burst_key(curve.name): PowerLawFit(np.array([3.7]), np.array([0.2, 1.4]))}
    (burst,) = simulate_from_fits(1, [curve], fits, seed=np.random.default_rng(0))
    assert burst.truth.indices.tolist() == [0.2, 1.4]
    assert burst.curve.time == pytest.approx(curve.time)


def test_simulate_from_fits_rejects_curves_without_fits(make_curve):
    with pytest.raises(gp.InputError, match="no light curve has both a UKSSDC fit"):
        simulate_from_fits(1, [make_curve()], {})


def test_simulate_drops_has_steep_third_segment(make_curve):
    (burst,) = simulate_drops(1, make_curve(), seed=None)
    assert 4 <= burst.truth.indices[2] <= 10


def test_simulate_drops_ignores_bat_rows(make_curve):
    curve = make_curve().replace(instrument=["BAT"] * 3 + ["XRT"] * 47)
    (burst,) = simulate_drops(1, [curve])
    assert burst.curve.time == pytest.approx(curve.time[3:])


def test_simulate_drops_keeps_count_rate_unit(make_curve):
    curve = make_curve()
    rates = gp.LightCurve(
        "rates", curve.time, 1e11 * curve.flux, 1e11 * curve.flux_err, unit="ct/s"
    )
    (burst,) = simulate_drops(1, rates)
    assert burst.curve.unit == rates.unit
    assert np.median(burst.curve.log_flux - rates.log_flux) == pytest.approx(0, abs=0.2)


def test_simulate_drops_rejects_short_curves(make_curve):
    with pytest.raises(gp.InputError, match="long enough to show a drop"):
        simulate_drops(1, [make_curve(n=16)])
