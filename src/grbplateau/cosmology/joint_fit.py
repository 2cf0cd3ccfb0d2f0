"""The joint fit of one relation and a cosmology, and the Hubble diagram that follows from it."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
from scipy.interpolate import RegularGridInterpolator

from grbplateau.core.catalog import Catalog
from grbplateau.cosmology.distance_model import CosmologyDistanceModel
from grbplateau.cosmology.external_probes import ExternalProbes
from grbplateau.cosmology.hubble_diagram import (
    HubbleDiagram,
    build_hubble_diagram,
    check_distance_dependence,
)
from grbplateau.cosmology.models import MODELS
from grbplateau.distances import Distances
from grbplateau.errors import GRBPlateauError, InputError
from grbplateau.relations import Cuts, Relation
from grbplateau.relations.declarations import DAINOTTI_2D, DAINOTTI_3D
from grbplateau.relations.efron_petrosian import (
    compute_limits,
    estimate_evolutions,
    to_evolution_prior,
)
from grbplateau.relations.fitting import build_likelihood
from grbplateau.relations.joint_model import JointModel
from grbplateau.relations.likelihood import RelationLikelihood
from grbplateau.relations.likelihood_config import LikelihoodConfig
from grbplateau.relations.sample import MIN_BURSTS, Sample, make_sample
from grbplateau.stats.pcn_sampler import PosteriorSamples
from grbplateau.utils.random import create_rng
from grbplateau.utils.typing import Floats

_DIAGRAM_ESS = 500
# The grid of cosmologies for the Efron-Petrosian estimates, in the prior's normal deviates.
_MAX_GRID_DEVIATE = 2.4
_GRID_SIZE_1D = 9
_GRID_SIZE_PER_AXIS = 5


def choose_default_relation(catalog: Catalog, cuts: Cuts | None) -> Relation:
    """Choose the Dainotti relation for a cosmology fit.

    Parameters
    ----------
    catalog, cuts
        The bursts and their selection.

    Returns
    -------
    Relation
        The 3D relation, which the trigger cannot bias, unless most bursts have no peak flux.
    """
    count_3d = len(make_sample(catalog, DAINOTTI_3D, cuts))
    count_2d = len(make_sample(catalog, DAINOTTI_2D, cuts))
    return DAINOTTI_3D if count_3d >= max(MIN_BURSTS, count_2d / 2) else DAINOTTI_2D


@dataclass(frozen=True, eq=False, kw_only=True)
class JointFit:
    """One relation fitted together with a cosmology. Each step is computed on first use.

    Attributes
    ----------
    catalog, relation, cuts, config
        The bursts, their relation, their selection and the likelihood's options.
    external_probes
        The cosmological model, with its prior and probes.
    calibrator
        Any distances that calibrate the relation.
    ess, seed
        The target effective sample size, and the run's seed.
    """

    catalog: Catalog
    relation: Relation
    cuts: Cuts | None
    config: LikelihoodConfig
    external_probes: ExternalProbes
    calibrator: Distances | None
    ess: int
    seed: int

    @cached_property
    def _resolved_config_and_sample(self) -> tuple[LikelihoodConfig, Sample]:
        return self.config.resolve_flux_limit(make_sample(self.catalog, self.relation, self.cuts))

    @cached_property
    def distance_model(self) -> CosmologyDistanceModel:
        """The selected bursts' distances as a function of the cosmology."""
        _, sample = self._resolved_config_and_sample
        sample.check_fittable()
        model = CosmologyDistanceModel(self.external_probes, sample.redshift, self.calibrator)
        calibrating_count = model.is_calibrating.sum()
        if self.calibrator is not None and not MIN_BURSTS <= calibrating_count < len(sample):
            raise InputError(
                f"the redshift range of {self.calibrator.probe} contains {calibrating_count} of "
                f"{len(sample)} bursts; `calibrate` needs at least {MIN_BURSTS} inside that range "
                "and 1 outside"
            )
        return model

    @cached_property
    def model(self) -> JointModel:
        """The joint posterior density."""
        config, sample = self._resolved_config_and_sample
        reference = self.distance_model.reference
        likelihood = build_likelihood(sample, config, reference.log_area, reference.log_area_err)
        evolution_prior = None
        if config.evolution == "efron-petrosian":
            evolution_prior = _InterpolatedEvolutionPrior(likelihood, self.distance_model)
        return JointModel(likelihood, self.distance_model, evolution_prior)

    @cached_property
    def posterior(self) -> PosteriorSamples:
        """Draws from `model`."""
        return self.model.sample_posterior(create_rng(self.seed, "cosmology"), self.ess)

    def compute_hubble_diagram(self) -> HubbleDiagram:
        """Compute the Hubble diagram.

        A calibrated diagram is an input to other fits, so it comes from a refit with no cosmology.

        Returns
        -------
        HubbleDiagram
            Of the bursts that did not calibrate the relation.
        """
        rows = ~self.distance_model.is_calibrating
        if self.calibrator is None:
            return build_hubble_diagram(self.model, self.posterior, rows)
        draws = self.model.unpack_points(self.posterior.points)
        check_distance_dependence(self.relation, draws.parameters)
        model = JointModel(self.model.likelihood, self.distance_model.build_cosmology_free_model())
        posterior = model.sample_posterior(create_rng(self.seed, "diagram"), _DIAGRAM_ESS)
        return build_hubble_diagram(model, posterior, rows)


@dataclass(frozen=True, eq=False)
class HubbleDiagramMaker:
    """A picklable callable that computes a fit's Hubble diagram once.

    Attributes
    ----------
    joint_fit
        The fit.
    fallback_relation
        A relation to fit instead, if `joint_fit` has no diagram.
    """

    joint_fit: JointFit
    fallback_relation: Relation | None = None

    def __call__(self) -> HubbleDiagram:
        if isinstance(self._outcome, GRBPlateauError):
            raise self._outcome
        return self._outcome

    @cached_property
    def _outcome(self) -> HubbleDiagram | GRBPlateauError:
        """The diagram or the error, since a failed attempt may cost a whole fit too."""
        try:
            return self._compute_diagram()
        except GRBPlateauError as error:
            return error

    def _compute_diagram(self) -> HubbleDiagram:
        try:
            return self.joint_fit.compute_hubble_diagram()
        except InputError:
            if self.fallback_relation is None:
                raise
        return replace(self.joint_fit, relation=self.fallback_relation).compute_hubble_diagram()


class _InterpolatedEvolutionPrior:
    """An `EvolutionPrior` that interpolates Efron-Petrosian estimates on a grid of cosmologies."""

    def __init__(
        self, likelihood: RelationLikelihood, distance_model: CosmologyDistanceModel
    ) -> None:
        axis_count = len(MODELS[distance_model.external_probes.model])
        axis_size = _GRID_SIZE_1D if axis_count == 1 else _GRID_SIZE_PER_AXIS
        axis = np.linspace(-_MAX_GRID_DEVIATE, _MAX_GRID_DEVIATE, axis_size)
        points = np.tile(distance_model.start, (axis_size**axis_count, 1))
        points[:, :axis_count] = list(product(axis, repeat=axis_count))
        _, shift = distance_model.evaluate(points)

        limits = compute_limits(likelihood.sample, likelihood.config)
        priors = [
            to_evolution_prior(estimate_evolutions(likelihood.sample, log_area, limits))
            for log_area in likelihood.log_area + shift.amplitudes @ shift.basis
        ]
        grid_shape = (axis_size,) * axis_count
        self._axis_count = axis_count
        self._interpolator = RegularGridInterpolator(
            [axis] * axis_count, np.reshape(priors, (*grid_shape, 2, -1)), bounds_error=False
        )

    def __call__(self, distance_parameters: Floats) -> Floats:
        deviates = distance_parameters[:, : self._axis_count]
        priors = self._interpolator(np.clip(deviates, -_MAX_GRID_DEVIATE, _MAX_GRID_DEVIATE))
        return np.asarray(np.moveaxis(priors, 0, -1))
