"""The outcome of a fit, as results and tables record it."""

from enum import StrEnum

LIMIT_SIGNS = {"upper": "<", "lower": ">"}
"""The sign that is printed before a value, by the cell of its ``NAME_limit`` column."""


class FitStatus(StrEnum):
    """The ``status`` column. Each member equals its string, as in ``fit.status == "ok"``."""

    OK = "ok"
    POOR_FIT = "poor_fit"
    NO_PLATEAU = "no_plateau"
    TOO_FEW_POINTS = "too_few_points"
    FAILED = "failed"


class Ending(StrEnum):
    """The ``ending`` column: what follows the plateau."""

    DECAY = "decay"
    DROP = "drop"
    UNDETERMINED = ""
    """There is no plateau, or the fit was by least squares."""
