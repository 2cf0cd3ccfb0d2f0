"""Models from files: the settings that ``tune`` writes, or the weights that ``train`` writes."""

import io
import json
import reprlib
import zipfile
from os import PathLike
from pathlib import Path

from grbplateau.errors import InputError
from grbplateau.reconstruction.models.population import Population
from grbplateau.reconstruction.population.prediction import decode_weights
from grbplateau.reconstruction.protocol import Model
from grbplateau.reconstruction.registry import MODELS, get_model
from grbplateau.utils.typing import StrPath
from grbplateau.utils.validation import to_path
from grbplateau.version import check_format_version

_FORMAT_ERROR = 'is not JSON with a "model" and its "settings"'


def resolve_model(model: Model | StrPath) -> Model:
    """Convert a public function's ``model`` argument to a model.

    Parameters
    ----------
    model
        A `Model`, a name in `MODELS`, or the path of a settings or weights file. A string that is
        a model's name is never taken as a path.

    Returns
    -------
    Model
        The model, with its settings.
    """
    if isinstance(model, Model):
        return model
    if not isinstance(model, str | PathLike):
        raise InputError(
            "`model` must be a model's name, a Model, or the path of a settings or weights file, "
            f"got {reprlib.repr(model)}"
        )
    if isinstance(model, str) and (model in MODELS or not _is_path_like(model)):
        return get_model(model)
    return read_settings(model)


def read_settings(path: StrPath) -> Model:
    """Read a model from a file.

    Parameters
    ----------
    path
        JSON such as ``{"model": "tcn", "settings": {"window": 5}}``, or a NumPy archive of weights
        for the population model.

    Returns
    -------
    Model
        The model that the file describes.
    """
    # The readers are slow to import, and a model that is chosen by name does not need them.
    from grbplateau.io.readers.text import read_bytes, to_text

    path = to_path(path, "path")
    try:
        content = read_bytes(path)
        if zipfile.is_zipfile(io.BytesIO(content)):
            return Population(weights=decode_weights(content))
        return _parse_settings(to_text(content))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _is_path_like(text: str) -> bool:
    """Distinguish a path, which may not exist, from a misspelled model name."""
    path = Path(text)
    return bool(path.suffix) or len(path.parts) > 1 or path.is_file()


def _parse_settings(text: str) -> Model:
    try:
        record = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(_FORMAT_ERROR) from error
    if not isinstance(record, dict):
        raise InputError(_FORMAT_ERROR)
    check_format_version(record.get("format_version", 0))
    if "model" not in record or "settings" not in record:
        raise InputError(_FORMAT_ERROR)
    return get_model(record["model"], record["settings"])
