"""Fill the gaps in a light curve, predict its later flux, and score the models that do so."""

from grbplateau.reconstruction.filling import Reconstruction, reconstruct, reconstruct_many
from grbplateau.reconstruction.prediction import Prediction, predict
from grbplateau.reconstruction.protocol import LogPoints, Model, Predictor, ReconstructionError
from grbplateau.reconstruction.registry import MODELS, get_model

__all__ = [
    "MODELS",
    "LogPoints",
    "Model",
    "Prediction",
    "Predictor",
    "Reconstruction",
    "ReconstructionError",
    "get_model",
    "predict",
    "reconstruct",
    "reconstruct_many",
]
