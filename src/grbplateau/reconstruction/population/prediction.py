"""The population model's predictor for one burst, and the file format of its weights."""

import io
import zipfile
from dataclasses import dataclass
from typing import Self, override

import numpy as np
from scipy.special import ndtr, ndtri

from grbplateau.errors import InputError
from grbplateau.reconstruction.population import network
from grbplateau.reconstruction.population.array_types import Weights
from grbplateau.reconstruction.population.gp_mixture import (
    MixturePosterior,
    bin_points,
    initialize_mixture_weights,
)
from grbplateau.reconstruction.protocol import LogPoints, Predictor, ReconstructionError
from grbplateau.utils.typing import AnyArray, Floats
from grbplateau.version import FORMAT_VERSION, check_format_version

_MIXTURE_KEYS = ("share", "mean", "amplitude", "length", "scatter")
_NETWORK_KEYS = ("enter", "conv", "bias", "leave")
"""The first axis of each of these arrays is the member of the ensemble."""
_NUMERIC_KEYS = (*_MIXTURE_KEYS, *_NETWORK_KEYS)

_CDF_TABLE_SIGMAS = np.linspace(-5, 5, 21)
"""The offsets from each Gaussian's mean at which the cumulative distribution is tabulated."""
_MIN_TAIL_PROBABILITY = 1e-12
_TIMES_PER_CHUNK = 1024
_MAX_COVARIANCE_SIZE = 200
"""With more times than this, the Cholesky factor is interpolated."""
_JITTER_VARIANCE = 1e-8


def encode_weights(weights: Weights) -> bytes:
    """Encode weights as a NumPy archive of plain arrays, which runs no code when it is loaded.

    Parameters
    ----------
    weights
        The result of `train_population`.

    Returns
    -------
    bytes
        The content of an ``.npz`` file, in single precision.
    """
    buffer = io.BytesIO()
    arrays = {name: np.asarray(weights[name], dtype=np.float32) for name in _NUMERIC_KEYS}
    np.savez_compressed(
        buffer,
        allow_pickle=False,
        format_version=FORMAT_VERSION,
        trained_on=weights["trained_on"],
        **arrays,
    )
    return buffer.getvalue()


def decode_weights(content: bytes) -> dict[str, AnyArray]:
    """Decode the result of `encode_weights`.

    Parameters
    ----------
    content
        The content of an ``.npz`` file. If it is from a release with fewer input features, the
        others get zero weight.

    Returns
    -------
    dict
        The weights in double precision, and under ``"trained_on"`` the training bursts' keys.
    """
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            version = archive["format_version"]
            weights = {name: archive[name].astype(float) for name in _NUMERIC_KEYS}
            weights["trained_on"] = archive.get("trained_on", np.array([], str))
        missing_feature_count = network.FEATURE_COUNT - weights["enter"].shape[1]
        weights["enter"] = np.pad(weights["enter"], ((0, 0), (0, missing_feature_count), (0, 0)))
    except (ValueError, LookupError, EOFError, TypeError, zipfile.BadZipFile) as error:
        raise InputError("is not a file of population weights") from error
    check_format_version(version)
    _check_weights(weights)
    return weights


def _check_weights(weights: Weights) -> None:
    """Check that the weights are finite, and have the shapes of newly initialized ones."""
    rng = np.random.default_rng(0)
    member_count = max(len(weights["enter"]), 1)
    shapes = {name: array.shape for name, array in initialize_mixture_weights(rng).items()}
    for name, array in network.initialize_network_weights(rng).items():
        shapes[name] = (member_count, *array.shape)
    for name, shape in shapes.items():
        if weights[name].shape != shape:
            raise InputError(f"weights {name!r} must have shape {shape}, got {weights[name].shape}")
        if not np.isfinite(weights[name]).all():
            raise InputError(f"weights {name!r} must be finite")


@dataclass(frozen=True)
class PopulationPredictor(Predictor):
    """The network's marginal distributions, joined by the Gaussian copula of the mixture.

    The point estimate is the median, which a possible flare does not raise.

    Attributes
    ----------
    burst_name
        For error messages.
    posterior
        The mixture, conditioned on the burst.
    network_outputs
        The mean output of the ensemble, shape (node_count, 9).
    median_log_flux
        Converts the model's relative log flux to the light curve's unit.
    """

    burst_name: str
    posterior: MixturePosterior
    network_outputs: Floats
    median_log_flux: float

    @classmethod
    def from_points(cls, weights: Weights, points: LogPoints) -> Self:
        """Condition the model on a burst.

        Parameters
        ----------
        weights
            From `decode_weights` or `train_population`.
        points
            Detections at two or more distinct times.

        Returns
        -------
        PopulationPredictor
            The predictor for that burst.
        """
        bins, median_log_flux = bin_points(points)
        try:
            posterior = MixturePosterior.from_bins(weights, bins)
        except np.linalg.LinAlgError as error:
            raise _create_covariance_error(points.name) from error
        log_rate = median_log_flux + network.estimate_log_rate_per_flux(points)
        features = network.compute_features(posterior, log_rate)
        outputs = []
        for member in range(len(weights["enter"])):
            member_weights = {name: weights[name][member] for name in _NETWORK_KEYS}
            outputs.append(network.apply_network(np, member_weights, features))
        return cls(points.name, posterior, np.mean(outputs, axis=0), median_log_flux)

    @override
    def predict(self, log_t: Floats) -> Floats:
        return np.asarray(self._transform_deviates(log_t, np.zeros((1, len(log_t))))[0])

    @override
    def compute_quantiles(self, log_t: Floats, levels: Floats, rng: np.random.Generator) -> Floats:
        return self._transform_deviates(log_t, np.outer(ndtri(levels), np.ones(len(log_t))))

    @override
    def predict_with_quantiles(
        self, log_t: Floats, levels: Floats, rng: np.random.Generator
    ) -> Floats:
        return self.compute_quantiles(log_t, np.r_[0.5, levels], rng)

    @override
    def draw(self, log_t: Floats, draw_count: int, rng: np.random.Generator) -> Floats:
        unique_log_t, inverse_indices = np.unique(log_t, return_inverse=True)
        factor = self._factorize_covariance(unique_log_t)
        scatter_variance = self.posterior.scatter_variance
        deviates = rng.normal(size=(draw_count, factor.shape[1])) @ factor.T
        deviates += np.sqrt(scatter_variance) * rng.normal(size=deviates.shape)
        deviates /= np.sqrt(np.sum(factor**2, axis=1) + scatter_variance)
        return self._transform_deviates(unique_log_t, deviates)[:, inverse_indices]

    def _factorize_covariance(self, log_t: Floats) -> Floats:
        """Compute F, shape (T, at most 200), such that F F^T is the covariance at sorted times."""
        node_indices = np.linspace(0, len(log_t) - 1, _MAX_COVARIANCE_SIZE).round().astype(int)
        node_log_t = log_t[np.unique(node_indices)]
        covariance = self.posterior.compute_covariance(node_log_t)
        try:
            factor = np.linalg.cholesky(covariance + _JITTER_VARIANCE * np.eye(len(node_log_t)))
        except np.linalg.LinAlgError as error:
            raise _create_covariance_error(self.burst_name) from error
        if len(node_log_t) < len(log_t):
            return np.array([np.interp(log_t, node_log_t, column) for column in factor.T]).T
        return np.asarray(factor, dtype=float)

    def _transform_deviates(self, log_t: Floats, deviates: Floats) -> Floats:
        """Map standard normal deviates, shape (draw_count, T), to log fluxes of equal quantile."""
        log_flux = np.empty(deviates.shape)
        for start in range(0, len(log_t), _TIMES_PER_CHUNK):
            table_deviates, table_log_flux = self._tabulate_cdf(
                log_t[start : start + _TIMES_PER_CHUNK]
            )
            for row in range(len(table_deviates)):
                log_flux[:, start + row] = np.interp(
                    deviates[:, start + row], table_deviates[row], table_log_flux[row]
                )
        return log_flux + self.median_log_flux

    def _tabulate_cdf(self, log_t: Floats) -> tuple[Floats, Floats]:
        """Tabulate normal deviates and the relative log fluxes of equal quantile; a row per time."""
        mean, sigma = self.posterior.compute_moments(log_t)
        means, sigmas, probabilities = network.compute_marginal_distribution(
            np, self.network_outputs, log_t, mean, sigma
        )
        log_flux = means[..., None] + sigmas[..., None] * _CDF_TABLE_SIGMAS
        log_flux = np.sort(log_flux.reshape(len(log_t), -1))
        component_cdfs = ndtr((log_flux[..., None] - means[:, None]) / sigmas[:, None])
        cdf = np.matvec(component_cdfs, probabilities)
        return ndtri(np.clip(cdf, _MIN_TAIL_PROBABILITY, 1 - _MIN_TAIL_PROBABILITY)), log_flux


def _create_covariance_error(burst_name: str) -> ReconstructionError:
    return ReconstructionError(
        f"{burst_name}: the covariance of the population model is not positive definite"
    )
