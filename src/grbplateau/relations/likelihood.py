"""The density of each burst's observed response, conditional on its predictors and its redshift.

For the 3D relation that is log Fa given Ta and the peak flux, so the prompt trigger cannot bias it.
In a relation without the peak flux, the trigger causes a trend in redshift, a skewed scatter, and a
smaller scatter at high redshift; all three are fitted. Every predictor is centred on its mean.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from grbplateau.relations.likelihood_config import (
    TREND_POLYNOMIAL_RMS_DEX,
    LikelihoodConfig,
    NormalPrior,
)
from grbplateau.relations.residual_distribution import ResidualDistribution, build_mixture
from grbplateau.relations.sample import Sample
from grbplateau.utils.typing import Floats

RelationParameters = Mapping[str, Floats]
"""The parameters of `RelationLikelihood.priors` by name, each of shape (draw_count,)."""

_BLOCK_ELEMENT_COUNT = 2**13
"""The size of an array of which a dozen fit in the processor's cache."""
_MIN_BLOCK_BURSTS = 128
_RANK_TOLERANCE = 1e-6
_INITIAL_SCATTER_DEX = 0.5
"""The scatter that weights the data against the priors in the initial least-squares fit."""
_MIN_INITIAL_SCATTER_DEX = 0.02
_UNTRANSFORMED_PARAMETERS = (
    "k",
    *TREND_POLYNOMIAL_RMS_DEX,
    "skew",
    "scatter_slope",
    "limit",
    "limit_slope",
)


class LogAreaShift(NamedTuple):
    """Changes of each burst's log10(4 pi dL^2), factorized as ``amplitudes @ basis``.

    Attributes
    ----------
    amplitudes
        Shape (draw_count, basis_count).
    basis
        Shape (basis_count, burst_count).
    """

    amplitudes: Floats
    basis: Floats


class PredictorPopulation(NamedTuple):
    """The normal distribution of the first predictor's true values.

    Attributes
    ----------
    mean
        Shape (burst_count,).
    variance
        In dex^2.
    """

    mean: Floats
    variance: float


class _RegressionTerms(NamedTuple):
    """The arrays of the linear model that do not depend on its parameters.

    Attributes
    ----------
    response
        The rest-frame response, shifted to the mean of the observed response.
    regressors
        The column that each linear parameter multiplies, by parameter name.
    variance_terms
        Rows for each variable's variance, -2 times the covariance, and the distance's variance.
    """

    response: Floats
    regressors: dict[str, Floats]
    variance_terms: Floats


@dataclass(frozen=True, eq=False)
class RelationLikelihood:
    """The likelihood of a sample, vectorized over parameter draws.

    Attributes
    ----------
    sample, config
        The bursts, and the treatment of the flux limit, outliers and evolution.
    log_area, log_area_err
        Each burst's log10(4 pi dL^2 / cm2) at the reference distances, and its independent error.
        Other distances enter as shifts from these, whose mean the parameter ``level`` absorbs.
    population
        The distribution over which the first predictor's true value is marginalized (Kelly 2007).
        None gives Eq. 10 of Aurpa, Habib and Rani, which biases the slope towards zero.
    """

    sample: Sample
    config: LikelihoodConfig
    log_area: Floats
    log_area_err: Floats | float = 0.0
    population: PredictorPopulation | None = None

    @cached_property
    def priors(self) -> dict[str, NormalPrior]:
        """The prior of each parameter, in the order of a parameter vector."""
        return self.config.build_priors(self.sample)

    @cached_property
    def predictors(self) -> dict[str, Floats]:
        """Each predictor's rest-frame values by the name of its slope; log10(1 + z) under ``k``."""
        values = self.sample.to_rest_frame(self.log_area)[1:]
        predictors = dict(zip(self.sample.relation.predictors, values, strict=True))
        predictors["k"] = self.sample.log_dilation
        return predictors

    @cached_property
    def _trend_polynomials(self) -> dict[str, Floats]:
        """Polynomials in log10(1 + z) of unit rms, orthogonal to the constant and linear terms."""
        centered = self.sample.log_dilation - self.sample.log_dilation.mean()
        term_count = 2 + len(TREND_POLYNOMIAL_RMS_DEX)
        powers = np.vander(centered / centered.std(), term_count, increasing=True)
        basis, triangular_factor = np.linalg.qr(powers)
        diagonal = np.diag(triangular_factor)
        # A degree that too few distinct redshifts cannot determine gets a zero polynomial.
        signs = np.where(np.abs(diagonal) > _RANK_TOLERANCE, np.sign(diagonal), 0.0)
        polynomials = (basis * signs).T[2:] * np.sqrt(len(centered))
        return dict(zip(TREND_POLYNOMIAL_RMS_DEX, polynomials, strict=True))

    @cached_property
    def _terms(self) -> _RegressionTerms:
        sample = self.sample
        response = sample.to_rest_frame(self.log_area)[0]
        response = response - response.mean() + sample.observed[0].mean()
        columns = {name: values - values.mean() for name, values in self.predictors.items()}
        variances = sample.error**2
        covariance = sample.covariance
        if self.population is not None:
            # Condition the errors of the response and the first predictor on its measured value.
            first_slope = next(iter(self.predictors))
            total_variance = self.population.variance + variances[1]
            deviation = (self.predictors[first_slope] - self.population.mean) / total_variance
            response = response - covariance * deviation
            columns[first_slope] = columns[first_slope] - variances[1] * deviation
            variances[0] -= covariance**2 / total_variance
            variances[1] = variances[1] * self.population.variance / total_variance
            covariance = covariance * self.population.variance / total_variance
        columns["level"] = np.ones(len(sample))
        if self.config.evolution == "flexible":
            columns.update(self._trend_polynomials)
        distance_variance = np.broadcast_to(self.log_area_err**2, len(sample))
        return _RegressionTerms(
            response=response,
            regressors={name: column for name, column in columns.items() if name in self.priors},
            variance_terms=np.array([*variances, -2 * covariance, distance_variance]),
        )

    @cached_property
    def _design_matrix(self) -> Floats:
        """The regressors, shape (regressor_count, burst_count)."""
        return np.array(list(self._terms.regressors.values()))

    @cached_property
    def _limit_design_matrix(self) -> Floats:
        """The rows that 1, ``limit`` and ``limit_slope`` multiply to give the limit margin."""
        response, first_predictor = self.sample.observed[:2]
        return np.array(
            [response, -np.ones(len(response)), first_predictor.mean() - first_predictor]
        )

    def compute_residuals(
        self,
        parameters: RelationParameters,
        shift: LogAreaShift | None = None,
        rows: slice = slice(None),
    ) -> ResidualDistribution:
        """Compute the residuals and their distribution.

        Parameters
        ----------
        parameters
            Draws of the relation's parameters.
        shift
            The change from the reference distances. Its mean over the sample must be zero.
        rows
            The bursts to evaluate; by default, all.

        Returns
        -------
        ResidualDistribution
            Arrays of shape (draw_count, burst_count).
        """
        response, regressors, variance_terms = self._terms
        relation = self.sample.relation
        distance_coefficient = relation.compute_distance_coefficient(parameters)
        linear_parameters = np.transpose([parameters[name] for name in regressors])
        residual = response[rows] - linear_parameters @ self._design_matrix[:, rows]
        if shift is not None:
            residual += (distance_coefficient[:, None] * shift.amplitudes) @ shift.basis[:, rows]

        slopes = [parameters[name] for name in relation.predictors]
        ones = np.ones_like(parameters["level"])
        variance_weights = [ones, *np.square(slopes), slopes[0], distance_coefficient**2]
        measurement_variance = np.transpose(variance_weights) @ variance_terms[:, rows]

        log_sigma_int = parameters["log_sigma_int"][:, None]
        skew = None
        if "skew" in parameters:
            scatter_trend = np.outer(parameters["scatter_slope"], regressors["k"][rows])
            log_sigma_int = log_sigma_int + scatter_trend
            skew = np.tanh(parameters["skew"])[:, None]
        outlier_fraction = None
        if "logit_outliers" in parameters:
            outlier_fraction = expit(parameters["logit_outliers"])[:, None]

        limit_margin, limit_width = self._compute_limit_margin(parameters, rows)
        return ResidualDistribution(
            residual=residual,
            components=build_mixture(
                measurement_variance, np.exp(log_sigma_int), skew, outlier_fraction
            ),
            limit_margin=limit_margin,
            limit_width=limit_width,
        )

    def _compute_limit_margin(
        self, parameters: RelationParameters, rows: slice
    ) -> tuple[Floats | None, Floats | None]:
        """Compute the ``limit_margin`` and ``limit_width`` of a `ResidualDistribution`."""
        if "limit" in parameters:
            limit = parameters["limit"]
            weights = np.transpose([np.ones_like(limit), limit, parameters["limit_slope"]])
            width = np.exp(parameters["log_limit_width"])[:, None]
            return weights @ self._limit_design_matrix[:, rows], width
        if (log_limit := self.config.log_sharp_limit) is not None:
            return self.sample.observed[0, rows] - log_limit, None
        return None, None

    def log_likelihood(
        self, parameters: RelationParameters, shift: LogAreaShift | None = None
    ) -> Floats:
        """Compute the log likelihood of the whole sample.

        Parameters
        ----------
        parameters, shift
            As for `compute_residuals`.

        Returns
        -------
        numpy.ndarray
            Natural logarithms, shape (draw_count,).
        """
        total = np.zeros(len(parameters["level"]))
        block_size = max(_MIN_BLOCK_BURSTS, _BLOCK_ELEMENT_COUNT // len(total))
        for start in range(0, len(self.sample), block_size):
            residuals = self.compute_residuals(parameters, shift, slice(start, start + block_size))
            total += residuals.log_density().sum(axis=1)
        return total

    def compute_outlier_probability(
        self, parameters: RelationParameters, shift: LogAreaShift | None = None
    ) -> Floats:
        """Compute each burst's probability of belonging to the outliers' component.

        The flux limit applies to all components equally, so it cancels.

        Parameters
        ----------
        parameters, shift
            As for `compute_residuals`.

        Returns
        -------
        numpy.ndarray
            The mean over the draws, shape (burst_count,); zero if outliers are not fitted.
        """
        if "logit_outliers" not in parameters:
            return np.zeros(len(self.sample))
        residuals = self.compute_residuals(parameters, shift)
        densities = np.array(residuals.compute_component_densities())
        inlier_probability = densities[:-1].sum(axis=0) / (densities.sum(axis=0) + 1e-300)
        return np.asarray(1 - inlier_probability.mean(axis=0))

    def compute_coefficients(
        self, parameters: RelationParameters, mean_shift: Floats | float = 0.0
    ) -> dict[str, Floats]:
        """Convert the sampled parameters to the reported ones.

        Parameters
        ----------
        parameters
            Draws of the relation's parameters.
        mean_shift
            The sample's mean change of log area from the reference distances, for each draw.

        Returns
        -------
        dict
            Draws of the slopes, ``c0`` and ``sigma_int``; and then of the parameters of the
            evolution, the flux limit and the outliers, where those are fitted.
        """
        sample = self.sample
        rest_frame_offset = (sample.to_rest_frame(self.log_area)[0] - sample.observed[0]).mean()
        distance_offset = sample.relation.compute_distance_coefficient(parameters) * mean_shift
        centering_offset = sum(
            parameters[name] * values.mean()
            for name, values in self.predictors.items()
            if name in parameters
        )
        coefficients = {name: parameters[name] for name in sample.relation.predictors}
        coefficients["c0"] = (
            parameters["level"] + rest_frame_offset + distance_offset - centering_offset
        )
        coefficients["sigma_int"] = np.exp(parameters["log_sigma_int"])
        for name in _UNTRANSFORMED_PARAMETERS:
            if name in parameters:
                coefficients[name] = parameters[name]
        if "limit" in parameters:
            coefficients["limit_width"] = np.exp(parameters["log_limit_width"])
        if "logit_outliers" in parameters:
            coefficients["outlier_share"] = expit(parameters["logit_outliers"])
        return coefficients

    def compute_redshift_trend(self, parameters: RelationParameters) -> Floats:
        """Compute the term that evolution adds to each burst's response.

        Parameters
        ----------
        parameters
            Draws of the relation's parameters.

        Returns
        -------
        numpy.ndarray
            In dex, shape (draw_count, burst_count).
        """
        trend = np.zeros((len(parameters["level"]), len(self.sample)))
        for name, column in {"k": self.sample.log_dilation, **self._trend_polynomials}.items():
            if name in parameters:
                trend += np.outer(parameters[name], column)
        return trend

    def estimate_initial_parameters(self) -> dict[str, float]:
        """Estimate the linear parameters by ridge regression, with the priors as the penalty.

        Returns
        -------
        dict
            Every parameter by name. ``log_sigma_int`` is from the residuals, and the other
            nonlinear parameters are at the centres of their priors.
        """
        response, regressors, _ = self._terms
        design = self._design_matrix
        centers, sigmas, _ = np.transpose([self.priors[name] for name in regressors])
        penalty = np.diag((_INITIAL_SCATTER_DEX / sigmas) ** 2)
        solution = np.linalg.solve(
            design @ design.T + penalty, design @ response + penalty @ centers
        )
        scatter = max(float(np.std(response - solution @ design)), _MIN_INITIAL_SCATTER_DEX)
        parameters = {name: prior.center for name, prior in self.priors.items()}
        parameters.update(zip(regressors, solution.tolist(), strict=True))
        parameters["log_sigma_int"] = np.log(scatter)
        return parameters
