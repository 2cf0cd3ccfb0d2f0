"""An output directory that never overwrites a file which the package did not write.

Its hidden state directory holds the records that make this possible. The file ``written`` lists a
digest of the name and content of every file ever written. For each command, a file with the
command's name lists the files that it owns. Both have one entry on each line.
"""

import hashlib
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from astropy.table import Table
from filelock import FileLock, Timeout

from grbplateau.errors import OutputError
from grbplateau.io.writers.tables import encode_table
from grbplateau.utils.filesystem import write_atomically
from grbplateau.utils.typing import StrPath
from grbplateau.utils.validation import to_path

STATE_DIRECTORY = ".grbplateau"
"""The hidden subdirectory for the records of written files, and for checkpoints."""
SUPERSEDED_DIRECTORY = "superseded"
"""The subdirectory for results that a later run of the same command did not write again."""
UNKNOWN_COMMAND = ""
"""The owner of a result that no command's record lists. Any command may replace it."""

_DIGEST_RECORD = "written"
_LOCK_FILE = ".lock"
_DIGEST_LENGTH = 32


class OutputDirectory:
    """A directory in which files are written atomically.

    A file is replaced only if its content is what the same command once wrote there. This protects
    a user's own files, results that they have edited, and the results of other commands.

    Parameters
    ----------
    path
        The directory. It is created when the first file is written.
    provenance
        Settings, seed and input digests, which are stored in every table.
    command
        The name of the command that owns the files.
    on_wait
        If given, the directory is locked from its first use until `release`. This function is
        called before waiting for a lock that another process holds.

    Attributes
    ----------
    checkpoint_directory
        The directory for the checkpoints from which a batch resumes.
    input_paths
        Resolved paths that are never replaced or moved.
    written_names
        The files that this object has written, relative to `path`.
    """

    def __init__(
        self,
        path: StrPath,
        provenance: Mapping[str, object] | None = None,
        command: str = UNKNOWN_COMMAND,
        on_wait: Callable[[], None] | None = None,
    ) -> None:
        self.path = path if isinstance(path, Path) else to_path(path, "path")
        self.provenance = dict(provenance or {})
        self.command = command
        self.checkpoint_directory = self.path / STATE_DIRECTORY / "resume"
        self.input_paths: set[Path] = set()
        self.written_names: set[str] = set()
        self._state_directory = self.path / STATE_DIRECTORY
        self._on_wait = on_wait
        self._lock = FileLock(self._state_directory / _LOCK_FILE)
        self._read_records()

    def with_path(self, path: StrPath) -> OutputDirectory:
        """Open another directory for the same command, provenance and inputs, without a lock.

        Parameters
        ----------
        path
            The other directory.

        Returns
        -------
        OutputDirectory
            It shares this object's `input_paths`.
        """
        directory = OutputDirectory(path, self.provenance, self.command)
        directory.input_paths = self.input_paths
        return directory

    def release(self) -> None:
        """Release the lock, so that other processes can use the directory."""
        self._lock.release(force=True)

    def get_owning_command(self, path: Path) -> str | None:
        """Look up the command that wrote a file.

        Parameters
        ----------
        path
            The file.

        Returns
        -------
        str or None
            The command's name, or `UNKNOWN_COMMAND`. None if the file is outside the directory,
            was not written by the package, or has been modified.
        """
        name = self._get_relative_name(path)
        if not (name and self._digests and path.is_file()):
            return None
        if _compute_digest(name, path.read_bytes()) not in self._digests:
            return None
        return self._command_by_name.get(name, UNKNOWN_COMMAND)

    def check_writable(self, *names: str) -> None:
        """Raise `OutputError` if writing any of these files would destroy a protected one.

        Parameters
        ----------
        *names
            Paths relative to the directory.
        """
        if self._state_directory.is_dir():
            self._acquire_lock()
        for name in names:
            path = self.path / name
            if self._get_relative_name(path) is None:
                raise OutputError(f"{name}: is outside {self.path}")
            if path.is_dir():
                raise OutputError(f"{path}: is a directory, where a file is to be written")
            if path.exists() and path.stat().st_size:
                self._check_replaceable(path)

    def write(self, name: str, content: bytes) -> Path:
        """Write a file, and record it as this command's.

        Parameters
        ----------
        name
            Its path relative to the directory.
        content
            Its content.

        Returns
        -------
        pathlib.Path
            The path of the file.
        """
        self._acquire_lock()
        self.check_writable(name)
        previous_command = self._command_by_name.get(name, UNKNOWN_COMMAND)
        if self.command not in (UNKNOWN_COMMAND, previous_command):
            self._remove_from_record(previous_command, {name})
            self._append_to_record(self.command, name)
            self._command_by_name[name] = self.command
        self.written_names.add(name)
        return self._write_with_digest(name, content)

    def write_table(self, name: str, table: Table) -> Path:
        """Write a table with the provenance.

        Parameters
        ----------
        name
            Its path relative to the directory. The suffix selects the format.
        table
            The table.

        Returns
        -------
        pathlib.Path
            The path of the file.
        """
        return self.write(name, encode_table(table, Path(name).suffix, self.provenance))

    def write_all(self, files: Mapping[str, bytes]) -> None:
        """Write several files, or none if `check_writable` rejects one.

        Parameters
        ----------
        files
            The content of each file, by its path relative to the directory.
        """
        self.check_writable(*files)
        for name, content in files.items():
            self.write(name, content)

    def move_superseded_files(self, name_filter: Callable[[str], bool] | None = None) -> int:
        """Move the command's earlier results that were not written again to `SUPERSEDED_DIRECTORY`.

        Inputs and modified files are not moved.

        Parameters
        ----------
        name_filter
            Returns True for the relative paths to consider. By default, all.

        Returns
        -------
        int
            The number of files moved.
        """
        candidate_names = [
            name for name in self._command_by_name if name_filter is None or name_filter(name)
        ]
        stale_names = set(filter(self._is_stale, candidate_names))
        for name in stale_names:
            new_name = f"{SUPERSEDED_DIRECTORY}/{name}"
            self.check_writable(new_name)
            self._write_with_digest(new_name, (self.path / name).read_bytes())
            (self.path / name).unlink()
        self._remove_from_record(self.command, stale_names)
        return len(stale_names)

    def _is_stale(self, name: str) -> bool:
        path = self.path / name
        return (
            self._command_by_name[name] == self.command
            and name not in self.written_names
            and self.get_owning_command(path) == self.command
            and path.resolve() not in self.input_paths
        )

    def _check_replaceable(self, path: Path) -> None:
        if path.resolve() in self.input_paths:
            raise OutputError(
                f"{path}: is an input, and would be replaced; choose another output path"
            )
        owning_command = self.get_owning_command(path)
        if owning_command is None:
            raise OutputError(
                f"{path}: exists, and grbplateau did not write it or it was modified since; "
                "move it or choose another output path"
            )
        if owning_command not in (UNKNOWN_COMMAND, self.command):
            raise OutputError(
                f"{path}: is a result of grbplateau {owning_command}; choose another output path"
            )

    def _get_relative_name(self, path: Path) -> str | None:
        """Express a path relative to the directory; None if it is outside."""
        absolute_path = _to_absolute_path(path)
        directory = _to_absolute_path(self.path)
        if not absolute_path.is_relative_to(directory):
            return None
        return absolute_path.relative_to(directory).as_posix()

    def _acquire_lock(self) -> None:
        if self._on_wait is None or self._lock.is_locked:
            return
        self._append_to_record(_DIGEST_RECORD, "")  # Creates the directory, or raises OutputError.
        with suppress(NotImplementedError):  # Some clusters' file systems have no locks.
            try:
                self._lock.acquire(blocking=False)
            except Timeout:
                self._on_wait()
                self._lock.acquire()
        self._read_records()

    def _read_records(self) -> None:
        self._digests = set(_read_record(self._state_directory / _DIGEST_RECORD))
        self._command_by_name: dict[str, str] = {}
        for path in self._state_directory.glob("*"):
            if path.name not in (_DIGEST_RECORD, _LOCK_FILE):
                self._command_by_name.update(dict.fromkeys(_read_record(path), path.name))

    def _write_with_digest(self, name: str, content: bytes) -> Path:
        """Record the digest first, so that a crash cannot leave a result that looks modified."""
        digest = _compute_digest(name, content)
        if digest not in self._digests:
            self._append_to_record(_DIGEST_RECORD, digest)
            self._digests.add(digest)
        write_atomically(self.path / name, content)
        return self.path / name

    def _append_to_record(self, record_name: str, entry: str) -> None:
        try:
            self._state_directory.mkdir(parents=True, exist_ok=True)
            with (self._state_directory / record_name).open("ab") as file:
                file.write(os.fsencode(f"\n{entry}\n"))
        except OSError as error:
            raise OutputError(f"{self.path}: cannot write: {error.strerror}") from error

    def _remove_from_record(self, command: str, names: set[str]) -> None:
        if command == UNKNOWN_COMMAND or not names:
            return
        record_path = self._state_directory / command
        remaining_names = [name for name in _read_record(record_path) if name not in names]
        write_atomically(record_path, os.fsencode("\n".join(remaining_names)))


def find_owning_commands(files: Iterable[Path]) -> dict[Path, str]:
    """Identify unmodified results, from the records of every directory above each file.

    Parameters
    ----------
    files
        Any files.

    Returns
    -------
    dict
        The command that wrote each result, or `UNKNOWN_COMMAND`. Other files are absent.
    """
    open_directory = cache(OutputDirectory)
    command_by_path = {}
    for path in files:
        for directory in _to_absolute_path(path).parents:
            command = open_directory(directory).get_owning_command(path)
            if command is not None:
                command_by_path[path] = command
    return command_by_path


def _to_absolute_path(path: Path) -> Path:
    """Normalize a path without resolving links: a subdirectory may be linked to another disk."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _read_record(path: Path) -> list[str]:
    """Read a record's entries. A missing or unreadable record has none."""
    try:
        lines = path.read_bytes().splitlines()
    except OSError:
        return []
    return [line.decode("utf-8", "surrogateescape") for line in lines if line]


def _compute_digest(name: str, content: bytes) -> str:
    return hashlib.sha256(os.fsencode(name) + b"\0" + content).hexdigest()[:_DIGEST_LENGTH]
