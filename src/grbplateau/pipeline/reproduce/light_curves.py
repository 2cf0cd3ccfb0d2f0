"""Tables 2 to 4 and Figures 1, 9 and 10 of Kaushal et al. (2026), with each model's coverage."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from astropy.table import Table

from grbplateau.errors import InputError
from grbplateau.pipeline.context import RunContext
from grbplateau.pipeline.reproduce import load_published_table
from grbplateau.pipeline.reproduce.appendix import write_gap_shifts, write_platinum_shifts
from grbplateau.pipeline.reproduce.trials import RefittedTrials, TrialRunner
from grbplateau.pipeline.workflows.classification import classify_curves
from grbplateau.pipeline.writers.directory import RunOutput, open_output_directory
from grbplateau.plateau.classes import MORPHOLOGY_CLASSES
from grbplateau.plateau.shapes import W07
from grbplateau.reconstruction import MODELS, get_model
from grbplateau.reconstruction.refit import (
    OUTLIER_CHANGE_PERCENT,
    Trial,
    compute_error_change,
    compute_error_fraction,
    compute_errors_from_truth,
)
from grbplateau.report.gap_filling import plot_changes, plot_classes, plot_reconstructions
from grbplateau.stats.estimates import Row
from grbplateau.utils.typing import Bools, Floats
from grbplateau.utils.validation import to_integer, to_strings

_PAPER_MODELS = tuple(name for name in MODELS if name != "population")
_GAP_SHIFT_MODELS = ("qss", "polynomial", "isotonic")
_FAST_MODELS = (*_GAP_SHIFT_MODELS, "w07-10", "w07-20")
"""Their coverage and 5-fold MSE are measured on all bursts."""
_SLOWEST_MODELS = ("attention-unet", "bi-mamba", "tn-ode")
"""These run only on a sample of the bursts."""
_MAX_SPARSE_POINT_COUNT = 29
_EXAMPLE_POINT_COUNT = 120


def reproduce_light_curves(
    context: RunContext,
    output_directory: Path,
    *,
    models: str | None,
    sample_size: int,
    cross_validate: bool,
    sigma_cut: float | None,
) -> Table:
    """Write the paper's tables and figures.

    Parameters
    ----------
    context
        The run.
    output_directory
        The destination.
    models
        Names separated by commas. By default, all of the paper's.
    sample_size
        The number of bursts for the slowest models, and for the coverage and 5-fold MSE of every
        trained model.
    cross_validate
        Whether to compute the 5-fold MSE.
    sigma_cut
        For Appendix B; see `write_platinum_shifts`.

    Returns
    -------
    astropy.table.Table
        Table 3.
    """
    to_integer(sample_size, "`sample`", minimum=1)
    if sigma_cut is not None and not sigma_cut > 0:
        raise InputError(f"`sigma_cut` must be positive, got {sigma_cut}")
    model_names = to_strings(models or _PAPER_MODELS, "`models`")
    for name in model_names:
        get_model(name)  # Rejects an unknown name before hours of work.

    with open_output_directory(context, output_directory, "reproduce-light-curves") as output:
        output.check_writable("table3.ecsv")
        runner = TrialRunner(context.batch, context.seed)
        real_trials = runner.real_trials
        curves = [trial.curve for trial in real_trials]
        class_by_name = classify_curves(curves, context.batch, context.seed)
        simulated_bursts = runner.simulate(max(len(curves), sample_size))
        truth_by_name = {burst.curve.name: burst.truth for burst in simulated_bursts}
        simulated_trials = [Trial.from_lightcurve(burst.curve) for burst in simulated_bursts]

        refitted_by_model = {}
        table3_rows = []
        table4_rows = []
        for name in model_names:
            trials = real_trials[:sample_size] if name in _SLOWEST_MODELS else real_trials
            refitted = runner.refit(name, trials, "bursts")
            refitted_by_model[name] = refitted
            good = [pair for pair in refitted if class_by_name[pair[0].curve.name] == "good"]
            burst_count = len(curves) if name in _FAST_MODELS else sample_size
            simulations = runner.refit(name, simulated_trials[:burst_count], "simulations")
            _, is_covered = compute_errors_from_truth(
                [(truth_by_name[trial.curve.name], refit.fit) for trial, refit in simulations]
            )
            table3_rows.append(_build_table3_row(name, "all", refitted, is_covered))
            table3_rows.append(_build_table3_row(name, "good", good, is_covered))
            mse_values = runner.cross_validate(name, burst_count) if cross_validate else []
            table4_rows.append(_build_table4_row(name, refitted, good, class_by_name, mse_values))

        table3 = Table(table3_rows)
        output.write_table("table2.ecsv", _build_table2(refitted_by_model))
        output.write_table("table3.ecsv", table3)
        output.write_table("table4.ecsv", Table(table4_rows))
        examples = _select_examples(real_trials, class_by_name, sample_size)
        _write_figures(output, runner, refitted_by_model, examples)
        if gap_shift_models := [name for name in model_names if name in _GAP_SHIFT_MODELS]:
            write_gap_shifts(output, runner, gap_shift_models)
        if "bi-mamba" in model_names:
            write_platinum_shifts(output, runner, sigma_cut)
    return table3


def _compute_changes(refitted: RefittedTrials, *, uniform_grid: bool = False) -> Floats:
    """Compute the change in each parameter's error, in per cent; shape (burst_count, 3)."""
    changes = [
        compute_error_change(trial, refit.uniform_grid_fit if uniform_grid else refit.fit)
        for trial, refit in refitted
    ]
    return np.reshape(changes, (-1, len(W07.parameters)))


def _average_without_outliers(changes: Floats) -> Floats:
    is_inlier = changes < OUTLIER_CHANGE_PERCENT
    with np.errstate(invalid="ignore"):  # The mean of no bursts is NaN.
        return np.asarray(np.sum(changes, axis=0, where=is_inlier) / is_inlier.sum(axis=0))


def _compute_outlier_percentage(changes: Floats) -> Floats:
    is_outlier = ~(changes < OUTLIER_CHANGE_PERCENT)  # A NaN counts as an outlier.
    return np.asarray(100 * np.sum(is_outlier, axis=0) / (len(changes) or np.nan))


def _to_parameter_columns(suffix: str, values: Floats) -> Row:
    return {f"{name}_{suffix}": value for name, value in zip(W07.parameters, values, strict=True)}


def _build_table2(refitted_by_model: Mapping[str, RefittedTrials]) -> Table:
    rows = []
    for model_name, refitted in refitted_by_model.items():
        for trial, refit in sorted(refitted, key=lambda pair: pair[0].curve.name):
            fractions_before = compute_error_fraction(trial.values, trial.errors)
            fractions_after = compute_error_fraction(refit.fit.values, refit.fit.errors)
            rows.append(
                {
                    "model": model_name,
                    "name": trial.curve.name,
                    **_to_parameter_columns("fraction_before", fractions_before),
                    **_to_parameter_columns("fraction_after", fractions_after),
                    **_to_parameter_columns("change", compute_error_change(trial, refit.fit)),
                }
            )
    return Table(rows)


def _build_table3_row(
    model_name: str, sample_name: str, refitted: RefittedTrials, is_covered: Bools
) -> Row:
    published = load_published_table("kaushal_table3")
    matches = published[(published["model"] == model_name) & (published["sample"] == sample_name)]
    published_values = {
        f"published_{name}": matches[name][0] if len(matches) else np.nan
        for name in published.colnames
        if name not in ("model", "sample")
    }
    changes = _compute_changes(refitted)
    uniform_changes = _compute_changes(refitted, uniform_grid=True)
    return {
        "model": model_name,
        "sample": sample_name,
        "n": len(refitted),
        **_to_parameter_columns("change", _average_without_outliers(changes)),
        **_to_parameter_columns("outliers", _compute_outlier_percentage(changes)),
        **published_values,
        **_to_parameter_columns("coverage", 100 * is_covered.mean(axis=0)),
        "n_coverage": len(is_covered),
        **_to_parameter_columns("change_uniform_grid", _average_without_outliers(uniform_changes)),
    }


def _build_table4_row(
    model_name: str,
    refitted: RefittedTrials,
    good: RefittedTrials,
    class_by_name: Mapping[str, str],
    mse_values: Sequence[float],
) -> Row:
    """Measure each of the attributes that the paper's Table 4 marks with a tick."""
    sparse = [pair for pair in refitted if len(pair[0].curve) <= _MAX_SPARSE_POINT_COUNT]
    rms_with_flares = [
        refit.rms_residual
        for trial, refit in refitted
        if "flares" in class_by_name[trial.curve.name]
    ]
    return {
        "model": model_name,
        "mean_change": _average_without_outliers(_compute_changes(refitted)).mean(),
        "mean_change_sparse": _average_without_outliers(_compute_changes(sparse)).mean(),
        "outliers_good": _compute_outlier_percentage(_compute_changes(good)).mean(),
        "cpu_seconds": float(np.median([refit.cpu_seconds for _, refit in refitted])),
        "rms_with_flares": float(np.median(rms_with_flares or np.nan)),
        "mse_5_fold": float(np.mean(mse_values or np.nan)),
        "mse_5_fold_median": float(np.median(mse_values or np.nan)),
        "n_5_fold": len(mse_values),
    }


def _select_examples(
    trials: Sequence[Trial], class_by_name: Mapping[str, str], sample_size: int
) -> dict[str, Trial]:
    """Select a burst of medium length from each class, preferably one that every model fits."""

    def rank_example(index: int) -> tuple[bool, int]:
        return index >= sample_size, abs(len(trials[index].curve) - _EXAMPLE_POINT_COUNT)

    examples = {}
    for name in MORPHOLOGY_CLASSES:
        indices = [i for i, trial in enumerate(trials) if class_by_name[trial.curve.name] == name]
        if indices:
            examples[name] = trials[min(indices, key=rank_example)]
    return examples


def _write_figures(
    output: RunOutput,
    runner: TrialRunner,
    refitted_by_model: Mapping[str, RefittedTrials],
    examples: Mapping[str, Trial],
) -> None:
    example_trials = list(examples.values())
    example_refits = {
        name: runner.refit(name, example_trials, "examples") for name in refitted_by_model
    }
    changes = {name: _compute_changes(refitted) for name, refitted in refitted_by_model.items()}
    output.write_figure("figures/figure1", plot_classes, examples)
    output.write_figure("figures/figure9", plot_reconstructions, example_refits)
    output.write_figure("figures/figure10", plot_changes, changes)
