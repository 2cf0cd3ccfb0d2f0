"""The commands that fetch, read, fit, fill and interpret light curves."""

import json as json_module
import logging
from pathlib import Path
from typing import Literal

from grbplateau.cli.invocation import Invocation
from grbplateau.cli.options.arguments import (
    ExtraOutputFile,
    Inputs,
    NoPlots,
    Only,
    OutputDirectory,
    OutputFile,
)
from grbplateau.cli.options.groups import (
    AssumptionFlags,
    ExecutionFlags,
    FillFlags,
    FitFlags,
    InputFlags,
    ReadFlags,
)
from grbplateau.cli.printing import print_table
from grbplateau.errors import format_option_flags
from grbplateau.io.readers.options import ReadOptions
from grbplateau.physics.assumptions import Assumptions
from grbplateau.pipeline.config import ExecutionOptions, FillOptions, InputOptions

logger = logging.getLogger(__name__)

_MAX_PRINTED_BURSTS = 20
"""The number of rows to print from a table that is also written to a file."""


def fetch_data(names: list[str], /, *, refresh: bool = False, invocation: Invocation) -> int:
    """Download data sets or Swift bursts into the cache.

    Parameters
    ----------
    names
        swift-545, swift-archive, swift, narendra, platinum, a probe, or a burst's name.
    refresh
        Download a burst's light curve and values again, even if they are cached.
    """
    from grbplateau.pipeline.workflows.fetch import run_fetch

    context = invocation.create_context()
    print(*run_fetch(context, names, refresh=refresh), sep="\n")
    return len(context.failures)


def show_curves(
    inputs: Inputs,
    /,
    *,
    json: bool = False,
    only: Only = None,
    reading: ReadFlags = ReadOptions(),
    invocation: Invocation,
) -> int:
    """Print what is read from each input.

    Parameters
    ----------
    json
        Print a JSON list with one object for each light curve.
    """
    from astropy.table import Table

    from grbplateau.pipeline.inputs import read_curves, select_readable

    context = invocation.create_context()
    curves = select_readable(read_curves(context, inputs, reading, only=only))
    summaries = [curve.summarize() for curve in curves]
    for summary in summaries:
        summary["notes"] = list(map(format_option_flags, summary["notes"]))
    if json:
        print(json_module.dumps(summaries, indent=1))
    else:
        rows = [{**summary, "notes": "; ".join(summary["notes"])} for summary in summaries]
        print_table(Table(rows), max_rows=None)
    return len(context.failures)


def fit_curves(
    inputs: Inputs,
    /,
    *,
    output: OutputFile | None = None,
    segments: ExtraOutputFile | None = None,
    flares: ExtraOutputFile | None = None,
    plots: Path | None = None,
    draws: Path | None = None,
    classes: str = "",
    where: tuple[str, ...] = (),
    options: InputFlags = InputOptions(),
    fitting: FitFlags = FitFlags(),
    reading: ReadFlags = ReadOptions(),
    execution: ExecutionFlags = ExecutionOptions(),
    invocation: Invocation,
) -> int:
    """Fit each afterglow, and measure its plateau.

    The table is ECSV, or CSV, FITS or LaTeX by its suffix. Without -o it is only printed.

    Parameters
    ----------
    segments
        A file for the table of every power-law segment and break.
    flares
        A file for the table of every flare.
    plots
        A directory for a figure of each fit.
    draws
        A directory for each fit's posterior draws, in files that ArviZ and load_fit open.
    classes
        Fit only the bursts of these classes in the burst table, separated by commas.
    where
        Fit only the bursts that meet conditions on the burst table, as in 'redshift<2'.
    """
    from grbplateau.core.tables import mask_unquotable
    from grbplateau.pipeline.burst_summary import describe_statuses
    from grbplateau.pipeline.workflows.fit import FitDestinations, run_fit

    context = invocation.create_context(execution)
    plateaus = run_fit(
        context,
        inputs,
        FitDestinations(
            plateaus=output, segments=segments, flares=flares, plots=plots, draws=draws
        ),
        options=options,
        reading=reading,
        fitting=fitting,
        classes=classes,
        where=where,
    )
    quantities = ("log_ta", "log_fa", "alpha", "log_tb")
    estimate_columns = [name + suffix for name in quantities for suffix in ("", "_err")]
    print_table(
        mask_unquotable(plateaus),
        ["name", "status", *estimate_columns, "ending", "morphology"],
        max_rows=_MAX_PRINTED_BURSTS if output else None,
    )
    logger.info("%s", describe_statuses(plateaus))
    return len(context.failures)


def reconstruct_curves(
    inputs: Inputs,
    /,
    *,
    output: OutputDirectory,
    recipe: Literal["default", "published"] = "default",
    grid: Literal["gaps", "uniform", "published"] | None = None,
    no_plots: NoPlots = False,
    only: Only = None,
    filling: FillFlags = FillOptions(),
    reading: ReadFlags = ReadOptions(),
    execution: ExecutionFlags = ExecutionOptions(),
    invocation: Invocation,
) -> int:
    """Fill the gaps in each light curve with flagged points, and compute its credible band.

    Parameters
    ----------
    recipe
        published uses the settings, grid and noise of Kaushal et al. (2026).
    grid
        The times at which points are added. By default this follows the recipe.
    """
    from grbplateau.pipeline.burst_settings import FillSettings
    from grbplateau.pipeline.fill_model import load_fill_model
    from grbplateau.pipeline.workflows.reconstruct import run_reconstruct

    context = invocation.create_context(execution)
    input_count = run_reconstruct(
        context,
        inputs,
        output,
        reading=reading,
        only=only,
        filling=FillSettings(model=load_fill_model(filling), recipe=recipe, grid=grid),
        plots=not no_plots,
    )
    success_count = input_count - len(context.failures)
    print(f"{success_count} of {input_count} light curves reconstructed, in {output}")
    return len(context.failures)


def derive_physics(
    inputs: Inputs,
    /,
    *,
    output: OutputDirectory,
    distances: str = "Planck18",
    absorbed: bool = False,
    highlight: str = "",
    population: str | None = None,
    no_plots: NoPlots = False,
    options: InputFlags = InputOptions(),
    assumptions: AssumptionFlags = Assumptions(),
    fitting: FitFlags = FitFlags(),
    reading: ReadFlags = ReadOptions(),
    execution: ExecutionFlags = ExecutionOptions(),
    invocation: Invocation,
) -> int:
    """Derive each burst's luminosities, closure relations, magnetar and jet.

    Parameters
    ----------
    distances
        An astropy cosmology, or pantheon+, ohd or a file from the distances command.
    absorbed
        Compute luminosities from observed fluxes without correction. They are then too low.
    highlight
        The bursts to label in the figure of luminosities. By default all, if they are few.
    population
        The light curves to draw behind them. By default the inputs, or swift-archive if they are few.
    """
    from grbplateau.distances import resolve_distances
    from grbplateau.pipeline.burst_settings import PhysicsSettings
    from grbplateau.pipeline.burst_summary import describe_physics
    from grbplateau.pipeline.workflows.physics import run_physics
    from grbplateau.pipeline.writers.physics_files import PRINTED_QUANTITIES, select_printed_physics

    context = invocation.create_context(execution)
    tables = run_physics(
        context,
        inputs,
        output,
        options=options,
        reading=reading,
        fitting=fitting,
        physics=PhysicsSettings(
            distances=resolve_distances(distances, seed=context.seed),
            assumptions=assumptions,
            absorbed=absorbed,
        ),
        plots=not no_plots,
        highlight=highlight,
        population=population,
    )
    printed = select_printed_physics(tables.physics)
    printed.update(tables.physics["status", "notes"])
    print_table(printed, ["name", "status", *PRINTED_QUANTITIES, "notes"], _MAX_PRINTED_BURSTS)
    print(describe_physics(tables))
    return len(context.failures)


def predict_fluxes(
    inputs: Inputs,
    /,
    *,
    at: str,
    output: OutputFile | None = None,
    threshold: str | None = None,
    plots: Path | None = None,
    end: str | None = None,
    settings: Path | None = None,
    only: Only = None,
    reading: ReadFlags = ReadOptions(),
    execution: ExecutionFlags = ExecutionOptions(),
    invocation: Invocation,
) -> int:
    """Predict the flux at later times, or inside gaps.

    The table is ECSV, or CSV, FITS or LaTeX by its suffix. Without -o it is only printed.

    Parameters
    ----------
    at
        Times since the trigger, separated by commas, as in 40000s,3d. The default unit is s.
    threshold
        A flux, in the light curve's unit or with its own. Adds the probability of exceeding it at
        each time, and the time at which the flux falls below it.
    plots
        A directory for a figure of each prediction.
    end
        Use only the rows up to this time.
    settings
        A file of weights from train.
    """
    from grbplateau.pipeline.workflows.predict import PredictionSettings, run_predict

    context = invocation.create_context(execution)
    table = run_predict(
        context,
        inputs,
        PredictionSettings.from_text(at=at, threshold=threshold, end=end, weights=settings),
        reading=reading,
        only=only,
        table_path=output,
        plot_directory=plots,
    )
    columns = ["name", "time", "flux", "flux_lo68", "flux_hi68", "flux_unit", "probability_above"]
    columns += ["time_below", "time_below_lo68", "time_below_hi68"]
    print_table(table, columns, max_rows=2 * _MAX_PRINTED_BURSTS if output else None)
    return len(context.failures)
