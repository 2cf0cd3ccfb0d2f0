"""The models by name. Each is imported on demand, because most of them need JAX."""

import math
import reprlib
from collections.abc import Mapping
from dataclasses import fields
from importlib import import_module

from grbplateau.errors import InputError
from grbplateau.reconstruction.protocol import Model

MODELS = {
    "population": "population.Population",
    "qss": "qss.QuarticSpline",
    "polynomial": "polynomial.Polynomial",
    "isotonic": "isotonic.Isotonic",
    "dgp": "dgp.DeepGP",
    "tcn": "tcn.TCN",
    "cnn-bilstm": "cnn_bilstm.CNNBiLSTM",
    "bnn": "bnn.BNN",
    "tn-ode": "tn_ode.TNODE",
    "mlp": "mlp.MLP",
    "attention-unet": "attention_unet.AttentionUNet",
    "bi-mamba": "bi_mamba.BiMamba",
    "gp": "gp.GaussianProcess",
    "w07-10": "w07.W07Noise10",
    "w07-20": "w07.W07Noise20",
}
"""Each model's name, and its module and class within `grbplateau.reconstruction.models`."""

_TYPE_DESCRIPTIONS: dict[type, str] = {
    bool: "true or false",
    int: "an integer",
    float: "a number",
    str: "a string",
}


def get_model(name: str, settings: Mapping[str, object] | None = None) -> Model:
    """Create a model from its name.

    Parameters
    ----------
    name
        A key of `MODELS`.
    settings
        Hyperparameters that differ from the model's defaults, such as ``{"window": 5}``.

    Returns
    -------
    Model
        The model, not yet fitted.
    """
    if not isinstance(name, str) or name not in MODELS:
        raise InputError(f"unknown model {reprlib.repr(name)}; choose from {', '.join(MODELS)}")
    if settings is None:
        settings = {}
    if not isinstance(settings, Mapping):
        raise InputError(f"settings must map names to values, got {reprlib.repr(settings)}")
    module_name, _, class_name = MODELS[name].partition(".")
    module = import_module(f"{__package__}.models.{module_name}")
    model_type: type[Model] = getattr(module, class_name)
    defaults = {field.name: field.default for field in fields(model_type)}
    for setting, value in settings.items():
        if setting not in defaults:
            raise InputError(
                f"{name} has no setting {setting!r}; it has {', '.join(defaults) or 'none'}"
            )
        _check_setting(value, type(defaults[setting]), f"{name}: {setting}")
    return model_type(**settings)


def _check_setting(value: object, expected_type: type, label: str) -> None:
    """Check that a value has the type of its default, and that a number is finite and not negative."""
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    is_valid_type = is_number if expected_type is float else type(value) is expected_type
    if not is_valid_type:
        description = _TYPE_DESCRIPTIONS.get(expected_type, "left unset")
        raise InputError(f"{label} must be {description}, got {reprlib.repr(value)}")
    if isinstance(value, int | float) and not 0 <= value < math.inf:
        raise InputError(f"{label} must be finite and not negative, got {value}")
