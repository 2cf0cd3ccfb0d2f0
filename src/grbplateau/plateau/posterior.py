"""The posterior draws of one fit, by parameter name, and the flux that they predict."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from astropy import units as u
from numpy.typing import ArrayLike

from grbplateau.core.lightcurve import LN10
from grbplateau.errors import InputError
from grbplateau.plateau.rjmcmc import flux_evaluation
from grbplateau.plateau.rjmcmc.binned_data import BinnedData
from grbplateau.plateau.rjmcmc.components import (
    BREAK,
    BREAKS,
    COMPONENTS,
    FLARES,
    GLOBAL,
    GLOBALS,
    PARAMETER_COUNTS,
    Parameter,
    StateArray,
)
from grbplateau.utils.typing import AnyFloats, Bools, Floats, Ints
from grbplateau.utils.units import to_float_array

SHARP_BREAK_LOG_WIDTH = -4.0
"""The log width of a break that is sharp at any real time resolution."""


class TimeCoverage(NamedTuple):
    """The log times of the fitted data, as the attributes of a `Posterior` define them."""

    log_t_first: float
    log_t_last: float
    log_t_detections: Floats


def get_time_coverage(binned_data: BinnedData) -> TimeCoverage:
    """Read the log times of the bins that the sampler fits.

    Parameters
    ----------
    binned_data
        The result of `bin_lightcurve`.

    Returns
    -------
    TimeCoverage
        The range of all bins, and the times of the bins of detections.
    """
    log_t_detections = binned_data.log_t[: binned_data.detection_count].astype(float)
    return TimeCoverage(binned_data.log_t_first, binned_data.log_t_last, log_t_detections)


class PosteriorVariable(NamedTuple):
    """A named parameter of a posterior, and the `dimension` along which one draw has its values."""

    dimension: str
    parameter: Parameter


def _index_public_parameters() -> dict[str, tuple[int, int]]:
    """Map the name of each parameter that is not internal to its component and column."""
    indices = {}
    for component_index, component in enumerate(COMPONENTS):
        prefix = "" if component_index == GLOBALS else f"{component.name}_"
        for column, parameter in enumerate(component.parameters):
            if not parameter.internal:
                indices[prefix + parameter.name] = (component_index, column)
    return indices


_PARAMETER_INDICES = _index_public_parameters()
POSTERIOR_VARIABLES = {
    "level": PosteriorVariable(
        "curve", Parameter("level", "", "log flux of the first asymptote at log_t_first")
    ),
    "index": PosteriorVariable("segment", Parameter("index", "", "decay index of each segment")),
} | {
    name: PosteriorVariable(COMPONENTS[component].name, COMPONENTS[component].parameters[column])
    for name, (component, column) in _PARAMETER_INDICES.items()
}
"""Every key of a `Posterior`."""


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Mapping[str, Floats]):
    """Draws of the afterglow model by parameter name, as in ``posterior["flare_log_t"]``.

    The chains are concatenated along the first axis. A parameter of breaks or flares has shape
    (draws, max_count), in order of time, and is NaN where a draw has fewer. ``index`` has one more
    column than a break parameter. All other parameters have shape (draws,).

    Attributes
    ----------
    chain_count
        The number of independent chains, which are of equal length.
    log_t_first, log_t_last
        log10 of the times in seconds between which breaks and flares may lie.
    log_t_detections
        The log times of the fitted bins, without those of upper limits.
    level
        The log flux of the first segment's asymptote at `log_t_first`.
    index
        The decay index of each segment.
    rows
        For each of the `COMPONENTS`, its parameters: shape (draws, max_count, parameters).
    """

    chain_count: int
    log_t_first: float
    log_t_last: float
    log_t_detections: Floats
    level: Floats
    index: Floats
    rows: tuple[Floats, ...]

    @classmethod
    def from_states(cls, states: StateArray, binned_data: BinnedData) -> Self:
        """Convert the sampler's states to named draws.

        Parameters
        ----------
        states
            Records of the sampler's state dtype, shape (chains, draws).
        binned_data
            The data to which they were fitted.

        Returns
        -------
        Posterior
            The draws. Break widths are the effective ones, as limited by neighbouring breaks.
        """
        draws = states.flatten()
        break_log_widths = draws["rows"][:, BREAKS, :, BREAK.log_width]
        np.log10(draws["width"], out=break_log_widths, where=draws["width"] > 0)
        rows = []
        for component, counts in enumerate(draws["count"].T):
            max_count = max(counts.max(), 1)
            is_present = np.arange(max_count) < counts[:, None]
            values = draws["rows"][:, component, :max_count, : PARAMETER_COUNTS[component]]
            rows.append(np.where(is_present[..., None], values, np.nan))
        segments = np.arange(rows[BREAKS].shape[1] + 1)
        has_segment = segments <= draws["count"][:, [BREAKS]]
        return cls(
            len(states),
            *get_time_coverage(binned_data),
            level=draws["level"] + binned_data.median_log_flux,
            index=np.where(has_segment, draws["index"][:, segments], np.nan),
            rows=tuple(rows),
        )

    @classmethod
    def from_variables(
        cls, variables: Mapping[str, Floats], chain_count: int, time_coverage: TimeCoverage
    ) -> Self:
        """Rebuild a posterior from its named draws.

        Parameters
        ----------
        variables
            An array for each of `POSTERIOR_VARIABLES`, shaped as a posterior returns it.
        chain_count
            The number of concatenated chains.
        time_coverage
            The log times of the fitted data.

        Returns
        -------
        Posterior
            The draws. The sampler's internal parameters, which no result depends on, are NaN.
        """
        draw_count = len(variables["level"])
        rows: dict[int, Floats] = {}
        for name, (component, column) in _PARAMETER_INDICES.items():
            values = variables[name].reshape(draw_count, -1)
            if component not in rows:
                shape = (*values.shape, PARAMETER_COUNTS[component])
                rows[component] = np.full(shape, np.nan, values.dtype)
            rows[component][..., column] = values
        # The compiled flux functions do not check array bounds.
        if variables["index"].shape != (draw_count, rows[BREAKS].shape[1] + 1):
            raise InputError("index must have one more column than the parameters of breaks")
        level = variables["level"].reshape(draw_count)
        return cls(chain_count, *time_coverage, level, variables["index"], tuple(rows.values()))

    def __getitem__(self, name: str) -> Floats:
        if name == "level":
            return self.level
        if name == "index":
            return self.index
        component, column = _PARAMETER_INDICES[name]
        values = self.rows[component][..., column]
        return values[:, 0] if component == GLOBALS else values

    def __iter__(self) -> Iterator[str]:
        return iter(POSTERIOR_VARIABLES)

    def __len__(self) -> int:
        return len(POSTERIOR_VARIABLES)

    def __repr__(self) -> str:
        return f"<Posterior of {self.size} draws: {', '.join(self)}>"

    @property
    def size(self) -> int:
        """The number of draws."""
        return len(self.level)

    @property
    def n_breaks(self) -> Ints:
        """The number of breaks in each draw."""
        return np.asarray(np.isfinite(self.index).sum(axis=1) - 1)

    @property
    def segment_edges(self) -> Floats:
        """The log start time of each segment, padded with `log_t_last`: (draws, segments + 1)."""
        log_t_breaks = np.nan_to_num(self["break_log_t"], nan=self.log_t_last).astype(float)
        outer_edges = (self.log_t_first, self.log_t_last)
        return np.pad(log_t_breaks, ((0, 0), (1, 1)), constant_values=((0, 0), outer_edges))

    @property
    def log_flux_at_breaks(self) -> Floats:
        """The log flux at which the asymptotes meet at each break: shape (draws, max_count)."""
        declines = np.cumsum(self.index * np.diff(self.segment_edges), axis=1)[:, :-1]
        return np.where(np.isnan(self["break_log_t"]), np.nan, self.level[:, None] - declines)

    def thin(self, max_draw_count: int) -> Self:
        """Select evenly spaced draws.

        Parameters
        ----------
        max_draw_count
            The largest number of draws to keep.

        Returns
        -------
        Posterior
            Those draws, as one chain.
        """
        draw_count = min(max_draw_count, self.size)
        return self.select(np.linspace(0, self.size - 1, draw_count).astype(int))

    def select(self, draws: Bools | Ints) -> Self:
        """Select draws.

        Parameters
        ----------
        draws
            A mask of shape (draws,), or indices.

        Returns
        -------
        Posterior
            Those draws, as one chain.
        """
        return replace(
            self,
            chain_count=1,
            level=self.level[draws],
            index=self.index[draws],
            rows=tuple(values[draws] for values in self.rows),
        )

    def with_sharp_breaks_before(self, segment: Ints) -> Self:
        """Make the early breaks sharp, which removes the steep decay's flux from a plateau.

        Parameters
        ----------
        segment
            In each draw, the segment before which all breaks become sharp. Shape (draws,).

        Returns
        -------
        Posterior
            A modified copy.
        """
        rows = [values.copy() for values in self.rows]
        is_earlier = np.arange(rows[BREAKS].shape[1]) < segment[:, None]
        rows[BREAKS][is_earlier, BREAK.log_width] = SHARP_BREAK_LOG_WIDTH
        return replace(self, rows=tuple(rows))

    def log_flux(self, log_t: ArrayLike) -> Floats:
        """Evaluate the whole model of each draw: the afterglow and its flares.

        Parameters
        ----------
        log_t
            log10 of the times in seconds: a number, or a list or array of shape (T,) or (draws, T).

        Returns
        -------
        numpy.ndarray
            log10 of the flux in the light curve's unit. Shape (draws, T); (draws,) for a number.
        """
        return self.log_afterglow(log_t) + np.log1p(self.compute_flare_contrast(log_t)) / LN10

    def log_afterglow(self, log_t: ArrayLike) -> Floats:
        """Evaluate the model without flares: the power law, with the rise of ``w07-rise``.

        Parameters
        ----------
        log_t
            As for `log_flux`.

        Returns
        -------
        numpy.ndarray
            log10 of the flux, shaped as that of `log_flux`.
        """
        t_rise = 10 ** self.rows[GLOBALS][..., GLOBAL.log_t_rise]

        def subtract_rise(grid: Floats) -> Floats:
            return self.log_power_law(grid) - t_rise * (10**-grid / LN10).astype(t_rise.dtype)

        return self._evaluate_at_times(subtract_rise, log_t)

    def log_power_law(self, log_t: ArrayLike) -> AnyFloats:
        """Evaluate the smoothly broken power law alone.

        Parameters
        ----------
        log_t
            As for `log_flux`.

        Returns
        -------
        numpy.ndarray
            log10 of the flux, shaped as that of `log_flux`.
        """
        parameters = (self.level, self.index, self.rows[BREAKS], self.log_t_first)
        return self._evaluate_at_times(
            lambda grid: flux_evaluation.log_power_law(*parameters, grid), log_t
        )

    def compute_flare_contrast(self, log_t: ArrayLike) -> Floats:
        """Compute the ratio of the flares' flux to the afterglow's.

        Parameters
        ----------
        log_t
            As for `log_flux`.

        Returns
        -------
        numpy.ndarray
            The ratio, shaped as the result of `log_flux`.
        """
        flares = self.rows[FLARES]
        return self._evaluate_at_times(
            lambda grid: flux_evaluation.compute_flare_contrast(flares, grid), log_t
        )

    def _evaluate_at_times(
        self, function: Callable[[Floats], AnyFloats], log_t: ArrayLike
    ) -> Floats:
        """Validate `log_t`, and apply a function that takes an array of one or two dimensions."""
        is_float_array = type(log_t) is np.ndarray and log_t.dtype.kind == "f"
        grid = np.asarray(log_t) if is_float_array else to_float_array(log_t, u.one, "log_t")
        if grid.ndim == 0:
            return np.asarray(function(grid[None])[:, 0])
        if grid.shape[:-1] not in ((), (1,), (self.size,)):
            raise InputError(f"log_t must have shape (T,) or ({self.size}, T), got {grid.shape}")
        return np.asarray(function(grid))
