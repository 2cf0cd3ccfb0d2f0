"""The posterior of a cosmology given any number of probes other than bursts, including none."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from grbplateau.cosmology.models import MODELS, PRIORS, CosmologyDistances, CosmologyParameters
from grbplateau.distances import Probe
from grbplateau.utils.typing import Floats

# Rough posterior standard deviations, in the prior's normal deviates.
_SCALE_WITH_PROBES = 0.1
_SCALE_WITHOUT_PROBES = 0.7


class _ProbeLikelihood:
    """One probe's chi-square, compressed to ``|data - response @ prediction|^2``."""

    def __init__(self, probe: Probe) -> None:
        nodes, response, data = probe.compress(probe.values)
        if probe.observable.free_offset:  # Marginalize over the offset by projecting it out.
            offset_direction = response.sum(axis=1) / np.linalg.norm(response.sum(axis=1))
            response = response - np.outer(offset_direction, offset_direction @ response)
            data = data - offset_direction * (offset_direction @ data)
        self._observable = probe.observable
        self._node_distances = CosmologyDistances(nodes)
        self._response = response
        self._data = data

    def __call__(self, parameters: CosmologyParameters) -> Floats:
        """Compute the log likelihood, shape (draw_count,)."""
        expansion = self._node_distances.compute_expansion(parameters)
        prediction = self._observable.predict(expansion, parameters)
        return np.asarray(-0.5 * np.sum((self._data - prediction @ self._response.T) ** 2, axis=1))


@dataclass(frozen=True, eq=False)
class ExternalProbes:
    """A cosmological model with its priors and the likelihood of some probes.

    A point holds each of `names` as the standard normal deviate of its quantile in its flat prior.

    Attributes
    ----------
    model
        A key of `MODELS`.
    probes
        Statistically independent probes.
    """

    model: str
    probes: Sequence[Probe] = ()

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The model's parameters, and then the probes' nuisance parameters."""
        nuisance_names = [name for probe in self.probes for name in probe.observable.nuisances]
        return *MODELS[self.model], *dict.fromkeys(nuisance_names)

    @cached_property
    def _log_likelihoods(self) -> list[_ProbeLikelihood]:
        return [_ProbeLikelihood(probe) for probe in self.probes]

    @property
    def start(self) -> Floats:
        """The point of the reference cosmology, shape (len(names),)."""
        low, high, reference = np.transpose([PRIORS[name] for name in self.names])
        return np.asarray(ndtri((reference - low) / (high - low)))

    @property
    def scale(self) -> Floats:
        """Rough posterior standard deviations, shape (len(names),)."""
        scale = _SCALE_WITH_PROBES if self.probes else _SCALE_WITHOUT_PROBES
        return np.full(len(self.names), scale)

    def to_parameters(self, points: Floats) -> dict[str, Floats]:
        """Convert points to physical parameters.

        Parameters
        ----------
        points
            Shape (draw_count, column_count). Columns after the first ``len(names)`` are ignored.

        Returns
        -------
        dict
            Parameters by name, each of shape (draw_count,).
        """
        parameters = {}
        for name, quantile in zip(self.names, ndtr(points.T), strict=False):
            prior = PRIORS[name]
            parameters[name] = prior.low + (prior.high - prior.low) * quantile
        return parameters

    def log_posterior(self, points: Floats) -> Floats:
        """Compute the log prior plus the probes' log likelihoods, up to a constant.

        Parameters
        ----------
        points
            Shape (draw_count, column_count). Any further columns get a standard normal prior.

        Returns
        -------
        numpy.ndarray
            Shape (draw_count,); minus infinity where a probe's prediction is undefined.
        """
        parameters = self.to_parameters(points)
        total = -0.5 * np.sum(points**2, axis=1)
        for log_likelihood in self._log_likelihoods:
            total += log_likelihood(parameters)
        return np.where(np.isnan(total), -np.inf, total)
