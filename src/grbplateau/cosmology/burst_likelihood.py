"""The bursts' likelihood, for any distances and any sampler."""

import reprlib
from collections.abc import Callable, Mapping

import numpy as np
from astropy import units as u
from numpy.typing import ArrayLike

from grbplateau.cosmology.joint_fit import choose_default_relation
from grbplateau.cosmology.models import CosmologyDistances
from grbplateau.distances import geometry
from grbplateau.errors import InputError
from grbplateau.io import CatalogSource, read_catalog
from grbplateau.relations import Cuts, Relation
from grbplateau.relations.declarations import choose_relation
from grbplateau.relations.distance_modes import DistanceModes
from grbplateau.relations.fitting import build_likelihood
from grbplateau.relations.joint_model import JointModel
from grbplateau.relations.likelihood import LogAreaShift
from grbplateau.relations.likelihood_config import EvolutionMode, LikelihoodConfig
from grbplateau.relations.sample import make_sample
from grbplateau.utils.option_types import FluxLimitOption
from grbplateau.utils.typing import Floats
from grbplateau.utils.units import to_float_array

DistanceFunction = Callable[[Floats], ArrayLike]
"""Maps an array of redshifts to luminosity distances, in Mpc or as a quantity."""
NuisanceValues = Mapping[str, float] | ArrayLike
"""Values by name, or in the order of `BurstLikelihood.names`."""


class BurstLikelihood:
    """The likelihood of `fit_cosmology`, as a function of distances and of nuisance parameters.

    A common factor in all distances does not change it, so the bursts do not constrain H0.

    Parameters
    ----------
    catalog, dim, relation, cuts, flux_limit, evolution, outliers
        As for `fit_cosmology`, except that `evolution` cannot be ``"efron-petrosian"``.

    Attributes
    ----------
    sample, redshift
        The selected bursts, and the redshifts at which distances are evaluated.
    names
        The names of the nuisance parameters.
    priors
        The mean and standard deviation of each one's normal prior, by name.
    start, steps
        Their most probable values at omega_m = 0.3, and rough posterior standard deviations: arrays
        in the order of `names`.
    """

    def __init__(
        self,
        catalog: CatalogSource,
        *,
        dim: int | None = None,
        relation: str | Relation | None = None,
        cuts: Cuts | None = None,
        flux_limit: FluxLimitOption = "soft",
        evolution: EvolutionMode | None = "flexible",
        outliers: bool = True,
    ) -> None:
        config = LikelihoodConfig.from_options(flux_limit, evolution, outliers)
        if config.evolution == "efron-petrosian":
            raise InputError(
                "evolution cannot be efron-petrosian here; that prior is available only in "
                "fit_relation and fit_cosmology"
            )
        bursts = read_catalog(catalog)
        relation = choose_relation(relation, dim) or choose_default_relation(bursts, cuts)
        config, sample = config.resolve_flux_limit(make_sample(bursts, relation, cuts))
        self.sample = sample.check_fittable()
        self.redshift = sample.redshift
        log_area = geometry.log_area(CosmologyDistances(self.redshift).compute_moduli({})[0])
        self._likelihood = build_likelihood(sample, config, log_area)
        self.priors = {
            name: (float(prior.center), float(prior.sigma))
            for name, prior in self._likelihood.priors.items()
        }
        self.names = tuple(self.priors)
        model = JointModel(self._likelihood, DistanceModes.from_log_area(log_area))
        self.start = model.find_mode()
        self.steps = model.scale

    def log_prior(self, parameters: NuisanceValues) -> float:
        """Compute the log prior of the nuisance parameters.

        Parameters
        ----------
        parameters
            Their values by name, or in the order of `names`.

        Returns
        -------
        float
            The natural logarithm, up to a constant.
        """
        centers, sigmas = np.transpose(list(self.priors.values()))
        return float(-0.5 * np.sum(((self._to_vector(parameters) - centers) / sigmas) ** 2))

    def log_likelihood(self, distance: DistanceFunction, parameters: NuisanceValues) -> float:
        """Compute the bursts' log likelihood.

        Parameters
        ----------
        distance
            Maps an array of redshifts to luminosity distances, in Mpc or as a quantity.
        parameters
            The nuisance parameters by name, or in the order of `names`.

        Returns
        -------
        float
            The natural logarithm; minus infinity if a distance is not positive and finite.
        """
        shift = self._compute_log_area_shift(distance)
        if not np.isfinite(shift).all():
            return -np.inf
        centered_shift = LogAreaShift(np.ones((1, 1)), (shift - shift.mean())[None])
        return float(self._likelihood.log_likelihood(self._to_draw(parameters), centered_shift)[0])

    def coefficients(
        self, distance: DistanceFunction, parameters: NuisanceValues
    ) -> dict[str, float]:
        """Convert the nuisance parameters to the relation's coefficients.

        Parameters
        ----------
        distance, parameters
            As for `log_likelihood`. ``c0`` depends on the distances.

        Returns
        -------
        dict
            ``a``, ``c0``, ``sigma_int`` and the other reported parameters, by name.
        """
        mean_shift = self._compute_log_area_shift(distance).mean()
        coefficients = self._likelihood.compute_coefficients(self._to_draw(parameters), mean_shift)
        return {name: float(values[0]) for name, values in coefficients.items()}

    def _to_vector(self, parameters: NuisanceValues) -> Floats:
        if isinstance(parameters, Mapping):
            parameters = [parameters[name] for name in self.names if name in parameters]
        try:
            vector = np.asarray(parameters, dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"parameters must be numbers, got {reprlib.repr(parameters)}"
            ) from error
        if vector.shape != (len(self.names),):
            raise InputError(
                f"parameters must have one value for each of {', '.join(self.names)}, "
                f"got shape {vector.shape}"
            )
        return vector

    def _to_draw(self, parameters: NuisanceValues) -> dict[str, Floats]:
        """Convert the values to `RelationParameters` that hold one draw."""
        return dict(zip(self.names, self._to_vector(parameters)[:, None], strict=True))

    def _compute_log_area_shift(self, distance: DistanceFunction) -> Floats:
        """Compute log10(4 pi dL^2) minus its reference value; NaN where dL is not positive."""
        if not callable(distance):
            raise InputError(
                "distance must be a function of redshift, such as Planck18.luminosity_distance, "
                f"got a {type(distance).__name__}"
            )
        distance_mpc = to_float_array(distance(self.redshift), u.Mpc, "the result of distance")
        if distance_mpc.shape not in (self.redshift.shape, ()):
            raise InputError(
                f"the result of distance must have shape {self.redshift.shape}, "
                f"got {distance_mpc.shape}"
            )
        moduli = geometry.convert_mpc_to_modulus(np.where(distance_mpc > 0, distance_mpc, np.nan))
        return geometry.log_area(moduli) - self._likelihood.log_area
