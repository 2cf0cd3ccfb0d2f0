"""Non-increasing isotonic regression (Kaushal et al. 2026, Section 2.5.2)."""

from dataclasses import dataclass
from typing import override

import numpy as np
from scipy.optimize import isotonic_regression

from grbplateau.errors import InputError
from grbplateau.reconstruction.protocol import LogPoints, PerBurstModel, Predictor
from grbplateau.reconstruction.scatter import ScatterPredictor
from grbplateau.utils.typing import Floats

_OUTLIER_PERCENTILE = 95


@dataclass(frozen=True)
class _PiecewiseLinearFunction:
    log_t: Floats
    log_flux: Floats

    def __call__(self, log_t: Floats) -> Floats:
        return np.interp(log_t, self.log_t, self.log_flux)


@dataclass(frozen=True, kw_only=True)
class Isotonic(PerBurstModel):
    """A non-increasing fit that is linear between points and constant outside (Eqs. 17 to 23).

    Attributes
    ----------
    outlier_weight
        The weight in a second fit of the 5% of points with the largest residuals in the first.
    """

    outlier_weight: float = 0.1

    def __post_init__(self) -> None:
        if not self.outlier_weight > 0:
            raise InputError(f"{self}: outlier_weight must be positive, got {self.outlier_weight}")

    @override
    def _fit_burst(self, points: LogPoints, rng: np.random.Generator) -> Predictor:
        log_t, time_indices = np.unique(points.log_t, return_inverse=True)

        def fit_log_flux(weights: Floats) -> Floats:
            """Fit one value for each distinct time."""
            total_weights = np.bincount(time_indices, weights)
            means = np.bincount(time_indices, weights * points.log_flux) / total_weights
            return np.asarray(isotonic_regression(means, weights=total_weights, increasing=False).x)

        first_log_flux = fit_log_flux(np.ones(len(points)))
        residuals = np.abs(first_log_flux[time_indices] - points.log_flux)
        is_outlier = residuals > np.percentile(residuals, _OUTLIER_PERCENTILE)
        log_flux = fit_log_flux(np.where(is_outlier, self.outlier_weight, 1.0))
        function = _PiecewiseLinearFunction(log_t, log_flux)
        return ScatterPredictor(function, points.log_flux_err.mean())
