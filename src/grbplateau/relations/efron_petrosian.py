"""The Efron-Petrosian estimate of k in ``quantity ~ (1 + z)^k``, from a truncated sample."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from astropy.table import Table
from scipy.optimize import brentq

from grbplateau.core.rest_frame import log_time_dilation
from grbplateau.errors import InputError
from grbplateau.relations.likelihood_config import LikelihoodConfig
from grbplateau.relations.sample import Sample
from grbplateau.utils.typing import Floats

_MAX_ABS_K = 16.0
_MAX_K_STEP = 2.0
_K_TOLERANCE = 2e-3
_LIMIT_TOLERANCE_DEX = 1e-9
_MIN_BURST_COUNT = 4
_BLOCK_SIZE = 256
_CUT_FRACTIONS = (0, 0.05, 0.1, 0.2, 0.3, 0.4)


class EvolutionEstimate(NamedTuple):
    """The k at which tau = 0, and the bounds at which |tau| = 1. NaN where there is no such k."""

    k: float
    lo68: float
    hi68: float

    @property
    def err(self) -> float:
        """Half the width of the interval."""
        return (self.hi68 - self.lo68) / 2


@dataclass(frozen=True, eq=False)
class FixedEvolutionPrior:
    """An `EvolutionPrior` that does not depend on the distance parameters.

    Attributes
    ----------
    values_and_errors
        From `to_evolution_prior`, shape (2, variable_count).
    """

    values_and_errors: Floats

    def __call__(self, distance_parameters: Floats) -> Floats:
        return self.values_and_errors[..., None]


def compute_tau(log_value: Floats, log_limit: Floats, redshift: Floats) -> float:
    """Compute Kendall's tau between a quantity and redshift, under a lower limit on the quantity.

    Burst i's associated set holds the bursts whose value is at least i's, and whose limit is at
    most i's value. Its redshift is ranked within that set.

    Parameters
    ----------
    log_value, log_limit
        log10 of each burst's quantity and of its lower limit, shape (burst_count,).
    redshift
        Shape (burst_count,).

    Returns
    -------
    float
        Standard normal if the two are independent; negative if the quantity rises with redshift.
    """
    burst_count = len(redshift)
    order = np.argsort(log_value, kind="stable")
    sorted_values = log_value[order]
    sorted_limits = np.minimum(log_limit[order], sorted_values)
    # Comparing all pairs is nearly the whole cost, so compare ranks in the smallest integer type.
    rank_dtype = np.min_scalar_type(burst_count)
    value_rank = np.arange(burst_count, dtype=rank_dtype)
    first_above_limit = np.searchsorted(sorted_values, sorted_limits).astype(rank_dtype)
    first_equal_value = np.searchsorted(sorted_values, sorted_values).astype(rank_dtype)
    redshift_rank = np.unique(redshift[order], return_inverse=True)[1].astype(rank_dtype)
    has_ties = redshift_rank.max() < burst_count - 1

    rank_excess = 0.0
    variance = 0.0
    for start in range(0, burst_count, _BLOCK_SIZE):
        rows = slice(start, start + _BLOCK_SIZE)
        candidates = slice(first_equal_value[start], burst_count)
        is_member = first_above_limit[candidates] <= value_rank[rows, None]
        is_member &= value_rank[candidates] >= first_equal_value[rows, None]
        set_sizes = np.bitwise_count(np.packbits(is_member, axis=1)).sum(axis=1, dtype=float)
        row_ranks = redshift_rank[rows, None]
        lower_count = np.count_nonzero(is_member & (redshift_rank[candidates] < row_ranks))
        tie_count = len(set_sizes)  # Each burst ties with itself.
        if has_ties:
            tie_count = int(np.count_nonzero(is_member & (redshift_rank[candidates] == row_ranks)))
        rank_excess += lower_count + (tie_count - set_sizes.sum()) / 2
        variance += np.sum(set_sizes**2 - 1) / 12
    return float(rank_excess / np.sqrt(variance)) if variance else 0.0


def estimate_evolution(log_value: Floats, log_limit: Floats, redshift: Floats) -> EvolutionEstimate:
    """Find the k at which ``quantity / (1 + z)^k`` is independent of redshift.

    Parameters
    ----------
    log_value, log_limit
        log10 of each burst's quantity, and of the smallest detectable value at its redshift, shape
        (burst_count,). Bursts below their limit are ignored.
    redshift
        Shape (burst_count,).

    Returns
    -------
    EvolutionEstimate
        All NaN for fewer than 4 bursts.
    """
    is_above_limit = log_value >= log_limit - _LIMIT_TOLERANCE_DEX
    log_value = log_value[is_above_limit]
    log_limit = log_limit[is_above_limit]
    redshift = redshift[is_above_limit]
    log_dilation = log_time_dilation(redshift)

    @cache
    def compute_statistic(k: float) -> float:
        return -compute_tau(log_value - k * log_dilation, log_limit - k * log_dilation, redshift)

    k = np.nan
    if len(redshift) >= _MIN_BURST_COUNT:
        k = _find_crossing(compute_statistic, level=0.0, k=0.0, step=_MAX_K_STEP)
    if np.isnan(k):
        return EvolutionEstimate(np.nan, np.nan, np.nan)
    rough_error = 10 / np.sqrt(len(redshift))
    return EvolutionEstimate(
        k=k,
        lo68=_find_crossing(compute_statistic, level=1.0, k=k, step=rough_error),
        hi68=_find_crossing(compute_statistic, level=-1.0, k=k, step=rough_error),
    )


def _find_crossing(
    statistic: Callable[[float], float], *, level: float, k: float, step: float
) -> float:
    """Find where a decreasing `statistic` equals `level`, bracketing outwards from `k`; or NaN."""
    direction = 1 if statistic(k) > level else -1
    while abs(k) < _MAX_ABS_K:
        next_k = k + direction * step
        if (statistic(next_k) - level) * direction <= 0:
            return float(brentq(lambda k: statistic(k) - level, k, next_k, xtol=_K_TOLERANCE))
        k = next_k
        step = min(2 * step, _MAX_K_STEP)
    return np.nan


def compute_limits(
    sample: Sample, config: LikelihoodConfig | None = None, cut_fraction: float = 0.0
) -> Floats:
    """Compute the assumed lower limit on each observed variable.

    Parameters
    ----------
    sample
        The bursts.
    config
        If it has a sharp flux limit, that is the response's limit.
    cut_fraction
        The fraction of the sample that lies below every other limit.

    Returns
    -------
    numpy.ndarray
        log10 of the limits in the observer frame, shape (variable_count,).
    """
    limits = np.quantile(sample.observed, cut_fraction, axis=1)
    if config is not None and config.log_sharp_limit is not None:
        limits[0] = config.log_sharp_limit
    return np.asarray(limits)


def estimate_evolutions(
    sample: Sample, log_area: Floats, limits: Floats
) -> dict[str, EvolutionEstimate]:
    """Estimate the evolution of each of a relation's variables.

    Parameters
    ----------
    sample
        The bursts.
    log_area
        log10(4 pi dL^2 / cm2), shape (burst_count,).
    limits
        From `compute_limits`, shape (variable_count,).

    Returns
    -------
    dict
        Estimates by variable name, the response first.
    """
    rest_values = sample.to_rest_frame(log_area)
    rest_limits = rest_values - sample.observed + limits[:, None]
    return {
        variable.name: estimate_evolution(rest_values[index], rest_limits[index], sample.redshift)
        for index, variable in enumerate(sample.relation.variables)
    }


def to_evolution_prior(estimates: Mapping[str, EvolutionEstimate]) -> Floats:
    """Convert estimates to the parameters of normal priors.

    Parameters
    ----------
    estimates
        From `estimate_evolutions`. Each must be bounded on both sides.

    Returns
    -------
    numpy.ndarray
        The values and the errors of k, shape (2, variable_count).
    """
    for name, estimate in estimates.items():
        if not np.isfinite(estimate).all():
            raise InputError(
                f"the Efron-Petrosian test does not bound the evolution of {name} in this sample; "
                "choose another `evolution`"
            )
    return np.array([(estimate.k, estimate.err) for estimate in estimates.values()]).T


def build_evolution_table(sample: Sample, log_area: Floats) -> Table:
    """Tabulate each estimate against the assumed limit, which rises to cut 40% of the sample.

    Parameters
    ----------
    sample
        The bursts.
    log_area
        log10(4 pi dL^2 / cm2), shape (burst_count,).

    Returns
    -------
    astropy.table.Table
        One row for each variable and limit.
    """
    rows = []
    for cut_fraction in _CUT_FRACTIONS:
        limits = compute_limits(sample, cut_fraction=cut_fraction)
        estimates = estimate_evolutions(sample, log_area, limits)
        for limit, (name, estimate) in zip(limits, estimates.items(), strict=True):
            quantity = name.removeprefix("log_").replace("t_rest", "ta")
            rows.append((quantity, cut_fraction, limit, *estimate))
    return Table(rows=rows, names=("quantity", "share_cut", "log_limit", "k", "k_lo68", "k_hi68"))
