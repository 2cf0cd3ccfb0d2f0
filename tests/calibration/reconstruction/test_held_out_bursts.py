"""Accuracy and coverage on the Swift bursts of 2018 and later, which are not in the training set."""

import numpy as np
import pytest

from grbplateau.reconstruction import LogPoints, get_model
from grbplateau.reconstruction.population.corpus import load_corpus
from grbplateau.reconstruction.prediction_scores import ForecastScore, score_forecast
from grbplateau.reconstruction.scores import hide_gaps, score_gaps

CUTOFF_SECONDS = 20_000


@pytest.fixture(scope="module")
def curves(mirror):
    return load_corpus("test")["swift-545"]


@pytest.fixture(scope="module")
def bursts(curves):
    return [LogPoints.from_lightcurve(curve) for curve in curves]


@pytest.fixture(scope="module")
def population_scores(bursts):
    return score_gaps(get_model("population"), 0, hide_gaps(bursts, 2))


@pytest.fixture(scope="module")
def forecast_score(curves):
    return compute_mean_forecast_score(curves[::2])


def compute_mean(scores, attribute):
    return np.mean([getattr(score, attribute) for score in scores])


def compute_mean_forecast_score(curves):
    scores = [score_forecast(curve, CUTOFF_SECONDS) for curve in curves]
    return ForecastScore(*np.mean([score for score in scores if score is not None], axis=0))


def censor_faint_points(curve):
    """Replace the faint later points by the upper limits of a less sensitive telescope."""
    flux_limit = curve.flux[curve.time <= CUTOFF_SECONDS][-1] / 8
    is_faint = (curve.time > CUTOFF_SECONDS) & (curve.flux < flux_limit)
    return curve.replace(flux=np.where(is_faint, flux_limit, curve.flux), upper_limit=is_faint)


def test_population_halves_excess_crps_of_published_spline(bursts, population_scores):
    spline = get_model("qss").with_published_settings()
    spline_crps = compute_mean(
        score_gaps(spline, 0, hide_gaps(bursts, 2), "published"), "excess_crps"
    )
    assert compute_mean(population_scores, "excess_crps") < 0.5 * spline_crps


def test_population_has_nominal_coverage_in_gaps(population_scores):
    assert compute_mean(population_scores, "coverage_68") == pytest.approx(0.68, abs=0.045)
    assert compute_mean(population_scores, "coverage_95") == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize("degree", [0, 2, 6])
def test_calibrated_intervals_have_nominal_coverage_for_any_model(bursts, degree):
    gaps = [gap for gap in hide_gaps(bursts, 1) if len(gap.observed) > 8]
    scores = score_gaps(get_model("polynomial", {"degree": degree}), 0, gaps)
    assert compute_mean(scores, "coverage_68") == pytest.approx(0.68, abs=0.05)
    assert compute_mean(scores, "coverage_95") == pytest.approx(0.95, abs=0.03)


def test_forecast_is_more_accurate_than_power_law(forecast_score):
    assert forecast_score.error < 0.65 * forecast_score.power_law_error


def test_forecast_has_nominal_coverage(forecast_score):
    assert forecast_score.coverage_68 == pytest.approx(0.68, abs=0.06)
    assert forecast_score.coverage_95 == pytest.approx(0.95, abs=0.04)


def test_rank_is_unbiased_only_if_limits_are_counted(curves, forecast_score):
    early_curves = [curve for curve in curves[::2] if curve.time[0] < CUTOFF_SECONDS]
    censored = [censor_faint_points(curve) for curve in early_curves]
    detections = [curve.select(~curve.upper_limit) for curve in censored]
    assert abs(compute_mean_forecast_score(censored).rank - forecast_score.rank) < 0.04
    assert compute_mean_forecast_score(detections).rank - forecast_score.rank > 0.04
