"""The tables, chains and figures of a fitted cosmology."""

import logging
from collections.abc import Mapping
from functools import partial

from grbplateau.cosmology import CosmologyFit, HubbleDiagram
from grbplateau.pipeline.writers.chain_files import write_chain_files, write_matrix
from grbplateau.pipeline.writers.directory import RunOutput
from grbplateau.pipeline.writers.relation_files import plot_annotated, write_sample_tables
from grbplateau.report.calibration import plot_corner, plot_hubble_diagram

logger = logging.getLogger(__name__)

_MAX_COVARIANCE_SIZE = 3000


def write_cosmology_files(
    output: RunOutput,
    fit: CosmologyFit,
    diagram: HubbleDiagram | None,
    truth: Mapping[str, float] | None = None,
) -> None:
    """Write the parameters, chains and corner plot, and any Hubble diagram with its covariance.

    Parameters
    ----------
    output
        The destination.
    fit, diagram
        The cosmology, and its bursts' distance moduli.
    truth
        The true parameters of a simulation, to mark in the corner plot.
    """
    output.write_table("parameters.ecsv", fit.to_table())
    draws = dict(fit.draws)
    sample = None
    if fit.relation:
        write_sample_tables(output, "cosmology", fit.relation)
        draws |= fit.relation.nuisances
        sample = fit.relation.sample
    write_chain_files(output, "cosmology", draws, fit.log_posterior)
    plot = partial(plot_corner, fit.draws, truth)
    output.write_figure("figures/cosmology_corner", plot_annotated, plot, sample)
    if diagram is None:
        return
    output.write_table("hubble_diagram.ecsv", diagram.to_table())
    output.write_figure("figures/hubble_diagram", plot_hubble_diagram, diagram, fit)
    if len(diagram.sample) > _MAX_COVARIANCE_SIZE:
        logger.warning(
            "the covariance of over %d bursts is not written; HubbleDiagram computes it in Python",
            _MAX_COVARIANCE_SIZE,
        )
        return
    header = "Covariance in mag^2 of the rows of hubble_diagram.ecsv"
    write_matrix(output, "hubble_covariance.txt", diagram.covariance(), header)
