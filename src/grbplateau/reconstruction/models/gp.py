"""A Gaussian process fitted to one burst: a baseline in Kaushal et al. (2026), Table 3."""

from dataclasses import dataclass
from typing import NamedTuple, override

import numpy as np
from scipy import linalg, optimize

from grbplateau.reconstruction.protocol import (
    LogPoints,
    PerBurstModel,
    Predictor,
    PublishedNoise,
    ReconstructionError,
)
from grbplateau.reconstruction.scatter import compute_rms
from grbplateau.utils.typing import Floats

_MAX_POINT_COUNT = 300
"""A longer light curve is averaged in this many equal bins of log time."""
_MIN_INTRINSIC_VARIANCE = 1e-8
# In dex, and in the order of the predictor's fields: amplitude, length scale, noise.
_INITIAL_HYPERPARAMETERS = (1.0, 1.0, 0.1)
_HYPERPARAMETER_BOUNDS = ((1e-2, 1e2), (1e-2, 1e2), (1e-3, 1e1))


class _TrainingData(NamedTuple):
    """A burst's binned detections.

    Attributes
    ----------
    burst_name
        For error messages.
    log_t, centered_log_flux, counts
        Each bin's mean log10 time, its mean log10 flux minus `mean_log_flux`, and its point count.
    mean_log_flux
        The mean of all points, which is the prior mean of the process.
    within_bin_sum_of_squares
        The sum of the squared residuals of the points from the means of their bins.
    rms_error
        The rms measurement error in dex.
    """

    burst_name: str
    log_t: Floats
    centered_log_flux: Floats
    counts: Floats
    mean_log_flux: float
    within_bin_sum_of_squares: float
    rms_error: float


@dataclass(frozen=True)
class GaussianProcessPredictor(Predictor):
    """A process with a squared-exponential (RBF) kernel and white noise. All scales are in dex."""

    data: _TrainingData
    amplitude: float
    length_scale: float
    noise_sigma: float

    def compute_log_evidence(self) -> float:
        """Compute the log marginal likelihood of the bins' means.

        Returns
        -------
        float
            The natural logarithm, up to a constant.
        """
        whitened, half_log_determinant = self._whiten(self.data.centered_log_flux)
        return float(-0.5 * whitened @ whitened - half_log_determinant)

    @override
    def predict(self, log_t: Floats) -> Floats:
        cross_covariance = self._compute_kernel(self.data.log_t, log_t)
        whitened, _ = self._whiten(np.c_[self.data.centered_log_flux, cross_covariance])
        return self.data.mean_log_flux + whitened[:, 0] @ whitened[:, 1:]

    @override
    def draw(self, log_t: Floats, draw_count: int, rng: np.random.Generator) -> Floats:
        whitened, _ = self._whiten(self._compute_kernel(self.data.log_t, log_t))
        intrinsic_variance = max(
            self.noise_sigma**2 - self.data.rms_error**2, _MIN_INTRINSIC_VARIANCE
        )
        covariance = self._compute_kernel(log_t, log_t) - whitened.T @ whitened
        covariance += intrinsic_variance * np.eye(len(log_t))
        mean = self.predict(log_t)
        try:
            return rng.multivariate_normal(mean, covariance, draw_count, method="cholesky")
        except np.linalg.LinAlgError as error:
            raise self._create_covariance_error() from error

    def _compute_kernel(self, row_log_t: Floats, column_log_t: Floats) -> Floats:
        separations = (row_log_t[:, None] - column_log_t) / self.length_scale
        return np.asarray(self.amplitude**2 * np.exp(-0.5 * separations**2))

    def _whiten(self, values: Floats) -> tuple[Floats, float]:
        """Return L^-1 `values` and ln det L, for the Cholesky factor L of the bins' covariance."""
        covariance = self._compute_kernel(self.data.log_t, self.data.log_t)
        covariance += np.diag(self.noise_sigma**2 / self.data.counts)
        try:
            cholesky = linalg.cholesky(covariance, lower=True)
        except np.linalg.LinAlgError as error:
            raise self._create_covariance_error() from error
        whitened = linalg.solve_triangular(cholesky, values, lower=True)
        return whitened, np.log(np.diag(cholesky)).sum()

    def _create_covariance_error(self) -> ReconstructionError:
        return ReconstructionError(
            f"{self.data.burst_name}: the covariance of gp is not positive definite at an "
            f"amplitude of {self.amplitude:.3g} dex and a noise of {self.noise_sigma:.3g} dex"
        )


@dataclass(frozen=True, kw_only=True)
class GaussianProcess(PerBurstModel):
    """A Gaussian process whose hyperparameters maximize the marginal likelihood.

    Attributes
    ----------
    restarts
        The number of further searches from random starting values.
    """

    restarts: int = 3

    published_noise = PublishedNoise.PREDICTIVE_WITH_ERRORS

    @override
    def _fit_burst(self, points: LogPoints, rng: np.random.Generator) -> Predictor:
        data = _bin_points(points)
        within_bin_dof = len(points) - len(data.counts)

        def compute_loss(log_hyperparameters: Floats) -> float:
            """Compute the negative log likelihood of the bins' means and the scatter within them."""
            log_noise = log_hyperparameters[2]
            half_chi2 = 0.5 * data.within_bin_sum_of_squares * np.exp(-2 * log_noise)
            predictor = GaussianProcessPredictor(data, *np.exp(log_hyperparameters))
            return float(within_bin_dof * log_noise + half_chi2 - predictor.compute_log_evidence())

        offsets = np.r_[np.zeros((1, 3)), rng.normal(size=(self.restarts, 3))]
        starts = np.log(_INITIAL_HYPERPARAMETERS) + offsets
        bounds = np.log(_HYPERPARAMETER_BOUNDS)
        results = [optimize.minimize(compute_loss, start, bounds=bounds) for start in starts]
        best_result = min(results, key=lambda result: result.fun)
        return GaussianProcessPredictor(data, *np.exp(best_result.x))


def _bin_points(points: LogPoints) -> _TrainingData:
    bin_indices = np.arange(len(points))
    if len(points) > _MAX_POINT_COUNT:
        positions = (points.log_t - points.log_t[0]) / np.ptp(points.log_t) * _MAX_POINT_COUNT
        _, bin_indices = np.unique(positions.astype(int), return_inverse=True)
    counts = np.bincount(bin_indices).astype(float)
    bin_log_flux = np.bincount(bin_indices, points.log_flux) / counts
    mean_log_flux = points.log_flux.mean()
    return _TrainingData(
        burst_name=points.name,
        log_t=np.bincount(bin_indices, points.log_t) / counts,
        centered_log_flux=bin_log_flux - mean_log_flux,
        counts=counts,
        mean_log_flux=mean_log_flux,
        within_bin_sum_of_squares=np.sum((points.log_flux - bin_log_flux[bin_indices]) ** 2),
        rms_error=compute_rms(points.log_flux_err),
    )
