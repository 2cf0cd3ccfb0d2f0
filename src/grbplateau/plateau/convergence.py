"""The stopping rule: extend the chains until the reported results do not depend on the seed."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from grbplateau.core.quantities import PLATEAU_QUANTITIES
from grbplateau.plateau.feature_extraction import DrawFeatures
from grbplateau.plateau.posterior import Posterior
from grbplateau.plateau.rjmcmc import chains
from grbplateau.plateau.rjmcmc.density import Workspace
from grbplateau.plateau.thresholds import MIN_FEATURE_PROBABILITY
from grbplateau.stats.convergence import compute_convergence_diagnostics
from grbplateau.utils.random import draw_child_seed
from grbplateau.utils.typing import Floats

_CHAIN_COUNT = 4
_TARGET_R_HAT = 1.05
_TARGET_ESS = 100
_MAX_R_HAT = 1.1
_MIN_ESS = 40
"""A fit outside these two limits has failed: its medians could move by half of their errors."""

_INITIAL_SWEEP_COUNT = 500
"""Per chain. Over half of real light curves need no more."""
_SWEEP_GROWTH_FACTOR = 1.6
_MAX_CONVERGED_SWEEP_COUNT = 5000
"""A fit within the limits stops here, even if it has not met the targets."""
_MAX_SWEEP_COUNT = 120_000
"""A fit that would otherwise fail continues up to here."""
_WARMUP_FRACTION = 0.2

_MIN_DRAWS_PER_CHAIN = 200
_MAX_DRAWS_PER_CHAIN = 1000
_SWEEPS_PER_DRAW = 12
"""Longer runs keep more draws, once consecutive draws are nearly independent."""

_MCSE_MULTIPLE = 2.0
"""The plateau's detection and each median must be stable within this many Monte Carlo errors."""
_MAX_MEDIAN_MCSE_RATIO = 0.75
"""The largest range of a median within those Monte Carlo errors, over its posterior error."""
_SUFFICIENT_ESS = 600
"""With this many effective draws a result counts as stable. One that still varies is so close to
a threshold, or so evenly bimodal, that more sampling would not resolve it."""


class Diagnostics(NamedTuple):
    """Convergence diagnostics of the main estimates.

    Attributes
    ----------
    r_hat, ess
        The largest R-hat and the smallest effective sample size.
    is_stable
        Whether more draws are unlikely to change the detection of a plateau, or any median.
    """

    r_hat: float
    ess: float
    is_stable: bool

    @property
    def has_converged(self) -> bool:
        """Whether the chains agree and are long enough for their results to be reported."""
        return self.r_hat <= _MAX_R_HAT and self.ess >= _MIN_ESS

    @property
    def meets_targets(self) -> bool:
        """Whether sampling can stop before any limit on its length."""
        return self.is_stable and self.r_hat <= _TARGET_R_HAT and self.ess >= _TARGET_ESS


class SamplerRun(NamedTuple):
    """The draws after warm-up, the features measured in them, and their diagnostics."""

    posterior: Posterior
    features: DrawFeatures
    diagnostics: Diagnostics


def sample_until_converged(
    workspace: Workspace,
    extract_features: Callable[[Posterior], DrawFeatures],
    rng: np.random.Generator,
) -> SamplerRun:
    """Run independent chains, and extend them geometrically until the results are stable.

    Parameters
    ----------
    workspace
        The binned data and the priors, from `create_workspace`.
    extract_features
        Measures the quantities whose convergence is tested.
    rng
        The source of the sampler's seeds.

    Returns
    -------
    SamplerRun
        The final draws, which may not have converged.
    """
    states = chains.create_initial_states(workspace, _CHAIN_COUNT)
    history = np.empty((_CHAIN_COUNT, 0), states.dtype)
    history_sweeps = np.empty(0, dtype=int)
    sweep_count = 0
    target_sweep_count = _INITIAL_SWEEP_COUNT
    while True:
        draw_count = int(
            np.clip(
                target_sweep_count // _SWEEPS_PER_DRAW, _MIN_DRAWS_PER_CHAIN, _MAX_DRAWS_PER_CHAIN
            )
        )
        thinning = max(1, int(target_sweep_count * (1 - _WARMUP_FRACTION) / draw_count))
        record_count = (target_sweep_count - sweep_count) // thinning
        new_records = chains.advance_chains(
            states, workspace, draw_count=record_count, thin=thinning, seed=draw_child_seed(rng)
        )
        new_sweeps = sweep_count + thinning * np.arange(1, record_count + 1)
        history = np.concatenate([history, new_records], axis=1)
        history_sweeps = np.r_[history_sweeps, new_sweeps]
        sweep_count += thinning * record_count

        draw_sweeps = np.linspace(_WARMUP_FRACTION * sweep_count, sweep_count, draw_count)
        draw_indices = np.searchsorted(history_sweeps, draw_sweeps)
        posterior = Posterior.from_states(history[:, draw_indices], workspace.bins)
        features = extract_features(posterior)
        diagnostics = compute_diagnostics(features.values, _CHAIN_COUNT)
        sweep_limit = _MAX_CONVERGED_SWEEP_COUNT if diagnostics.has_converged else _MAX_SWEEP_COUNT
        if diagnostics.meets_targets or target_sweep_count >= sweep_limit:
            return SamplerRun(posterior, features, diagnostics)

        history = history[:, draw_indices[0] :]
        history_sweeps = history_sweeps[draw_indices[0] :]
        target_sweep_count = int(_SWEEP_GROWTH_FACTOR * target_sweep_count)


def compute_diagnostics(values: Mapping[str, Floats], chain_count: int) -> Diagnostics:
    """Diagnose the draws that agree with the reported presence or absence of a plateau.

    Parameters
    ----------
    values
        The `DrawFeatures.values` of concatenated chains.
    chain_count
        The number of chains.

    Returns
    -------
    Diagnostics
        With infinite R-hat if any chain has no such draw.
    """
    has_plateau = np.isfinite(values["log_ta"])
    plateau_probability = has_plateau.mean()
    is_plateau_reported = plateau_probability >= MIN_FEATURE_PROBABILITY
    agrees = (has_plateau == is_plateau_reported).reshape(chain_count, -1)
    if not agrees.any(axis=1).all():
        return Diagnostics(np.inf, 0.0, False)

    # Repeat each chain's agreeing draws as needed to keep the chains equally long.
    fractions = np.arange(agrees.shape[1]) / agrees.shape[1]
    indices = np.array([np.flatnonzero(row)[(fractions * row.sum()).astype(int)] for row in agrees])
    names = [*PLATEAU_QUANTITIES, "alpha_decay"] if is_plateau_reported else ["alpha_decay"]
    traces = []
    for name in names:
        trace = np.take_along_axis(values[name].reshape(agrees.shape), indices, axis=1)
        if trace.any():  # The plateau index of a W07 shape is always 0.
            traces.append(trace)
    r_hat, ess = compute_convergence_diagnostics(np.stack([*traces, agrees], axis=-1))

    detection_ess = ess[-1]
    probability_mcse = np.sqrt(plateau_probability * (1 - plateau_probability) / detection_ess)
    margin = abs(plateau_probability - MIN_FEATURE_PROBABILITY)
    is_detection_stable = (
        margin > _MCSE_MULTIPLE * probability_mcse or detection_ess > _SUFFICIENT_ESS
    )
    is_stable = is_detection_stable and all(map(_is_median_stable, traces, ess[:-1], strict=True))
    return Diagnostics(float(r_hat[:-1].max()), float(ess[:-1].min()), bool(is_stable))


def _is_median_stable(draws: Floats, ess: float) -> bool:
    """Test the median's value: between two modes it can jump, however small its rank error is."""
    rank_error = min(_MCSE_MULTIPLE * 0.5 / np.sqrt(ess), 0.5)
    levels = [0.16, 0.5 - rank_error, 0.5 + rank_error, 0.84]
    lo68, lowest_median, highest_median, hi68 = np.quantile(draws, levels)
    median_range = highest_median - lowest_median
    return bool(median_range <= _MAX_MEDIAN_MCSE_RATIO * (hi68 - lo68) / 2 or ess > _SUFFICIENT_ESS)
