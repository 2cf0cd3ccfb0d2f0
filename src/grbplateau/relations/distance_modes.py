"""A posterior of distance curves, compressed to a few parameters that all bursts share."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from grbplateau.distances import Distances, geometry
from grbplateau.distances.geometry import DEX_PER_MAG
from grbplateau.relations.likelihood import LogAreaShift
from grbplateau.utils.typing import Floats

_NODE_COUNT = 64
_MAX_MODE_COUNT = 8
_MAX_INDEPENDENT_RMS_DEX = 0.004
"""The modes that together contribute a smaller rms are treated as independent errors."""


@dataclass(frozen=True)
class DistanceModes:
    """The principal components of log10(4 pi dL^2 / cm2) at the bursts' redshifts.

    This is a `DistanceModel` whose parameters are the modes' standard normal amplitudes.

    Attributes
    ----------
    log_area
        The mean curve, shape (burst_count,).
    modes
        The shift from it for unit amplitude, shape (mode_count, burst_count).
    log_area_err
        The standard deviation in the omitted modes, shape (burst_count,).
    monitored_count
        The number of leading amplitudes whose convergence the sampler checks.
    """

    log_area: Floats
    modes: Floats
    log_area_err: Floats
    monitored_count: int = 0

    @classmethod
    def from_distances(cls, distances: Distances, redshift: Floats) -> Self:
        """Compute the principal components of a posterior of distance curves.

        Parameters
        ----------
        distances
            The posterior.
        redshift
            The bursts' redshifts, all within its range, shape (burst_count,).

        Returns
        -------
        DistanceModes
            With the modes in order of decreasing variance over these bursts.
        """
        nodes = geometry.make_redshift_grid(redshift.min(), redshift.max(), _NODE_COUNT)
        moduli = distances.distance_modulus(nodes).reshape(-1, _NODE_COUNT)
        # Subtracting the Hubble law leaves a curve that is smooth enough to interpolate.
        excess_moduli = moduli - geometry.compute_hubble_law_modulus(nodes)
        mean_excess = excess_moduli.mean(axis=0)
        deviations = DEX_PER_MAG * (excess_moduli - mean_excess) / np.sqrt(len(excess_moduli))
        _, singular_values, principal_axes = np.linalg.svd(deviations, full_matrices=False)
        covariance_root = singular_values[:, None] * principal_axes

        # Weight the nodes by the bursts that depend on them.
        interpolation = geometry.build_interpolation_matrix(nodes, redshift)
        metric = interpolation.T @ interpolation / len(interpolation)
        variances, rotation = np.linalg.eigh(covariance_root @ metric @ covariance_root.T)
        modes = (rotation.T @ covariance_root)[::-1] @ interpolation.T
        is_significant = np.cumsum(variances) > _MAX_INDEPENDENT_RMS_DEX**2
        mode_count = min(_MAX_MODE_COUNT, int(is_significant.sum()))

        mean_moduli = interpolation @ mean_excess + geometry.compute_hubble_law_modulus(redshift)
        return cls(
            log_area=geometry.log_area(mean_moduli),
            modes=modes[:mode_count],
            log_area_err=np.sqrt(np.sum(modes[mode_count:] ** 2, axis=0)),
        )

    @classmethod
    def from_log_area(cls, log_area: Floats) -> Self:
        """Represent distances that have no error.

        Parameters
        ----------
        log_area
            log10(4 pi dL^2 / cm2), shape (burst_count,).

        Returns
        -------
        DistanceModes
            With no modes, and so no parameters.
        """
        return cls(log_area, np.zeros((0, len(log_area))), np.zeros_like(log_area))

    @property
    def start(self) -> Floats:
        """The amplitudes of the mean curve."""
        return np.zeros(len(self.modes))

    @property
    def scale(self) -> Floats:
        """The amplitudes' prior standard deviations."""
        return np.ones(len(self.modes))

    def evaluate(self, points: Floats) -> tuple[Floats, LogAreaShift]:
        """Evaluate the prior and the distances.

        Parameters
        ----------
        points
            Amplitudes, shape (draw_count, mode_count).

        Returns
        -------
        log_prior : numpy.ndarray
            Up to a constant, shape (draw_count,).
        shift : LogAreaShift
            The change from `log_area`.
        """
        return -0.5 * np.sum(points**2, axis=1), LogAreaShift(points, self.modes)
