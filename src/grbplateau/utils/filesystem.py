"""The cache directory, atomic writes, and files with checksums."""

import atexit
import hashlib
import os
import shutil
import tempfile
import uuid
from functools import cache
from pathlib import Path

import platformdirs

from grbplateau.errors import OutputError

_TEMPORARY_CACHE_VARIABLE = "GRBPLATEAU_SCRATCH"
"""The environment variable that gives workers the temporary cache of their parent process."""
_CHECKSUM_BYTE_COUNT = hashlib.sha256().digest_size


def get_cache_directory() -> Path:
    """Locate the cache directory, which need not exist or be writable.

    Returns
    -------
    pathlib.Path
        ``GRBPLATEAU_CACHE`` if that is set, and otherwise the platform's cache directory.
    """
    if directory := os.environ.get("GRBPLATEAU_CACHE"):
        return Path(directory).expanduser()
    return platformdirs.user_cache_path("grbplateau")


def get_cache_path(name: str) -> Path:
    """Locate a cache entry for reading.

    Parameters
    ----------
    name
        The entry's path, relative to the cache directory.

    Returns
    -------
    pathlib.Path
        The entry if it is readable, and otherwise the path at which it can be written.
    """
    path = get_cache_directory() / name
    return path if os.access(path, os.R_OK) else get_writable_cache_path(name)


def get_writable_cache_path(name: str) -> Path:
    """Locate a cache entry for writing.

    Parameters
    ----------
    name
        The entry's path, relative to the cache directory.

    Returns
    -------
    pathlib.Path
        A path in the cache. If that is read-only, in a temporary cache that is removed at exit.
    """
    path = get_cache_directory() / name
    return path if is_writable(path) else _get_temporary_cache() / name


def get_cache_environment() -> dict[str, str]:
    """Build the environment variables with which a worker shares this process's temporary cache.

    Workers are killed, so they could not remove temporary caches of their own.

    Returns
    -------
    dict
        Empty if the cache directory is writable.
    """
    if is_writable(get_cache_directory()):
        return {}
    return {_TEMPORARY_CACHE_VARIABLE: str(_get_temporary_cache())}


def _get_temporary_cache() -> Path:
    inherited_directory = os.environ.get(_TEMPORARY_CACHE_VARIABLE)
    if inherited_directory and Path(inherited_directory).is_dir():
        return Path(inherited_directory)
    return _create_temporary_cache()


@cache
def _create_temporary_cache() -> Path:
    directory = tempfile.mkdtemp(prefix="grbplateau-")
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    return Path(directory)


def is_writable(path: Path) -> bool:
    """Check whether a file or a directory can be written at a path.

    Parameters
    ----------
    path
        It need not exist, and neither need its parents.

    Returns
    -------
    bool
        True if `path` is writable, or if its nearest existing ancestor is a writable directory.
    """
    candidates = (path, *path.absolute().parents)
    existing_path = next(candidate for candidate in candidates if os.access(candidate, os.F_OK))
    return (existing_path == path or existing_path.is_dir()) and os.access(existing_path, os.W_OK)


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file so that a reader, even after a crash, sees either the old or the new content.

    Parameters
    ----------
    path
        The file. Missing parent directories are created.
    content
        Its complete content.

    Raises
    ------
    OutputError
        If the file cannot be written.
    """
    temporary_path = path.parent / f".{uuid.uuid4().hex}.partial"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            temporary_path.write_bytes(content)
            temporary_path.replace(path)
        finally:
            temporary_path.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"{path}: cannot write: {error.strerror}") from error


def write_with_checksum(path: Path, content: bytes) -> None:
    """Write a file atomically, prefixed with a SHA-256 checksum of its name and content.

    Parameters
    ----------
    path
        The file.
    content
        The bytes that `read_with_checksum` returns.
    """
    write_atomically(path, _compute_checksum(path, content) + content)


def read_with_checksum(path: Path) -> bytes | None:
    """Read a file from `write_with_checksum`, and verify it.

    Parameters
    ----------
    path
        The file.

    Returns
    -------
    bytes or None
        The content, or None if the file is missing, unreadable, corrupt or renamed.
    """
    try:
        file_bytes = path.read_bytes()
    except OSError:
        return None
    checksum = file_bytes[:_CHECKSUM_BYTE_COUNT]
    content = file_bytes[_CHECKSUM_BYTE_COUNT:]
    return content if checksum == _compute_checksum(path, content) else None


def _compute_checksum(path: Path, content: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + content).digest()
