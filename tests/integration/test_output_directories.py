"""The protection of files in output directories, and commands with an unusable home directory."""

import subprocess
import sys
from pathlib import Path

import pytest
from astropy.table import Table

import grbplateau as gp
from grbplateau.io.writers.output import OutputDirectory
from grbplateau.io.writers.tables import encode_table
from grbplateau.simulation import simulate_catalog

COMMAND = [sys.executable, "-m", "grbplateau"]
FAST_OPTIONS = "--jobs 1 --model qss --no-plots"


@pytest.fixture(autouse=True)
def _write_curves(cli, make_curve):
    Path("mine/curves").mkdir(parents=True)
    for seed, name in enumerate(("060729", "070306")):
        table = make_curve(name, seed=seed).to_table()
        Path(f"mine/curves/{name}.ecsv").write_bytes(encode_table(table))


def read_all_files(directory):
    return {path: path.read_bytes() for path in Path(directory).rglob("*.*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "fit mine/curves/060729.ecsv -o mine/curves/060729.ecsv",
        "run mine/curves/060729.ecsv -o mine/curves/060729.ecsv/x",
        f"run mine/curves -o mine {FAST_OPTIONS}",
    ],
)
def test_command_does_not_replace_user_input(cli, line):
    contents = read_all_files("mine/curves")
    assert cli(line)[0] == 2
    assert read_all_files("mine/curves") == contents


def test_command_does_not_replace_previous_result_that_is_an_input(cli):
    assert cli(f"run mine/curves -o out {FAST_OPTIONS}")[0] == 0
    contents = read_all_files("out/curves")
    status, _, stderr = cli(f"run out/curves -o out {FAST_OPTIONS}")
    assert status == 2
    assert "is an input" in stderr
    assert read_all_files("out/curves") == contents


def test_result_file_among_inputs_is_not_read(cli):
    for _ in range(2):
        assert cli("fit . -o fits.fits")[0] == 0
        assert len(Table.read("fits.fits")) == 2


def test_results_of_run_are_neither_inputs_nor_replaced_by_fit(cli):
    assert cli(f"run mine -o mine/out {FAST_OPTIONS}")[0] == 0
    assert cli("fit mine -o again.ecsv")[0] == 0
    assert Table.read("again.ecsv")["name"].tolist() == ["060729", "070306"]
    assert "results of grbplateau" in cli("fit mine/out")[2]
    assert "result of grbplateau run" in cli("fit mine -o mine/out/plateaus.ecsv")[2]


def test_reconstruct_supersedes_only_bursts_that_it_repeats(cli):
    assert cli("reconstruct mine -o out --model qss")[0] == 0
    assert cli(f"reconstruct mine/curves/060729.ecsv -o out {FAST_OPTIONS}")[0] == 0
    assert [path.name for path in Path("out").glob("*.png")] == ["070306.png"]


def test_relation_supersedes_files_of_previous_relation(cli):
    Path("c.ecsv").write_bytes(encode_table(simulate_catalog(40, seed=1).to_table()))
    for dim in (3, 2):
        line = f"relation c.ecsv --distances Planck18 --dim {dim} --evolution none -o out"
        assert cli(line)[0] == 0
    assert [path for path in Path("out").rglob("*3d*") if "superseded" not in path.parts] == []
    assert Path("out/superseded/relation_3d_bursts.ecsv").exists()


def test_table_is_not_written_under_suffix_of_another_format(cli):
    status, _, stderr = cli("fit mine/curves -o fit.xlsx")
    assert status == 2
    assert ".ecsv" in stderr
    assert not Path("fit.xlsx").exists()


def test_second_command_waits_for_locked_directory():
    locked_output = OutputDirectory(Path("out"), on_wait=pytest.fail)
    locked_output.write_table("first.ecsv", Table({"a": [1]}))
    arguments = f"reconstruct mine/curves {FAST_OPTIONS} -o out".split()
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any("is in use" in line for line in process.stderr)
            assert not list(Path("out").glob("*0*"))
        finally:
            locked_output.release()
        process.communicate(timeout=120)
    assert process.returncode == 0
    assert len(list(Path("out").glob("*.band.ecsv"))) == 2


def test_download_works_with_read_only_cache(mirror, monkeypatch):
    Path("file").touch()  # Nothing can be created below a file, even by root.
    monkeypatch.setenv("GRBPLATEAU_CACHE", str(Path("file/cache").resolve()))
    monkeypatch.setenv("GRBPLATEAU_SCRATCH", "")
    monkeypatch.delenv("GRBPLATEAU_SCRATCH")
    assert len(gp.read_catalog("platinum")) == 50
