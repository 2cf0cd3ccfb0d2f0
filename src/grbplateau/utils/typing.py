"""Type aliases for arrays and paths in signatures."""

from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
AnyFloats = NDArray[np.floating[Any]]
"""Single or double precision."""
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Strings = NDArray[np.str_]
AnyArray = NDArray[Any]
"""A table column, whose dtype is known only at run time."""
StrPath = str | PathLike[str]
