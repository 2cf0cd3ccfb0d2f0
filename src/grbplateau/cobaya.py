"""The bursts as a cobaya likelihood, ``grbplateau.cobaya.Bursts``. Needs the extra ``cobaya``."""

import reprlib
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from cobaya.likelihood import Likelihood

from grbplateau.cosmology import BurstLikelihood
from grbplateau.errors import InputError
from grbplateau.io import read_catalog
from grbplateau.relations import Cuts
from grbplateau.utils.typing import Floats
from grbplateau.utils.validation import check_choice

CobayaOptions = dict[str, Any]
"""A block of cobaya's input, as parsed from YAML."""

_PARAMETER_PREFIX = "grb_"
# The widths of the initial distribution and of the proposal are `steps` over these.
_REFERENCE_DIVISOR = 3
_PROPOSAL_DIVISOR = 2


class Bursts(Likelihood):  # type: ignore[misc]
    """`BurstLikelihood` for cobaya. It declares its nuisance parameters, prefixed by ``grb_``.

    Attributes
    ----------
    catalog, bursts
        The catalogue and any burst table, as for `read_catalog`.
    cuts
        A mapping of the keywords of `Cuts`.
    dim, relation, flux_limit, evolution, outliers
        As for `BurstLikelihood`.
    """

    # cobaya reads the options from the class. They are validated by the functions that use them.
    catalog: Any = "narendra"
    bursts: Any = None
    dim: Any = None
    relation: Any = None
    cuts: Any = None
    flux_limit: Any = "soft"
    evolution: Any = "flexible"
    outliers: Any = True

    @classmethod
    def get_modified_defaults(
        cls, defaults: CobayaOptions, input_options: CobayaOptions | None = None
    ) -> CobayaOptions:
        """Declare the nuisance parameters, whose names and priors depend on the options.

        Parameters
        ----------
        defaults, input_options
            The class's default options, and the user's.

        Returns
        -------
        dict
            The defaults, with a ``params`` block.
        """
        likelihood = _create_likelihood({**defaults, **(input_options or {})})
        parameters = {}
        for index, (name, (center, sigma)) in enumerate(likelihood.priors.items()):
            start = float(likelihood.start[index])
            step = float(likelihood.steps[index])
            parameters[_PARAMETER_PREFIX + name] = {
                "prior": {"dist": "norm", "loc": center, "scale": sigma},
                "ref": {"dist": "norm", "loc": start, "scale": step / _REFERENCE_DIVISOR},
                "proposal": step / _PROPOSAL_DIVISOR,
            }
        return {**defaults, "params": parameters}

    def initialize(self) -> None:
        """Read the catalogue, and build the likelihood."""
        self._likelihood = _create_likelihood(vars(self))

    def get_requirements(self) -> dict[str, dict[str, Floats]]:
        """Declare the quantities that the theory code must compute.

        Returns
        -------
        dict
            The angular diameter distance at the bursts' redshifts.
        """
        return {"angular_diameter_distance": {"z": self._likelihood.redshift}}

    def logp(self, **values: float) -> float:
        """Compute the log likelihood at the theory code's current distances.

        Parameters
        ----------
        **values
            The nuisance parameters, by their prefixed names.

        Returns
        -------
        float
            The natural logarithm. cobaya adds the priors.
        """
        parameters = [values[_PARAMETER_PREFIX + name] for name in self._likelihood.names]
        return self._likelihood.log_likelihood(self._compute_luminosity_distance, parameters)

    def _compute_luminosity_distance(self, redshift: Floats) -> Floats:
        angular_distance_mpc: Floats = self.provider.get_angular_diameter_distance(redshift)
        return (1 + redshift) ** 2 * angular_distance_mpc


def _create_likelihood(options: Mapping[str, Any]) -> BurstLikelihood:
    return BurstLikelihood(
        read_catalog(options["catalog"], bursts=options["bursts"]),
        dim=options["dim"],
        relation=options["relation"],
        cuts=_parse_cuts(options["cuts"]),
        flux_limit=options["flux_limit"],
        evolution=options["evolution"],
        outliers=options["outliers"],
    )


def _parse_cuts(cuts: object) -> Cuts | None:
    if cuts is None or isinstance(cuts, Cuts):
        return cuts
    if not isinstance(cuts, Mapping):
        raise InputError(
            f"cuts must be a mapping, such as {{z_min: 0.5}}, got {reprlib.repr(cuts)}"
        )
    for key in cuts:
        check_choice(key, [field.name for field in fields(Cuts)], "each key of cuts")
    return Cuts(**cuts)
