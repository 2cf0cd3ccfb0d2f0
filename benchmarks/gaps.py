"""Scores and coverage of the gap-filling models on held-out bursts. Resumes from DIRECTORY.

Usage: python benchmarks/gaps.py DIRECTORY [--part validation] [--models A,B] [--jobs J]
"""

import argparse
from collections.abc import Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path

import numpy as np

from grbplateau import LightCurve
from grbplateau.batch import Batch, Failure
from grbplateau.pipeline.workflows.classification import classify_curves
from grbplateau.pipeline.workflows.gap_scores import build_breakdown_table, score_model
from grbplateau.reconstruction import MODELS, LogPoints, Model, get_model
from grbplateau.reconstruction.interval_calibration import fit_predictors
from grbplateau.reconstruction.population.corpus import load_corpus
from grbplateau.reconstruction.scores import Gap, GapScore, hide_gaps, score_gap
from grbplateau.utils.random import create_rng
from grbplateau.utils.typing import Floats

SEED = 0
GAPS_PER_BURST = 5
MIN_RAW_TIME_SECONDS = 400
PAPER_MODELS = tuple(name for name in MODELS if name != "population")
MAX_GAP_COUNTS = {
    "gp": 150,
    "dgp": 150,
    "tcn": 150,
    "bnn": 150,
    "tn-ode": 60,
    "mlp": 60,
    "attention-unet": 60,
    "bi-mamba": 60,
}
"""For the models that are slow to train. The others are scored on every gap."""


def score_both_intervals(model: Model, gaps: Sequence[Gap]) -> list[dict[str, GapScore]]:
    """Score each gap with the calibrated predictive intervals, and with the model's own."""
    predictors = fit_predictors(model, [gap.observed for gap in gaps], SEED)
    scores = []
    for calibrated, gap in zip(predictors, gaps, strict=True):
        gap_scores = {}
        for label, predictor in (
            ("calibrated", calibrated),
            ("uncalibrated", calibrated.uncalibrated),
        ):
            rng = create_rng(SEED, "score", gap.observed.name)
            gap_scores[label] = score_gap(predictor, gap.hidden, rng)
        scores.append(gap_scores)
    return scores


def get_score_column(scores: Floats, name: str) -> Floats:
    """Get one field of `GapScore` from the result of `score_model`."""
    field_names = [field.name for field in fields(GapScore)]
    return scores[:, field_names.index(name)]


def report_model(name: str, gaps: Sequence[Gap], population_scores: Floats, batch: Batch) -> None:
    """Print a model's scores, beside the population model's on the same gaps."""
    model = get_model(name)
    task = partial(score_both_intervals, model)
    results = batch.map_groups(task, gaps[: MAX_GAP_COUNTS.get(name)], size=model.group_size)
    indices = [index for index, result in enumerate(results) if not isinstance(result, Failure)]
    population_crps = get_score_column(population_scores, "excess_crps")[indices].mean()
    population_coverage = get_score_column(population_scores, "coverage_68")[indices].mean()

    parts = [f"  {name:14} {len(indices):3} gaps (population's coverage {population_coverage:.1%})"]
    for label in ("calibrated", "uncalibrated"):
        scores = [results[index][label] for index in indices]
        excess_crps = np.mean([score.excess_crps for score in scores])
        coverage_68 = np.mean([score.coverage_68 for score in scores])
        coverage_95 = np.mean([score.coverage_95 for score in scores])
        parts.append(
            f"{label}: {excess_crps:.4f}, ratio {population_crps / excess_crps:.2f}; "
            f"{coverage_68:.1%}, {coverage_95:.1%}"
        )
    print(" | ".join(parts), flush=True)


def report_data_set(curves: Sequence[LightCurve], model_names: Sequence[str], batch: Batch) -> None:
    bursts = [LogPoints.from_lightcurve(curve) for curve in curves]
    gaps = hide_gaps(bursts, GAPS_PER_BURST, SEED)
    # After the shuffle, the first gaps are a random sample for the slow models.
    gaps = [gaps[index] for index in create_rng(SEED, "order").permutation(len(gaps))]

    population = get_model("population")
    scores = score_model(population, gaps, batch, SEED)
    print(
        f"  population {len(gaps)} gaps: {get_score_column(scores, 'excess_crps').mean():.4f}; "
        f"{get_score_column(scores, 'coverage_68').mean():.1%}, "
        f"{get_score_column(scores, 'coverage_95').mean():.1%}"
    )
    for name in model_names:
        report_model(name, gaps, scores, batch)

    class_by_name = classify_curves(curves, batch, SEED)
    for row in build_breakdown_table([population], gaps, scores[np.newaxis], class_by_name, SEED):
        print(
            f"  {row['group']:16} {row['n_gaps']:4} gaps: population's coverage "
            f"{row['coverage_68']:.0f}% and {row['coverage_95']:.0f}%"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="for checkpoints")
    parser.add_argument("--part", default="test", help="the split: train, validation or test")
    parser.add_argument("--jobs", type=int, help="the number of processes")
    parser.add_argument("--models", default=",".join(PAPER_MODELS), help="separated by commas")
    options = parser.parse_args()
    model_names = options.models.split(",")
    batch = Batch(jobs=options.jobs, checkpoints=options.directory)
    data_sets = load_corpus(options.part)

    print("Excess CRPS in dex, population's divided by it, and the 68% and 95% coverage")
    print(f"Untrimmed count rates after {MIN_RAW_TIME_SECONDS} s")
    raw_curves = [
        curve.select(curve.time > MIN_RAW_TIME_SECONDS) for curve in data_sets["swift-archive"]
    ]
    report_data_set(raw_curves, model_names, batch)
    print("Trimmed fluxes")
    report_data_set(data_sets["swift-545"], model_names, batch)


if __name__ == "__main__":
    main()
