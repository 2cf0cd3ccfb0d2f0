"""Content digests of input data, which result files record as provenance.

The digests are part of the file format. They do not distinguish 1 from "1", or cover the code of a
function, so checkpoints use `batch.checkpoint_keys` instead.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import NamedTuple

import numpy as np
from astropy.units import UnitBase


class DigestContent(NamedTuple):
    """What an object's ``__digest_content__`` method returns.

    Input digests are stored in result files, and identify a report's saved choices. A class that is
    recorded as an input defines the method, so that a rename or a move cannot change its digests.

    Attributes
    ----------
    type_tag
        A fixed label of the type. It is part of the file format, and is never imported.
    values
        The content, under fixed keys.
    """

    type_tag: tuple[str, str]
    values: Mapping[str, object]


def compute_content_digest(value: object) -> str:
    """Compute a digest of a value's content that is equal in every process, unlike its pickle.

    Parameters
    ----------
    value
        A number, string, path, unit, array, dataclass, function or class, or a container of those.

    Returns
    -------
    str
        A hexadecimal SHA-256 digest.
    """
    return hashlib.sha256(repr(_to_canonical_form(value)).encode()).hexdigest()


def _to_canonical_form(value: object) -> object:
    """Reduce a value to nested lists and strings, whose ``repr`` is deterministic."""
    match value:
        case None | bool() | int() | float() | str() | np.generic() | Path() | UnitBase():
            return str(value)
        case np.ndarray():
            return value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        case list() | tuple():
            return [_to_canonical_form(item) for item in value]
        case Mapping():
            return sorted((str(key), _to_canonical_form(item)) for key, item in value.items())
        case partial():
            return _to_canonical_form([value.func, value.args, value.keywords])
        case FunctionType() | type():
            return value.__module__, value.__qualname__
        case _ if hasattr(value, "__digest_content__"):
            content: DigestContent = value.__digest_content__()
            return [content.type_tag, _to_canonical_form(content.values)]
        case _ if is_dataclass(value):
            values = {field.name: getattr(value, field.name) for field in fields(value)}
            return _to_canonical_form([type(value), values])
    raise TypeError(f"cannot compute the digest of a {type(value).__name__}")
