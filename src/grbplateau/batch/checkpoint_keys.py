"""Checkpoint keys: digests of a task or an item, and of all the code and data that it refers to.

A key is equal in every process, and differs between values of different types. The user's functions
and classes are digested by their bytecode and everything that they read, recursively. Those of
installed libraries are digested by name and version. A key does not cover files or environment
variables that a task reads.
"""

import builtins
import copyreg
import hashlib
import pickle
import sys
from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from types import (
    CellType,
    CodeType,
    FunctionType,
    GetSetDescriptorType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import NamedTuple

import numpy as np
from astropy.units import UnitBase

from grbplateau.batch.bytecode import GlobalRead, Import, find_dependencies
from grbplateau.batch.code_versions import get_library_version
from grbplateau.utils.typing import AnyArray

_SCALAR_TYPES = frozenset({type(None), bool, float, complex, str})
_PICKLE_PROTOCOL = 4
"""The last protocol that passes buffers as bytes."""
_DYNAMIC_LOOKUP_BUILTINS = frozenset({"eval", "exec", "globals", "__import__"})
"""A function that calls one of these has dependencies that its bytecode does not show."""
_TRANSPARENT_WRAPPER_PACKAGES = frozenset({"functools", "jaxlib", "numba"})
"""Their wrappers cache or compile a function, and hold state that does not change its results."""
_IGNORED_CLASS_ATTRIBUTES = frozenset(
    {
        "__annotate_func__",
        "__annotations__",
        "__annotations_cache__",
        "__classdictcell__",
        "__dataclass_fields__",  # The generated __init__ has the names and the defaults.
        "__doc__",
        "__firstlineno__",
        "__orig_bases__",
        "__parameters__",
        "__slotnames__",
        "__static_attributes__",
        "__type_params__",
        "_abc_impl",
    }
)
"""Type hints, source positions, and caches that Python fills on first use."""


class CheckpointKeyError(Exception):
    """A value depends on something that has no reproducible digest, such as an open file."""


class CheckpointKey(NamedTuple):
    """A hexadecimal digest, and the user's classes whose definitions it covers."""

    digest: str
    user_classes: tuple[type, ...]


def compute_checkpoint_key(value: object) -> CheckpointKey:
    """Compute the key of a task or an item.

    Parameters
    ----------
    value
        A function, a class, a module, or any object that can be pickled or holds those.

    Returns
    -------
    CheckpointKey
        Changes whenever `value`, or any code or data that it refers to, changes.

    Raises
    ------
    CheckpointKeyError
        If part of `value` cannot be digested.
    """
    hasher = _Hasher()
    try:
        digest = hasher.hash_value(value)
    except RecursionError as error:
        raise CheckpointKeyError("it is nested too deeply") from error
    return CheckpointKey(digest.hex(), tuple(hasher.user_classes))


class _Hasher:
    """One traversal of an object graph. Each `_describe` method lists the parts of one node."""

    def __init__(self) -> None:
        self.user_classes: list[type] = []
        self._depth_by_id: dict[int, int] = {}
        # Each entry holds its definition too, so that the id cannot be reused.
        self._definition_digests: dict[int, tuple[object, bytes]] = {}

    def hash_value(self, value: object) -> bytes:
        """Compute the SHA-256 digest of a value.

        Parameters
        ----------
        value
            Any node of the graph.

        Returns
        -------
        bytes
            32 bytes. A reference to an enclosing node is digested as that node's depth.
        """
        if type(value) in _SCALAR_TYPES:
            return _hash_bytes(type(value).__name__, repr(value).encode())
        if type(value) is int:
            return _hash_bytes("int", hex(value).encode())  # repr limits the number of digits.
        if type(value) is bytes:
            return _hash_bytes("bytes", value)
        if id(value) in self._definition_digests:
            return self._definition_digests[id(value)][1]
        if id(value) in self._depth_by_id:
            return _hash_bytes("cycle", str(self._depth_by_id[id(value)]).encode())

        self._depth_by_id[id(value)] = len(self._depth_by_id)
        kind, parts = self._describe(value)
        digest = _hash_bytes(kind, b"".join([self.hash_value(part) for part in parts]))
        del self._depth_by_id[id(value)]
        if isinstance(value, FunctionType | type | ModuleType):
            self._definition_digests[id(value)] = (value, digest)
        return digest

    def _describe(self, value: object) -> tuple[str, Iterable[object]]:
        """Split a value into a label of its kind and the parts that determine its behaviour."""
        match value:
            case list() | tuple() if type(value) in (list, tuple):
                return type(value).__name__, value
            case dict() | MappingProxyType() if type(value) in (dict, MappingProxyType):
                return type(value).__name__, value.items()
            case set() | frozenset():  # The order of a set of strings differs between processes.
                digests = sorted(self.hash_value(item) for item in value)
                return "set", [type(value), getattr(value, "__dict__", None), *digests]
            case np.ndarray() if type(value).__reduce__ is np.ndarray.__reduce__:
                return "array", _describe_array(value)
            case UnitBase():
                base_unit = value.decompose()
                return "unit", [str(value), base_unit.scale, str(base_unit)]
            case FunctionType():
                return "function", _describe_function(value)
            case CodeType():
                return "code", _describe_code(value)
            case CellType():
                return "cell", _describe_cell(value)
            case MethodType():
                return "method", [value.__func__, value.__self__]
            case type():
                return "class", self._describe_class(value)
            case ModuleType():
                return "module", _describe_module(value)
            case property():
                return "property", [type(value), value.fget, value.fset, value.fdel]
            case staticmethod() | classmethod():
                return type(value).__name__, [value.__func__]
            case GetSetDescriptorType() | MemberDescriptorType():
                return "descriptor", [value.__name__]
        return "object", _describe_object(value)

    def _describe_class(self, cls: type) -> list[object]:
        if reference := _find_library_reference(cls, cls.__module__, cls.__qualname__):
            return reference
        version = get_library_version(cls.__module__)
        if version is None:
            self.user_classes.append(cls)
        attributes = {
            name: attribute
            for name, attribute in sorted(vars(cls).items())
            if name not in _IGNORED_CLASS_ATTRIBUTES
        }
        return [version, cls.__qualname__, type(cls), cls.__bases__, attributes]


def _hash_bytes(kind: str, content: bytes) -> bytes:
    digest = hashlib.sha256(f"{kind}:".encode())
    digest.update(content)
    return digest.digest()


def _find_library_reference(value: object, module_name: str | None, name: str) -> list[object]:
    """Identify a value by module, name and version; empty unless a library exports that name."""
    target: object = sys.modules.get(module_name or "")
    if target is None or not (version := get_library_version(module_name or "")):
        return []
    for attribute in name.split("."):
        target = getattr(target, attribute, None)
    return [module_name, name, version] if target is value else []


def _describe_array(array: AnyArray) -> list[object]:
    # The bytes of an object array are addresses.
    content = array.ravel().tolist() if array.dtype.hasobject else array.tobytes()
    return [type(array), repr(array.dtype), array.shape, content, getattr(array, "__dict__", None)]


def _describe_code(code: CodeType) -> list[object]:
    """List what a code object does, without its file name or line numbers."""
    return [
        code.co_code,
        code.co_consts,
        code.co_names,
        code.co_varnames,
        code.co_freevars,
        code.co_cellvars,
        code.co_argcount,
        code.co_posonlyargcount,
        code.co_kwonlyargcount,
        code.co_flags,
        code.co_exceptiontable,
    ]


def _describe_cell(cell: CellType) -> list[object]:
    try:
        return [cell.cell_contents]
    except ValueError:  # The variable has not been assigned.
        return []


def _describe_function(function: FunctionType) -> list[object]:
    if reference := _find_library_reference(function, function.__module__, function.__qualname__):
        return reference
    parts: list[object] = [
        function.__name__,
        function.__code__,
        function.__defaults__,
        function.__kwdefaults__,
        function.__closure__,
        vars(function),
    ]
    # A decorator's wrapper has the __module__ of the wrapped function, but its own globals.
    if version := get_library_version(function.__globals__.get("__name__", "")):
        return [*parts, function.__globals__["__name__"], version]
    for dependency in find_dependencies(function.__code__):
        if isinstance(dependency, GlobalRead):
            parts.append(_resolve_global(dependency, function))
        else:
            parts.append(_resolve_import(dependency, function))
    return parts


def _resolve_global(read: GlobalRead, function: FunctionType) -> list[object]:
    """Find the value that a function reads. Of a user's module, only the named attribute counts."""
    if "import_module" in (read.name, *read.attributes):
        raise CheckpointKeyError(f"{function.__qualname__} calls import_module")
    if read.name in function.__globals__:
        value = function.__globals__[read.name]
    elif read.name in _DYNAMIC_LOOKUP_BUILTINS:
        raise CheckpointKeyError(f"{function.__qualname__} calls {read.name}")
    elif read.name in vars(builtins):
        value = vars(builtins)[read.name]
    else:
        return []
    for attribute in read.attributes:
        if not isinstance(value, ModuleType) or get_library_version(value.__name__):
            break
        value = getattr(value, attribute, None)
    return [value]


def _resolve_import(statement: Import, function: FunctionType) -> list[object]:
    """Find what an import inside a function binds. Only the user's modules are imported for this."""
    if statement.level == 0 and (version := get_library_version(statement.module_name)):
        return [version]
    try:
        module = __import__(
            statement.module_name, function.__globals__, None, statement.names, statement.level
        )
    except ImportError:  # An optional dependency that is not installed.
        return []
    return [getattr(module, name, None) for name in statement.names] or [module]


def _describe_module(module: ModuleType) -> list[object]:
    if version := get_library_version(module.__name__):
        return [module.__name__, version]
    namespace = {name: value for name, value in vars(module).items() if not name.startswith("__")}
    return [module.__name__, dict(sorted(namespace.items()))]


def _describe_object(value: object) -> list[object]:
    """List the class and state of an instance, as the pickle protocol gives them."""
    cls = type(value)
    if callable(value) and (parts := _describe_library_callable(value)):
        return parts
    try:
        reducer = copyreg.dispatch_table.get(cls)
        reduction = reducer(value) if reducer else value.__reduce_ex__(_PICKLE_PROTOCOL)
    except (pickle.PickleError, AttributeError, RuntimeError, TypeError, ValueError) as error:
        raise CheckpointKeyError(f"it depends on a {cls.__qualname__}: {error}") from error
    if isinstance(reduction, str):
        return _describe_named_object(value, reduction)
    # The last three of these five items are optional.
    constructor, arguments, state, list_items, dict_items = (*reduction, None, None, None)[:5]
    if type(state) is dict and get_library_version(cls.__module__):
        state = drop_cached_properties(cls, state)
    return [cls, constructor, arguments, state, list(list_items or ()), list(dict_items or ())]


def _describe_library_callable(value: object) -> list[object]:
    """Identify a library's wrapper or singleton. The list is empty for any other callable."""
    module_name = type(value).__module__
    if not (version := get_library_version(module_name)):
        return []
    is_transparent = module_name.partition(".")[0] in _TRANSPARENT_WRAPPER_PACKAGES
    # A partial can have a __wrapped__ too, but its arguments change the results.
    if is_transparent and hasattr(value, "__wrapped__") and not isinstance(value, partial):
        numba_options = getattr(value, "targetoptions", None)
        return [type(value).__qualname__, version, value.__wrapped__, numba_options]
    # Such as scipy.stats.norm, whose state includes NumPy's global random generator.
    for name, attribute in getattr(sys.modules.get(module_name), "__dict__", {}).items():
        if attribute is value:
            return _find_library_reference(value, module_name, name)
    return []


def _describe_named_object(value: object, name: str) -> list[object]:
    """Identify an object that is pickled by its name, such as a compiled function."""
    # SciPy's ufuncs have no __module__.
    for module_name in (
        getattr(value, "__module__", None),
        type(value).__module__,
        "scipy.special",
    ):
        if reference := _find_library_reference(value, module_name, name):
            return reference
    raise CheckpointKeyError(f"it depends on {name}, which has neither Python code nor a version")


def drop_cached_properties(cls: type, attributes: Mapping[str, object]) -> dict[str, object]:
    """Remove the attributes that an instance computes from its others on first use.

    Parameters
    ----------
    cls
        The instance's class.
    attributes
        Its ``__dict__``.

    Returns
    -------
    dict
        The attributes that are not values of a `functools.cached_property`.
    """
    return {
        name: attribute
        for name, attribute in attributes.items()
        if not isinstance(getattr(cls, str(name), None), cached_property)
    }
