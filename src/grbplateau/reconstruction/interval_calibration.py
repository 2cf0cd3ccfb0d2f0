"""Predictive intervals with their nominal coverage, for any model.

A model that is fitted to one burst cannot estimate its own error inside a gap. The population model
gives the distribution of curves that the data allow, so the residuals of any other model's curve
from its draws are a sample of that model's error.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, override

import numpy as np

from grbplateau.reconstruction.models.population import Population
from grbplateau.reconstruction.protocol import LogPoints, Model, Predictor
from grbplateau.utils.typing import Floats

Recipe = Literal["default", "published"]


@dataclass(frozen=True)
class CalibratedPredictor(Predictor):
    """A model's point estimate, plus or minus its residuals from the population model's draws.

    The intervals are symmetric about the point estimate, and have the population model's coverage.

    Attributes
    ----------
    uncalibrated
        The uncalibrated predictor, which gives the point estimate.
    population
        The population model, fitted to the same burst.
    """

    uncalibrated: Predictor
    population: Predictor

    @override
    def predict(self, log_t: Floats) -> Floats:
        return self.uncalibrated.predict(log_t)

    @override
    def draw(self, log_t: Floats, draw_count: int, rng: np.random.Generator) -> Floats:
        estimate = self.predict(log_t)
        residuals = self.population.draw(log_t, draw_count, rng) - estimate
        alternating_signs = np.resize([1, -1], (draw_count, 1))
        return np.asarray(estimate + alternating_signs * residuals)


def fit_predictors(
    model: Model, bursts: Sequence[LogPoints], seed: int, recipe: Recipe = "default"
) -> list[Predictor]:
    """Fit a model to each burst, and calibrate its intervals.

    Parameters
    ----------
    model
        The model to fit.
    bursts
        Each burst's detections.
    seed
        The run's seed.
    recipe
        ``"published"`` keeps the model's uncalibrated intervals.

    Returns
    -------
    list of Predictor
        One for each burst.
    """
    predictors = model.fit(bursts, seed)
    if recipe == "published" or isinstance(model, Population):
        return predictors
    population_predictors = Population().fit(bursts, seed)
    return list(map(CalibratedPredictor, predictors, population_predictors, strict=True))
