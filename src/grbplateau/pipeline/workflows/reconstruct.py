"""`reconstruct`: the filled light curve, credible band and figure of each input."""

from collections.abc import Sequence
from pathlib import Path

from grbplateau.core.burst_names import to_file_stem
from grbplateau.io import ReadOptions
from grbplateau.io.readers.windows import Window
from grbplateau.pipeline.burst_settings import (
    BurstSettings,
    FigureStyle,
    FileSettings,
    FillSettings,
)
from grbplateau.pipeline.burst_stage import map_bursts
from grbplateau.pipeline.context import RunContext
from grbplateau.pipeline.inputs import BurstInputs, read_curves, select_readable
from grbplateau.pipeline.writers.directory import open_output_directory


def run_reconstruct(
    context: RunContext,
    sources: Sequence[str],
    output_directory: Path,
    *,
    reading: ReadOptions,
    only: str | None,
    filling: FillSettings,
    plots: bool,
) -> int:
    """Fill the gaps of every light curve, and write its files.

    Parameters
    ----------
    context
        The run.
    sources
        Files, directories, data sets or Swift bursts.
    output_directory
        The destination. Earlier results for other bursts stay in it.
    reading, only
        How files are read, and the bursts to keep.
    filling
        The model, recipe and grid.
    plots
        Whether to write a figure of each burst.

    Returns
    -------
    int
        The number of inputs, including those that failed.
    """
    figure_style = FigureStyle.DIRECT if plots else FigureStyle.NONE
    settings = BurstSettings(filling=filling, files=FileSettings(figure_style=figure_style))
    with open_output_directory(
        context, output_directory, "reconstruct", adds_bursts=True
    ) as output:
        curves = read_curves(context, sources, reading, only=only)
        output.check_writable(*(f"{to_file_stem(c.name)}.ecsv" for c in select_readable(curves)))
        inputs = BurstInputs(curves, None, [Window() for _ in curves])
        map_bursts(context, inputs, settings, output.write_all)
    return len(curves)
