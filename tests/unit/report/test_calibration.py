from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from astropy.table import Table

import grbplateau as gp
from grbplateau.relations.declarations import DAINOTTI_3D
from grbplateau.report.calibration import (
    plot_corner,
    plot_distances,
    plot_evolution,
    plot_forecast,
    plot_hubble_diagram,
    plot_redshifts,
    plot_relation,
    plot_relations,
)
from grbplateau.report.renderers.figure_files import encode_figure


def test_plot_relation_states_the_coefficients(relation_fit):
    slope = relation_fit.estimates["a"]
    annotation = plot_relation(relation_fit).axes[0].texts[-1].get_text()
    assert f"$a = {slope.value:.2f} ± {slope.err:.2f}$" in annotation


def test_plot_relations_labels_each_sample(relation_fit):
    (axes,) = plot_relations({"long": relation_fit, "short": relation_fit}).axes
    assert [label.split()[0] for label in axes.get_legend_handles_labels()[1]] == ["long", "short"]


def test_plot_relations_rejects_different_relations(relation_fit):
    plane_fit = replace(relation_fit, sample=replace(relation_fit.sample, relation=DAINOTTI_3D))
    with pytest.raises(gp.InputError, match="fits must all be of one relation, got 2D and 3D"):
        plot_relations({"line": relation_fit, "plane": plane_fit})


def test_plot_corner_omits_draws_that_are_not_finite():
    slopes, intercepts = np.random.default_rng(0).normal(size=(2, 300))
    slopes[:50] = np.nan
    assert len(plot_corner({"a": slopes, "c0": intercepts}, {"a": 0.0}).axes) == 4


def test_plot_corner_rejects_a_fit_as_the_draws(relation_fit):
    with pytest.raises(gp.InputError, match=r"draws must be a mapping.*fit\.draws.*RelationFit"):
        plot_corner(relation_fit)


@pytest.mark.parametrize(
    ("plot", "arguments", "message"),
    [
        (plot_distances, ["distances.nc"], "distances must be a Distances, got a str"),
        (plot_relation, ["relations.ecsv"], "fit must be a RelationFit, got a str"),
        (plot_relations, [[]], "fits must be a mapping .* got a list"),
        (plot_relations, [{}], "fits must be a mapping .* got an empty one"),
        (plot_relations, [{"long": 1}], r"fits\['long'\] must be a RelationFit"),
        (plot_hubble_diagram, [Table()], "diagram must be a HubbleDiagram, got a Table"),
        (plot_corner, [{}], "draws must be a mapping .* got an empty one"),
        (plot_corner, [{"a": "chain.txt"}], r"draws\['a'\] must be numeric"),
        (plot_corner, [{"a": [1, 2, 3], "b": [1, 2]}], "draws must hold arrays of equal size"),
        (plot_corner, [{"a": [np.nan, 1]}], "draws must hold more than 1 finite draws, got 1"),
        (plot_corner, [{"a": [2, 2, 2]}], r"draws\['a'\] must vary"),
        (plot_corner, [{"a": [1, 2, 3]}, [2]], "truth must be a Mapping, got a list"),
        (plot_redshifts, [[]], "fits must have at least one item"),
        (plot_redshifts, [3], "fits must be a list of RelationFit"),
        (plot_evolution, ["evolution.ecsv"], "table must be an astropy Table"),
        (plot_forecast, [Table(), 0.02], "table must have the columns evolution"),
    ],
)
def test_plot_functions_name_the_invalid_parameter(plot, arguments, message):
    with pytest.raises(gp.InputError, match=message):
        plot(*arguments)


def test_plot_evolution_fills_the_panel_where_a_bound_is_open():
    columns = {"log_limit": [-13.0, -12.0], "k": [2.0, 3.0], "k_lo68": [1.0, 2.0]}
    table = Table({"quantity": ["la", "la"], **columns, "k_hi68": [3.0, np.nan]})
    (axes,) = plot_evolution(table).axes
    assert axes.collections[0].get_paths()[0].vertices[:, 1].max() == axes.get_ylim()[1]
    assert axes.get_xlabel() == r"$\log_{10}$ minimum $F_a$ (erg cm$^{-2}$ s$^{-1}$)"


def test_plot_redshifts_gives_each_sample_size(relation_fit):
    (label,) = plot_redshifts([relation_fit]).axes[0].get_legend_handles_labels()[1]
    assert label.endswith(f"({len(relation_fit.sample)})")


def test_plotting_and_encoding_change_no_global_setting(relation_fit):
    from matplotlib import pyplot

    # Reading the items of rcParams would select a backend.
    settings_before = dict(dict.items(matplotlib.rcParams))
    figure_numbers_before = pyplot.get_fignums()
    plot_corner({name: relation_fit.draws[name] for name in ("a", "c0")})
    encode_figure("relation", plot_relation(relation_fit))
    assert dict(dict.items(matplotlib.rcParams)) == settings_before
    assert pyplot.get_fignums() == figure_numbers_before
