"""The content of ``report.html``, assembled from the results of a run."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from astropy.table import Table

from grbplateau.core.burst_names import find_burst_indices
from grbplateau.core.catalog import BURST_TABLE_COLUMNS
from grbplateau.cosmology import CosmologyFit, HubbleDiagram
from grbplateau.distances import Distances
from grbplateau.distances.posterior import FIXED_METHOD
from grbplateau.errors import format_option_flags
from grbplateau.io import OutputDirectory
from grbplateau.io.datasets import citations
from grbplateau.io.writers.tables import build_metadata
from grbplateau.pipeline.burst_summary import describe_physics
from grbplateau.pipeline.burst_tables import PhysicsTables
from grbplateau.pipeline.result import PipelineResult
from grbplateau.pipeline.summary import SIMULATION_NOTICE, SimulationTruth
from grbplateau.plateau.shapes import W07
from grbplateau.relations import RelationFit
from grbplateau.relations.sample import MIN_BURSTS
from grbplateau.report.charts.distances import (
    build_distances_chart,
    build_hubble_chart,
    build_posterior_chart,
)
from grbplateau.report.charts.physics import (
    build_closure_chart,
    build_magnetar_chart,
    get_segment_roles,
)
from grbplateau.report.charts.relations import build_relation_chart
from grbplateau.report.html import text
from grbplateau.report.html.column_names import replace_column_names
from grbplateau.report.html.rendering import Panel, Report, Section, render_report

REPORT_FILE = "report.html"
_LISTED_BURST_COLUMNS = ("redshift", "t90", "photon_index", "photon_index_err")


def write_report(
    output: OutputDirectory,
    result: PipelineResult,
    fill_model_name: str,
    command_arguments: Sequence[str],
) -> None:
    """Write the `REPORT_FILE`.

    Parameters
    ----------
    output
        The destination.
    result
        The run's results.
    fill_model_name
        The model that filled the gaps.
    command_arguments
        The command line, from which the page derives the command for a rerun; may be empty.
    """
    settings: Any = build_metadata(result.provenance)["settings"]
    burst_list = _build_burst_list(result)
    sample = result.sample
    report = Report()
    if len(burst_list) < MIN_BURSTS:
        report.results += text.describe_each_burst(burst_list)
    _add_plateaus(report, result, settings.get("inputs", []), fill_model_name)
    report.notes += [f"{format_option_flags(n[0].upper() + n[1:])}." for n in sample.notes]
    if sample.distances:
        _add_distances(report, sample.distances)
    if sample.relations:
        _add_relations(report, list(sample.relations.values()), result.truth)
    if sample.cosmology:
        _add_cosmology(report, sample.cosmology, sample.hubble_diagram, result.truth)
    report.results += map(_format_for_page, sample.omissions)
    if result.physics_tables:
        _add_physics(report, result.physics_tables)
    page = render_report(
        report,
        burst_list,
        [burst.report_details for burst in result.bursts],
        references=citations.get_citations(_collect_sources(result, settings.get("only", ""))),
        provenance=result.provenance,
        command_arguments=command_arguments,
    )
    output.write(REPORT_FILE, page)


def _format_for_page(sentence: str) -> str:
    return replace_column_names(format_option_flags(sentence))


def _build_burst_list(result: PipelineResult) -> Table:
    """Join the plateau table to the true values, the catalogue and the physics, row by row."""
    table = result.plateaus.copy()
    if result.truth:
        table.update({f"true_{name}": result.truth.plateaus[name] for name in W07.parameters})
    if result.catalog:
        bursts = result.catalog.select(find_burst_indices(table["name"], result.catalog.name))
        table.update({name: bursts[name] for name in _LISTED_BURST_COLUMNS})
    if (physics := result.physics) is not None:
        table.update({n: physics[n] for n in physics.colnames if n not in table.colnames})
        table["physics_notes"] = physics["notes"]
    return table


def _add_plateaus(
    report: Report, result: PipelineResult, input_names: Sequence[str], fill_model_name: str
) -> None:
    if result.truth:
        report.title = "Plateaus of simulated gamma-ray bursts"
        report.method.append(SIMULATION_NOTICE)
    report.method += text.describe_method(result.plateaus, input_names)
    if len(result.plateaus) > 1:
        report.results += text.describe_plateau_counts(result.plateaus)
    report.caveats += text.describe_plateau_caveats(result.plateaus, fill_model_name)


def _add_distances(report: Report, distances: Distances) -> None:
    if distances.method == FIXED_METHOD:
        return
    title = text.format_distance_source(distances.probe, distances.method)
    panel = Panel(title, build_distances_chart(distances))
    report.sections.append(Section("Distances", [text.describe_distances(distances)], [panel]))


def _add_relations(
    report: Report, fits: Sequence[RelationFit], truth: SimulationTruth | None
) -> None:
    panels = []
    for fit in fits:
        title = text.format_relation_title(fit)
        equation = text.format_equation(fit)
        report.results.append(f"{title}, from {len(fit.sample)} bursts:\n{equation}")
        report.fits[title] = fit
        panels.append(
            Panel(title, build_relation_chart(fit), [equation, text.describe_sample(fit)])
        )
    if truth:
        report.results.append(_format_for_page(truth.describe_relation()))
    report.method.append(text.RELATIONS_PARAGRAPH)
    report.caveats += text.describe_relation_caveats(fits)
    instructions = "Click a point to see its burst. The selected burst is circled."
    report.sections.append(Section("Relations", [instructions], panels))


def _add_cosmology(
    report: Report, fit: CosmologyFit, diagram: HubbleDiagram | None, truth: SimulationTruth | None
) -> None:
    assert fit.relation is not None
    statement = text.describe_matter_density(fit)
    if truth:
        statement += f" {truth.describe_cosmology()}"
    report.results.append(statement)
    title = "Cosmology from the bursts alone"
    report.fits[title] = fit.relation
    captions = [statement, text.describe_sample(fit.relation)]
    panels = [Panel(title, build_posterior_chart(fit, "omega_m"), captions)]
    if diagram:
        chart = build_hubble_chart(diagram, fit)
        captions = ["Each modulus is corrected for selection. Their errors are correlated."]
        if diagram.sample.relation.dim != fit.relation.dim:
            captions.append(
                "The 3D relation gives no moduli, since its $b$ may be 1, where distance cancels."
            )
        panels.append(Panel(chart.title, chart, captions))
    method = (
        r"A flat $\Lambda$CDM cosmology was fitted together with the "
        rf"{fit.relation.relation.name} relation, with no other data."
    )
    report.sections.append(Section("Cosmology", [method], panels))


def _add_physics(report: Report, tables: PhysicsTables) -> None:
    physics = tables.included_physics
    closure = tables.included_closure
    report.results.append(_format_for_page(describe_physics(tables)))
    report.caveats.append(text.describe_assumptions(tables.physics))
    charts = [build_closure_chart(closure, role) for role in get_segment_roles(closure)]
    panels = [Panel(f"Closure relations: {chart.title}", chart) for chart in charts]
    if np.isfinite(physics["magnetar_period"]).any():
        panels.append(Panel("Magnetars", build_magnetar_chart(physics)))
    if panels:
        report.sections.append(Section("Physics", [text.PHYSICS_PARAGRAPH], panels))


def _collect_sources(result: PipelineResult, only: str | list[str]) -> set[str]:
    """List the data and methods that the run used, by their keys in the table of citations."""
    sources = {citations.PLATEAUS, citations.GAP_FILLING, *result.plateaus["source"].tolist()}
    sources.update(only.split(",") if isinstance(only, str) else only)
    if result.catalog:
        for quantity in BURST_TABLE_COLUMNS:
            sources.update(result.catalog[f"{quantity}_source"].tolist())
    if result.sample.distances:
        sources.add(result.sample.distances.probe)
    for fit in result.relation_fits.values():
        sources.update([fit.relation.name, fit.distances])
    if tables := result.physics_tables:
        physics = tables.included_physics
        sources.add(str(tables.physics["distances"][0]))
        if len(tables.included_closure):
            sources.add(citations.CLOSURE)
        if np.isfinite(physics["magnetar_period"]).any():
            sources.add(citations.MAGNETARS)
        if np.isfinite(physics["jet_angle"]).any():
            sources.add(citations.JETS)
    return sources
