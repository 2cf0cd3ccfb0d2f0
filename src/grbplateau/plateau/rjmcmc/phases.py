"""The prior of the break times and decay indices: a hidden semi-Markov model.

Each segment of the power law belongs to a hidden *phase*, such as the steep or the shallow decay.
With x = log10 t and T(.) a Student's t density of 5 degrees of freedom, the process is:

1. The first segment has phase k with probability proportional to
   ``initial_weight_k T(x_first; initial_log_t_k)``.
2. A segment of phase k has an index drawn from ``T(index_k)``, and a log-logistic length in dex.
3. At a break at time x, phase j is followed by phase k with probability proportional to
   ``transition_weight_jk T(x; onset_log_t_k)``.
4. The last segment is censored by the end of the data, so it contributes its survival probability.

The lengths determine the prior of the number of breaks. The forward algorithm (Rabiner 1989) sums
over all sequences of phases, so no segment has a label. All the distributions have heavy tails, so
no index or time is excluded.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Protocol

import numpy as np

from grbplateau.plateau.rjmcmc.compiler import compile_function, compile_inline
from grbplateau.plateau.rjmcmc.components import BREAK, BREAKS, State
from grbplateau.plateau.rjmcmc.records import build_dtype, create_record
from grbplateau.utils.typing import Floats

PHASE_NAMES = ("prompt", "steep", "shallow", "normal", "late", "erratic")
_PHASE_COUNT = len(PHASE_NAMES)

_DEGREES_OF_FREEDOM = 5
"""Of Student's t. `_STUDENT_T_COEFFICIENT` and the cube in `_compute_t_density` assume this value."""
_STUDENT_T_COEFFICIENT = math.gamma(3) / (
    math.gamma(2.5) * math.sqrt(_DEGREES_OF_FREEDOM * math.pi)
)
_LENGTH_SHAPE = 3
"""The shape of a segment's log-logistic length distribution. A very short segment is improbable."""
_INITIAL_LENGTH_SHAPE = 2
"""The same for the first segment, of which only the end is observed."""


@dataclass(frozen=True, kw_only=True)
class Phase:
    """The hyperparameters of one phase.

    Attributes
    ----------
    index, index_scale
        The location and scale of the decay index.
    onset_log_t, onset_scale
        The location and scale of the log time at which the phase begins.
    initial_log_t, initial_scale
        The location and scale of the first bin's log time, if the data begin in this phase.
    initial_weight
        The relative probability that they do.
    median_length
        The median length of a segment in dex.
    initial_median_length
        The median remaining length in dex of the segment in which the data begin.
    transition_weights
        The relative probability of each other phase as the next one, by name.
    """

    index: float
    index_scale: float
    onset_log_t: float
    onset_scale: float
    initial_log_t: float
    initial_scale: float
    initial_weight: float
    median_length: float
    initial_median_length: float
    transition_weights: Mapping[str, float]


_PhaseArray = Annotated[Floats, np.dtype((float, _PHASE_COUNT))]


class PhaseTable(Protocol):
    """The fields of all `Phase` objects, as arrays in the order of `PHASE_NAMES`.

    The ``inverse_`` fields are precomputed reciprocals, because division is slow.
    ``transition_weights[j, k]`` is the weight of phase k after phase j.
    """

    index: _PhaseArray
    index_scale: _PhaseArray
    onset_log_t: _PhaseArray
    initial_log_t: _PhaseArray
    initial_weight: _PhaseArray
    median_length: _PhaseArray
    initial_median_length: _PhaseArray
    inverse_index_scale: _PhaseArray
    inverse_onset_scale: _PhaseArray
    inverse_initial_scale: _PhaseArray
    inverse_median_length: _PhaseArray
    inverse_initial_median_length: _PhaseArray
    transition_weights: Annotated[Floats, np.dtype((float, (_PHASE_COUNT, _PHASE_COUNT)))]


class ForwardBuffers(Protocol):
    """Scratch buffers of the forward algorithm, with one value for each phase.

    Attributes
    ----------
    forward
        The joint density of the segments so far and of the current segment's phase, unnormalized.
    onset_density
        The density of the phase's onset at the current break.
    inflow
        The sum over previous phases in one transition.
    """

    forward: _PhaseArray
    onset_density: _PhaseArray
    inflow: _PhaseArray


_PHASE_TABLE_DTYPE = build_dtype(PhaseTable)
FORWARD_BUFFERS_DTYPE = build_dtype(ForwardBuffers)


def build_phase_table(phases: Mapping[str, Phase]) -> PhaseTable:
    """Convert the phases to the record that compiled code reads.

    Parameters
    ----------
    phases
        One for each of `PHASE_NAMES`.

    Returns
    -------
    PhaseTable
        Their hyperparameters. A transition that is not listed has zero weight.
    """
    ordered_phases = [phases[name] for name in PHASE_NAMES]

    def gather_field(name: str) -> Floats:
        return np.array([getattr(phase, name) for phase in ordered_phases])

    table: PhaseTable = create_record(_PHASE_TABLE_DTYPE)
    table.index = gather_field("index")
    table.index_scale = gather_field("index_scale")
    table.onset_log_t = gather_field("onset_log_t")
    table.initial_log_t = gather_field("initial_log_t")
    table.initial_weight = gather_field("initial_weight")
    table.median_length = gather_field("median_length")
    table.initial_median_length = gather_field("initial_median_length")
    table.inverse_index_scale = 1 / gather_field("index_scale")
    table.inverse_onset_scale = 1 / gather_field("onset_scale")
    table.inverse_initial_scale = 1 / gather_field("initial_scale")
    table.inverse_median_length = 1 / gather_field("median_length")
    table.inverse_initial_median_length = 1 / gather_field("initial_median_length")
    for row, phase in zip(table.transition_weights, ordered_phases, strict=True):
        row[:] = [phase.transition_weights.get(name, 0.0) for name in PHASE_NAMES]
    return table


def _compute_t_density[Values: (float, Floats)](
    value: float, location: Values, inverse_scale: Values
) -> Values:
    """Compute the density of Student's t with 5 degrees of freedom."""
    ratio = _DEGREES_OF_FREEDOM / (_DEGREES_OF_FREEDOM + ((value - location) * inverse_scale) ** 2)
    return _STUDENT_T_COEFFICIENT * ratio * ratio * ratio * inverse_scale


_compute_t_density_inline = compile_inline(_compute_t_density)


@compile_inline
def _compute_length_factor(
    length: float, inverse_median: float, shape: int, ends_in_break: bool
) -> float:
    """Compute the log-logistic density of a length, or its survival probability if it is censored.

    With u = length / median, the survival function is ``S = 1 / (1 + u^shape)`` and the density is
    ``shape u^(shape - 1) S^2 / median``. `shape` must be 2 or 3.
    """
    u = length * inverse_median
    power = u if shape == 2 else u * u
    survival = 1 / (1 + power * u)
    if ends_in_break:
        return shape * power * survival * survival * inverse_median
    return survival


@compile_function
def log_phase_prior(
    state: State, log_t_first: float, log_t_last: float, table: PhaseTable, buffers: ForwardBuffers
) -> float:
    """Compute the joint prior density of the number of breaks, their times and the indices.

    Parameters
    ----------
    state
        A state whose `index` is up to date.
    log_t_first, log_t_last
        The log times of the first and last bins.
    table
        The hyperparameters.
    buffers
        Scratch buffers.

    Returns
    -------
    float
        The natural logarithm of the density, summed over all sequences of phases.
    """
    normalization = 0.0
    for k in range(_PHASE_COUNT):
        weight = table.initial_weight[k] * _compute_t_density_inline(
            log_t_first, table.initial_log_t[k], table.inverse_initial_scale[k]
        )
        buffers.forward[k] = weight
        normalization += weight

    start = log_t_first
    for segment in range(state.count[BREAKS] + 1):
        ends_in_break = segment < state.count[BREAKS]
        end = state.rows[BREAKS, segment, BREAK.log_t] if ends_in_break else log_t_last
        length = end - start
        for k in range(_PHASE_COUNT):
            index_density = _compute_t_density_inline(
                state.index[segment], table.index[k], table.inverse_index_scale[k]
            )
            if segment > 0:
                length_factor = _compute_length_factor(
                    length, table.inverse_median_length[k], _LENGTH_SHAPE, ends_in_break
                )
            else:
                inverse_median = table.inverse_initial_median_length[k]
                length_factor = _compute_length_factor(
                    length, inverse_median, _INITIAL_LENGTH_SHAPE, ends_in_break
                )
            buffers.forward[k] *= index_density * length_factor
        if ends_in_break:
            _apply_transition(end, table, buffers)
        start = end

    density = 0.0
    for k in range(_PHASE_COUNT):
        density += buffers.forward[k]
    return math.log(density / normalization) if density > 0 else -np.inf


@compile_inline
def _apply_transition(log_t_break: float, table: PhaseTable, buffers: ForwardBuffers) -> None:
    """Multiply the forward variables by the transition matrix at the time of a break."""
    for k in range(_PHASE_COUNT):
        buffers.onset_density[k] = _compute_t_density_inline(
            log_t_break, table.onset_log_t[k], table.inverse_onset_scale[k]
        )
        buffers.inflow[k] = 0
    for previous in range(_PHASE_COUNT):
        row_sum = 0.0
        for k in range(_PHASE_COUNT):
            row_sum += table.transition_weights[previous, k] * buffers.onset_density[k]
        normalized_forward = buffers.forward[previous] / row_sum
        for k in range(_PHASE_COUNT):
            buffers.inflow[k] += normalized_forward * table.transition_weights[previous, k]
    for k in range(_PHASE_COUNT):
        buffers.forward[k] = buffers.inflow[k] * buffers.onset_density[k]


def draw_segments(
    table: PhaseTable, log_t_first: float, log_t_last: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Draw break times and decay indices from the prior.

    Parameters
    ----------
    table
        The hyperparameters.
    log_t_first, log_t_last
        The log times between which breaks may lie.
    rng
        The random generator.

    Returns
    -------
    log_t_breaks, indices : numpy.ndarray
        Of shapes (break_count,) and (break_count + 1,). The number of breaks is not limited.
    """
    weights = table.initial_weight * _compute_t_density(
        log_t_first, table.initial_log_t, table.inverse_initial_scale
    )
    edges = [log_t_first]
    indices: list[float] = []
    while edges[-1] < log_t_last:
        phase = rng.choice(_PHASE_COUNT, p=weights / weights.sum())
        if indices:
            median_length = table.median_length[phase]
            shape = _LENGTH_SHAPE
        else:
            median_length = table.initial_median_length[phase]
            shape = _INITIAL_LENGTH_SHAPE
        index_deviate = rng.standard_t(_DEGREES_OF_FREEDOM)
        indices.append(table.index[phase] + table.index_scale[phase] * index_deviate)
        edges.append(edges[-1] + median_length * np.exp(rng.logistic() / shape))
        weights = table.transition_weights[phase] * _compute_t_density(
            edges[-1], table.onset_log_t, table.inverse_onset_scale
        )
    return np.array(edges[1:-1]), np.array(indices)
