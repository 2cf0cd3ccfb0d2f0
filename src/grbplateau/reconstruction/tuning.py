"""Search of a gap model's hyperparameters with Optuna's tree-structured Parzen estimator."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from typing import Literal, NamedTuple, get_args, override

import numpy as np
from astropy.table import Table

from grbplateau.batch import Batch, Failure
from grbplateau.errors import GRBPlateauError, InputError
from grbplateau.reconstruction.protocol import LogPoints, Model, SettingValue
from grbplateau.reconstruction.scores import Gap, compute_cross_validated_mse, hide_gaps, score_gaps
from grbplateau.utils.html_repr import TabularResult
from grbplateau.utils.random import Seed, resolve_seed
from grbplateau.utils.validation import check_choice, to_integer

Objective = Literal["mse", "gap"]
Settings = dict[str, SettingValue]

_GAPS_PER_BURST = 3


class ScoredSettings(NamedTuple):
    """One combination of hyperparameters and its score. Lower is better."""

    score: float
    settings: Settings


@dataclass(frozen=True, repr=False)
class TuningResult(TabularResult):
    """The result of a hyperparameter search.

    Attributes
    ----------
    model
        The model's name.
    objective
        The score that was minimized.
    burst_names
        The bursts over which the score is averaged.
    trials
        Each distinct combination that was tried, best first.
    """

    model: str
    objective: Objective
    burst_names: list[str]
    trials: list[ScoredSettings]

    def to_record(self) -> dict[str, object]:
        """Convert the best trial to the content of a settings file.

        Returns
        -------
        dict
            Values that JSON can store, from which `read_settings` restores the model.
        """
        best = self.trials[0]
        return {
            "model": self.model,
            "settings": best.settings,
            "objective": self.objective,
            "score": best.score,
            "bursts": self.burst_names,
        }

    @override
    def to_table(self) -> Table:
        return Table([{"score": trial.score, **trial.settings} for trial in self.trials])

    @override
    def _format_summary(self) -> str:
        return f"{self.model}: {self.trials[0].settings}"


def check_tunable(model: Model, trials: int) -> None:
    """Check that a search can start, before any data are read.

    Parameters
    ----------
    model
        The model to tune.
    trials
        The number of trials.
    """
    if find_spec("optuna") is None:
        raise GRBPlateauError("tuning needs Optuna, which is an extra: pip install '.[tune]'")
    if not model.search_space:
        raise InputError(f"{model} has no settings to tune")
    to_integer(trials, "`trials`", minimum=1)


def tune(
    model: Model,
    bursts: Sequence[LogPoints],
    *,
    objective: Objective = "mse",
    trials: int = 30,
    seed: Seed = 0,
    batch: Batch | None = None,
) -> TuningResult:
    """Search a model's `search_space` for the settings with the lowest mean score.

    Parameters
    ----------
    model
        The model, with the values of any settings that are not searched.
    bursts
        Each burst's detections.
    objective
        ``"mse"`` is the 5-fold mean squared error, and ``"gap"`` the excess CRPS on hidden gaps.
    trials
        The number of proposals. A combination that is proposed again is not scored again.
    seed
        An integer, a `numpy.random.Generator`, or None for a random seed.
    batch
        Distributes the bursts; by default they run in this process.

    Returns
    -------
    TuningResult
        The combinations that were tried, best first.
    """
    check_tunable(model, trials)
    check_choice(objective, get_args(Objective), "`objective`")
    seed = resolve_seed(seed)
    batch = batch or Batch()
    import optuna

    # Optuna logs the creation of a study. Its verbosity is process-wide, so it is restored.
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed % 2**32))
    finally:
        optuna.logging.set_verbosity(verbosity)
    results: dict[tuple[SettingValue, ...], ScoredSettings] = {}
    for index in range(trials):
        trial = study.ask()
        settings: Settings = {
            name: trial.suggest_categorical(name, choices)  # type: ignore[misc]
            for name, choices in model.search_space.items()
        }
        key = tuple(settings.values())
        if key not in results:
            label = f"Trial {index + 1} of {trials}"
            score = _score_model(replace(model, **settings), bursts, objective, seed, batch, label)
            results[key] = ScoredSettings(score, settings)
        study.tell(trial, results[key].score)
    ranked = sorted(results.values(), key=lambda result: result.score)
    if not np.isfinite(ranked[0].score):
        raise InputError(f"no setting of {model} could be scored on all of these bursts")
    return TuningResult(str(model), objective, [points.name for points in bursts], ranked)


def _score_model(
    model: Model,
    bursts: Sequence[LogPoints],
    objective: Objective,
    seed: int,
    batch: Batch,
    label: str,
) -> float:
    """Compute the mean score. Any failure makes it infinite, so all means cover the same bursts."""
    if objective == "mse":
        results = batch.map(partial(compute_cross_validated_mse, model, seed), bursts, label)
    else:
        gaps = hide_gaps(bursts, _GAPS_PER_BURST, seed)
        task = partial(_compute_excess_crps, model, seed)
        results = batch.map_groups(task, gaps, label, size=model.group_size)
    scores = [result for result in results if not isinstance(result, Failure)]
    if not scores or len(scores) < len(results):
        return np.inf
    return float(np.mean(scores))


def _compute_excess_crps(model: Model, seed: int, gaps: Sequence[Gap]) -> list[float]:
    return [score.excess_crps for score in score_gaps(model, seed, gaps)]
