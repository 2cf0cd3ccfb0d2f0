"""Local execution of jobs: in this process, or in a pool of worker processes."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from itertools import islice
from types import TracebackType
from typing import TYPE_CHECKING, Self

from grbplateau.batch.job_pickling import PickledJob
from grbplateau.errors import GRBPlateauError
from grbplateau.utils.filesystem import get_cache_environment
from grbplateau.utils.jax_config import JAX_THREAD_ENVIRONMENT
from grbplateau.utils.validation import to_integer

if TYPE_CHECKING:
    from loky import ProcessPoolExecutor

type JobResults[T] = Generator[tuple[int, T]]
"""Each job's index and result, in order of completion."""

_MAX_WORKER_COUNT = 61 if sys.platform == "win32" else sys.maxsize
"""Windows can wait on only 63 handles, and the pool takes two."""
_PENDING_JOBS_PER_WORKER = 8
"""Enough to keep the workers busy, while an abandoned map leaves little work in a shared pool."""
_PARENT_POLL_SECONDS = 0.2
_WORKER_GC_THRESHOLD = 20_000
"""Figures allocate many objects, and at the default threshold collection takes 5% of a run."""
_WORKER_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",  # The workers share the GPU.
    # loky takes a growth of 300 MB for a leak and restarts the worker, but importing JAX adds that.
    "LOKY_MAX_MEMORY_LEAK_SIZE": str(sys.maxsize),
    **JAX_THREAD_ENVIRONMENT,
}


def get_usable_core_count() -> int:
    """Count the cores that this process may use.

    Returns
    -------
    int
        The machine's cores, limited by the CPU affinity (SLURM) and the cgroup quota (containers).
    """
    from loky import cpu_count

    return min(int(cpu_count()), os.process_cpu_count() or 1)


def run_in_process[T](jobs: Sequence[Callable[[], T]]) -> JobResults[T]:
    """Run jobs in this process, one after another.

    Parameters
    ----------
    jobs
        Functions without arguments.

    Yields
    ------
    tuple
        Each job's index and result.
    """
    for index, job in enumerate(jobs):
        yield index, job()


def run_in_new_pool[T](jobs: Sequence[Callable[[], T]], worker_count: int) -> JobResults[T]:
    """Run jobs in worker processes that end with the last job.

    Parameters
    ----------
    jobs
        Functions without arguments.
    worker_count
        The number of processes.

    Yields
    ------
    tuple
        Each job's index and result, in order of completion.
    """
    with WorkerPool(worker_count) as pool:
        yield from pool.run_jobs(jobs)


class WorkerPool:
    """Worker processes that start with the first job, and are killed when the ``with`` block ends.

    Each is a new interpreter, since a fork hangs once JAX has run. It does not import the main
    script, which therefore needs no ``__main__`` guard: loky sends that script's functions by value.

    Parameters
    ----------
    worker_count
        The number of processes.

    Attributes
    ----------
    has_submitted_job
        Whether a job has been submitted. `preload_modules` does not count.
    """

    def __init__(self, worker_count: int) -> None:
        worker_count = to_integer(worker_count, "worker_count", minimum=1)
        self._worker_count = min(worker_count, _MAX_WORKER_COUNT)
        self._executor: ProcessPoolExecutor | None = None
        self.has_submitted_job = False

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        error_type: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if self._executor is None:
            return
        from loky.process_executor import TerminatedWorkerError

        self._executor.shutdown(kill_workers=True)
        if isinstance(error, TerminatedWorkerError):
            raise GRBPlateauError(
                "a worker was killed, perhaps for lack of memory; "
                "run again to resume, with fewer `jobs` if it recurs"
            ) from error

    def preload_modules(self, modules: Sequence[str]) -> None:
        """Start the workers, and have one import modules while this process does other work.

        Parameters
        ----------
        modules
            Absolute module names.
        """
        self._submit(partial(_import_modules, modules))

    def submit[T](self, job: Callable[[], T]) -> Future[T]:
        """Queue one job.

        Parameters
        ----------
        job
            A function without arguments, which cloudpickle can serialize.

        Returns
        -------
        concurrent.futures.Future
            Its result. An exception has the worker's traceback as its cause.
        """
        self.has_submitted_job = True
        return self._submit(job)

    def run_jobs[T](self, jobs: Sequence[Callable[[], T]]) -> JobResults[T]:
        """Run jobs. An exception is raised after the results of all jobs that finished before it.

        Parameters
        ----------
        jobs
            Functions without arguments.

        Yields
        ------
        tuple
            Each job's index and result, in order of completion.
        """
        unsubmitted_jobs = enumerate(jobs)
        max_pending_count = _PENDING_JOBS_PER_WORKER * self._worker_count
        pending: dict[Future[bytes], tuple[int, PickledJob[T]]] = {}
        while True:
            # A broken pool raises on submission, which would lose the results that are ready.
            if not any(future.done() and future.exception() for future in pending):
                for index, job in islice(unsubmitted_jobs, max_pending_count - len(pending)):
                    pickled_job = PickledJob(job)
                    pending[self.submit(pickled_job.run)] = (index, pickled_job)
            if not pending:
                return
            finished, _ = wait(pending, return_when=FIRST_COMPLETED)
            for future in sorted(finished, key=lambda future: future.exception() is not None):
                index, pickled_job = pending.pop(future)
                yield index, pickled_job.load_result(future.result())

    def _submit[T](self, job: Callable[[], T]) -> Future[T]:
        if self._executor is None:
            self._executor = _create_executor(self._worker_count)
        with _block_interrupts():
            future: Future[T] = self._executor.submit(_run_and_flush, job)
        return future


def _create_executor(worker_count: int) -> "ProcessPoolExecutor":
    from loky import ProcessPoolExecutor
    from loky.backend import get_context

    return ProcessPoolExecutor(
        worker_count,
        context=get_context("loky"),
        initializer=_initialize_worker,
        initargs=(os.getpid(),),
        env=_WORKER_ENVIRONMENT | get_cache_environment(),
    )


@contextmanager
def _block_interrupts() -> Iterator[None]:
    """Defer SIGINT in this thread. New workers inherit the mask, so Ctrl-C cannot abort their start."""
    if sys.platform == "win32":
        yield
        return
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def _run_and_flush[T](job: Callable[[], T]) -> T:
    """Run a job in a worker. What it prints would otherwise be lost when the worker is killed."""
    try:
        return job()
    finally:
        if sys.stdout is not None:
            sys.stdout.flush()


def _import_modules(modules: Sequence[str]) -> None:
    for module in modules:
        import_module(module)


def _initialize_worker(parent_pid: int) -> None:
    """Leave Ctrl-C to the parent process, and exit with it even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(_WORKER_GC_THRESHOLD)
    threading.Thread(target=_exit_with_parent, args=(parent_pid,), daemon=True).start()


def _exit_with_parent(parent_pid: int) -> None:
    if sys.platform == "win32":  # The parent's id does not change there when it exits.
        from multiprocessing import parent_process

        parent_process().join()
    else:
        while os.getppid() == parent_pid:
            time.sleep(_PARENT_POLL_SECONDS)
    os._exit(1)
