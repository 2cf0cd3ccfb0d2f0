"""Base classes of the gap models that train one network for each burst."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self, get_args, override

import jax
import numpy as np

from grbplateau.errors import ConvergenceError, InputError
from grbplateau.reconstruction.networks.encoding import Encoding, Scaling
from grbplateau.reconstruction.networks.predictors import BayesianPredictor, NetworkMeanFunction
from grbplateau.reconstruction.networks.trainer import (
    BayesianNetwork,
    Network,
    TrainingConfig,
    has_accelerator,
    train_networks,
)
from grbplateau.reconstruction.protocol import LogPoints, Model, Predictor
from grbplateau.reconstruction.scatter import ScatterPredictor
from grbplateau.utils.jax_config import configure_jax
from grbplateau.utils.validation import check_choice

_MAX_RMS_RESIDUAL_DEX = 100.0
"""A network with a larger residual has diverged. An untrained one stays well below this."""


@dataclass(frozen=True, kw_only=True)
class NeuralModel(Model):
    """A network that is trained on one burst's log flux against log time, without weights.

    Attributes
    ----------
    epochs
        The maximum number of passes through the points.
    learning_rate
        Adam's initial step size.
    scaling
        The normalization of log time and log flux: ``"min-max"``, ``"z-score"`` or ``"none"``.
    cpu_group_size, gpu_group_size
        The `group_size`: small on a CPU, so that results are saved often, and large enough to
        saturate a GPU.
    """

    epochs: int
    learning_rate: float
    scaling: Scaling = "min-max"

    cpu_group_size: ClassVar[int] = 4
    gpu_group_size: ClassVar[int] = 64

    def __post_init__(self) -> None:
        check_choice(self.scaling, get_args(Scaling), f"{self}: scaling")
        for name, value in vars(self).items():
            if name == "dropout":
                if not 0 <= value < 1:
                    raise InputError(f"{self}: dropout must be at least 0 and below 1, got {value}")
            elif not isinstance(value, str) and not value > 0:
                raise InputError(f"{self}: {name} must be positive, got {value}")

    @property
    @override
    def group_size(self) -> int:
        return self.gpu_group_size if has_accelerator() else self.cpu_group_size

    @property
    @override
    def min_time_count(self) -> int:
        return 4

    @property
    @abstractmethod
    def training_config(self) -> TrainingConfig:
        """The settings of the training loop."""

    @abstractmethod
    def build_network(self, rng: np.random.Generator) -> Network:
        """Build an untrained network.

        Parameters
        ----------
        rng
            The source of the initial weights.

        Returns
        -------
        Network
            The network, whose parameters are NumPy arrays.
        """

    def _create_encoding(self, points: LogPoints) -> Encoding:
        return Encoding(points, self.scaling, window=1)

    @override
    def _fit_bursts(
        self, bursts: Sequence[LogPoints], rngs: Sequence[np.random.Generator]
    ) -> list[Predictor]:
        encodings = [self._create_encoding(points) for points in bursts]
        with configure_jax(float64=False):
            networks = [self.build_network(rng) for rng in rngs]
            networks = train_networks(networks, encodings, self.training_config, rngs)
        return [
            self._create_predictor(network, encoding)
            for network, encoding in zip(jax.device_get(networks), encodings, strict=True)
        ]

    def _create_predictor(self, network: Network, encoding: Encoding) -> Predictor:
        """Wrap a trained network, or raise `ConvergenceError` if its training diverged."""
        points = encoding.points
        message = (
            f"{points.name}: the training of {self} diverged; "
            f"try a learning_rate below {self.learning_rate:g}"
        )
        if not all(np.isfinite(parameter).all() for parameter in jax.tree.leaves(network)):
            raise ConvergenceError(message)
        predictor = ScatterPredictor.from_residuals(NetworkMeanFunction(network, encoding), points)
        if not predictor.sigma < _MAX_RMS_RESIDUAL_DEX:
            raise ConvergenceError(message)
        if isinstance(network, BayesianNetwork):
            return BayesianPredictor(network, encoding)
        return predictor


@dataclass(frozen=True, kw_only=True)
class SequenceModel(NeuralModel):
    """A network whose input is a sequence.

    Attributes
    ----------
    window
        The length of the sequence: the query time, and ``window - 1`` neighbouring observations.
    """

    window: int = 1

    @property
    def input_size(self) -> int:
        """The number of channels of the input."""
        return 1 if self.window == 1 else 3

    @override
    def with_published_settings(self) -> Self:
        return replace(self, window=1)

    @override
    def _create_encoding(self, points: LogPoints) -> Encoding:
        return Encoding(points, self.scaling, self.window)
