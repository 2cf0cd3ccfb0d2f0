"""`simulate`: light curves with known true parameters, as files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from astropy.table import Table

from grbplateau.core.lightcurve import LightCurve
from grbplateau.errors import InputError
from grbplateau.io import ReadOptions
from grbplateau.io.datasets.curve_sets import load_swift_archive
from grbplateau.io.datasets.xrt_catalog import load_power_law_fits
from grbplateau.pipeline.context import RunContext
from grbplateau.pipeline.inputs import read_curves, select_readable
from grbplateau.pipeline.writers.directory import open_output_directory
from grbplateau.plateau.classes import MORPHOLOGY_CLASSES
from grbplateau.simulation import (
    build_truth_table,
    measure_true_plateau,
    simulate_burst_table,
    simulate_bursts,
    simulate_drops,
    simulate_from_fits,
)
from grbplateau.utils.validation import to_strings


def run_simulate(
    context: RunContext,
    output_directory: Path,
    *,
    burst_count: int,
    truths: Literal["w07", "ukssdc", "drops"],
    cadence_source: str | None,
    classes: str,
    gap_after_ta: float,
    trimmed: bool,
) -> None:
    """Write simulated light curves and their truth, and for W07 truths a burst table.

    Parameters
    ----------
    context
        The run.
    output_directory
        The destination.
    burst_count
        The number of bursts.
    truths
        W07 plateaus, the UKSSDC's fits of real bursts, or plateaus that end in a drop.
    cadence_source
        Real light curves whose time bins and errors are used.
    classes, gap_after_ta, trimmed
        For W07 truths: the classes to draw from, the width in dex of a gap after Ta, and whether to
        omit the steep decay.
    """
    if truths != "w07" and (classes or gap_after_ta or trimmed):
        raise InputError("`classes`, `gap_after_ta` and `trimmed` apply only to `truths` w07")
    with open_output_directory(context, output_directory, "simulate") as output:
        cadences = None
        if cadence_source:
            cadences = select_readable(read_curves(context, [cadence_source], ReadOptions()))
        if truths == "w07":
            bursts = simulate_bursts(
                burst_count,
                seed=context.seed,
                cadences=cadences,
                classes=to_strings(classes, "`classes`") or MORPHOLOGY_CLASSES,
                steep_decay=not trimmed,
                gap_after_ta=gap_after_ta,
            )
            output.write_table("bursts.ecsv", simulate_burst_table(bursts, seed=context.seed))
            curves = [burst.curve for burst in bursts]
            truth = build_truth_table(bursts)
        else:
            curves, truth = _simulate_power_laws(
                burst_count, cadences or load_swift_archive(), context.seed, drops=truths == "drops"
            )
        output.write_table("truth.ecsv", truth)
        for curve in curves:
            output.write_table(f"curves/{curve.name}.ecsv", curve.to_table())


def _simulate_power_laws(
    burst_count: int, cadences: Sequence[LightCurve], seed: int, *, drops: bool
) -> tuple[list[LightCurve], Table]:
    """Simulate broken power laws, and tabulate the plateau that each has by the definitions."""
    if drops:
        bursts = simulate_drops(burst_count, cadences, seed=seed)
    else:
        bursts = simulate_from_fits(burst_count, cadences, load_power_law_fits(), seed=seed)
    rows = [
        {
            "name": burst.curve.name,
            **measure_true_plateau(burst)._asdict(),
            "n_flares": len(burst.truth.flares),
        }
        for burst in bursts
    ]
    return [burst.curve for burst in bursts], Table(rows)
