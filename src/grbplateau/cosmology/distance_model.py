"""A cosmology as the `DistanceModel` of a joint fit, with any external probes as its prior."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from grbplateau.core.rest_frame import log_time_dilation
from grbplateau.cosmology.external_probes import ExternalProbes
from grbplateau.cosmology.models import CosmologyDistances
from grbplateau.distances import Distances, geometry
from grbplateau.distances.geometry import DEX_PER_MAG
from grbplateau.relations.distance_modes import DistanceModes
from grbplateau.relations.likelihood import LogAreaShift
from grbplateau.utils.typing import Bools, Floats

_NODE_COUNT = 64
_MIN_ANCHOR_REDSHIFT = 0.05
"""The redshift at which a calibrator fixes the distance scale, and so H0, if its range allows."""
# Without a cosmology, the prior sigmas of the distant bursts' mean log area and of its rms tilt.
_FREE_OFFSET_SIGMA_DEX = 2.0
_FREE_TILT_SIGMA_DEX = 1.0
_REDSHIFT_PADDING = 1e-3
"""Keeps a range of redshift, or of log10(1 + z), from being zero."""


@dataclass(frozen=True, eq=False)
class CosmologyDistanceModel:
    """The bursts' distances as a function of cosmological parameters.

    A point holds a point of `external_probes`, and then the amplitudes of the calibrator's modes.

    Attributes
    ----------
    external_probes
        The cosmological model, with its prior and probes.
    redshift
        The bursts' redshifts, shape (burst_count,).
    calibrator
        If given, the bursts within its range take their distances from it, not from the cosmology.
    """

    external_probes: ExternalProbes
    redshift: Floats
    calibrator: Distances | None = None

    @cached_property
    def is_calibrating(self) -> Bools:
        """Which bursts calibrate the relation, shape (burst_count,)."""
        if self.calibrator is None:
            return np.zeros(len(self.redshift), dtype=bool)
        return self.calibrator.is_in_range(self.redshift)

    @cached_property
    def reference(self) -> DistanceModes:
        """The distances of the reference cosmology, or of the calibrator.

        Beyond a calibrator's range they are the reference cosmology's, scaled to agree with the
        calibrator at the anchor redshift.
        """
        redshift = np.r_[self._anchor_redshift, self.redshift]
        moduli = CosmologyDistances(redshift).compute_moduli({})[0]
        if self.calibrator is None:
            return DistanceModes.from_log_area(geometry.log_area(moduli[1:]))
        modes = DistanceModes.from_distances(
            self.calibrator, np.where(self.is_calibrating, self.redshift, self._anchor_redshift)
        )
        log_area_over_anchor = DEX_PER_MAG * (moduli[1:] - moduli[0])
        offsets = np.where(self.is_calibrating, 0.0, log_area_over_anchor)
        return replace(modes, log_area=modes.log_area + offsets)

    @property
    def monitored_count(self) -> int:
        """The number of cosmological and probe parameters."""
        return len(self.external_probes.names)

    @property
    def start(self) -> Floats:
        """The point of the `reference` distances."""
        return np.asarray(np.r_[self.external_probes.start, self.reference.start])

    @property
    def scale(self) -> Floats:
        """Rough posterior standard deviations."""
        return np.asarray(np.r_[self.external_probes.scale, self.reference.scale])

    def evaluate(self, points: Floats) -> tuple[Floats, LogAreaShift]:
        """Evaluate the prior, the external probes and the distances.

        Parameters
        ----------
        points
            Shape (draw_count, parameter_count).

        Returns
        -------
        log_prior : numpy.ndarray
            The log prior plus the probes' log likelihoods, shape (draw_count,).
        shift : LogAreaShift
            The change from the `reference` distances.
        """
        parameters = self.external_probes.to_parameters(points)
        modulus_shifts = self._node_distances.compute_moduli(parameters) - self._reference_moduli
        is_unphysical = np.isnan(modulus_shifts).any(axis=1)
        log_prior = np.where(is_unphysical, -np.inf, self.external_probes.log_posterior(points))
        amplitudes = np.c_[np.nan_to_num(modulus_shifts), points[:, self.monitored_count :]]
        return log_prior, LogAreaShift(amplitudes, self._basis)

    def build_cosmology_free_model(self) -> DistanceModes:
        """Replace the cosmology by a free offset and tilt of the distances beyond the calibrator.

        Returns
        -------
        DistanceModes
            Those two modes, and then the calibrator's.
        """
        is_beyond = ~self.is_calibrating
        log_dilation = log_time_dilation(self.redshift)
        distant_values = log_dilation[is_beyond]
        tilt = (log_dilation - distant_values.mean()) / (distant_values.std() + _REDSHIFT_PADDING)
        free_modes = [
            np.where(is_beyond, _FREE_OFFSET_SIGMA_DEX, 0.0),
            np.where(is_beyond, _FREE_TILT_SIGMA_DEX * tilt, 0.0),
        ]
        modes = np.vstack([free_modes, self.reference.modes])
        return replace(self.reference, modes=modes, monitored_count=len(free_modes))

    @cached_property
    def _anchor_redshift(self) -> float:
        if self.calibrator is None:
            return _MIN_ANCHOR_REDSHIFT
        return max(_MIN_ANCHOR_REDSHIFT, float(self.calibrator.grid[0]))

    @cached_property
    def _node_distances(self) -> CosmologyDistances:
        """The calculator at the anchor redshift, and then at nodes that span the bursts."""
        z_max = self.redshift.max() + _REDSHIFT_PADDING
        nodes = geometry.make_redshift_grid(self.redshift.min(), z_max, _NODE_COUNT)
        return CosmologyDistances(np.r_[self._anchor_redshift, nodes])

    @cached_property
    def _reference_moduli(self) -> Floats:
        return self._node_distances.compute_moduli({})

    @cached_property
    def _basis(self) -> Floats:
        """The bursts' shifts in log area: per mag at the anchor and each node, and per mode."""
        nodes = self._node_distances.redshift[1:]
        interpolation = geometry.build_interpolation_matrix(nodes, self.redshift).T
        anchor_row = np.full(len(self.redshift), 0.0 if self.calibrator is None else -1.0)
        cosmology_rows = DEX_PER_MAG * np.vstack([anchor_row, interpolation])
        cosmology_rows[:, self.is_calibrating] = 0.0
        return np.vstack([cosmology_rows, self.reference.modes])
