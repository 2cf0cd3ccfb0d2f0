"""The quartic smoothing spline (Kaushal et al. 2026, Section 2.5.3)."""

import warnings
from dataclasses import dataclass, replace
from typing import Self, override

import numpy as np
from scipy.interpolate import UnivariateSpline

from grbplateau.reconstruction.protocol import LogPoints, PerBurstModel, Predictor, PublishedNoise
from grbplateau.reconstruction.scatter import ScatterPredictor
from grbplateau.utils.typing import Floats

_DEGREE = 4
_MIN_SMOOTHING = 1e-3
_MAX_OVERSHOOT_DEX = 0.5
"""The smoothing is increased while the spline is this far from the linear interpolation."""
_SMOOTHING_GROWTH_FACTOR = 1.3
_TEST_FRACTIONS = (0.25, 0.5, 0.75)
"""The positions between each pair of points at which the overshoot is measured."""


@dataclass(frozen=True, kw_only=True)
class QuarticSpline(PerBurstModel):
    """A smoothing spline of degree 4, fitted by FITPACK.

    Attributes
    ----------
    weighted
        Measure residuals in units of the errors. As published they are in units of the standard
        deviation of the log fluxes, so the spline needs no interior knot and is one quartic.
    smoothing
        The upper bound on the mean squared residual.
    """

    weighted: bool = True
    smoothing: float = 1.0

    search_space = {"smoothing": (1.0, 1.5, 2.0, 3.0, 5.0)}
    published_noise = PublishedNoise.ERROR_SPREAD
    published_simulation_count = 0
    published_extra_point_count = 5

    @property
    @override
    def min_time_count(self) -> int:
        return _DEGREE + 1

    @override
    def with_published_settings(self) -> Self:
        return replace(self, weighted=False, smoothing=1.0)

    @override
    def _fit_burst(self, points: LogPoints, rng: np.random.Generator) -> Predictor:
        if self.weighted:
            weights = 1 / points.log_flux_err**2
        else:
            log_flux_std = points.log_flux.std()
            weights = np.full(len(points), 1 / log_flux_std**2 if log_flux_std > 0 else 1.0)
        # FITPACK needs distinct times, so points at the same time are averaged.
        log_t, time_indices = np.unique(points.log_t, return_inverse=True)
        total_weights = np.bincount(time_indices, weights)
        log_flux = np.bincount(time_indices, weights * points.log_flux) / total_weights
        max_chi2 = max(self.smoothing, _MIN_SMOOTHING) * len(log_t)
        spline = _fit_spline(log_t, log_flux, np.sqrt(total_weights), max_chi2)
        return ScatterPredictor.from_residuals(spline, points)


def _fit_spline(
    log_t: Floats, log_flux: Floats, inverse_errors: Floats, max_chi2: float
) -> UnivariateSpline:
    """Fit a spline, and raise `max_chi2` until it does not overshoot or has no interior knot."""
    test_log_t = (log_t[:-1, None] + np.diff(log_t)[:, None] * _TEST_FRACTIONS).ravel()
    interpolated_log_flux = np.interp(test_log_t, log_t, log_flux)
    while True:
        # FITPACK warns when it meets the bound only approximately.
        with warnings.catch_warnings(action="ignore"):
            spline = UnivariateSpline(
                log_t, log_flux, inverse_errors, k=_DEGREE, s=max_chi2, ext="const"
            )
        overshoot_dex = np.abs(spline(test_log_t) - interpolated_log_flux).max()
        has_interior_knots = len(spline.get_knots()) > 2
        if not has_interior_knots or overshoot_dex < _MAX_OVERSHOOT_DEX:
            return spline
        max_chi2 *= _SMOOTHING_GROWTH_FACTOR
