"""The times at which points are added (Kaushal et al. 2026, Appendix B)."""

import numpy as np

from grbplateau.utils.typing import Floats

_MIN_GAP_DEX = 0.05
_MIN_WIDE_GAP_DEX = 0.1
_MIN_ADDED_COUNT = 20


def compute_added_count(observed_count: int) -> int:
    """Compute how many points to add to a light curve.

    Parameters
    ----------
    observed_count
        The number of detections.

    Returns
    -------
    int
        40, 30, 10 or 5% of up to 100, 250, 500 or more detections, and at least 20.
    """
    if observed_count > 500:
        fraction = 0.05
    elif observed_count > 250:
        fraction = 0.1
    elif observed_count > 100:
        fraction = 0.3
    else:
        fraction = 0.4
    return max(_MIN_ADDED_COUNT, int(fraction * observed_count))


def make_gap_grid(log_t: Floats) -> Floats:
    """Make a grid strictly inside the gaps, with points in proportion to each gap's width.

    Parameters
    ----------
    log_t
        Sorted log10 times of the detections, in seconds.

    Returns
    -------
    numpy.ndarray
        Sorted log10 times; empty if no gap is wider than 0.05 dex.
    """
    widths = np.diff(log_t)
    gap_indices = np.flatnonzero(widths > _MIN_GAP_DEX)
    if not len(gap_indices):
        return np.empty(0)
    # Apportion the points by the largest remainder method.
    added_count = compute_added_count(len(log_t))
    quotas = added_count * widths[gap_indices] / widths[gap_indices].sum()
    counts = quotas.astype(int)
    by_decreasing_remainder = np.argsort(counts - quotas, kind="stable")
    counts[by_decreasing_remainder[: added_count - counts.sum()]] += 1
    interiors = [
        np.linspace(log_t[index], log_t[index + 1], count + 2)[1:-1]
        for index, count in zip(gap_indices, counts, strict=True)
    ]
    return np.concatenate(interiors)


def make_uniform_grid(log_t: Floats) -> Floats:
    """Make an evenly spaced grid across the data, regardless of gaps.

    Parameters
    ----------
    log_t
        Sorted log10 times of the detections, in seconds.

    Returns
    -------
    numpy.ndarray
        As many log10 times as there are detections.
    """
    return np.linspace(log_t[0], log_t[-1], len(log_t))


def make_published_grid(log_t: Floats, extra_point_count: int = 0) -> Floats:
    """Make the grid behind the paper's tables, on which most points coincide with observed times.

    Parameters
    ----------
    log_t
        Sorted log10 times of the detections, in seconds.
    extra_point_count
        The number of extra points, edges included, in each gap of 0.1 dex or more.

    Returns
    -------
    numpy.ndarray
        Sorted log10 times, with duplicates.
    """
    segments = [log_t[:1]]
    points_per_dex = compute_added_count(len(log_t)) / (log_t[-1] - log_t[0])
    for index in np.flatnonzero(np.diff(log_t) > _MIN_GAP_DEX):
        start = log_t[index]
        end = log_t[index + 1]
        count = max(2, int(points_per_dex * (end - start)))
        segments.append(np.linspace(start, end, count)[1:])
        if end - start >= _MIN_WIDE_GAP_DEX:
            segments.append(np.linspace(start, end, extra_point_count))
    return np.sort(np.concatenate(segments))
