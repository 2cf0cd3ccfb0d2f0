"""The burst stage: the loop over light curves behind `fit`, `reconstruct`, `physics` and `run`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from grbplateau.batch import Failure
from grbplateau.core.catalog import Catalog
from grbplateau.core.fit_status import FitStatus
from grbplateau.core.lightcurve import LightCurve
from grbplateau.errors import format_option_flags
from grbplateau.io import UnreadableInput
from grbplateau.io.readers.windows import Window
from grbplateau.physics import Physics
from grbplateau.pipeline.burst_settings import BurstSettings
from grbplateau.pipeline.burst_task import BurstInput, BurstOutput, compute_physics, process_bursts
from grbplateau.pipeline.context import RunContext
from grbplateau.pipeline.inputs import BurstInputs, InputCurve
from grbplateau.pipeline.writers.burst_files import encode_report_details
from grbplateau.plateau import PlateauFit

FileSink = Callable[[Mapping[str, bytes]], None]
"""Writes one burst's files, given by name."""

_FIT_GROUP_SIZE = 4
_MIN_GROUP_COUNT = 8
"""Groups shrink until there are this many, so that a small run still uses every worker."""


@dataclass(frozen=True, kw_only=True)
class BurstResult:
    """One input's results, with the user's choices for it.

    Attributes
    ----------
    fit
        Its fit. The status is ``failed`` for an unreadable input.
    physics
        Its physics; None if the run derives none.
    excluded
        Whether the user keeps it out of every sample.
    notes
        The notes of its reader and of the user.
    report_details
        Its encoded charts and tables for the HTML report, if the run writes one.
    """

    fit: PlateauFit
    physics: Physics | None = None
    excluded: bool = False
    notes: tuple[str, ...] = ()
    report_details: str = ""


def fit_bursts(
    context: RunContext,
    inputs: BurstInputs,
    settings: BurstSettings,
    write_files: FileSink | None = None,
) -> list[BurstResult]:
    """Fit every input, and apply the other requested steps.

    Parameters
    ----------
    context
        The run. Each failed fit is recorded in it.
    inputs
        The light curves, burst table and windows.
    settings
        The steps, which include a fit.
    write_files
        Receives each burst's files as soon as it is finished.

    Returns
    -------
    list of BurstResult
        One for each input, in order.
    """
    outputs = map_bursts(context, inputs, settings, write_files)
    results = []
    for curve, window, output in zip(inputs.curves, inputs.windows, outputs, strict=True):
        if isinstance(output, Failure):
            output = _create_failed_output(settings, context.seed, curve, output.reason)
        assert output.fit is not None
        reader_notes = curve.notes if isinstance(curve, LightCurve) else ()
        notes = (*map(format_option_flags, reader_notes), window.note)
        results.append(
            BurstResult(
                fit=output.fit,
                physics=output.physics,
                excluded=window.exclude,
                notes=tuple(note for note in notes if note),
                report_details=output.report_details,
            )
        )
    return results


def map_bursts(
    context: RunContext, inputs: BurstInputs, settings: BurstSettings, write_files: FileSink | None
) -> list[BurstOutput | Failure]:
    """Run `process_bursts` on every readable input, in parallel and resumably.

    Parameters
    ----------
    context
        The run. Each burst that fails here is recorded in it.
    inputs
        The light curves, burst table and windows.
    settings
        The steps.
    write_files
        Receives each burst's files as soon as it is finished.

    Returns
    -------
    list
        For each input in order, its output without the files, or its `Failure`.
    """
    burst_table = inputs.burst_table or Catalog(name=np.array([], str))
    outputs: dict[int, BurstOutput | Failure] = {}
    work: dict[int, BurstInput] = {}
    for index, (curve, window) in enumerate(zip(inputs.curves, inputs.windows, strict=True)):
        if isinstance(curve, UnreadableInput):
            outputs[index] = Failure(curve.reason)
        else:
            # An exclusion or a note must not invalidate the burst's checkpoint.
            fit_window = Window(window.start, window.end, window.masks)
            work[index] = BurstInput(curve, fit_window, burst_table.select_burst(curve.name))

    indices = list(work)
    group_size = settings.filling.model.group_size if settings.filling else _FIT_GROUP_SIZE
    for position, output in context.batch.stream(
        partial(process_bursts, settings, context.seed),
        list(work.values()),
        "Fitting" if settings.fitting else "Reconstructing",
        size=min(group_size, max(1, len(work) // _MIN_GROUP_COUNT)),
    ):
        curve = work[indices[position]].curve
        if isinstance(output, Failure):
            output = Failure(output.reason.removeprefix(f"{curve.name}: "))
            _record_burst_failure(context, curve, output.reason)
        else:
            if output.fit and output.fit.status == FitStatus.FAILED:
                _record_burst_failure(context, curve, output.fit.reason)
            if write_files:
                write_files(output.files)
            output = replace(output, files={})
        outputs[indices[position]] = output
    return [outputs[index] for index in range(len(inputs.curves))]


def _record_burst_failure(context: RunContext, curve: LightCurve, reason: str) -> None:
    origin = f" ({curve.source})" if curve.source else ""
    context.record_failure(f"{curve.name}{origin}: {reason}")


def _create_failed_output(
    settings: BurstSettings, seed: int, curve: InputCurve, reason: str
) -> BurstOutput:
    assert settings.fitting is not None
    fit = PlateauFit(
        name=curve.name,
        status=FitStatus.FAILED,
        reason=reason,
        method=settings.fitting.method,
        shape=settings.fitting.shape,
    )
    physics = None
    if settings.physics:
        physics = compute_physics(settings.physics, seed, fit, Catalog(name=np.array([curve.name])))
    report_details = ""
    if settings.files and settings.files.report_details and isinstance(curve, LightCurve):
        report_details = encode_report_details(curve)
    return BurstOutput(fit, physics, report_details=report_details)
