"""Groups of options as flags.

The classes of the Python API declare the options, with their defaults and help. A subclass here
overrides only the fields whose flags are spelled differently.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from grbplateau.io.readers.options import ReadOptions
from grbplateau.physics.assumptions import Assumptions
from grbplateau.pipeline.config import (
    ExecutionOptions,
    FillOptions,
    FitOptions,
    InputOptions,
    PipelineConfig,
    RelationOptions,
)
from grbplateau.relations.cuts import Cuts
from grbplateau.utils.option_types import BurstsOption


@Parameter(name="*", group="Fitting")
@dataclass(frozen=True, kw_only=True)
class FitFlags(FitOptions):
    """`FitOptions`, with ``--choices`` as a second name of ``--windows``."""

    windows: Annotated[Path | None, Parameter(alias="--choices")] = None


@Parameter(name="*", group="Sample")
@dataclass(frozen=True, kw_only=True)
class CutFlags(Cuts):
    """`Cuts`, whose ``only`` is given by the flag of `InputOptions`."""

    short: Annotated[bool, Parameter(name="--keep-short")] = Cuts.short
    long: Annotated[
        bool,
        Parameter(negative="--short-only", help="Keep long bursts, or only short ones."),
    ] = Cuts.long
    drops: Annotated[bool, Parameter(name="--keep-drops")] = Cuts.drops
    only: Annotated[BurstsOption | None, Parameter(parse=False)] = None


@Parameter(name="*", group="Relation")
@dataclass(frozen=True, kw_only=True)
class RelationFlags(RelationOptions):
    """`RelationOptions`."""

    outliers: Annotated[bool, Parameter(negative="--no-outliers")] = RelationOptions.outliers


InputFlags = Annotated[InputOptions, Parameter(name="*", group="Bursts")]
ReadFlags = Annotated[ReadOptions, Parameter(name="*", group="Reading")]
FillFlags = Annotated[FillOptions, Parameter(name="*", group="Gap filling")]
AssumptionFlags = Annotated[Assumptions, Parameter(name="*", group="Physics")]
ExecutionFlags = Annotated[ExecutionOptions, Parameter(name="*", group="Execution")]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class PipelineFlags(PipelineConfig):
    """`PipelineConfig`, with its groups flattened."""

    plots: Annotated[bool, Parameter(negative="--no-plots")] = PipelineConfig.plots
    reading: ReadFlags = ReadOptions()
    fitting: FitFlags = FitFlags()
    filling: FillFlags = FillOptions()
    assumptions: AssumptionFlags = Assumptions()
    cuts: CutFlags = CutFlags()
    relation: RelationFlags = RelationFlags()
    execution: ExecutionFlags = ExecutionOptions()
