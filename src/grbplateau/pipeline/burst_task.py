"""The task that a worker runs on a group of bursts: fill, fit, derive physics and encode files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from grbplateau.core.catalog import Catalog
from grbplateau.core.lightcurve import LightCurve
from grbplateau.io.readers.windows import Window
from grbplateau.physics import Physics
from grbplateau.physics.derived_quantities import derive_burst_physics
from grbplateau.pipeline.burst_settings import BurstSettings, FitSettings, PhysicsSettings
from grbplateau.pipeline.writers.burst_files import encode_burst_files
from grbplateau.plateau import PlateauFit, fit_plateau
from grbplateau.reconstruction import LogPoints, Reconstruction, reconstruct_many


class BurstInput(NamedTuple):
    """One light curve, its fit window, and its row of the burst table."""

    curve: LightCurve
    window: Window
    burst: Catalog


@dataclass(frozen=True)
class BurstOutput:
    """What a worker returns for one burst, and what a checkpoint stores.

    Attributes
    ----------
    fit, physics
        None for a step that was skipped.
    files
        The content of each of its files, by name.
    report_details
        Its encoded charts and tables for the HTML report, if requested.
    """

    fit: PlateauFit | None
    physics: Physics | None
    files: Mapping[str, bytes] = field(default_factory=dict)
    report_details: str = ""


def process_bursts(
    settings: BurstSettings, seed: int, inputs: Sequence[BurstInput]
) -> list[BurstOutput]:
    """Apply the requested steps to a group of bursts.

    Parameters
    ----------
    settings
        The steps.
    seed
        The run's seed.
    inputs
        The bursts. They are filled together, since some models train several at once.

    Returns
    -------
    list of BurstOutput
        One for each of `inputs`.
    """
    reconstructions = _fill_gaps(settings, seed, [item.curve for item in inputs])
    outputs = []
    for index, item in enumerate(inputs):
        fit = None
        physics = None
        if settings.fitting:
            fit = _fit_afterglow(settings.fitting, seed, item)
            if settings.physics:
                physics = compute_physics(settings.physics, seed, fit, item.burst)
        files: dict[str, bytes] = {}
        report_details = ""
        if settings.files:
            files, report_details = encode_burst_files(
                settings.files, seed, item.curve, fit, reconstructions.get(index), physics
            )
        if fit and not settings.keep_draws:
            fit = fit.without_draws()
        outputs.append(BurstOutput(fit, physics, files, report_details))
    return outputs


def compute_physics(
    settings: PhysicsSettings, seed: int, fit: PlateauFit, burst: Catalog
) -> Physics:
    """Derive one burst's physics under the run's settings.

    Parameters
    ----------
    settings
        The distances and assumptions.
    seed
        The run's seed.
    fit
        The burst's fit, of any status.
    burst
        Its row of the burst table.

    Returns
    -------
    Physics
        With a note for everything that could not be derived.
    """
    return derive_burst_physics(
        fit, burst, settings.distances, settings.assumptions, seed, absorbed=settings.absorbed
    )


def _fill_gaps(
    settings: BurstSettings, seed: int, curves: Sequence[LightCurve]
) -> dict[int, Reconstruction]:
    """Reconstruct the light curves, and return the results by their indices in `curves`."""
    filling = settings.filling
    if not filling:
        return {}
    indices = list(range(len(curves)))
    if settings.fitting:  # A curve that is too short to fill still gets the status of its fit.
        indices = [i for i in indices if _count_times(curves[i]) >= filling.model.min_time_count]
    reconstructions = reconstruct_many(
        [curves[index] for index in indices],
        model=filling.model,
        recipe=filling.recipe,
        grid=filling.grid,
        seed=seed,
    )
    return dict(zip(indices, reconstructions, strict=True))


def _count_times(curve: LightCurve) -> int:
    return len(np.unique(LogPoints.from_lightcurve(curve).log_t))


def _fit_afterglow(settings: FitSettings, seed: int, item: BurstInput) -> PlateauFit:
    t90 = float(item.burst.t90[0])
    return fit_plateau(
        item.curve,
        method=settings.method,
        shape=settings.shape,
        count_reconstructed=settings.count_reconstructed,
        priors=settings.priors,
        start=item.window.start,
        end=item.window.end,
        masks=item.window.masks,
        t90=None if np.isnan(t90) else t90,
        seed=seed,
    )
