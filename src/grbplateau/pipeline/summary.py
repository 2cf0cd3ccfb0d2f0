"""Plain-text descriptions of results, for the terminal and for the summary of the report."""

from dataclasses import asdict, dataclass

from astropy.table import Table

from grbplateau.pipeline.burst_summary import (
    describe_physics,
    describe_statuses,
    format_label_counts,
)
from grbplateau.pipeline.burst_tables import PhysicsTables
from grbplateau.pipeline.sample_stage import SampleResult
from grbplateau.relations.result import COEFFICIENTS
from grbplateau.relations.sample import ABSORBED_LABEL, Sample
from grbplateau.simulation import Plane

SIMULATION_NOTICE = "These bursts are simulated. The true value is given beside each result."


@dataclass(frozen=True)
class SimulationTruth:
    """The true plateau of each simulated burst, and the true relation."""

    plateaus: Table
    plane: Plane

    def describe_relation(self) -> str:
        """State the true coefficients.

        Returns
        -------
        str
            Two sentences.
        """
        coefficients = asdict(self.plane)
        values = ", ".join(f"{name} = {coefficients[name]:g}" for name in COEFFICIENTS)
        return f"True 3D relation: {values}. The 2D relation has the same slope a."

    def describe_cosmology(self) -> str:
        """State the true matter density.

        Returns
        -------
        str
            One sentence.
        """
        return f"The true value is {self.plane.omega_m}."


def summarize_run(
    plateaus: Table,
    physics_tables: PhysicsTables | None,
    sample: SampleResult,
    truth: SimulationTruth | None,
) -> list[str]:
    """Describe every stage of a run.

    Parameters
    ----------
    plateaus, physics_tables
        The results of the burst stage.
    sample
        The results of the sample stage.
    truth
        The true values, if the inputs are simulated.

    Returns
    -------
    list of str
        One line for each result, note or omission.
    """
    lines = [SIMULATION_NOTICE] if truth else []
    lines.append(describe_statuses(plateaus))
    if class_counts := format_label_counts(
        [name for name in plateaus["morphology"].tolist() if name]
    ):
        lines.append(
            f"Classes: {class_counts}. {plateaus['platinum'].sum()} pass the Platinum cuts."
        )
    lines += [f"Note: {note}." for note in sample.notes]
    if fits := list(sample.relations.values()):
        lines += [f"{fit.statement()}." for fit in fits]
        lines.append(describe_selection(fits[0].sample))
        if fits[0].sample.absorbed:
            lines.append(f"Every luminosity is from {ABSORBED_LABEL}, and so is too low.")
        if truth:
            lines.append(truth.describe_relation())
    if sample.cosmology:
        statement = f"{sample.cosmology.statement()}."
        lines.append(f"{statement} {truth.describe_cosmology()}" if truth else statement)
    lines += sample.omissions
    if physics_tables:
        lines.append(describe_physics(physics_tables))
    return lines


def describe_selection(sample: Sample) -> str:
    """Count the bursts that a relation uses, and those that it leaves out.

    Parameters
    ----------
    sample
        The relation's sample.

    Returns
    -------
    str
        One sentence, with the reasons.
    """
    return (
        f"{sample.relation.name} uses {len(sample)} bursts; left out: {sample.format_exclusions()}."
    )
