"""The generic proposals, which use only a component's declaration and priors.

Each modifies a state in place and returns ln H, the logarithm of the Hastings ratio, or `REJECTED`.
For a proposal that draws u with density q(u) and maps (x, u) to (x', u'), Green (1995) gives::

    H = q'(u') / q(u) * |d(x', u') / d(x, u)|

where q' is the density of what the reverse proposal must draw. A proposal and its reverse are
chosen with equal probability, so that factor cancels. Instances are sorted by time, and the target
density is that of the sorted list, so no factorials appear.

Below, n is the number of instances before the proposal, and p(theta) is the prior density of one
instance's parameters other than its time.
"""

import math

import numpy as np

from grbplateau.plateau.rjmcmc.binned_data import BinnedData
from grbplateau.plateau.rjmcmc.compiler import compile_function, compile_inline
from grbplateau.plateau.rjmcmc.components import (
    IS_DEVIATE,
    LOG_T,
    MAX_INSTANCE_COUNT,
    PARAMETER_COUNTS,
    State,
)
from grbplateau.plateau.rjmcmc.density import Workspace
from grbplateau.plateau.rjmcmc.state_rows import (
    REJECTED,
    SEPARATION_SCALE_DEX,
    add_instance,
    draw_boolean,
    draw_index,
    remove_instance,
)

# Compiled code draws from Numba's generator, which has only NumPy's legacy interface.
# ruff: noqa: NPY002

_STEP_SCALE_COUNT = 4
"""A random-walk step is limited to `PriorTable.max_step` times 1, 1/2, 1/4 or 1/8."""
_DEVIATE_SCALE_COUNT = 3
"""The step size of a Crank-Nicolson proposal is 1, 1/2 or 1/4."""


@compile_function
def propose_random_walk(state: State, workspace: Workspace, component: int) -> float:
    """Add uniform noise to a random non-empty subset of one instance's parameters.

    The scale is random too, so it needs no tuning. The proposal is symmetric: H = 1.

    Parameters
    ----------
    state
        Modified in place.
    workspace
        Provides the step sizes.
    component
        `GLOBALS`, `BREAKS` or `FLARES`.

    Returns
    -------
    float
        ln H, or `REJECTED`.
    """
    if state.count[component] == 0:
        return REJECTED
    row = state.rows[component, draw_index(state.count[component])]
    max_step = workspace.priors.max_step[component]
    scale = 2 / (1 << draw_index(_STEP_SCALE_COUNT))
    has_moved = False
    while not has_moved:
        for column in range(PARAMETER_COUNTS[component]):
            if max_step[column] > 0 and draw_boolean():
                row[column] += scale * max_step[column] * (np.random.random() - 0.5)
                has_moved = True
    return 0.0


@compile_function
def propose_deviates(state: State) -> float:
    """Redraw the deviates of the level and indices, entirely or in part.

    This is the preconditioned Crank-Nicolson proposal (Cotter et al. 2013),
    ``z' = sqrt(1 - b^2) z + b N(0, I)``. It is reversible with respect to a standard normal
    distribution, so ``H = N(z; 0, I) / N(z'; 0, I)``.

    Parameters
    ----------
    state
        Modified in place.

    Returns
    -------
    float
        ln H.
    """
    step_size = 1 / (1 << draw_index(_DEVIATE_SCALE_COUNT))
    correlation = math.sqrt(1 - step_size * step_size)
    log_hastings = 0.0
    for component in range(len(PARAMETER_COUNTS)):
        for k in range(state.count[component]):
            row = state.rows[component, k]
            for column in range(PARAMETER_COUNTS[component]):
                if IS_DEVIATE[component, column]:
                    log_hastings -= 0.5 * row[column] ** 2
                    row[column] = correlation * row[column] + step_size * np.random.randn()
                    log_hastings += 0.5 * row[column] ** 2
    return log_hastings


@compile_function
def propose_birth(state: State, workspace: Workspace, component: int) -> float:
    """Add an instance, with a time drawn near the data and other parameters from their priors.

    The reverse must select it from n + 1 instances, and the Jacobian is 1. With q(t) the density
    of the time, ``H = 1 / ((n + 1) q(t) p(theta))``.

    Parameters
    ----------
    state
        Modified in place.
    workspace
        The data and priors.
    component
        `BREAKS` or `FLARES`.

    Returns
    -------
    float
        ln H, or `REJECTED`.
    """
    if state.count[component] == MAX_INSTANCE_COUNT:
        return REJECTED
    log_t = _draw_birth_time(workspace.bins)
    log_forward = add_instance(state, workspace, component, log_t)
    log_forward += _log_birth_time_density(workspace.bins, log_t)
    return -math.log(state.count[component]) - log_forward


@compile_function
def propose_death(state: State, workspace: Workspace, component: int) -> float:
    """Remove a random instance: the reverse of `propose_birth`, with ``H = n q(t) p(theta)``.

    Parameters
    ----------
    state
        Modified in place.
    workspace
        The data and priors.
    component
        `BREAKS` or `FLARES`.

    Returns
    -------
    float
        ln H, or `REJECTED`.
    """
    count = state.count[component]
    if count == 0:
        return REJECTED
    instance = draw_index(count)
    log_reverse = _log_birth_time_density(workspace.bins, state.rows[component, instance, LOG_T])
    log_reverse += remove_instance(state, workspace, component, instance)
    return log_reverse + math.log(count)


@compile_function
def propose_relocation(state: State, workspace: Workspace, component: int) -> float:
    """Replace one instance by a death followed by a birth. H is the product of their ratios.

    Parameters
    ----------
    state
        Modified in place.
    workspace
        The data and priors.
    component
        `BREAKS` or `FLARES`.

    Returns
    -------
    float
        ln H, or `REJECTED`.
    """
    log_hastings = propose_death(state, workspace, component)
    if log_hastings == REJECTED:
        return REJECTED
    return log_hastings + propose_birth(state, workspace, component)


@compile_function
def propose_split(state: State, workspace: Workspace, component: int) -> float:
    """Split one instance into two adjacent ones, after Richardson & Green (1997).

    An exponential gap g and a normal position u map the time t to ``t - u g`` and ``t - u g + g``,
    with Jacobian 1. One of the two, at random, keeps the parameters, and the other draws new ones.
    The merge draws u and the survivor in the same way, and selects among n adjacent pairs as the
    split does among n instances. Those factors cancel, leaving ``H = 1 / (q(g) p(theta))``.

    Parameters
    ----------
    state
        Modified in place.
    workspace
        Provides the priors.
    component
        `BREAKS` or `FLARES`.

    Returns
    -------
    float
        ln H, or `REJECTED`.
    """
    count = state.count[component]
    if count == 0 or count == MAX_INSTANCE_COUNT:
        return REJECTED
    instance = draw_index(count)
    gap = np.random.exponential(SEPARATION_SCALE_DEX)
    log_times = state.rows[component, :, LOG_T]
    log_t_earlier = log_times[instance] - gap * _draw_position_in_pair()
    log_t_later = log_t_earlier + gap

    # The merge can reverse only a pair that is adjacent.
    if instance > 0 and log_t_earlier <= log_times[instance - 1]:
        return REJECTED
    if instance + 1 < count and log_t_later >= log_times[instance + 1]:
        return REJECTED
    if draw_boolean():
        log_times[instance] = log_t_earlier
        log_t_new = log_t_later
    else:
        log_times[instance] = log_t_later
        log_t_new = log_t_earlier
    return -add_instance(state, workspace, component, log_t_new) - _log_gap_density(gap)


@compile_function
def propose_merge(state: State, workspace: Workspace, component: int) -> float:
    """Merge two adjacent instances: the reverse of `propose_split`, with ``H = q(g) p(theta)``.

    Parameters
    ----------
    state
        Modified in place.
    workspace
        Provides the priors.
    component
        `BREAKS` or `FLARES`.

    Returns
    -------
    float
        ln H, or `REJECTED`.
    """
    if state.count[component] < 2:
        return REJECTED
    earlier = draw_index(state.count[component] - 1)
    log_times = state.rows[component, :, LOG_T]
    gap = log_times[earlier + 1] - log_times[earlier]
    log_t_merged = log_times[earlier] + gap * _draw_position_in_pair()
    log_reverse = remove_instance(state, workspace, component, earlier + draw_index(2))
    log_times[earlier] = log_t_merged
    return log_reverse + _log_gap_density(gap)


@compile_inline
def _log_gap_density(gap: float) -> float:
    """Compute ln q(g), the exponential density of a split's gap in dex."""
    return -gap / SEPARATION_SCALE_DEX - math.log(SEPARATION_SCALE_DEX)


@compile_inline
def _draw_position_in_pair() -> float:
    """Draw u, the merged instance's position: 0 at the earlier of the pair and 1 at the later."""
    return float(0.5 + 0.5 * np.random.randn())


@compile_inline
def _draw_birth_time(bins: BinnedData) -> float:
    """Draw a log time uniformly, from all the data or between two adjacent detections."""
    low = bins.log_t_first
    high = bins.log_t_last
    if draw_boolean():
        k = draw_index(bins.detection_count - 1)
        low = bins.log_t[k]
        high = bins.log_t[k + 1]
    return float(low + (high - low) * np.random.random())


@compile_function
def _log_birth_time_density(bins: BinnedData, log_t: float) -> float:
    """Compute ln q(t), the density of `_draw_birth_time`: an equal mixture of its two cases."""
    density = 1 / (bins.log_t_last - bins.log_t_first)
    log_times = bins.log_t[: bins.detection_count]
    k = np.searchsorted(log_times, log_t, side="right")
    if 0 < k < len(log_times):
        density += 1 / ((log_times[k] - log_times[k - 1]) * (len(log_times) - 1))
    return math.log(density / 2)
