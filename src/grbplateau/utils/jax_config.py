"""The JAX settings that the package needs, applied only while it computes."""

import os
import shutil
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from grbplateau.utils.filesystem import get_writable_cache_path

JAX_THREAD_ENVIRONMENT = {"PJRT_NPROC": "2"}
"""Gives JAX the minimum of two threads: one runs a training loop, and the other the tasks that the
loop queues at each step. With one thread they accumulate until the loop ends, in many gigabytes."""
_MIN_CACHED_COMPILE_SECONDS = 0.05


def limit_jax_threads() -> None:
    """Limit JAX to two threads for the rest of this process, since more slow small networks down.

    This has no effect once JAX has run. It changes the environment, so only the command calls it.
    """
    os.environ.update(JAX_THREAD_ENVIRONMENT)


@contextmanager
def configure_jax(*, float64: bool) -> Iterator[None]:
    """Set JAX's precision and compilation cache, and restore the user's settings afterwards.

    Parameters
    ----------
    float64
        Compute in double precision. Samplers need it, and networks need single precision.

    Yields
    ------
    None
        While the settings apply.
    """
    import jax

    cache_directory = get_writable_cache_path("jax")
    with (
        _ensure_two_threads(),
        _use_compilation_cache(cache_directory),
        jax.enable_x64(float64),
        jax.default_matmul_precision("highest"),
        _clear_cache_on_corruption(cache_directory),
    ):
        yield


@contextmanager
def _ensure_two_threads() -> Iterator[None]:
    """Request a second thread on a single core, where JAX would start only one.

    JAX reads the variable when it first runs, and keeps those threads until the process ends.
    """
    if os.process_cpu_count() != 1:
        yield
        return
    previous_values = {name: os.environ.get(name) for name in JAX_THREAD_ENVIRONMENT}
    os.environ.update(JAX_THREAD_ENVIRONMENT)
    try:
        yield
    finally:
        for name, value in previous_values.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


@contextmanager
def _use_compilation_cache(directory: Path) -> Iterator[None]:
    import jax

    settings = {
        "jax_compilation_cache_dir": str(directory),
        "jax_persistent_cache_min_compile_time_secs": _MIN_CACHED_COMPILE_SECONDS,
        "jax_raise_persistent_cache_errors": False,
    }
    previous_settings = {name: jax.config.values[name] for name in settings}
    try:
        _apply_cache_settings(settings)
        yield
    finally:
        _apply_cache_settings(previous_settings)


def _apply_cache_settings(settings: Mapping[str, object]) -> None:
    import jax
    from jax.experimental.compilation_cache.compilation_cache import reset_cache

    for name, value in settings.items():
        jax.config.update(name, value)
    reset_cache()  # JAX reads the directory setting only once.


@contextmanager
def _clear_cache_on_corruption(directory: Path) -> Iterator[None]:
    """Empty the cache when JAX warns of a corrupt entry, which it recompiles but never replaces."""
    show_warning = warnings.showwarning

    def handle_warning(
        message: Warning | str,
        category: type[Warning],
        filename: str,
        lineno: int,
        file: TextIO | None = None,
        line: str | None = None,
    ) -> None:
        if "persistent compilation cache" in str(message):  # The warning has no class of its own.
            shutil.rmtree(directory, ignore_errors=True)
            directory.mkdir(exist_ok=True)
        else:
            show_warning(message, category, filename, lineno, file, line)

    with warnings.catch_warnings():
        warnings.filterwarnings("always", "Error .* persistent compilation cache")
        warnings.showwarning = handle_warning
        yield
