"""The commands that run the whole pipeline."""

from pathlib import Path
from typing import TYPE_CHECKING

from grbplateau.cli.invocation import Invocation, configure_process
from grbplateau.cli.options.arguments import Inputs, OutputDirectory
from grbplateau.cli.options.groups import ExecutionFlags, PipelineFlags
from grbplateau.errors import format_option_flags
from grbplateau.pipeline.config import ExecutionOptions

if TYPE_CHECKING:
    from grbplateau.pipeline import PipelineResult


def run_demo(
    *,
    output: OutputDirectory = Path("grbplateau-demo"),
    execution: ExecutionFlags = ExecutionOptions(),
) -> int:
    """Run the pipeline on simulated bursts. Needs no network and no data."""
    from grbplateau.pipeline.workflows import demo

    configure_process(execution)
    result = demo.run_demo(output, execution)
    _print_summary(result, output)
    return len(result.failures)


def run_pipeline(
    inputs: Inputs,
    /,
    *,
    output: OutputDirectory,
    config: PipelineFlags = PipelineFlags(),
    invocation: Invocation,
) -> int:
    """Go from light curves to plateaus, physics, relations, cosmology and a report.

    Swift's own light curves need no burst table. Others stop after the plateaus without --bursts.
    """
    from grbplateau.pipeline import execute_pipeline

    configure_process(config.execution)
    result = execute_pipeline(
        inputs, config, output, progress=True, command_arguments=invocation.tokens
    )
    _print_summary(result, output)
    return len(result.failures)


def _print_summary(result: "PipelineResult", output_directory: Path) -> None:
    print(format_option_flags(result.summarize()))
    print(f"Report: {output_directory / 'report.html'}")
