"""A cache of each break's ramp or each flare's profile.

Most proposals change one instance, so the values of the others need not be recomputed.
"""

from typing import Annotated, Protocol

import numpy as np

from grbplateau.plateau.rjmcmc.binned_data import NODE_CAPACITY
from grbplateau.plateau.rjmcmc.compiler import compile_inline
from grbplateau.plateau.rjmcmc.components import COLUMN_COUNT, MAX_INSTANCE_COUNT
from grbplateau.plateau.rjmcmc.records import Float32s


class ComponentCache(Protocol):
    """The most recently computed values of each instance of one component.

    Attributes
    ----------
    keys
        The parameters for which each instance was computed. They must be initialized to NaN, which
        equals no key.
    values
        Each instance's values at the nodes.
    """

    keys: Annotated[Float32s, np.dtype((np.float32, (MAX_INSTANCE_COUNT, COLUMN_COUNT)))]
    values: Annotated[Float32s, np.dtype((np.float32, (MAX_INSTANCE_COUNT, NODE_CAPACITY)))]


@compile_inline
def update_key(
    cache: ComponentCache, instance: int, key: Float32s | tuple[np.float32, ...]
) -> bool:
    """Store an instance's key, and report whether it changed.

    Parameters
    ----------
    cache
        Modified in place.
    instance
        The index of the break or flare.
    key
        The parameters on which its values depend.

    Returns
    -------
    bool
        True if the key changed. The caller must then recompute ``cache.values[instance]``.
    """
    has_changed = False
    for column in range(len(key)):
        has_changed |= cache.keys[instance, column] != key[column]
        cache.keys[instance, column] = key[column]
    return has_changed
