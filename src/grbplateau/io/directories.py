"""Selection of the light-curve files in a directory."""

from pathlib import Path

from grbplateau.errors import InputError
from grbplateau.io.writers.output import UNKNOWN_COMMAND, find_owning_commands

_IGNORED_SUFFIXES = (
    ".png",
    ".pdf",
    ".jpg",
    ".gif",
    ".svg",
    ".html",
    ".md",
    ".py",
    ".ipynb",
    ".nc",
    ".band.ecsv",
)
_IGNORED_PREFIXES = ("README", "LICENSE")
_CURVES_DIRECTORY = "curves"
"""The subdirectory in which commands write simulated and reconstructed light curves."""


def find_input_files(directory: Path) -> list[Path]:
    """List the files below a directory that may hold light curves.

    Hidden files, figures, documents and the results of grbplateau are skipped. Simulated light
    curves are inputs. So are reconstructed ones, if `directory` itself holds them and nothing else.

    Parameters
    ----------
    directory
        The directory, which is searched recursively.

    Returns
    -------
    list of pathlib.Path
        The files, sorted by path.

    Raises
    ------
    InputError
        If the directory holds only other results.
    """
    data_files = [path for path in sorted(directory.rglob("*")) if _is_data_file(path, directory)]
    if not data_files:
        return []
    command_by_path = find_owning_commands(data_files)
    input_files = [
        path
        for path in data_files
        if path not in command_by_path
        or (command_by_path[path] == "simulate" and path.parent.name == _CURVES_DIRECTORY)
    ]
    if input_files:
        return input_files
    is_flat = all(path.parent == directory for path in data_files)
    is_from_reconstruct = set(command_by_path.values()) <= {"reconstruct", UNKNOWN_COMMAND}
    if is_flat and (directory.name == _CURVES_DIRECTORY or is_from_reconstruct):
        return data_files
    raise InputError(f"{directory}: holds the results of grbplateau, and no input light curves")


def _is_data_file(path: Path, directory: Path) -> bool:
    return (
        path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(directory).parts)
        and not path.name.lower().endswith(_IGNORED_SUFFIXES)
        and not path.name.upper().startswith(_IGNORED_PREFIXES)
    )
