"""A polynomial in log time (Kaushal et al. 2026, Section 2.5.1)."""

from dataclasses import dataclass
from typing import override

import numpy as np

from grbplateau.reconstruction.protocol import LogPoints, PerBurstModel, Predictor
from grbplateau.reconstruction.scatter import ScatterPredictor


@dataclass(frozen=True, kw_only=True)
class Polynomial(PerBurstModel):
    """A polynomial of degree `degree`, fitted to log flux by unweighted least squares (Eq. 15)."""

    degree: int = 2

    search_space = {"degree": (1, 2, 3, 4, 5, 6)}

    @property
    @override
    def min_time_count(self) -> int:
        return max(3, self.degree + 1)

    @override
    def _fit_burst(self, points: LogPoints, rng: np.random.Generator) -> Predictor:
        # With full=True, nearly equal times give the minimum-norm solution without a RankWarning.
        polynomial, _ = np.polynomial.Polynomial.fit(
            points.log_t, points.log_flux, self.degree, full=True
        )
        return ScatterPredictor.from_residuals(polynomial, points)
