"""CPU time per burst compared with that of laff, on the same raw light curves.

Usage: python benchmarks/versus_laff.py PYTHON [N], where the interpreter PYTHON has laff installed.
"""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import grbplateau as gp
from grbplateau.io.datasets.curve_sets import load_swift_archive

MIN_POINT_COUNT = 20
LAFF_SCRIPT = """
import contextlib
import sys
import time

import laff
import pandas

COLUMNS = ["time", "time_perr", "time_nerr", "flux", "flux_perr", "flux_nerr"]

laff.set_logging_level("none")
for path in sys.argv[1:]:
    table = pandas.read_csv(path, names=COLUMNS)
    start_time = time.process_time()
    # A fit that raises an exception is timed until it does.
    with contextlib.suppress(Exception), contextlib.redirect_stdout(sys.stderr):
        laff.fitGRB(table)
    print(time.process_time() - start_time)
"""
"""Prints the CPU seconds of the fit of each file. It must run on the old Python that laff needs."""


def time_grbplateau(curves: Sequence[gp.LightCurve]) -> list[float]:
    cpu_seconds = []
    for curve in curves:
        start_time = time.process_time()
        gp.fit_plateau(curve)
        cpu_seconds.append(time.process_time() - start_time)
    return cpu_seconds


def write_laff_table(path: Path, curve: gp.LightCurve) -> None:
    """Write a light curve with signed errors, in the column order of `LAFF_SCRIPT`."""
    columns = (
        curve.time,
        curve.time_hi - curve.time,
        curve.time_lo - curve.time,
        curve.flux,
        curve.flux_err_hi,
        -curve.flux_err_lo,
    )
    np.savetxt(path, np.column_stack(columns), delimiter=",")


def time_laff(interpreter: str, curves: Sequence[gp.LightCurve]) -> list[float]:
    with tempfile.TemporaryDirectory() as directory:
        paths = [Path(directory) / f"{index}.csv" for index in range(len(curves))]
        for path, curve in zip(paths, curves, strict=True):
            write_laff_table(path, curve)
        process = subprocess.run(
            [interpreter, "-c", LAFF_SCRIPT, *paths], capture_output=True, check=True
        )
    return [float(line) for line in process.stdout.split()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="an interpreter that has laff installed")
    parser.add_argument("n", type=int, nargs="?", default=30, help="the number of light curves")
    options = parser.parse_args()
    archive = load_swift_archive(as_flux=False)
    candidates = [curve for curve in archive if len(curve) >= MIN_POINT_COUNT]
    indices = np.random.default_rng(0).choice(len(candidates), options.n, replace=False)
    curves = [candidates[index] for index in indices]

    gp.fit_plateau(candidates[0])  # Neither package's start-up is timed.
    grbplateau_seconds = time_grbplateau(curves)
    laff_seconds = time_laff(options.python, curves)
    for label, average in (("mean", np.mean), ("median", np.median)):
        laff_average = average(laff_seconds)
        grbplateau_average = average(grbplateau_seconds)
        print(
            f"{label}: laff {laff_average:.2f} s, grbplateau {grbplateau_average:.3f} s, "
            f"ratio {laff_average / grbplateau_average:.0f}"
        )


if __name__ == "__main__":
    main()
