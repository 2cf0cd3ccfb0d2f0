"""Exceptions that a user can act on. The command prints each as one line."""

import re


def format_option_flags(message: str) -> str:
    """Replace each option name in backquotes by its command-line flag.

    Messages put a name in backquotes only if it is both a Python parameter and a flag.

    Parameters
    ----------
    message
        Text such as ``"check `time_unit`"``.

    Returns
    -------
    str
        The text with flags, such as ``"check --time-unit"``.
    """
    return re.sub(r"`([a-z_]+)`", lambda match: "--" + match[1].replace("_", "-"), message)


class GRBPlateauError(Exception):
    """Base class of every exception that the package raises deliberately."""


class InputError(GRBPlateauError, ValueError):
    """A file, a table or an argument is invalid."""


class TooFewPointsError(InputError):
    """A light curve is valid, but has too few points for the requested operation."""


class DownloadError(GRBPlateauError):
    """A download failed, or returned unexpected content."""


class UnreachableError(DownloadError):
    """A server timed out or failed repeatedly, so its other URLs are not tried."""


class OutputError(GRBPlateauError):
    """A result cannot be written."""


class ConvergenceError(GRBPlateauError):
    """A sampler, a least-squares fit or a network did not converge, so there is no result."""
