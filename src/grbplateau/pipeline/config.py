"""The options of the pipeline, each declared once for Python and for the command line.

The command takes its flags, defaults and help text from these classes, so this module imports
nothing heavy.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from grbplateau.io.readers.options import ReadOptions
from grbplateau.physics.assumptions import Assumptions
from grbplateau.relations.cuts import Cuts
from grbplateau.utils.option_types import (
    BurstsOption,
    ColumnsOption,
    FluxLimitOption,
    IntervalsOption,
    PathOption,
    SecondsOption,
    SeedOption,
)

if TYPE_CHECKING:  # As in `option_types`: the command line parses the second type of each.
    from grbplateau.distances import DistanceSource as DistancesOption
    from grbplateau.io.catalogs import BurstTables as BurstTablesOption
    from grbplateau.plateau.rjmcmc.priors import Priors

    PriorsOption = PathOption | Priors
else:
    DistancesOption = str
    BurstTablesOption = tuple[str, ...]
    PriorsOption = PathOption


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    """How each afterglow is fitted.

    Parameters
    ----------
    method
        Sample the posterior, or use least squares on light curves that are already trimmed.
    shape
        The free model, or a constraint on the plateau and the breaks.
    priors
        A file from learn-priors, in place of the priors learned from the Swift archive.
    start
        Ignore rows before this time, in seconds.
    end
        Ignore rows after this time, in seconds.
    mask
        Time intervals to ignore, in seconds, as in 300:900.
    windows
        A table of name, start, end, mask, exclude and note for single bursts, as the report saves.
    window_columns
        That table's columns by name or position, as in name=1,start=t0.
    count_reconstructed
        Treat rows that a gap-filling model added as data. The errors are then too small.
    """

    method: Literal["posterior", "least-squares"] = "posterior"
    shape: Literal["free", "w07", "w07-rise", "broken", "smoothly-broken"] = "free"
    priors: PriorsOption | None = None
    start: SecondsOption | None = None
    end: SecondsOption | None = None
    mask: IntervalsOption = ()
    windows: PathOption | None = None
    window_columns: ColumnsOption = ""
    count_reconstructed: bool = False


@dataclass(frozen=True, kw_only=True)
class FillOptions:
    """Which model fills the gaps.

    Parameters
    ----------
    model
        population (the default), qss, polynomial, isotonic, dgp, tcn, cnn-bilstm, bnn, tn-ode,
        mlp, attention-unet, bi-mamba, gp, w07-10 or w07-20.
    settings
        A file of hyperparameters from tune, or of weights from train.
    """

    model: str | None = None
    settings: PathOption | None = None


@dataclass(frozen=True, kw_only=True)
class RelationOptions:
    """What the likelihood of a relation allows for.

    Parameters
    ----------
    flux_limit
        soft fits the detection probability of faint plateaus. A flux in erg/cm2/s is a sharp limit,
        auto is a sharp limit at the faintest burst, and none is no limit.
    evolution
        The term k log(1 + z): curved (flexible), straight (free), absent (none), or constrained by
        the Efron-Petrosian test.
    outliers
        Include a wider mixture component for outliers.
    """

    flux_limit: FluxLimitOption = "soft"
    evolution: Literal["flexible", "free", "none", "efron-petrosian"] = "flexible"
    outliers: bool = True


@dataclass(frozen=True, kw_only=True)
class ExecutionOptions:
    """How the work is distributed and seeded. Only the seed affects the results.

    Parameters
    ----------
    jobs
        The number of local processes. By default, one for each core.
    scheduler
        The address of a Dask scheduler to use in place of local processes.
    seed
        The seed of all random numbers.
    """

    jobs: int | None = None
    scheduler: str | None = None
    seed: SeedOption = 0


@dataclass(frozen=True, kw_only=True)
class InputOptions:
    """Which light curves are used, and the tables that describe their bursts.

    Parameters
    ----------
    only
        Keep these bursts: names separated by commas, a table of them, or a data set.
    bursts
        Tables of redshifts, spectra and T90, or swift. Each overrides the earlier ones, value by
        value. Swift's own light curves come with the table swift.
    burst_columns
        The last burst table's columns by name or position, as in redshift=zbest.
    """

    only: BurstsOption | None = None
    bursts: BurstTablesOption | None = None
    burst_columns: ColumnsOption = ""


@dataclass(frozen=True, kw_only=True)
class PipelineConfig(InputOptions):
    """All options of the pipeline.

    Parameters
    ----------
    distances
        The distances that calibrate the relations: pantheon+, ohd, a file from the distances
        command, or an astropy cosmology such as Planck18.
    cosmology
        The cosmology for results that need all redshifts. By default the distances, if they are a
        cosmology, and otherwise Planck18.
    plots
        Write a figure of each burst.
    draws
        Write each burst's posterior draws, in a file that ArviZ and load_fit open.
    """

    distances: DistancesOption = "pantheon+"
    cosmology: DistancesOption | None = None
    plots: bool = True
    draws: bool = False
    reading: ReadOptions = field(default_factory=ReadOptions)
    fitting: FitOptions = field(default_factory=FitOptions)
    filling: FillOptions = field(default_factory=FillOptions)
    assumptions: Assumptions = field(default_factory=Assumptions)
    cuts: Cuts = field(default_factory=Cuts)
    relation: RelationOptions = field(default_factory=RelationOptions)
    execution: ExecutionOptions = field(default_factory=ExecutionOptions)
