"""The joint posterior of a relation's parameters and of the parameters that set its distances."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from threadpoolctl import threadpool_limits

from grbplateau.relations.likelihood import LogAreaShift, RelationLikelihood, RelationParameters
from grbplateau.stats.pcn_sampler import PosteriorSamples, find_mode, sample_posterior
from grbplateau.utils.typing import Floats

EvolutionPrior = Callable[[Floats], Floats]
"""Maps distance parameters, shape (draw_count, distance_parameter_count), to the Efron-Petrosian k of
each variable and its error, broadcastable to shape (2, variable_count, draw_count)."""

_MAX_PRIOR_SIGMAS = 12
"""Beyond this distance from its prior's centre, a parameter could cause an overflow."""
# The flat priors of Table 4 of Aurpa, Habib and Rani, and a starting point inside them.
_PUBLISHED_MAX_C0 = 100
_PUBLISHED_MAX_COEFFICIENT = 5
_PUBLISHED_MAX_INITIAL_A = -0.05
_PUBLISHED_MIN_INITIAL_B = 0.02
_PUBLISHED_MIN_INITIAL_C0 = 1


class DistanceModel(Protocol):
    """Parameters that shift the bursts' distances. Each is unbounded and of about unit scale."""

    @property
    def start(self) -> Floats:
        """A starting point, shape (parameter_count,)."""

    @property
    def scale(self) -> Floats:
        """Rough posterior standard deviations, shape (parameter_count,)."""

    @property
    def monitored_count(self) -> int:
        """The number of leading parameters that must converge, and may enter nonlinearly."""

    def evaluate(self, points: Floats) -> tuple[Floats, LogAreaShift]:
        """Evaluate the prior and the distances.

        Parameters
        ----------
        points
            Shape (draw_count, parameter_count).

        Returns
        -------
        log_prior : numpy.ndarray
            Up to a constant, shape (draw_count,).
        shift : LogAreaShift
            The change from the reference distances.
        """


class JointDraws(NamedTuple):
    """Points of a `JointModel`, split into the relation's part and the distances' part.

    Attributes
    ----------
    parameters
        The relation's parameters by name, each of shape (draw_count,).
    distance_parameters, distance_log_prior
        The distance model's points and their log prior.
    shift, mean_shift
        The change of log area minus its mean over the sample; and that mean, shape (draw_count,).
    """

    parameters: dict[str, Floats]
    distance_parameters: Floats
    distance_log_prior: Floats
    shift: LogAreaShift
    mean_shift: Floats


@dataclass(frozen=True)
class JointModel:
    """A posterior whose points hold the likelihood's parameters, and then the distance model's.

    Attributes
    ----------
    likelihood, distance_model
        The two parts.
    evolution_prior
        For ``evolution="efron-petrosian"``, the estimates that replace the normal prior of ``k``.
    """

    likelihood: RelationLikelihood
    distance_model: DistanceModel
    evolution_prior: EvolutionPrior | None = None

    @cached_property
    def _prior_table(self) -> Floats:
        """Rows of the relation priors' centres, sigmas and posterior scales."""
        return np.transpose(list(self.likelihood.priors.values()))

    @cached_property
    def start(self) -> Floats:
        """A point near the mode, shape (parameter_count,)."""
        parameters = self.likelihood.estimate_initial_parameters()
        if self.likelihood.config.published:
            parameters = self._clip_to_published_prior(parameters)
        return np.asarray(np.r_[list(parameters.values()), self.distance_model.start])

    @property
    def scale(self) -> Floats:
        """Rough posterior standard deviations, shape (parameter_count,)."""
        _, _, posterior_scales = self._prior_table
        return np.asarray(np.r_[posterior_scales, self.distance_model.scale])

    def unpack_points(self, points: Floats) -> JointDraws:
        """Name the relation's parameters, and evaluate the distance model.

        Parameters
        ----------
        points
            Shape (draw_count, parameter_count).

        Returns
        -------
        JointDraws
            The arguments of the likelihood's methods.
        """
        names = self.likelihood.priors
        distance_parameters = points[:, len(names) :]
        log_prior, (amplitudes, basis) = self.distance_model.evaluate(distance_parameters)
        basis_means = basis.mean(axis=1)
        return JointDraws(
            parameters=dict(zip(names, points.T, strict=False)),
            distance_parameters=distance_parameters,
            distance_log_prior=log_prior,
            shift=LogAreaShift(amplitudes, basis - basis_means[:, None]),
            mean_shift=amplitudes @ basis_means,
        )

    def compute_coefficients(self, points: Floats) -> dict[str, Floats]:
        """Convert points to the relation's reported parameters.

        Parameters
        ----------
        points
            Shape (draw_count, parameter_count).

        Returns
        -------
        dict
            As from `RelationLikelihood.compute_coefficients`, each of shape (draw_count,).
        """
        draws = self.unpack_points(points)
        return self.likelihood.compute_coefficients(draws.parameters, draws.mean_shift)

    def log_likelihood(self, points: Floats) -> Floats:
        """Compute the bursts' log likelihood, without any prior or external probe.

        Parameters
        ----------
        points
            Shape (draw_count, parameter_count).

        Returns
        -------
        numpy.ndarray
            Shape (draw_count,).
        """
        draws = self.unpack_points(points)
        return self.likelihood.log_likelihood(draws.parameters, draws.shift)

    def log_posterior(self, points: Floats) -> Floats:
        """Compute the log posterior density, up to a constant.

        Parameters
        ----------
        points
            Shape (draw_count, parameter_count).

        Returns
        -------
        numpy.ndarray
            Shape (draw_count,); minus infinity outside the support.
        """
        centers, sigmas, _ = self._prior_table
        deviates = (points[:, : len(centers)] - centers) / sigmas
        is_supported = (np.abs(deviates) < _MAX_PRIOR_SIGMAS).all(axis=1)
        draws = self.unpack_points(np.where(is_supported[:, None], points, self.start))
        log_likelihood = self.likelihood.log_likelihood(draws.parameters, draws.shift)
        total = draws.distance_log_prior + log_likelihood + self._log_prior(draws, deviates)
        return np.where(is_supported & ~np.isnan(total), total, -np.inf)

    def find_mode(self) -> Floats:
        """Maximize the posterior density.

        Returns
        -------
        numpy.ndarray
            The mode nearest to `start`, shape (parameter_count,).
        """
        return find_mode(self.log_posterior, self.start, self.scale)

    def sample_posterior(self, rng: np.random.Generator, ess: int) -> PosteriorSamples:
        """Sample until the relation and the monitored distance parameters have converged.

        Parameters
        ----------
        rng
            The random generator.
        ess
            The target effective sample size.

        Returns
        -------
        PosteriorSamples
            The draws with their diagnostics.
        """
        names = list(self.likelihood.priors)
        level_index = names.index("level")
        coefficient_indices = [names.index("log_sigma_int"), *range(level_index, len(names))]
        distance_indices = range(len(names), len(names) + self.distance_model.monitored_count)
        # The matrices are small: BLAS threads gain nothing, and halve the speed on a busy machine.
        with threadpool_limits(1):
            return sample_posterior(
                self.log_posterior,
                self.start,
                self.scale,
                rng,
                ess=ess,
                monitored_indices=[*coefficient_indices, *distance_indices],
                nonlinear_indices=[*distance_indices, *range(level_index + 1)],
            )

    def _log_prior(self, draws: JointDraws, deviates: Floats) -> Floats:
        """Compute the relation's log prior. `deviates` are its parameters in prior sigmas."""
        terms = dict(zip(draws.parameters, -0.5 * deviates.T**2, strict=True))
        if self.evolution_prior is not None:
            values, errors = self.evolution_prior(draws.distance_parameters)
            terms["k"] = self._log_evolution_prior(draws.parameters, values, errors)
        if self.likelihood.config.published:
            return np.asarray(terms.get("k", 0.0) + self._log_published_prior(draws))
        return np.asarray(sum(terms.values()))

    def _log_published_prior(self, draws: JointDraws) -> Floats:
        """Compute the flat priors of Table 4, which fix the sign of the last slope."""
        coefficients = self.likelihood.compute_coefficients(draws.parameters, draws.mean_shift)
        is_supported = coefficients["b"] > 0 if "b" in coefficients else coefficients["a"] < 0
        is_supported &= (coefficients["c0"] > 0) & (coefficients["c0"] < _PUBLISHED_MAX_C0)
        for name in ("sigma_int", *self.likelihood.sample.relation.predictors):
            is_supported &= np.abs(coefficients[name]) < _PUBLISHED_MAX_COEFFICIENT
        log_jacobian = draws.parameters["log_sigma_int"]  # The prior is flat in sigma_int.
        return np.where(is_supported, log_jacobian, -np.inf)

    def _log_evolution_prior(
        self, parameters: RelationParameters, values: Floats, errors: Floats
    ) -> Floats:
        """Compute the prior of ``k``: the response's k, minus each slope times its predictor's k."""
        predictor_weights = [
            -parameters[name] for name in self.likelihood.sample.relation.predictors
        ]
        weights = np.array([np.ones_like(parameters["k"]), *predictor_weights])
        variance = np.sum((weights * errors) ** 2, axis=0)
        deviation = parameters["k"] - np.sum(weights * values, axis=0)
        return np.asarray(-0.5 * (deviation**2 / variance + np.log(variance)))

    def _clip_to_published_prior(self, parameters: dict[str, float]) -> dict[str, float]:
        """Move the initial slopes into the support of Table 4."""
        clipped = dict(parameters)
        clipped["a"] = min(clipped["a"], _PUBLISHED_MAX_INITIAL_A)
        if "b" in clipped:
            arrays = {name: np.array(value) for name, value in clipped.items()}
            c0 = self.likelihood.compute_coefficients(arrays)["c0"]
            mean_predictor = self.likelihood.predictors["b"].mean()
            max_b = clipped["b"] + (c0 - _PUBLISHED_MIN_INITIAL_C0) / mean_predictor
            clipped["b"] = float(np.clip(clipped["b"], _PUBLISHED_MIN_INITIAL_B, max_b))
        return clipped
