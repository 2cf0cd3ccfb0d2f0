"""The parsed command line, which each command receives beside its own options."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cyclopts import Parameter

from grbplateau.pipeline.config import ExecutionOptions

if TYPE_CHECKING:
    from grbplateau.pipeline.context import RunContext


@Parameter(parse=False)
@dataclass(frozen=True)
class Invocation:
    """The command line as `tokens`, and as `arguments` by parameter name, with their defaults."""

    tokens: tuple[str, ...]
    arguments: Mapping[str, object]

    def create_context(self, execution: ExecutionOptions = ExecutionOptions()) -> "RunContext":
        """Start a run that records these arguments as its settings.

        Parameters
        ----------
        execution
            Its workers and seed.

        Returns
        -------
        RunContext
            With progress shown.
        """
        from grbplateau.pipeline.context import RunContext

        configure_process(execution)
        return RunContext(self.arguments, execution, progress=True)


def configure_process(execution: ExecutionOptions) -> None:
    """Apply the process-wide settings that only the command may change.

    Parameters
    ----------
    execution
        With one job, this process does a worker's tasks, and gets a worker's JAX threads.
    """
    from grbplateau.utils.jax_config import limit_jax_threads

    if execution.jobs == 1:
        limit_jax_threads()
