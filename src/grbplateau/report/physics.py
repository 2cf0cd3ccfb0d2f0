"""Figures of afterglow physics, from the tables that the ``physics`` command writes."""

from collections.abc import Mapping, Sequence

import numpy as np
from astropy.table import Table
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from grbplateau.core.quantities import PHYSICS_QUANTITIES
from grbplateau.errors import InputError
from grbplateau.plateau.result import SEGMENT_ROLES
from grbplateau.report.charts.labels import format_unit_suffix, strip_math_delimiters
from grbplateau.report.charts.marks import (
    BLACK,
    GRAY,
    Axis,
    Chart,
    Layer,
    Line,
    Points,
    get_series_style,
)
from grbplateau.report.charts.physics import (
    build_closure_chart,
    build_magnetar_chart,
    get_segment_roles,
)
from grbplateau.report.latex import to_plain_text
from grbplateau.report.renderers.axes_renderer import create_panels, draw_chart
from grbplateau.report.validation import check_table
from grbplateau.utils.typing import Floats
from grbplateau.utils.validation import check_choice

_CLOSURE_COLUMNS = (
    "name",
    "segment",
    "case",
    "photon_index",
    "photon_index_err",
    "alpha",
    "alpha_lo68",
    "alpha_hi68",
)
_MAGNETAR_COLUMNS = (
    "name",
    "dipole_fits",
    "efficiency",
    "beaming",
    "magnetar_period",
    "magnetar_period_lo68",
    "magnetar_period_hi68",
    "magnetar_period_limit",
    "magnetar_field",
    "magnetar_field_lo68",
    "magnetar_field_hi68",
)
_MAX_POPULATION_LINE_COUNT = 30
"""The population's tracks are merged into this many translucent lines, which darken on overlap."""
_TRACK_MARGIN_DEX = 0.2


def plot_closure(closure: Table) -> Figure:
    """Plot decay index against spectral index with the closure relations, for each segment.

    Parameters
    ----------
    closure
        The table of ``closure.ecsv``, or `Physics.closure`.

    Returns
    -------
    matplotlib.figure.Figure
        One panel for each segment that the table has.
    """
    check_table(closure, _CLOSURE_COLUMNS, "closure")
    roles = get_segment_roles(closure) or ["decay"]
    row_count = 2 if len(roles) == len(SEGMENT_ROLES) else 1
    figure, panels = create_panels(row_count, len(roles) // row_count, (4.6, 4))
    for axes, role in zip(panels, roles, strict=True):
        plot_segment_closure(closure, role, axes=axes)
    return figure


def plot_segment_closure(closure: Table, segment: str, *, axes: Axes | None = None) -> Figure:
    """Plot decay index against spectral index with the closure relations, for one segment.

    Parameters
    ----------
    closure
        The table of ``closure.ecsv``, or `Physics.closure`.
    segment
        ``steep``, ``plateau``, ``decay`` or ``late``.
    axes
        The axes to draw on. By default, a new figure is created.

    Returns
    -------
    matplotlib.figure.Figure
        For a plateau, the area from each relation's line (q = 1) down to q = 0 is shaded.
    """
    check_table(closure, _CLOSURE_COLUMNS, "closure")
    check_choice(segment, SEGMENT_ROLES, "segment")
    return draw_chart(build_closure_chart(closure, segment), axes)


def plot_magnetars(physics: Table, *, axes: Axes | None = None) -> Figure:
    """Plot magnetars' polar fields against their initial spin periods.

    Parameters
    ----------
    physics
        The table of ``physics.ecsv``, or of `Physics.to_table`.
    axes
        The axes to draw on. By default, a new figure is created.

    Returns
    -------
    matplotlib.figure.Figure
        Field in G against period in ms, with the periods below break-up shaded.
    """
    check_table(physics, _MAGNETAR_COLUMNS, "physics")
    return draw_chart(build_magnetar_chart(physics), axes)


def plot_luminosities(
    named_tracks: Mapping[str, Floats], population: Sequence[Floats], *, axes: Axes | None = None
) -> Figure:
    """Plot the rest-frame light curves of a few bursts over those of a population.

    Parameters
    ----------
    named_tracks
        By burst name, arrays of shape (2, point_count): rest-frame time in s, and erg/s.
    population
        Arrays of the same form, which are drawn in grey.
    axes
        The axes to draw on. By default, a new figure is created.

    Returns
    -------
    matplotlib.figure.Figure
        Isotropic luminosity against rest-frame time.
    """
    if not named_tracks and not population:
        raise InputError("named_tracks and population are both empty, so there is nothing to plot")
    layers: list[Layer] = [*_build_population_lines(population)]
    for index, (name, (time, luminosity)) in enumerate(named_tracks.items()):
        color = get_series_style(index).color if population or index > 0 else BLACK
        label = strip_math_delimiters(name)
        layers.append(Points(time, luminosity, color=color, size=3, label=label))
    log_times, log_luminosities = np.log10(np.hstack([*named_tracks.values(), *population]))
    time_axis = _build_track_axis("rest-frame time", "log_t_rest", log_times)
    luminosity_axis = _build_track_axis("isotropic luminosity", "log_la", log_luminosities)
    return draw_chart(Chart(time_axis, luminosity_axis, layers), axes)


def _build_population_lines(population: Sequence[Floats]) -> list[Line]:
    lines = []
    for start in range(min(len(population), _MAX_POPULATION_LINE_COUNT)):
        nan_terminated_tracks = [
            np.pad(track, ((0, 0), (0, 1)), constant_values=np.nan)
            for track in population[start::_MAX_POPULATION_LINE_COUNT]
        ]
        time, luminosity = np.hstack(nan_terminated_tracks)
        label = f"{len(population)} bursts" if start == 0 else ""
        lines.append(Line(time, luminosity, color=GRAY, width=0.5, opacity=0.3, label=label))
    return lines


def _build_track_axis(description: str, quantity_name: str, log_values: Floats) -> Axis:
    """Build a logarithmic axis around `log_values`, in the unit of a registered quantity."""
    label = description + to_plain_text(format_unit_suffix(PHYSICS_QUANTITIES[quantity_name].unit))
    return Axis.from_log_limits(
        label, log_values.min() - _TRACK_MARGIN_DEX, log_values.max() + _TRACK_MARGIN_DEX
    )
