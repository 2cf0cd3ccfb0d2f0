"""The tables of a sample's bursts, built from the results of the burst stage.

They equal the command's files, so their reasons and notes spell each option as its flag.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from astropy.table import Table

from grbplateau.errors import format_option_flags
from grbplateau.physics import Physics
from grbplateau.physics.result import build_closure_table, build_physics_table
from grbplateau.pipeline.burst_stage import BurstResult
from grbplateau.plateau.result import build_flare_table, build_plateau_table, build_segment_table


@dataclass(frozen=True)
class FitTables:
    """One row for each input, for each power-law segment, and for each flare."""

    plateaus: Table
    segments: Table
    flares: Table

    @classmethod
    def from_results(cls, results: Sequence[BurstResult]) -> Self:
        """Tabulate the fits, with the user's exclusions and all notes.

        Parameters
        ----------
        results
            One or more bursts.

        Returns
        -------
        FitTables
            The tables, in the order of `results`.
        """
        fits = [result.fit for result in results]
        plateaus = build_plateau_table([fit.to_row() for fit in fits])
        plateaus["excluded"] = [result.excluded for result in results]
        plateaus["excluded"].description = "excluded from every sample by the user"
        plateaus["notes"] = ["; ".join(result.notes) for result in results]
        _format_flags_in_column(plateaus, "reason")
        return cls(
            plateaus,
            build_segment_table([row for fit in fits for row in fit.to_segment_rows()]),
            build_flare_table([row for fit in fits for row in fit.to_flare_rows()]),
        )


@dataclass(frozen=True)
class PhysicsTables:
    """The physics of each input, and its closure tests.

    Attributes
    ----------
    physics, closure
        The tables of all inputs.
    included
        The results of the bursts that the user did not exclude, which papers and figures show.
    """

    physics: Table
    closure: Table
    included: tuple[Physics, ...]

    @classmethod
    def from_results(cls, results: Sequence[BurstResult]) -> Self:
        """Tabulate the physics.

        Parameters
        ----------
        results
            One or more bursts, each with physics.

        Returns
        -------
        PhysicsTables
            The tables, in the order of `results`.
        """
        all_physics = [result.physics for result in results if result.physics]
        physics_table = build_physics_table([physics.to_row() for physics in all_physics])
        _format_flags_in_column(physics_table, "notes")
        return cls(
            physics_table,
            build_closure_table([row for p in all_physics for row in p.to_closure_rows()]),
            tuple(result.physics for result in results if result.physics and not result.excluded),
        )

    @property
    def included_physics(self) -> Table:
        """The rows of `physics` that are `included`."""
        return self._select_included(self.physics)

    @property
    def included_closure(self) -> Table:
        """The rows of `closure` that are `included`."""
        return self._select_included(self.closure)

    def _select_included(self, table: Table) -> Table:
        return table[np.isin(table["name"], [physics.name for physics in self.included])]


def _format_flags_in_column(table: Table, name: str) -> None:
    texts = [format_option_flags(text) for text in table[name].tolist()]
    table.replace_column(name, table[name].copy(data=np.array(texts, str)))
