"""Figures of distances, relations and cosmology."""

from collections.abc import Mapping, Sequence

import numpy as np
from astropy import units as u
from astropy.table import Table
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from grbplateau.core.lightcurve import ENERGY_FLUX_LABEL
from grbplateau.core.quantities import CURVE_FLUX_UNIT, QUANTITIES, get_symbol
from grbplateau.cosmology import CosmologyFit, HubbleDiagram
from grbplateau.distances import Distances
from grbplateau.errors import InputError
from grbplateau.relations import RelationFit
from grbplateau.relations.sample import ABSORBED_LABEL, Sample
from grbplateau.report.charts.distances import build_distances_chart, build_hubble_chart
from grbplateau.report.charts.labels import format_unit_suffix
from grbplateau.report.charts.marks import BLACK, BLUE, ORANGE, RED, SKY_BLUE, get_series_style
from grbplateau.report.charts.relations import build_relation_chart, build_relations_chart
from grbplateau.report.renderers.axes_renderer import create_panels, draw_chart
from grbplateau.report.validation import check_mapping, check_table
from grbplateau.utils.typing import Floats
from grbplateau.utils.units import to_float_array
from grbplateau.utils.validation import check_type, to_list, to_number

_CORNER_PANEL_INCHES = 1.5
_CORNER_MARGIN_INCHES = 0.95
_EVOLUTION_QUANTITIES = {
    "la": ("log_la", "log_fa"),
    "ta": ("log_t_rest", "log_ta"),
    "lpeak": ("log_lpeak", "log_peak_flux"),
}
"""For each ``quantity`` of the evolution table, the evolving quantity and the truncated one."""
_EVOLUTION_MARGIN = 0.5
_FORECAST_TITLES = {"none": "evolution known", "free": "evolution fitted"}
_REDSHIFT_BIN_COUNT = 12


def plot_distances(distances: Distances, *, axes: Axes | None = None) -> Figure:
    """Plot a probe's data, with the 68% and 95% credible intervals of its reconstruction.

    Parameters
    ----------
    distances
        The reconstructed distances.
    axes
        The axes to draw on. By default, a new figure is created.

    Returns
    -------
    matplotlib.figure.Figure
        The probe's observable against redshift.
    """
    check_type(distances, Distances, "distances")
    return draw_chart(build_distances_chart(distances), axes)


def annotate_absorbed(figure: Figure, sample: Sample) -> Figure:
    """Add a warning to a figure if its luminosities come from absorbed fluxes.

    Parameters
    ----------
    figure
        The figure, which is modified.
    sample
        The bursts that it shows.

    Returns
    -------
    matplotlib.figure.Figure
        `figure`.
    """
    if sample.absorbed:
        figure.suptitle(f"from {ABSORBED_LABEL}", color=RED, fontsize=10, x=0.98, ha="right")
    return figure


def plot_relation(fit: RelationFit, *, axes: Axes | None = None) -> Figure:
    """Plot a relation with its coefficients and the names of its outliers. A plane is edge-on.

    Parameters
    ----------
    fit
        The result of `fit_relation`.
    axes
        The axes to draw on. By default, a new figure is created.

    Returns
    -------
    matplotlib.figure.Figure
        The response, corrected for any redshift trend, against the combined predictors.
    """
    check_type(fit, RelationFit, "fit")
    return annotate_absorbed(draw_chart(build_relation_chart(fit), axes), fit.sample)


def plot_relations(fits: Mapping[str, RelationFit], *, axes: Axes | None = None) -> Figure:
    """Plot one relation fitted to several samples.

    Parameters
    ----------
    fits
        The fits by their legend labels. A plane is projected with the slopes of the first.
    axes
        The axes to draw on. By default, a new figure is created.

    Returns
    -------
    matplotlib.figure.Figure
        Each sample's points and line.
    """
    check_mapping(fits, "labels to relation fits", "fits")
    for label, fit in fits.items():
        check_type(fit, RelationFit, f"fits[{label!r}]")
    relation_names = sorted({fit.relation.name for fit in fits.values()})
    if len(relation_names) > 1:
        raise InputError(f"fits must all be of one relation, got {' and '.join(relation_names)}")
    first_fit = next(iter(fits.values()))
    return annotate_absorbed(draw_chart(build_relations_chart(fits), axes), first_fit.sample)


def plot_corner(draws: Mapping[str, Floats], truth: Mapping[str, float] | None = None) -> Figure:
    """Plot the marginal posteriors of parameters and of their pairs, with 68% and 95% contours.

    Parameters
    ----------
    draws
        A fit's ``draws``: arrays of equal size, by parameter name. A draw in which any parameter is
        not finite is omitted.
    truth
        Values to mark, for any of the parameters.

    Returns
    -------
    matplotlib.figure.Figure
        A triangular grid of panels.
    """
    samples = _stack_draws(draws)
    true_values = None
    if truth is not None:
        check_type(truth, Mapping, "truth")  # type: ignore[type-abstract]
        true_values = [truth.get(name) for name in draws]

    from grbplateau.report.renderers.corner_import import corner

    size_inches = _CORNER_PANEL_INCHES * len(draws) + 1
    figure = Figure((size_inches, size_inches), dpi=120)
    corner(
        samples,
        fig=figure,
        labels=[f"${get_symbol(name)}$" for name in draws],
        truths=true_values,
        truth_color=ORANGE,
        color=BLUE,
        levels=(0.68, 0.95),
        smooth=1.0,
        plot_datapoints=False,
        plot_density=False,
        fill_contours=True,
        max_n_ticks=3,
        quiet=True,
    )
    margin_fraction = _CORNER_MARGIN_INCHES / size_inches
    figure.subplots_adjust(left=margin_fraction, bottom=margin_fraction)
    return figure


def _stack_draws(draws: Mapping[str, Floats]) -> Floats:
    """Validate draws and stack the finite ones, shape (draw_count, parameter_count)."""
    check_mapping(draws, "parameter names to arrays, such as fit.draws of a posterior fit", "draws")
    columns = [to_float_array(draws[name], u.one, f"draws[{name!r}]").ravel() for name in draws]
    sizes = sorted({len(column) for column in columns})
    if len(sizes) > 1:
        raise InputError(f"draws must hold arrays of equal size, got sizes {sizes}")
    samples = np.column_stack(columns)
    samples = samples[np.isfinite(samples).all(axis=1)]
    if len(samples) <= len(draws):
        raise InputError(f"draws must hold more than {len(draws)} finite draws, got {len(samples)}")
    for name, column in zip(draws, samples.T, strict=True):
        if np.ptp(column) == 0:
            raise InputError(f"draws[{name!r}] must vary, got {column[0]:g} in every draw")
    return samples


def plot_hubble_diagram(
    diagram: HubbleDiagram, fit: CosmologyFit | None = None, *, axes: Axes | None = None
) -> Figure:
    """Plot the bursts' distance moduli, their binned means, and two cosmologies for comparison.

    Parameters
    ----------
    diagram
        The result of `CosmologyFit.hubble_diagram`.
    fit
        The fit that gave it. The title names its calibrator, if it has one.
    axes
        The axes to draw on. By default, a new figure is created.

    Returns
    -------
    matplotlib.figure.Figure
        Distance modulus in mag against redshift.
    """
    check_type(diagram, HubbleDiagram, "diagram")
    if fit is not None:
        check_type(fit, CosmologyFit, "fit")
    return annotate_absorbed(draw_chart(build_hubble_chart(diagram, fit), axes), diagram.sample)


def plot_evolution(table: Table) -> Figure:
    """Plot the Efron-Petrosian evolution index k against the assumed truncation limit.

    Parameters
    ----------
    table
        The table of ``evolution.ecsv``.

    Returns
    -------
    matplotlib.figure.Figure
        One panel for each quantity, with the 68% interval of k.
    """
    check_table(table, ("quantity", "log_limit", "k", "k_lo68", "k_hi68"), "table")
    names = list(dict.fromkeys(table["quantity"].tolist()))
    figure, panels = create_panels(1, len(names), (4, 3.4))
    for axes, name in zip(panels, names, strict=True):
        rows = table[table["quantity"] == name]
        axes.plot(rows["log_limit"], rows["k"], "o-", color=BLUE)
        k_values = np.concatenate([rows[column].value for column in ("k_lo68", "k", "k_hi68")])
        finite_values = k_values[np.isfinite(k_values)]
        bottom = finite_values.min(initial=0) - _EVOLUTION_MARGIN
        top = finite_values.max(initial=0) + _EVOLUTION_MARGIN
        # A bound is NaN where tau never reaches 1 or -1. The interval then fills the panel.
        lo68 = np.nan_to_num(rows["k_lo68"].value, nan=bottom)
        hi68 = np.nan_to_num(rows["k_hi68"].value, nan=top)
        axes.fill_between(rows["log_limit"], lo68, hi68, color=SKY_BLUE, alpha=0.4, linewidth=0)
        axes.set_ylim(bottom, top)
        axes.locator_params(axis="x", nbins=4)
        limit_label, index_label = _format_evolution_labels(name)
        axes.set(xlabel=limit_label, ylabel=index_label)
    return figure


def _format_evolution_labels(name: str) -> tuple[str, str]:
    """Format the x and y labels of one panel of `plot_evolution`."""
    if name not in _EVOLUTION_QUANTITIES:
        return r"$\log_{10}$ minimum observed value", f"$k$ of ${get_symbol(name)}$"
    evolving_name, truncated_name = _EVOLUTION_QUANTITIES[name]
    truncated = QUANTITIES[truncated_name]
    unit_suffix = format_unit_suffix(truncated.unit.replace(CURVE_FLUX_UNIT, ENERGY_FLUX_LABEL))
    return (
        rf"$\log_{{10}}$ minimum ${truncated.base_symbol}${unit_suffix}",
        f"$k$ of ${QUANTITIES[evolving_name].base_symbol}$",
    )


def plot_forecast(table: Table, target_error: float) -> Figure:
    """Plot the forecast error of omega_m against the number of bursts.

    Parameters
    ----------
    table
        The table of ``forecast.ecsv``.
    target_error
        The error that Pantheon+ achieves, which is drawn as a horizontal line.

    Returns
    -------
    matplotlib.figure.Figure
        Panels for known and for fitted evolution, with a line for each scale of the plateau errors.
    """
    check_table(table, ("evolution", "error_scale", "n", "omega_m_err"), "table")
    target_error = to_number(target_error, "target_error")
    error_scales = sorted(set(table["error_scale"]), reverse=True)
    figure, panels = create_panels(1, 2, (5, 4))
    for axes, (evolution, title) in zip(panels, _FORECAST_TITLES.items(), strict=True):
        for index, scale in enumerate(error_scales):
            rows = table[(table["evolution"] == evolution) & (table["error_scale"] == scale)]
            style = get_series_style(index)._asdict()
            label = f"plateau errors × {scale:g}"
            axes.loglog(rows["n"], rows["omega_m_err"], label=label, **style)
        axes.axhline(target_error, color=BLACK, linestyle=":", label="Pantheon+")
        axes.set(
            xlabel=QUANTITIES["n"].description,
            ylabel=f"error of ${get_symbol('omega_m')}$",
            title=title,
        )
    panels[0].legend(frameon=False)
    return figure


def plot_redshifts(fits: RelationFit | Sequence[RelationFit]) -> Figure:
    """Plot the redshift distributions of the samples of several fits.

    Parameters
    ----------
    fits
        At least one relation fit.

    Returns
    -------
    matplotlib.figure.Figure
        One histogram for each sample, in common bins.
    """
    samples = [fit.sample for fit in to_list(fits, RelationFit, "fits")]
    if not samples:
        raise InputError("fits must have at least one item, got an empty list")
    max_redshift = max(sample.redshift.max() for sample in samples)
    edges = np.linspace(0, max_redshift, _REDSHIFT_BIN_COUNT + 1).tolist()
    figure, (axes,) = create_panels()
    for index, sample in enumerate(samples):
        label = f"{sample.label} ({len(sample)})"
        style = get_series_style(index)._asdict()
        axes.hist(sample.redshift, edges, histtype="step", linewidth=2, label=label, **style)
    axes.set(xlabel=QUANTITIES["redshift"].description, ylabel=QUANTITIES["n"].description)
    axes.legend(frameon=False)
    return figure
