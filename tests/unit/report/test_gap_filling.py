import numpy as np
import pytest
from astropy.table import Table

import grbplateau as gp
from grbplateau.report.gap_filling import plot_changes, plot_comparison


def test_plot_comparison_marks_the_nominal_coverage():
    table = Table({"model": ["gp", "qss"], "coverage_95": [90.0, 96.0], "cpu_seconds": [0.2, 3.0]})
    coverage_axes, cpu_axes = plot_comparison(table).axes
    assert coverage_axes.get_xlabel() == "95% coverage (%)"
    assert list(coverage_axes.lines[-1].get_xdata()) == [95, 95]
    assert cpu_axes.get_xlim() == pytest.approx((0.1, 10))


def test_plot_comparison_rejects_a_file_name():
    with pytest.raises(gp.InputError, match="table must be an astropy Table"):
        plot_comparison("comparison.ecsv")


def test_plot_changes_omits_outliers():
    changes = np.array([[-20.0, -30.0, -40.0], [-10.0, 1e4, -10.0]])
    panels = plot_changes({"gp": changes}).axes
    assert [sum(bar.get_height() for bar in axes.patches) for axes in panels] == [2, 1, 2]
