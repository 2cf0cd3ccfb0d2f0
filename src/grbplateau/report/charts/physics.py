"""Charts of closure relations and magnetars, from the closure and physics tables."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from astropy.table import Table

from grbplateau.core.quantities import CLOSURE_QUANTITIES, PHYSICS_QUANTITIES
from grbplateau.physics.closure import ClosureCase, load_closure_cases
from grbplateau.physics.magnetar import BREAKUP_PERIOD_MS
from grbplateau.plateau.result import SEGMENT_ROLES
from grbplateau.report.charts.labels import format_axis_label, strip_math_delimiters
from grbplateau.report.charts.marks import (
    BLUE,
    GRAY,
    MAX_NAMED_BURSTS,
    PALETTE,
    RED,
    Axis,
    Chart,
    Layer,
    Line,
    Marker,
    Points,
    ShadedArea,
    TextLabels,
)
from grbplateau.utils.typing import Floats

ISOTROPIC_BEAMING_DEGREES = 90.0


class _ClosurePanel(NamedTuple):
    """A panel's title, the geometry of the cases that it draws, and the top of its y axis."""

    title: str
    geometry: str
    max_alpha: float


_CLOSURE_PANELS = {
    "steep": _ClosurePanel("steep decay", "tail", 9.0),
    "plateau": _ClosurePanel("plateau, shaded for injection with 0 < q < 1", "spherical", 3.2),
    "decay": _ClosurePanel("decay", "spherical", 4.0),
    "late": _ClosurePanel("after the late break", "jet", 5.5),
}
_BURST_MARKERS: tuple[Marker, ...] = ("o", "D", "^", "v", "P", "*", "x")
_SPECTRAL_INDEX_GRID = np.linspace(0, 2.5, 51)
_MAGNETAR_MARGIN_DEX = 0.4


def get_segment_roles(closure: Table) -> list[str]:
    """List the segments for which a closure table has rows.

    Parameters
    ----------
    closure
        The closure table.

    Returns
    -------
    list of str
        Members of `SEGMENT_ROLES`, in time order.
    """
    present_roles = set(closure["segment"].tolist())
    return [role for role in SEGMENT_ROLES if role in present_roles]


def build_closure_chart(closure: Table, segment: str) -> Chart:
    """Build the chart of decay index against spectral index, with the closure relations.

    Parameters
    ----------
    closure
        The closure table.
    segment
        One of `SEGMENT_ROLES`.

    Returns
    -------
    Chart
        For a plateau, the area from each relation's line (q = 1) down to q = 0 is shaded.
    """
    panel = _CLOSURE_PANELS[segment]
    all_cases = load_closure_cases()
    cases = [case for case in all_cases if case.geometry == panel.geometry]
    layers: list[Layer] = []
    for case, color in zip(cases, PALETTE, strict=False):
        layers += _build_case_layers(case, color, with_injection=segment == "plateau")

    # Each case repeats a burst's measured indices, so the rows of one case suffice.
    bursts = closure[(closure["segment"] == segment) & (closure["case"] == all_cases[0].name)]
    layers += _build_burst_layers(bursts, panel.max_alpha)

    spectral_indices = bursts["photon_index"].value - 1
    spectral_axis = Axis(
        rf"spectral index, $\beta = {CLOSURE_QUANTITIES['photon_index'].symbol} - 1$",
        (min([0, *spectral_indices]) - 0.05, max([2, *spectral_indices]) + 0.1),
    )
    decay_axis = Axis(
        format_axis_label(CLOSURE_QUANTITIES["alpha"]),
        (min([-0.5, *bursts["alpha"]]) - 0.2, panel.max_alpha),
    )
    return Chart(spectral_axis, decay_axis, layers, title=panel.title, legend_location="upper left")


def _build_case_layers(case: ClosureCase, color: str, *, with_injection: bool) -> list[Layer]:
    """Build a closure relation's line, or its point if it fixes the spectral index."""
    beta = np.unique(case.clip_spectral_index(_SPECTRAL_INDEX_GRID))
    alpha = case.compute_alpha(beta)
    injection_range = np.zeros_like(beta)
    if with_injection:
        injection_range += case.compute_injection_slope(beta)
    is_wind = case.medium == "wind"
    if len(beta) == 1:
        errors = np.array([injection_range, np.zeros(1)])
        marker: Marker = "x" if is_wind else "s"
        return [
            Points(beta, alpha, y_err=errors, color=color, marker=marker, size=6, label=case.name)
        ]
    line = Line(beta, alpha, color=color, linestyle="--" if is_wind else "-", label=case.name)
    if not with_injection:
        return [line]
    return [ShadedArea(beta, alpha - injection_range, alpha, color=color, opacity=0.13), line]


def _build_burst_layers(bursts: Table, max_alpha: float) -> list[Layer]:
    """Build the bursts' points. Those above `max_alpha` are triangles at the top of the panel."""
    is_in_range = bursts["alpha"].value < max_alpha
    layers: list[Layer] = []
    if len(bursts) > MAX_NAMED_BURSTS:
        layers.append(replace(_build_index_points(bursts[is_in_range]), size=2.5))
    else:
        for name, marker in zip(bursts["name"][is_in_range].tolist(), _BURST_MARKERS, strict=False):
            points = _build_index_points(bursts[bursts["name"] == name])
            layers.append(replace(points, marker=marker, size=5, label=strip_math_delimiters(name)))

    steep_bursts = bursts[~is_in_range]
    label = "steeper"
    if len(steep_bursts) == 1:
        label = strip_math_delimiters(f"{steep_bursts['name'][0]}, steeper")
    layers.append(
        Points(
            steep_bursts["photon_index"].value - 1,
            np.full(len(steep_bursts), 0.98 * max_alpha),
            marker="^",
            size=5,
            label=label,
            burst_names=steep_bursts["name"].value,
        )
    )
    return layers


def _build_index_points(bursts: Table) -> Points:
    return Points(
        bursts["photon_index"].value - 1,
        bursts["alpha"].value,
        x_err=bursts["photon_index_err"].value,
        y_err=_compute_asymmetric_errors(bursts, "alpha"),
        burst_names=bursts["name"].value,
    )


def _compute_asymmetric_errors(table: Table, name: str) -> Floats:
    """Compute the distances from a column to its 68% bounds, shape (2, len(table))."""
    values = table[name].value
    return np.array([values - table[f"{name}_lo68"].value, table[f"{name}_hi68"].value - values])


def build_magnetar_chart(physics: Table) -> Chart:
    """Build the chart of magnetars' polar fields against their initial spin periods.

    Parameters
    ----------
    physics
        The physics table. Bursts without a period are omitted.

    Returns
    -------
    Chart
        Field in G against period in ms, with the periods below break-up shaded.
    """
    bursts = physics[np.isfinite(physics["magnetar_period"])]
    all_points = _build_magnetar_points(bursts)
    period_axis = _build_magnetar_axis("magnetar_period", [0.5, 10, *all_points.x])
    field_axis = _build_magnetar_axis("magnetar_field", [1e15, *all_points.y])
    assert period_axis.limits is not None
    assert field_axis.limits is not None
    breakup_area = ShadedArea(
        np.array([period_axis.limits[0], BREAKUP_PERIOD_MS]),
        np.full(2, field_axis.limits[0]),
        np.full(2, field_axis.limits[1]),
        color=GRAY,
        opacity=0.2,
        label="break-up",
    )

    # A table that is read from a file has empty strings masked.
    is_limit = np.ma.filled(bursts["magnetar_period_limit"] == "upper", False)
    is_dipole = bursts["dipole_fits"]
    poor_fits = _build_magnetar_points(bursts[~is_limit & ~is_dipole])
    good_fits = _build_magnetar_points(bursts[~is_limit & is_dipole])
    limits = replace(_build_magnetar_points(bursts[is_limit]), x_err=None, y_err=None)
    layers: list[Layer] = [
        breakup_area,
        replace(poor_fits, color=GRAY, label="poor dipole fit"),
        replace(good_fits, color=BLUE, label="good dipole fit"),
        replace(limits, color=RED, marker="v", size=5, label="upper limits on both, from a drop"),
    ]
    if len(bursts) <= MAX_NAMED_BURSTS:
        layers.append(TextLabels(all_points.x, all_points.y, bursts["name"].tolist()))
    title = _format_magnetar_assumptions(bursts)
    return Chart(period_axis, field_axis, layers, title=title, legend_location="lower right")


def _build_magnetar_axis(name: str, values: list[float]) -> Axis:
    return Axis.from_log_limits(
        format_axis_label(PHYSICS_QUANTITIES[name]),
        np.log10(min(values)) - _MAGNETAR_MARGIN_DEX,
        np.log10(max(values)) + _MAGNETAR_MARGIN_DEX,
    )


def _build_magnetar_points(bursts: Table) -> Points:
    return Points(
        bursts["magnetar_period"].value,
        bursts["magnetar_field"].value,
        x_err=_compute_asymmetric_errors(bursts, "magnetar_period"),
        y_err=_compute_asymmetric_errors(bursts, "magnetar_field"),
        burst_names=bursts["name"].value,
    )


def _format_magnetar_assumptions(bursts: Table) -> str:
    """Format the efficiency and beaming angle, which all rows share."""
    if not len(bursts):
        return ""
    beaming = bursts["beaming"].value[0]
    is_isotropic = np.isclose(beaming, ISOTROPIC_BEAMING_DEGREES)
    geometry = "isotropic" if is_isotropic else f"beamed within {beaming:g}°"
    return f"efficiency {bursts['efficiency'][0]:g}, {geometry}"
