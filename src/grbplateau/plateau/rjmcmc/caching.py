"""A disk cache for compiled functions.

Numba's own cache detects an edit only in the function's own file, runs corrupt machine code, and
raises an error if no directory is writable. This one keys on all compiled-in code and constants
(`cache_key`), verifies a checksum, and falls back to a writable directory.

It depends on private parts of Numba: the dispatcher's ``_cache`` attribute and its interface,
``CompileResult._reduce`` and ``_rebuild``, ``serialize.dumps``, and the target context. If any is
missing or has changed, one warning is logged and functions are compiled in each process.
"""

import hashlib
import importlib
import inspect
import logging
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import llvmlite
import numba
import numpy as np

from grbplateau.errors import OutputError
from grbplateau.plateau.rjmcmc.cache_key import compute_function_digest
from grbplateau.utils.filesystem import (
    get_writable_cache_path,
    is_writable,
    read_with_checksum,
    write_with_checksum,
)

_logger = logging.getLogger(__name__)

_SOURCE_DIRECTORY = Path(__file__).parent
_KEY_LENGTH = 20
_API_ERRORS = (ImportError, AttributeError, LookupError, TypeError, ValueError, pickle.PickleError)
"""The exceptions that a missing or changed private API raises."""

type _NumbaObject = Any
"""A signature, target context, code generator or compile result. Numba has no types for them."""


class _Dispatcher(Protocol):
    """The function object that `numba.njit` returns."""

    __name__: str
    _cache: _NumbaObject

    def __call__(self, *arguments: object) -> object: ...


@dataclass
class _CacheStatus:
    """Whether caching is still possible in this process."""

    is_enabled: bool = True

    def disable(self, error: Exception) -> None:
        """Stop caching. Only the first call logs a warning."""
        if self.is_enabled:
            _logger.warning(
                "Compiling without a cache, which delays the first fit in each process: "
                "a private API of Numba %s is missing or has changed (%s: %s)",
                numba.__version__,
                type(error).__name__,
                error,
            )
        self.is_enabled = False


_status = _CacheStatus()


def enable_disk_cache(dispatcher: _Dispatcher) -> None:
    """Cache a function's machine code on disk, if this version of Numba allows it.

    Parameters
    ----------
    dispatcher
        The result of `numba.njit`, without ``cache=True``.
    """
    try:
        null_cache = dispatcher._cache
        # The dispatcher calls these itself, where a change of arguments could not be caught.
        _check_parameter_count(null_cache.load_overload, 2)
        _check_parameter_count(null_cache.save_overload, 2)
        dispatcher._cache = _DiskCache(dispatcher, null_cache)
    except _API_ERRORS as error:
        _status.disable(error)


def _check_parameter_count(method: Callable[..., object], expected_count: int) -> None:
    count = len(inspect.signature(method).parameters)
    if count != expected_count:
        raise TypeError(f"{method.__name__} has {count} parameters, expected {expected_count}")


class _DiskCache:
    """The cache of one dispatcher, with one file for each signature."""

    def __init__(self, dispatcher: _Dispatcher, null_cache: _NumbaObject) -> None:
        self._dispatcher = dispatcher
        self._null_cache = null_cache

    def __getattr__(self, name: str) -> object:
        """Delegate the rest of Numba's cache interface to its implementation that does nothing."""
        return getattr(self._null_cache, name)

    def load_overload(self, signature: _NumbaObject, context: _NumbaObject) -> _NumbaObject | None:
        """Load the machine code for one signature.

        Parameters
        ----------
        signature
            The argument types.
        context
            Numba's target context.

        Returns
        -------
        CompileResult or None
            None if the function must be compiled.
        """
        if not _status.is_enabled:
            return None
        try:
            rebuild = importlib.import_module("numba.core.compiler").CompileResult._rebuild
            context.refresh()
            for path in self._get_paths(signature, context.codegen()):
                if content := read_with_checksum(path):
                    return rebuild(context, *pickle.loads(content))
        except _API_ERRORS as error:
            _status.disable(error)
        return None

    def save_overload(self, signature: _NumbaObject, compile_result: _NumbaObject) -> None:
        """Save the machine code for one signature. A failed write is ignored.

        Parameters
        ----------
        signature
            The argument types.
        compile_result
            Numba's compiled function.
        """
        if not _status.is_enabled:
            return
        try:
            serialize = importlib.import_module("numba.core.serialize")
            content = serialize.dumps(compile_result._reduce())
            path = self._get_paths(signature, compile_result.codegen)[-1]
        except _API_ERRORS as error:
            _status.disable(error)
            return
        with suppress(OutputError):
            write_with_checksum(path, content)

    def _get_paths(self, signature: _NumbaObject, codegen: _NumbaObject) -> list[Path]:
        """Get the paths to read, in order. The last is writable.

        The first is in ``NUMBA_CACHE_DIR`` or beside the source, where a container image may
        provide it. If that is read-only, a second is in the package's cache directory.
        """
        key_parts = (
            compute_function_digest(self._dispatcher),
            str(signature),
            codegen.magic_tuple(),  # The target triple, CPU model and CPU features.
            numba.__version__,
            llvmlite.__version__,
            np.__version__,
            sys.version,
        )
        key = hashlib.sha256(repr(key_parts).encode()).hexdigest()[:_KEY_LENGTH]
        file_name = f"{self._dispatcher.__name__}-{key}.nbc"
        primary_path = Path(numba.config.CACHE_DIR or _SOURCE_DIRECTORY / "__pycache__", file_name)
        if is_writable(primary_path):
            return [primary_path]
        return [primary_path, get_writable_cache_path(f"numba/{file_name}")]
