"""The published recipe's noise for added points, and its bands (Kaushal et al. 2026, Section 2.3)."""

import math

import numpy as np

from grbplateau.reconstruction.protocol import LogPoints, Model, Predictor, PublishedNoise
from grbplateau.reconstruction.scatter import ScatterPredictor
from grbplateau.utils.typing import Floats

_ERROR_SPREAD_FACTOR = 3.5


def draw_published_points(
    model: Model,
    predictor: Predictor,
    points: LogPoints,
    log_t: Floats,
    rng: np.random.Generator,
    draw_count: int = 1,
) -> tuple[Floats, Floats]:
    """Draw added points with the paper's noise.

    Parameters
    ----------
    model
        Selects the kind of noise.
    predictor
        The model, fitted to `points`.
    points
        The detections, whose errors the added points imitate.
    log_t
        log10 of the times of the added points in seconds, shape (T,).
    rng
        The source of randomness.
    draw_count
        The number of independent realizations.

    Returns
    -------
    log_flux, log_flux_err : numpy.ndarray
        The noisy log10 fluxes and their errors, each of shape (draw_count, T).
    """
    observed_errors = points.log_flux_err
    shape = (draw_count, len(log_t))
    if model.published_noise is PublishedNoise.ERROR_SPREAD:
        location, errors = _draw_normal_or_laplace(observed_errors, shape, rng)
        noise = _ERROR_SPREAD_FACTOR * (errors - location) * points.log_flux.std()
        return predictor.predict(log_t) + noise, np.abs(errors)
    errors = np.abs(rng.normal(observed_errors.mean(), observed_errors.std(), shape))
    if model.published_noise is PublishedNoise.PREDICTIVE:
        return predictor.draw(log_t, draw_count, rng), errors
    if model.published_noise is PublishedNoise.PREDICTIVE_WITH_ERRORS:
        log_flux = predictor.draw(log_t, draw_count, rng)
    else:
        log_flux = predictor.predict(log_t)
    return log_flux + errors * rng.normal(size=shape), errors


def compute_published_quantiles(
    model: Model,
    predictor: Predictor,
    points: LogPoints,
    log_t: Floats,
    levels: Floats,
    rng: np.random.Generator,
) -> Floats:
    """Compute the edges of the paper's bands, from simulated added points or the rms residual.

    Parameters
    ----------
    model, predictor, points, log_t, rng
        As for `draw_published_points`.
    levels
        Cumulative probabilities, shape (L,).

    Returns
    -------
    numpy.ndarray
        log10 of the flux, shape (L, T).
    """
    if not model.published_simulation_count:
        scatter_predictor = ScatterPredictor.from_residuals(predictor.predict, points)
        return scatter_predictor.compute_quantiles(log_t, levels, rng)
    simulated_log_flux, _ = draw_published_points(
        model, predictor, points, log_t, rng, model.published_simulation_count
    )
    return np.asarray(np.quantile(simulated_log_flux, levels, axis=0))


def _draw_normal_or_laplace(
    sample: Floats, shape: tuple[int, int], rng: np.random.Generator
) -> tuple[float, Floats]:
    """Fit both distributions to `sample`, and return the location and draws of the more likely."""
    median = float(np.median(sample))
    laplace_scale = np.abs(sample - median).mean()
    # The maximum log likelihood of each distribution is -N times its entropy.
    laplace_exp_entropy = 2 * math.e * laplace_scale
    normal_exp_entropy = math.sqrt(math.tau * math.e) * sample.std()
    if laplace_exp_entropy < normal_exp_entropy:
        return median, rng.laplace(median, laplace_scale, shape)
    return float(sample.mean()), rng.normal(sample.mean(), sample.std(), shape)
