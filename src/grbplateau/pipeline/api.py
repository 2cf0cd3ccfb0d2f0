"""The Python entry points that process many bursts: `run_pipeline` and `fit_plateaus`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from grbplateau.core.lightcurve import LightCurve
from grbplateau.distances import DistanceSource
from grbplateau.io import ReadOptions
from grbplateau.io.catalogs import BurstTables
from grbplateau.io.inputs import CurveSource, list_curve_sources
from grbplateau.physics import Assumptions
from grbplateau.pipeline.burst_settings import BurstSettings, FitSettings
from grbplateau.pipeline.burst_stage import fit_bursts
from grbplateau.pipeline.config import (
    ExecutionOptions,
    FillOptions,
    FitOptions,
    InputOptions,
    PipelineConfig,
    PriorsOption,
    RelationOptions,
)
from grbplateau.pipeline.context import RunContext
from grbplateau.pipeline.inputs import (
    BurstInputs,
    InputCurve,
    assign_windows,
    read_burst_table,
    read_curves,
    to_masks,
)
from grbplateau.pipeline.result import PipelineResult
from grbplateau.plateau import PlateauFit
from grbplateau.relations import Cuts
from grbplateau.utils.option_types import (
    BurstsOption,
    ColumnsOption,
    IntervalsOption,
    SecondsOption,
)
from grbplateau.utils.random import Seed
from grbplateau.utils.typing import StrPath
from grbplateau.utils.validation import to_path

CurveSources = CurveSource | Iterable[CurveSource]


def run_pipeline(
    inputs: CurveSources,
    *,
    bursts: BurstTables | None = None,
    distances: DistanceSource = PipelineConfig.distances,
    jobs: int | None = None,
    seed: Seed = 0,
    output_directory: StrPath | None = None,
    only: BurstsOption | None = None,
    burst_columns: ColumnsOption = PipelineConfig.burst_columns,
    cosmology: DistanceSource | None = None,
    plots: bool = PipelineConfig.plots,
    draws: bool = PipelineConfig.draws,
    reading: ReadOptions = ReadOptions(),
    fitting: FitOptions = FitOptions(),
    filling: FillOptions = FillOptions(),
    assumptions: Assumptions = Assumptions(),
    cuts: Cuts = Cuts(),
    relation: RelationOptions = RelationOptions(),
    scheduler: str | None = None,
    progress: bool = False,
) -> PipelineResult:
    """Go from light curves to plateaus, physics, relations and cosmology, as ``run`` does.

    An input or a step that fails is logged and listed in ``failures``, and the run continues.

    Parameters
    ----------
    inputs
        Anything that `read_lightcurves` takes, or a list of such sources.
    bursts
        A table of redshifts, spectra and T90, or a list of tables in which each overrides the
        earlier ones. Swift's own light curves need none. Without a table, a run on any others
        stops after the plateaus.
    distances
        The distances that calibrate the relations, as for `fit_relation`.
    jobs
        The number of processes. By default, one for each core. No result depends on it.
    seed
        An integer, a `numpy.random.Generator`, or None for a random seed.
    output_directory
        Where to write all the files of ``run``, and checkpoints to resume from. By default nothing
        is written.
    only
        The bursts to keep: names, a table of them, or a data set.
    burst_columns
        The last burst table's headers by field, as in ``{"redshift": "zbest"}``.
    cosmology
        The astropy cosmology, or its name, for physics and for the relations at all redshifts. By
        default `distances` if that is a cosmology, and otherwise Planck18.
    plots, draws
        Whether the output directory gets each burst's figure, and its posterior draws.
    reading, fitting, filling, assumptions, cuts, relation
        Groups of the command's other options: `grbplateau.io.ReadOptions`,
        `grbplateau.pipeline.FitOptions`, `grbplateau.pipeline.FillOptions`,
        `grbplateau.physics.Assumptions`, `grbplateau.relations.Cuts` and
        `grbplateau.pipeline.RelationOptions`.
    scheduler
        The address of a Dask scheduler to use in place of local processes.
    progress
        Whether to show the progress of the fits.

    Returns
    -------
    PipelineResult
        With the tables ``plateaus``, ``physics`` and ``relations``, and the fits behind them.

    Examples
    --------
    >>> import grbplateau as gp
    >>> from grbplateau.simulation import simulate_burst_table, simulate_bursts
    >>> simulated = simulate_bursts(3, seed=1, classes=["good"])
    >>> curves = [burst.curve for burst in simulated]
    >>> result = gp.run_pipeline(curves, bursts=simulate_burst_table(simulated), jobs=1)
    >>> result.physics["name"].tolist()
    ['SIM00000', 'SIM00001', 'SIM00002']
    >>> print(result.sample.omissions[0])
    No relation is fitted, since that needs 8 bursts.
    """
    from grbplateau.pipeline.run import execute_pipeline  # Imports matplotlib.

    config = PipelineConfig(
        only=only,
        bursts=bursts,
        burst_columns=burst_columns,
        distances=distances,
        cosmology=cosmology,
        plots=plots,
        draws=draws,
        reading=reading,
        fitting=fitting,
        filling=filling,
        assumptions=assumptions,
        cuts=cuts,
        relation=relation,
        execution=ExecutionOptions(jobs=jobs, scheduler=scheduler, seed=seed),
    )
    directory = None if output_directory is None else to_path(output_directory, "output_directory")
    return execute_pipeline(
        list_curve_sources(inputs, "inputs"), config, directory, progress=progress
    )


def fit_plateaus(
    curves: CurveSources,
    *,
    jobs: int | None = None,
    bursts: BurstTables | None = None,
    method: Literal["posterior", "least-squares"] = FitOptions.method,
    shape: Literal["free", "w07", "w07-rise", "broken", "smoothly-broken"] = FitOptions.shape,
    start: SecondsOption | None = None,
    end: SecondsOption | None = None,
    masks: IntervalsOption = (),
    count_reconstructed: bool = False,
    priors: PriorsOption | None = None,
    seed: Seed = 0,
    checkpoints: StrPath | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> list[PlateauFit]:
    """Fit many afterglows in parallel. Each result is that of `fit_plateau` with the same seed.

    Parameters
    ----------
    curves
        A list of light curves, or anything that `read_lightcurves` takes.
    jobs
        The number of processes. By default, one for each core. No result depends on it.
    bursts
        A burst table, or a list of them, from which each fit takes its ``t90``. Swift's own light
        curves need none.
    method, shape, start, end, masks, count_reconstructed, priors
        As for `fit_plateau`, for every light curve.
    seed
        An integer, a `numpy.random.Generator`, or None for a random seed.
    checkpoints
        A directory in which each fit is saved at once, and from which a repeated call resumes.
    scheduler
        The address of a Dask scheduler to use in place of local processes.
    progress
        Whether to show the progress of the fits.

    Returns
    -------
    list of PlateauFit
        One for each light curve, in order and with its draws. An unreadable file gives a fit of
        status ``failed``, unless no input is readable, which raises `InputError`.

    Examples
    --------
    >>> import grbplateau as gp
    >>> from grbplateau.simulation import simulate_bursts
    >>> curves = [burst.curve for burst in simulate_bursts(2, seed=1, classes=["good"])]
    >>> fits = gp.fit_plateaus(curves, jobs=1)
    >>> [fit.name for fit in fits]
    ['SIM00000', 'SIM00001']
    """
    fitting = FitOptions(
        method=method,
        shape=shape,
        start=start,
        end=end,
        mask=to_masks(masks, "masks"),
        count_reconstructed=count_reconstructed,
        priors=priors,
    )
    settings = BurstSettings(fitting=FitSettings.from_options(fitting), keep_draws=True)
    execution = ExecutionOptions(jobs=jobs, scheduler=scheduler, seed=seed)
    context = RunContext({}, execution, progress=progress)
    if checkpoints is not None:
        context.batch = replace(context.batch, checkpoints=to_path(checkpoints, "checkpoints"))

    sources = list_curve_sources(curves, "curves")
    items: list[InputCurve] = [source for source in sources if isinstance(source, LightCurve)]
    if len(items) < len(sources):
        items = read_curves(context, sources, ReadOptions())
    inputs = BurstInputs(
        items,
        read_burst_table(context, items, InputOptions(bursts=bursts)),
        assign_windows(context, items, fitting),
    )
    return [result.fit for result in fit_bursts(context, inputs, settings)]
