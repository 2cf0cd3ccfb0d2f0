"""The version of the package, and the format version of its result files."""

from grbplateau.errors import InputError

__version__ = "0.5.0"

FORMAT_VERSION = 1
"""Stored in every result file. Increment it only together with a tested migration."""


def check_format_version(version: object) -> None:
    """Reject a file from a later release, which this release might misread.

    Parameters
    ----------
    version
        The file's ``format_version``, as a number or as text.

    Raises
    ------
    InputError
        If `version` is not an integer, or is greater than `FORMAT_VERSION`.
    """
    text = str(version).strip(' "').removesuffix(".0")
    if not text.isdecimal():
        raise InputError(f"format_version must be an integer, got {str(version)[:20]!r}")
    if float(text) > FORMAT_VERSION:
        raise InputError("was written by a newer grbplateau; upgrade to read it")
