"""Worker processes, Dask clusters and checkpoints give the same numbers as one uninterrupted process."""

import os
import signal
import subprocess
import sys
import time
from textwrap import dedent

import pytest
from astropy.table import Table

import grbplateau as gp
from grbplateau.batch import Batch, Failure, cluster
from grbplateau.batch.executors import WorkerPool, get_usable_core_count

LOOPBACK_OPTIONS = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


def run_python(*arguments, directory, stdin=None, **environment):
    """Run an interpreter, check that it succeeds silently on standard error, and return its output."""
    process = subprocess.run(
        [sys.executable, *arguments],
        input=stdin,
        cwd=directory,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert process.stderr == ""
    assert process.returncode == 0
    return process.stdout


UNGUARDED_SCRIPT = """
import os
from dataclasses import dataclass
from grbplateau.batch import Batch
from grbplateau.batch.executors import WorkerPool
print("started")
@dataclass
class Result:
    value: int
    pid: int
def make_task(factor):
    return lambda item: Result(factor * item + OFFSET, os.getpid())
OFFSET = 1
results = Batch(jobs=2).map(make_task(10), range(3))
print([result.value for result in results if type(result) is Result and result.pid != os.getpid()])
"""


@pytest.mark.parametrize(
    "arguments", [["script.py"], ["-c", UNGUARDED_SCRIPT], ["-"]], ids=range(3)
)
def test_workers_run_functions_of_unguarded_main(arguments, tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    output = run_python("-Werror", *arguments, directory=tmp_path, stdin=UNGUARDED_SCRIPT)
    assert output == "started\n[1, 11, 21]\n"


def test_workers_run_scipy_ufunc_that_main_imported(tmp_path):
    script = """
        import multiprocessing
        from scipy.special import expit
        from grbplateau.batch import Batch
        print(Batch(jobs=2).map(lambda x: float(expit(x)), [0, 0]))
    """
    assert run_python("-c", dedent(script), directory=tmp_path) == "[0.5, 0.5]\n"


def test_results_leave_classes_of_main_unchanged(tmp_path):
    script = """
        from grbplateau.batch import Batch
        class Model:
            def __init__(self, item):
                self.item = item
            def compute_flux(self):
                return SCALE * self.item
        SCALE = 1
        models = Batch(jobs=2).map(Model, [1, 2])
        SCALE = 10
        print([model.compute_flux() for model in [*models, Model(3)]])
    """
    assert run_python("-c", dedent(script), directory=tmp_path) == "[10, 20, 30]\n"


def test_workers_leave_parent_process_unchanged(tmp_path):
    script = """
        import gc, logging, multiprocessing, os, signal, warnings
        import numpy
        from grbplateau.batch import Batch
        def get_settings():
            return (
                dict(os.environ), gc.get_threshold(), signal.getsignal(signal.SIGINT),
                signal.pthread_sigmask(signal.SIG_BLOCK, []), logging.root.handlers[:],
                multiprocessing.get_start_method(allow_none=True), warnings.filters[:],
            )
        expected = get_settings()
        Batch(jobs=2).map(print, ["a", "a"])
        assert get_settings() == expected
    """
    (tmp_path / "file").touch()  # Nothing can be created below a file, so the cache is temporary.
    cache_directory = str(tmp_path / "file/cache")
    output = run_python("-c", dedent(script), directory=tmp_path, GRBPLATEAU_CACHE=cache_directory)
    assert output.count("a") == 2


def test_error_with_large_queued_jobs_exits_cleanly(tmp_path):
    script = """
        from grbplateau.batch import Batch
        try:
            Batch(jobs=2).map(lambda item: 1 / 0, [bytes(10**6)] * 50)
        except ZeroDivisionError:
            print("raised")
    """
    assert run_python("-c", dedent(script), directory=tmp_path) == "raised\n"


def test_worker_starts_without_numpy_and_with_one_blas_thread():
    def count_blas_threads():
        had_numpy = "numpy" in sys.modules
        import numpy  # noqa: F401
        from threadpoolctl import threadpool_info

        return had_numpy, {library["num_threads"] for library in threadpool_info()}

    with WorkerPool(1) as pool:
        had_numpy, thread_counts = pool.submit(count_blas_threads).result()
    assert not had_numpy
    assert thread_counts == {1}


def test_worker_ignores_interrupt():
    with WorkerPool(1) as pool:
        pid = pool.submit(os.getpid).result()
        os.kill(pid, signal.SIGINT)
        assert pool.submit(os.getpid).result() == pid


def test_pool_counts_as_started_after_submit_only():
    with WorkerPool(1) as pool:
        pool.preload_modules(["colorsys"])
        assert not pool.has_submitted_job
        assert pool.submit(lambda: "colorsys" in sys.modules).result()
        assert pool.has_submitted_job


def test_pool_kills_workers_but_no_unrelated_child():
    import multiprocessing

    process = multiprocessing.get_context("spawn").Process(target=time.sleep, args=(300,))
    with WorkerPool(1) as pool:
        process.start()
        worker_pid = pool.submit(os.getpid).result()
    is_alive = process.is_alive()
    process.kill()
    process.join()
    assert is_alive
    with pytest.raises(ProcessLookupError):
        os.kill(worker_pid, 0)


def test_killed_worker_raises_package_error():
    with pytest.raises(gp.GRBPlateauError, match="a worker was killed"):
        Batch(jobs=2).map(lambda _: os.kill(os.getpid(), signal.SIGKILL), range(40))


def test_core_count_respects_loky_limits(monkeypatch):
    monkeypatch.setattr("loky.backend.context._cpu_count_cgroup", lambda core_count: 1)
    assert get_usable_core_count() == 1


def test_worker_error_keeps_traceback_and_checkpoints(tmp_path):
    def fail_after_first_checkpoint(item):
        while item == "bug" and not any(tmp_path.glob("*/[!.]*")):
            time.sleep(0.01)
        return int(item)

    with pytest.raises(ValueError, match="invalid literal") as error:
        Batch(jobs=2, checkpoints=tmp_path).map(fail_after_first_checkpoint, ["bug", "1"])
    assert "in fail_after_first_checkpoint" in str(error.value.__cause__)
    assert len(list(tmp_path.glob("*/*"))) == 1


def test_checkpoints_resume_in_new_process_until_script_changes(tmp_path):
    script = """
        import sys
        from dataclasses import dataclass
        from grbplateau.batch import Batch
        NAMES = {"a", "b", "c", "d"}
        @dataclass(frozen=True)
        class Model:
            scale: float = SCALE
            def __call__(self, item):
                from grbplateau.core.bandpass import Bandpass, Regime
                print("computed")
                return Bandpass("R", Regime.OPTICAL, self.scale * len(NAMES) * (item in {"x", "y"}))
        assert "grbplateau.core.bandpass" not in sys.modules
        print(Batch(checkpoints="checkpoints").map(Model(), ["x"])[0].frequency_hz)
    """

    def run_script(scale, hash_seed):
        source = dedent(script).replace("SCALE", scale)
        return run_python("-c", source, directory=tmp_path, PYTHONHASHSEED=hash_seed).split()

    assert run_script("1", "1") == ["computed", "4"]
    assert run_script("1", "2") == ["4"]
    assert run_script("2", "2") == ["computed", "8"]


def test_fit_recomputes_after_option_or_input_changes(cli, make_curve):
    def run_fit(options=""):
        _, _, errors = cli(f"fit a.ecsv -o x.ecsv {options}")
        return Table.read("x.ecsv")["log_ta"][0], "already done" in errors

    make_curve().to_table().write("a.ecsv")
    first_log_ta, _ = run_fit()
    assert run_fit() == (first_log_ta, True)
    changed_runs = [run_fit(options) for options in ("--seed 1", "--start 500", "--shape broken")]
    make_curve(seed=1).to_table().write("a.ecsv", overwrite=True)
    changed_runs.append(run_fit())
    for log_ta, was_resumed in changed_runs:
        assert abs(log_ta - first_log_ta) > 0
        assert not was_resumed


def test_cluster_raises_programming_error_with_traceback(tmp_path):
    from distributed import LocalCluster

    def read_file(name):
        if not name:
            raise gp.InputError("name is empty")
        return (tmp_path / name).read_text()

    with LocalCluster(n_workers=1, processes=False, protocol="tcp", **LOOPBACK_OPTIONS) as local:
        batch = Batch(scheduler=local.scheduler_address)
        assert batch.map(read_file, [""]) == [Failure("name is empty")]
        with pytest.raises(FileNotFoundError, match="missing") as error:
            batch.map(read_file, ["missing"])
    assert "read_file" in [entry.name for entry in error.traceback]


@pytest.mark.parametrize(("worker_count", "cause"), [(0, "no workers"), (1, "paused")])
def test_cluster_without_running_worker_times_out(
    make_curve, cli, monkeypatch, worker_count, cause
):
    from distributed import LocalCluster

    make_curve().to_table().write("a.ecsv")
    monkeypatch.setattr(cluster, "NO_WORKER_TIMEOUT_SECONDS", 1.0)
    options = {"memory_limit": "1MB", "protocol": "tcp", "processes": False, **LOOPBACK_OPTIONS}
    with LocalCluster(n_workers=worker_count, **options) as local:
        while any(worker.status.name != "paused" for worker in local.scheduler.workers.values()):
            time.sleep(0.05)
        status, _, errors = cli(f"fit a.ecsv --scheduler {local.scheduler_address}")
    assert status == 2
    assert cause in errors
