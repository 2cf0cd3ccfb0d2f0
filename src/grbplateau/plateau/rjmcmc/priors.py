"""The priors of the afterglow model. Their hyperparameters are data, stored in ``priors.json``.

Break times and decay indices have the joint prior of `phases`. The number of flares is negative
binomial, and every other parameter has an independent split normal distribution.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Annotated, Any, Literal, Protocol, Self

import numpy as np
from scipy.special import gammaln, ndtr

from grbplateau.plateau.rjmcmc.compiler import compile_inline
from grbplateau.plateau.rjmcmc.components import (
    COLUMN_COUNT,
    COMPONENTS,
    MAX_INSTANCE_COUNT,
    Component,
    Parameter,
)
from grbplateau.plateau.rjmcmc.phases import Phase, PhaseTable, build_phase_table
from grbplateau.plateau.rjmcmc.records import RecordArray, build_dtype, create_record
from grbplateau.utils.typing import Floats, Ints

# Compiled code draws from Numba's generator, which has only NumPy's legacy interface.
# ruff: noqa: NPY002

type Hyperparameters = dict[str, Any]
"""Nested dictionaries of numbers, with the keys of a priors file."""


class SplitNormalRecord(Protocol):
    """A `SplitNormal` for compiled code, with the natural logarithm of its density at the mode."""

    center: float
    sigma_below: float
    sigma_above: float
    log_peak_density: float


@dataclass(frozen=True)
class SplitNormal:
    """A continuous distribution made of two half-normals with a common mode.

    Attributes
    ----------
    center
        The mode.
    sigma_below, sigma_above
        The scale on each side of the mode. If both are 0, the parameter is fixed at `center`.
    """

    center: float
    sigma_below: float = 0.0
    sigma_above: float = 0.0

    @property
    def sigma_sum(self) -> float:
        """The sum of the two scales."""
        return self.sigma_below + self.sigma_above

    def to_record(self) -> tuple[float, float, float, float]:
        """Convert the distribution for compiled code.

        Returns
        -------
        tuple of float
            The fields of a `SplitNormalRecord`.
        """
        normalization = self.sigma_sum * math.sqrt(math.pi / 2)
        log_peak_density = -math.log(normalization) if normalization else 0.0
        return self.center, self.sigma_below, self.sigma_above, log_peak_density

    def sample(self, size: int, rng: np.random.Generator) -> Floats:
        """Draw random values.

        Parameters
        ----------
        size
            The number of values.
        rng
            The random generator.

        Returns
        -------
        numpy.ndarray
            Shape (size,).
        """
        is_below = rng.random(size) * self.sigma_sum < self.sigma_below
        signed_sigma = np.where(is_below, -self.sigma_below, self.sigma_above)
        return self.center + signed_sigma * abs(rng.normal(size=size))

    def compute_mass(self, low: Floats | float, high: Floats | float) -> Floats:
        """Compute the probability of an interval.

        Parameters
        ----------
        low, high
            The interval's bounds: numbers, or arrays of one shape.

        Returns
        -------
        numpy.ndarray
            The probability, in the shape of the bounds.
        """
        offsets = np.array([low, high]) - self.center
        sigma = np.where(offsets < 0, self.sigma_below, self.sigma_above)
        mass_from_mode = 2 * sigma * (ndtr(offsets / sigma) - 0.5) / self.sigma_sum
        return np.asarray(mass_from_mode[1] - mass_from_mode[0])


@compile_inline
def log_split_normal(distribution: SplitNormalRecord, value: float) -> float:
    """Compute the log density of a split normal distribution in compiled code.

    Parameters
    ----------
    distribution
        The distribution.
    value
        The point at which to evaluate it.

    Returns
    -------
    float
        The natural logarithm of the density; 0 everywhere for a fixed parameter.
    """
    sigma = distribution.sigma_below if value < distribution.center else distribution.sigma_above
    if sigma == 0:
        return 0.0
    return distribution.log_peak_density - 0.5 * ((value - distribution.center) / sigma) ** 2


@compile_inline
def draw_split_normal(distribution: SplitNormalRecord) -> float:
    """Draw from a split normal distribution in compiled code.

    Parameters
    ----------
    distribution
        The distribution.

    Returns
    -------
    float
        One random value.
    """
    sigma_sum = distribution.sigma_below + distribution.sigma_above
    is_below = np.random.random() * sigma_sum < distribution.sigma_below
    signed_sigma = -distribution.sigma_below if is_below else distribution.sigma_above
    return distribution.center + signed_sigma * abs(np.random.randn())


@dataclass(frozen=True)
class FlareCount:
    """The negative binomial distribution of a burst's number of flares, observed or not.

    It is a Poisson distribution whose rate varies among bursts as a gamma distribution, so a burst
    with one flare is likely to have more.

    Attributes
    ----------
    mean
        The mean number of flares.
    shape
        The gamma distribution's shape. The variance is ``mean + mean^2 / shape``.
    """

    mean: float
    shape: float

    def log_weight(self, count: Ints, observed_fraction: Floats | float) -> Floats:
        """Compute the factor that turns a product of flare priors into their joint density.

        If a fraction f of all flares peak within the data, the observed number n is negative
        binomial with mean ``f mean``. The n flares, sorted by time, have the density
        ``P(n) n! prod(p(flare) / f)``, so the factor is ``P(n) n! / f^n``.

        Parameters
        ----------
        count
            The numbers of observed flares, n.
        observed_fraction
            The prior probability f that a flare peaks within the data.

        Returns
        -------
        numpy.ndarray
            The natural logarithm of the factor, in the broadcast shape of the arguments.
        """
        gamma_scale = self.mean / self.shape
        return np.asarray(
            gammaln(count + self.shape)
            - gammaln(self.shape)
            + count * np.log(gamma_scale)
            - (count + self.shape) * np.log1p(gamma_scale * observed_fraction)
        )


class PriorTable(Protocol):
    """The `Priors` of one light curve, for compiled code.

    Attributes
    ----------
    distributions
        A `SplitNormalRecord` for each component and column.
    max_step
        The largest random-walk step for each component and column; 0 for deviates and for fixed
        parameters.
    log_flare_weight
        `FlareCount.log_weight` for each number of flares.
    min_index, phases
        As in `Priors`.
    """

    distributions: Annotated[
        RecordArray, np.dtype((build_dtype(SplitNormalRecord), (len(COMPONENTS), COLUMN_COUNT)))
    ]
    max_step: Annotated[Floats, np.dtype((float, (len(COMPONENTS), COLUMN_COUNT)))]
    log_flare_weight: Annotated[Floats, np.dtype((float, MAX_INSTANCE_COUNT + 1))]
    min_index: float
    phases: PhaseTable


_PRIOR_TABLE_DTYPE = build_dtype(PriorTable)

_STANDARD_NORMAL = SplitNormal(0, 1, 1)
_STRUCTURAL_DISTRIBUTIONS = {
    "curve": {
        "log_t_rise": SplitNormal(-30),  # No initial rise.
        "level_deviate": _STANDARD_NORMAL,
        "index_deviate": _STANDARD_NORMAL,
    },
    "break": {
        "log_t": SplitNormal(0),  # Contributes nothing: the prior of break times is in `phases`.
        "w07": SplitNormal(-1),  # No W07 plateau.
        "index_deviate": _STANDARD_NORMAL,
    },
    "flare": {},
}
"""The distributions that are not learned. A shape constraint may override them."""

_MAX_STEP_PER_SIGMA_SUM = 1.2
_MAX_TIME_STEP_DEX = {"break": 0.8, "flare": 0.15}

# The key in a priors file of each dataclass field.
_SPLIT_NORMAL_KEYS = {"center": "centre", "sigma_below": "below", "sigma_above": "above"}
_PHASE_KEYS = {
    "index": "index",
    "index_scale": "index_scale",
    "onset_log_t": "onset",
    "onset_scale": "onset_scale",
    "initial_log_t": "first",
    "initial_scale": "first_scale",
    "initial_weight": "first_weight",
    "median_length": "length",
    "initial_median_length": "first_length",
    "transition_weights": "successors",
}


@dataclass(frozen=True, kw_only=True)
class Priors:
    """The priors of all the parameters of the afterglow model.

    Attributes
    ----------
    distributions
        The independent priors, by component name and then by parameter name.
    phases
        The hidden phases, by name.
    flare_count
        The distribution of the number of flares.
    min_index
        The smallest index of a segment that ends in a break, unless it is a W07 plateau. Only a
        shape constraint sets it, and it is not saved.
    """

    distributions: Mapping[str, Mapping[str, SplitNormal]]
    phases: Mapping[str, Phase]
    flare_count: FlareCount
    min_index: float = -np.inf

    @classmethod
    def from_dict(cls, hyperparameters: Hyperparameters) -> Self:
        """Create priors from the content of a priors file.

        Parameters
        ----------
        hyperparameters
            As from `to_dict`. Other top-level keys are ignored.

        Returns
        -------
        Priors
            The priors, whose values are not validated.
        """
        distributions = {}
        for component, entries in hyperparameters["laws"].items():
            distributions[component] = {
                parameter: SplitNormal(**_to_field_names(entry, _SPLIT_NORMAL_KEYS))
                for parameter, entry in entries.items()
            }
        phases = {
            name: Phase(**_to_field_names(entry, _PHASE_KEYS))
            for name, entry in hyperparameters["phases"].items()
        }
        flare_count = FlareCount(**hyperparameters["flare_count"])
        return cls(distributions=distributions, phases=phases, flare_count=flare_count)

    def to_dict(self) -> Hyperparameters:
        """Convert the learned hyperparameters to the content of a priors file.

        Returns
        -------
        dict
            Nested dictionaries under ``laws`` (the distributions), ``phases`` and ``flare_count``.
        """
        distributions = {}
        for component, entries in self.distributions.items():
            distributions[component] = {
                parameter: _to_file_keys(distribution, _SPLIT_NORMAL_KEYS)
                for parameter, distribution in entries.items()
            }
        phases = {name: _to_file_keys(phase, _PHASE_KEYS) for name, phase in self.phases.items()}
        return {"laws": distributions, "phases": phases, "flare_count": asdict(self.flare_count)}

    def with_distribution(self, component: str, parameter: str, distribution: SplitNormal) -> Self:
        """Replace the prior of one parameter.

        Parameters
        ----------
        component, parameter
            Names from `COMPONENTS`, such as ``"flare"`` and ``"log_width"``.
        distribution
            The new prior.

        Returns
        -------
        Priors
            A modified copy.
        """
        entries = {**self.distributions[component], parameter: distribution}
        return replace(self, distributions={**self.distributions, component: entries})

    def to_record(self, log_t_first: float, log_t_last: float) -> PriorTable:
        """Convert the priors for compiled code.

        Parameters
        ----------
        log_t_first, log_t_last
            The log times of the first and last bins, which determine the expected flare count.

        Returns
        -------
        PriorTable
            The priors of a light curve that spans these times.
        """
        table: PriorTable = create_record(_PRIOR_TABLE_DTYPE)
        distribution_records = table.distributions
        max_steps = table.max_step
        for row, component in enumerate(COMPONENTS):
            distributions = dict(_STRUCTURAL_DISTRIBUTIONS[component.name])
            distributions.update(self.distributions[component.name])
            for column, parameter in enumerate(component.parameters):
                distribution = distributions[parameter.name]
                distribution_records[row, column] = distribution.to_record()
                max_steps[row, column] = _compute_max_step(component, parameter, distribution)
        flare_times = self.distributions["flare"]["log_t"]
        table.log_flare_weight[:] = self.flare_count.log_weight(
            np.arange(MAX_INSTANCE_COUNT + 1), flare_times.compute_mass(log_t_first, log_t_last)
        )
        table.min_index = self.min_index
        table.phases = build_phase_table(self.phases)
        return table


def _compute_max_step(
    component: Component, parameter: Parameter, distribution: SplitNormal
) -> float:
    if parameter.internal:
        return 0.0
    if parameter.name == "log_t":
        return _MAX_TIME_STEP_DEX[component.name]
    return _MAX_STEP_PER_SIGMA_SUM * distribution.sigma_sum


def _to_file_keys(instance: SplitNormal | Phase, keys: Mapping[str, str]) -> Hyperparameters:
    return {keys[field]: value for field, value in asdict(instance).items()}


def _to_field_names(entry: Hyperparameters, keys: Mapping[str, str]) -> Hyperparameters:
    field_names = {key: field for field, key in keys.items()}
    return {field_names[key]: value for key, value in entry.items()}


@cache
def load_default_priors(name: Literal["priors", "first_guess"] = "priors") -> Priors:
    """Load priors that are distributed with the package.

    Parameters
    ----------
    name
        ``"priors"`` for those learned from the Swift archive, or ``"first_guess"`` for the starting
        point of `learn_priors`.

    Returns
    -------
    Priors
        The same object on every call.
    """
    return Priors.from_dict(json.loads((files(__package__) / f"{name}.json").read_bytes()))
