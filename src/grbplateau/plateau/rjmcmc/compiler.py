"""The decorators that compile the model with Numba."""

import importlib
import logging
from collections.abc import Callable
from functools import cache
from typing import cast

from numba import njit

from grbplateau.plateau.rjmcmc.caching import enable_disk_cache

_logger = logging.getLogger(__name__)

# Undocumented options that affect only speed. The model allocates nothing, so it needs no reference
# counting of arrays (the Numba runtime), and no function is called through a C function pointer.
_PRIVATE_OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True}


def compile_function[**Parameters, Result](
    function: Callable[Parameters, Result],
) -> Callable[Parameters, Result]:
    """Compile a function that other compiled functions call.

    Parameters
    ----------
    function
        Code that Numba supports in nopython mode, and that allocates no array.

    Returns
    -------
    callable
        A Numba dispatcher, which compiles on first use.
    """
    return cast(Callable[Parameters, Result], njit(**_get_options())(function))


def compile_inline[**Parameters, Result](
    function: Callable[Parameters, Result],
) -> Callable[Parameters, Result]:
    """Compile a small function into its callers, so that their loops can be vectorized.

    Parameters
    ----------
    function
        As for `compile_function`.

    Returns
    -------
    callable
        A Numba dispatcher, which compiles on first use.
    """
    return cast(Callable[Parameters, Result], njit(**_get_options(), forceinline=True)(function))


def compile_entry_point[**Parameters, Result](
    function: Callable[Parameters, Result],
) -> Callable[Parameters, Result]:
    """Compile a function that Python calls, and cache its machine code on disk.

    Parameters
    ----------
    function
        As for `compile_function`.

    Returns
    -------
    callable
        A Numba dispatcher, which releases the GIL while it runs.
    """
    dispatcher = njit(**_get_options(), nogil=True)(function)
    enable_disk_cache(dispatcher)
    return cast(Callable[Parameters, Result], dispatcher)


@cache
def _get_options() -> dict[str, str | bool]:
    """Get the options for `njit`, without any private one that this Numba does not support.

    fastmath stays off: with it, fresh and cached code round differently, and chains diverge.
    """
    try:
        target_options = importlib.import_module("numba.core.cpu").CPUTargetOptions
    except ImportError, AttributeError:
        target_options = None
    options: dict[str, str | bool] = {"error_model": "numpy"}
    for name, value in _PRIVATE_OPTIONS.items():
        if hasattr(target_options, name):
            options[name] = value
        else:
            _logger.info("Numba does not support the option %s, so fits may be slower", name)
    return options
