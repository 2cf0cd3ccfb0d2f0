"""Cosmological models, with distances for many parameter sets at once. Radiation is neglected."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from grbplateau.distances import geometry
from grbplateau.distances.observables import MODULUS, Expansion
from grbplateau.utils.typing import Floats


class FlatPrior(NamedTuple):
    """The bounds of a parameter's flat prior, and its value in the reference cosmology."""

    low: float
    high: float
    reference: float


PRIORS = {
    "omega_m": FlatPrior(0.0, 1.0, 0.3),
    "omega_k": FlatPrior(-0.5, 0.5, 0.0),
    "w": FlatPrior(-3.0, 0.0, -1.0),
    "w0": FlatPrior(-3.0, 1.0, -1.0),
    "wa": FlatPrior(-3.0, 2.0, 0.0),
    "h0": FlatPrior(40.0, 110.0, 70.0),
    "h_rd": FlatPrior(50.0, 150.0, 100.0),
}
MODELS = {
    "flat-lcdm": ("omega_m",),
    "curved-lcdm": ("omega_m", "omega_k"),
    "wcdm": ("omega_m", "w"),
    "w0wacdm": ("omega_m", "w0", "wa"),
}
"""The free parameters of each model."""

CosmologyParameters = Mapping[str, Floats]
"""Parameters by name, each of shape (draw_count,). An absent one takes its reference value."""

_INTEGRATION_NODE_COUNT = 100
_MIN_ANGLE = 1e-9
"""Keeps sin(angle) / angle defined for a flat cosmology."""
_MAX_HYPERBOLIC_ANGLE = 30
"""Prevents an overflow of sinh."""
_MAX_CIRCULAR_ANGLE = 4
"""Between pi and 2 pi, so that the sine stays negative beyond the antipode."""


@dataclass(frozen=True, eq=False)
class CosmologyDistances:
    """A calculator of distances at fixed redshifts.

    Attributes
    ----------
    redshift
        Shape (redshift_count,).
    """

    redshift: Floats

    @cached_property
    def _quadrature(self) -> tuple[Floats, Floats]:
        """Redshift nodes, and the matrix that integrates values there from 0 to each `redshift`."""
        nodes = np.expm1(np.linspace(0, np.log1p(self.redshift.max()), _INTEGRATION_NODE_COUNT))
        return nodes, geometry.build_integration_matrix(nodes, self.redshift).T

    def compute_expansion(self, parameters: CosmologyParameters) -> Expansion:
        """Compute the expansion rate and the transverse comoving distance.

        Parameters
        ----------
        parameters
            The cosmologies.

        Returns
        -------
        Expansion
            Arrays of shape (draw_count, redshift_count). The distance is NaN for an unphysical
            cosmology, and beyond the antipode of a closed one.
        """
        nodes, integration_matrix = self._quadrature
        comoving_distance = (1 / _compute_expansion_rate(parameters, nodes)) @ integration_matrix
        omega_k = _get_column(parameters, "omega_k")
        angle = np.maximum(np.sqrt(np.abs(omega_k)) * comoving_distance, _MIN_ANGLE)
        sine = np.where(
            omega_k > 0,
            np.sinh(np.minimum(angle, _MAX_HYPERBOLIC_ANGLE)),
            np.sin(np.minimum(angle, _MAX_CIRCULAR_ANGLE)),
        )
        transverse_distance = comoving_distance * np.where(sine > 0, sine, np.nan) / angle
        rate = _compute_expansion_rate(parameters, self.redshift)
        return Expansion(self.redshift, rate, transverse_distance)

    def compute_moduli(self, parameters: CosmologyParameters) -> Floats:
        """Compute distance moduli for H0 = 70 km/s/Mpc.

        Parameters
        ----------
        parameters
            The cosmologies. An empty mapping is the reference cosmology.

        Returns
        -------
        numpy.ndarray
            In mag, shape (draw_count, redshift_count).
        """
        return MODULUS.predict(self.compute_expansion(parameters), parameters)


def _get_column(parameters: CosmologyParameters, name: str) -> Floats:
    """Get a parameter's draws, or its reference value, with shape (draw_count, 1)."""
    return np.reshape(parameters.get(name, PRIORS[name].reference), (-1, 1))


def _compute_expansion_rate(parameters: CosmologyParameters, z: Floats) -> Floats:
    """Compute H / H0. It is NaN if H^2 <= 0, or if dark energy dominates early (w0 + wa > 0)."""
    omega_m = _get_column(parameters, "omega_m")
    omega_k = _get_column(parameters, "omega_k")
    w0 = _get_column(parameters, "w0" if "w0" in parameters else "w")
    wa = _get_column(parameters, "wa")
    dark_energy_growth = np.exp(3 * (1 + w0 + wa) * np.log1p(z) - 3 * wa * z / (1 + z))
    dark_energy = (1 - omega_m - omega_k) * dark_energy_growth
    rate_squared = omega_m * (1 + z) ** 3 + omega_k * (1 + z) ** 2 + dark_energy
    is_physical = (rate_squared > 0) & (w0 + wa <= 0)
    return np.asarray(np.sqrt(np.where(is_physical, rate_squared, np.nan)))
