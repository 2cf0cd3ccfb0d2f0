"""The time bins and measurement errors with which a simulated burst is observed."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from astropy import units as u

from grbplateau.core.lightcurve import LN10, LightCurve, check_lightcurve
from grbplateau.errors import InputError
from grbplateau.simulation.afterglow import Afterglow
from grbplateau.simulation.arguments import check_finite, to_generator
from grbplateau.utils.random import Seed
from grbplateau.utils.typing import Bools, Floats, Ints
from grbplateau.utils.units import to_float_array
from grbplateau.utils.validation import check_boolean, check_type

_ORBITAL_PERIOD_SECONDS = 5760.0
_CAMPAIGN_SECONDS = 2e6
_VISIBILITY_RANGE_SECONDS = (1500, 2500)
"""The range of the time in each orbit for which the burst is visible."""
_MAX_INITIAL_PHASE = 0.6
"""The largest fraction of the first visibility window that has passed when observation starts."""
_CONSECUTIVE_ORBIT_COUNT = 12
"""These first orbits are all observed. Orbit k is then observed with probability 12 / k."""
_GRID_POINT_COUNT = 4000
"""The size of the logarithmic time grid on which counts are integrated."""

_FLUENCE_PER_COUNT = 3.7e-11
"""erg/cm2 for one XRT count, the median of the archive."""
_MIN_COUNT_RATE = 3e-4
"""Counts/s. A fainter source is no longer observed, once `_MIN_DURATION_OVER_TA` has passed."""
_MIN_DURATION_OVER_TA = 3
_MIN_COUNTS_PER_BIN = 20
_PILE_UP_COUNT_RATE = 30
"""Counts/s. Pile-up limits the rate of usable counts to this value."""


@dataclass(frozen=True)
class Cadence:
    """The bins of an observation. All attributes have shape (bin_count,).

    Attributes
    ----------
    time, time_lo, time_hi
        Each bin's time and edges, in seconds since the trigger. Quantities are converted.
    log_flux_err
        Each bin's one-sigma error in dex.
    """

    time: Floats
    time_lo: Floats
    time_hi: Floats
    log_flux_err: Floats

    def __post_init__(self) -> None:
        units = {"time": u.s, "time_lo": u.s, "time_hi": u.s, "log_flux_err": u.one}
        for name, unit in units.items():
            values = np.ravel(to_float_array(getattr(self, name), unit, name))
            object.__setattr__(self, name, values)
            if len(values) != len(self.time):
                raise InputError(
                    f"{name} must have {len(self.time)} values, as time has, got {len(values)}"
                )

    @classmethod
    def from_lightcurve(cls, curve: LightCurve) -> Self:
        """Copy the cadence of a light curve.

        Parameters
        ----------
        curve
            A real light curve. Its upper limits, BAT rows and reconstructed rows are ignored.

        Returns
        -------
        Cadence
            The bins and errors of its detections.
        """
        check_lightcurve(curve)
        afterglow = curve.select_afterglow()
        detections = afterglow.select(afterglow.detected)
        return cls(detections.time, detections.time_lo, detections.time_hi, detections.log_flux_err)


def simulate_swift_cadence(
    afterglow: Afterglow, rng: Seed, *, log_t_first: float, gaps: bool = True
) -> Cadence:
    """Simulate the bins of a Swift XRT light curve, each of which has a fixed number of counts.

    A bin has 20 counts, or more while the source is bright. The burst is visible for part of each
    orbit, and later orbits are observed less often.

    Parameters
    ----------
    afterglow
        The source, whose flux determines the count rate.
    rng
        A generator, an integer seed, or None for a random seed.
    log_t_first
        log10 of the time in seconds at which observation starts.
    gaps
        If False, the burst is observed continuously.

    Returns
    -------
    Cadence
        The bins, with Poisson errors. It is empty if the source is too faint to fill one.
    """
    check_type(afterglow, Afterglow, "afterglow")
    check_finite(log_t_first, "log_t_first")
    check_boolean(gaps, "gaps")
    edges, is_observed = _simulate_visibility(10**log_t_first, to_generator(rng))
    if not gaps:
        is_observed[:] = True

    midpoints = (edges[1:] + edges[:-1]) / 2
    count_rate = afterglow.compute_flux(np.log10(midpoints)) / _FLUENCE_PER_COUNT
    is_early = midpoints < _MIN_DURATION_OVER_TA * 10**afterglow.log_ta
    is_observed &= (count_rate > _MIN_COUNT_RATE) | is_early
    counts_per_bin = _MIN_COUNTS_PER_BIN * np.maximum(1, np.sqrt(count_rate))
    usable_rate = count_rate / (1 + count_rate / _PILE_UP_COUNT_RATE)
    bin_fractions = usable_rate * np.diff(edges) * is_observed / counts_per_bin

    # Divide each group of visits into a whole number of equally filled bins.
    group_index = _group_visits(is_observed, bin_fractions)
    group_bins = [np.zeros((3, 0))]
    for group in np.unique(group_index):
        intervals = np.flatnonzero((group_index == group) & is_observed)
        cumulative_bins = np.cumsum(bin_fractions[intervals])
        if len(intervals) == 0 or cumulative_bins[-1] < 1:
            continue
        cuts = np.linspace(0, cumulative_bins[-1], int(cumulative_bins[-1]) + 1)
        interval_edges = np.r_[edges[intervals[0]], edges[intervals + 1]]
        bin_edges = np.interp(cuts, np.r_[0, cumulative_bins], interval_edges)
        counts = np.interp(bin_edges[1:], midpoints, counts_per_bin) * cuts[1]
        group_bins.append(np.array([bin_edges[:-1], bin_edges[1:], 1 / (LN10 * np.sqrt(counts))]))
    time_lo, time_hi, log_flux_err = np.concatenate(group_bins, axis=1)
    return Cadence(np.sqrt(time_lo * time_hi), time_lo, time_hi, log_flux_err)


def _simulate_visibility(start_time: float, rng: np.random.Generator) -> tuple[Floats, Bools]:
    """Simulate Swift's schedule on a fine time grid.

    Returns the grid's edges in seconds, and whether each interval between them is observed.
    """
    window_duration = rng.uniform(*_VISIBILITY_RANGE_SECONDS)
    initial_phase = rng.uniform(0, _MAX_INITIAL_PHASE)
    orbits = np.arange(int(_CAMPAIGN_SECONDS / _ORBITAL_PERIOD_SECONDS))
    visit_probability = np.minimum(1, _CONSECUTIVE_ORBIT_COUNT / (orbits + 1))
    is_visited = rng.random(len(orbits)) < visit_probability
    window_starts = start_time - initial_phase * window_duration + _ORBITAL_PERIOD_SECONDS * orbits

    end_time = window_starts[-1]
    grid = np.geomspace(start_time, end_time, _GRID_POINT_COUNT)
    times = np.concatenate([grid, window_starts[1:], window_starts[:-1] + window_duration])
    edges = np.unique(times[times <= end_time])
    midpoints = (edges[1:] + edges[:-1]) / 2
    orbit, time_in_orbit = np.divmod(midpoints - window_starts[0], _ORBITAL_PERIOD_SECONDS)
    return edges, (time_in_orbit < window_duration) & is_visited[orbit.astype(int)]


def _group_visits(is_observed: Bools, bin_fractions: Floats) -> Ints:
    """Group consecutive visits until they fill at least one bin. No bin spans two groups.

    `bin_fractions` is the fraction of a bin that each grid interval fills. Returns the group index
    of each interval.
    """
    starts_visit = np.r_[False, is_observed[1:] & ~is_observed[:-1]]
    visit_index = np.cumsum(starts_visit)
    bins_per_visit = np.bincount(visit_index, bin_fractions)
    group_of_visit = np.zeros(len(bins_per_visit), int)
    group = 0
    accumulated_bins = 0.0
    for visit, filled_bins in enumerate(bins_per_visit):
        group_of_visit[visit] = group
        accumulated_bins += filled_bins
        if accumulated_bins >= 1:
            group += 1
            accumulated_bins = 0.0
    return np.asarray(group_of_visit[visit_index])
