import pytest

import grbplateau as gp
from grbplateau.report.outlook import plot_prediction


def test_plot_prediction_marks_the_predicted_flux_and_the_threshold(decay_curve):
    prediction = gp.predict(decay_curve, [1e6], threshold=1e-14)
    lines = {line.get_label(): line for line in plot_prediction(prediction).axes[0].lines}
    assert lines["predicted, 68%"].get_xydata().tolist() == [[1e6, prediction.flux[0].value]]
    assert lines["threshold"].get_ydata().tolist() == [1e-14, 1e-14]


def test_plot_prediction_rejects_a_light_curve(decay_curve):
    with pytest.raises(gp.InputError, match="prediction must be a Prediction, got a LightCurve"):
        plot_prediction(decay_curve)
