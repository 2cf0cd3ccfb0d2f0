"""The effect of the bursts on the posterior of the external probes.

The Monte Carlo error between two separate chains exceeds that effect. So the bursts' log likelihood,
marginalized over their parameters, is approximated by a quadratic fitted to its gradients at the
joint draws. Importance weights then remove it from those draws, so that the posteriors with and
without the bursts share their Monte Carlo error.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from grbplateau.cosmology.external_probes import ExternalProbes
from grbplateau.relations.joint_model import JointModel
from grbplateau.stats.pcn_sampler import PosteriorSamples
from grbplateau.utils.typing import Floats

_DRAW_COUNT = 3000
_DERIVATIVE_STEP = 1e-4
_MIN_EFFECTIVE_FRACTION = 0.5
"""With a smaller effective fraction of reweighted draws, the separate chain is more accurate."""


class BurstEffect(NamedTuple):
    """The change in one parameter's posterior when the bursts are added.

    Attributes
    ----------
    shift
        The change of its mean, in units of its standard deviation without the bursts.
    ratio
        Its standard deviation with the bursts, over that without them.
    """

    shift: float = np.nan
    ratio: float = np.nan


def estimate_burst_effects(
    model: JointModel,
    posterior: PosteriorSamples,
    external_probes: ExternalProbes,
    draws_without_bursts: Mapping[str, Floats],
) -> dict[str, BurstEffect]:
    """Estimate how much the bursts change each parameter of the external probes.

    Parameters
    ----------
    model, posterior
        The joint model of bursts and probes, and its draws.
    external_probes
        The probes of that model.
    draws_without_bursts
        A separate chain of the probes alone, which is used if the weights are too uneven.

    Returns
    -------
    dict
        Effects by parameter name.
    """
    points = posterior.thin(_DRAW_COUNT)
    first_column = len(model.likelihood.priors)
    columns = slice(first_column, first_column + len(external_probes.names))
    weights = _compute_importance_weights(model, points, columns)
    effective_count = 1 / np.sum(weights**2)
    effects = {}
    for name, draws in external_probes.to_parameters(points[:, first_column:]).items():
        if effective_count < _MIN_EFFECTIVE_FRACTION * len(weights):
            mean = float(draws_without_bursts[name].mean())
            sigma = float(draws_without_bursts[name].std())
        else:
            mean = float(weights @ draws)
            sigma = float(np.sqrt(np.cov(draws, aweights=weights, ddof=0)))
        effects[name] = BurstEffect(
            shift=float((draws.mean() - mean) / sigma), ratio=float(draws.std() / sigma)
        )
    return effects


def _compute_importance_weights(model: JointModel, points: Floats, columns: slice) -> Floats:
    """Compute normalized weights that remove the bursts' likelihood for the given `columns`."""
    log_likelihood = model.log_likelihood(points)
    steps = _DERIVATIVE_STEP * np.eye(points.shape[1])[columns]
    differences = [model.log_likelihood(points + step) - log_likelihood for step in steps]
    gradients = np.transpose(differences) / _DERIVATIVE_STEP
    offsets = points[:, columns] - points[:, columns].mean(axis=0)
    solution = np.linalg.lstsq(np.c_[np.ones(len(offsets)), offsets], gradients)[0]
    mean_gradient = solution[0]
    hessian = solution[1:]
    quadratic_term = 0.5 * np.sum(offsets @ hessian * offsets, axis=1)
    return np.asarray(softmax(-offsets @ mean_gradient - quadratic_term))
