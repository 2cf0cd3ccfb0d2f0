"""The interface of a gap model: a `Model` holds settings, and fits `LogPoints` to give a `Predictor`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import ClassVar, Self, override

import numpy as np

from grbplateau.core.lightcurve import LightCurve, check_lightcurve
from grbplateau.errors import GRBPlateauError, TooFewPointsError
from grbplateau.utils.random import create_rng
from grbplateau.utils.typing import Bools, Floats, Ints

SettingValue = int | float | str

_QUANTILE_DRAW_COUNT = 2000


class ReconstructionError(GRBPlateauError):
    """A model's covariance is singular for a burst, or its predictions are not valid fluxes."""


@dataclass(frozen=True)
class LogPoints:
    """A burst's detections in logarithmic coordinates, sorted by time.

    Attributes
    ----------
    name
        The burst's name.
    log_t
        log10 of the observer-frame time in seconds, shape (N,).
    log_flux, log_flux_err
        log10 of the flux and its one-sigma error in dex, shape (N,).
    """

    name: str
    log_t: Floats
    log_flux: Floats
    log_flux_err: Floats

    @classmethod
    def from_lightcurve(cls, curve: LightCurve) -> Self:
        """Extract the detections of an afterglow.

        Parameters
        ----------
        curve
            The light curve.

        Returns
        -------
        LogPoints
            Its rows, without upper limits, BAT rows and reconstructed rows.
        """
        check_lightcurve(curve)
        curve = curve.select_afterglow()
        rows = curve.detected
        return cls(curve.name, curve.log_time[rows], curve.log_flux[rows], curve.log_flux_err[rows])

    def __len__(self) -> int:
        return len(self.log_t)

    @property
    def distinct_time_count(self) -> int:
        """The number of different times, which is less than the length if some are duplicated."""
        return len(np.unique(self.log_t))

    def select(self, rows: Bools | Ints) -> Self:
        """Select rows.

        Parameters
        ----------
        rows
            A mask of shape (N,), or indices.

        Returns
        -------
        LogPoints
            Only these rows.
        """
        return type(self)(self.name, self.log_t[rows], self.log_flux[rows], self.log_flux_err[rows])

    def check_time_count(self, minimum: int, purpose: str) -> None:
        """Raise `TooFewPointsError` if there are too few distinct times.

        Parameters
        ----------
        minimum
            The smallest valid number of distinct times.
        purpose
            What needs them, for the error message, such as ``"a prediction"``.
        """
        if self.distinct_time_count < minimum:
            raise TooFewPointsError(
                f"{self.name}: too few points: {purpose} needs detections at {minimum} distinct "
                f"times, got {self.distinct_time_count}"
            )


class Predictor(ABC):
    """A model fitted to one burst. Subclasses hold only data, so that they can be pickled."""

    @abstractmethod
    def predict(self, log_t: Floats) -> Floats:
        """Compute the point estimate of the light curve.

        Parameters
        ----------
        log_t
            log10 of the times in seconds, shape (T,).

        Returns
        -------
        numpy.ndarray
            log10 of the flux, shape (T,).
        """

    @abstractmethod
    def draw(self, log_t: Floats, draw_count: int, rng: np.random.Generator) -> Floats:
        """Draw from the predictive distribution of measurements that have no error.

        Parameters
        ----------
        log_t
            log10 of the times in seconds, shape (T,).
        draw_count
            The number of draws.
        rng
            The source of randomness.

        Returns
        -------
        numpy.ndarray
            log10 of the flux, shape (draw_count, T). It includes the curve's intrinsic scatter.
        """

    def compute_quantiles(self, log_t: Floats, levels: Floats, rng: np.random.Generator) -> Floats:
        """Compute quantiles of the distribution that `draw` samples.

        Parameters
        ----------
        log_t
            log10 of the times in seconds, shape (T,).
        levels
            Cumulative probabilities, shape (L,).
        rng
            The source of randomness, if the quantiles are estimated from draws.

        Returns
        -------
        numpy.ndarray
            log10 of the flux, shape (L, T).
        """
        draws = self.draw(log_t, _QUANTILE_DRAW_COUNT, rng)
        return np.asarray(np.quantile(draws, levels, axis=0))

    def predict_with_quantiles(
        self, log_t: Floats, levels: Floats, rng: np.random.Generator
    ) -> Floats:
        """Compute the point estimate and quantiles. A subclass may share work between them.

        Parameters
        ----------
        log_t, levels, rng
            As for `compute_quantiles`.

        Returns
        -------
        numpy.ndarray
            log10 of the flux, shape (1 + L, T). The first row is the point estimate.
        """
        return np.vstack([self.predict(log_t), self.compute_quantiles(log_t, levels, rng)])


class PublishedNoise(Enum):
    """How the recipe of Kaushal et al. (2026) scatters a model's added points."""

    MEASUREMENT_ERRORS = auto()
    """The point estimate, plus normal noise with errors that are drawn like the observed ones."""
    ERROR_SPREAD = auto()
    """The point estimate, plus noise in proportion to the spread of the observed errors."""
    PREDICTIVE_WITH_ERRORS = auto()
    """A draw from the predictive distribution, plus the noise of `MEASUREMENT_ERRORS`."""
    PREDICTIVE = auto()
    """A draw from the predictive distribution alone."""


@dataclass(frozen=True, kw_only=True)
class Model(ABC):
    """A method of reconstruction. The fields of a subclass are its hyperparameters.

    Settings files store the names of the fields, and provenance records a digest of the module,
    the class name and the fields. The model's public name is that of its module.

    Attributes
    ----------
    search_space
        The values of each hyperparameter that tuning may try.
    published_noise
        How the published recipe scatters added points.
    published_simulation_count
        The number of simulations behind the published band; 0 if it comes from the residuals.
    published_extra_point_count
        The number of extra points that the published recipe adds to each wide gap.
    """

    search_space: ClassVar[Mapping[str, Sequence[SettingValue]]] = {}
    published_noise: ClassVar[PublishedNoise] = PublishedNoise.MEASUREMENT_ERRORS
    published_simulation_count: ClassVar[int] = 1000
    published_extra_point_count: ClassVar[int] = 0

    @property
    def group_size(self) -> int:
        """The number of bursts to pass to `fit` in one call."""
        return 8

    @property
    def min_time_count(self) -> int:
        """The smallest number of distinct times to which the model can be fitted."""
        return 3

    def with_published_settings(self) -> Self:
        """Copy the model with the settings of Kaushal et al. (2026).

        Returns
        -------
        Model
            The model that the published recipe uses.
        """
        return self

    def fit(self, bursts: Sequence[LogPoints], seed: int = 0) -> list[Predictor]:
        """Fit the model to each burst.

        Parameters
        ----------
        bursts
            Each burst's detections.
        seed
            The run's seed. A burst's result depends on it and on the burst's name, but not on
            the other bursts.

        Returns
        -------
        list of Predictor
            One for each burst.

        Raises
        ------
        TooFewPointsError
            If a burst has fewer than `min_time_count` distinct times.
        ConvergenceError, ReconstructionError
            If the fit of a burst diverges, or its covariance is singular.
        """
        for points in bursts:
            points.check_time_count(self.min_time_count, str(self))
        rngs = [create_rng(seed, "train", points.name) for points in bursts]
        return self._fit_bursts(bursts, rngs)

    @abstractmethod
    def _fit_bursts(
        self, bursts: Sequence[LogPoints], rngs: Sequence[np.random.Generator]
    ) -> list[Predictor]:
        """Fit bursts that have enough points, each with its own generator."""

    def __str__(self) -> str:
        module_name = type(self).__module__.rpartition(".")[2]
        return module_name.replace("_", "-")


class PerBurstModel(Model):
    """A model that is fitted to one burst at a time."""

    @abstractmethod
    def _fit_burst(self, points: LogPoints, rng: np.random.Generator) -> Predictor:
        """Fit one burst that has enough points."""

    @override
    def _fit_bursts(
        self, bursts: Sequence[LogPoints], rngs: Sequence[np.random.Generator]
    ) -> list[Predictor]:
        return [self._fit_burst(points, rng) for points, rng in zip(bursts, rngs, strict=True)]
