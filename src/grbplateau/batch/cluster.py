"""Execution of jobs on a Dask cluster."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import TYPE_CHECKING

from grbplateau.batch.executors import JobResults
from grbplateau.batch.job_pickling import PickledJob
from grbplateau.errors import GRBPlateauError

if TYPE_CHECKING:
    from distributed import Client

NO_WORKER_TIMEOUT_SECONDS = 60.0
"""How long a cluster may have no running worker."""
_WORKER_CHECKS_PER_TIMEOUT = 20
_RESULT_POLL_SECONDS = 0.05
_CONNECT_TIMEOUT_SECONDS = 10


def run_on_cluster[T](jobs: Sequence[Callable[[], T]], scheduler: str) -> JobResults[T]:
    """Run jobs on a Dask cluster. Data and results travel over its connections, not through files.

    A job's exception is raised unchanged, after the results of all jobs that finished before it.

    Parameters
    ----------
    jobs
        Functions without arguments.
    scheduler
        The address of a running scheduler.

    Yields
    ------
    tuple
        Each job's index and result, in order of completion.

    Raises
    ------
    GRBPlateauError
        If the scheduler is unreachable, has no running worker, or a job kills its workers.
    """
    try:
        import distributed
    except ImportError as error:
        raise GRBPlateauError("`scheduler` needs the extra: pip install '.[cluster]'") from error

    pickled_jobs = [PickledJob(job) for job in jobs]
    # A job's own OSError must not be taken for a lost connection, so it is raised after the try.
    job_error: BaseException | None = None
    try:
        with distributed.Client(
            scheduler, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False
        ) as client:
            indices = {
                client.submit(job.run, pure=False): index for index, job in enumerate(pickled_jobs)
            }
            completed = distributed.as_completed(indices, loop=client.loop)
            while indices and job_error is None:
                _wait_for_result(client, completed.has_ready)
                for future in completed.next_batch():
                    index = indices.pop(future)
                    if future.status == "error":
                        job_error = future.exception().with_traceback(future.traceback())
                    else:
                        yield index, pickled_jobs[index].load_result(future.result())
            if isinstance(job_error, distributed.KilledWorker):
                raise job_error
    except (OSError, CancelledError, distributed.KilledWorker) as error:
        raise GRBPlateauError(f"scheduler {scheduler}: {error}; run again to resume") from error
    if job_error is not None:
        raise job_error


def _wait_for_result(client: "Client", has_result: Callable[[], bool]) -> None:
    """Wait until `has_result` is true. Raise `TimeoutError` if no worker runs for too long."""
    last_check_time = time.monotonic()
    last_running_time = last_check_time
    while not has_result():
        time.sleep(_RESULT_POLL_SECONDS)
        now = time.monotonic()
        if now - last_check_time < NO_WORKER_TIMEOUT_SECONDS / _WORKER_CHECKS_PER_TIMEOUT:
            continue
        last_check_time = now
        assert client.scheduler is not None
        workers = client.sync(client.scheduler.identity, n_workers=-1)["workers"]
        if any(worker["status"] == "running" for worker in workers.values()):
            last_running_time = now
        elif now - last_running_time > NO_WORKER_TIMEOUT_SECONDS:
            cause = "it has had no workers"
            if workers:
                cause = "every worker has been paused for lack of memory"
            raise TimeoutError(f"{cause} for {NO_WORKER_TIMEOUT_SECONDS:g} s")
