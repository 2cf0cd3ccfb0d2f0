"""A command that is interrupted, or loses a worker, gives the numbers of an uninterrupted one."""

import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table

from grbplateau.cli import execute

COMMAND = [sys.executable, "-m", "grbplateau"]
LOOPBACK_OPTIONS = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


@pytest.fixture(scope="module")
def curve_directory(tmp_path_factory):
    """Simulated light curves. Their fits from one process are in ../expected.ecsv."""
    directory = tmp_path_factory.mktemp("batch")
    assert execute(["simulate", "--n", "16", "--classes", "good", "-o", str(directory)]) == 0
    assert execute(["fit", str(directory / "curves"), "-o", str(directory / "expected.ecsv")]) == 0
    return directory / "curves"


def assert_fits_equal_expected(path, curve_directory):
    fits = Table.read(path)
    expected = Table.read(curve_directory.parent / "expected.ecsv")
    assert np.isfinite(expected["log_ta"]).mean() > 0.5
    for name in ("name", "status", "log_ta", "alpha_hi95"):
        np.testing.assert_array_equal(fits[name], expected[name])


def wait_for_first_checkpoint(process):
    while not any(Path().glob(".grbplateau/resume/*/[!.]*")):
        assert process.poll() is None
        time.sleep(0.01)


@pytest.mark.parametrize(
    ("stop_signal", "expected_status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)]
)
def test_fit_resumes_after_signal(stop_signal, expected_status, curve_directory, cli):
    # Tests that run in a shell's background ignore SIGINT, and their children would inherit that.
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(
        [*COMMAND, "fit", curve_directory, "--jobs", "2", "-o", "x.ecsv"], stderr=subprocess.PIPE
    )
    signal.signal(signal.SIGINT, previous_handler)
    with process:
        wait_for_first_checkpoint(process)
        process.send_signal(stop_signal)
        # The pipe closes only when the workers have exited too.
        _, errors = process.communicate(timeout=60)
    assert b"Traceback" not in errors
    assert (b"interrupted" in errors) == (stop_signal == signal.SIGINT)
    assert process.returncode == expected_status
    assert not Path("x.ecsv").exists()
    assert "already done" in cli("fit -o x.ecsv", curve_directory)[2]
    assert_fits_equal_expected("x.ecsv", curve_directory)


def test_fit_on_cluster_survives_lost_worker(curve_directory, cli, tmp_path):
    from distributed import LocalCluster

    with ExitStack() as stack:
        local_cluster = stack.enter_context(LocalCluster(n_workers=0, **LOOPBACK_OPTIONS))
        address = local_cluster.scheduler_address
        worker_command = [sys.executable, "-m", "distributed.cli.dask_worker", address]
        worker_command += ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        workers = []
        for _ in range(2):
            workers.append(
                stack.enter_context(subprocess.Popen(worker_command, cwd=tmp_path.parent))
            )
            stack.callback(workers[-1].kill)
        local_cluster.wait_for_workers(2, timeout=60)
        fit_command = [*COMMAND, "fit", curve_directory, "--scheduler", address, "-o", "x.ecsv"]
        with subprocess.Popen(fit_command) as process:
            wait_for_first_checkpoint(process)
            workers[0].kill()
    assert process.returncode == 0
    assert_fits_equal_expected("x.ecsv", curve_directory)
