"""Figures of single bursts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from astropy.table import Table
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from grbplateau.core.lightcurve import LightCurve, check_lightcurve
from grbplateau.errors import InputError
from grbplateau.plateau import PlateauFit
from grbplateau.reconstruction import Reconstruction
from grbplateau.report.charts.afterglow import BurstCharts, build_burst_charts
from grbplateau.report.charts.curves import build_interval_area, build_lightcurve_chart
from grbplateau.report.charts.marks import Chart, Layer, Line, get_series_style
from grbplateau.report.renderers.axes_renderer import draw_chart
from grbplateau.report.renderers.direct_renderer import ChartArtist, PanelBox
from grbplateau.report.validation import check_table
from grbplateau.utils.validation import check_type

# The layout is in points.
_POINTS_PER_INCH = 72
_FIGURE_HEIGHT = 310.0
_RIGHT_MARGIN = 10.0
_SECOND_COLUMN_OFFSET = 362.0
_FULL_HEIGHT_BOX = PanelBox(left=58.0, bottom=37.0, width=320.0, height=248.0)
_FIT_BOX = _FULL_HEIGHT_BOX._replace(bottom=90.0, height=195.0)
_RESIDUAL_BOX = _FULL_HEIGHT_BOX._replace(height=47.0)
_SECOND_COLUMN_BOX = _FULL_HEIGHT_BOX._replace(left=_FULL_HEIGHT_BOX.left + _SECOND_COLUMN_OFFSET)


def plot_burst(
    curve: LightCurve,
    fit: PlateauFit | None = None,
    filled: Reconstruction | None = None,
    *,
    axes: Axes | None = None,
) -> Figure:
    """Plot a light curve with its plateau fit, its reconstruction, or both side by side.

    The end of the plateau is marked at (Ta, Fa), or at the break (tb, Fb) if it ends in a drop.

    Parameters
    ----------
    curve
        The light curve.
    fit
        Its fit from `fit_plateau`, which is drawn with its components and residuals.
    filled
        Its reconstruction from `reconstruct`.
    axes
        Existing axes, on which only one panel is drawn: the fit without its residuals, or else the
        reconstruction. By default, a new figure is created.

    Returns
    -------
    matplotlib.figure.Figure
        Flux in the curve's unit against time in s.
    """
    check_lightcurve(curve)
    if fit is not None:
        _check_plateau_fit(fit)
    if filled is not None:
        check_type(filled, Reconstruction, "filled")
    charts = build_burst_charts(curve, fit, filled)
    if axes is not None:
        main_chart = charts.fit or charts.reconstruction
        assert main_chart is not None
        return draw_chart(main_chart, axes)

    figure = _create_figure(charts)
    figure_size = figure.get_size_inches() * _POINTS_PER_INCH
    for chart, box in _iter_panels(charts):
        panel = figure.add_axes(tuple(np.array(box) / np.tile(figure_size, 2)))
        draw_chart(chart, panel)
        if chart is charts.fit:  # The residual panel below it has the time labels.
            panel.set_xlabel("")
            panel.tick_params(labelbottom=False)
    return figure


def _check_plateau_fit(fit: PlateauFit) -> None:
    check_type(fit, PlateauFit, "fit")
    if fit.method == "posterior" and fit.estimates and fit.posterior is None:
        raise InputError(
            f"fit must hold its posterior draws, as from fit_plateau, but that of {fit.name} has none"
        )


def render_burst_directly(charts: BurstCharts) -> Figure:
    """Render the figure of `plot_burst` without matplotlib axes, which is several times faster.

    Parameters
    ----------
    charts
        The burst's charts.

    Returns
    -------
    matplotlib.figure.Figure
        A figure to save. It has no axes to draw on, and its text is outlines.
    """
    figure = _create_figure(charts)
    for chart, box in _iter_panels(charts):
        figure.add_artist(ChartArtist(chart, box, show_x_labels=chart is not charts.fit))
    return figure


def _create_figure(charts: BurstCharts) -> Figure:
    has_two_columns = bool(charts.fit and charts.reconstruction)
    last_box = _SECOND_COLUMN_BOX if has_two_columns else _FULL_HEIGHT_BOX
    width = last_box.left + last_box.width + _RIGHT_MARGIN
    size_inches = (width / _POINTS_PER_INCH, _FIGURE_HEIGHT / _POINTS_PER_INCH)
    return Figure(size_inches, dpi=90 if has_two_columns else 120)


def _iter_panels(charts: BurstCharts) -> Iterator[tuple[Chart, PanelBox]]:
    if charts.fit and charts.residuals:
        yield charts.fit, _FIT_BOX
        yield charts.residuals, _RESIDUAL_BOX
    if charts.reconstruction and charts.fit:
        unlabeled_axis = charts.reconstruction.y_axis._replace(label="")
        yield replace(charts.reconstruction, y_axis=unlabeled_axis), _SECOND_COLUMN_BOX
    elif charts.reconstruction:
        yield charts.reconstruction, _FULL_HEIGHT_BOX


def plot_overlay(
    curve: LightCurve, interval_tables: Sequence[Table], *, axes: Axes | None = None
) -> Figure:
    """Plot several gap models' best estimates and 68% intervals over one light curve.

    Parameters
    ----------
    curve
        The light curve.
    interval_tables
        The table `Reconstruction.band` of each model.
    axes
        The axes to draw on. By default, a new figure is created.

    Returns
    -------
    matplotlib.figure.Figure
        Flux in the curve's unit against time in s.
    """
    check_lightcurve(curve)
    layers: list[Layer] = []
    for index, table in enumerate(interval_tables):
        check_table(table, ("time", "flux", "flux_lo68", "flux_hi68"), f"interval_tables[{index}]")
        style = get_series_style(index)
        layers.append(build_interval_area(table, 68, style.color, 0.15))
        layers.append(
            Line(
                table["time"].value,
                table["flux"].value,
                color=style.color,
                linestyle=style.linestyle,
                label=table.meta["model"],
            )
        )
    return draw_chart(build_lightcurve_chart(curve.select_afterglow(), curve.name, layers), axes)
