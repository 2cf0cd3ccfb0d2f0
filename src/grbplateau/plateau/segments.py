"""The afterglow's power-law segments, from the draws with the fewest breaks that the data allow."""

import numpy as np

from grbplateau.plateau.feature_extraction import DrawFeatures
from grbplateau.plateau.posterior import Posterior
from grbplateau.plateau.result import Segment
from grbplateau.stats.estimates import Estimate
from grbplateau.utils.typing import Bools

_MIN_EXTRA_BREAK_ODDS = 3
"""More breaks are listed only if they are this many times as probable. A draw may have any number
of unconstrained breaks, in a gap or between similar indices."""


def summarize_segments(
    posterior: Posterior, features: DrawFeatures, is_eligible: Bools
) -> tuple[Segment, ...]:
    """Choose the number of breaks, and summarize the draws that have that number.

    Parameters
    ----------
    posterior, features
        All draws, and the features measured in them.
    is_eligible
        The draws that agree with the fit on the presence of a plateau, shape (draws,).

    Returns
    -------
    tuple of Segment
        In order of time. Each has the role that over half of those draws give it, if any.
    """
    draw_counts = np.bincount(posterior.n_breaks[is_eligible])
    break_count = int(np.argmax(draw_counts >= draw_counts.max() / _MIN_EXTRA_BREAK_ODDS))
    is_selected = is_eligible & (posterior.n_breaks == break_count)
    draws = posterior.select(is_selected)
    columns = {
        "alpha": draws.index,
        "log_t_break": draws["break_log_t"],
        "log_f_break": draws.log_flux_at_breaks,
        "break_width": np.where(draws["break_w07"] > 0, np.nan, 10 ** draws["break_log_width"]),
    }
    role_fractions = {role: mask[is_selected].mean(axis=0) for role, mask in features.roles.items()}
    segments = []
    for i in range(break_count + 1):
        roles = [role for role, fractions in role_fractions.items() if fractions[i] > 0.5]
        # The last segment has no break, so its slice of a break column may be empty.
        estimates = {
            name: Estimate.from_draws(values[:, i : i + 1]) for name, values in columns.items()
        }
        segments.append(Segment(roles[0] if roles else "", estimates))
    return tuple(segments)
