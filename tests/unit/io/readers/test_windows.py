import pickle

import pytest

import grbplateau as gp
from grbplateau.io.readers.windows import Window, read_windows


@pytest.mark.parametrize("path_type", [str, lambda path: path], ids=["str", "Path"])
def test_rows_of_one_burst_are_merged_in_seconds(tmp_path, path_type):
    path = tmp_path / "windows.csv"
    path.write_text(
        "name,start (ks),end (s),mask (s)\nGRB060729,0.4,,1e3:2e3 5000-6000\n060729,,9e5,\n"
    )
    assert read_windows(path_type(path)) == {"060729A": Window(400, 9e5, ((1e3, 2e3), (5e3, 6e3)))}


def test_conflicting_starts_are_rejected():
    with pytest.raises(gp.InputError, match="060729 has two values of start: 100 and 200 s"):
        read_windows(b"name,start\nGRB060729,100\n060729,200")


def test_mask_without_unit_is_rejected_beside_kiloseconds():
    with pytest.raises(gp.InputError, match="'mask' has no unit"):
        read_windows(b"name,start (ks),mask\n060729,1,3:9")


def test_window_survives_pickling():
    window = Window(400, 9e5, ((1e3, 2e3),), exclude=True, note="flare")
    assert pickle.loads(pickle.dumps(window)) == window


def test_error_does_not_quote_in_memory_table():
    with pytest.raises(gp.InputError, match=r"^`windows`: needs name"):
        read_windows({"start": [100.0]})
