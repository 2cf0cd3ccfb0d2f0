import numpy as np
import pytest

import grbplateau as gp
from grbplateau.reconstruction import get_model


@pytest.fixture(scope="module")
def wide_gap_reconstruction(make_curve):
    return gp.reconstruct(make_curve().select(np.r_[:15, 40:50]))


@pytest.fixture(scope="module")
def band_draws(wide_gap_reconstruction):
    """Column 30 is among the detections, and columns 110 and 115 are inside the gap."""
    return wide_gap_reconstruction.draw(wide_gap_reconstruction.band["time"], 4000)


def test_draws_are_independent_of_flux_unit(make_curve):
    curve = make_curve()
    rate_curve = gp.LightCurve(
        curve.name, curve.time, curve.flux * 1e10, curve.flux_err * 1e10, unit="count/s"
    )
    difference = gp.reconstruct(rate_curve).draw(curve.time) - gp.reconstruct(curve).draw(
        curve.time
    )
    assert np.abs(difference - 10).max() < 1e-5


@pytest.mark.parametrize("point_count", [3, 50, 40_000])
def test_distribution_widens_away_from_data(point_count, make_curve):
    times = 10 ** np.array([5.6, 6.3, 9])
    sigmas = gp.reconstruct(make_curve(n=point_count)).draw(times, 2000).std(axis=0)
    assert sigmas[0] < sigmas[1] < sigmas[2]


def test_draws_are_correlated_inside_gap(band_draws):
    assert np.corrcoef(band_draws[:, 110], band_draws[:, 115])[0, 1] > 0.6


def test_draws_scatter_more_inside_gap(band_draws):
    assert band_draws[:, 110].std() > 1.5 * band_draws[:, 30].std()


def test_quantiles_of_draws_match_band(wide_gap_reconstruction, band_draws):
    expected = np.log10(wide_gap_reconstruction.band["flux_hi68"].value)
    assert np.quantile(band_draws, 0.8413, axis=0) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(("name", "expected"), [("GRB 061121", True), ("GRB200101A", False)])
def test_model_lists_its_training_bursts(name, expected):
    assert get_model("population").has_training_burst(name) == expected
