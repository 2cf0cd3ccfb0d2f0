"""Finished results on disk, under keys that change whenever the task or the item does."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import cast

from grbplateau.batch.checkpoint_keys import (
    CheckpointKey,
    CheckpointKeyError,
    compute_checkpoint_key,
)
from grbplateau.batch.code_versions import compute_code_digest
from grbplateau.batch.serialization import SerializationError, deserialize_value, serialize_value
from grbplateau.utils.filesystem import read_with_checksum, write_with_checksum

logger = logging.getLogger(__name__)

_TASK_DIGEST_LENGTH = 24
_ITEM_DIGEST_LENGTH = 32


class CheckpointStore[Result]:
    """The saved results of one task, in one file for each item.

    All keys are computed on construction, since running the task may modify it or its items.

    Parameters
    ----------
    directory
        Holds a subdirectory for each task.
    task
        The function whose results are saved.
    items
        Its inputs, which the methods refer to by index.
    """

    def __init__(self, directory: Path, task: object, items: Sequence[object]) -> None:
        self._has_warned = False
        self._paths: dict[int, Path] = {}
        self._user_classes: dict[int, tuple[type, ...]] = {}
        task_key = self._compute_key([compute_code_digest(), task], "the task")
        if task_key is None:
            return
        task_directory = directory / task_key.digest[:_TASK_DIGEST_LENGTH]
        for index, item in enumerate(items):
            if item_key := self._compute_key(item, f"item {index}"):
                self._paths[index] = task_directory / item_key.digest[:_ITEM_DIGEST_LENGTH]
                self._user_classes[index] = task_key.user_classes + item_key.user_classes

    def load_results(self) -> Iterator[tuple[int, Result]]:
        """Read the saved results, and skip those that are missing or corrupt.

        Yields
        ------
        index : int
            The item's index.
        result : Result
            Its result, which may be None.
        """
        for index, path in self._paths.items():
            if (content := read_with_checksum(path)) is None:
                continue
            try:
                result = deserialize_value(content, self._user_classes[index])
            except SerializationError as error:
                logger.debug("%s: ignored: %s", path, error)
                continue
            yield index, cast(Result, result)

    def save_result(self, index: int, result: Result) -> None:
        """Write an item's result, or log a warning if it cannot be serialized.

        Parameters
        ----------
        index
            The item's index.
        result
            Its result.
        """
        if index not in self._paths:
            return
        try:
            content = serialize_value(result, self._user_classes[index])
        except SerializationError as error:
            self._warn_once(f"the result of item {index} is not checkpointed: {error}")
        else:
            write_with_checksum(self._paths[index], content)

    def _compute_key(self, value: object, description: str) -> CheckpointKey | None:
        try:
            return compute_checkpoint_key(value)
        except CheckpointKeyError as error:
            self._warn_once(
                f"{description} is not checkpointed, since a change to it could not be detected: "
                f"{error}"
            )
            return None

    def _warn_once(self, message: str) -> None:
        if not self._has_warned:
            logger.warning(message)
        self._has_warned = True
