import logging
import sys

import numba
import pytest
from numba.core import caching as numba_caching
from numba.core import codegen, cpu, serialize
from numba.core.compiler import CompileResult

from grbplateau.plateau.rjmcmc import caching, compiler
from grbplateau.plateau.rjmcmc.compiler import compile_entry_point, compile_function

FACTOR = 2


def scale_value(x):
    return FACTOR * x


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(caching, "_status", caching._CacheStatus())
    return tmp_path


def is_loaded_from_cache():
    """Call a new dispatcher of `scale_value`, as a new process would."""
    function = compile_entry_point(scale_value)
    assert function(4) == FACTOR * 4
    return bool(function.stats.cache_hits)


def get_warnings(caplog):
    return [record.getMessage() for record in caplog.records if record.levelno >= logging.WARNING]


def test_second_use_loads_from_cache_without_warning(caplog):
    assert not is_loaded_from_cache()
    assert is_loaded_from_cache()
    assert get_warnings(caplog) == []


def test_changed_constant_causes_recompilation(monkeypatch):
    assert not is_loaded_from_cache()
    monkeypatch.setitem(globals(), "FACTOR", 3)
    assert not is_loaded_from_cache()


def test_corrupt_file_is_replaced(cache_directory):
    assert not is_loaded_from_cache()
    (path,) = cache_directory.glob("*.nbc")
    path.write_bytes(path.read_bytes()[:-9] + b"\xff" * 9)
    assert not is_loaded_from_cache()
    assert is_loaded_from_cache()


def test_read_only_directory_falls_back_to_package_cache(tmp_path, monkeypatch):
    (tmp_path / "file").touch()  # Nothing can be created below a file, even by root.
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "file/numba"))
    monkeypatch.setenv("GRBPLATEAU_CACHE", str(tmp_path / "cache"))
    assert not is_loaded_from_cache()
    assert is_loaded_from_cache()
    assert len(list(tmp_path.glob("cache/numba/*.nbc"))) == 1


def remove_cache_attribute(monkeypatch):
    """Numba's dispatcher needs its own ``_cache``, so wrap it in a function that has none."""

    def wrap_njit(**options):
        def wrap_function(function):
            dispatcher = numba.njit(**options)(function)
            return lambda x: dispatcher(x)

        return wrap_function

    monkeypatch.setattr(compiler, "njit", wrap_njit)


API_CHANGES = {
    "no dispatcher._cache": remove_cache_attribute,
    "no _rebuild": lambda patch: patch.delattr(CompileResult, "_rebuild"),
    "no _reduce": lambda patch: patch.delattr(CompileResult, "_reduce"),
    "no serialize module": lambda patch: patch.setitem(sys.modules, "numba.core.serialize", None),
    "no magic_tuple": lambda patch: patch.delattr(codegen.CPUCodegen, "magic_tuple"),
    "changed _reduce": lambda patch: patch.setattr(CompileResult, "_reduce", lambda self, x: x),
    "changed dumps": lambda patch: patch.setattr(serialize, "dumps", lambda value, file: None),
    "changed load_overload": lambda patch: patch.setattr(
        numba_caching.NullCache, "load_overload", lambda self, sig, context, flags=None: None
    ),
}


@pytest.mark.parametrize("change", API_CHANGES)
def test_private_api_change_disables_cache_with_one_warning(
    change, monkeypatch, caplog, cache_directory
):
    assert compile_function(scale_value)(4) == 8  # Completes Numba's own lazy imports.
    API_CHANGES[change](monkeypatch)
    for _ in range(2):
        assert compile_entry_point(scale_value)(4) == 8
    (message,) = get_warnings(caplog)
    assert "Compiling without a cache" in message
    assert list(cache_directory.iterdir()) == []


def test_changed_rebuild_ignores_cached_file(monkeypatch, caplog):
    assert not is_loaded_from_cache()
    monkeypatch.setattr(CompileResult, "_rebuild", classmethod(lambda cls, context: None))
    assert not is_loaded_from_cache()
    (message,) = get_warnings(caplog)
    assert "TypeError" in message


def test_cache_needs_no_import_of_numba_caching_module(monkeypatch):
    assert not is_loaded_from_cache()
    monkeypatch.setitem(sys.modules, "numba.core.caching", None)
    assert is_loaded_from_cache()


@pytest.fixture
def reset_options():
    compiler._get_options.cache_clear()
    yield
    compiler._get_options.cache_clear()


@pytest.mark.usefixtures("reset_options")
@pytest.mark.parametrize("option", ["_nrt", "no_cfunc_wrapper"])
def test_unsupported_private_option_is_omitted(option, monkeypatch):
    assert option in compile_function(scale_value).targetoptions
    (owner,) = [base for base in cpu.CPUTargetOptions.__mro__ if option in vars(base)]
    monkeypatch.delattr(owner, option)
    compiler._get_options.cache_clear()
    assert compile_entry_point(scale_value)(4) == 8
