"""The input stage: read light curves, burst tables and windows, and record them in the provenance."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from astropy import units as u

from grbplateau.core.burst_names import get_burst_key
from grbplateau.core.catalog import Catalog
from grbplateau.core.lightcurve import LightCurve, format_flux_unit
from grbplateau.errors import DownloadError, InputError
from grbplateau.io import ReadOptions, UnreadableInput, read_burst_tables, read_catalog, read_inputs
from grbplateau.io.datasets.absorption import fill_absorption_factors, is_observed_xrt_flux
from grbplateau.io.datasets.burst_tables import load_default_burst_table
from grbplateau.io.inputs import CurveSource
from grbplateau.io.readers.windows import Window, parse_masks, read_windows
from grbplateau.pipeline.config import FitOptions, InputOptions
from grbplateau.pipeline.context import RunContext
from grbplateau.utils.option_types import (
    BurstsOption,
    ColumnsOption,
    IntervalsOption,
    SecondsOption,
)
from grbplateau.utils.units import to_float, to_time_intervals
from grbplateau.utils.validation import to_column_mapping, to_number, to_path, to_strings

logger = logging.getLogger(__name__)

InputCurve = LightCurve | UnreadableInput

_MAX_LOGGED_NOTES = 8


@dataclass(frozen=True)
class BurstInputs:
    """Everything that the burst stage reads.

    Attributes
    ----------
    curves
        Each input's light curve, or the reason why it is unreadable.
    burst_table
        Redshifts, spectra and prompt values; None if there is no table.
    windows
        The user's choices for each of `curves`: its fit window, exclusion and note.
    """

    curves: Sequence[InputCurve]
    burst_table: Catalog | None
    windows: Sequence[Window]


def read_burst_inputs(
    context: RunContext,
    sources: Sequence[CurveSource],
    options: InputOptions,
    reading: ReadOptions,
    fitting: FitOptions,
) -> BurstInputs:
    """Read the light curves, burst tables and windows of a run that fits afterglows.

    Parameters
    ----------
    context
        The run.
    sources
        Files, directories, data sets, Swift bursts, tables or light curves.
    options, reading, fitting
        The selection and burst tables, how files are read, and the windows.

    Returns
    -------
    BurstInputs
        At least one light curve is readable.
    """
    curves = read_curves(context, sources, reading, only=options.only)
    return BurstInputs(
        curves,
        read_burst_table(context, curves, options),
        assign_windows(context, curves, fitting),
    )


def read_curves(
    context: RunContext,
    sources: Sequence[CurveSource],
    reading: ReadOptions,
    *,
    only: BurstsOption | None = None,
) -> list[InputCurve]:
    """Read light curves, and record each unreadable input as a failure.

    Inside a directory, the run's burst tables and other auxiliary files are skipped.

    Parameters
    ----------
    context
        The run.
    sources
        Files, directories, data sets, Swift bursts, tables or light curves.
    reading
        Information that the files do not state.
    only
        The bursts to keep. By default, all.

    Returns
    -------
    list
        A light curve or an `UnreadableInput` for each input.

    Raises
    ------
    InputError
        If no input is readable.
    """
    items = read_inputs(
        sources, reading, skip=lambda path: path.resolve() in context.auxiliary_paths, only=only
    )
    reasons = [item.reason for item in items if isinstance(item, UnreadableInput)]
    curves = select_readable(items)
    record_failures(context, reasons, has_results=bool(curves))
    _log_notes([f"{curve.name}: {'; '.join(curve.notes)}" for curve in curves if curve.notes])
    context.record_input("curves", curves)
    context.input_paths.update(Path(source).resolve() for source in {c.source for c in curves})
    return items


def record_failures(context: RunContext, reasons: Sequence[str], *, has_results: bool) -> None:
    """Record the failures of single inputs, or stop the run if no input gave a result.

    Parameters
    ----------
    context
        The run.
    reasons
        One message for each input that failed.
    has_results
        Whether any input succeeded. If not, the last message is raised as an `InputError`.
    """
    for reason in reasons if has_results else reasons[:-1]:
        context.record_failure(reason)
    if not has_results:
        raise InputError(reasons[-1] if reasons else "inputs is empty")


def select_readable(items: Iterable[InputCurve]) -> list[LightCurve]:
    """Drop the unreadable inputs.

    Parameters
    ----------
    items
        From `read_curves`.

    Returns
    -------
    list of LightCurve
        The others, in order.
    """
    return [item for item in items if isinstance(item, LightCurve)]


def read_burst_table(
    context: RunContext, curves: Sequence[InputCurve], options: InputOptions
) -> Catalog | None:
    """Read the user's burst tables, over the table that Swift's own light curves come with.

    Parameters
    ----------
    context
        The run.
    curves
        The light curves that the table describes.
    options
        The tables and their columns.

    Returns
    -------
    Catalog or None
        None if there is no table.
    """
    source_by_name = {curve.name: curve.source for curve in select_readable(curves)}
    try:
        default_table = load_default_burst_table(source_by_name)
    except DownloadError as error:
        logger.warning("continuing without the burst table swift: %s", error)
        default_table = None
    columns = to_column_mapping(options.burst_columns, "`burst_columns`")
    burst_table = read_burst_tables(options.bursts, columns, default_table)
    if burst_table is None:
        return None
    xrt_names = [
        curve.name
        for curve in select_readable(curves)
        if is_observed_xrt_flux(curve.flux_kind, format_flux_unit(curve.unit), curve.band)
    ]
    burst_table = fill_absorption_factors(burst_table, xrt_names)
    _record_catalog(context, burst_table)
    return burst_table


def read_sample_catalog(
    context: RunContext, source: str, options: InputOptions, columns: ColumnsOption
) -> Catalog:
    """Read the catalogue of a command that fits a relation.

    Parameters
    ----------
    context
        The run.
    source
        A data set or a file.
    options
        Burst tables to join to it.
    columns
        The catalogue's columns by field.

    Returns
    -------
    Catalog
        The joined catalogue, before any cuts.
    """
    catalog = read_catalog(
        source,
        bursts=options.bursts,
        columns=to_column_mapping(columns, "`columns`"),
        burst_columns=to_column_mapping(options.burst_columns, "`burst_columns`"),
    )
    _record_catalog(context, catalog)
    return catalog


def assign_windows(
    context: RunContext, curves: Sequence[InputCurve], fitting: FitOptions
) -> list[Window]:
    """Combine the window for all bursts with the table of choices for single bursts.

    Parameters
    ----------
    context
        The run. The table's choices are recorded in its provenance.
    curves
        The inputs.
    fitting
        The general window, and the table.

    Returns
    -------
    list of Window
        One for each of `curves`, in seconds.
    """
    columns = to_column_mapping(fitting.window_columns, "`window_columns`")
    choices: dict[str, Window] = {}
    if fitting.windows is not None:
        choices = read_windows(to_path(fitting.windows, "`windows`"), columns)
    elif columns:
        raise InputError("`window_columns` needs `windows`")
    keys = [get_burst_key(curve.name) for curve in curves]
    if unmatched_keys := choices.keys() - keys:
        logger.warning(
            "%d windows match no input, such as %s", len(unmatched_keys), min(unmatched_keys)
        )
    if choices:
        context.provenance["choices"] = {key: asdict(window) for key, window in choices.items()}
    general_window = _create_general_window(fitting)
    return [choices.get(key, Window()).merge_with(general_window) for key in keys]


def _create_general_window(fitting: FitOptions) -> Window:
    start = _to_seconds(fitting.start, "`start`")
    end = _to_seconds(fitting.end, "`end`")
    if start is not None and end is not None and not start < end:
        raise InputError(f"`start` must be before `end`, got {start:g} and {end:g} s")
    return Window(start, end, to_masks(fitting.mask, "`mask`"))


def _to_seconds(time: SecondsOption | None, parameter: str) -> float | None:
    return None if time is None else to_number(to_float(time, u.s, parameter), parameter)


def to_masks(masks: IntervalsOption, parameter: str) -> tuple[tuple[float, float], ...]:
    """Convert the time intervals that a fit ignores to seconds.

    Parameters
    ----------
    masks
        Pairs of numbers or quantities, or text such as ``"300:900"``.
    parameter
        The argument's name in an error message.

    Returns
    -------
    tuple of tuple
        The start and end of each interval.
    """
    if isinstance(masks, Sequence) and all(isinstance(mask, str) for mask in masks):
        return parse_masks(to_strings(masks, parameter, separator=None))
    return to_time_intervals(masks, parameter)


def _record_catalog(context: RunContext, catalog: Catalog) -> None:
    _log_notes([f"{catalog.label}: {note}" for note in catalog.notes])
    context.record_input(catalog.label, catalog)


def _log_notes(notes: Sequence[str]) -> None:
    for note in notes[:_MAX_LOGGED_NOTES]:
        logger.warning("%s", note)
    if len(notes) > _MAX_LOGGED_NOTES:
        logger.warning(
            "%d more such notes; grbplateau show lists those of each light curve",
            len(notes) - _MAX_LOGGED_NOTES,
        )
