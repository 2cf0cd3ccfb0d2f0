"""The tables and figures of a sample's physics."""

from collections.abc import Sequence

import numpy as np
from astropy.table import Row, Table

from grbplateau.core.burst_names import sort_indices_by_date
from grbplateau.core.fit_status import Ending
from grbplateau.core.tables import mask_unquotable
from grbplateau.physics import Physics
from grbplateau.physics.luminosity import get_luminosity_track
from grbplateau.pipeline.burst_tables import PhysicsTables
from grbplateau.pipeline.writers.directory import RunOutput
from grbplateau.report.charts.marks import MAX_NAMED_BURSTS
from grbplateau.report.physics import plot_closure, plot_luminosities, plot_magnetars
from grbplateau.stats.estimates import get_estimate_columns
from grbplateau.utils.typing import Floats

PHYSICS_FILES = ("physics.ecsv", "physics.tex", "closure.ecsv")
_PRINTED_FOR_DROPS = ("log_tb_rest", "log_lb")
"""The time and luminosity of the break, since a drop has no Ta."""
PRINTED_QUANTITIES = (
    "log_t_rest",
    "log_la",
    *_PRINTED_FOR_DROPS,
    "log_energy",
    "magnetar_period",
    "magnetar_field",
    "jet_angle",
)


def write_physics_files(
    output: RunOutput,
    tables: PhysicsTables,
    highlighted_names: Sequence[str] = (),
    background_tracks: Sequence[Floats] | None = None,
) -> None:
    """Write the `PHYSICS_FILES`, and each figure that has something to show.

    Parameters
    ----------
    output
        The destination.
    tables
        The physics. Excluded bursts are only in the ECSV files.
    highlighted_names
        The bursts to label in the figure of luminosities. By default all, if they are few.
    background_tracks
        Luminosity curves to draw behind them. By default, those of the other bursts.
    """
    physics = tables.included_physics
    closure = tables.included_closure
    output.write_table("physics.ecsv", tables.physics)
    output.write_table("physics.tex", _build_printed_table(physics, tables.included))
    output.write_table("closure.ecsv", tables.closure)
    if len(closure):
        output.write_figure("figures/closure", plot_closure, closure)
    if np.isfinite(physics["magnetar_period"]).any():
        output.write_figure("figures/magnetars", plot_magnetars, physics)

    tracks = {
        burst.name: get_luminosity_track(burst.luminosity)
        for burst in tables.included
        if burst.luminosity is not None
    }
    if not tracks:
        return
    if not highlighted_names and len(tracks) <= MAX_NAMED_BURSTS:
        highlighted_names = list(tracks)
    highlighted_tracks = {name: tracks.pop(name) for name in highlighted_names if name in tracks}
    if background_tracks is None:
        background_tracks = list(tracks.values())
    output.write_figure(
        "figures/luminosities", plot_luminosities, highlighted_tracks, background_tracks
    )


def select_printed_physics(physics: Table) -> Table:
    """Select the estimates that the terminal and ``physics.tex`` show.

    Parameters
    ----------
    physics
        The physics table.

    Returns
    -------
    astropy.table.Table
        Names, redshifts and the quotable main estimates. Only a drop has its break's values.
    """
    columns = ["name", "redshift"]
    for quantity in PRINTED_QUANTITIES:
        columns += [*get_estimate_columns(quantity), f"{quantity}_limit"]
    printed = mask_unquotable(physics)[[name for name in columns if name in physics.colnames]]
    for quantity in _PRINTED_FOR_DROPS:
        for column in get_estimate_columns(quantity):
            printed[column][physics["ending"] != Ending.DROP] = np.nan
    return printed


def _build_printed_table(physics: Table, bursts: Sequence[Physics]) -> Table:
    printed = select_printed_physics(physics)
    printed["remarks"] = np.array(list(map(_format_remarks, physics, bursts, strict=True)), str)
    printed = printed[sort_indices_by_date(printed["name"].tolist())]
    return printed[np.isfinite(printed["redshift"])]


def _format_remarks(row: Row, burst: Physics) -> str:
    remarks = []
    if burst.ending == Ending.DROP:
        remarks.append("ends in a drop")
    if np.isfinite(row["magnetar_period"]) and not row["dipole_fits"]:
        remarks.append("a dipole fits poorly")
    if row["below_breakup"]:
        remarks.append("period below break-up")
    if burst.is_jet_ambiguous:
        remarks.append("may be no jet break")
    return "; ".join(remarks)
