"""The values of ``shape`` in a posterior fit. Each is the same model under narrower priors."""

from dataclasses import dataclass, replace

import numpy as np

from grbplateau.core.lightcurve import LN10
from grbplateau.plateau.posterior import SHARP_BREAK_LOG_WIDTH
from grbplateau.plateau.rjmcmc import flux_evaluation
from grbplateau.plateau.rjmcmc.components import BREAK
from grbplateau.plateau.rjmcmc.priors import Priors, SplitNormal
from grbplateau.plateau.shapes import SMOOTH_BREAK_DELTA
from grbplateau.plateau.thresholds import MAX_PLATEAU_INDEX
from grbplateau.utils.typing import AnyFloats, Floats

_W07_SWITCH_PRIOR = SplitNormal(0, 1, 1)
"""A break has W07's profile if its ``w07`` is positive, so both profiles are equally probable."""
_RISE_PRIOR_OFFSET_DEX = 0.5
"""The prior of the rise time is centred this far before the first detection."""
_RISE_PRIOR_SIGMA_DEX = 0.7


@dataclass(frozen=True, kw_only=True)
class ShapeConstraint:
    """The parts of the afterglow model that a shape fixes.

    Attributes
    ----------
    break_log_width
        The log width of every break. If it is set, Ta, Fa and alpha are those of the best-fitting
        curve with one such break; otherwise they are those of the best-fitting W07 curve.
    has_flat_plateau
        Whether each shallow segment is flat and ends in a break with W07's profile.
    has_rise
        Whether the flux has W07's factor exp(-t_rise / t).
    """

    break_log_width: float | None = None
    has_flat_plateau: bool = False
    has_rise: bool = False

    def restrict_priors(self, priors: Priors, log_t_first: float) -> Priors:
        """Apply the constraint to the priors.

        Parameters
        ----------
        priors
            The priors of the unconstrained model.
        log_t_first
            log10 of the time of the first detection, in seconds.

        Returns
        -------
        Priors
            The priors of this shape.
        """
        if self.break_log_width is not None:
            fixed_width = SplitNormal(self.break_log_width)
            priors = priors.with_distribution("break", "log_width", fixed_width)
        if self.has_flat_plateau:
            priors = priors.with_distribution("break", "w07", _W07_SWITCH_PRIOR)
            priors = replace(priors, min_index=MAX_PLATEAU_INDEX)
        if self.has_rise:
            rise_prior = SplitNormal(
                log_t_first - _RISE_PRIOR_OFFSET_DEX, _RISE_PRIOR_SIGMA_DEX, _RISE_PRIOR_SIGMA_DEX
            )
            priors = priors.with_distribution("curve", "log_t_rise", rise_prior)
        return priors

    def fit_plateau_end(self, log_t: Floats, log_flux: AnyFloats) -> tuple[Floats, Floats, Floats]:
        """Fit this shape to each draw by least squares, to measure the end of its plateau.

        Parameters
        ----------
        log_t, log_flux
            The grid from `make_log_time_grid` and the log flux on it, shape (draws, points).

        Returns
        -------
        log_ta, log_fa, alpha : numpy.ndarray
            Each of shape (draws,).
        """
        break_row = np.zeros(len(BREAK))
        if self.break_log_width is None:
            break_row[BREAK.w07] = 1
        else:
            break_row[BREAK.log_width] = self.break_log_width
        log_tb, log_fb, index_before, index_after = flux_evaluation.fit_nearest_broken_curve(
            log_t, log_flux, break_row
        )
        if self.break_log_width is None:  # W07's asymptotes meet at Ta / e.
            return log_tb + 1 / LN10, log_fb - index_after / LN10, index_after
        smoothing_dex = (index_after - index_before) * 10**self.break_log_width * np.log(2)
        return log_tb, log_fb - smoothing_dex, index_after


SHAPE_CONSTRAINTS = {
    "free": ShapeConstraint(),
    "w07": ShapeConstraint(has_flat_plateau=True),
    "w07-rise": ShapeConstraint(has_flat_plateau=True, has_rise=True),
    "broken": ShapeConstraint(break_log_width=SHARP_BREAK_LOG_WIDTH),
    "smoothly-broken": ShapeConstraint(break_log_width=float(np.log10(SMOOTH_BREAK_DELTA / LN10))),
}
