"""The output directory of a run: its lock, checkpoints, figures and superseded files."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from grbplateau.errors import OutputError
from grbplateau.io import OutputDirectory
from grbplateau.io.writers.output import SUPERSEDED_DIRECTORY
from grbplateau.pipeline.context import RunContext

if TYPE_CHECKING:
    from matplotlib.figure import Figure

logger = logging.getLogger(__name__)


class RunOutput(OutputDirectory):
    """An output directory that records a run's provenance, and holds its checkpoints.

    Parameters
    ----------
    context
        The run. Its batch resumes from this directory from now on.
    path
        The directory, which is created with the first file.
    command
        The command that owns the files.
    exclusive
        Wait for any other process that fills the directory, and lock it until `release`.
    """

    def __init__(self, context: RunContext, path: Path, command: str, *, exclusive: bool) -> None:
        log_wait = partial(logger.info, "%s is in use by another grbplateau; waiting", path)
        super().__init__(path, None, command, log_wait if exclusive else None)
        self.provenance = context.provenance
        self.input_paths = context.input_paths
        self._context = context
        self._pending_figures: list[Future[dict[str, bytes]]] = []
        context.batch = replace(context.batch, checkpoints=self.checkpoint_directory)

    def write_figure[**Arguments](
        self,
        stem: str,
        plot: "Callable[Arguments, Figure]",
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> None:
        """Draw a figure, and write its PNG and PDF. Running workers draw it in the background.

        Parameters
        ----------
        stem
            The files' path in the directory, without a suffix.
        plot
            Returns the figure.
        *arguments, **keywords
            The arguments of `plot`.
        """
        render = partial(_render_figure, stem, partial(plot, *arguments, **keywords))
        workers = self._context.batch.workers
        if workers and workers.has_submitted_job:
            self._pending_figures.append(workers.submit(render))
        else:
            self.write_all(render())

    def wait_for_figures(self) -> None:
        """Write the figures that workers are still drawing."""
        while self._pending_figures:
            self.write_all(self._pending_figures.pop().result())

    def move_stale_files(self, is_candidate: Callable[[str], bool]) -> None:
        """Move aside the command's earlier files that this run did not write again.

        Parameters
        ----------
        is_candidate
            From a file's name, whether it may be moved.
        """
        if moved_count := self.move_superseded_files(is_candidate):
            logger.warning(
                "%d earlier results were not written again, and have moved to %s",
                moved_count,
                self.path / SUPERSEDED_DIRECTORY,
            )


@contextmanager
def open_output_directory(
    context: RunContext, path: Path, command: str, *, adds_bursts: bool = False
) -> Iterator[RunOutput]:
    """Open the directory that a command fills. On success its stale files are superseded.

    Parameters
    ----------
    context
        The run.
    path
        The directory.
    command
        The command that owns the files.
    adds_bursts
        Supersede only the files of the bursts that this run processes again.

    Yields
    ------
    RunOutput
        The directory, which is locked from its first use to the end of the block.
    """
    if path.is_file():
        raise OutputError(f"{path}: is a file, and cannot be the output directory")
    output = RunOutput(context, path, command, exclusive=True)
    try:
        yield output
        output.wait_for_figures()
        if written_stems := set(map(_get_burst_stem, output.written_names)):
            output.move_stale_files(
                lambda name: not adds_bursts or _get_burst_stem(name) in written_stems
            )
    finally:
        output.release()


def open_output_file(context: RunContext, path: Path | None, command: str) -> RunOutput:
    """Open the directory of a command's result file, which other commands may share.

    Parameters
    ----------
    context
        The run.
    path
        The file. It is checked at once, before any computation. None writes no checkpoints.
    command
        The command that owns the file.

    Returns
    -------
    RunOutput
        The file's directory, or the working directory.
    """
    output = RunOutput(context, path.parent if path else Path(), command, exclusive=False)
    if path:
        output.check_writable(path.name)
    else:
        context.batch = replace(context.batch, checkpoints=None)
    return output


def _render_figure(stem: str, plot: "Callable[[], Figure]") -> dict[str, bytes]:
    from grbplateau.report.renderers.figure_files import encode_figure  # Imports matplotlib.

    return encode_figure(stem, plot())


def _get_burst_stem(file_name: str) -> str:
    return Path(file_name).stem.removesuffix(".band")
