"""Reading and writing the JSON priors files of ``grbplateau learn-priors``."""

import json
import reprlib
from collections.abc import Mapping
from os import PathLike

import numpy as np

from grbplateau.errors import InputError
from grbplateau.io.readers.text import read_bytes
from grbplateau.io.writers.tables import build_metadata
from grbplateau.plateau.empirical_bayes import flatten_hyperparameters
from grbplateau.plateau.rjmcmc.priors import Priors, load_default_priors
from grbplateau.utils.typing import StrPath
from grbplateau.utils.validation import to_path
from grbplateau.version import check_format_version


def resolve_priors(priors: Priors | StrPath | None) -> Priors | None:
    """Convert a public function's ``priors`` argument to a `Priors`.

    Parameters
    ----------
    priors
        A `Priors`, the path of a file that ``grbplateau learn-priors`` wrote, or None.

    Returns
    -------
    Priors or None
        The priors, or None if the defaults are to be used.
    """
    if priors is None or isinstance(priors, Priors):
        return priors
    if not isinstance(priors, str | PathLike):
        raise InputError(
            "`priors` must be a Priors, the path of a priors file or None, "
            f"got {reprlib.repr(priors)}"
        )
    return read_priors(priors)


def encode_priors(priors: Priors, provenance: Mapping[str, object] | None = None) -> bytes:
    """Encode priors as JSON.

    Parameters
    ----------
    priors
        The priors to save.
    provenance
        Metadata to store with them, such as the seed and the settings.

    Returns
    -------
    bytes
        The content of a priors file.
    """
    content = build_metadata(provenance) | priors.to_dict()
    return (json.dumps(content, indent=1) + "\n").encode()


def read_priors(path: StrPath) -> Priors:
    """Read and validate a priors file.

    Parameters
    ----------
    path
        A JSON file with exactly the hyperparameters of the default priors.

    Returns
    -------
    Priors
        The priors in the file.
    """
    file_path = to_path(path, "path")
    try:
        content = json.loads(read_bytes(file_path))
        check_format_version(content.get("format_version", 0))
        priors = Priors.from_dict(content)
        _check_hyperparameters(priors)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path}: is not a priors file, as written by grbplateau learn-priors"
        ) from error
    return priors


def _check_hyperparameters(priors: Priors) -> None:
    """Check that the hyperparameters have the default priors' names and valid values."""
    with np.errstate(all="ignore"):  # The logarithm of an invalid value is reported below.
        values = flatten_hyperparameters(priors.to_dict())
    expected_names = flatten_hyperparameters(load_default_priors().to_dict()).keys()
    if missing_names := expected_names - values.keys():
        raise InputError(f"the hyperparameter {min(missing_names)} is missing")
    if unknown_names := values.keys() - expected_names:
        raise InputError(f"{min(unknown_names)} is not a hyperparameter of the priors")
    for name, value in values.items():
        if not np.isfinite(value):
            raise InputError(f"{name} must be finite, and positive unless it is a location")
