"""What the pipeline returns."""

from collections.abc import Mapping
from dataclasses import dataclass

from astropy.table import Table

from grbplateau.core.catalog import Catalog
from grbplateau.core.tables import mask_unquotable
from grbplateau.cosmology import CosmologyFit
from grbplateau.pipeline.burst_stage import BurstResult
from grbplateau.pipeline.burst_summary import describe_statuses
from grbplateau.pipeline.burst_tables import FitTables, PhysicsTables
from grbplateau.pipeline.sample_stage import SampleResult
from grbplateau.pipeline.summary import SimulationTruth, summarize_run
from grbplateau.plateau import PlateauFit
from grbplateau.relations import RelationFit
from grbplateau.utils.html_repr import TabularResult


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class PipelineResult(TabularResult):
    """All results of one run. Each table equals the file of the same name that ``run`` writes.

    Attributes
    ----------
    bursts
        Each input's fit and physics, in the order of the tables' rows.
    fit_tables, physics_tables
        Their tables. There is no physics without a redshift or for least squares.
    sample
        The catalogue, distances, relations and cosmology.
    failures
        A message for each input or step that failed. The command then exits with status 1.
    provenance
        The settings, the seed and the input digests.
    truth
        The true values, if the inputs are simulated.
    """

    bursts: tuple[BurstResult, ...]
    fit_tables: FitTables
    physics_tables: PhysicsTables | None
    sample: SampleResult
    failures: tuple[str, ...]
    provenance: Mapping[str, object]
    truth: SimulationTruth | None = None

    @property
    def plateaus(self) -> Table:
        """One row for each input."""
        return self.fit_tables.plateaus

    @property
    def segments(self) -> Table:
        """One row for each power-law segment."""
        return self.fit_tables.segments

    @property
    def flares(self) -> Table:
        """One row for each flare."""
        return self.fit_tables.flares

    @property
    def physics(self) -> Table | None:
        """One row for each input; None if no physics was derived."""
        return self.physics_tables.physics if self.physics_tables else None

    @property
    def closure(self) -> Table | None:
        """One row for each segment and closure case; None if no physics was derived."""
        return self.physics_tables.closure if self.physics_tables else None

    @property
    def relations(self) -> Table | None:
        """One row for each of the `relation_fits`; None if there are none."""
        rows = [fit.to_row() for fit in self.relation_fits.values()]
        return Table(rows) if rows else None

    @property
    def fits(self) -> list[PlateauFit]:
        """Each input's fit, without its draws. `fit_plateaus` and `load_fit` give those."""
        return [burst.fit for burst in self.bursts]

    @property
    def catalog(self) -> Catalog | None:
        """The plateaus joined to the burst table, for `fit_relation`; None without a table."""
        return self.sample.catalog

    @property
    def relation_fits(self) -> Mapping[str, RelationFit]:
        """The fitted relations, by keys such as ``relation_2d`` and ``relation_3d_all``."""
        return self.sample.relations

    @property
    def cosmology(self) -> CosmologyFit | None:
        """The cosmology from the bursts alone; None if it was not fitted."""
        return self.sample.cosmology

    def summarize(self) -> str:
        """Describe the results, as the command prints them.

        Returns
        -------
        str
            One line for each result, note or omission.
        """
        return "\n".join(summarize_run(self.plateaus, self.physics_tables, self.sample, self.truth))

    def to_table(self) -> Table:
        """Copy the plateau table.

        Returns
        -------
        astropy.table.Table
            One row for each input.
        """
        return self.plateaus.copy()

    def _to_display_table(self) -> Table:
        return mask_unquotable(self.plateaus)

    def _format_summary(self) -> str:
        return f"{describe_statuses(self.plateaus)} {len(self.relation_fits)} relations."
