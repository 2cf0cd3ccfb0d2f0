"""The state that the stages of one run share: its seed, workers, provenance and failures."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from grbplateau.batch import Batch
from grbplateau.batch.executors import WorkerPool
from grbplateau.pipeline.config import ExecutionOptions
from grbplateau.pipeline.provenance import AUXILIARY_SETTINGS, find_input_paths, flatten_settings
from grbplateau.utils.digests import compute_content_digest
from grbplateau.utils.random import resolve_seed

logger = logging.getLogger(__name__)

_PRELOADED_MODULES = (
    "grbplateau.plateau.posterior_fit",
    "grbplateau.pipeline.burst_task",
    "grbplateau.report.calibration",
    "grbplateau.report.renderers.corner_import",
)
"""One worker imports these while the parent process reads the inputs."""


class RunContext:
    """One run of a command or of the pipeline.

    Parameters
    ----------
    arguments
        The run's options by name, to record as its settings.
    execution
        Its workers and seed.
    progress
        Whether to show the progress of loops over bursts.

    Attributes
    ----------
    seed
        The resolved seed.
    batch
        Maps tasks over bursts.
    provenance
        The settings, seed and input digests that every result file records.
    input_paths
        Resolved paths of the files that the run reads, and so must not replace.
    auxiliary_paths
        Those of them that are not light curves, such as burst tables.
    failures
        A message for each input or stage that gave no result.
    """

    def __init__(
        self, arguments: Mapping[str, object], execution: ExecutionOptions, *, progress: bool
    ) -> None:
        settings = flatten_settings(arguments)
        self.seed = resolve_seed(execution.seed)
        self.batch = Batch(jobs=execution.jobs, scheduler=execution.scheduler, progress=progress)
        self.provenance: dict[str, object] = {"settings": settings, "seed": self.seed}
        self.input_paths = find_input_paths(settings)
        self.auxiliary_paths = find_input_paths(
            {name: settings[name] for name in AUXILIARY_SETTINGS if name in settings}
        )
        self.failures: list[str] = []
        self._input_digests: dict[str, str] = {}

    def record_failure(self, message: str) -> None:
        """Log an input or a stage that gave no result. The run continues.

        Parameters
        ----------
        message
            What failed, and why.
        """
        self.failures.append(message)
        logger.error("%s", message)

    def record_input(self, label: str, content: object) -> None:
        """Add the digest of an input to the provenance.

        Parameters
        ----------
        label
            The input's key under ``inputs``.
        content
            The light curves, catalogue, probe or distances.
        """
        self._input_digests[label] = compute_content_digest(content)
        self.provenance["inputs"] = self._input_digests

    @contextmanager
    def keep_workers(self) -> Iterator[None]:
        """Share one worker pool among all loops and figures inside the block.

        Yields
        ------
        None
            While `batch` uses the pool.
        """
        with WorkerPool(self.batch.process_count) as workers:
            if self.batch.process_count > 1 and not self.batch.scheduler:
                workers.preload_modules(_PRELOADED_MODULES)
            self.batch = replace(self.batch, workers=workers)
            yield
            self.batch = replace(self.batch, workers=None)
