import os
import warnings

import jax
import pytest

from grbplateau.utils.jax_config import configure_jax, limit_jax_threads


def get_process_settings():
    return dict(jax.config.values), dict(os.environ), warnings.showwarning, list(warnings.filters)


@pytest.mark.parametrize(("float64", "dtype"), [(True, "float64"), (False, "float32")])
def test_configure_jax_sets_precision(float64, dtype):
    with configure_jax(float64=float64):
        assert jax.numpy.ones(1).dtype == dtype


@pytest.mark.parametrize("core_count", [1, 4])
@pytest.mark.parametrize("user_thread_count", [None, "1"])
def test_configure_jax_restores_settings_after_error(monkeypatch, core_count, user_thread_count):
    monkeypatch.setattr(os, "process_cpu_count", lambda: core_count)
    monkeypatch.delenv("PJRT_NPROC", raising=False)
    if user_thread_count:
        monkeypatch.setenv("PJRT_NPROC", user_thread_count)
    expected = get_process_settings()
    with pytest.raises(KeyError, match="a bug"), configure_jax(float64=True):
        raise KeyError("a bug")
    assert get_process_settings() == expected


def test_configure_jax_requests_two_threads_on_one_core(monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 1)
    monkeypatch.setenv("PJRT_NPROC", "1")
    with configure_jax(float64=False):
        assert os.environ["PJRT_NPROC"] == "2"


def test_limit_jax_threads_sets_environment(monkeypatch):
    monkeypatch.setenv("PJRT_NPROC", "8")
    limit_jax_threads()
    assert os.environ["PJRT_NPROC"] == "2"


def test_corrupt_compilation_cache_is_emptied(tmp_path, monkeypatch):
    monkeypatch.setenv("GRBPLATEAU_CACHE", str(tmp_path))
    (tmp_path / "jax").mkdir()
    (tmp_path / "jax/entry").touch()
    with configure_jax(float64=False):
        warnings.warn("Error reading persistent compilation cache entry", stacklevel=1)
    assert list((tmp_path / "jax").iterdir()) == []
