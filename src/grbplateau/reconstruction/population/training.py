"""Training of the population model: the mixture by its evidence, the networks on hidden points."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from jax.scipy.linalg import solve_triangular
from jax.scipy.special import erf, logsumexp

from grbplateau.batch import Batch, Failure
from grbplateau.core.burst_names import get_burst_key
from grbplateau.errors import ConvergenceError, InputError
from grbplateau.reconstruction.population import gp_mixture, network
from grbplateau.reconstruction.population.array_types import Weights
from grbplateau.reconstruction.population.examples import (
    Examples,
    generate_examples,
    trim_start_randomly,
)
from grbplateau.reconstruction.population.gp_mixture import BinnedPoints
from grbplateau.reconstruction.protocol import LogPoints
from grbplateau.utils.jax_config import configure_jax
from grbplateau.utils.random import Seed, create_rng, resolve_seed
from grbplateau.utils.typing import AnyArray, Floats
from grbplateau.utils.validation import to_integer

_MIN_BURST_COUNT = 20
_MIN_TIME_COUNT = 6
_MIN_STEP_COUNT = 10

_TRIMMED_COPIES_PER_BURST = 2
_MIXTURE_BATCH_SIZE = 16
_MIXTURE_LEARNING_RATE = 0.05
_ROUGHNESS_PENALTY = 0.005
_PADDING_BIN = BinnedPoints(
    log_t=gp_mixture.PIVOT_LOG_T, log_flux=0.0, variance=1e8, effective_count=1.0
)
"""A bin whose variance is so large that it carries no information."""

_REAL_EXAMPLES_PER_STEP = 22
_SIMULATED_EXAMPLES_PER_STEP = 60
_LOG_SCORE_WEIGHT = 0.04
"""The weight of the logarithmic score, relative to the CRPS. It calibrates the tails."""
_MAX_GRADIENT_NORM = 0.1
_WEIGHT_DECAY = 0.05


class _Stage(NamedTuple):
    """A stage of a network's training, with the number of examples of each kind in a minibatch."""

    step_multiplier: int
    learning_rate: float
    real_count: int
    simulated_count: int


_STAGES = (
    _Stage(step_multiplier=9, learning_rate=4e-3, real_count=3, simulated_count=21),
    _Stage(step_multiplier=1, learning_rate=1e-3, real_count=18, simulated_count=6),
)


def train_population(
    bursts: Sequence[LogPoints],
    *,
    steps: int = 1400,
    member_count: int = 6,
    seed: Seed = 0,
    batch: Batch | None = None,
) -> dict[str, AnyArray]:
    """Train the mixture of Gaussian processes, and then the ensemble of networks.

    Each network is pretrained mostly on simulated light curves, and fine-tuned mostly on `bursts`.

    Parameters
    ----------
    bursts
        Each burst's detections. At least 20 must have six or more distinct times.
    steps
        The number of fine-tuning steps. All other work is proportional to it.
    member_count
        The number of networks in the ensemble.
    seed
        An integer, a `numpy.random.Generator`, or None for a random seed.
    batch
        Distributes the work; by default it runs in this process.

    Returns
    -------
    dict
        The weights, for `encode_weights` or `Population`.
    """
    steps = to_integer(steps, "`steps`", minimum=_MIN_STEP_COUNT)
    member_count = to_integer(member_count, "member_count", minimum=1)
    seed = resolve_seed(seed)
    batch = batch or Batch()
    burst_keys = np.unique([get_burst_key(points.name) for points in bursts])
    bursts = [points for points in bursts if points.distinct_time_count >= _MIN_TIME_COUNT]
    if len(bursts) < _MIN_BURST_COUNT:
        raise InputError(
            f"training needs {_MIN_BURST_COUNT} light curves with detections at "
            f"{_MIN_TIME_COUNT} or more times, got {len(bursts)}"
        )
    fit_mixture = partial(_fit_mixture, steps // 2, seed)
    (mixture_weights,) = _require_success(batch.map(fit_mixture, [bursts], "Processes"))

    def collect_examples(count_per_step: int, label: str, *, is_real: bool) -> Examples:
        count_per_burst = math.ceil(count_per_step * steps / len(bursts))
        task = partial(generate_examples, mixture_weights, count_per_burst, seed, is_real)
        results = replace(batch, checkpoints=None).map(task, bursts, label)
        return _concatenate_examples(_require_success(results))

    real = collect_examples(_REAL_EXAMPLES_PER_STEP, "Hiding points", is_real=True)
    simulated = collect_examples(_SIMULATED_EXAMPLES_PER_STEP, "Simulating", is_real=False)
    fit_network = partial(_fit_network, real, simulated, steps, seed)
    members = _require_success(batch.map(fit_network, range(member_count), "Networks"))
    ensemble_weights = {name: np.array([member[name] for member in members]) for name in members[0]}
    return {**mixture_weights, **ensemble_weights, "trained_on": burst_keys}


def _require_success[Result](results: Sequence[Result | Failure]) -> list[Result]:
    successes = []
    for result in results:
        if isinstance(result, Failure):
            raise InputError(f"training failed: {result.reason}")
        successes.append(result)
    return successes


def _concatenate_examples(batches: Sequence[Examples]) -> Examples:
    return Examples(*[np.concatenate(columns) for columns in zip(*batches, strict=True)])


def _minimize_loss[Minibatch](
    compute_loss: Callable[[Weights, Minibatch], Array],
    weights: Weights,
    minibatches: Iterable[Minibatch],
    optimizer: optax.GradientTransformation,
) -> dict[str, Floats]:
    """Take one optimizer step for each minibatch, and return the final weights."""

    @jax.jit
    def run_step(
        weights: Weights, optimizer_state: optax.OptState, minibatch: Minibatch
    ) -> tuple[Weights, optax.OptState]:
        gradient = jax.grad(compute_loss)(weights, minibatch)
        updates, optimizer_state = optimizer.update(gradient, optimizer_state, weights)
        return optax.apply_updates(weights, updates), optimizer_state

    weights = jax.tree.map(jnp.array, weights)
    optimizer_state = optimizer.init(weights)
    for minibatch in minibatches:
        weights, optimizer_state = run_step(weights, optimizer_state, minibatch)
    trained = {name: np.array(value, dtype=float) for name, value in weights.items()}
    for name, value in trained.items():
        if not np.isfinite(value).all():
            raise ConvergenceError(f"the optimizer diverged: weights {name!r} are not finite")
    return trained


def _fit_mixture(step_count: int, seed: int, bursts: Sequence[LogPoints]) -> dict[str, Floats]:
    """Maximize the mixture's evidence for randomly trimmed copies of the bursts."""
    rng = create_rng(seed, "processes")
    padded_bins = []
    for points in bursts:
        for _ in range(_TRIMMED_COPIES_PER_BURST):
            bins, _ = gp_mixture.bin_points(trim_start_randomly(points, rng))
            padded_bins.append(_pad_bins(bins))
    columns = np.swapaxes(padded_bins, 0, 1)  # Shape (attribute, copy, bin).
    indices_by_step = rng.integers(len(padded_bins), size=(step_count, _MIXTURE_BATCH_SIZE))
    minibatches = (BinnedPoints(*columns[:, indices]) for indices in indices_by_step)
    weights = gp_mixture.initialize_mixture_weights(rng)
    with configure_jax(float64=True):
        optimizer = optax.adam(optax.cosine_decay_schedule(_MIXTURE_LEARNING_RATE, step_count))
        return _minimize_loss(_compute_mixture_loss, weights, minibatches, optimizer)


def _pad_bins(bins: BinnedPoints) -> list[Floats]:
    """Pad each attribute to the maximum length, so that one compiled function fits all bursts."""
    padding_count = gp_mixture.MAX_BIN_COUNT - len(bins.log_t)
    return [
        np.r_[column, np.full(padding_count, fill_value)]
        for column, fill_value in zip(bins, _PADDING_BIN, strict=True)
    ]


def _compute_log_evidence(weights: Weights, bins: BinnedPoints) -> Array:
    """Compute the mixture's log marginal likelihood of one burst, up to a constant."""
    cholesky = jnp.linalg.cholesky(gp_mixture.compute_bin_covariance(jnp, weights, bins))
    residuals = bins.log_flux - gp_mixture.compute_prior_mean(jnp, weights, bins.log_t)
    whitened = solve_triangular(cholesky, residuals[..., None], lower=True)[..., 0]
    chi2 = jnp.sum(whitened**2, axis=1)
    log_evidences = -0.5 * chi2 - jnp.log(jnp.diagonal(cholesky, 0, 1, 2)).sum(axis=1)
    return logsumexp(jax.nn.log_softmax(weights["share"]) + log_evidences)


def _compute_mixture_loss(weights: Weights, minibatch: BinnedPoints) -> Array:
    amplitude_roughness = jnp.sum(jnp.diff(weights["amplitude"]) ** 2)
    mean_roughness = jnp.sum(jnp.diff(weights["mean"]) ** 2)
    penalty = _ROUGHNESS_PENALTY * (amplitude_roughness + mean_roughness)
    return penalty - jax.vmap(_compute_log_evidence, (None, 0))(weights, minibatch).mean()


def _fit_network(
    real: Examples, simulated: Examples, steps: int, seed: int, member: int
) -> dict[str, Floats]:
    """Train one member of the ensemble through all stages."""
    rng = create_rng(seed, "network", str(member))
    weights = network.initialize_network_weights(rng)
    with configure_jax(float64=False):
        for stage in _STAGES:
            step_count = stage.step_multiplier * steps
            schedule = optax.warmup_cosine_decay_schedule(
                0, stage.learning_rate, step_count // 10, step_count
            )
            optimizer = optax.chain(
                optax.clip_by_global_norm(_MAX_GRADIENT_NORM),
                optax.adamw(schedule, weight_decay=_WEIGHT_DECAY),
            )
            minibatches = (_draw_minibatch(real, simulated, stage, rng) for _ in range(step_count))
            weights = _minimize_loss(_compute_network_loss, weights, minibatches, optimizer)
    return weights


def _draw_minibatch(
    real: Examples, simulated: Examples, stage: _Stage, rng: np.random.Generator
) -> Examples:
    parts = []
    for examples, count in ((real, stage.real_count), (simulated, stage.simulated_count)):
        indices = rng.integers(len(examples.loss_weight), size=count)
        parts.append(Examples(*[column[indices] for column in examples]))
    return _concatenate_examples(parts)


def _compute_network_loss(weights: Weights, minibatch: Examples) -> Array:
    outputs = network.apply_network(jnp, weights, minibatch.features.astype(jnp.float32))
    return jax.vmap(_score_example)(outputs, minibatch).mean()


def _score_example(outputs: Array, example: Examples) -> Array:
    """Combine the closed-form CRPS of a Gaussian mixture with its logarithmic score."""
    means, sigmas, probabilities = network.compute_marginal_distribution(
        jnp, outputs, example.log_t, example.mean, example.sigma
    )
    residuals = example.log_flux[:, None] - means
    variances = sigmas**2 + example.log_flux_err[:, None] ** 2
    pair_distances = _compute_mean_absolute_value(
        means[:, None] - means[..., None], variances[:, None] + variances[..., None]
    )
    crps = jnp.sum(probabilities * _compute_mean_absolute_value(residuals, variances), axis=1)
    crps -= 0.5 * jnp.einsum("ti,tij,tj->t", probabilities, pair_distances, probabilities)
    log_densities = -0.5 * (residuals**2 / variances + jnp.log(variances))
    log_score = -logsumexp(log_densities, axis=1, b=probabilities)
    return jnp.asarray(example.loss_weight * jnp.mean(crps + _LOG_SCORE_WEIGHT * log_score))


def _compute_mean_absolute_value(mean: Array, variance: Array) -> Array:
    """Compute E|X| for a normal X."""
    scaled_mean = mean / jnp.sqrt(2 * variance)
    return mean * erf(scaled_mean) + jnp.sqrt(2 * variance / jnp.pi) * jnp.exp(-(scaled_mean**2))
