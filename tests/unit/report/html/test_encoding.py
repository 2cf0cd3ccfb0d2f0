import numpy as np

from grbplateau.report.charts.marks import Axis, Chart, Line, Points
from grbplateau.report.html.encoding import encode_chart, encode_numbers


def encode_layer(layer):
    chart = Chart(Axis.from_log_limits("x", 0, 5), Axis("y"), [layer])
    return encode_chart(chart)["layers"][0]


def test_encode_chart_gives_deltas_of_log_values_and_none_for_nan():
    line = Line(np.array([10, 1000, np.nan, 100]), np.arange(4.0))
    assert encode_layer(line)["x"] == [10_000, 20_000, None, -10_000]


def test_encode_chart_thins_a_long_light_curve_with_its_errors():
    time = np.geomspace(1, 1e5, 25_000)
    layer = encode_layer(Points(time, np.log10(time), x_err=np.array([0.1 * time, 0.2 * time])))
    assert 5000 < len(layer["x"]) <= 10_000
    assert np.shape(layer["xErrors"]) == (2, len(layer["x"]))


def test_encode_numbers_gives_none_for_values_that_json_lacks():
    assert encode_numbers([1.23456789, np.nan, -np.inf]) == [1.23457, None, None]
