"""NumPy records, the data structures of compiled code.

Each record is declared once, as a `Protocol` whose annotations give both the static types and the
memory layout. An array field is annotated with its subarray dtype::

    class Example(Protocol):
        count: int
        values: Annotated[Float32s, np.dtype((np.float32, 8))]
"""

from typing import Annotated, Any, get_origin, get_type_hints, is_protocol

import numpy as np
from numpy.typing import NDArray

Float32s = NDArray[np.float32]
Scalar = float | np.float32
"""A number in single or double precision."""
RecordArray = NDArray[np.void]
"""An array of records. Its fields are read by name, as in ``states["count"]``."""


def build_dtype(record_type: type) -> np.dtype[np.void]:
    """Build the structured dtype that a record's class declares.

    Parameters
    ----------
    record_type
        A `Protocol` whose fields are scalars, annotated arrays or other records.

    Returns
    -------
    numpy.dtype
        The fields in order of declaration, aligned as in a C struct.
    """
    fields = []
    for name, annotation in get_type_hints(record_type, include_extras=True).items():
        if get_origin(annotation) is Annotated:
            field_dtype = annotation.__metadata__[0]
        elif is_protocol(annotation):
            field_dtype = build_dtype(annotation)
        else:
            field_dtype = np.dtype(annotation)
        fields.append((name, field_dtype))
    return np.dtype(fields, align=True)


def create_record(dtype: np.dtype[np.void]) -> Any:
    """Create one record of zeros, whose fields are attributes in Python as in compiled code.

    Parameters
    ----------
    dtype
        The result of `build_dtype`.

    Returns
    -------
    numpy.record
        The caller annotates it with the `Protocol` that declares `dtype`.
    """
    return np.zeros(1, dtype).view(np.recarray)[0]


def is_record_finite(record: object) -> bool:
    """Test whether a record has no NaN or infinite value.

    Parameters
    ----------
    record
        A result of `create_record`, with no nested records.

    Returns
    -------
    bool
        True if every element of every field is finite.
    """
    array = np.asarray(record)
    return all(np.isfinite(array[name]).all() for name in array.dtype.names or ())
