"""Time every command and its Python call, on small and large simulated inputs.

Usage: python benchmarks/speed.py [WORD ...], to run only the cases whose label contains a word.

Each command runs in a new process, so its time includes start-up. Run the benchmark twice to
measure with warm caches. The paper's networks always start from an empty cache.
"""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np

import grbplateau as gp
from grbplateau.distances import resolve_distances
from grbplateau.distances.geometry import log_area
from grbplateau.relations.declarations import DAINOTTI_3D
from grbplateau.relations.efron_petrosian import compute_limits, estimate_evolutions
from grbplateau.relations.sample import make_sample
from grbplateau.simulation import (
    Afterglow,
    Cadence,
    observe_afterglow,
    simulate_bursts,
    simulate_catalog,
)

type Calls = dict[str, Callable[[], object]]
"""Python calls by label."""

SEED = 99
LABEL_WIDTH = 82
NETWORK_ARGUMENTS = ("dgp", "tcn", "bnn --settings timed.json", "cnn-bilstm")
NETWORK_POINT_COUNTS = (28, 133)
NETWORK_CURVE_COUNT = 32
BNN_SETTINGS = {"layers": 3, "width_1": 64, "width_2": 64, "width_3": 32}
COMMANDS_WITHOUT_OUTPUT = ("--help", "show")

# `write_inputs` writes these files. N.csv is a light curve of N points, many/ has 100 raw light
# curves, ofN/ has 32 light curves of N points, and cN.ecsv is a catalogue of N bursts.
COMMAND_LINES = (
    "--help",
    "show 100.csv",
    "show 1000000.csv",
    "fit 100.csv",
    "fit 40000.csv",
    "fit many",
    "reconstruct 100.csv",
    "reconstruct many --no-plots",
    "run many",
    "physics swift-545 --only 060729",
    "physics swift-545 --no-plots",
    "predict 100.csv --at 10d",
    "predict many --at 1d",
    "simulate --n 200",
    "compare many --models population,qss",
    "tune many --model polynomial",
    "train many --steps 100",
    "distances ohd",
    "relation c250.ecsv --distances ohd",
    "relation c10000.ecsv --distances Planck18",
    "cosmology c250.ecsv",
    "cosmology c250.ecsv --model w0wacdm --probe desi-dr2 --probe union3",
    "forecast c250.ecsv",
    "demo",
    "fit swift-545",
    "run swift-545 --no-plots",
    "run swift-545",
    "run swift-archive --no-plots",
    "reproduce relations",
    "reproduce light-curves --models qss",
)


def list_command_lines() -> list[str]:
    command_lines = list(COMMAND_LINES)
    for network in NETWORK_ARGUMENTS:
        for point_count in NETWORK_POINT_COUNTS:
            command_lines.append(
                f"reconstruct of{point_count} --recipe published --no-plots --jobs 1 "
                f"--model {network}"
            )
    return command_lines


def simulate_curve(point_count: int, seed: int = 0) -> gp.LightCurve:
    times = np.geomspace(90, 8e5, point_count)
    cadence = Cadence(times, times, times, np.full(point_count, 0.08))
    afterglow = Afterglow(log_ta=3.9, log_fa=-11.1, alpha=1.25, log_t_start=2.4, scatter=0.04)
    return observe_afterglow(f"B{seed}", afterglow, cadence, np.random.default_rng(seed)).curve


def write_curve(path: Path, curve: gp.LightCurve) -> None:
    path.parent.mkdir(exist_ok=True)
    rows = np.column_stack([curve.time, curve.flux, curve.flux_err])
    np.savetxt(path, rows, fmt="%.9g", delimiter=",", header="time,flux,flux_err")


def write_inputs() -> None:
    """Write the input files of all cases to the working directory."""
    for point_count in (100, 40_000, 100_000, 1_000_000):
        write_curve(Path(f"{point_count}.csv"), simulate_curve(point_count))
    for burst in simulate_bursts(100, seed=SEED):
        write_curve(Path(f"many/{burst.curve.name}.csv"), burst.curve)
    for point_count in NETWORK_POINT_COUNTS:
        for seed in range(NETWORK_CURVE_COUNT):
            write_curve(Path(f"of{point_count}/{seed}.csv"), simulate_curve(point_count, seed))
    for burst_count in (250, 10_000):
        simulate_catalog(burst_count, seed=SEED).to_table().write(f"c{burst_count}.ecsv")
    Path("timed.json").write_text(json.dumps({"model": "bnn", "settings": BNN_SETTINGS}))


def build_curve_calls() -> Calls:
    """Build the calls on light curves. Imports and compilation are not part of their times."""
    curves = {point_count: simulate_curve(point_count) for point_count in (100, 4000, 40_000)}
    gp.reconstruct(curves[100])
    fit = gp.fit_plateau(curves[100])
    burst = gp.Catalog(name=[fit.name], redshift=1.5, photon_index=2.0, photon_index_err=0.1)
    gp.derive_physics(fit, burst)
    fit.to_netcdf("fit.nc")
    gp.load_fit("fit.nc")

    calls: Calls = {}
    for point_count in (100, 100_000, 1_000_000):
        calls[f"read_lightcurve {point_count}"] = partial(gp.read_lightcurve, f"{point_count}.csv")
    for point_count, curve in curves.items():
        calls[f"fit_plateau {point_count}"] = partial(gp.fit_plateau, curve)
    for point_count, curve in curves.items():
        calls[f"reconstruct {point_count}"] = partial(compute_credible_band, curve)
    calls["derive_physics"] = partial(gp.derive_physics, fit, burst)
    calls["predict"] = lambda: gp.predict(curves[100], [1e6]).to_table()
    calls["load_fit"] = partial(gp.load_fit, "fit.nc")
    return calls


def compute_credible_band(curve: gp.LightCurve) -> object:
    return gp.reconstruct(curve).band


def build_catalog_calls() -> Calls:
    small_catalog = simulate_catalog(250, seed=SEED)
    large_catalog = simulate_catalog(10_000, seed=SEED)
    sample = make_sample(simulate_catalog(10_000), DAINOTTI_3D)
    log_areas = log_area(resolve_distances("Planck18").distance_modulus(sample.redshift)[0, 0])
    return {
        "fit_distances ohd": partial(gp.fit_distances, "ohd"),
        "fit_relation 250 2D": partial(gp.fit_relation, small_catalog, "Planck18", dim=2),
        "fit_relation 250": partial(gp.fit_relation, small_catalog, "Planck18", dim=3),
        "fit_relation 10000": partial(gp.fit_relation, large_catalog, "Planck18", dim=3),
        "fit_cosmology 250 2D": partial(gp.fit_cosmology, small_catalog, dim=2),
        "fit_cosmology 250": partial(gp.fit_cosmology, small_catalog),
        "efron_petrosian 10000": lambda: estimate_evolutions(
            sample, log_areas, compute_limits(sample)
        ),
    }


def build_pipeline_calls() -> Calls:
    """Build the calls that use all cores. Their times include the start of the workers."""
    return {
        "fit_plateaus many": partial(gp.fit_plateaus, "many"),
        "fit_plateaus swift-545": partial(gp.fit_plateaus, "swift-545"),
        "run_pipeline many": partial(gp.run_pipeline, "many"),
        "run_pipeline swift-545": partial(gp.run_pipeline, "swift-545"),
    }


def time_command(command_line: str, output_path: str) -> None:
    """Run a command in a new process, and print its times, peak memory and exit status."""
    arguments = command_line.split()
    if arguments[0] not in COMMANDS_WITHOUT_OUTPUT:
        arguments += ["-o", output_path]
    environment = dict(os.environ)
    if "--recipe" in arguments:
        environment["GRBPLATEAU_CACHE"] = f"{Path.cwd()}/{output_path}-cache"

    start_time = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "grbplateau", *arguments],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=environment,
    )
    _, wait_status, usage = os.wait4(process.pid, 0)
    wall_seconds = time.perf_counter() - start_time
    cpu_seconds = usage.ru_utime + usage.ru_stime
    peak_mebibytes = usage.ru_maxrss // 1024  # Linux reports it in KiB.
    print(
        f"{command_line:{LABEL_WIDTH}} {wall_seconds:7.2f} s, {cpu_seconds:7.2f} CPU s, "
        f"{peak_mebibytes:5} MiB, exit {os.waitstatus_to_exitcode(wait_status)}",
        flush=True,
    )


def time_call(label: str, call: Callable[[], object]) -> None:
    start_time = time.perf_counter()
    call()
    print(f"{label:{LABEL_WIDTH}} {time.perf_counter() - start_time:7.3f} s", flush=True)


def is_selected(label: str, words: Sequence[str]) -> bool:
    return not words or any(word in label for word in words)


def main() -> None:
    words = sys.argv[1:]  # Not parsed by argparse, since a word may be "--help".
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        # A child's peak memory starts at its parent's, so another process writes the inputs.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(write_inputs)
        for index, command_line in enumerate(list_command_lines()):
            if is_selected(command_line, words):
                time_command(command_line, f"out{index}/result")

        calls = {**build_curve_calls(), **build_catalog_calls(), **build_pipeline_calls()}
        for name, call in calls.items():
            label = f"python {name}"
            if is_selected(label, words):
                time_call(label, call)


if __name__ == "__main__":
    main()
