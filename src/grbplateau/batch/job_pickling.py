"""Transfer of a job to another process, and of its result back.

cloudpickle sends a class of ``__main__`` by value. When it loads such a class in the process that
defined it, it replaces the methods by copies that no longer see the script's global variables. A
result therefore refers to these classes by their index in the job.
"""

import io
import pickle
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pkgutil import resolve_name
from typing import cast, override

import cloudpickle


class PickledJob[T]:
    """A job that another process can run.

    Parameters
    ----------
    job
        A function without arguments.

    Attributes
    ----------
    run
        Runs the job in any process, and returns the argument of `load_result`.
    """

    def __init__(self, job: Callable[[], T]) -> None:
        buffer = io.BytesIO()
        pickler = _JobPickler(buffer)
        pickler.dump(job)
        self._classes = tuple(pickler.classes_by_value)
        pickler.dump(self._classes)  # The same pickler refers to the classes that it has written.
        self.run: Callable[[], bytes] = partial(_run_pickled_job, buffer.getvalue())

    def load_result(self, content: bytes) -> T:
        """Unpickle the job's result.

        Parameters
        ----------
        content
            The return value of `run`.

        Returns
        -------
        T
            The result, whose classes are those of this process.
        """
        return cast(T, _ResultUnpickler(content, self._classes).load())


def _run_pickled_job(content: bytes) -> bytes:
    unpickler = pickle.Unpickler(io.BytesIO(content))
    job = unpickler.load()
    classes = unpickler.load()
    result = job()
    if not classes:
        return bytes(cloudpickle.dumps(result))  # This avoids a Python call for each object.
    buffer = io.BytesIO()
    _ResultPickler(buffer, classes).dump(result)
    return buffer.getvalue()


def _is_ufunc_without_module(value: object) -> bool:
    """Identify ufuncs such as SciPy's, by type name because workers start without NumPy."""
    return type(value).__name__ == "ufunc" and not hasattr(value, "__module__")


def _find_qualified_name(value: object) -> str:
    """Find ``module:name`` outside the user's script, which pickle would search as __mp_main__."""
    name = cast(Callable[..., object], value).__name__
    for module_name, module in sys.modules.copy().items():
        is_script = module_name in ("__main__", "__mp_main__")
        if not is_script and getattr(module, "__dict__", {}).get(name) is value:
            return f"{module_name}:{name}"
    raise pickle.PicklingError(f"no importable module defines the ufunc {name!r}")


class _JobPickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, buffer: io.BytesIO) -> None:
        super().__init__(buffer)
        self.classes_by_value: list[type] = []

    @override
    def reducer_override(self, value: object) -> object:
        if _is_ufunc_without_module(value):
            return resolve_name, (_find_qualified_name(value),)
        reduction = super().reducer_override(value)
        if isinstance(value, type) and reduction is not NotImplemented:
            self.classes_by_value.append(value)
        return reduction


class _ResultPickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, buffer: io.BytesIO, classes: Sequence[type]) -> None:
        super().__init__(buffer)
        self._class_indices = {id(cls): index for index, cls in enumerate(classes)}

    @override
    def persistent_id(self, value: object) -> int | None:
        return self._class_indices.get(id(value))


class _ResultUnpickler(pickle.Unpickler):
    def __init__(self, content: bytes, classes: Sequence[type]) -> None:
        super().__init__(io.BytesIO(content))
        self._classes = classes

    @override
    def persistent_load(self, index: int, /) -> type:
        return self._classes[index]
