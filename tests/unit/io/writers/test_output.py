import errno
import hashlib
import threading
from pathlib import Path

import pytest

from grbplateau.errors import InputError, OutputError
from grbplateau.io import OutputDirectory

LOCK_TIMEOUT_SECONDS = 60


def test_unmodified_result_is_replaced(tmp_path):
    OutputDirectory(tmp_path).write("result", b"1")
    assert OutputDirectory(tmp_path).write("result", b"2").read_bytes() == b"2"


@pytest.mark.parametrize("name", ["result", "user file"])
def test_modified_or_foreign_file_is_not_replaced(tmp_path, name):
    OutputDirectory(tmp_path).write("result", b"1")
    (tmp_path / name).write_bytes(b"edited")
    with pytest.raises(OutputError, match="did not write it or it was modified"):
        OutputDirectory(tmp_path).write(name, b"3")
    assert (tmp_path / name).read_bytes() == b"edited"


def test_result_of_another_command_is_not_replaced(tmp_path):
    OutputDirectory(tmp_path, command="run").write("result", b"1")
    with pytest.raises(OutputError, match="is a result of grbplateau run"):
        OutputDirectory(tmp_path, command="fit").write("result", b"2")


def test_full_disk_leaves_previous_result(tmp_path, monkeypatch):
    OutputDirectory(tmp_path).write("result", b"old")

    def fail_after_partial_write(path, content):
        path.write_text("partial")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fail_after_partial_write)
    with pytest.raises(OutputError, match="result: cannot write: No space"):
        OutputDirectory(tmp_path).write("result", b"new")
    contents = {path.name: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()}
    assert contents == {"result": b"old"}


def test_move_superseded_files_moves_only_stale_unmodified_results(tmp_path):
    first_run = OutputDirectory(tmp_path, command="run")
    first_run.write_all({"rewritten": b"1", "curves/stale file": b"2", "edited": b"3"})
    assert first_run.move_superseded_files() == 0
    (tmp_path / "edited").write_bytes(b"user content")
    OutputDirectory(tmp_path, command="fit").write("fit result", b"4")

    second_run = OutputDirectory(tmp_path, command="run")
    second_run.write("rewritten", b"5")
    assert second_run.move_superseded_files() == 1
    assert (tmp_path / "superseded/curves/stale file").read_bytes() == b"2"
    assert not (tmp_path / "curves/stale file").exists()
    for name in ("rewritten", "edited", "fit result"):
        assert (tmp_path / name).exists()


def test_records_have_the_format_of_version_0_4(tmp_path):
    digest = hashlib.sha256(b"curves/a.ecsv\0content").hexdigest()[:32]
    OutputDirectory(tmp_path, command="run").write("curves/a.ecsv", b"content")
    assert (tmp_path / ".grbplateau/written").read_text() == f"\n{digest}\n"
    assert (tmp_path / ".grbplateau/run").read_text() == "\ncurves/a.ecsv\n"
    assert OutputDirectory(tmp_path).get_owning_command(tmp_path / "curves/a.ecsv") == "run"


def test_name_outside_directory_is_rejected(tmp_path):
    with pytest.raises(OutputError, match="is outside"):
        OutputDirectory(tmp_path / "out").write("../result", b"1")
    assert not (tmp_path / "result").exists()


def test_path_may_be_a_string(tmp_path):
    assert OutputDirectory(str(tmp_path)).write("result", b"1") == tmp_path / "result"


def test_path_of_wrong_type_is_rejected():
    with pytest.raises(InputError, match="path must be a path, got 3"):
        OutputDirectory(3)


def test_second_writer_waits_for_the_lock(tmp_path):
    is_waiting = threading.Event()
    first_writer = OutputDirectory(tmp_path, command="run", on_wait=pytest.fail)
    second_writer = OutputDirectory(tmp_path, command="run", on_wait=is_waiting.set)

    def write_and_release():
        second_writer.write("result", b"2")
        second_writer.release()

    first_writer.write("result", b"1")
    thread = threading.Thread(target=write_and_release)
    thread.start()
    assert is_waiting.wait(LOCK_TIMEOUT_SECONDS)
    first_writer.write("result", b"3")
    first_writer.release()
    thread.join()
    assert (tmp_path / "result").read_bytes() == b"2"
