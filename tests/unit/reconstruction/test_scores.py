import numpy as np
import pytest
from scipy import stats

from grbplateau.errors import TooFewPointsError
from grbplateau.reconstruction import LogPoints, ReconstructionError, get_model, scores
from grbplateau.reconstruction.scatter import ScatterPredictor


@pytest.fixture(scope="module")
def points(make_curve):
    return LogPoints.from_lightcurve(make_curve())


@pytest.fixture(scope="module")
def true_curve_score():
    rng = np.random.default_rng(0)
    hidden = LogPoints("a", np.zeros(3000), rng.normal(0, 0.1, 3000), np.full(3000, 0.1))
    return scores.score_gap(ScatterPredictor(np.zeros_like, 0.0), hidden, rng)


@pytest.fixture(scope="module")
def gaps(points):
    gaps = scores.hide_gaps([points], 20)
    assert len(gaps) == 20
    return gaps


def test_crps_matches_closed_form_for_normal():
    draws = np.random.default_rng(0).normal(size=(50_000, 2))
    z = np.array([0.0, 1.5])
    expected = z * (2 * stats.norm.cdf(z) - 1) + 2 * stats.norm.pdf(z) - 1 / np.sqrt(np.pi)
    assert scores.compute_crps(draws, z) == pytest.approx(expected, abs=0.01)


def test_true_curve_has_no_excess_crps(true_curve_score):
    assert true_curve_score.excess_crps == pytest.approx(0, abs=0.002)


def test_true_curve_has_nominal_coverage(true_curve_score):
    assert true_curve_score.coverage_68 == pytest.approx(0.683, abs=0.02)
    assert true_curve_score.coverage_95 == pytest.approx(0.95, abs=0.02)


def test_hidden_gap_is_contiguous_with_three_points_in_each_part(gaps):
    for gap in gaps:
        is_before = gap.observed.log_t < gap.hidden.log_t[0]
        is_after = gap.observed.log_t > gap.hidden.log_t[-1]
        assert min(is_before.sum(), is_after.sum(), len(gap.hidden)) >= 3
        assert (is_before | is_after).all()


def test_hidden_points_fit_in_gap_width(gaps):
    for gap in gaps:
        assert np.ptp(gap.hidden.log_t) < gap.width < 1


def test_short_curve_has_no_gap(points):
    assert scores.hide_gaps([points.select(np.arange(8))]) == []


def test_calibrated_intervals_cover_hidden_points_for_biased_model(gaps):
    model = get_model("polynomial", {"degree": 0})
    calibrated = scores.score_gaps(model, 0, gaps[:5])
    assert np.mean([score.coverage_95 for score in calibrated]) > 0.9


def test_score_gap_rejects_non_finite_draws(points):
    predictor = ScatterPredictor(np.zeros_like, np.nan)
    with pytest.raises(ReconstructionError, match=r"200101A: .* not finite"):
        scores.score_gap(predictor, points, np.random.default_rng(0))


def test_cross_validated_mse_of_true_model_is_noise_variance(points):
    mse = scores.compute_cross_validated_mse(get_model("w07-10"), 0, points)
    assert mse == pytest.approx(0.05**2, rel=0.4)


@pytest.mark.parametrize("point_count", [0, 1, 5])
def test_cross_validation_rejects_too_few_points(points, point_count):
    short_points = points.select(np.arange(point_count))
    with pytest.raises(TooFewPointsError, match="200101A: too few points: qss"):
        scores.compute_cross_validated_mse(get_model("qss"), 0, short_points)
