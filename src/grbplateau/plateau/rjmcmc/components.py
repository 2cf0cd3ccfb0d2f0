"""The afterglow model: its parameters, the sampler's state, and its flux.

With x = log10 t, the model is a smoothly broken power law multiplied by flares::

    log10 F(x) = level - index[0] (x - log_t_first)
                 - sum over breaks k of (index[k + 1] - index[k]) ramp_k(x)
                 + log10(1 + sum over flares j of contrast_j(x))
                 - log10(e) t_rise / t

The numbers of breaks and flares are parameters. The early steep decay is one of the segments, and
t_rise is negligible except in the shape ``w07-rise``.

`COMPONENTS` declares the parameters. The layout of `State`, the generic proposals and the names
of the posterior draws are all derived from it.
"""

import math
from collections import namedtuple
from dataclasses import dataclass
from typing import Annotated, Any, Protocol

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from grbplateau.plateau.rjmcmc.compiler import compile_inline
from grbplateau.plateau.rjmcmc.records import Float32s, RecordArray, Scalar, build_dtype
from grbplateau.plateau.rjmcmc.vector_math import exp, exp10, log, log10
from grbplateau.utils.typing import AnyFloats, Bools


@dataclass(frozen=True)
class Parameter:
    """One parameter of a component.

    Attributes
    ----------
    name
        Also its key in `Priors.distributions` and in saved files.
    unit
        The unit of the quantity; of its antilogarithm if the name starts with ``log_``.
    description
        A phrase for the metadata of saved draws.
    internal
        Whether it is a standard normal deviate that only the sampler uses: see `linear_parameters`.
    """

    name: str
    unit: str
    description: str
    internal: bool = False


@dataclass(frozen=True)
class Component:
    """A group of parameters, of which a state has up to `max_count` instances, sorted by time."""

    name: str
    parameters: tuple[Parameter, ...]
    max_count: int = 1

    @property
    def columns(self) -> Any:
        """Each parameter's column index, as a named tuple, which compiled code can read."""
        names = [parameter.name for parameter in self.parameters]
        return namedtuple(self.name.title(), names)(*range(len(names)))


MAX_INSTANCE_COUNT = 12
"""The maximum number of breaks, and of flares. So many have negligible prior probability."""
LOG_T = 0
"""The column index of ``log_t``, which is the same for breaks and flares."""

_GLOBAL_COMPONENT = Component(
    "curve",
    (
        Parameter("log_scatter", "dex", "independent scatter of each point beyond its error"),
        Parameter("log_wiggle", "dex", "scatter that is correlated in time (red noise)"),
        Parameter("log_misfit", "dex", "scatter about the assumed profile, at a flare's peak"),
        Parameter("log_flicker", "dex", "rapid variability during the prompt emission"),
        Parameter("log_t_rise", "s", "time of the rise exp(-t_rise / t), in the shape w07-rise"),
        Parameter("level_deviate", "", "determines the level", internal=True),
        Parameter("index_deviate", "", "determines the first decay index", internal=True),
    ),
)
_BREAK_COMPONENT = Component(
    "break",
    (
        Parameter("log_t", "s", "time at which the asymptotes of two segments intersect"),
        Parameter("log_width", "dex", "width of the transition between two segments"),
        Parameter("w07", "", "if positive, the segment before is flat and the transition is W07's"),
        Parameter("index_deviate", "", "determines the next decay index", internal=True),
    ),
    max_count=MAX_INSTANCE_COUNT,
)
_FLARE_COMPONENT = Component(
    "flare",
    (
        Parameter("log_t", "s", "time of maximum contrast"),
        Parameter("log_contrast", "", "ratio of flare flux to afterglow flux at that time"),
        Parameter("log_width", "dex", "full width at half the maximum contrast"),
        Parameter("log_asymmetry", "", "ratio of the decay's half-width to the rise's"),
        Parameter("log_roundness", "", "e-folds of flux over which the peak is rounded"),
    ),
    max_count=MAX_INSTANCE_COUNT,
)
COMPONENTS = (_GLOBAL_COMPONENT, _BREAK_COMPONENT, _FLARE_COMPONENT)

# Indices into COMPONENTS, and into the first axis of State.rows.
GLOBALS = COMPONENTS.index(_GLOBAL_COMPONENT)
BREAKS = COMPONENTS.index(_BREAK_COMPONENT)
FLARES = COMPONENTS.index(_FLARE_COMPONENT)

# Column indices by parameter name, such as FLARE.log_width.
GLOBAL = _GLOBAL_COMPONENT.columns
BREAK = _BREAK_COMPONENT.columns
FLARE = _FLARE_COMPONENT.columns

PARAMETER_COUNTS = np.array([len(component.parameters) for component in COMPONENTS])
COLUMN_COUNT = int(PARAMETER_COUNTS.max())
"""The length of a row of `State.rows`. Smaller components leave their last columns unused."""


def _build_deviate_mask() -> Bools:
    mask = np.zeros((len(COMPONENTS), COLUMN_COUNT), dtype=bool)
    for component_index, component in enumerate(COMPONENTS):
        for column, parameter in enumerate(component.parameters):
            mask[component_index, column] = parameter.internal
    return mask


IS_DEVIATE = _build_deviate_mask()
"""`Parameter.internal`, indexed by component and column."""


class State(Protocol):
    """One point of a chain.

    Proposals change only `count` and `rows`. `density.evaluate_state` derives the other fields.

    Attributes
    ----------
    count
        The number of instances of each component.
    rows
        The parameters, indexed by component, instance and column:
        ``rows[FLARES, k, FLARE.log_t]`` is the log time of flare k.
    level
        The log flux of the first segment's asymptote at the first bin, relative to the data's
        median.
    index
        The decay index of each segment, with F proportional to t^-index.
    width
        The effective width of each break in dex: see `set_break_widths`.
    log_likelihood, log_density
        The natural logarithms of the likelihood and of the sampler's target density.
    """

    count: Annotated[NDArray[np.int32], np.dtype((np.int32, len(COMPONENTS)))]
    rows: Annotated[
        Float32s, np.dtype((float32, (len(COMPONENTS), MAX_INSTANCE_COUNT, COLUMN_COUNT)))
    ]
    level: float32
    index: Annotated[Float32s, np.dtype((float32, MAX_INSTANCE_COUNT + 1))]
    width: Annotated[Float32s, np.dtype((float32, MAX_INSTANCE_COUNT))]
    log_likelihood: float
    log_density: float


STATE_DTYPE = build_dtype(State)
StateArray = RecordArray
"""An array of `State` records."""

MAX_BREAK_WIDTH_FRACTION = float32(0.3)
"""The maximum ratio of a break's width to its distance from a neighbouring break. At that distance
97% of the change of index is complete."""
_LOG10_E = float32(math.log10(math.e))
_LN2 = float32(math.log(2))


@compile_inline
def set_break_widths(state: State) -> None:
    """Set ``state.width``: each break's sampled width, limited by its neighbours' distances.

    If two transitions overlapped, the flux would never have the index of the segment between them,
    and the data could not constrain that index.

    Parameters
    ----------
    state
        Modified in place.
    """
    rows = state.rows[BREAKS]
    for k in range(state.count[BREAKS]):
        state.width[k] = exp10(rows[k, BREAK.log_width])
        if k > 0:
            max_width = MAX_BREAK_WIDTH_FRACTION * (rows[k, BREAK.log_t] - rows[k - 1, BREAK.log_t])
            state.width[k - 1] = min(state.width[k - 1], max_width)
            state.width[k] = min(state.width[k], max_width)


@compile_inline
def compute_ramp(
    break_row: AnyFloats, width: Scalar, log_t: Float32s, size: int, out: Float32s
) -> None:
    """Compute a break's ramp function, which times the change of index is the drop in log flux.

    With d the log time since the break, the ramp tends to 0 before the break and to d after it.
    It is the softplus function ``width ln(1 + exp(d / width))``. For a flattening with
    ``width = 1 / (|change of index| ln 10)``, the flux is then exactly a sum of two power laws.

    If the row's ``w07`` is positive, the ramp is that of Willingale et al. (2007): ``log10(e) t/Ta``
    before Ta and d after it, where Ta is e times the break time.

    Parameters
    ----------
    break_row
        The break's parameters, indexed by `BREAK`.
    width
        The width in dex, which replaces the row's own.
    log_t
        log10 of the times in seconds.
    size
        The number of times to evaluate.
    out
        Receives the ramp in dex.
    """
    log_t_break = break_row[BREAK.log_t]
    if break_row[BREAK.w07] > 0:
        for i in range(size):
            offset = log_t[i] - log_t_break
            out[i] = max(offset, _LOG10_E * exp10(min(offset - _LOG10_E, float32(0))))
    else:
        inverse_width = float32(1) / width
        for i in range(size):
            offset = log_t[i] - log_t_break
            smoothing = width * log(float32(1) + exp(-abs(offset) * inverse_width))
            out[i] = max(offset, float32(0)) + smoothing


@compile_inline
def compute_flare_profile(flare_row: AnyFloats, log_t: Float32s, size: int, out: Float32s) -> None:
    """Compute one flare's contrast, the ratio of its flux to the afterglow's.

    The profile is ``contrast exp(r - sqrt(r^2 + u^2))``. Here r is the roundness, and u is the
    distance from the peak in dex times the rate of the rise or of the decay. It is a power law in
    time far from the peak. The peak is a cusp for small r, and Gaussian for large r.

    Parameters
    ----------
    flare_row
        The flare's parameters, indexed by `FLARE`.
    log_t
        log10 of the times in seconds.
    size
        The number of times to evaluate.
    out
        Receives the contrast.
    """
    roundness = exp10(flare_row[FLARE.log_roundness])
    asymmetry = exp10(flare_row[FLARE.log_asymmetry])
    log_t_peak = flare_row[FLARE.log_t]
    ln_amplitude = flare_row[FLARE.log_contrast] / _LOG10_E + roundness
    u_half_maximum = np.sqrt(_LN2 * (_LN2 + float32(2) * roundness))
    rise_rate = u_half_maximum * (float32(1) + asymmetry) * exp10(-flare_row[FLARE.log_width])
    decay_rate = rise_rate / asymmetry
    for i in range(size):
        offset = log_t[i] - log_t_peak
        u = max(offset * decay_rate, -offset * rise_rate)
        out[i] = exp(ln_amplitude - np.sqrt(roundness * roundness + u * u))


@compile_inline
def log_flux_factor(global_row: Float32s, log_t: float32, contrast: float32) -> float32:
    """Compute the factor by which the flares and the initial rise multiply the power law.

    Parameters
    ----------
    global_row
        The global parameters, indexed by `GLOBAL`.
    log_t
        log10 of the time in seconds.
    contrast
        The summed contrast of all flares at that time.

    Returns
    -------
    numpy.float32
        log10 of ``(1 + contrast) exp(-t_rise / t)``.
    """
    return log10(float32(1) + contrast) - _LOG10_E * exp10(global_row[GLOBAL.log_t_rise] - log_t)
