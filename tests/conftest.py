"""Shared fixtures. Tests reach no outside service: real data come from GRBPLATEAU_MIRROR."""

import os
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import grbplateau as gp
from grbplateau.cli import execute
from grbplateau.plateau.shapes import W07

MIRROR = Path(os.environ.get("GRBPLATEAU_MIRROR") or "no-mirror").resolve()


def pytest_addoption(parser):
    parser.addoption("--fuzz", type=int, default=60, help="damaged copies of each kind of file")


@pytest.fixture(scope="session", autouse=True)
def _isolate_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRBPLATEAU_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("GRBPLATEAU_MIRROR", str(MIRROR))
        patch.setenv("GRBPLATEAU_UKSSDC", str(MIRROR / "no-service"))
        yield


@pytest.fixture(scope="session", autouse=True)
def _limit_to_one_core():
    """pytest-xdist distributes the cores. A test of workers requests them with `--jobs`."""
    with pytest.MonkeyPatch.context() as patch, threadpool_limits(1):
        patch.setattr("grbplateau.batch.executors.get_usable_core_count", lambda: 1)
        yield


@pytest.fixture(scope="session")
def mirror():
    if not MIRROR.is_dir():
        pytest.skip("needs real data: point GRBPLATEAU_MIRROR at a directory that mirrors them")
    return MIRROR


@pytest.fixture(scope="session")
def samples(mirror):
    if not (mirror.parent / "formats").is_dir():
        pytest.skip("needs the sample files, in formats/ and expected/ beside the mirror")
    return mirror.parent


@pytest.fixture(scope="session")
def make_curve():
    """A W07 curve with log Ta = 3.7, log Fa = -11 and alpha = 1.3, with a gap after Ta."""

    def make_w07_curve(name="GRB 200101A", n=50, error=0.05, seed=0):
        log_t = np.r_[np.linspace(2.2, 3.9, n // 2), np.linspace(4.4, 5.6, n - n // 2)]
        noise = error * np.random.default_rng(seed).normal(size=n)
        flux = 10 ** (W07.log_flux(log_t, 3.7, -11.0, 1.3) + noise)
        return gp.LightCurve(
            name=name, time=10**log_t, flux=flux, flux_err=flux * error * np.log(10)
        )

    return make_w07_curve


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run a command in a new directory, and return its status, standard output and standard error."""
    monkeypatch.chdir(tmp_path)

    def run_command(line, *extra_arguments):
        status = execute([*line.split(), *map(str, extra_arguments)])
        return status, *capsys.readouterr()

    return run_command
