"""The validated settings of the burst stage, with files read and names resolved.

They are sent to the workers, and they key the checkpoints.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Self, get_args

from grbplateau.distances import Distances
from grbplateau.errors import InputError
from grbplateau.physics import Assumptions
from grbplateau.pipeline.config import FitOptions
from grbplateau.plateau.fitting import Method
from grbplateau.plateau.shapes import get_shape
from grbplateau.reconstruction import Model
from grbplateau.reconstruction.filling import Grid
from grbplateau.reconstruction.interval_calibration import Recipe
from grbplateau.utils.validation import check_boolean, check_choice

if TYPE_CHECKING:
    from grbplateau.plateau.rjmcmc.priors import Priors


@dataclass(frozen=True, kw_only=True)
class FitSettings:
    """The arguments of `fit_plateau` that all bursts share."""

    method: Method
    shape: str
    count_reconstructed: bool
    priors: "Priors | None"

    @classmethod
    def from_options(cls, options: FitOptions) -> Self:
        """Validate the options, and read any priors.

        Parameters
        ----------
        options
            As the user gave them.

        Returns
        -------
        FitSettings
            The settings.
        """
        check_choice(options.method, get_args(Method), "`method`")
        check_boolean(options.count_reconstructed, "`count_reconstructed`")
        get_shape(options.shape)
        priors = None
        if options.priors is not None:
            from grbplateau.plateau.prior_files import resolve_priors  # Imports Numba.

            if options.method != "posterior":
                raise InputError("`priors` applies to the posterior, not to least squares")
            priors = resolve_priors(options.priors)
        return cls(
            method=options.method,
            shape=options.shape,
            count_reconstructed=options.count_reconstructed,
            priors=priors,
        )


@dataclass(frozen=True, kw_only=True)
class FillSettings:
    """The arguments of `reconstruct`."""

    model: Model
    recipe: Recipe = "default"
    grid: Grid | None = None


@dataclass(frozen=True, kw_only=True)
class PhysicsSettings:
    """The arguments of `derive_physics`."""

    distances: Distances
    assumptions: Assumptions
    absorbed: bool


class FigureStyle(StrEnum):
    """How the figure of each burst is rendered."""

    NONE = "none"
    DIRECT = "direct"
    """By the direct renderer, which is several times faster and draws text as outlines."""
    AXES = "axes"
    """On matplotlib axes, with embedded fonts."""


@dataclass(frozen=True, kw_only=True)
class FileSettings:
    """Which files the workers encode for each burst, beside its filled curve and luminosities.

    Attributes
    ----------
    prefix
        The start of the name of each burst's files, such as ``curves/``.
    figure_style
        Whether and how to draw its figure.
    draws
        Whether to encode its posterior draws.
    report_details
        Whether to encode its charts and tables for the HTML report.
    """

    prefix: str = ""
    figure_style: FigureStyle = FigureStyle.NONE
    draws: bool = False
    report_details: bool = False


@dataclass(frozen=True, kw_only=True)
class BurstSettings:
    """The steps to apply to each burst. None skips a step.

    Attributes
    ----------
    fitting, filling, physics
        The computations. Physics needs a fit.
    files
        The files to encode.
    keep_draws
        Whether the returned fits keep their draws, which take far more memory than the rest.
    """

    fitting: FitSettings | None = None
    filling: FillSettings | None = None
    physics: PhysicsSettings | None = None
    files: FileSettings | None = None
    keep_draws: bool = False
