"""The fitted W07 function with inflated noise: a baseline in Kaushal et al. (2026), Table 3."""

from dataclasses import dataclass
from typing import ClassVar, override

import numpy as np

from grbplateau.plateau.shapes import W07
from grbplateau.reconstruction.protocol import LogPoints, PerBurstModel, Predictor, PublishedNoise
from grbplateau.reconstruction.scatter import ScatterPredictor
from grbplateau.reconstruction.w07_fit import fit_w07
from grbplateau.utils.typing import Floats


@dataclass(frozen=True)
class _W07Function:
    """The function of Willingale et al. (2007) at fixed (log Ta, log Fa, alpha)."""

    parameters: Floats

    def __call__(self, log_t: Floats) -> Floats:
        return W07.log_flux(log_t, *self.parameters)


class W07Noise10(PerBurstModel):
    """An unweighted W07 fit, with normal noise of 1.1 times the rms residual."""

    inflation_percent: ClassVar[int] = 10
    published_noise = PublishedNoise.PREDICTIVE

    @property
    @override
    def min_time_count(self) -> int:
        return 4

    @override
    def _fit_burst(self, points: LogPoints, rng: np.random.Generator) -> Predictor:
        function = _W07Function(fit_w07(points, weighted=False).values)
        return ScatterPredictor.from_residuals(function, points, 1 + self.inflation_percent / 100)

    def __str__(self) -> str:
        return f"w07-{self.inflation_percent}"


class W07Noise20(W07Noise10):
    """An unweighted W07 fit, with normal noise of 1.2 times the rms residual."""

    inflation_percent = 20
