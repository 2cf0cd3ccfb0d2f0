"""Time and memory of `run` against the number of bursts, and the response time of its report.

Usage: python benchmarks/scaling.py DIRECTORY [COPIES ...]

One copy is `run swift-545` itself. More copies are files of the same light curves and redshifts
under new names. Needs the extra `test`, and chromium on the PATH.
"""

import argparse
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil
from astropy.table import vstack
from playwright.sync_api import sync_playwright

import grbplateau as gp
from grbplateau.core.burst_names import get_burst_key
from grbplateau.distances import resolve_distances

BURSTS_PER_COPY = 545
BYTES_PER_MEBIBYTE = 2**20
MEMORY_POLL_SECONDS = 0.25
NAVIGATION_COUNT = 100
TIME_NEXT_BURST_SCRIPT = """async () => {
  const heading = document.getElementById("burst-name");
  const previousName = heading.textContent;
  const waitForFrame = () => new Promise(requestAnimationFrame);
  const startTime = performance.now();
  document.getElementById("next").click();
  while (heading.textContent === previousName) await waitForFrame();
  await waitForFrame();
  return (performance.now() - startTime) / 1000;
}"""
"""Returns the seconds from a click on the next burst until it is drawn."""


def format_copy_name(name: str, copy_index: int) -> str:
    return f"c{copy_index}-{get_burst_key(name)}"


def write_copies(directory: Path, copy_count: int) -> list[str | Path]:
    """Write renamed copies of the light curves and the burst table, and return `run`'s inputs."""
    curve_directory = directory / "curves"
    curve_directory.mkdir(parents=True)
    curves = gp.read_lightcurves("swift-545")
    tables = []
    for copy_index in range(copy_count):
        for curve in curves:
            name = format_copy_name(curve.name, copy_index)
            curve.replace(name=name).to_table().write(curve_directory / f"{name}.ecsv")
        table = gp.read_catalog("narendra").to_table()
        table["name"] = [format_copy_name(name, copy_index) for name in table["name"]]
        tables.append(table)
    burst_table_path = directory / "bursts.ecsv"
    vstack(tables).write(burst_table_path)
    return [curve_directory, "--bursts", burst_table_path]


def measure_command(arguments: Sequence[str | Path]) -> tuple[float, int]:
    """Run a command, and return its seconds and the peak total memory of its processes in MiB."""
    start_time = time.perf_counter()
    process = psutil.Popen(
        [sys.executable, "-m", "grbplateau", *arguments], stderr=subprocess.DEVNULL
    )
    peak_bytes = 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            processes = [process, *process.children()]
            peak_bytes = max(peak_bytes, sum(each.memory_info().rss for each in processes))
        time.sleep(MEMORY_POLL_SECONDS)
    return time.perf_counter() - start_time, peak_bytes // BYTES_PER_MEBIBYTE


def measure_report(path: Path) -> tuple[float, float]:
    """Return the seconds until the report draws its first burst, and the maximum for a later one."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        start_time = time.perf_counter()
        page.goto(path.resolve().as_uri())
        page.wait_for_selector("#burst-plot canvas")
        load_seconds = time.perf_counter() - start_time
        latencies = [page.evaluate(TIME_NEXT_BURST_SCRIPT) for _ in range(NAVIGATION_COUNT)]
    return load_seconds, max(latencies)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="a new directory for inputs and results")
    parser.add_argument("copies", type=int, nargs="*", default=[1, 10])
    options = parser.parse_args()
    resolve_distances("pantheon+")  # Fills the cache, so that no run includes this fit.

    for copy_count in options.copies:
        directory = options.directory / str(copy_count)
        inputs = ["swift-545"] if copy_count == 1 else write_copies(directory, copy_count)
        run_seconds, peak_mebibytes = measure_command(["run", *inputs, "-o", directory / "out"])
        report_path = directory / "out/report.html"
        load_seconds, max_latency_seconds = measure_report(report_path)
        print(
            f"{BURSTS_PER_COPY * copy_count} bursts: {run_seconds:.0f} s, {peak_mebibytes} MiB; "
            f"the report is {report_path.stat().st_size / 1e6:.1f} MB, "
            f"opens in {load_seconds:.2f} s, "
            f"and shows a burst in at most {max_latency_seconds:.3f} s",
            flush=True,
        )


if __name__ == "__main__":
    main()
