"""A triangular transport map, under which a curved posterior is close to a standard normal."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr

from grbplateau.utils.typing import Floats

_KNOTS = np.array([-1e3, -2, -1, 0, 1, 2, 1e3])
"""The normal deviates at which a parameter's quantiles are matched."""
_RIDGE_PENALTY = 0.02
"""Shrinks the nonlinear terms toward zero, since they are fitted to few draws."""
_MAX_NONLINEAR_INPUT_SIGMAS = 3.5
"""Inputs to the quadratic and width terms are clipped here, so that neither diverges."""
_FISHER_SCORING_STEP_COUNT = 3
_MAX_SCALED_RESIDUAL = 6
"""Limits the influence of an outlier on the fitted width."""
_MIN_QUANTILE_STEP_FRACTION = 0.1
"""Of the range of the inner quantiles. It keeps the slopes of neighbouring pieces comparable."""


class _Conditional(NamedTuple):
    """The distribution of one parameter given the earlier ones.

    Attributes
    ----------
    mean_coefficients, log_width_coefficients
        Regression coefficients of the `_Regressors`.
    residual_quantiles
        The quantiles of the scaled residual at `_KNOTS`, which allow for skewness.
    """

    mean_coefficients: Floats
    log_width_coefficients: Floats
    residual_quantiles: Floats


class _Regressors:
    """The terms that predict the next parameter from the earlier ones, one row for each term.

    The first `nonlinear_count` parameters also enter the mean as pairwise products, and the width.
    """

    def __init__(self, parameter_count: int, nonlinear_count: int, sample_count: int) -> None:
        product_count = nonlinear_count * (nonlinear_count + 1) // 2
        self._mean_terms = np.ones((1 + parameter_count + product_count, sample_count))
        self._width_terms = np.ones((1 + nonlinear_count, sample_count))
        self._nonlinear_count = nonlinear_count
        self._added_count = 0
        self.is_quadratic = [False]
        """For each of the `mean_terms`. The first is the constant."""

    @property
    def mean_terms(self) -> Floats:
        """A constant, the parameters so far, and the products of the nonlinear ones."""
        return self._mean_terms[: len(self.is_quadratic)]

    @property
    def width_terms(self) -> Floats:
        """A constant, and the nonlinear parameters so far."""
        return self._width_terms[: 1 + self._added_count]

    def add_parameter(self, values: Floats) -> None:
        """Append the terms of one more parameter.

        Parameters
        ----------
        values
            Its standardized values, shape (sample_count,).
        """
        self._mean_terms[len(self.is_quadratic)] = values
        self.is_quadratic.append(False)
        self._added_count += 1
        count = self._added_count
        if count <= self._nonlinear_count:
            limit = _MAX_NONLINEAR_INPUT_SIGMAS
            self._width_terms[count] = np.clip(values, -limit, limit)
            products = self._width_terms[1 : count + 1] * self._width_terms[count]
            first_row = len(self.is_quadratic)
            self._mean_terms[first_row : first_row + count] = products
            self.is_quadratic.extend(True for _ in range(count))


@dataclass(frozen=True)
class TransportMap:
    """An invertible map between parameters and latent variables that are nearly standard normal.

    Each parameter's mean is linear in the earlier parameters and quadratic in the nonlinear ones,
    which also set its width. That captures the ridges and funnels of a flux-limited sample.

    Attributes
    ----------
    order
        The parameters' indices in the order of conditioning, with the nonlinear ones first.
    nonlinear_count
        The number of nonlinear parameters.
    center, scale
        The mean and standard deviation that standardize each parameter, in `order`.
    conditionals
        The conditional distribution of each parameter, in `order`.
    """

    order: list[int]
    nonlinear_count: int
    center: Floats
    scale: Floats
    conditionals: list[_Conditional]

    @classmethod
    def from_samples(cls, samples: Floats, nonlinear_indices: Sequence[int]) -> Self:
        """Fit a map to samples.

        Parameters
        ----------
        samples
            Shape (sample_count, parameter_count).
        nonlinear_indices
            The parameters that enter quadratically, and that set the widths of the others.

        Returns
        -------
        TransportMap
            Maps `samples` to approximately standard normal deviates.
        """
        sample_count, parameter_count = samples.shape
        linear_indices = [i for i in range(parameter_count) if i not in nonlinear_indices]
        order = [*nonlinear_indices, *linear_indices]
        center = samples[:, order].mean(axis=0)
        scale = samples[:, order].std(axis=0) + 1e-12
        regressors = _Regressors(len(order), len(nonlinear_indices), sample_count)
        conditionals = []
        for values in ((samples[:, order] - center) / scale).T:
            conditionals.append(_fit_conditional(values, regressors))
            regressors.add_parameter(values)
        return cls(order, len(nonlinear_indices), center, scale, conditionals)

    def to_parameters(self, latent: Floats) -> tuple[Floats, Floats]:
        """Map latent variables to parameters.

        Parameters
        ----------
        latent
            Shape (sample_count, parameter_count), with the columns in `order`.

        Returns
        -------
        points : numpy.ndarray
            The parameters in their original order, in the same shape.
        log_jacobian : numpy.ndarray
            The log determinant of the map, up to a constant. Shape (sample_count,).
        """
        regressors = _Regressors(len(self.order), self.nonlinear_count, len(latent))
        piece_indices = np.clip(np.searchsorted(_KNOTS, latent.T) - 1, 0, len(_KNOTS) - 2)
        quantiles = [conditional.residual_quantiles for conditional in self.conditionals]
        slopes = np.diff(quantiles) / np.diff(_KNOTS)
        log_jacobian = np.take_along_axis(np.log(slopes), piece_indices, axis=1).sum(axis=0)
        standardized = np.empty(piece_indices.shape)
        for index, conditional in enumerate(self.conditionals):
            mean = conditional.mean_coefficients @ regressors.mean_terms
            log_width = conditional.log_width_coefficients @ regressors.width_terms
            residual = np.interp(latent[:, index], _KNOTS, conditional.residual_quantiles)
            standardized[index] = mean + np.exp(log_width) * residual
            log_jacobian += log_width
            regressors.add_parameter(standardized[index])
        points = self.center + self.scale * standardized.T
        return points[:, np.argsort(self.order)], log_jacobian

    def to_latent(self, points: Floats) -> Floats:
        """Map parameters to latent variables, which inverts `to_parameters`.

        Parameters
        ----------
        points
            Shape (sample_count, parameter_count).

        Returns
        -------
        numpy.ndarray
            The latent variables in the same shape, with the columns in `order`.
        """
        regressors = _Regressors(len(self.order), self.nonlinear_count, len(points))
        standardized = (points[:, self.order] - self.center) / self.scale
        latent_columns = []
        for conditional, values in zip(self.conditionals, standardized.T, strict=True):
            mean = conditional.mean_coefficients @ regressors.mean_terms
            width = np.exp(conditional.log_width_coefficients @ regressors.width_terms)
            residual = (values - mean) / width
            latent_columns.append(np.interp(residual, conditional.residual_quantiles, _KNOTS))
            regressors.add_parameter(values)
        return np.transpose(latent_columns)


def _fit_conditional(values: Floats, regressors: _Regressors) -> _Conditional:
    """Fit the mean by ridge regression, then the width, and then the residual's quantiles."""
    design = regressors.mean_terms
    penalty = np.diag(np.where(regressors.is_quadratic, _RIDGE_PENALTY, 0.0) + 1e-9) * len(values)
    mean_coefficients = np.linalg.solve(design @ design.T + penalty, design @ values)
    residual = values - mean_coefficients @ design
    log_width_coefficients = _fit_log_width(residual, regressors.width_terms)
    width = np.exp(log_width_coefficients @ regressors.width_terms)
    return _Conditional(mean_coefficients, log_width_coefficients, _fit_quantiles(residual / width))


def _fit_log_width(residual: Floats, terms: Floats) -> Floats:
    """Fit the coefficients of the log of the mean absolute residual, by Fisher scoring."""
    coefficients = np.r_[np.log(np.abs(residual).mean() + 1e-9), np.zeros(len(terms) - 1)]
    information = terms @ terms.T + _RIDGE_PENALTY * len(residual) * np.eye(len(terms))
    for _ in range(_FISHER_SCORING_STEP_COUNT):
        scaled_residual = np.abs(residual) / np.exp(coefficients @ terms)
        score = np.minimum(scaled_residual, _MAX_SCALED_RESIDUAL) - 1
        coefficients += np.linalg.solve(information, terms @ score)
    return np.asarray(coefficients)


def _fit_quantiles(values: Floats) -> Floats:
    """Estimate strictly increasing quantiles at `_KNOTS`. The tails are extrapolated linearly."""
    inner_quantiles = np.sort(values)[(ndtr(_KNOTS[1:-1]) * len(values)).astype(int)]
    min_step = _MIN_QUANTILE_STEP_FRACTION * np.ptp(inner_quantiles) + 1e-9
    steps = np.maximum(np.diff(inner_quantiles), min_step)
    quantiles = np.r_[0, np.cumsum(np.r_[steps[0], steps, steps[-1]] * np.diff(_KNOTS))]
    median = inner_quantiles[len(inner_quantiles) // 2]
    return np.asarray(quantiles - quantiles[len(quantiles) // 2] + median)
