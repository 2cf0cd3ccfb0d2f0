"""The likelihood of the binned data, given the model's log flux.

The residuals r_i in log flux have the covariance::

    C_ij = (variance_i + scatter^2 / n_i) delta_ij
           + red_noise^2 exp(-|x_i - x_j| / RED_NOISE_CORRELATION_LENGTH_DEX)
           + v_i v_j exp(-|x_i - x_j| / VARIABILITY_CORRELATION_LENGTH_DEX)

    v_i = flare_error contrast_i / (1 + contrast_i) + prompt_variability prompt_envelope_i

where x is log10 t and n_i is the bin's effective number of points. The rapid variability v grows
with the flares' fraction of the flux, because real flares only roughly follow the assumed profile,
and is also present while the prompt emission lasts. The four amplitudes are the global parameters
``log_scatter``, ``log_wiggle`` (red noise), ``log_misfit`` (flare error) and ``log_flicker``
(prompt variability).

Factorizing C would take cubic time. In the approximation of Vecchia (1988), each residual is
instead conditioned only on the next one, which takes linear time and whitens the residuals::

    c_i = C_(i,i+1) / C_(i+1,i+1)
    sigma_i^2 = C_ii - c_i C_(i,i+1)
    w_i = (r_i - c_i r_(i+1)) / sigma_i

Each w_i is a standard normal variable, or with a small probability a Cauchy outlier, and the
likelihood is the product of ``p(w_i) / sigma_i``. Upper limits are censored measurements.
"""

import math
from typing import Protocol

import numpy as np
from numpy import float32

from grbplateau.core.lightcurve import LIMIT_SIGMAS
from grbplateau.plateau.rjmcmc.binned_data import BinnedData, NodeArray
from grbplateau.plateau.rjmcmc.compiler import compile_function, compile_inline
from grbplateau.plateau.rjmcmc.components import GLOBAL
from grbplateau.plateau.rjmcmc.records import Float32s
from grbplateau.plateau.rjmcmc.vector_math import dot, exp, exp10, log, log10, pad_length

OUTLIER_FRACTION = 0.01
"""The fraction of residuals that are outliers, so that one bad bin does not produce a break."""
OUTLIER_SCALE = 3.0
"""The scale of the outliers' Cauchy distribution, in units of sigma."""
INVALID_LIMIT_PROBABILITY = 1e-4
"""The probability that an upper limit is wrong, which is the floor of its likelihood."""

_NORMAL_COEFFICIENT = float32((1 - OUTLIER_FRACTION) / math.sqrt(2 * math.pi))
_CAUCHY_COEFFICIENT = float32(OUTLIER_FRACTION * OUTLIER_SCALE / math.pi)
_LN10 = float32(math.log(10))
_MAX_SERIES_ARGUMENT = float32(0.02)
"""Below this, (e^g - 1) / g loses precision and its Taylor series is used."""


class NoiseModel(Protocol):
    """The terms of the module's equations, for each detected bin.

    Attributes
    ----------
    variability
        v_i, in dex.
    variance
        C_ii, in dex^2.
    regression_coefficient
        c_i.
    inverse_sigma
        1 / sigma_i; 0 after the last detection.
    """

    variability: NodeArray
    variance: NodeArray
    regression_coefficient: NodeArray
    inverse_sigma: NodeArray


@compile_function
def update_noise_model(
    global_row: Float32s, bins: BinnedData, contrast: Float32s, noise: NoiseModel
) -> None:
    """Compute the coefficients that whiten the residuals.

    Parameters
    ----------
    global_row
        The global parameters, indexed by `GLOBAL`.
    bins
        The data.
    contrast
        The summed contrast of all flares in each bin.
    noise
        Receives the result.
    """
    scatter_variance = exp10(2 * global_row[GLOBAL.log_scatter])
    red_noise_variance = exp10(2 * global_row[GLOBAL.log_wiggle])
    flare_error = exp10(global_row[GLOBAL.log_misfit])
    prompt_variability = exp10(global_row[GLOBAL.log_flicker])
    size = pad_length(bins.detection_count)
    for i in range(size):
        variability = (
            flare_error * contrast[i] / (float32(1) + contrast[i])
            + prompt_variability * bins.prompt_envelope[i]
        )
        noise.variability[i] = variability
        noise.variance[i] = (
            bins.variance[i]
            + scatter_variance * bins.inverse_point_count[i]
            + red_noise_variance
            + variability * variability
        )
    for i in range(size):
        covariance = (
            bins.red_noise_correlation[i] * red_noise_variance
            + bins.variability_correlation[i] * noise.variability[i] * noise.variability[i + 1]
        )
        coefficient = covariance / noise.variance[i + 1]
        noise.regression_coefficient[i] = coefficient
        conditional_variance = noise.variance[i] - coefficient * covariance
        noise.inverse_sigma[i] = bins.detection_mask[i] / np.sqrt(conditional_variance)


@compile_inline
def whiten_values(
    values: Float32s,
    regression_coefficient: Float32s,
    inverse_sigma: Float32s,
    size: int,
    out: Float32s,
) -> None:
    """Apply the linear map that makes residuals independent, with unit variance.

    Parameters
    ----------
    values
        Residuals or a basis function, with at least ``size + 1`` entries.
    regression_coefficient, inverse_sigma
        As in `NoiseModel`.
    size
        The number of bins to transform.
    out
        Receives the whitened values.
    """
    for i in range(size):
        out[i] = (values[i] - regression_coefficient[i] * values[i + 1]) * inverse_sigma[i]


@compile_function
def log_likelihood(
    model: Float32s, bins: BinnedData, noise: NoiseModel, residuals: Float32s, terms: Float32s
) -> float:
    """Compute the log likelihood of the detections and the upper limits.

    Parameters
    ----------
    model
        The model's relative log flux at the nodes. `average_wide_bins` modifies it in place.
    bins
        The data.
    noise
        The result of `update_noise_model`.
    residuals, terms
        Scratch buffers.

    Returns
    -------
    float
        The natural logarithm of the likelihood.
    """
    average_wide_bins(model, bins)
    size = pad_length(bins.detection_count)
    for i in range(size):
        residuals[i] = bins.log_flux[i] - model[i]
    whiten_values(residuals, noise.regression_coefficient, noise.inverse_sigma, size, terms)
    for i in range(size):
        square = terms[i] * terms[i]
        density = _NORMAL_COEFFICIENT * exp(float32(-0.5) * square)
        density += _CAUCHY_COEFFICIENT / (float32(OUTLIER_SCALE**2) + square)
        terms[i] = log(density * noise.inverse_sigma[i])
    total = float(dot(terms, bins.detection_mask, size))

    # The probability of measuring less than the limit, with an error of limit / LIMIT_SIGMAS.
    for i in range(bins.detection_count, bins.detection_count + bins.limit_count):
        excess_sigmas = LIMIT_SIGMAS * (exp10(model[i] - bins.log_flux[i]) - 1)
        probability = INVALID_LIMIT_PROBABILITY + 0.5 * math.erfc(excess_sigmas / math.sqrt(2))
        total += float(log(probability))
    return float(total)


@compile_function
def average_wide_bins(model: Float32s, bins: BinnedData) -> None:
    """Replace the model's value in each wide bin by its time average over the bin.

    The flux is taken as a power law from the bin's time t to each edge. If ln t changes by s and
    ln(t F) by g on the way, the integral of F over that side is ``t F(t) |s| (e^g - 1) / g``.

    Parameters
    ----------
    model
        The log flux at the nodes, modified in place.
    bins
        The data.
    """
    for k in range(bins.wide_count):
        center = bins.wide_indices[k]
        first_edge = bins.detection_count + bins.limit_count + 2 * k
        integral = float32(0)
        for edge in range(first_edge, first_edge + 2):
            ln_time_ratio = _LN10 * (bins.log_t[edge] - bins.log_t[center])
            growth = ln_time_ratio + _LN10 * (model[edge] - model[center])
            if abs(growth) < _MAX_SERIES_ARGUMENT:
                mean_ratio = float32(1) + growth / float32(2)
            else:
                mean_ratio = (exp(growth) - float32(1)) / growth
            integral += abs(ln_time_ratio) * mean_ratio
        model[center] += log10(integral * bins.wide_time_over_duration[k])
