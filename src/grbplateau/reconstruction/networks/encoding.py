"""Conversion of times to a network's inputs, and of its outputs to log fluxes."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from grbplateau.reconstruction.protocol import LogPoints
from grbplateau.utils.typing import Floats, Ints

Scaling = Literal["min-max", "z-score", "none"]


class Scaler(NamedTuple):
    """An affine normalization: ``scaled = (value - offset) / scale``."""

    offset: float
    scale: float


@dataclass(frozen=True)
class Encoding:
    """The inputs and targets of one burst's network.

    At a window of 1, the input is the scaled time alone. Otherwise it is a sequence with three
    channels: the neighbouring observations as (time relative to the query, flux, 0), and then the
    query as (time, 0, 1).

    Attributes
    ----------
    points
        The burst's detections.
    scaling
        The normalization of log time and log flux.
    window
        The length of an input sequence.
    """

    points: LogPoints
    scaling: Scaling
    window: int

    @property
    def flux_scaler(self) -> Scaler:
        """The normalization of log flux."""
        return self._fit_scaler(self.points.log_flux)

    @property
    def targets(self) -> Floats:
        """The scaled log fluxes, shape (N,)."""
        offset, scale = self.flux_scaler
        return (self.points.log_flux - offset) / scale

    def build_training_inputs(self) -> Floats:
        """Build the input for each observation, whose neighbours exclude the observation itself.

        Returns
        -------
        numpy.ndarray
            Shape (N, window, channels).
        """
        times = self._scale_times(self.points.log_t)
        if self.window == 1:
            return times[:, None, None]
        indices = np.arange(len(times))
        neighbor_indices = self._find_neighbors(indices, len(times) - 1)
        neighbor_indices[neighbor_indices >= indices[:, None]] += 1  # Skip the observation itself.
        return self._build_sequences(times, neighbor_indices)

    def build_inputs(self, log_t: Floats) -> Floats:
        """Build the inputs for a prediction.

        Parameters
        ----------
        log_t
            log10 of the times in seconds, shape (T,).

        Returns
        -------
        numpy.ndarray
            Shape (T, window, channels).
        """
        query_times = self._scale_times(log_t)
        if self.window == 1:
            return query_times[:, None, None]
        insertion_indices = np.searchsorted(self._scale_times(self.points.log_t), query_times)
        neighbor_indices = self._find_neighbors(insertion_indices, len(self.points))
        return self._build_sequences(query_times, neighbor_indices)

    def _fit_scaler(self, values: Floats) -> Scaler:
        """Fit the normalization. Constant values get a scale of 1."""
        if self.scaling == "none":
            return Scaler(0.0, 1.0)
        if self.scaling == "min-max":
            offset = values.min()
            scale = float(np.ptp(values))
        else:
            offset = values.mean()
            scale = values.std()
        return Scaler(offset, scale if scale > 0 else 1.0)

    def _scale_times(self, log_t: Floats) -> Floats:
        offset, scale = self._fit_scaler(self.points.log_t)
        return (log_t - offset) / scale

    def _find_neighbors(self, center_indices: Ints, candidate_count: int) -> Ints:
        """Find ``window - 1`` consecutive indices around each centre, padded with the last index."""
        neighbor_count = self.window - 1
        max_start = max(candidate_count - neighbor_count, 0)
        starts = np.clip(center_indices - (neighbor_count + 1) // 2, 0, max_start)
        indices = starts[:, None] + np.arange(neighbor_count)
        return np.asarray(np.minimum(indices, candidate_count - 1))

    def _build_sequences(self, query_times: Floats, neighbor_indices: Ints) -> Floats:
        observed_times = self._scale_times(self.points.log_t)
        sequences = np.zeros((len(query_times), self.window, 3))
        sequences[:, :-1, 0] = observed_times[neighbor_indices] - query_times[:, None]
        sequences[:, :-1, 1] = self.targets[neighbor_indices]
        sequences[:, -1, 0] = query_times
        sequences[:, -1, 2] = 1
        return sequences
