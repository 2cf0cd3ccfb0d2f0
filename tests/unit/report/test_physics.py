import numpy as np
import pytest
from astropy.table import Table, vstack

import grbplateau as gp
from grbplateau.core.quantities import PHYSICS_QUANTITIES
from grbplateau.report.physics import (
    plot_closure,
    plot_luminosities,
    plot_magnetars,
    plot_segment_closure,
)


@pytest.fixture
def physics_table(physics_results):
    return vstack([physics.to_table() for physics in physics_results])


def test_plot_closure_has_a_panel_for_each_segment(physics_results):
    titles = [axes.get_title("left") for axes in plot_closure(physics_results[0].closure).axes]
    assert [title.split(",")[0] for title in titles] == ["plateau", "decay"]


def test_plot_magnetars_labels_axes_from_the_registry(physics_table):
    (axes,) = plot_magnetars(physics_table).axes
    period = PHYSICS_QUANTITIES["magnetar_period"]
    assert axes.get_xlabel() == f"{period.description}, ${period.symbol}$ ({period.unit})"


@pytest.mark.parametrize(("beaming", "expected"), [(90, "isotropic"), (9, "beamed within 9°")])
def test_plot_magnetars_states_the_beaming(physics_table, beaming, expected):
    physics_table["beaming"] = float(beaming)
    assert plot_magnetars(physics_table).axes[0].get_title("left") == f"efficiency 1, {expected}"


def test_plot_magnetars_draws_every_burst_of_a_saved_table(physics_table, tmp_path):
    physics_table.write(tmp_path / "physics.ecsv")
    (axes,) = plot_magnetars(Table.read(tmp_path / "physics.ecsv")).axes
    labeled_lines = [line for line in axes.lines if not line.get_label().startswith("_")]
    periods = np.concatenate([line.get_xdata() for line in labeled_lines])
    assert periods.tolist() == physics_table["magnetar_period"].tolist()


def test_plot_luminosities_counts_the_population():
    track = np.array([[1e2, 1e3], [1e48, 1e47]])
    (axes,) = plot_luminosities({"GRB200101A": track}, [track] * 40).axes
    assert axes.get_legend_handles_labels()[1] == ["40 bursts", "GRB200101A"]
    assert axes.get_ylabel() == "isotropic luminosity (erg s⁻¹)"


@pytest.mark.parametrize(
    ("plot", "parameter"), [(plot_closure, "closure"), (plot_magnetars, "physics")]
)
def test_table_plots_reject_other_arguments(plot, parameter, physics_results, decay_fit):
    with pytest.raises(gp.InputError, match=f"{parameter} must be an astropy Table.*got a str"):
        plot("physics.ecsv")
    with pytest.raises(gp.InputError, match=f"{parameter} must be an astropy Table.*got a Physics"):
        plot(physics_results[0])
    with pytest.raises(gp.InputError, match=f"{parameter} must have the columns"):
        plot(decay_fit.to_table())


def test_plot_segment_closure_rejects_an_unknown_segment(physics_results):
    with pytest.raises(gp.InputError, match=r"segment must be one of steep, plateau.*got 'jet'"):
        plot_segment_closure(physics_results[0].closure, "jet")
