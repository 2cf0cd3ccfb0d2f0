import os
from pathlib import Path

import pytest

from grbplateau.errors import OutputError
from grbplateau.utils import filesystem


def test_write_atomically_creates_parents_and_leaves_no_other_file(tmp_path):
    filesystem.write_atomically(tmp_path / "a/b", b"content")
    assert [path.read_bytes() for path in (tmp_path / "a").iterdir()] == [b"content"]


def test_write_atomically_cleans_up_after_failure(tmp_path):
    (tmp_path / "directory").mkdir()
    with pytest.raises(OutputError, match="directory: cannot write"):
        filesystem.write_atomically(tmp_path / "directory", b"content")
    assert [path.name for path in tmp_path.iterdir()] == ["directory"]


def test_read_with_checksum_returns_content(tmp_path):
    filesystem.write_with_checksum(tmp_path / "a", b"content")
    assert filesystem.read_with_checksum(tmp_path / "a") == b"content"


def test_read_with_checksum_rejects_truncated_file(tmp_path):
    path = tmp_path / "a"
    filesystem.write_with_checksum(path, b"content")
    path.write_bytes(path.read_bytes()[:-1])
    assert filesystem.read_with_checksum(path) is None


def test_read_with_checksum_rejects_renamed_and_missing_files(tmp_path):
    filesystem.write_with_checksum(tmp_path / "a", b"content")
    (tmp_path / "a").rename(tmp_path / "b")
    assert filesystem.read_with_checksum(tmp_path / "a") is None
    assert filesystem.read_with_checksum(tmp_path / "b") is None


def test_writable_cache_needs_no_worker_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("GRBPLATEAU_CACHE", str(tmp_path))
    assert filesystem.get_cache_path("a/b") == tmp_path / "a/b"
    assert filesystem.get_cache_environment() == {}


def test_read_only_cache_is_replaced_without_changing_environment(tmp_path, monkeypatch):
    (tmp_path / "file").touch()  # Nothing can be created below a file, even by root.
    monkeypatch.setenv("GRBPLATEAU_CACHE", str(tmp_path / "file/cache"))
    monkeypatch.delenv("GRBPLATEAU_SCRATCH", raising=False)
    path = filesystem.get_cache_path("entry")
    assert filesystem.is_writable(path)
    assert "GRBPLATEAU_SCRATCH" not in os.environ
    assert Path(filesystem.get_cache_environment()["GRBPLATEAU_SCRATCH"]) == path.parent
