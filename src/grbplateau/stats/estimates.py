"""A measured value with its credible intervals, as every result reports it."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr, ndtri

from grbplateau.utils.typing import Floats

Cell = str | float | int | bool
Row = dict[str, Cell]
"""One table row, by column name."""

INTERVAL_LEVELS = np.array([ndtr(-1), ndtr(1), 0.025, 0.975])
"""Cumulative probabilities at the bounds of the 68% interval, and then of the 95% interval."""
_MEDIAN_AND_INTERVAL_LEVELS = np.r_[0.5, INTERVAL_LEVELS]


class Estimate(NamedTuple):
    """A value with its error and its equal-tailed intervals. All are NaN if it is not measured.

    Attributes
    ----------
    value
        The posterior median.
    err
        Half the width of the 68% interval.
    lo68, hi68, lo95, hi95
        The bounds of the 68% and 95% intervals.
    """

    value: float = np.nan
    err: float = np.nan
    lo68: float = np.nan
    hi68: float = np.nan
    lo95: float = np.nan
    hi95: float = np.nan

    @classmethod
    def from_draws(cls, draws: Floats) -> Self:
        """Summarize posterior draws.

        Parameters
        ----------
        draws
            An array of any shape. NaN entries are ignored.

        Returns
        -------
        Estimate
            The median and intervals; all NaN if every draw is NaN.
        """
        sorted_draws = np.sort(draws[~np.isnan(draws)])
        if not len(sorted_draws):
            return cls()
        ranks = _MEDIAN_AND_INTERVAL_LEVELS * (len(sorted_draws) - 1)
        quantiles = np.interp(ranks, np.arange(len(sorted_draws)), sorted_draws)
        median, lo68, hi68, lo95, hi95 = quantiles.tolist()
        return cls(median, (hi68 - lo68) / 2, lo68, hi68, lo95, hi95)

    @classmethod
    def from_normal(cls, value: float, error: float) -> Self:
        """Summarize a normal distribution.

        Parameters
        ----------
        value, error
            Its mean and standard deviation.

        Returns
        -------
        Estimate
            Its mean and intervals.
        """
        bounds = value + error * ndtri(INTERVAL_LEVELS)
        return cls(float(value), float(error), *bounds.tolist())

    def add_normal(self, mean: float, sigma: float = 0.0) -> Self:
        """Add an independent, normally distributed term, such as a log conversion factor.

        The error is the sum in quadrature. Each bound moves in quadrature too, so an asymmetric
        interval stays asymmetric. The result is exact for a normal distribution, or if `sigma` is 0.

        Parameters
        ----------
        mean, sigma
            The term's mean and standard deviation.

        Returns
        -------
        Estimate
            The estimate of the sum.
        """
        deviates = ndtri(INTERVAL_LEVELS)
        bounds = np.array([self.lo68, self.hi68, self.lo95, self.hi95])
        offsets = np.hypot(bounds - self.value, sigma * deviates)
        error = float(np.hypot(self.err, sigma))
        if error > 0:
            offsets[:2] *= error / offsets[:2].mean()  # Keep err at half the 68% interval.
        value = float(self.value + mean)
        return type(self)(value, error, *(value + np.sign(deviates) * offsets).tolist())

    def to_columns(self, name: str) -> dict[str, float]:
        """Convert the estimate to table cells.

        Parameters
        ----------
        name
            The quantity's name.

        Returns
        -------
        dict
            The six values, under the names from `get_estimate_columns`.
        """
        return dict(zip(get_estimate_columns(name), self, strict=True))


def get_estimate_columns(name: str) -> list[str]:
    """List the table columns that hold one estimate.

    Parameters
    ----------
    name
        The quantity's name.

    Returns
    -------
    list of str
        ``NAME``, ``NAME_err``, ``NAME_lo68``, ``NAME_hi68``, ``NAME_lo95`` and ``NAME_hi95``.
    """
    return [name, *(f"{name}_{suffix}" for suffix in Estimate._fields[1:])]


def flatten_estimates(estimates: Mapping[str, Estimate]) -> Row:
    """Convert several estimates to the cells of one table row.

    Parameters
    ----------
    estimates
        Estimates by quantity name.

    Returns
    -------
    dict
        Six cells for each estimate, by column name.
    """
    row: Row = {}
    for name, estimate in estimates.items():
        row.update(estimate.to_columns(name))
    return row


def compute_quantiles(draws: Floats, *levels: float) -> Floats:
    """Compute quantiles without interpolation, which is much faster than `numpy.quantile`.

    Parameters
    ----------
    draws
        Shape (draw_count, ...).
    *levels
        Cumulative probabilities, each at least 0 and below 1.

    Returns
    -------
    numpy.ndarray
        Shape (len(levels), ...).
    """
    ranks = (np.array(levels) * len(draws)).astype(int)
    return np.asarray(np.sort(draws, axis=0)[ranks], float)


def format_estimates(estimates: Mapping[str, Estimate], digits: int = 3) -> str:
    """Format estimates for a message.

    Parameters
    ----------
    estimates
        Estimates by quantity name.
    digits
        The number of decimals.

    Returns
    -------
    str
        Text such as ``a = -1.17 ± 0.11, c0 = 51.20 ± 0.40``.
    """
    return ", ".join(
        f"{name} = {estimate.value:.{digits}f} ± {estimate.err:.{digits}f}"
        for name, estimate in estimates.items()
    )
