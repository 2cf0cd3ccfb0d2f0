"""The default model, trained on the Swift archive. See `grbplateau.reconstruction.population`."""

from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import override

import numpy as np

from grbplateau.core.burst_names import get_burst_key
from grbplateau.errors import InputError
from grbplateau.reconstruction.population.prediction import PopulationPredictor, decode_weights
from grbplateau.reconstruction.protocol import LogPoints, PerBurstModel, Predictor, PublishedNoise
from grbplateau.utils.typing import AnyArray


@cache
def _load_default_weights() -> dict[str, AnyArray]:
    path = files("grbplateau.reconstruction.population") / "weights.npz"
    return decode_weights(path.read_bytes())


@dataclass(frozen=True, kw_only=True)
class Population(PerBurstModel):
    """A mixture of Gaussian processes, corrected by an ensemble of neural processes.

    Attributes
    ----------
    weights
        From `decode_weights` or `train_population`. None selects the packaged weights.
    """

    weights: dict[str, AnyArray] | None = field(default=None, repr=False)

    published_noise = PublishedNoise.PREDICTIVE_WITH_ERRORS

    def __post_init__(self) -> None:
        if not isinstance(self.weights, dict | None):
            raise InputError(
                "population: weights must be read from a file that 'grbplateau train' wrote, "
                f"got a {type(self.weights).__name__}"
            )

    @property
    @override
    def min_time_count(self) -> int:
        return 2

    def has_training_burst(self, name: str) -> bool:
        """Check whether a burst was in the training set, which would bias its score.

        Parameters
        ----------
        name
            The burst's name, in any spelling.

        Returns
        -------
        bool
            True if these weights were trained on it.
        """
        return get_burst_key(name) in self._get_weights()["trained_on"]

    def _get_weights(self) -> dict[str, AnyArray]:
        return self.weights or _load_default_weights()

    @override
    def _fit_burst(self, points: LogPoints, rng: np.random.Generator) -> Predictor:
        return PopulationPredictor.from_points(self._get_weights(), points)
