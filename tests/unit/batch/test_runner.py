import logging
import threading
from dataclasses import dataclass

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import grbplateau as gp
from grbplateau.batch import Batch, Failure, runner
from grbplateau.utils.filesystem import write_with_checksum


def invert_number(number):
    if number < 0:
        raise gp.InputError(f"number must not be negative, got {number}")
    return 1 / number


@pytest.fixture
def computed_items(monkeypatch):
    """The items that were computed rather than resumed. A task cannot count them itself, since
    the counter would be part of its checkpoint key."""
    items = []
    run_group = runner._run_group

    def record_group(task, group):
        items.extend(group)
        return run_group(task, group)

    monkeypatch.setattr(runner, "_run_group", record_group)
    return items


def test_map_replaces_package_error_with_failure():
    expected = [0.5, Failure("number must not be negative, got -1"), 0.25]
    assert Batch().map(invert_number, [2, -1, 4]) == expected


def test_map_accepts_any_iterable():
    assert Batch().map(invert_number, iter(np.array([2, 4]))) == [0.5, 0.25]


def test_map_groups_fails_only_invalid_item():
    results = Batch().map_groups(lambda group: list(map(invert_number, group)), [2, -1, 4], size=3)
    assert [isinstance(result, Failure) for result in results] == [False, True, False]


def test_map_groups_limits_group_size():
    results = Batch().map_groups(lambda group: [len(group)] * len(group), range(5), size=2)
    assert results == [2, 2, 2, 2, 1]


@pytest.mark.parametrize("error_type", [ValueError, ZeroDivisionError, KeyError, OSError])
def test_map_raises_programming_error_with_traceback(error_type):
    def raise_error(item):
        raise error_type("a bug")

    with pytest.raises(error_type, match="a bug") as error:
        Batch().map(raise_error, [1])
    assert error.traceback[-1].name == "raise_error"


def test_map_limits_blas_threads_only_while_running():
    def count_threads(_=None):
        return {library["num_threads"] for library in threadpool_info()}

    with threadpool_limits(2):
        expected = count_threads()
        assert Batch().map(count_threads, [0]) == [{1}]
        assert count_threads() == expected


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"jobs": 0}, "`jobs` must be at least 1, got 0"),
        ({"jobs": "2"}, "`jobs` must be an integer"),
        ({"scheduler": 8786}, "`scheduler` must be a str"),
        ({"checkpoints": True}, "checkpoints must be a path"),
        ({"progress": "no"}, "progress must be True or False"),
        ({"workers": 2}, "workers must be a WorkerPool"),
    ],
)
def test_batch_rejects_invalid_option(options, cause):
    with pytest.raises(gp.InputError, match=cause):
        Batch(**options)


@pytest.mark.parametrize(
    ("task", "items", "size", "cause"),
    [
        ("fit", [1], 1, "task must be a function"),
        (list, 3, 1, "items must be a list"),
        (list, "a.csv", 1, "items must be a list"),
        (list, [1], 0, "size must be at least 1"),
    ],
)
def test_map_groups_rejects_invalid_argument(task, items, size, cause):
    with pytest.raises(gp.InputError, match=cause):
        Batch().map_groups(task, items, size=size)


def test_checkpoints_resume_finished_items(tmp_path, computed_items):
    batch = Batch(checkpoints=str(tmp_path))
    batch.map(invert_number, [2, 4])
    assert batch.map(invert_number, [8, 4, 2]) == [0.125, 0.25, 0.5]
    assert computed_items == [2, 4, 8]


def test_checkpoints_resume_none(tmp_path, computed_items):
    for _ in range(2):
        assert Batch(checkpoints=tmp_path).map(lambda item: None, [1]) == [None]
    assert computed_items == [1]


def test_checkpoints_retry_failures(tmp_path, computed_items):
    for _ in range(2):
        Batch(checkpoints=tmp_path).map(invert_number, [-1])
    assert computed_items == [-1, -1]


def test_checkpoints_keep_results_before_programming_error(tmp_path, computed_items):
    batch = Batch(checkpoints=tmp_path)
    with pytest.raises(ZeroDivisionError, match="division by zero"):
        batch.map(invert_number, [2, 0, 4])
    assert batch.map(invert_number, [2, 4]) == [0.5, 0.25]
    assert computed_items == [2, 0, 4]


def test_checkpoints_detect_changed_closure(tmp_path):
    def add_offset(item):
        return item + offset

    offset = 1
    assert Batch(checkpoints=tmp_path).map(add_offset, [1]) == [2]
    offset = 2
    assert Batch(checkpoints=tmp_path).map(add_offset, [1]) == [3]


def test_checkpoints_use_key_of_item_before_mutation(tmp_path):
    batch = Batch(checkpoints=tmp_path)
    assert batch.map(list.pop, [[1, 2]]) == [2]
    assert batch.map(list.pop, [[1]]) == [1]


def test_checkpoints_recompute_corrupt_files(tmp_path, computed_items):
    batch = Batch(checkpoints=tmp_path)
    batch.map(invert_number, [2, 4])
    altered_path, invalid_path = tmp_path.glob("*/*")
    altered_path.write_bytes(altered_path.read_bytes()[:-1] + b"\x07")
    write_with_checksum(invalid_path, b"not MessagePack")
    assert batch.map(invert_number, [2, 4]) == [0.5, 0.25]
    assert computed_items == [2, 4, 2, 4]


@dataclass(frozen=True)
class UserRecord:
    value: int


def test_checkpoints_resume_user_dataclass(tmp_path, computed_items):
    for _ in range(2):
        assert Batch(checkpoints=tmp_path).map(UserRecord, [1]) == [UserRecord(1)]
    assert computed_items == [1]


def test_checkpoints_resume_fit_plateau(tmp_path, make_curve, computed_items):
    (expected,) = Batch(checkpoints=tmp_path).map(gp.fit_plateau, [make_curve()])
    (resumed,) = Batch(checkpoints=tmp_path).map(gp.fit_plateau, [make_curve()])
    assert len(computed_items) == 1
    assert resumed.status == "ok"
    assert resumed.to_table().pformat() == expected.to_table().pformat()


def test_unserializable_results_are_returned_with_one_warning(tmp_path, caplog):
    results = Batch(checkpoints=tmp_path).map(lambda item: lambda: item, [1, 2])
    assert [result() for result in results] == [1, 2]
    assert caplog.text.count("is not checkpointed: a function cannot be serialized") == 1


def test_task_without_key_runs_with_one_warning(tmp_path, caplog):
    lock = threading.Lock()
    assert Batch(checkpoints=tmp_path).map(lambda item: lock.locked(), [1, 2]) == [False, False]
    assert caplog.text.count("the task is not checkpointed") == 1
    assert not list(tmp_path.iterdir())


def test_items_without_keys_run_with_one_warning(tmp_path, caplog):
    items = [threading.Lock(), 1, threading.Lock()]
    assert Batch(checkpoints=tmp_path).map(bool, items) == [True, True, True]
    assert caplog.text.count("is not checkpointed") == 1
    assert len(list(tmp_path.glob("*/*"))) == 1


@pytest.mark.parametrize("progress", [False, True])
def test_progress_uses_configured_logging(tmp_path, caplog, capsys, progress):
    caplog.set_level(logging.INFO, "grbplateau")
    Batch(checkpoints=tmp_path).map(abs, [1])
    Batch(checkpoints=tmp_path, progress=progress).map(abs, [1, 2], "Fitting")
    assert "Fitting: 1 already done" in caplog.messages
    assert caplog.messages[-1].startswith("Fitting: 2/2 after")
    assert not capsys.readouterr().err


@pytest.mark.parametrize("progress", [False, True])
def test_progress_without_logging_is_written_on_request(caplog, capsys, progress):
    caplog.set_level(logging.WARNING, "grbplateau")
    Batch(progress=progress).map(abs, [1, 2], "100% fits")
    assert ("100% fits: 2/2 after" in capsys.readouterr().err) == progress


def test_progress_in_terminal_is_a_bar(monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TTY_INTERACTIVE", "1")
    Batch(progress=True).map(abs, [1, 2], "Fitting")
    assert "━" in capsys.readouterr().err
