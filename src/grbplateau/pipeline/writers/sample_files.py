"""The files of the pipeline's sample stage."""

from dataclasses import asdict

from grbplateau.pipeline.result import PipelineResult
from grbplateau.pipeline.writers.catalog_files import write_catalog_files
from grbplateau.pipeline.writers.cosmology_files import write_cosmology_files
from grbplateau.pipeline.writers.directory import RunOutput
from grbplateau.pipeline.writers.relation_files import write_relation_files
from grbplateau.report.calibration import plot_distances


def write_sample_files(output: RunOutput, result: PipelineResult) -> None:
    """Write the catalogue, distances, relations and cosmology, as far as they were computed.

    Parameters
    ----------
    output
        The destination.
    result
        The run's results.
    """
    sample = result.sample
    true_coefficients = None
    true_cosmology = None
    if result.truth:
        output.write_table("truth.ecsv", result.truth.plateaus)
        true_coefficients = asdict(result.truth.plane)
        true_cosmology = {"omega_m": result.truth.plane.omega_m}
    if sample.distances:
        output.write_figure("figures/distances", plot_distances, sample.distances)
    if sample.relations:
        write_relation_files(output, sample.relations, true_coefficients)
    if sample.cosmology:
        write_cosmology_files(output, sample.cosmology, sample.hubble_diagram, true_cosmology)
    if sample.catalog:  # Last, so that it is encoded while workers draw the figures.
        write_catalog_files(output, result.plateaus, sample.catalog)
