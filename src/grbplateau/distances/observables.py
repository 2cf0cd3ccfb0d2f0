"""The quantities that probes measure: their predictions, and their conversion to distances.

The module name, and the names and fields of the concrete classes, are part of input digests.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, override

import numpy as np

from grbplateau.core import ranges
from grbplateau.distances import geometry
from grbplateau.utils.typing import Floats


class Expansion(NamedTuple):
    """The expansion histories of several cosmologies.

    Attributes
    ----------
    z
        Redshifts, shape (N,).
    rate
        H / H0, shape (cosmology_count, N).
    distance
        The transverse comoving distance in units of c / H0, in the same shape.
    """

    z: Floats
    rate: Floats
    distance: Floats


@dataclass(frozen=True)
class Observable(ABC):
    """A quantity that a probe measures.

    Attributes
    ----------
    nuisances
        The parameters that it adds to a cosmology. Probes that name the same one share it.
    free_offset
        Whether each probe's values are known only up to a constant, which is marginalized.
    """

    nuisances: ClassVar[tuple[str, ...]] = ()
    free_offset: ClassVar[bool] = False

    @abstractmethod
    def check_values(self, z: Floats, values: Floats) -> None:
        """Raise `InputError` for a value that is outside the range of every plausible cosmology.

        Parameters
        ----------
        z, values
            The redshifts and the measurements, shape (N,).
        """

    @abstractmethod
    def predict(self, expansion: Expansion, parameters: Mapping[str, Floats]) -> Floats:
        """Predict the measurements in several cosmologies.

        Parameters
        ----------
        expansion
            At the N redshifts of the measurements.
        parameters
            At least the `nuisances`, each of shape (cosmology_count,).

        Returns
        -------
        numpy.ndarray
            Shape (cosmology_count, N).
        """


@dataclass(frozen=True)
class SmoothObservable(Observable):
    """A smooth function of redshift, from which distances follow without a cosmological model.

    Attributes
    ----------
    name, unit
        Its variable's name and unit in files.
    label
        Its axis label in figures, which show it after subtracting `compute_baseline`.
    is_positive
        Whether a reconstructed curve must stay above zero.
    is_defined_at_zero
        Whether a reconstructed curve extends to z = 0.
    prior_sigma, published_prior_sigma
        The prior standard deviation of a network's weights: by default, and in the published recipe.
    """

    name: ClassVar[str]
    unit: ClassVar[str]
    label: ClassVar[str]
    is_positive: ClassVar[bool]
    is_defined_at_zero: ClassVar[bool]
    prior_sigma: ClassVar[float]
    published_prior_sigma: ClassVar[float]

    def compute_baseline(self, z: Floats) -> Floats:
        """Compute the baseline: the term that is common to all cosmologies.

        Parameters
        ----------
        z
            Redshifts, of any shape.

        Returns
        -------
        numpy.ndarray
            In `unit`, in the shape of `z`.
        """
        return np.zeros_like(z)

    @abstractmethod
    def compute_distance_modulus(self, grid: Floats, curves: Floats, z: Floats) -> Floats:
        """Convert curves of this observable to distance moduli.

        Parameters
        ----------
        grid
            Increasing redshifts.
        curves
            In `unit`, shape (..., len(grid)).
        z
            Positive redshifts within the grid.

        Returns
        -------
        numpy.ndarray
            In mag, shape (..., len(z)).
        """


class HubbleRate(SmoothObservable):
    """The Hubble parameter H(z)."""

    nuisances = ("h0",)
    name = "hubble"
    unit = "km / (Mpc s)"
    label = r"$H$ (km s$^{-1}$ Mpc$^{-1}$)"
    is_positive = True
    is_defined_at_zero = True
    prior_sigma = 5.0
    published_prior_sigma = 5.0

    @override
    def predict(self, expansion: Expansion, parameters: Mapping[str, Floats]) -> Floats:
        return parameters["h0"][:, None] * expansion.rate

    @override
    def check_values(self, z: Floats, values: Floats) -> None:
        ranges.HUBBLE_RATE.check(values, "H")

    @override
    def compute_distance_modulus(self, grid: Floats, curves: Floats, z: Floats) -> Floats:
        return geometry.compute_modulus_from_hubble(grid, curves, z)


class Modulus(SmoothObservable):
    """The distance modulus. After subtracting the Hubble law it is smooth, and of order one."""

    free_offset = True
    name = "distance_modulus"
    unit = "mag"
    label = r"distance modulus minus that of $cz/70$ (mag)"
    is_positive = False
    is_defined_at_zero = False
    prior_sigma = 1.0
    published_prior_sigma = 10.0

    @override
    def predict(self, expansion: Expansion, parameters: Mapping[str, Floats]) -> Floats:
        z = expansion.z
        return np.asarray(self.compute_baseline(z) + 5 * np.log10((1 + z) * expansion.distance / z))

    @override
    def check_values(self, z: Floats, values: Floats) -> None:
        ranges.MODULUS_OVER_HUBBLE_LAW.check(
            values - self.compute_baseline(z),
            "the distance modulus minus that of cz/70",
            "if these are apparent magnitudes of supernovae, add 19.3",
        )

    @override
    def compute_baseline(self, z: Floats) -> Floats:
        return geometry.compute_hubble_law_modulus(z)

    @override
    def compute_distance_modulus(self, grid: Floats, curves: Floats, z: Floats) -> Floats:
        interpolation = geometry.build_interpolation_matrix(grid, z)
        return (curves - self.compute_baseline(grid)) @ interpolation.T + self.compute_baseline(z)


@dataclass(frozen=True)
class Acoustic(Observable):
    """Baryon acoustic oscillations (BAO): distances in units of the sound horizon rd.

    Attributes
    ----------
    quantities
        For each row: ``DM`` (transverse), ``DH`` (radial) or ``DV`` (volume-averaged).
    """

    quantities: tuple[str, ...]
    nuisances = ("h_rd",)

    @override
    def check_values(self, z: Floats, values: Floats) -> None:
        ranges.ACOUSTIC_SCALE.check(values, "the distance over the sound horizon")

    @override
    def predict(self, expansion: Expansion, parameters: Mapping[str, Floats]) -> Floats:
        transverse = expansion.distance
        radial = 1 / expansion.rate
        volume_averaged = np.cbrt(expansion.z * transverse**2 * radial)
        distances = {"DM": transverse, "DH": radial, "DV": volume_averaged}
        columns = [distances[name][:, row] for row, name in enumerate(self.quantities)]
        h0_times_rd = 100 * parameters["h_rd"][:, None]
        return np.asarray(np.transpose(columns) * geometry.SPEED_OF_LIGHT_KM_S / h0_times_rd)


HUBBLE = HubbleRate()
MODULUS = Modulus()
SMOOTH_OBSERVABLES = {observable.name: observable for observable in (HUBBLE, MODULUS)}
