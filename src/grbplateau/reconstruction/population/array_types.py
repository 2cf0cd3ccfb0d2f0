"""Types of the code that runs with both NumPy and JAX."""

from collections.abc import Mapping
from typing import Any

GenericArray = Any
"""An array of the module that is passed as `xp`. NumPy and JAX share no static array type."""
Weights = Mapping[str, GenericArray]
"""Trained parameters, under the keys that ``weights.npz`` stores."""
