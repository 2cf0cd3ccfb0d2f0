"""Training examples for the networks: real or simulated light curves with some points hidden."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from grbplateau.plateau.rjmcmc.priors import load_default_priors
from grbplateau.reconstruction.population import network
from grbplateau.reconstruction.population.array_types import GenericArray, Weights
from grbplateau.reconstruction.population.gp_mixture import MixturePosterior, bin_points
from grbplateau.reconstruction.prediction import MAX_HORIZON_DEX
from grbplateau.reconstruction.protocol import LogPoints
from grbplateau.reconstruction.scores import hide_gap
from grbplateau.simulation.from_priors import draw_log_flux
from grbplateau.utils.random import create_rng
from grbplateau.utils.typing import Bools

_TARGET_COUNT = 16
_MAX_SIMULATED_POINT_COUNT = 300
_MAX_EXTRA_FLUX_RANGE_DEX = 1.5
"""By how much the flux range of a simulated curve may exceed that of its real template."""
_TRIM_PROBABILITY = 0.75
_TRIM_LOG_T_RANGE = (2.0, 3.2)
_MIN_TRIMMED_TIME_COUNT = 9
_MIN_OBSERVED_COUNT = 3
_OBSERVED_FRACTION_RANGE = (0.3, 0.95)
_HORIZON_STARTS_DEX = (0, 0.3)
_HORIZON_ENDS_DEX = (1.3, MAX_HORIZON_DEX)


class _HiddenPart(Enum):
    GAP = auto()
    FUTURE = auto()
    RANDOM_POINTS = auto()
    PAST = auto()


class _Task(NamedTuple):
    hidden_part: _HiddenPart
    probability: float
    loss_weight: float
    """Lower for the parts that are harder to predict."""


_TASKS = (
    _Task(_HiddenPart.GAP, probability=0.55, loss_weight=1.0),
    _Task(_HiddenPart.FUTURE, probability=0.32, loss_weight=0.3),
    _Task(_HiddenPart.RANDOM_POINTS, probability=0.1, loss_weight=0.4),
    _Task(_HiddenPart.PAST, probability=0.03, loss_weight=0.1),
)


class Examples(NamedTuple):
    """A batch of E examples. Each has 16 targets, which are some of its hidden points.

    Attributes
    ----------
    features
        The network's inputs, in half precision, shape (E, node_count, feature_count).
    log_t
        log10 of the targets' times in seconds, shape (E, 16).
    mean, sigma
        The mixture's prediction of the targets, shape (E, 16).
    log_flux, log_flux_err
        The targets' relative log10 fluxes and their errors, shape (E, 16).
    loss_weight
        Shape (E,).
    """

    features: GenericArray
    log_t: GenericArray
    mean: GenericArray
    sigma: GenericArray
    log_flux: GenericArray
    log_flux_err: GenericArray
    loss_weight: GenericArray


def trim_start_randomly(points: LogPoints, rng: np.random.Generator) -> LogPoints:
    """Drop the early points at random, because users trim light curves anywhere or not at all.

    Parameters
    ----------
    points
        A burst's detections.
    rng
        The source of randomness.

    Returns
    -------
    LogPoints
        The later points; all points if fewer than nine distinct times would remain.
    """
    if rng.random() >= _TRIM_PROBABILITY:
        return points
    trimmed = points.select(points.log_t > rng.uniform(*_TRIM_LOG_T_RANGE))
    return trimmed if trimmed.distinct_time_count >= _MIN_TRIMMED_TIME_COUNT else points


def generate_examples(
    mixture_weights: Weights, example_count: int, seed: int, is_real: bool, points: LogPoints
) -> Examples:
    """Generate training examples from one burst.

    Parameters
    ----------
    mixture_weights
        The trained mixture of Gaussian processes.
    example_count
        The number of examples.
    seed
        The run's seed.
    is_real
        Use the burst's own fluxes. Otherwise each example is simulated with its times and errors.
    points
        The burst's detections.

    Returns
    -------
    Examples
        A batch of `example_count` examples.
    """
    rng = create_rng(seed, "examples", str(is_real), points.name, str(len(points)))
    examples = [
        _generate_example(mixture_weights, points, is_real, rng) for _ in range(example_count)
    ]
    features, *columns = zip(*examples, strict=True)
    return Examples(
        np.array(features, np.float16), *[np.array(column, np.float32) for column in columns]
    )


def _generate_example(
    mixture_weights: Weights, points: LogPoints, is_real: bool, rng: np.random.Generator
) -> Examples:
    """Generate one example, whose arrays have no batch axis."""
    if not is_real:
        points = _simulate_points(points, rng)
    observed, hidden, loss_weight = _split_points(trim_start_randomly(points, rng), rng)
    targets = hidden.select(np.resize(rng.permutation(len(hidden)), _TARGET_COUNT))
    bins, median_log_flux = bin_points(observed)
    posterior = MixturePosterior.from_bins(mixture_weights, bins)
    log_rate = np.nan
    if is_real:
        log_rate = median_log_flux + network.estimate_log_rate_per_flux(observed)
    mean, sigma = posterior.compute_moments(targets.log_t)
    return Examples(
        features=network.compute_features(posterior, log_rate),
        log_t=targets.log_t,
        mean=mean,
        sigma=sigma,
        log_flux=targets.log_flux - median_log_flux,
        log_flux_err=targets.log_flux_err,
        loss_weight=loss_weight,
    )


def _simulate_points(template: LogPoints, rng: np.random.Generator) -> LogPoints:
    """Draw an afterglow from the plateau priors, and observe it at a real burst's times."""
    template = template.select(np.sort(rng.permutation(len(template))[:_MAX_SIMULATED_POINT_COUNT]))
    max_flux_range_dex = np.ptp(template.log_flux) + _MAX_EXTRA_FLUX_RANGE_DEX
    while True:
        log_flux = draw_log_flux(template.log_t, load_default_priors(), rng)
        if np.ptp(log_flux) < max_flux_range_dex:
            noise = template.log_flux_err * rng.normal(size=len(template))
            return LogPoints(template.name, template.log_t, log_flux + noise, template.log_flux_err)


def _split_points(
    points: LogPoints, rng: np.random.Generator
) -> tuple[LogPoints, LogPoints, float]:
    """Draw a task, and return its observed points, its hidden points and its loss weight."""
    probabilities = [task.probability for task in _TASKS]
    while True:
        task = _TASKS[rng.choice(len(_TASKS), p=probabilities)]
        if task.hidden_part is _HiddenPart.GAP:
            if gap := hide_gap(points, rng):
                return gap.observed, gap.hidden, task.loss_weight
            continue
        is_observed, is_hidden = _draw_masks(points, task.hidden_part, rng)
        if is_hidden.any() and np.ptp(points.log_t[is_observed]) > 0:
            return points.select(is_observed), points.select(is_hidden), task.loss_weight


def _draw_masks(
    points: LogPoints, hidden_part: _HiddenPart, rng: np.random.Generator
) -> tuple[Bools, Bools]:
    """Draw the masks of the observed and the hidden points, for any part but a gap."""
    if hidden_part is _HiddenPart.FUTURE:
        cutoff_log_t = rng.uniform(points.log_t[_MIN_OBSERVED_COUNT - 1], points.log_t[-1])
        lead_dex = points.log_t - cutoff_log_t
        horizon_start_dex = rng.choice(_HORIZON_STARTS_DEX)
        horizon_end_dex = rng.choice(_HORIZON_ENDS_DEX)
        return lead_dex <= 0, (lead_dex > horizon_start_dex) & (lead_dex < horizon_end_dex)
    indices = np.arange(len(points))
    ranks = indices[::-1] if hidden_part is _HiddenPart.PAST else rng.permutation(indices)
    observed_count = rng.uniform(*_OBSERVED_FRACTION_RANGE) * len(points) - 1
    is_observed = ranks < max(_MIN_OBSERVED_COUNT, observed_count)
    return is_observed, ~is_observed
