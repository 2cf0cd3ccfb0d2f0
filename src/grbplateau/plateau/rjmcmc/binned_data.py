"""A light curve averaged into a bounded number of bins, which bounds the cost of a fit."""

from typing import Annotated, Protocol

import numpy as np
from scipy.special import exprel

from grbplateau.core.lightcurve import LN10, LightCurve
from grbplateau.plateau.binning import MIN_BIN_START_FRACTION, assign_bins
from grbplateau.plateau.rjmcmc.records import Float32s, build_dtype, create_record
from grbplateau.plateau.rjmcmc.vector_math import LANE_COUNT
from grbplateau.utils.typing import Floats, Ints

MAX_BIN_COUNT = 80
"""The maximum number of bins of detections."""
MAX_LIMIT_COUNT = 8
RED_NOISE_CORRELATION_LENGTH_DEX = 0.3
"""The e-folding length of the red noise's correlation: about the span of one Swift orbit."""
VARIABILITY_CORRELATION_LENGTH_DEX = 0.06
"""The same for the rapid variability of flares and prompt emission: about half a flare's width."""

_PROMPT_HALVING_TIME_SECONDS = 400.0
"""The time at which the prompt variability has halved. Most steep decays have ended by then."""
_MIN_BIN_WIDTH_DEX = 0.03
"""A third of a typical flare's width. Closer points add little information to their mean."""
_WEIGHT_ERROR_FLOOR_DEX = 0.04
"""Added in quadrature to the errors in the weights, so that no precise point dominates its bin."""
_WIDE_BIN_DEX = 0.15
"""The model is averaged over wider exposures. Over a narrower one, the average is within 1.5% of
the central flux for any decay index up to 3."""
_HALF_WEIGHT_WIDTH_DEX = 0.6
"""The width at which `BinnedData.width_weight` is 1/2. The average flux over such an exposure can
be far from the central flux."""

_MAX_ROW_COUNT = MAX_BIN_COUNT + MAX_LIMIT_COUNT
NODE_CAPACITY = 3 * _MAX_ROW_COUNT + LANE_COUNT
"""The length of arrays over nodes: a centre and two edges for each bin, and the padding."""
NodeArray = Annotated[Float32s, np.dtype((np.float32, NODE_CAPACITY))]
"""A record field with one value for each node or bin."""


class BinnedData(Protocol):
    """A binned light curve. Arrays hold the detections, in time order, and then the upper limits.

    The model is evaluated at *nodes*: the time of each bin, then both edges of each wide bin.

    Attributes
    ----------
    detection_count, limit_count, wide_count, node_count
        The numbers of detected bins, upper limits, wide bins and nodes.
    log_t_first, log_t_last
        The log times of the first and last bins. Breaks and flares lie between them.
    median_log_flux
        The median log flux of the detected bins.
    log_t
        log10 of each node's time in seconds.
    log_flux
        Each bin's log flux minus `median_log_flux`.
    variance
        The measurement variance of `log_flux`, in dex^2.
    inverse_point_count
        The reciprocal of the effective number of points in each bin.
    detection_mask
        1 for detections; 0 for upper limits and padding.
    prompt_envelope
        The relative amplitude of the prompt variability, from `compute_prompt_envelope`.
    width_weight
        Decreases from 1 to 0 with the bin's width. Only `linear_parameters` uses it.
    red_noise_correlation, variability_correlation
        The correlation of each noise process between a detected bin and the next; 0 for the last.
    wide_indices
        The index of each wide bin.
    wide_time_over_duration
        Each wide bin's time divided by its duration.
    """

    detection_count: int
    limit_count: int
    wide_count: int
    node_count: int
    log_t_first: float
    log_t_last: float
    median_log_flux: float
    log_t: NodeArray
    log_flux: NodeArray
    variance: NodeArray
    inverse_point_count: NodeArray
    detection_mask: NodeArray
    prompt_envelope: NodeArray
    width_weight: NodeArray
    red_noise_correlation: NodeArray
    variability_correlation: NodeArray
    wide_indices: Annotated[Ints, np.dtype((np.int64, _MAX_ROW_COUNT))]
    wide_time_over_duration: Annotated[Float32s, np.dtype((np.float32, _MAX_ROW_COUNT))]


_BINNED_DATA_DTYPE = build_dtype(BinnedData)


def bin_lightcurve(curve: LightCurve) -> BinnedData:
    """Average neighbouring detections in log flux, and select the informative upper limits.

    Parameters
    ----------
    curve
        A light curve with detections at two or more times.

    Returns
    -------
    BinnedData
        At most `MAX_BIN_COUNT` detected bins and `MAX_LIMIT_COUNT` upper limits.
    """
    is_detection = ~curve.upper_limit
    detections = curve.select(is_detection)
    bin_index = assign_bins(detections.log_time, MAX_BIN_COUNT, _MIN_BIN_WIDTH_DEX)
    weights = 1 / (detections.log_flux_err**2 + _WEIGHT_ERROR_FLOOR_DEX**2)
    weights /= np.bincount(bin_index, weights)[bin_index]
    limit_indices = _select_limits(curve, detections)

    def average_in_bins(values: Floats) -> Floats:
        return np.asarray(np.bincount(bin_index, weights * values))

    def bin_edges(edges: Floats) -> Floats:
        geometric_means = 10 ** average_in_bins(np.log10(edges[is_detection]))
        return np.concatenate([geometric_means, edges[limit_indices]])

    detected_log_t = average_in_bins(detections.log_time)
    detected_log_flux = average_in_bins(detections.log_flux)
    detection_count = len(detected_log_t)
    log_t = np.concatenate([detected_log_t, curve.log_time[limit_indices]])
    log_flux = np.concatenate([detected_log_flux, curve.log_flux[limit_indices]])
    time_lo = bin_edges(np.maximum(curve.time_lo, MIN_BIN_START_FRACTION * curve.time))
    time_hi = bin_edges(curve.time_hi)

    bins: BinnedData = create_record(_BINNED_DATA_DTYPE)
    bins.detection_count = detection_count
    bins.limit_count = len(limit_indices)
    bins.log_t_first = log_t[0]
    bins.log_t_last = log_t.max()
    bins.median_log_flux = float(np.median(detected_log_flux))
    bins.log_flux[: len(log_flux)] = log_flux - bins.median_log_flux

    statistical_variance = np.bincount(bin_index, (weights * detections.log_flux_err) ** 2)
    exposure_error = _compute_exposure_error(log_t, time_lo, time_hi)[:detection_count]
    bins.variance[:detection_count] = statistical_variance + exposure_error**2
    bins.inverse_point_count[:detection_count] = np.bincount(bin_index, weights**2)
    bins.detection_mask[:detection_count] = 1
    bins.prompt_envelope[:detection_count] = compute_prompt_envelope(detected_log_t)

    gaps = np.diff(detected_log_t)
    bins.red_noise_correlation[: len(gaps)] = np.exp(-gaps / RED_NOISE_CORRELATION_LENGTH_DEX)
    bins.variability_correlation[: len(gaps)] = np.exp(-gaps / VARIABILITY_CORRELATION_LENGTH_DEX)
    _set_nodes(bins, log_t, time_lo, time_hi)
    return bins


def compute_prompt_envelope(log_t: Floats, amplitude: Floats | float = 1.0) -> Floats:
    """Compute the amplitude of the prompt variability, which decays as t^-2 after 400 s.

    Parameters
    ----------
    log_t
        log10 of the times in seconds.
    amplitude
        The amplitude at the trigger.

    Returns
    -------
    numpy.ndarray
        The amplitude at each time.
    """
    return np.asarray(amplitude / (1 + (10**log_t / _PROMPT_HALVING_TIME_SECONDS) ** 2))


def _select_limits(curve: LightCurve, detections: LightCurve) -> Ints:
    """Select the indices of the informative upper limits that are deepest in flux times time.

    A limit before the first detection may precede the afterglow's onset. One that is after and
    above the last detection would only extend the interval in which breaks are unconstrained.
    """
    is_after_onset = curve.time > detections.time[0]
    is_uninformative = (curve.time > detections.time[-1]) & (curve.flux > detections.flux[-1])
    indices = np.flatnonzero(curve.upper_limit & is_after_onset & ~is_uninformative)
    depth_order = np.argsort(curve.flux[indices] * curve.time[indices], kind="stable")
    return indices[depth_order[:MAX_LIMIT_COUNT]]


def _compute_exposure_error(log_t: Floats, time_lo: Floats, time_hi: Floats) -> Floats:
    """Compute the systematic error in dex of a wide bin whose exposure may be uneven.

    Swift gives a bin the mean arrival time of its photons. For a 1/t decay the reported flux is then
    the flux at that time, whatever the exposure. The error is the difference between that flux and
    the uniform average over the bin, which the likelihood assumes.
    """
    ln_width = np.log(time_hi / time_lo)
    error = log_t - np.log10(time_lo * exprel(ln_width))
    return np.where(ln_width > _WIDE_BIN_DEX * LN10, error, 0.0)


def _set_nodes(bins: BinnedData, log_t: Floats, time_lo: Floats, time_hi: Floats) -> None:
    """Set the nodes and the fields that describe the bins' widths."""
    width = np.log10(time_hi / time_lo)
    wide_indices = np.flatnonzero(width > _WIDE_BIN_DEX)
    wide_edges = np.column_stack([time_lo, time_hi])[wide_indices]
    nodes = np.concatenate([log_t, np.log10(wide_edges).ravel()])
    wide_count = len(wide_indices)

    bins.node_count = len(nodes)
    bins.log_t[:] = log_t[0]  # The model must be finite in the padding, which has zero weight.
    bins.log_t[: len(nodes)] = nodes
    bins.width_weight[: len(width)] = 1 / (1 + (width / _HALF_WEIGHT_WIDTH_DEX) ** 4)
    bins.wide_count = wide_count
    bins.wide_indices[:wide_count] = wide_indices
    wide_durations = (time_hi - time_lo)[wide_indices]
    bins.wide_time_over_duration[:wide_count] = 10 ** log_t[wide_indices] / wide_durations
