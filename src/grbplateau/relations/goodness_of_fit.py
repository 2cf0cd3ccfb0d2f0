"""Tests of whether a fitted relation describes its sample."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from scipy import stats

from grbplateau.relations.likelihood import LogAreaShift, RelationLikelihood, RelationParameters
from grbplateau.utils.typing import Floats

_FALSE_POSITIVE_RATE = 0.001
"""The rate at which each test rejects a correct model."""
_MAX_KS_P_VALUE = 10 * _FALSE_POSITIVE_RATE
"""The distribution is fitted to the same residuals, which makes the KS test conservative."""
# A large enough sample rejects any model, so each test also requires a minimum effect size.
_MIN_CORRELATION = 0.15
_MIN_KS_STATISTIC = _MIN_CORRELATION / 2
_MAX_OUTLIER_FRACTION = 0.2
_MAX_TOLERATED_OUTLIER_COUNT = 5
"""A small sample may have this many outliers, even above `_MAX_OUTLIER_FRACTION`."""
_MAX_PRIOR_SIGMAS = 3.5
"""A parameter further from its prior's centre is compensating for a term that the model lacks."""
_MIN_COVARIATE_SIGMA = 1e-9


class PoorFitCause(Enum):
    """The goodness-of-fit test that a relation failed."""

    TOO_MANY_OUTLIERS = auto()
    REDSHIFT_TREND = auto()
    CURVATURE = auto()
    RESIDUAL_DISTRIBUTION = auto()
    PRIOR_EDGE = auto()


class PoorFit(NamedTuple):
    """A failed test, with a description for the ``reason`` column."""

    cause: PoorFitCause
    description: str


def detect_poor_fit(
    likelihood: RelationLikelihood, parameters: RelationParameters, shift: LogAreaShift
) -> PoorFit | None:
    """Run the goodness-of-fit tests, in the order of `PoorFitCause`.

    Parameters
    ----------
    likelihood
        The fitted likelihood.
    parameters, shift
        One central draw of the posterior.

    Returns
    -------
    PoorFit or None
        The first failure, or None if every test passes.
    """
    sample = likelihood.sample
    outlier_fraction = likelihood.compute_outlier_probability(parameters, shift).mean()
    outlier_count = outlier_fraction * len(sample)
    if outlier_fraction > _MAX_OUTLIER_FRACTION and outlier_count > _MAX_TOLERATED_OUTLIER_COUNT:
        return PoorFit(
            PoorFitCause.TOO_MANY_OUTLIERS, f"{outlier_fraction:.0%} of the bursts are outliers"
        )

    scores = likelihood.compute_residuals(parameters, shift).compute_normal_scores()[0]
    if _is_correlated(scores, sample.log_dilation):
        return PoorFit(PoorFitCause.REDSHIFT_TREND, "the residuals are correlated with redshift")

    for slope_name, values in likelihood.predictors.items():
        if _is_correlated(scores, _compute_quadratic_term(values)):
            name = "redshift" if slope_name == "k" else sample.relation.predictors[slope_name].name
            return PoorFit(
                PoorFitCause.CURVATURE, f"the residuals have a quadratic trend in {name}"
            )

    ks_test = stats.kstest(scores, "norm")
    if ks_test.pvalue < _MAX_KS_P_VALUE and ks_test.statistic > _MIN_KS_STATISTIC:
        return PoorFit(
            PoorFitCause.RESIDUAL_DISTRIBUTION,
            "the residuals do not follow the assumed distribution (Kolmogorov-Smirnov test); "
            "the sample may contain two populations",
        )

    for name, prior in likelihood.priors.items():
        deviation = abs(parameters[name][0] - prior.center)
        if name != "log_sigma_int" and deviation > _MAX_PRIOR_SIGMAS * prior.sigma:
            return PoorFit(
                PoorFitCause.PRIOR_EDGE,
                f"{name} is {deviation / prior.sigma:.1f} sigma from the mean of its prior",
            )
    return None


def _compute_quadratic_term(values: Floats) -> Floats:
    """Compute the part of ``values**2`` that is orthogonal to the constant and linear terms."""
    squares = (values - values.mean()) ** 2
    linear_fit = np.polynomial.Polynomial.fit(values, squares, 1)
    return np.asarray(squares - linear_fit(values))


def _is_correlated(scores: Floats, covariate: Floats) -> bool:
    """Test standard normal `scores` for a correlation that is both significant and large."""
    if covariate.std() < _MIN_COVARIATE_SIGMA:
        return False
    covariance = np.mean((scores - scores.mean()) * (covariate - covariate.mean()))
    critical_correlation = stats.norm.isf(_FALSE_POSITIVE_RATE / 2) / np.sqrt(len(scores))
    return bool(abs(covariance / covariate.std()) > max(_MIN_CORRELATION, critical_correlation))
