"""The sampler's target density: the posterior of one state, up to a constant."""

from typing import Protocol

import numpy as np

from grbplateau.plateau.rjmcmc.binned_data import BinnedData, NodeArray
from grbplateau.plateau.rjmcmc.compiler import compile_entry_point, compile_function, compile_inline
from grbplateau.plateau.rjmcmc.component_cache import ComponentCache, update_key
from grbplateau.plateau.rjmcmc.components import (
    BREAKS,
    FLARES,
    GLOBALS,
    LOG_T,
    PARAMETER_COUNTS,
    State,
    StateArray,
    compute_flare_profile,
    log_flux_factor,
)
from grbplateau.plateau.rjmcmc.likelihood import NoiseModel, log_likelihood, update_noise_model
from grbplateau.plateau.rjmcmc.linear_parameters import (
    LinearSystem,
    is_w07_plateau,
    solve_linear_parameters,
)
from grbplateau.plateau.rjmcmc.phases import FORWARD_BUFFERS_DTYPE, ForwardBuffers, log_phase_prior
from grbplateau.plateau.rjmcmc.priors import Priors, PriorTable, log_split_normal
from grbplateau.plateau.rjmcmc.records import Float32s, build_dtype, create_record
from grbplateau.plateau.rjmcmc.vector_math import pad_length
from grbplateau.utils.typing import Floats

LEVEL_SIGMA_DEX = 5.0
"""The standard deviation of the level's normal prior, which is centred on the median log flux."""


class Workspace(Protocol):
    """One light curve, its priors, and the buffers in which its states are evaluated.

    Every evaluation overwrites the buffers, so threads must not share a workspace.

    Attributes
    ----------
    bins
        The binned data.
    priors
        The priors for the time span of the data.
    flare_profiles
        The contrast of each flare.
    noise, linear_system, forward_buffers
        The buffers of `likelihood`, `linear_parameters` and `phases`.
    contrast, model
        The flares' summed contrast and the relative log flux, at the nodes.
    residuals, likelihood_terms
        The buffers of `log_likelihood`.
    """

    bins: BinnedData
    priors: PriorTable
    flare_profiles: ComponentCache
    noise: NoiseModel
    linear_system: LinearSystem
    forward_buffers: ForwardBuffers
    contrast: NodeArray
    model: NodeArray
    residuals: NodeArray
    likelihood_terms: NodeArray


_WORKSPACE_DTYPE = build_dtype(Workspace)


def create_workspace(bins: BinnedData, priors: Priors) -> Workspace:
    """Allocate and initialize the workspace for one fit.

    Parameters
    ----------
    bins
        The result of `bin_lightcurve`, which is copied.
    priors
        The priors, with any shape constraint applied.

    Returns
    -------
    Workspace
        The argument of `advance_chains`.
    """
    workspace: Workspace = create_record(_WORKSPACE_DTYPE)
    workspace.bins = bins
    workspace.priors = priors.to_record(bins.log_t_first, bins.log_t_last)
    # The last padded bin divides by the variance of the next one, which is never computed.
    workspace.noise.variance[:] = 1
    workspace.flare_profiles.keys[:] = np.nan
    workspace.linear_system.ramps.keys[:] = np.nan
    return workspace


@compile_function
def evaluate_state(state: State, workspace: Workspace) -> None:
    """Compute a state's derived fields from its `count` and `rows`.

    ``state.log_density`` is the likelihood times the priors, divided by the normal approximation
    q of `linear_parameters`. It is -inf outside the support of the prior, and the other derived
    fields are then undefined.

    Parameters
    ----------
    state
        Modified in place.
    workspace
        The data and priors.
    """
    bins = workspace.bins
    priors = workspace.priors
    global_row = state.rows[GLOBALS, 0]
    state.log_density = -np.inf
    if not (_has_valid_times(state, BREAKS, bins) and _has_valid_times(state, FLARES, bins)):
        return

    node_count = pad_length(bins.node_count)
    _sum_flare_profiles(state, bins, node_count, workspace.flare_profiles, workspace.contrast)
    for i in range(node_count):
        workspace.model[i] = log_flux_factor(global_row, bins.log_t[i], workspace.contrast[i])
    update_noise_model(global_row, bins, workspace.contrast, workspace.noise)
    log_q = solve_linear_parameters(
        state, bins, workspace.noise, workspace.linear_system, workspace.model
    )
    for segment in range(state.count[BREAKS]):
        if state.index[segment] < priors.min_index and not is_w07_plateau(state, segment):
            return

    state.log_likelihood = log_likelihood(
        workspace.model, bins, workspace.noise, workspace.residuals, workspace.likelihood_terms
    )
    state.log_density = (
        state.log_likelihood
        + priors.log_flare_weight[state.count[FLARES]]
        + _log_row_prior(state, priors)
        + log_phase_prior(
            state, bins.log_t_first, bins.log_t_last, priors.phases, workspace.forward_buffers
        )
        - 0.5 * (state.level / LEVEL_SIGMA_DEX) ** 2
        - log_q
    )


@compile_inline
def _has_valid_times(state: State, component: int, bins: BinnedData) -> bool:
    """Test whether a component's times increase strictly and lie within the data."""
    previous_log_t = bins.log_t_first
    for k in range(state.count[component]):
        if state.rows[component, k, LOG_T] <= previous_log_t:
            return False
        previous_log_t = state.rows[component, k, LOG_T]
    return bool(previous_log_t < bins.log_t_last)


@compile_inline
def _sum_flare_profiles(
    state: State, bins: BinnedData, node_count: int, profiles: ComponentCache, out: Float32s
) -> None:
    for i in range(node_count):
        out[i] = 0
    for k in range(state.count[FLARES]):
        flare_row = state.rows[FLARES, k]
        if update_key(profiles, k, flare_row):
            compute_flare_profile(flare_row, bins.log_t, node_count, profiles.values[k])
        for i in range(node_count):
            out[i] += profiles.values[k, i]


@compile_inline
def _log_row_prior(state: State, priors: PriorTable) -> float:
    """Sum the split normal log priors of all parameters in a state's rows, deviates included."""
    total = 0.0
    for component in range(len(PARAMETER_COUNTS)):
        for k in range(state.count[component]):
            for column in range(PARAMETER_COUNTS[component]):
                distribution = priors.distributions[component, column]
                total += log_split_normal(distribution, state.rows[component, k, column])
    return total


@compile_entry_point
def sum_row_log_prior(states: StateArray, priors: PriorTable) -> float:
    """Sum the log density of the split normal priors over many states.

    Parameters
    ----------
    states
        Shape (state_count,).
    priors
        The priors. The time span for which they were built has no effect.

    Returns
    -------
    float
        The sum of the natural logarithms.
    """
    total = 0.0
    for k in range(len(states)):
        total += _log_row_prior(states[k], priors)
    return total


def sum_phase_log_prior(states: StateArray, spans: Floats, priors: PriorTable) -> float:
    """Sum `log_phase_prior` over many states.

    Parameters
    ----------
    states
        Evaluated states, shape (state_count,).
    spans
        The first and last log time of each state's light curve, shape (state_count, 2).
    priors
        The priors. The time span for which they were built has no effect.

    Returns
    -------
    float
        The sum of the natural logarithms.
    """
    return _sum_phase_log_prior(states, spans, priors, create_record(FORWARD_BUFFERS_DTYPE))


@compile_entry_point
def _sum_phase_log_prior(
    states: StateArray, spans: Floats, priors: PriorTable, buffers: ForwardBuffers
) -> float:
    total = 0.0
    for k in range(len(states)):
        total += log_phase_prior(states[k], spans[k, 0], spans[k, 1], priors.phases, buffers)
    return total
