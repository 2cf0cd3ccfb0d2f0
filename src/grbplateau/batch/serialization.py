"""Results as MessagePack. Unlike unpickling, loading them runs no code that the file chooses.

A value that MessagePack lacks is stored as a list: an empty extension, whose code is a `_Tag`, and
then the value's parts. Records are restored without a call to their constructors, and only from
this package, from `_LIBRARY_RECORD_NAMES`, or from classes that the caller lists.
"""

import sys
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, is_dataclass
from enum import Enum, IntEnum, auto
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from types import FunctionType, MappingProxyType
from typing import Any, Literal

import msgpack
import numpy as np
from astropy import units as u
from astropy.table import Column, MaskedColumn, QTable, Table
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from grbplateau.batch.checkpoint_keys import drop_cached_properties
from grbplateau.batch.code_versions import PACKAGE_NAME
from grbplateau.utils.typing import AnyArray

_LIBRARY_RECORD_NAMES = frozenset(
    {
        "numpy.polynomial.polynomial:Polynomial",
        "scipy.interpolate._fitpack2:InterpolatedUnivariateSpline",
        "scipy.interpolate._fitpack2:LSQUnivariateSpline",
        "scipy.interpolate._fitpack2:UnivariateSpline",
    }
)
"""Classes that gap models return, and whose attributes are plain data."""
_FUNCTION_MODULE_PREFIX = f"{PACKAGE_NAME}.reconstruction.models."
"""A fitted gap model can hold a function of its module. No other function is ever loaded."""


class SerializationError(ValueError):
    """A value cannot be stored, or stored bytes are not a valid value."""


class _Tag(IntEnum):
    TUPLE = auto()
    SET = auto()
    FROZENSET = auto()
    ORDERED_DICT = auto()
    MAPPING_PROXY = auto()
    LARGE_INTEGER = auto()
    COMPLEX = auto()
    PATH = auto()
    FLOAT64 = auto()
    NUMPY_SCALAR = auto()
    ARRAY = auto()
    OBJECT_ARRAY = auto()
    MASKED_ARRAY = auto()
    JAX_ARRAY = auto()
    UNIT = auto()
    QUANTITY = auto()
    COLUMN = auto()
    TABLE = auto()
    PARTIAL = auto()
    FUNCTION = auto()
    CLASS = auto()
    ENUM = auto()
    NAMED_TUPLE = auto()
    RECORD = auto()


_EXTENSIONS = {tag: msgpack.ExtType(int(tag), b"") for tag in _Tag}
_TAGS = {int(tag): tag for tag in _Tag}
_COLLECTION_TAGS: dict[type, _Tag] = {tuple: _Tag.TUPLE, set: _Tag.SET, frozenset: _Tag.FROZENSET}
_MAPPING_TAGS: dict[type, _Tag] = {
    OrderedDict: _Tag.ORDERED_DICT,
    MappingProxyType: _Tag.MAPPING_PROXY,
}
_COLUMN_ATTRIBUTES = ("name", "unit", "description", "format", "meta")

type _Parts = list[Any]
"""A `_Tag`, and then values whose types depend on it."""


def serialize_value(value: object, user_classes: Iterable[type] = ()) -> bytes:
    """Serialize a value.

    Parameters
    ----------
    value
        Numbers, strings, bytes, paths, containers, arrays, units, quantities, tables, and the
        package's dataclasses, named tuples and enums, nested in any way.
    user_classes
        Further dataclasses, named tuples and enums to accept.

    Returns
    -------
    bytes
        The input of `deserialize_value`.

    Raises
    ------
    SerializationError
        If `value` holds anything else.
    """
    encode = partial(_encode, _index_classes(user_classes))
    try:
        return bytes(msgpack.packb(value, default=encode, strict_types=True))
    except (TypeError, ValueError) as error:
        raise SerializationError(str(error)) from error


def deserialize_value(content: bytes, user_classes: Iterable[type] = ()) -> object:
    """Deserialize a value.

    Parameters
    ----------
    content
        The output of `serialize_value`.
    user_classes
        As given to `serialize_value`.

    Returns
    -------
    object
        A value equal to the original, with the same types.

    Raises
    ------
    SerializationError
        If `content` is invalid, or names a class or function that is not allowed.
    """
    try:
        return msgpack.unpackb(
            content,
            ext_hook=lambda code, _: _TAGS[code],
            list_hook=partial(_decode, _index_classes(user_classes)),
            strict_map_key=False,
        )
    except (AttributeError, ImportError, LookupError, TypeError, ValueError) as error:
        raise SerializationError(f"content is not a serialized result: {error!r}") from error


def _format_name(definition: type | FunctionType) -> str:
    return f"{definition.__module__}:{definition.__qualname__}"


def _index_classes(classes: Iterable[type]) -> dict[str, type]:
    return {_format_name(cls): cls for cls in classes}


@cache
def _import_definition(name: str) -> object:
    """Import a class or function of the package or of `_LIBRARY_RECORD_NAMES`; None for any other."""
    module_name, _, qualified_name = name.partition(":")
    # Importing __main__ would run the command.
    is_in_package = module_name.startswith(f"{PACKAGE_NAME}.") and "__" not in module_name
    if not (is_in_package or name in _LIBRARY_RECORD_NAMES):
        return None
    definition: object = import_module(module_name)
    for attribute in qualified_name.split("."):
        definition = getattr(definition, "__dict__", {}).get(attribute)
    # A module's namespace also holds what it imports.
    if isinstance(definition, type | FunctionType) and _format_name(definition) == name:
        return definition
    return None


def _find_class(name: str, user_classes: Mapping[str, type]) -> type | None:
    definition = user_classes.get(name) or _import_definition(name)
    return definition if isinstance(definition, type) else None


def _find_function(name: str) -> FunctionType | None:
    definition = _import_definition(name) if name.startswith(_FUNCTION_MODULE_PREFIX) else None
    return definition if isinstance(definition, FunctionType) else None


def _is_record_class(cls: type) -> bool:
    return is_dataclass(cls) or _format_name(cls) in _LIBRARY_RECORD_NAMES


def _encode(user_classes: Mapping[str, type], value: object) -> _Parts:
    parts = _split_record(value, user_classes) or _split_data(value)
    parts[0] = _EXTENSIONS[parts[0]]
    return parts


def _split_record(value: object, user_classes: Mapping[str, type]) -> _Parts | None:
    """Split an instance of an allowed class. The result is None for any other value."""
    cls = type(value)
    name = _format_name(cls)
    if _find_class(name, user_classes) is not cls:
        return None
    if isinstance(value, Enum):
        return [_Tag.ENUM, name, value.value]
    if isinstance(value, tuple) and hasattr(cls, "_fields"):
        return [_Tag.NAMED_TUPLE, name, *value]
    if not _is_record_class(cls):
        return None
    attributes = drop_cached_properties(cls, getattr(value, "__dict__", {}))
    if is_dataclass(value):  # Fields can be in slots.
        attributes.update({field.name: getattr(value, field.name) for field in fields(value)})
    return [_Tag.RECORD, name, attributes]


def _split_data(value: Any) -> _Parts:
    """Split a built-in, NumPy or astropy value. Subclasses are rejected: they would lose their type."""
    cls = type(value)
    if cls is np.float64:
        return [_Tag.FLOAT64, float(value)]
    if cls is np.ndarray:
        return _split_array(value)
    if cls in _COLLECTION_TAGS:
        return [_COLLECTION_TAGS[cls], *value]
    if cls in _MAPPING_TAGS:
        return [_MAPPING_TAGS[cls], dict(value)]
    if cls is int:
        return [_Tag.LARGE_INTEGER, hex(value)]
    if cls is complex:
        return [_Tag.COMPLEX, value.real, value.imag]
    if isinstance(value, Path):
        return [_Tag.PATH, str(value)]
    if isinstance(value, np.generic):
        return [_Tag.NUMPY_SCALAR, np.asarray(value)]
    if cls is np.ma.MaskedArray:
        return [_Tag.MASKED_ARRAY, np.asarray(value), np.ma.getmask(value), value.fill_value]
    if isinstance(value, u.UnitBase):
        return _split_unit(value)
    if cls is u.Quantity:
        return [_Tag.QUANTITY, np.asarray(value), value.unit]
    if cls in (Column, MaskedColumn):
        return [_Tag.COLUMN, value.data, *(getattr(value, name) for name in _COLUMN_ATTRIBUTES)]
    if cls in (Table, QTable):
        # A plain table keeps the names and descriptions of a QTable's quantities in its columns.
        plain_table = value if cls is Table else Table(value, copy=False)
        return [_Tag.TABLE, cls is QTable, dict(plain_table.columns), value.meta]
    if cls is partial:
        return [_Tag.PARTIAL, value.func, value.args, value.keywords]
    if cls is FunctionType and value is _find_function(name := _format_name(value)):
        return [_Tag.FUNCTION, name]
    if cls is type and _format_name(value) in _LIBRARY_RECORD_NAMES:  # A spline holds its class.
        return [_Tag.CLASS, _format_name(value)]
    if isinstance(value, getattr(sys.modules.get("jax"), "Array", ())):
        return [_Tag.JAX_ARRAY, np.asarray(value)]
    raise TypeError(f"a {cls.__qualname__} cannot be serialized")


def _split_array(array: AnyArray) -> _Parts:
    if array.dtype == object:
        return [_Tag.OBJECT_ARRAY, list(array.shape), array.ravel().tolist()]
    if array.dtype.hasobject:
        raise TypeError(f"an array of {array.dtype} cannot be serialized")
    # The memory order is kept, since it decides the order of sums and so their rounding.
    order = "F" if array.flags.fnc else "C"
    layout = [dtype_to_descr(array.dtype), list(array.shape), order, array.flags.writeable]
    return [_Tag.ARRAY, *layout, array.tobytes("A")]


def _split_unit(unit: u.UnitBase) -> _Parts:
    """Split a unit into its scale, which its string would round, and the rest."""
    unscaled_text = str(u.CompositeUnit(1, unit.bases, unit.powers))
    if _join_unit(unit.scale, unscaled_text) != unit:
        raise TypeError(f"the unit {unit} cannot be serialized")
    return [_Tag.UNIT, unit.scale, unscaled_text]


def _decode(user_classes: Mapping[str, type], items: _Parts) -> object:
    """Restore the value that a tagged list stands for. Any other list is returned unchanged."""
    if not items or type(items[0]) is not _Tag:
        return items
    tag, *parts = items
    if tag in _DATA_DECODERS:
        return _DATA_DECODERS[tag](*parts)
    name, *values = parts
    if tag is _Tag.FUNCTION and (function := _find_function(name)):
        return function
    if (cls := _find_class(name, user_classes)) is not None:
        if tag is _Tag.NAMED_TUPLE and issubclass(cls, tuple):
            return tuple.__new__(cls, values)
        if tag is _Tag.CLASS and name in _LIBRARY_RECORD_NAMES:
            return cls
        if tag is _Tag.ENUM and issubclass(cls, Enum):
            return cls(*values)
        if tag is _Tag.RECORD and _is_record_class(cls):
            return _join_record(cls, *values)
    raise ValueError(f"{name} is not allowed in a serialized result")


def _join_record(cls: type, attributes: Mapping[str, object]) -> object:
    record: object = object.__new__(cls)
    for name, value in attributes.items():
        object.__setattr__(record, name, value)
    return record


def _join_array(
    descriptor: Any, shape: list[int], order: Literal["C", "F"], is_writeable: bool, content: bytes
) -> AnyArray:
    # frombuffer rejects object dtypes, whose bytes would be taken as addresses.
    flat_array = np.frombuffer(content, descr_to_dtype(descriptor)).copy()
    flat_array.flags.writeable = is_writeable
    return flat_array.reshape(shape, order=order)


def _join_object_array(shape: list[int], items: list[object]) -> AnyArray:
    return np.fromiter(items, dtype=object, count=len(items)).reshape(shape)


def _join_jax_array(array: AnyArray) -> object:
    import jax

    with jax.enable_x64(True):  # Otherwise a 64-bit array would be truncated.
        return jax.device_put(array)


@cache
def _join_unit(scale: float, unscaled_text: str) -> u.UnitBase:
    unit = u.Unit(unscaled_text)
    return unit if scale == 1 else u.CompositeUnit(scale, [unit], [1])


def _join_column(values: AnyArray, *attributes: object) -> Column:
    cls = MaskedColumn if isinstance(values, np.ma.MaskedArray) else Column
    return cls(values, copy=False, **dict(zip(_COLUMN_ATTRIBUTES, attributes, strict=True)))


def _join_table(has_quantities: bool, columns: dict[str, Column], meta: object) -> Table:
    cls = QTable if has_quantities else Table
    return cls(list(columns.values()), names=list(columns), meta=meta, copy=False)


_DATA_DECODERS: dict[_Tag, Callable[..., object]] = {
    _Tag.TUPLE: lambda *items: items,
    _Tag.SET: lambda *items: set(items),
    _Tag.FROZENSET: lambda *items: frozenset(items),
    _Tag.ORDERED_DICT: OrderedDict,
    _Tag.MAPPING_PROXY: MappingProxyType,
    _Tag.LARGE_INTEGER: partial(int, base=16),
    _Tag.COMPLEX: complex,
    _Tag.PATH: Path,
    _Tag.FLOAT64: np.float64,
    _Tag.NUMPY_SCALAR: lambda array: array[()],
    _Tag.ARRAY: _join_array,
    _Tag.OBJECT_ARRAY: _join_object_array,
    _Tag.MASKED_ARRAY: lambda data, mask, fill: np.ma.MaskedArray(data, mask, fill_value=fill),
    _Tag.JAX_ARRAY: _join_jax_array,
    _Tag.UNIT: _join_unit,
    _Tag.QUANTITY: lambda values, unit: u.Quantity(values, unit, dtype=None, copy=False),
    _Tag.COLUMN: _join_column,
    _Tag.TABLE: _join_table,
    _Tag.PARTIAL: lambda function, arguments, keywords: partial(function, *arguments, **keywords),
}
