"""The predictor of models that give a curve but no predictive distribution."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, override

import numpy as np
from scipy.special import ndtri

from grbplateau.reconstruction.protocol import LogPoints, Predictor
from grbplateau.utils.typing import Floats

MeanFunction = Callable[[Floats], Floats]
"""Maps log10 times to log10 fluxes. Use a callable object: a closure cannot be pickled."""


@dataclass(frozen=True)
class ScatterPredictor(Predictor):
    """A mean function with independent normal scatter of `sigma` dex."""

    mean_function: MeanFunction
    sigma: float

    @classmethod
    def from_residuals(
        cls, mean_function: MeanFunction, points: LogPoints, inflation: float = 1
    ) -> Self:
        """Estimate the scatter as the rms residual of the observed points.

        Parameters
        ----------
        mean_function
            The fitted curve.
        points
            The detections to which it was fitted.
        inflation
            A factor that multiplies the rms residual.

        Returns
        -------
        ScatterPredictor
            The curve with that scatter.
        """
        residuals = mean_function(points.log_t) - points.log_flux
        return cls(mean_function, inflation * compute_rms(residuals))

    @override
    def predict(self, log_t: Floats) -> Floats:
        return np.asarray(self.mean_function(log_t), dtype=float)

    @override
    def draw(self, log_t: Floats, draw_count: int, rng: np.random.Generator) -> Floats:
        return self.predict(log_t) + self.sigma * rng.normal(size=(draw_count, len(log_t)))

    @override
    def compute_quantiles(self, log_t: Floats, levels: Floats, rng: np.random.Generator) -> Floats:
        return np.asarray(self.predict(log_t) + self.sigma * ndtri(levels)[:, None])


def compute_rms(values: Floats) -> float:
    """Compute a root mean square.

    Parameters
    ----------
    values
        An array of any shape.

    Returns
    -------
    float
        The root mean square of all entries.
    """
    return float(np.sqrt(np.mean(values**2)))
