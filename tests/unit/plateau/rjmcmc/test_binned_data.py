import numpy as np
import pytest

import grbplateau as gp
from grbplateau.plateau.rjmcmc.binned_data import MAX_BIN_COUNT, MAX_LIMIT_COUNT, bin_lightcurve


def test_long_curve_has_bounded_bin_count(make_curve):
    assert MAX_BIN_COUNT / 2 < bin_lightcurve(make_curve(n=40_000)).detection_count <= MAX_BIN_COUNT


def test_binning_does_not_bias_fit_of_long_curve(make_curve):
    fit = gp.fit_plateau(make_curve(n=40_000), shape="w07")
    assert fit.log_ta.value == pytest.approx(3.7, abs=0.01)


def make_curve_with_limits(limit_times, limit_fluxes):
    """Make a 1/t decay from 100 s to 10,000 s, with upper limits."""
    detection_times = np.geomspace(100, 1e4, 10)
    time = np.r_[detection_times, limit_times]
    flux = 1e-8 * np.r_[1 / detection_times, limit_fluxes]
    return gp.LightCurve("a", time, flux, 0.1 * flux, upper_limit=np.arange(len(time)) >= 10)


@pytest.mark.parametrize(
    ("time", "flux", "expected_count"),
    [(50, 1e-3, 0), (1e5, 1e-3, 0), (1e5, 1e-5, 1), (900, 1e-2, 1)],
    ids=["before onset", "late and shallow", "late and deep", "between detections"],
)
def test_only_informative_limits_are_kept(time, flux, expected_count):
    assert bin_lightcurve(make_curve_with_limits([time], [flux])).limit_count == expected_count


def test_deepest_limits_are_kept():
    times = np.geomspace(2e4, 1e6, 20)
    bins = bin_lightcurve(make_curve_with_limits(times, np.full(20, 1e-6)))
    limit_log_t = bins.log_t[bins.detection_count : bins.detection_count + bins.limit_count]
    assert limit_log_t == pytest.approx(np.log10(times[:MAX_LIMIT_COUNT]))
