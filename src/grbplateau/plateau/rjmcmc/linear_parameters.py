"""Approximate marginalization of the level and the decay indices, with an exact correction.

Given all other parameters theta, the log flux is linear in ``beta = (level, index[0], ...)``. With
the whitened design matrix X, the whitened data y, and a broad normal pseudo-prior of mean m and
diagonal precision P, beta has approximately the normal posterior::

    q(beta | theta) = N(beta_hat, A^-1),   A = X^T X + P = L L^T,   A beta_hat = X^T y + P m

A state stores not beta but its standard normal deviates z (a non-centred parameterization)::

    beta = beta_hat + L^-T z = L^-T (L^-1 (X^T y + P m) + z)

A proposal that adds or moves a break or a flare at fixed z therefore refits the level and all the
indices. The Jacobian is ``|d beta / d z| = 1 / det L = N(z; 0, I) / q(beta | theta)``, so the
sampler's target density is::

    p(theta, z | data) = p(theta, beta | data) N(z; 0, I) / q(beta | theta)

If q were the true conditional posterior, this would be the marginal posterior of theta times
N(z; 0, I). The identity holds for any q, so what q omits (outliers, bin averaging, upper limits
and the true prior of the indices) lowers the acceptance rate but does not bias the result.
"""

import math
from typing import Annotated, Protocol

import numpy as np
from numpy import float32

from grbplateau.plateau.rjmcmc.binned_data import NODE_CAPACITY, BinnedData, NodeArray
from grbplateau.plateau.rjmcmc.compiler import compile_function, compile_inline
from grbplateau.plateau.rjmcmc.component_cache import ComponentCache, update_key
from grbplateau.plateau.rjmcmc.components import (
    BREAK,
    BREAKS,
    FLARES,
    GLOBAL,
    GLOBALS,
    MAX_INSTANCE_COUNT,
    State,
    compute_ramp,
    set_break_widths,
)
from grbplateau.plateau.rjmcmc.likelihood import NoiseModel, average_wide_bins, whiten_values
from grbplateau.plateau.rjmcmc.records import Float32s
from grbplateau.plateau.rjmcmc.vector_math import dot, log, pad_length

# The pseudo-prior regularizes q where the data do not. It affects only the sampler's efficiency.
_PSEUDO_LEVEL_SIGMA_DEX = 5.0
_PSEUDO_INDEX_MEAN = 1.3
_PSEUDO_INDEX_SIGMA = 0.6
_PSEUDO_DECLINE_SIGMA_DEX = 0.8
"""Divided by a segment's length and added to its index's sigma, so a short segment may be steep."""
_MIN_INNER_LENGTH_DEX = 0.05
_MIN_OUTER_LENGTH_DEX = 0.5
"""The floor of that length for the first and last segments, which extend beyond the data."""

_LN_SQRT_TWO_PI = 0.5 * math.log(2 * math.pi)

# Indices of the terms of beta. The index of segment k is term _FIRST_INDEX_TERM + k.
_LEVEL_TERM = 0
_FIRST_INDEX_TERM = 1
_MAX_TERM_COUNT = MAX_INSTANCE_COUNT + 2


class LinearSystem(Protocol):
    """Scratch buffers for the normal equations.

    Attributes
    ----------
    ramps
        The ramp of each break.
    basis
        One row for each term's basis function at the nodes, then one for the data.
    whitened_basis
        The same rows whitened: X^T, then y.
    weights
        Each bin's 1 / sigma, reduced for wide bins.
    cholesky
        L, with reciprocals on its diagonal, then the row ``L^-1 (X^T y + P m)``.
    prior_precision
        The diagonal of P.
    solution
        beta.
    """

    ramps: ComponentCache
    basis: Annotated[Float32s, np.dtype((float32, (_MAX_TERM_COUNT + 1, NODE_CAPACITY)))]
    whitened_basis: Annotated[Float32s, np.dtype((float32, (_MAX_TERM_COUNT + 1, NODE_CAPACITY)))]
    weights: NodeArray
    cholesky: Annotated[Float32s, np.dtype((float32, (_MAX_TERM_COUNT + 1, _MAX_TERM_COUNT + 1)))]
    prior_precision: Annotated[Float32s, np.dtype((float32, _MAX_TERM_COUNT))]
    solution: Annotated[Float32s, np.dtype((float32, _MAX_TERM_COUNT))]


@compile_inline
def is_w07_plateau(state: State, segment: int) -> bool:
    """Test whether a segment is the flat plateau of W07, whose index is fixed at zero.

    Parameters
    ----------
    state
        The state.
    segment
        The segment's position, from 0 to the number of breaks.

    Returns
    -------
    bool
        True if the segment ends in a break whose ``w07`` is positive.
    """
    return bool(segment < state.count[BREAKS] and state.rows[BREAKS, segment, BREAK.w07] > 0)


@compile_function
def solve_linear_parameters(
    state: State, bins: BinnedData, noise: NoiseModel, system: LinearSystem, model: Float32s
) -> float:
    """Compute the level and indices from a state's deviates, and add the power law to the model.

    Parameters
    ----------
    state
        Its `level`, `index` and `width` are set.
    bins
        The data.
    noise
        The result of `update_noise_model` for this state.
    system
        Scratch buffers.
    model
        On entry, `log_flux_factor` at the nodes. On return, the complete relative log flux.

    Returns
    -------
    float
        ln q(beta | theta). It omits the index of a W07 plateau, which is not a free parameter.
    """
    term_count = state.count[BREAKS] + 2
    node_count = pad_length(bins.node_count)
    set_break_widths(state)
    _set_basis(state, bins, node_count, system.ramps, system.basis)
    _set_prior_precision(state, bins, system.prior_precision)
    _set_data_row(state, bins, node_count, model, system.basis[term_count])
    _factorize_normal_equations(term_count, bins, noise, system)

    # Back substitution: solve L^T beta = L^-1 (X^T y + P m) + z.
    log_q = 0.0
    cholesky = system.cholesky
    solution = system.solution
    for term in range(term_count - 1, -1, -1):
        deviate = _get_deviate(state, term)
        value = cholesky[term_count, term] + deviate
        for later_term in range(term + 1, term_count):
            value -= cholesky[later_term, term] * solution[later_term]
        value *= cholesky[term, term]
        solution[term] = value
        if term >= _FIRST_INDEX_TERM and is_w07_plateau(state, term - _FIRST_INDEX_TERM):
            value = float32(0)
        else:
            log_q -= float(log(cholesky[term, term]) + 0.5 * deviate * deviate + _LN_SQRT_TWO_PI)
        if term >= _FIRST_INDEX_TERM:
            state.index[term - _FIRST_INDEX_TERM] = value
        for i in range(node_count):
            model[i] += value * system.basis[term, i]
    state.level = solution[_LEVEL_TERM]
    return log_q


@compile_inline
def _get_deviate(state: State, term: int) -> float32:
    """Get one element of z. Each break stores the deviate of the segment that follows it."""
    if term == _LEVEL_TERM:
        return float32(state.rows[GLOBALS, 0, GLOBAL.level_deviate])
    if term == _FIRST_INDEX_TERM:
        return float32(state.rows[GLOBALS, 0, GLOBAL.index_deviate])
    return float32(state.rows[BREAKS, term - _FIRST_INDEX_TERM - 1, BREAK.index_deviate])


@compile_inline
def _set_basis(
    state: State, bins: BinnedData, node_count: int, ramps: ComponentCache, basis: Float32s
) -> None:
    """Set the basis functions. An index's is the ramp at its segment's end minus that at its start."""
    log_t_first = float32(bins.log_t_first)
    for i in range(node_count):
        basis[_LEVEL_TERM, i] = 1
        basis[_FIRST_INDEX_TERM, i] = log_t_first - bins.log_t[i]
    for segment in range(state.count[BREAKS]):
        segment_basis = basis[_FIRST_INDEX_TERM + segment]
        next_basis = basis[_FIRST_INDEX_TERM + segment + 1]
        break_row = state.rows[BREAKS, segment]
        width = state.width[segment]
        if update_key(ramps, segment, (break_row[BREAK.log_t], break_row[BREAK.w07], width)):
            compute_ramp(break_row, width, bins.log_t, node_count, ramps.values[segment])
        scale = float32(0) if is_w07_plateau(state, segment) else float32(1)
        for i in range(node_count):
            segment_basis[i] = scale * (segment_basis[i] + ramps.values[segment, i])
            next_basis[i] = -ramps.values[segment, i]


@compile_inline
def _set_prior_precision(state: State, bins: BinnedData, precision: Float32s) -> None:
    """Set the diagonal of the pseudo-prior's precision matrix P."""
    precision[_LEVEL_TERM] = _PSEUDO_LEVEL_SIGMA_DEX**-2
    start = bins.log_t_first
    for segment in range(state.count[BREAKS] + 1):
        ends_in_break = segment < state.count[BREAKS]
        end = state.rows[BREAKS, segment, BREAK.log_t] if ends_in_break else bins.log_t_last
        is_inner = ends_in_break and segment > 0
        length = max(end - start, _MIN_INNER_LENGTH_DEX if is_inner else _MIN_OUTER_LENGTH_DEX)
        inverse_sigma = length / (_PSEUDO_INDEX_SIGMA * length + _PSEUDO_DECLINE_SIGMA_DEX)
        precision[_FIRST_INDEX_TERM + segment] = inverse_sigma**2
        start = end


@compile_inline
def _set_data_row(
    state: State, bins: BinnedData, node_count: int, log_factor: Float32s, out: Float32s
) -> None:
    """Subtract the flares and the rise from the data, leaving what the power law must fit."""
    for i in range(node_count):
        out[i] = log_factor[i]
    if state.count[FLARES]:
        average_wide_bins(out, bins)
    for i in range(node_count):
        out[i] = bins.log_flux[i] - out[i]


@compile_inline
def _factorize_normal_equations(
    term_count: int, bins: BinnedData, noise: NoiseModel, system: LinearSystem
) -> None:
    """Compute ``system.cholesky`` row by row.

    The right-hand side is appended as one more row, so the same loop does the forward substitution.
    """
    cholesky = system.cholesky
    whitened = system.whitened_basis
    size = pad_length(bins.detection_count)
    # Down-weight wide bins: the normal approximation evaluates the model only at bin centres.
    for i in range(size):
        system.weights[i] = noise.inverse_sigma[i] * bins.width_weight[i]
    for row in range(term_count + 1):
        whiten_values(
            system.basis[row], noise.regression_coefficient, system.weights, size, whitened[row]
        )
        for column in range(min(row + 1, term_count)):
            value = dot(whitened[row], whitened[column], size)
            precision = system.prior_precision[column]
            if row == term_count and column != _LEVEL_TERM:
                value += precision * float32(_PSEUDO_INDEX_MEAN)
            for earlier_column in range(column):
                value -= cholesky[row, earlier_column] * cholesky[column, earlier_column]
            if row == column:
                # Rounding can make a value near zero negative.
                cholesky[row, row] = float32(1) / np.sqrt(max(value, float32(0)) + precision)
            else:
                cholesky[row, column] = value * cholesky[column, column]
