"""Learn the priors from many light curves, by stochastic expectation-maximization.

Each round samples every burst's posterior under the current priors (the E step), and then finds
the hyperparameters under which those draws are most probable (the M step; Wei & Tanner 1990). A
weak normal hyperprior, centred on ``first_guess.json``, keeps a distribution broad where few
bursts constrain it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import optimize

from grbplateau.batch import Batch, Failure
from grbplateau.core.lightcurve import LightCurve
from grbplateau.errors import InputError
from grbplateau.plateau.rjmcmc.binned_data import bin_lightcurve
from grbplateau.plateau.rjmcmc.chains import advance_chains, create_initial_states
from grbplateau.plateau.rjmcmc.components import FLARES, StateArray
from grbplateau.plateau.rjmcmc.density import (
    create_workspace,
    sum_phase_log_prior,
    sum_row_log_prior,
)
from grbplateau.plateau.rjmcmc.priors import Hyperparameters, Priors, load_default_priors
from grbplateau.utils.random import Seed, create_rng, draw_child_seed, resolve_seed
from grbplateau.utils.typing import Floats
from grbplateau.utils.validation import check_type, to_integer, to_list

_MIN_DETECTION_COUNT = 15
"""The posterior of a light curve with fewer detections is close to the prior."""
_CHAIN_COUNT = 4
"""For each burst. The chains continue from round to round, and each contributes its last state."""
_WARM_UP_SWEEP_COUNT = 600
_SWEEPS_PER_ROUND = 120

_LOCATION_KEYS = {"centre", "index", "onset", "first"}
"""The hyperparameters that may have either sign. All others are optimized as natural logarithms."""
_HYPERPRIOR_SIGMA = 0.7
"""The standard deviation of the hyperprior on that scale."""
_MAX_HYPERPRIOR_SIGMAS = 5
_OPTIMIZER_TOLERANCE = 1e-6

# The broadening of the learned priors, tuned on the bursts before 2016 and on simulations.
_EXTRA_INDEX_SCALE = 0.25
"""Added in quadrature. Without it, an unusual plateau's index is biased toward the typical one."""
_LENGTH_FACTOR = 1.6
"""Without it, small fluctuations are fitted as breaks, which splits the end of a plateau."""
_LATE_FLARE_SIGMA_FACTOR = 1.25
"""Without it, a late flare is fitted as three breaks, and is reported as the end of a plateau."""

type _BurstChains = tuple[LightCurve, StateArray | None]
"""A light curve and the states of its chains, which are None before the first round."""


def learn_priors(
    curves: Iterable[LightCurve], *, rounds: int = 14, seed: Seed = 0, batch: Batch | None = None
) -> Priors:
    """Estimate the priors of the afterglow model from a population of light curves.

    Parameters
    ----------
    curves
        Untrimmed light curves. Those with fewer than 15 detections are ignored.
    rounds
        The number of expectation-maximization rounds.
    seed
        An integer, a generator, or None for a random seed.
    batch
        How to distribute the fits. By default they run in this process.

    Returns
    -------
    Priors
        The estimate, broadened so that an unusual burst is not biased toward the population.
    """
    rounds = to_integer(rounds, "`rounds`", minimum=1)
    seed = resolve_seed(seed)
    batch = Batch() if batch is None else check_type(batch, Batch, "batch")
    training_curves = _select_training_curves(to_list(curves, LightCurve, "curves"))

    priors = load_default_priors("first_guess")
    bursts: list[_BurstChains] = [(curve, None) for curve in training_curves]
    for round_index in range(rounds):
        label = f"Round {round_index + 1} of {rounds}"  # Also a seed label.
        results = batch.map(partial(_sample_burst, priors, seed, label), bursts, label)
        states = []
        spans = []
        for curve, result in zip(training_curves, results, strict=True):
            if isinstance(result, Failure):
                raise InputError(f"{curve.name}: {result.reason}")
            burst_states, span = result
            states.append(burst_states)
            spans.append(span)
        bursts = list(zip(training_curves, states, strict=True))
        priors = _update_priors(priors, np.concatenate(states), np.repeat(spans, _CHAIN_COUNT, 0))
    return _broaden_priors(priors)


def _select_training_curves(curves: Sequence[LightCurve]) -> list[LightCurve]:
    afterglows = [curve.select_afterglow() for curve in curves]
    selected = [curve for curve in afterglows if curve.detected.sum() >= _MIN_DETECTION_COUNT]
    if not selected:
        raise InputError(
            f"learning priors needs a light curve with at least {_MIN_DETECTION_COUNT} detections, "
            f"got none among {len(curves)} curves"
        )
    return selected


def _sample_burst(
    priors: Priors, seed: int, label: str, burst: _BurstChains
) -> tuple[StateArray, tuple[float, float]]:
    """Advance one burst's chains. Returns their states, and the data's first and last log times."""
    curve, previous_states = burst
    bins = bin_lightcurve(curve)
    workspace = create_workspace(bins, priors)
    if previous_states is None:
        states = create_initial_states(workspace, _CHAIN_COUNT)
        sweep_count = _WARM_UP_SWEEP_COUNT
    else:
        states = previous_states.copy()
        sweep_count = _SWEEPS_PER_ROUND
    burst_seed = draw_child_seed(create_rng(seed, label, curve.name))
    advance_chains(states, workspace, draw_count=1, thin=sweep_count, seed=burst_seed)
    return states, (bins.log_t_first, bins.log_t_last)


def _update_priors(priors: Priors, states: StateArray, spans: Floats) -> Priors:
    """Maximize the prior density of `states`, whose data span the log times in `spans`.

    The density is a product of two factors that share no hyperparameter, so each is maximized alone.
    """

    def log_row_prior(candidate: Priors) -> float:
        observed_fractions = candidate.distributions["flare"]["log_t"].compute_mass(*spans.T)
        flare_counts = states["count"][:, FLARES]
        log_weights = candidate.flare_count.log_weight(flare_counts, observed_fractions)
        return sum_row_log_prior(states, candidate.to_record(*spans[0])) + float(log_weights.sum())

    def log_phase_prior(candidate: Priors) -> float:
        return sum_phase_log_prior(states, spans, candidate.to_record(*spans[0]))

    priors = _optimize_sections(log_row_prior, priors, ["laws", "flare_count"])
    return _optimize_sections(log_phase_prior, priors, ["phases"])


def _optimize_sections(
    log_density: Callable[[Priors], float], initial_priors: Priors, sections: Sequence[str]
) -> Priors:
    """Maximize `log_density` and the hyperprior over some top-level keys of `Priors.to_dict`."""
    hyperparameters = initial_priors.to_dict()
    free_hyperparameters = {section: hyperparameters[section] for section in sections}
    initial_values = flatten_hyperparameters(free_hyperparameters)
    first_guess = flatten_hyperparameters(load_default_priors("first_guess").to_dict())
    hyperprior_mean = np.array([first_guess[name] for name in initial_values])

    def build_priors(vector: Floats) -> Priors:
        updates = _unflatten_hyperparameters(free_hyperparameters, iter(vector.tolist()))
        return Priors.from_dict(hyperparameters | updates)

    def compute_cost(vector: Floats) -> float:
        penalty = 0.5 * np.sum(((vector - hyperprior_mean) / _HYPERPRIOR_SIGMA) ** 2)
        return float(penalty - log_density(build_priors(vector)) / _CHAIN_COUNT)

    half_range = _MAX_HYPERPRIOR_SIGMAS * _HYPERPRIOR_SIGMA
    result = optimize.minimize(
        compute_cost,
        list(initial_values.values()),
        bounds=np.column_stack([hyperprior_mean - half_range, hyperprior_mean + half_range]),
        options={"ftol": _OPTIMIZER_TOLERANCE},
    )
    return build_priors(result.x)


def _broaden_priors(priors: Priors) -> Priors:
    """Widen the priors of indices and flare times, and lower the prior number of breaks."""
    phases = {
        name: replace(
            phase,
            index_scale=float(np.hypot(phase.index_scale, _EXTRA_INDEX_SCALE)),
            median_length=_LENGTH_FACTOR * phase.median_length,
            initial_median_length=_LENGTH_FACTOR * phase.initial_median_length,
        )
        for name, phase in priors.phases.items()
    }
    flare_times = priors.distributions["flare"]["log_t"]
    flare_times = replace(
        flare_times, sigma_above=_LATE_FLARE_SIGMA_FACTOR * flare_times.sigma_above
    )
    return replace(priors, phases=phases).with_distribution("flare", "log_t", flare_times)


def flatten_hyperparameters(hyperparameters: Hyperparameters) -> dict[str, float]:
    """Flatten nested hyperparameters, and map them to an unbounded scale.

    Parameters
    ----------
    hyperparameters
        The result of `Priors.to_dict`, or a part of it.

    Returns
    -------
    dict
        By dotted name, such as ``phases.late.index``: a location itself, or the natural logarithm
        of a positive hyperparameter.
    """
    flat_values = {}
    for key, value in hyperparameters.items():
        if isinstance(value, dict):
            for name, flat_value in flatten_hyperparameters(value).items():
                flat_values[f"{key}.{name}"] = flat_value
        elif key in _LOCATION_KEYS:
            flat_values[key] = float(value)
        else:
            flat_values[key] = float(np.log(value))
    return flat_values


def _unflatten_hyperparameters(
    template: Hyperparameters, flat_values: Iterator[float]
) -> Hyperparameters:
    """Invert `flatten_hyperparameters`, with the keys of `template`."""
    hyperparameters: Hyperparameters = {}
    for key, value in template.items():
        if isinstance(value, dict):
            hyperparameters[key] = _unflatten_hyperparameters(value, flat_values)
        elif key in _LOCATION_KEYS:
            hyperparameters[key] = next(flat_values)
        else:
            hyperparameters[key] = float(np.exp(next(flat_values)))
    return hyperparameters
