"""The distribution of the first predictor's true values, over which its errors are marginalized."""

from dataclasses import replace

import numpy as np

from grbplateau.relations.distance_modes import DistanceModes
from grbplateau.relations.joint_model import JointModel
from grbplateau.relations.likelihood import PredictorPopulation, RelationLikelihood
from grbplateau.stats.pcn_sampler import find_mode
from grbplateau.utils.typing import Floats

_LOG_SIGMA_BOUNDS = (-5, 2)
"""Bounds on the natural logarithm of the population's standard deviation."""
_MIN_VARIANCE = 1e-4
_MIN_INTRINSIC_VARIANCE_FRACTION = 0.25
"""At least this fraction of the measured variance is attributed to the population."""
_MIN_REGRESSOR_SIGMA = 0.05
_RIDGE_WEIGHT = 2
"""A weak penalty that keeps a small sample's corrected population near the uncorrected one."""


def fit_predictor_population(likelihood: RelationLikelihood) -> PredictorPopulation | None:
    """Fit a normal population whose mean is linear in the other predictors and log10(1 + z).

    It is fitted once, at the reference distances, so it carries no information on distance. A flux
    limit removes long plateaus; a preliminary fit of the relation corrects for that.

    Parameters
    ----------
    likelihood
        The likelihood without a population.

    Returns
    -------
    PredictorPopulation or None
        None for the published recipe, or if the first predictor depends on distance.
    """
    sample = likelihood.sample
    if likelihood.config.published or sample.relation.variables[1].area_power:
        return None
    predictor, *covariates = likelihood.predictors.values()
    centered_covariates = [values - values.mean() for values in covariates]
    design = np.array([np.ones(len(sample)), *centered_covariates]).T
    coefficients = np.linalg.lstsq(design, predictor)[0]
    measured_variance = np.var(predictor - design @ coefficients, ddof=len(coefficients))
    variance = max(
        measured_variance - np.mean(sample.error[1] ** 2),
        _MIN_INTRINSIC_VARIANCE_FRACTION * measured_variance,
        _MIN_VARIANCE,
    )
    population = PredictorPopulation(design @ coefficients, float(variance))
    if likelihood.config.flux_limit is None:
        return population
    start = np.r_[coefficients, 0.5 * np.log(variance)]
    return _correct_for_flux_limit(replace(likelihood, population=population), design, start)


def _correct_for_flux_limit(
    likelihood: RelationLikelihood, design: Floats, start: Floats
) -> PredictorPopulation:
    """Refit the population by maximum likelihood, conditional on each burst's detection.

    A point, such as `start`, holds the coefficients of `design` and then the log of the sigma.
    """
    model = JointModel(likelihood, DistanceModes.from_log_area(likelihood.log_area))
    parameters = model.unpack_points(model.find_mode()[None]).parameters
    residuals = likelihood.compute_residuals(parameters)
    slope_name, predictor = next(iter(likelihood.predictors.items()))
    error_variance = likelihood.sample.error[1] ** 2
    # The derivative of the margin over the flux limit with respect to the predictor.
    margin_slope = parameters[slope_name] - parameters.get("limit_slope", 0)

    def log_density(points: Floats) -> Floats:
        mean = points[:, :-1] @ design.T
        variance = _to_variance(points[:, -1:])
        total_variance = variance + error_variance
        log_densities = -0.5 * ((predictor - mean) ** 2 / total_variance + np.log(total_variance))
        marginal_residuals = replace(
            residuals,
            residual=residuals.residual - margin_slope * (mean - predictor),
            components=[
                component._replace(variance=component.variance + margin_slope**2 * variance)
                for component in residuals.components
            ],
        )
        log_densities -= np.log(marginal_residuals.compute_detection_probability())
        penalty = _RIDGE_WEIGHT * np.sum((points - start) ** 2, axis=1)
        return np.asarray(log_densities.sum(axis=1) - penalty)

    slope_scales = 1 / np.maximum(design[:, 1:].std(axis=0), _MIN_REGRESSOR_SIGMA)
    mode = find_mode(log_density, start, np.r_[1, slope_scales, 1] / np.sqrt(len(design)))
    return PredictorPopulation(design @ mode[:-1], float(_to_variance(mode[-1])))


def _to_variance(log_sigma: Floats) -> Floats:
    return np.asarray(np.exp(2 * np.clip(log_sigma, *_LOG_SIGMA_BOUNDS)))
