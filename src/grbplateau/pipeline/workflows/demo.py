"""`demo`: the pipeline on simulated bursts, with the built-in H(z) table."""

from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from grbplateau.pipeline.config import ExecutionOptions, PipelineConfig
from grbplateau.pipeline.result import PipelineResult
from grbplateau.pipeline.run import execute_pipeline
from grbplateau.pipeline.summary import SimulationTruth
from grbplateau.simulation import build_truth_table, observe_catalog, simulate_catalog
from grbplateau.simulation.catalogs import DEMO_PLANE, NEARBY_SURVEY
from grbplateau.utils.random import resolve_seed

_BURST_COUNT = 70


def run_demo(output_directory: Path, execution: ExecutionOptions) -> PipelineResult:
    """Simulate a sample on a known relation, and run the pipeline on it.

    Parameters
    ----------
    output_directory
        Receives all the files of ``run``, and ``truth.ecsv``.
    execution
        The workers and the seed.

    Returns
    -------
    PipelineResult
        The results, with the true values.
    """
    seed = resolve_seed(execution.seed)
    survey = replace(NEARBY_SURVEY, error=0.0)
    catalog = simulate_catalog(_BURST_COUNT, DEMO_PLANE, survey, seed=seed)
    simulated_bursts = observe_catalog(catalog, seed=seed)
    truth = SimulationTruth(build_truth_table(simulated_bursts), DEMO_PLANE)
    truth.plateaus.meta["relation"] = asdict(DEMO_PLANE)
    missing = np.full(len(catalog), np.nan)
    burst_table = replace(catalog, log_ta=missing, log_fa=missing, extra_columns={})
    config = PipelineConfig(
        bursts=burst_table, distances="ohd", execution=replace(execution, seed=seed)
    )
    curves = [burst.curve for burst in simulated_bursts]
    return execute_pipeline(curves, config, output_directory, progress=True, truth=truth)
