import numpy as np

from grbplateau.report.charts.marks import PALETTE, Axis, Points, get_series_style


def test_from_log_limits_widens_a_short_axis_to_a_decade():
    low, high = Axis.from_log_limits("time", 2.0, 2.1).limits
    assert high / low > 10


def test_compute_log_ticks_stays_within_the_limits():
    axis = Axis("time", (20.0, 2000.0), is_log=True)
    assert axis.compute_log_ticks((1, 3)).tolist() == [30, 100, 300, 1000]


def test_build_error_bars_separates_the_bars_with_nan():
    points = Points(np.array([1.0]), np.array([10.0]), x_err=np.array([0.5]), y_err=np.c_[[2, 3]])
    bars = points.build_error_bars()
    np.testing.assert_array_equal(bars.x, [0.5, 1.5, np.nan, 1, 1, np.nan])
    np.testing.assert_array_equal(bars.y, [10, 10, np.nan, 8, 13, np.nan])


def test_get_series_style_stays_distinct_beyond_the_palette():
    series_count = 3 * len(PALETTE)
    assert len({get_series_style(index) for index in range(series_count)}) == series_count
