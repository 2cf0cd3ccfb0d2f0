"""The tables, chains and figures of fitted relations."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
from astropy.table import Table
from matplotlib.figure import Figure

from grbplateau.core.fit_status import FitStatus
from grbplateau.pipeline.summary import describe_selection
from grbplateau.pipeline.writers.chain_files import write_chain_files
from grbplateau.pipeline.writers.directory import RunOutput
from grbplateau.relations import RelationFit
from grbplateau.relations.sample import Sample
from grbplateau.report.calibration import (
    annotate_absorbed,
    plot_corner,
    plot_evolution,
    plot_relation,
)

logger = logging.getLogger(__name__)

_MAX_PRINTED_BURSTS = 2000
_LABEL_COLUMNS = ("sample", "distances", "relation", "n", "status")
_LAST_COEFFICIENTS = ("c0", "sigma_int", "k")


def write_relation_files(
    output: RunOutput, fits: Mapping[str, RelationFit], truth: Mapping[str, float] | None = None
) -> None:
    """Write the table of relations, and each fit's bursts, chains and figures.

    Parameters
    ----------
    output
        The destination.
    fits
        One or more fits, by the stems of their files.
    truth
        The true coefficients of a simulated 3D relation, to mark in its corner plot.
    """
    output.write_table("relations.ecsv", Table([fit.to_row() for fit in fits.values()]))
    output.write_table("relations.tex", build_printed_relation_table(list(fits.values())))
    for stem, fit in fits.items():
        logger.info("%s", describe_selection(fit.sample))
        write_sample_tables(output, stem, fit)
        if len(fit.sample) <= _MAX_PRINTED_BURSTS:
            output.write_table(f"{stem}_bursts.tex", fit.bursts)
        write_chain_files(output, stem, {**fit.draws, **fit.nuisances}, fit.log_posterior)
        output.write_figure(f"figures/{stem}", plot_relation, fit)
        plot = partial(plot_corner, fit.draws, truth if fit.dim == 3 else None)
        output.write_figure(f"figures/{stem}_corner", plot_annotated, plot, fit.sample)


def write_sample_tables(output: RunOutput, stem: str, fit: RelationFit) -> None:
    """Write the bursts that a fit used, and the reason why each other burst was left out.

    Parameters
    ----------
    output
        The destination.
    stem
        The start of the two files' names.
    fit
        The fitted relation.
    """
    rows = [
        (name, str(reason)) for reason, names in fit.sample.excluded_names.items() for name in names
    ]
    output.write_table(f"{stem}_bursts.ecsv", fit.bursts)
    output.write_table(
        f"{stem}_left_out.ecsv",
        Table(rows=rows or None, names=("name", "reason"), dtype=(str, str)),
    )


def write_evolution_files(output: RunOutput, sample: Sample, evolution: Table) -> None:
    """Write the table and figure of the Efron-Petrosian test.

    Parameters
    ----------
    output
        The destination.
    sample
        The bursts that were tested.
    evolution
        From `build_evolution_table`.
    """
    output.write_table("evolution.ecsv", sample.annotate_absorbed(evolution))
    plot = partial(plot_evolution, evolution)
    output.write_figure("figures/evolution", plot_annotated, plot, sample)


def build_printed_relation_table(fits: Sequence[RelationFit]) -> Table:
    """Select the columns of the relation table that a paper prints.

    Parameters
    ----------
    fits
        One or more fits.

    Returns
    -------
    astropy.table.Table
        One row for each. A relation that does not describe its sample has no numbers.
    """
    coefficients = list(dict.fromkeys(name for fit in fits for name in fit.draws))
    coefficients.sort(key=lambda name: name in _LAST_COEFFICIENTS)
    numeric_columns = [name + suffix for name in coefficients for suffix in ("", "_err")]
    numeric_columns.append("scatter_mag")
    table = Table([fit.to_row() for fit in fits])[(*_LABEL_COLUMNS, *numeric_columns)]
    for name in numeric_columns:
        table[name][table["status"] != FitStatus.OK] = np.nan
    return table


def plot_annotated(plot: Callable[[], Figure], sample: Sample | None) -> Figure:
    """Draw a figure, with a warning on it if the sample's fluxes are absorbed.

    Parameters
    ----------
    plot
        Draws the figure.
    sample
        The bursts behind it, if any.

    Returns
    -------
    matplotlib.figure.Figure
        The figure.
    """
    return plot() if sample is None else annotate_absorbed(plot(), sample)
