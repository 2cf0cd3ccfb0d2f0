"""Proposals that exchange a flare for breaks that describe the same feature.

Births and deaths could connect the two descriptions only through improbable states that have both
or neither. Here a flare takes its time and width from the breaks that it replaces, and conversely.

- A *bump* is three breaks, at a flare's start, peak and end.
- A *step* is two adjacent breaks, at a flare's start and peak. It is exchanged for a flare and one
  break, which preserves the change of index.

The mappings add normal noise to the peak's log time and to the logarithm of each length. Both
directions add the same noise, so its density cancels from the Hastings ratio H of `proposals`.
The mappings from lengths to ``log_width`` and ``log_asymmetry`` give a Jacobian of
``1 / (length ln 10)`` for each length.

Below, n is the number of breaks before a flare is added, m is the number of flares after it,
p(theta) is the prior density of a removed break's parameters other than its time, and p(c) is
that of the flare's contrast and roundness. Lengths are in dex.
"""

import math

import numpy as np

from grbplateau.plateau.rjmcmc.compiler import compile_function, compile_inline
from grbplateau.plateau.rjmcmc.components import (
    BREAKS,
    FLARE,
    FLARES,
    LOG_T,
    MAX_INSTANCE_COUNT,
    State,
)
from grbplateau.plateau.rjmcmc.density import Workspace
from grbplateau.plateau.rjmcmc.priors import draw_split_normal, log_split_normal
from grbplateau.plateau.rjmcmc.records import Float32s
from grbplateau.plateau.rjmcmc.state_rows import (
    REJECTED,
    SEPARATION_SCALE_DEX,
    add_instance,
    delete_row,
    draw_index,
    insert_row,
    remove_instance,
)

# Compiled code draws from Numba's generator, which has only NumPy's legacy interface.
# ruff: noqa: NPY002

_RISE_PER_HALF_WIDTH = 2.2
"""The length from a flare's start to its peak, in units of its rise's half-width at half maximum."""
_PEAK_TIME_SIGMA_DEX = 0.025
_LENGTH_SIGMA_DEX = 0.12
_MAX_LENGTH_DEX = 0.7
"""A longer rise or decay is not a flare's, and is rejected without evaluating the density."""
_LN10 = math.log(10)


@compile_function
def propose_bump_to_flare(state: State, workspace: Workspace) -> float:
    """Replace three breaks, selected uniformly from the C(n, 3) triples, by a flare.

    ``H = C(n, 3) p(theta_1) p(theta_2) p(theta_3) / (m p(c) rise decay ln(10)^2)``.

    Parameters
    ----------
    state
        Modified in place.
    workspace
        Provides the priors.

    Returns
    -------
    float
        ln H, or `REJECTED`.
    """
    break_count = state.count[BREAKS]
    if break_count < 3 or state.count[FLARES] == MAX_INSTANCE_COUNT:
        return REJECTED
    start = 0
    peak = 0
    end = 0
    while not start < peak < end:
        start = draw_index(break_count)
        peak = draw_index(break_count)
        end = draw_index(break_count)
    log_times = state.rows[BREAKS, :, LOG_T]
    rise = log_times[peak] - log_times[start]
    decay = log_times[end] - log_times[peak]
    if max(rise, decay) > _MAX_LENGTH_DEX:
        return REJECTED
    log_asymmetry = math.log10(_add_length_noise(decay) / rise)
    log_hastings = _add_flare(state, workspace, log_times[peak], rise, log_asymmetry)
    for instance in (end, peak, start):  # Latest first, so that the other indices stay valid.
        log_hastings += remove_instance(state, workspace, BREAKS, instance)
    return log_hastings + math.log(_count_triples(break_count) / (decay * _LN10))


@compile_function
def propose_flare_to_bump(state: State, workspace: Workspace) -> float:
    """Replace a flare by three breaks. H is the reciprocal of that of `propose_bump_to_flare`.

    Parameters
    ----------
    state
        Modified in place.
    workspace
        Provides the priors.

    Returns
    -------
    float
        ln H, or `REJECTED`.
    """
    if state.count[FLARES] == 0 or state.count[BREAKS] + 3 > MAX_INSTANCE_COUNT:
        return REJECTED
    log_hastings, log_t_peak, rise, log_asymmetry = _remove_flare(state, workspace)
    decay = _add_length_noise(rise * 10**log_asymmetry)
    if max(rise, decay) > _MAX_LENGTH_DEX:
        return REJECTED
    for log_t in (log_t_peak - rise, log_t_peak, log_t_peak + decay):
        log_hastings -= add_instance(state, workspace, BREAKS, log_t)
    return log_hastings - math.log(_count_triples(state.count[BREAKS]) / (decay * _LN10))


@compile_function
def propose_step_to_flare(state: State, workspace: Workspace) -> float:
    """Replace the earlier of two adjacent breaks by a flare that peaks at the later one.

    The later break moves by a normal shift s, and the asymmetry a is drawn from its prior. The
    choice among n - 1 pairs cancels the reverse choice among n - 1 breaks, so
    ``H = p(theta) / (m p(c) p(a) q(s) rise ln 10)``.

    Parameters
    ----------
    state
        Modified in place.
    workspace
        Provides the priors.

    Returns
    -------
    float
        ln H, or `REJECTED`.
    """
    break_count = state.count[BREAKS]
    if break_count < 2 or state.count[FLARES] == MAX_INSTANCE_COUNT:
        return REJECTED
    start = draw_index(break_count - 1)
    log_times = state.rows[BREAKS, :, LOG_T]
    rise = log_times[start + 1] - log_times[start]
    if rise > _MAX_LENGTH_DEX:
        return REJECTED
    asymmetry_prior = workspace.priors.distributions[FLARES, FLARE.log_asymmetry]
    log_asymmetry = draw_split_normal(asymmetry_prior)
    shift = SEPARATION_SCALE_DEX * np.random.randn()
    log_hastings = _add_flare(state, workspace, log_times[start + 1], rise, log_asymmetry)
    log_hastings += remove_instance(state, workspace, BREAKS, start)
    log_times[start] += shift  # The later break now has this index.
    log_hastings -= log_split_normal(asymmetry_prior, log_asymmetry)
    return log_hastings - _log_shift_density(shift)


@compile_function
def propose_flare_to_step(state: State, workspace: Workspace) -> float:
    """Replace a flare by a break at its start, and move a random break to its peak.

    H is the reciprocal of that of `propose_step_to_flare`.

    Parameters
    ----------
    state
        Modified in place.
    workspace
        Provides the priors.

    Returns
    -------
    float
        ln H, or `REJECTED`.
    """
    break_count = state.count[BREAKS]
    if state.count[FLARES] == 0 or not 0 < break_count < MAX_INSTANCE_COUNT:
        return REJECTED
    moved = draw_index(break_count)
    log_times = state.rows[BREAKS, :, LOG_T]
    log_hastings, log_t_peak, rise, log_asymmetry = _remove_flare(state, workspace)
    if rise > _MAX_LENGTH_DEX:
        return REJECTED

    # The reverse proposal selects only adjacent breaks.
    if moved > 0 and log_t_peak - rise <= log_times[moved - 1]:
        return REJECTED
    if moved + 1 < break_count and log_t_peak >= log_times[moved + 1]:
        return REJECTED
    log_hastings += _log_shift_density(log_times[moved] - log_t_peak)
    log_times[moved] = log_t_peak
    log_hastings -= add_instance(state, workspace, BREAKS, log_t_peak - rise)
    asymmetry_prior = workspace.priors.distributions[FLARES, FLARE.log_asymmetry]
    return log_hastings + log_split_normal(asymmetry_prior, log_asymmetry)


@compile_function
def _add_flare(
    state: State, workspace: Workspace, log_t_peak: float, rise: float, log_asymmetry: float
) -> float:
    """Add a flare with about this peak time and rise length, and return its term of ln H."""
    log_t = log_t_peak + _PEAK_TIME_SIGMA_DEX * np.random.randn()
    row = state.rows[FLARES, insert_row(state, FLARES, log_t)]
    row[FLARE.log_asymmetry] = log_asymmetry
    rise_half_width = _add_length_noise(rise) / _RISE_PER_HALF_WIDTH
    row[FLARE.log_width] = math.log10(rise_half_width * (1 + 10**log_asymmetry))
    for column in (FLARE.log_contrast, FLARE.log_roundness):
        row[column] = draw_split_normal(workspace.priors.distributions[FLARES, column])
    return -_log_flare_term(state, workspace, row, rise)


@compile_function
def _remove_flare(state: State, workspace: Workspace) -> tuple[float, float, float, float]:
    """Remove a random flare: the reverse of `_add_flare`.

    Returns its term of ln H, then the `log_t_peak`, `rise` and `log_asymmetry` of the reverse.
    """
    instance = draw_index(state.count[FLARES])
    row = state.rows[FLARES, instance]
    log_t_peak = row[LOG_T] + _PEAK_TIME_SIGMA_DEX * np.random.randn()
    log_asymmetry = row[FLARE.log_asymmetry]
    width = 10 ** row[FLARE.log_width]
    rise = _add_length_noise(_RISE_PER_HALF_WIDTH * width / (1 + 10**log_asymmetry))
    log_hastings = _log_flare_term(state, workspace, row, rise)
    delete_row(state, FLARES, instance)
    return log_hastings, log_t_peak, rise, float(log_asymmetry)


@compile_inline
def _log_flare_term(state: State, workspace: Workspace, row: Float32s, rise: float) -> float:
    """Compute ``ln(m p(c) rise ln 10)`` for a flare that is in the state."""
    total = math.log(rise * _LN10 * state.count[FLARES])
    for column in (FLARE.log_contrast, FLARE.log_roundness):
        total += log_split_normal(workspace.priors.distributions[FLARES, column], row[column])
    return total


@compile_inline
def _add_length_noise(length: float) -> float:
    """Multiply a length by log-normal noise."""
    return float(length * 10 ** (_LENGTH_SIGMA_DEX * np.random.randn()))


@compile_inline
def _log_shift_density(shift: float) -> float:
    """Compute ln q(s), the normal density of the shift of a step's later break."""
    sigma = SEPARATION_SCALE_DEX
    return -0.5 * (shift / sigma) ** 2 - math.log(sigma * math.sqrt(2 * math.pi))


@compile_inline
def _count_triples(count: int) -> float:
    return count * (count - 1) * (count - 2) / 6
