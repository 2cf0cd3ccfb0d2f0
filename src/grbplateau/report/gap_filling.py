"""Figures that compare gap models. Figure numbers are those of Kaushal et al. (2026)."""

from collections.abc import Mapping, Sequence

import numpy as np
from astropy.table import Table
from matplotlib.figure import Figure

from grbplateau.core.quantities import QUANTITIES, get_symbol
from grbplateau.plateau.shapes import W07
from grbplateau.reconstruction.refit import OUTLIER_CHANGE_PERCENT, Refit, Trial
from grbplateau.report.charts.curves import build_lightcurve_chart, build_reconstructed_points
from grbplateau.report.charts.marks import (
    BLACK,
    BLUE,
    GRAY,
    ORANGE,
    Layer,
    Line,
    ShadedArea,
    get_series_style,
)
from grbplateau.report.renderers.axes_renderer import create_panels, draw_chart
from grbplateau.report.validation import check_mapping, check_table
from grbplateau.utils.typing import Floats

_LOG_TA = f"${get_symbol('log_ta')}$"
_SCORE_LABELS = {
    "excess_crps": "excess CRPS (dex)",
    "rmse": "RMSE (dex)",
    "coverage_68": "68% coverage (%)",
    "coverage_95": "95% coverage (%)",
    "log_ta_miss": f"true error of {_LOG_TA} (dex)",
    "log_ta_coverage": f"68% coverage of {_LOG_TA} (%)",
    "cpu_seconds": "CPU time per burst (s)",
}
_NOMINAL_COVERAGE_PERCENT = {"coverage_68": 68.3, "coverage_95": 95.0, "log_ta_coverage": 68.3}
_MIN_CPU_SECONDS = 1e-5
_SERIES_OFFSET_DEX = 0.006
"""Each series is shifted along x by this much more, so that error bars do not overlap."""


def plot_comparison(table: Table) -> Figure:
    """Plot each gap model's scores with their bootstrap errors.

    Parameters
    ----------
    table
        The table that the ``compare`` command writes, with one row for each model.

    Returns
    -------
    matplotlib.figure.Figure
        One panel for each score. Dotted lines mark the nominal coverage.
    """
    check_table(table, ("model", "cpu_seconds"), "table")
    score_names = [name for name in _SCORE_LABELS if name in table.colnames]
    figure, panels = create_panels(1, len(score_names), (2.5, 1.6 + 0.3 * len(table)))
    row_indices = np.arange(len(table))
    for axes, name in zip(panels, score_names, strict=True):
        errors = table.columns.get(f"{name}_err")
        axes.errorbar(table[name], row_indices, xerr=errors, fmt="o", color=BLUE)
        axes.set(xlabel=_SCORE_LABELS[name], ylim=(len(table) - 0.5, -0.5), yticks=[])
        if name in _NOMINAL_COVERAGE_PERCENT:
            axes.axvline(_NOMINAL_COVERAGE_PERCENT[name], color=BLACK, linestyle=":")
    panels[0].set_yticks(row_indices, table["model"].tolist())

    cpu_axes = panels[-1]
    log_seconds = np.log10(np.maximum(table["cpu_seconds"], _MIN_CPU_SECONDS))
    log_limits = np.array([np.floor(log_seconds.min()), np.ceil(log_seconds.max() + 0.01)])
    cpu_axes.set(xscale="log", xlim=10**log_limits)
    cpu_axes.tick_params(axis="x", which="minor", labelbottom=False)
    return figure


def plot_classes(examples: Mapping[str, Trial]) -> Figure:
    """Plot a burst of each morphological class with its published W07 fit (Figure 1).

    Parameters
    ----------
    examples
        Up to four bursts, by the name of their class.

    Returns
    -------
    matplotlib.figure.Figure
        A 2 × 2 grid of light curves.
    """
    figure, panels = create_panels(2, 2, (4.6, 3.4))
    for axes, (class_name, trial) in zip(panels, examples.items(), strict=False):
        curve = trial.curve
        log_t = np.linspace(curve.log_time[0], curve.log_time[-1], 200)
        w07_line = Line(10**log_t, 10 ** W07.log_flux(log_t, *trial.values))
        draw_chart(build_lightcurve_chart(curve, f"{curve.name}: {class_name}", [w07_line]), axes)
    return figure


def plot_reconstructions(refits_by_model: Mapping[str, Sequence[tuple[Trial, Refit]]]) -> Figure:
    """Plot each model's reconstructions with their published 95% intervals (Figure 9).

    Parameters
    ----------
    refits_by_model
        For each model's name, one burst of each class with its refit.

    Returns
    -------
    matplotlib.figure.Figure
        One row of light curves for each model.
    """
    check_mapping(refits_by_model, "model names to refits", "refits_by_model")
    column_count = max(len(refits) for refits in refits_by_model.values())
    figure, panels = create_panels(len(refits_by_model), column_count, (3.6, 2.7))
    for row, (model, refits) in enumerate(refits_by_model.items()):
        for column, (trial, refit) in enumerate(refits):
            time, mean, lo95, hi95 = 10 ** np.array(refit.band)
            added = refit.added
            layers: list[Layer] = [
                ShadedArea(time, lo95, hi95),
                Line(time, mean, width=1),
                build_reconstructed_points(added.log_t, added.log_flux, added.log_flux_err),
            ]
            chart = build_lightcurve_chart(trial.curve, f"{model}: {trial.curve.name}", layers)
            draw_chart(chart, panels[row * column_count + column])
    return figure


def plot_changes(changes_by_model: Mapping[str, Floats]) -> Figure:
    """Plot the distribution of the change in each W07 parameter's fractional error (Figure 10).

    Parameters
    ----------
    changes_by_model
        For each model's name, the changes in per cent, shape (burst_count, 3).

    Returns
    -------
    matplotlib.figure.Figure
        One row of histograms for each model, without the outliers.
    """
    check_mapping(changes_by_model, "model names to arrays", "changes_by_model")
    column_count = len(W07.parameters)
    figure, panels = create_panels(len(changes_by_model), column_count, (3.6, 2.0))
    for row, (model, model_changes) in enumerate(changes_by_model.items()):
        for column, name in enumerate(W07.parameters):
            changes = model_changes[:, column]
            inliers = changes[changes < OUTLIER_CHANGE_PERCENT]
            axes = panels[row * column_count + column]
            axes.hist(inliers, 40, range=(-100, OUTLIER_CHANGE_PERCENT), color=BLUE)
            axes.set_xlabel(f"change in the error of ${get_symbol(name)}$ (%)")
            axes.set_ylabel(f"{model}: bursts")
    return figure


def plot_shifts(
    observed: Floats, reconstructed: Floats, axis_labels: tuple[str, str], title: str
) -> Figure:
    """Plot how reconstruction moves each burst in a plane of two parameters (Figures 11 to 14).

    Parameters
    ----------
    observed, reconstructed
        The parameters without and with the added points, each of shape (2, burst_count).
    axis_labels
        The labels of the x and y axes.
    title
        The panel's title.

    Returns
    -------
    matplotlib.figure.Figure
        Both points of each burst, joined by a line.
    """
    figure, (axes,) = create_panels()
    connector_x = [observed[0], reconstructed[0]]
    connector_y = [observed[1], reconstructed[1]]
    axes.plot(connector_x, connector_y, color=GRAY, linewidth=0.7)
    axes.plot(*observed, "o", color=BLUE, markersize=4, label="observed")
    axes.plot(*reconstructed, "x", color=ORANGE, label="reconstructed")
    axes.set(xlabel=axis_labels[0], ylabel=axis_labels[1], title=title)
    axes.legend(frameon=False)
    return figure


def plot_gap_shifts(table: Table) -> Figure:
    """Plot the median shift of log Ta against the width of a gap that follows Ta.

    Parameters
    ----------
    table
        One row for each model, grid and gap width, with the shift and its error in dex.

    Returns
    -------
    matplotlib.figure.Figure
        One series for each model and grid.
    """
    check_table(table, ("model", "grid", "gap", "log_ta_shift", "log_ta_shift_err"), "table")
    figure, (axes,) = create_panels()
    for index, rows in enumerate(table.group_by(["model", "grid"]).groups):
        axes.errorbar(
            rows["gap"] + _SERIES_OFFSET_DEX * index,
            rows["log_ta_shift"],
            rows["log_ta_shift_err"],
            label=f"{rows['model'][0]}, {rows['grid'][0]} grid",
            **get_series_style(index)._asdict(),
        )
    axes.axhline(0, color=GRAY, linewidth=0.7)
    axes.set_xlabel(f"width of the gap after ${QUANTITIES['log_ta'].base_symbol}$ (dex)")
    axes.set_ylabel(f"median shift of {_LOG_TA} (dex)")
    axes.legend(frameon=False)
    return figure
