"""A sampler for smooth posteriors of up to a few dozen parameters, with a vectorized density.

Many chains start near the mode. A transport map is fitted to their draws, and in its latent space
they take preconditioned Crank-Nicolson (pCN) steps that leave a Student-t distribution invariant.
Where the map is accurate, a step is an independent draw.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import optimize
from scipy.special import softmax

from grbplateau.errors import ConvergenceError
from grbplateau.stats.convergence import MAX_R_HAT, compute_convergence_diagnostics, compute_ess
from grbplateau.stats.transport_map import TransportMap
from grbplateau.utils.typing import Floats

LogDensity = Callable[[Floats], Floats]
"""Maps points of shape (n, parameter_count) to shape (n,); minus infinity outside the support."""

_CHAIN_COUNT = 128
_CHAIN_GROUP_COUNT = 4
"""R-hat compares groups of chains, since short chains differ even after convergence."""
_CANDIDATES_PER_CHAIN = 4
"""Draws from the initial map, among which the starting points are resampled."""
_WARMUP_STAGE_STEPS = 14
"""The steps between one fit of the transport map and the next."""
_MAX_WARMUP_STAGE_COUNT = 6
_MAX_ROUND_COUNT = 10
"""Rounds of sampling, each followed by a convergence check."""
_MAX_MAP_SAMPLE_COUNT = 8000
_STEP_SIZE_JITTER_RANGE = (0.7, 1.4)
_DEGREES_OF_FREEDOM = 10
"""Of the Student-t distribution, whose tails compensate for an underestimated width."""
_TARGET_ACCEPTANCE_RATE = 0.35
_SUFFICIENT_ACCEPTANCE_RATE = 0.55
"""Warm-up ends once independent proposals are accepted at this rate."""
_MIN_LOG_DENSITY = -1e30
"""Replaces minus infinity in finite differences."""
_MAX_GRADIENT = 1e8
_GRADIENT_STEP = 1e-5
_HESSIAN_STEP = 0.05
"""Both steps are in units of each parameter's scale."""
_PRECISION_RANGE = (1e-2, 1e4)
"""Bounds on the Hessian's eigenvalues, in the same units."""


@dataclass(frozen=True)
class PosteriorSamples:
    """Posterior draws and their diagnostics.

    Attributes
    ----------
    draws
        Shape (chain_count, draw_count, parameter_count).
    log_density
        At each draw, shape (chain_count, draw_count).
    mode
        The point of highest density, shape (parameter_count,).
    r_hat, ess
        The largest R-hat and the smallest effective sample size of the monitored parameters.
    """

    draws: Floats
    log_density: Floats
    mode: Floats
    r_hat: float
    ess: float

    @property
    def points(self) -> Floats:
        """The draws of all chains, shape (n, parameter_count)."""
        return self.draws.reshape(-1, self.draws.shape[-1])

    def thin(self, target_count: int) -> Floats:
        """Select evenly spaced `points`.

        Parameters
        ----------
        target_count
            The approximate number of points.

        Returns
        -------
        numpy.ndarray
            From `target_count` to twice as many points, or all if there are fewer.
        """
        return self.points[:: max(1, len(self.points) // target_count)]


def find_mode(log_density: LogDensity, start: Floats, scale: Floats) -> Floats:
    """Find a local maximum of a density by BFGS, with forward-difference gradients.

    Parameters
    ----------
    log_density
        The vectorized log density.
    start
        The starting point, shape (parameter_count,).
    scale
        The approximate uncertainty of each parameter.

    Returns
    -------
    numpy.ndarray
        The mode nearest to `start`.
    """
    offsets = _GRADIENT_STEP * np.r_[np.zeros((1, len(start))), np.eye(len(start))]

    def compute_cost_and_gradient(scaled_point: Floats) -> tuple[float, Floats]:
        points = start + (scaled_point + offsets) * scale
        costs = -np.maximum(log_density(points), _MIN_LOG_DENSITY)
        gradient = (costs[1:] - costs[0]) / _GRADIENT_STEP
        return costs[0], np.clip(gradient, -_MAX_GRADIENT, _MAX_GRADIENT)

    solution = optimize.minimize(
        compute_cost_and_gradient,
        np.zeros(len(start)),
        jac=True,
        method="BFGS",
        options={"gtol": 1e-2, "maxiter": 200},
    )
    return np.asarray(start + solution.x * scale)


def sample_posterior(
    log_density: LogDensity,
    start: Floats,
    scale: Floats,
    rng: np.random.Generator,
    *,
    ess: int = 4000,
    monitored_indices: Sequence[int] | None = None,
    nonlinear_indices: Sequence[int] | None = None,
) -> PosteriorSamples:
    """Sample a density until the monitored parameters have converged.

    Parameters
    ----------
    log_density, start, scale
        As for `find_mode`.
    rng
        The source of all random numbers.
    ess
        The minimum effective sample size of each monitored parameter.
    monitored_indices
        The parameters whose R-hat and effective sample size are checked; by default all.
    nonlinear_indices
        The parameters on which the others may depend nonlinearly; by default all.

    Returns
    -------
    PosteriorSamples
        Four groups of interleaved chains, with an R-hat of at most `MAX_R_HAT`.

    Raises
    ------
    ConvergenceError
        If the chains have not converged after ten rounds, or the density has no support.
    """
    all_indices = range(len(start))
    monitored_indices = list(all_indices if monitored_indices is None else monitored_indices)
    nonlinear_indices = list(all_indices if nonlinear_indices is None else nonlinear_indices)
    mode = find_mode(log_density, start, scale)
    initial_samples = _sample_laplace_approximation(log_density, mode, scale, rng)
    chains = _Chains.from_map(log_density, TransportMap.from_samples(initial_samples, ()), rng)
    _warm_up_chains(chains, nonlinear_indices)

    ess_per_step = max(chains.acceptance_rate * chains.step_size**2 / 2, 0.1)
    step_count = _WARMUP_STAGE_STEPS + int(ess / _CHAIN_COUNT / ess_per_step)
    point_blocks = []
    density_blocks = []
    for _ in range(_MAX_ROUND_COUNT):
        points, densities = chains.run_steps(step_count)
        point_blocks.append(points)
        density_blocks.append(densities)
        chain_draws = np.concatenate(point_blocks).swapaxes(0, 1)
        min_ess = compute_ess(chain_draws[..., monitored_indices]).min()
        draws = _group_chains(chain_draws)
        r_hat = np.nan
        if min_ess >= ess:
            r_hat = compute_convergence_diagnostics(draws[..., monitored_indices])[0].max()
        if r_hat <= MAX_R_HAT:
            log_densities = _group_chains(np.concatenate(density_blocks).swapaxes(0, 1))
            return PosteriorSamples(draws, log_densities, mode, float(r_hat), float(min_ess))

        samples = draws.reshape(-1, len(start))
        thinned_samples = samples[:: 1 + len(samples) // _MAX_MAP_SAMPLE_COUNT]
        chains.replace_map(TransportMap.from_samples(thinned_samples, nonlinear_indices))
        # Both the ESS and 1 / (R-hat - 1) grow in proportion to the length of the chains.
        required_growth = np.fmax(ess / min_ess, (r_hat - 1) / (MAX_R_HAT - 1))
        extension_fraction = np.clip(1.1 * required_growth - 1, 0.25, 0.8)
        step_count = int(len(samples) / _CHAIN_COUNT * extension_fraction)
    raise ConvergenceError(
        f"the sampler did not converge ({min_ess:.0f} effective draws, target {ess}); the posterior "
        "may have several modes, for example if the sample contains two populations"
    )


def _sample_laplace_approximation(
    log_density: LogDensity, mode: Floats, scale: Floats, rng: np.random.Generator
) -> Floats:
    """Draw from the normal distribution whose precision is the negative Hessian at the mode."""
    size = len(mode)
    rows, columns = np.tril_indices(size)
    pair_offsets = np.eye(size)[rows] + np.eye(size)[columns]
    offsets = np.r_[np.zeros((1, size)), np.eye(size), pair_offsets] * _HESSIAN_STEP * scale
    values = np.maximum(log_density(mode + offsets), _MIN_LOG_DENSITY)
    if not np.isfinite(values).all():
        raise ConvergenceError("the posterior density is undefined near its mode")
    single_values = values[1 : size + 1]
    pair_values = values[size + 1 :]
    precision = np.zeros((size, size))  # eigh reads only the lower triangle.
    differences = single_values[rows] + single_values[columns] - pair_values - values[0]
    precision[rows, columns] = differences / _HESSIAN_STEP**2
    eigenvalues, eigenvectors = np.linalg.eigh(precision)
    eigenvalues = np.clip(np.abs(eigenvalues), *_PRECISION_RANGE)
    covariance_root = scale[:, None] * eigenvectors / np.sqrt(eigenvalues)
    deviates = rng.normal(size=(_WARMUP_STAGE_STEPS * _CHAIN_COUNT, size))
    return np.asarray(mode + deviates @ covariance_root.T)


def _warm_up_chains(chains: _Chains, nonlinear_indices: Sequence[int]) -> None:
    """Adapt the step size, and refit the transport map to the last two thirds of the stages."""
    stage_samples: list[Floats] = []
    for _ in range(_MAX_WARMUP_STAGE_COUNT):
        points, _ = chains.run_steps(_WARMUP_STAGE_STEPS, adapt=True)
        stage_samples.append(points.reshape(-1, points.shape[-1]))
        if chains.step_size == 1 and chains.acceptance_rate > _SUFFICIENT_ACCEPTANCE_RATE:
            return
        recent_samples = np.concatenate(stage_samples[len(stage_samples) // 3 :])
        chains.replace_map(TransportMap.from_samples(recent_samples, nonlinear_indices))


def _group_chains(chains: Floats) -> Floats:
    """Interleave the chains of each group, so that its two halves are still early and late steps."""
    by_step = chains.reshape(_CHAIN_GROUP_COUNT, -1, *chains.shape[1:]).swapaxes(1, 2)
    return by_step.reshape(_CHAIN_GROUP_COUNT, -1, *chains.shape[2:])


def _log_student_t(latent: Floats) -> Floats:
    """Compute the log density of the multivariate Student-t distribution, up to a constant."""
    squared_radius = np.sum(latent**2, axis=1)
    exponent = -0.5 * (_DEGREES_OF_FREEDOM + latent.shape[1])
    return np.asarray(exponent * np.log1p(squared_radius / _DEGREES_OF_FREEDOM))


@dataclass
class _Chains:
    """The current state of all chains, one row for each.

    Attributes
    ----------
    points, log_densities, latent
        Each chain's parameters, their log density, and their image under the transport map.
    log_weights
        The log ratio of the target density in latent space to the Student-t density.
    step_size
        The pCN coefficient of the new random term; 1 gives an independent proposal.
    acceptance_rate
        The mean over the last call of `run_steps`.
    """

    log_density: LogDensity
    rng: np.random.Generator
    transport_map: TransportMap
    points: Floats
    log_densities: Floats
    latent: Floats
    log_weights: Floats
    step_size: float = 1.0
    acceptance_rate: float = 0.0

    @classmethod
    def from_map(
        cls, log_density: LogDensity, transport_map: TransportMap, rng: np.random.Generator
    ) -> Self:
        """Start the chains by importance resampling of normal latent draws.

        Parameters
        ----------
        log_density
            The target.
        transport_map
            An approximation of the target.
        rng
            The source of all random numbers.

        Returns
        -------
        _Chains
            At points of finite density.
        """
        latent = rng.normal(size=(_CANDIDATES_PER_CHAIN * _CHAIN_COUNT, len(transport_map.order)))
        points, log_jacobian = transport_map.to_parameters(latent)
        blocks = np.split(points, _CANDIDATES_PER_CHAIN)
        log_densities = np.concatenate([log_density(block) for block in blocks])
        if not np.isfinite(log_densities).any():
            raise ConvergenceError("the posterior has no support near its starting point")
        # The square root of the weights keeps the chains from all starting at a few draws.
        log_importance = log_densities + log_jacobian + 0.5 * np.sum(latent**2, axis=1)
        rows = rng.choice(len(points), _CHAIN_COUNT, p=softmax(0.5 * log_importance))
        log_weights = log_densities + log_jacobian - _log_student_t(latent)
        return cls(
            log_density,
            rng,
            transport_map,
            points[rows],
            log_densities[rows],
            latent[rows],
            log_weights[rows],
        )

    def replace_map(self, transport_map: TransportMap) -> None:
        """Replace the transport map, and recompute each chain's latent coordinates.

        Parameters
        ----------
        transport_map
            The new map.
        """
        self.transport_map = transport_map
        self.latent = transport_map.to_latent(self.points)
        _, log_jacobian = transport_map.to_parameters(self.latent)
        self.log_weights = self.log_densities + log_jacobian - _log_student_t(self.latent)

    def run_steps(self, step_count: int, *, adapt: bool = False) -> tuple[Floats, Floats]:
        """Advance all chains.

        Parameters
        ----------
        step_count
            The number of steps.
        adapt
            Tune `step_size` after each step, which is valid only in warm-up.

        Returns
        -------
        points, log_densities : numpy.ndarray
            Shapes (step_count, chain_count, parameter_count) and (step_count, chain_count).
        """
        points = []
        log_densities = []
        acceptance_rates = []
        for _ in range(step_count):
            acceptance_rates.append(self._take_step())
            points.append(self.points)
            log_densities.append(self.log_densities)
            if adapt:
                factor = np.exp(acceptance_rates[-1] - _TARGET_ACCEPTANCE_RATE)
                self.step_size = min(1.0, self.step_size * factor)
        self.acceptance_rate = float(np.mean(acceptance_rates))
        return np.array(points), np.array(log_densities)

    def _take_step(self) -> float:
        """Take one Metropolis-Hastings step in each chain, and return the fraction accepted."""
        latent = self._propose_latent()
        points, log_jacobian = self.transport_map.to_parameters(latent)
        log_densities = self.log_density(points)
        log_weights = log_densities + log_jacobian - _log_student_t(latent)
        is_accepted = -self.rng.exponential(size=_CHAIN_COUNT) < log_weights - self.log_weights
        self.points = np.where(is_accepted[:, None], points, self.points)
        self.latent = np.where(is_accepted[:, None], latent, self.latent)
        self.log_densities = np.where(is_accepted, log_densities, self.log_densities)
        self.log_weights = np.where(is_accepted, log_weights, self.log_weights)
        return float(is_accepted.mean())

    def _propose_latent(self) -> Floats:
        """Propose a pCN step. The t distribution is a scale mixture of normals: draw the scale first."""
        size = self.latent.shape[1]
        sum_of_squares = _DEGREES_OF_FREEDOM + np.sum(self.latent**2, axis=1, keepdims=True)
        chi_square = self.rng.chisquare(_DEGREES_OF_FREEDOM + size, (_CHAIN_COUNT, 1))
        sigma = np.sqrt(sum_of_squares / chi_square)
        jitter = self.rng.uniform(*_STEP_SIZE_JITTER_RANGE, (_CHAIN_COUNT, 1))
        step_size = np.minimum(self.step_size * jitter, 1)
        noise = self.rng.normal(size=(_CHAIN_COUNT, size))
        return np.asarray(np.sqrt(1 - step_size**2) * self.latent + step_size * sigma * noise)
