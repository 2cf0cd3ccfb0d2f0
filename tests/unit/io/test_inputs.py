import pickle
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
import pytest
from astropy import units as u

import grbplateau as gp
from grbplateau.io import OutputDirectory, ReadOptions, UnreadableInput, read_inputs
from grbplateau.io.writers.tables import encode_table

ROWS = {"T": [2.0, 5.0, 30.0], "flux": [3e-11, 2e-11, 4e-12], "flux_err": [4e-12, 3e-12, 1e-12]}


@pytest.fixture
def encode_curve(make_curve):
    return lambda name: encode_table(make_curve(name).to_table())


@pytest.fixture
def curve_paths(tmp_path, encode_curve):
    paths = [tmp_path / "060729.ecsv", tmp_path / "070306.ecsv"]
    for path in paths:
        path.write_bytes(encode_curve(path.stem))
    return paths


def read_names(source, **arguments):
    return [curve.name for curve in gp.read_lightcurves(source, **arguments)]


@pytest.mark.parametrize("container", [list, tuple, iter, np.array])
def test_read_lightcurves_accepts_iterable_of_paths(curve_paths, container):
    assert read_names(container(curve_paths)) == ["060729", "070306"]


def test_read_lightcurves_accepts_mixed_sources(curve_paths, make_curve):
    frame = pd.DataFrame(ROWS | {"T": [200, 500, 3000], "name": "frame"})
    sources = [PurePosixPath(curve_paths[0]), str(curve_paths[1]), make_curve("curve"), frame]
    assert read_names(sources) == ["060729", "070306", "curve", "frame"]


def test_duplicate_names_are_numbered(make_curve):
    curves = gp.read_lightcurves([make_curve("flux"), make_curve("flux")])
    assert [curve.name for curve in curves] == ["flux", "flux_2"]
    assert "renamed" in curves[1].notes[-1]


@pytest.mark.parametrize("columns", ["flux=F", {"flux": "F"}, {"flux": 2}])
def test_columns_may_be_text_or_mapping(columns):
    table = {"time": ROWS["T"], "F": ROWS["flux"], "flux_err": ROWS["flux_err"]}
    curve = gp.read_lightcurve(table, columns=columns, time_unit=u.min)
    assert curve.flux.tolist() == ROWS["flux"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"source": 3}, "source must be a path"),
        ({"source": None}, "source must be a path"),
        ({"source": ["a.csv"]}, "source must be a path"),
        ({"name": 3}, "name must be a str"),
        ({"columns": 3}, "`columns` must be FIELD=NAME"),
        ({"columns": "time"}, "`columns` must be FIELD=NAME"),
    ],
)
def test_read_lightcurve_rejects_wrong_type(arguments, message):
    with pytest.raises(gp.InputError, match=message):
        gp.read_lightcurve(**({"source": ROWS, "time_unit": "min"} | arguments))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"source": 3}, "source must be a path"),
        ({"source": [3]}, "each item of source must be a path"),
        ({"source": []}, "source must have at least one item"),
        ({"options": {"band": "R"}}, "options must be a ReadOptions"),
        ({"only": 0.5}, "`only` must be burst names"),
        ({"only": [None]}, "`only` must be burst names"),
    ],
)
def test_read_lightcurves_rejects_wrong_type(make_curve, arguments, message):
    with pytest.raises(gp.InputError, match=message):
        gp.read_lightcurves(**({"source": make_curve()} | arguments))


def test_band_is_rejected_for_data_set():
    with pytest.raises(gp.InputError, match="`band` is for your own files"):
        read_inputs(["swift-545"], ReadOptions(band="R"))


def test_read_inputs_continues_after_unreadable_file(curve_paths):
    curve_paths[0].write_text("")
    failure, curve = pickle.loads(pickle.dumps(read_inputs(curve_paths)))
    assert isinstance(failure, UnreadableInput)
    assert failure.name == "060729"
    assert curve.name == "070306"


@pytest.mark.parametrize("only", ["GRB070306", "070306A,", ["070306"], [70306]])
def test_only_selects_by_name(curve_paths, only):
    assert read_names(curve_paths, only=only) == ["070306"]


def test_only_ignores_absent_bursts_listed_in_file(curve_paths, tmp_path):
    (tmp_path / "names.txt").write_text("# sample\nGRB 070306\nGRB 991231\n")
    assert read_names(curve_paths, only=tmp_path / "names.txt") == ["070306"]


def test_only_rejects_absent_burst_named_explicitly(curve_paths):
    with pytest.raises(gp.InputError, match="991231: no such burst"):
        gp.read_lightcurves(curve_paths, only="070306,991231")


@pytest.mark.usefixtures("curve_paths")
def test_directory_input_skips_results_and_documents(tmp_path, encode_curve):
    OutputDirectory(tmp_path / "out", command="run").write("curves/a.ecsv", encode_curve("a"))
    for name in ("README", "figure.png", ".hidden"):
        (tmp_path / name).write_text("text")
    assert read_names(tmp_path) == ["060729", "070306"]


@pytest.mark.parametrize(
    ("command", "file_name", "subdirectory"),
    [
        ("simulate", "curves/a.ecsv", ""),
        ("run", "curves/a.ecsv", "curves"),
        ("reconstruct", "a.ecsv", ""),
    ],
)
def test_written_curves_are_inputs(tmp_path, encode_curve, command, file_name, subdirectory):
    OutputDirectory(tmp_path, command=command).write(file_name, encode_curve("a"))
    assert read_names(tmp_path / subdirectory) == ["a"]


def test_directory_of_results_is_rejected(tmp_path, encode_curve):
    OutputDirectory(tmp_path, command="run").write("curves/a.ecsv", encode_curve("a"))
    with pytest.raises(gp.InputError, match="holds the results of grbplateau"):
        gp.read_lightcurves(tmp_path)


def test_empty_directory_is_rejected(tmp_path):
    with pytest.raises(gp.InputError, match="is a directory with no data files"):
        gp.read_lightcurves(tmp_path)
