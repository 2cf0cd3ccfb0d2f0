"""The distribution of residuals about a relation, after selection by a flux limit.

Before selection it is a mixture of normal components: one or two for most bursts, and a wide one
for outliers. A burst is then detected with probability Phi((observed - limit) / width), which is a
step function for a sharp limit. The density and the moments are in closed form.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri, softmax

from grbplateau.utils.typing import Floats

OUTLIER_SCATTER_DEX = 1.3
"""The outliers' additional scatter. Low-luminosity and ultra-long bursts lie 1.5 to 3 dex off."""

_MIN_PROBABILITY = 1e-140
"""A floor that keeps ratios and logarithms finite. Its square is still representable."""
_LOG_SQRT_2PI = 0.5 * np.log(2 * np.pi)
_QUADRATURE_NODES = (np.arange(48) + 0.5) / 48
"""The midpoint rule on the unit interval."""
_NO_LIMIT_MARGIN_DEX = 1e3
_DERIVATIVE_STEP_DEX = 1e-4
_MIN_TAIL_PROBABILITY = 1e-6


class MixtureComponent(NamedTuple):
    """One normal component of the residuals' distribution before selection."""

    weight: Floats | float
    mean: Floats | float
    variance: Floats


class ResidualMoments(NamedTuple):
    """The moments of a detected burst's residual.

    Attributes
    ----------
    mean, variance
        In dex and dex^2.
    sensitivity
        The derivative of the mean detected response with respect to the predicted response. It is
        1 without a flux limit, and less near the limit.
    """

    mean: Floats
    variance: Floats
    sensitivity: Floats


def build_mixture(
    measurement_variance: Floats,
    sigma_int: Floats,
    skew: Floats | None,
    outlier_fraction: Floats | None,
) -> list[MixtureComponent]:
    """Build the residuals' distribution before selection.

    Parameters
    ----------
    measurement_variance
        The variance from measurement errors, in dex^2. All arguments broadcast to
        (draw_count, burst_count).
    sigma_int
        The intrinsic scatter, in dex.
    skew
        Between -1 and 1, or None for one normal component. The intrinsic distribution is then two
        normals of unequal width, at half a sigma either side of zero. Its standard deviation is
        still `sigma_int`, and its skewness is 9/8 of `skew`.
    outlier_fraction
        The weight of the outliers' component, or None to omit it.

    Returns
    -------
    list of MixtureComponent
        The outliers' component, if any, is the last.
    """
    inlier_weight = 1.0 if outlier_fraction is None else 1 - outlier_fraction
    total_variance = measurement_variance + sigma_int**2
    components = []
    if skew is None:
        components.append(MixtureComponent(inlier_weight, 0.0, total_variance))
    else:
        for sign in (-1, 1):
            variance = measurement_variance + 0.75 * (1 + sign * skew) * sigma_int**2
            components.append(MixtureComponent(inlier_weight / 2, sign * sigma_int / 2, variance))
    if outlier_fraction is not None:
        outlier_variance = total_variance + OUTLIER_SCATTER_DEX**2
        components.append(MixtureComponent(outlier_fraction, 0.0, outlier_variance))
    return components


@dataclass(frozen=True, eq=False, kw_only=True)
class ResidualDistribution:
    """Residuals with their distribution. Every array broadcasts to (draw_count, burst_count).

    Attributes
    ----------
    residual
        The response minus its prediction, in dex.
    components
        The distribution of `residual` before selection.
    limit_margin
        The observed response minus the flux limit, in dex; None if there is no limit.
    limit_width
        The width of a soft limit, in dex; None for a sharp limit or no limit.
    """

    residual: Floats
    components: list[MixtureComponent]
    limit_margin: Floats | None = None
    limit_width: Floats | None = None

    def compute_component_densities(self) -> list[Floats]:
        """Compute each component's weighted density at the residuals, before selection.

        Returns
        -------
        list of numpy.ndarray
            One array for each component, without the common factor 1 / sqrt(2 pi).
        """
        return [
            weight * np.exp(-0.5 * (self.residual - mean) ** 2 / variance) / np.sqrt(variance)
            for weight, mean, variance in self.components
        ]

    def compute_detection_probability(self) -> Floats:
        """Compute the probability that a burst with the same predictors passes the flux limit.

        Returns
        -------
        numpy.ndarray
            Always positive. The distribution must have a `limit_margin`.
        """
        assert self.limit_margin is not None
        predicted_margin = self.limit_margin - self.residual
        component_probabilities = (
            weight * ndtr((predicted_margin + mean) / self._compute_selection_sigma(variance))
            for weight, mean, variance in self.components
        )
        return np.asarray(sum(component_probabilities, _MIN_PROBABILITY))

    def log_density(self) -> Floats:
        """Compute the log density of each residual, conditional on the burst's detection.

        Returns
        -------
        numpy.ndarray
            Natural logarithms, shape (draw_count, burst_count).
        """
        if len(self.components) == 1 and self.limit_margin is None:  # This form cannot underflow.
            variance = self.components[0].variance
            chi_square = self.residual**2 / variance
            return np.asarray(-0.5 * (chi_square + np.log(variance)) - _LOG_SQRT_2PI)
        density = sum(self.compute_component_densities())
        if self.limit_margin is not None:
            density = density / self.compute_detection_probability()
            if self.limit_width is not None:
                density *= ndtr(self.limit_margin / self.limit_width)
        return np.asarray(np.log(density + _MIN_PROBABILITY**2) - _LOG_SQRT_2PI)

    def compute_moments(self) -> ResidualMoments:
        """Compute the moments of the residual of a detected burst.

        Returns
        -------
        ResidualMoments
            Arrays of shape (draw_count, burst_count).
        """
        mean, variance = self._compute_mean_and_variance()
        higher_prediction = replace(self, residual=self.residual - _DERIVATIVE_STEP_DEX)
        shifted_mean, _ = higher_prediction._compute_mean_and_variance()
        return ResidualMoments(mean, variance, 1 + (shifted_mean - mean) / _DERIVATIVE_STEP_DEX)

    def compute_normal_scores(self) -> Floats:
        """Compute quantile residuals: the normal deviate of each residual's cumulative probability.

        Returns
        -------
        numpy.ndarray
            Shape (draw_count, burst_count). They are standard normal if the model is correct.
        """
        survival = np.zeros(self.residual.shape)
        for weight, mean, variance in self.components:
            tail = ndtr((mean - self.residual) / np.sqrt(variance))
            if self.limit_margin is not None and self.limit_width is not None:
                # Average the detection probability over the part of the component that is brighter.
                tail_levels = np.multiply.outer(_QUADRATURE_NODES, tail + _MIN_PROBABILITY)
                brighter_residuals = mean - np.sqrt(variance) * ndtri(tail_levels)
                margins = self.limit_margin + brighter_residuals - self.residual
                tail = tail * ndtr(margins / self.limit_width).mean(axis=0)
            survival += weight * tail
        if self.limit_margin is not None:
            survival /= self.compute_detection_probability()
        survival = np.clip(survival, _MIN_TAIL_PROBABILITY, 1 - _MIN_TAIL_PROBABILITY)
        return np.asarray(-ndtri(survival))

    def _compute_selection_sigma(self, variance: Floats) -> Floats:
        """Add the width of a soft limit in quadrature to a component's standard deviation."""
        return np.sqrt(variance if self.limit_width is None else variance + self.limit_width**2)

    def _compute_mean_and_variance(self) -> tuple[Floats, Floats]:
        margin = _NO_LIMIT_MARGIN_DEX if self.limit_margin is None else self.limit_margin
        log_weights = []
        means = []
        second_moments = []
        for weight, mean, variance in self.components:
            sigma = self._compute_selection_sigma(variance)
            deviate = (margin - self.residual + mean) / sigma
            log_detection = log_ndtr(deviate)
            inverse_mills_ratio = np.exp(-0.5 * deviate**2 - _LOG_SQRT_2PI - log_detection)
            selected_mean = mean + variance / sigma * inverse_mills_ratio
            reduction = variance / sigma**2 * inverse_mills_ratio * (inverse_mills_ratio + deviate)
            log_weights.append(np.log(weight) + log_detection)
            means.append(selected_mean)
            second_moments.append(selected_mean**2 + variance * (1 - reduction))
        weights = softmax(log_weights, axis=0)
        mixture_mean = np.sum(weights * means, axis=0)
        return mixture_mean, np.sum(weights * second_moments, axis=0) - mixture_mean**2
