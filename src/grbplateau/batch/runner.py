"""`Batch`: the loop over bursts that every command uses."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import batched
from typing import TYPE_CHECKING

from threadpoolctl import threadpool_limits

from grbplateau.batch import executors
from grbplateau.batch.cluster import run_on_cluster
from grbplateau.batch.progress import log_progress, track_progress
from grbplateau.errors import GRBPlateauError, InputError
from grbplateau.utils.validation import check_boolean, check_type, to_integer, to_path

if TYPE_CHECKING:
    from grbplateau.batch.checkpoints import CheckpointStore
    from grbplateau.utils.typing import StrPath

type GroupTask[Item, Result] = Callable[[Sequence[Item]], Sequence[Result]]
"""A function of several items that returns one result for each."""


@dataclass(frozen=True)
class Failure:
    """Replaces the result of an item that raised a `GRBPlateauError`.

    Attributes
    ----------
    reason
        The error's message.
    """

    reason: str


@dataclass(frozen=True, kw_only=True)
class Batch:
    """How to process many items. The results do not depend on these settings.

    Parameters
    ----------
    jobs
        The number of local processes; None for all usable cores.
    scheduler
        The address of a running Dask scheduler, to use in place of local processes.
    checkpoints
        A directory in which each result is saved at once. It is reused until the item or the task
        changes: the task's code, the variables that it reads, the functions and classes that it
        uses, or the versions of their libraries. A change to a file that it reads is not detected.
    progress
        Show progress on standard error, even if logging is not configured for the INFO level.
    workers
        A pool of local processes to reuse, in place of a new one for each map.

    Examples
    --------
    >>> from grbplateau.batch import Batch
    >>> Batch().map(lambda redshift: 1 + redshift, [0.5, 2.0])
    [1.5, 3.0]
    """

    jobs: int | None = 1
    scheduler: str | None = None
    checkpoints: "StrPath | None" = None
    progress: bool = False
    workers: executors.WorkerPool | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None:
            object.__setattr__(self, "jobs", to_integer(self.jobs, "`jobs`", minimum=1))
        if self.scheduler is not None:
            check_type(self.scheduler, str, "`scheduler`")
        if self.checkpoints is not None:
            to_path(self.checkpoints, "checkpoints")
        check_boolean(self.progress, "progress")
        if self.workers is not None:
            check_type(self.workers, executors.WorkerPool, "workers")

    @property
    def process_count(self) -> int:
        """The maximum number of local processes."""
        return self.jobs or executors.get_usable_core_count()

    def map[Item, Result](
        self, task: Callable[[Item], Result], items: Iterable[Item], label: str = ""
    ) -> list[Result | Failure]:
        """Apply a function to each item.

        A `GRBPlateauError` fails only its item. Any other exception is raised with its traceback,
        and the results that finished before it stay in `checkpoints`.

        Parameters
        ----------
        task
            Any function of one item, including a lambda or one that a notebook defines.
        items
            The inputs, such as light curves.
        label
            Names the work in progress messages.

        Returns
        -------
        list
            The result or `Failure` of each item, in the order of `items`.
        """
        _check_callable(task)
        return self.map_groups(partial(_apply_to_each, task), items, label, size=1)

    def map_groups[Item, Result](
        self,
        task: GroupTask[Item, Result],
        items: Iterable[Item],
        label: str = "",
        *,
        size: int,
    ) -> list[Result | Failure]:
        """Apply a function to groups of items, with the error handling of `map`.

        Parameters
        ----------
        task
            Returns one result for each item of a group. A result must not depend on the other items.
        items, label
            As for `map`.
        size
            The maximum number of items in a group.

        Returns
        -------
        list
            The result or `Failure` of each item, in the order of `items`.
        """
        results = dict(self.stream(task, items, label, size=size))
        return [results[index] for index in range(len(results))]

    def stream[Item, Result](
        self,
        task: GroupTask[Item, Result],
        items: Iterable[Item],
        label: str = "",
        *,
        size: int,
    ) -> Generator[tuple[int, Result | Failure]]:
        """Apply a function to groups of items, without keeping the results in memory.

        Parameters
        ----------
        task, items, label, size
            As for `map_groups`.

        Yields
        ------
        index : int
            The item's index. Checkpointed items come first, and the rest in order of completion.
        result : Result or Failure
            Its result.
        """
        _check_callable(task)
        size = to_integer(size, "size", minimum=1)
        items = _to_item_list(items)
        store = self._open_store(task, items)
        with track_progress(label, len(items), is_visible=self.progress) as count_item:
            resumed_indices = set()
            for index, saved_result in store.load_results() if store else ():
                resumed_indices.add(index)
                count_item()
                yield index, saved_result
            if resumed_indices:
                message = f"{len(resumed_indices)} already done"
                log_progress(label, message, is_visible=self.progress)

            pending_indices = [i for i in range(len(items)) if i not in resumed_indices]
            groups = list(batched(pending_indices, size, strict=False))
            jobs = [partial(_run_group, task, [items[i] for i in group]) for group in groups]
            with closing(self._run_jobs(jobs)) as job_results:
                for group_index, results in job_results:
                    for index, result in zip(groups[group_index], results, strict=True):
                        if store and not isinstance(result, Failure):
                            store.save_result(index, result)
                        count_item()
                        yield index, result

    def _open_store[Item, Result](
        self, task: GroupTask[Item, Result], items: Sequence[Item]
    ) -> "CheckpointStore[Result] | None":
        if self.checkpoints is None:
            return None
        from grbplateau.batch.checkpoints import CheckpointStore

        return CheckpointStore(to_path(self.checkpoints, "checkpoints"), task, items)

    def _run_jobs[T](self, jobs: Sequence[Callable[[], T]]) -> executors.JobResults[T]:
        if self.scheduler and jobs:
            return run_on_cluster(jobs, self.scheduler)
        worker_count = min(self.process_count, len(jobs))
        if worker_count <= 1:
            return executors.run_in_process(jobs)
        if self.workers:
            return self.workers.run_jobs(jobs)
        return executors.run_in_new_pool(jobs, worker_count)


def _check_callable(task: object) -> None:
    if not callable(task):
        raise InputError(f"task must be a function, got a {type(task).__name__}")


def _to_item_list[Item](items: Iterable[Item]) -> list[Item]:
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        raise InputError(f"items must be a list or another iterable, got a {type(items).__name__}")
    return list(items)


def _apply_to_each[Item, Result](
    task: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result]:
    return [task(item) for item in items]


def _run_group[Item, Result](
    task: GroupTask[Item, Result], items: Sequence[Item]
) -> list[Result | Failure]:
    """Run a task on a group. If it fails, run each item alone, so that only the invalid ones fail."""
    try:
        with threadpool_limits(1):  # The cores are divided among items, not among BLAS threads.
            return list(task(items))
    except GRBPlateauError as error:
        if len(items) == 1:
            return [Failure(str(error))]
    return [result for item in items for result in _run_group(task, [item])]
