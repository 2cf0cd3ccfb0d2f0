"""`tune`, `train` and `learn-priors`: learn settings, weights or priors from light curves."""

import json
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Literal

from astropy.table import Table

from grbplateau.core.burst_names import get_burst_year
from grbplateau.core.lightcurve import LightCurve
from grbplateau.errors import InputError
from grbplateau.io import ReadOptions
from grbplateau.io.datasets.curve_sets import load_swift_archive
from grbplateau.io.writers.tables import build_metadata
from grbplateau.pipeline.context import RunContext
from grbplateau.pipeline.inputs import read_curves, select_readable
from grbplateau.pipeline.workflows.classification import classify_curves
from grbplateau.pipeline.writers.directory import open_output_file
from grbplateau.plateau.classes import MORPHOLOGY_CLASSES
from grbplateau.reconstruction import LogPoints, get_model
from grbplateau.reconstruction.population.corpus import load_corpus
from grbplateau.reconstruction.population.prediction import encode_weights
from grbplateau.reconstruction.tuning import check_tunable, tune
from grbplateau.utils.random import create_rng

FIRST_HELD_OUT_YEAR = 2016
"""The default priors are learned from the bursts before this year."""
_TUNING_BURSTS_PER_CLASS = 4
_MIN_TUNING_DETECTIONS = 10
_CLASSIFICATION_CHUNK_SIZE = 64


def run_tune(
    context: RunContext,
    sources: Sequence[str],
    path: Path,
    *,
    reading: ReadOptions,
    only: str | None,
    model_name: str,
    objective: Literal["mse", "gap"],
    trial_count: int,
) -> Table:
    """Search a gap-filling model's hyperparameters, and write the best ones.

    Parameters
    ----------
    context
        The run.
    sources, reading, only
        The light curves from which a stratified sample is drawn.
    path
        The JSON file.
    model_name
        The model to tune.
    objective
        The 5-fold MSE, or the excess CRPS on hidden gaps.
    trial_count
        The number of settings to try.

    Returns
    -------
    astropy.table.Table
        The trials, best first.
    """
    output = open_output_file(context, path, "tune")
    model = get_model(model_name)
    check_tunable(model, trial_count)
    curves = select_readable(read_curves(context, sources, reading, only=only))
    result = tune(
        model,
        _select_tuning_sample(context, curves),
        objective=objective,
        trials=trial_count,
        seed=context.seed,
        batch=context.batch,
    )
    record = build_metadata({"provenance": context.provenance, **result.to_record()})
    output.write(path.name, json.dumps(record, indent=1).encode())
    return result.to_table()


def _select_tuning_sample(context: RunContext, curves: Sequence[LightCurve]) -> list[LogPoints]:
    """Draw four bursts of each class at random. Other classes fill in for one that is too rare."""
    order = create_rng(context.seed, "tune").permutation(len(curves))
    candidates = [curves[i] for i in order if curves[i].detected.sum() >= _MIN_TUNING_DETECTIONS]
    curves_by_class: dict[str, list[LightCurve]] = {name: [] for name in MORPHOLOGY_CLASSES}
    for start in range(0, len(candidates), _CLASSIFICATION_CHUNK_SIZE):
        chunk = candidates[start : start + _CLASSIFICATION_CHUNK_SIZE]
        class_by_name = classify_curves(chunk, context.batch, context.seed)
        for curve in chunk:
            if class_by_name[curve.name]:
                curves_by_class[class_by_name[curve.name]].append(curve)
        if min(map(len, curves_by_class.values())) >= _TUNING_BURSTS_PER_CLASS:
            break
    interleaved = [
        curve
        for row in zip_longest(*curves_by_class.values())
        for curve in row
        if curve is not None
    ]
    if not interleaved:
        raise InputError(
            f"no input has a plateau and {_MIN_TUNING_DETECTIONS} detections to tune on"
        )
    sample_size = _TUNING_BURSTS_PER_CLASS * len(MORPHOLOGY_CLASSES)
    return [LogPoints.from_lightcurve(curve) for curve in interleaved[:sample_size]]


def run_train(
    context: RunContext,
    sources: Sequence[str] | None,
    path: Path,
    *,
    reading: ReadOptions,
    only: str | None,
    step_count: int,
) -> None:
    """Train the population model, and write its weights.

    Parameters
    ----------
    context
        The run.
    sources, reading, only
        The light curves. By default, the training split of the Swift data sets.
    path
        The NumPy archive.
    step_count
        The training steps of each network.
    """
    from grbplateau.reconstruction.population.training import train_population  # Imports JAX.

    output = open_output_file(context, path, "train")
    if sources:
        curves = select_readable(read_curves(context, sources, reading, only=only))
    else:
        curves = [curve for data_set in load_corpus("train").values() for curve in data_set]
    bursts = [LogPoints.from_lightcurve(curve) for curve in curves]
    weights = train_population(bursts, steps=step_count, seed=context.seed, batch=context.batch)
    output.write(path.name, encode_weights(weights))


def run_learn_priors(
    context: RunContext,
    sources: Sequence[str] | None,
    path: Path,
    *,
    reading: ReadOptions,
    only: str | None,
    round_count: int,
) -> None:
    """Learn the priors of the afterglow fit, and write them.

    Parameters
    ----------
    context
        The run.
    sources, reading, only
        The light curves. By default, the Swift archive before `FIRST_HELD_OUT_YEAR`.
    path
        The JSON file.
    round_count
        The iterations of expectation-maximization.
    """
    from grbplateau.plateau.empirical_bayes import learn_priors  # Imports Numba.
    from grbplateau.plateau.prior_files import encode_priors

    output = open_output_file(context, path, "learn-priors")
    if sources:
        curves = select_readable(read_curves(context, sources, reading, only=only))
    else:
        curves = [
            curve
            for curve in load_swift_archive()
            if (get_burst_year(curve.name) or 0) < FIRST_HELD_OUT_YEAR
        ]
    priors = learn_priors(curves, rounds=round_count, seed=context.seed, batch=context.batch)
    output.write(path.name, encode_priors(priors, context.provenance))
