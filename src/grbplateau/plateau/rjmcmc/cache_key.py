"""A digest of everything that Numba compiles into a function.

Numba treats global variables as compile-time constants, and links each callee into its caller.
The machine code therefore depends on the bytecode of every reachable function and on every global
value that those functions read, whichever module defines it. The digest follows the same
references, so no list of files or constants has to be maintained.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator
from enum import EnumType
from types import CodeType, FunctionType, ModuleType

import numpy as np

_VERSIONED_PACKAGES = frozenset({"llvmlite", "numba", "numpy", *sys.stdlib_module_names})
"""Packages whose functions are identified by name, since the cache key includes their versions."""


def compute_function_digest(function: Callable[..., object]) -> str:
    """Compute the digest of a function, its callees and the global values that they read.

    Parameters
    ----------
    function
        A Numba dispatcher or a Python function.

    Returns
    -------
    str
        A hexadecimal SHA-256 digest, equal in all processes that have the same code and values.
        Comments, docstrings and line numbers do not affect it.
    """
    tokens = _describe_value(function, names=(), visited=set())
    return hashlib.sha256("\0".join(tokens).encode()).hexdigest()


def _describe_value(value: object, names: tuple[str, ...], visited: set[object]) -> Iterator[str]:
    """Yield the tokens that identify a value.

    `names` are the global and attribute names in the code that reads the value. `visited` holds
    the functions and modules already described, which ends recursion.
    """
    yield type(value).__qualname__
    if isinstance(value, ModuleType):
        yield from _describe_module(value, names, visited)
    elif isinstance(value, np.ndarray):
        yield repr((value.dtype, value.shape, value.tolist()))
    elif isinstance(value, np.generic):
        yield repr(value.item())  # NumPy's own repr depends on its print options.
    elif isinstance(value, EnumType):
        yield repr(value.__members__)
    elif isinstance(value, tuple):
        yield repr((len(value), getattr(value, "_fields", None)))
        for item in value:
            yield from _describe_value(item, names, visited)
    elif callable(value):
        yield from _describe_callable(value, visited)
    else:
        yield repr(value)


def _describe_module(
    module: ModuleType, names: tuple[str, ...], visited: set[object]
) -> Iterator[str]:
    """Yield the tokens of those attributes of a module that code with these `names` could read."""
    yield module.__name__
    if _is_versioned(module.__name__) or (module, names) in visited:
        return
    visited.add((module, names))
    yield from _describe_namespace(vars(module), names, visited)


def _describe_namespace(
    namespace: dict[str, object], names: tuple[str, ...], visited: set[object]
) -> Iterator[str]:
    for name in names:
        if name in namespace:
            yield name
            yield from _describe_value(namespace[name], names, visited)


def _describe_callable(value: Callable[..., object], visited: set[object]) -> Iterator[str]:
    """Yield the tokens of a dispatcher, an intrinsic, a function or a class."""
    function = inspect.unwrap(value)  # Numba's decorators set __wrapped__.
    module_name = getattr(function, "__module__", None) or ""
    yield f"{module_name}.{getattr(function, '__qualname__', function)}"
    if not isinstance(function, FunctionType) or _is_versioned(module_name) or function in visited:
        return
    visited.add(function)
    yield repr(sorted(getattr(value, "targetoptions", {}).items()))
    names = tuple(_iter_names(function.__code__))
    yield from _describe_code(function.__code__)
    yield from _describe_value(function.__defaults__, names, visited)
    for cell in function.__closure__ or ():
        yield from _describe_value(cell.cell_contents, names, visited)
    yield from _describe_namespace(function.__globals__, names, visited)


def _describe_code(code: CodeType) -> Iterator[str]:
    """Yield the bytecode, names and literals of a code object and of those nested in it."""
    yield repr((code.co_code, code.co_argcount, code.co_names, code.co_varnames))
    literals = code.co_consts
    if code.co_flags & inspect.CO_HAS_DOCSTRING:
        literals = literals[1:]
    for literal in literals:
        if isinstance(literal, CodeType):
            yield from _describe_code(literal)
        else:
            yield repr(literal)


def _iter_names(code: CodeType) -> Iterator[str]:
    """Yield the global and attribute names of a code object and of those nested in it."""
    yield from code.co_names
    for literal in code.co_consts:
        if isinstance(literal, CodeType):
            yield from _iter_names(literal)


def _is_versioned(module_name: str) -> bool:
    return module_name.partition(".")[0] in _VERSIONED_PACKAGES
