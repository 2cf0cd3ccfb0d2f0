"""The grouping of neighbouring points into bins, which bounds the cost of a long light curve."""

import numpy as np

from grbplateau.utils.typing import Floats, Ints

MIN_BIN_START_FRACTION = 0.02
"""An exposure that starts at the trigger is taken to start at this fraction of its time."""

_WIDTH_GROWTH_FACTOR = 1.1
_EDGE_TOLERANCE = 1e-6
"""In bin widths. A point on a bin's lower edge belongs to that bin despite rounding errors."""


def assign_bins(log_t: Floats, max_count: int, min_width: float) -> Ints:
    """Assign points to the non-empty bins of a grid that is uniform in log time.

    Parameters
    ----------
    log_t
        Sorted log10 times, shape (point_count,).
    max_count
        The maximum number of non-empty bins. The width grows until there are no more than this.
    min_width
        The initial width in dex. It is reduced if the points span fewer than `max_count` bins.

    Returns
    -------
    numpy.ndarray
        Each point's bin index, consecutive from 0, shape (point_count,).
    """
    span = float(np.ptp(log_t))
    width = min(min_width, span / max_count) if span > 0 else min_width
    while True:
        grid_index = np.floor((log_t - log_t[0]) / width + _EDGE_TOLERANCE)
        bin_index = np.r_[0, np.cumsum(np.diff(grid_index) > 0)]
        if bin_index[-1] < max_count:
            return np.asarray(bin_index)
        width *= _WIDTH_GROWTH_FACTOR
