"""The content of the report, and its rendering with the HTML template."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from typing import NamedTuple, cast

import jinja2
from astropy.table import Table
from markupsafe import Markup

from grbplateau.core.burst_names import get_burst_key
from grbplateau.core.fit_status import Ending, FitStatus
from grbplateau.io.writers.tables import build_metadata
from grbplateau.plateau.classes import MORPHOLOGY_CLASSES
from grbplateau.relations import RelationFit
from grbplateau.report.charts.marks import Chart
from grbplateau.report.html.burst_details import encode_detail_headers
from grbplateau.report.html.burst_list import encode_burst_list
from grbplateau.report.html.encoding import Json, JsonObject, encode_chart, format_common_flux_unit
from grbplateau.report.latex import typeset

CHOICES_FILE = "choices.csv"
_CHOICE_OPTIONS = ("--windows", "--choices", "--window-columns")


class Panel(NamedTuple):
    """A chart with a `title` above it, and its `caption_lines` below it."""

    title: str
    chart: Chart
    caption_lines: Sequence[str] = ()


class Section(NamedTuple):
    """A titled part of the report, with `paragraphs` of introduction above its `panels`."""

    title: str
    paragraphs: Sequence[str]
    panels: Sequence[Panel] = ()


@dataclass(kw_only=True)
class Report:
    """The report's text and charts. Each stage appends to it, so an error loses only later stages.

    All text, here and in the sections, may hold inline LaTeX.

    Attributes
    ----------
    title
        The page's heading.
    method, results, caveats
        The summary: paragraphs on the data and models, and lists of the results and their caveats.
    notes
        Notes on the inputs.
    sections
        The sections that follow the list of bursts.
    fits
        The relation fits, by the titles of their panels.
    """

    title: str = "Plateaus of gamma-ray-burst afterglows"
    method: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    fits: dict[str, RelationFit] = field(default_factory=dict)


def render_report(
    report: Report,
    bursts: Table,
    burst_details: Sequence[str],
    *,
    references: Mapping[str, Sequence[str]],
    provenance: Mapping[str, object],
    command_arguments: Sequence[str],
) -> bytes:
    """Render report.html.

    Parameters
    ----------
    report
        The text and charts.
    bursts
        The plateau table, with any columns of the catalogue, of the physics table and of a
        simulation's truth. Values that `is_quotable` rejects are withheld from the page.
    burst_details
        The result of `encode_burst_details` for each row; empty for a curve that was not read.
    references
        The works to cite, by what they were used for.
    provenance
        The run's ``seed`` and ``settings``, and any ``inputs`` digests and ``choices``.
    command_arguments
        The command-line arguments of the run; empty if it was started from Python.

    Returns
    -------
    bytes
        The page, in UTF-8.
    """
    metadata = build_metadata(provenance)
    command = ""
    rerun_command = ""
    if command_arguments:
        command = shlex.join(["grbplateau", *command_arguments])
        rerun_arguments = [*_remove_choice_options(command_arguments), "--choices", CHOICES_FILE]
        rerun_command = shlex.join(["grbplateau", *rerun_arguments])
    page = _load_template().render(
        report=report,
        data=_encode_page_data(report, bursts, metadata),
        burst_details=burst_details,
        read_asset=_read_asset,
        references=references,
        metadata=metadata,
        command=command,
        rerun_command=rerun_command,
    )
    return page.encode()


def _encode_page_data(report: Report, bursts: Table, metadata: Mapping[str, object]) -> JsonObject:
    """Encode the object that the scripts know as ``reportData``."""
    choices_by_key = cast(Mapping[str, Json], metadata.get("choices", {}))
    input_digests = cast(Mapping[str, str], metadata.get("inputs", {}))
    applied_choices = {
        name: choices_by_key[get_burst_key(name)]
        for name in bursts["name"].tolist()
        if get_burst_key(name) in choices_by_key
    }
    panels = [panel for section in report.sections for panel in section.panels]
    return {
        **encode_burst_list(bursts, report.fits),
        "categoryNames": [*FitStatus, *MORPHOLOGY_CLASSES, Ending.DROP],
        "detailHeaders": encode_detail_headers(format_common_flux_unit(bursts)),
        "charts": [encode_chart(panel.chart) for panel in panels],
        "appliedChoices": applied_choices,
        # The browser stores a reader's choices under this value.
        "curvesDigest": input_digests.get("curves", "simulated"),
        "choicesFileName": CHOICES_FILE,
    }


def _load_template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["typeset"] = typeset
    environment.filters["format_setting"] = _format_setting
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.from_string(_read_asset("report.html"))


def _read_asset(path: str) -> Markup:
    """Read a file of this package, to be embedded without escaping."""
    return Markup(files(__package__).joinpath(path).read_text("utf-8"))


def _format_setting(value: Json) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return ", ".join(f"{key}={item}" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(str(item) for item in value)
    return str(value)


def _remove_choice_options(arguments: Sequence[str]) -> list[str]:
    """Remove each of `_CHOICE_OPTIONS` with its value, whether after a space or an equals sign."""
    return [
        argument
        for previous, argument in zip(["", *arguments], arguments, strict=False)
        if previous not in _CHOICE_OPTIONS and argument.partition("=")[0] not in _CHOICE_OPTIONS
    ]
