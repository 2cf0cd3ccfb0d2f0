import pytest

from grbplateau.reconstruction.prediction_scores import score_forecast


def test_forecast_of_power_law_is_accurate(make_curve):
    score = score_forecast(make_curve(), 1e5)
    assert score.error < 0.2
    assert score.coverage_95 == 1


def test_limit_far_above_prediction_has_nominal_score(make_curve):
    curve = make_curve()
    is_late = curve.time > 1e5
    censored = curve.replace(flux=curve.flux + 1e-9 * is_late, upper_limit=is_late)
    assert score_forecast(censored, 1e5) == pytest.approx((0, 0, 0.683, 0.95, 0.5), abs=0.005)


@pytest.mark.parametrize("cutoff_seconds", [100, 200, 1e6])
def test_score_is_none_without_enough_rows(make_curve, cutoff_seconds):
    assert score_forecast(make_curve(), cutoff_seconds) is None
