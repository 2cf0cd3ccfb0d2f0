"""Progress reports: a bar in a terminal, and occasional log records anywhere else."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

logger = logging.getLogger(__name__)

_MIN_LOG_INTERVAL_SECONDS = 5.0
_LOG_INTERVALS_PER_ELAPSED_TIME = 10
"""The interval grows to a tenth of the elapsed time, so that the log of a long run stays short."""


def log_progress(label: str, message: str, *, is_visible: bool) -> None:
    """Log a progress message at the INFO level.

    Parameters
    ----------
    label
        The name of the work, which precedes the message. It may be empty.
    message
        The text to log.
    is_visible
        Write the message to standard error if logging is not configured to emit it.
    """
    text = f"{label}: {message}" if label else message
    if is_visible and not (logger.isEnabledFor(logging.INFO) and logger.hasHandlers()):
        # The handler is not attached to a logger, so the user's configuration stays unchanged.
        logging.StreamHandler().handle(logging.makeLogRecord({"msg": text}))
    else:
        logger.info(text)


@contextmanager
def track_progress(label: str, total: int, *, is_visible: bool) -> Iterator[Callable[[], None]]:
    """Report the progress of a loop.

    Parameters
    ----------
    label
        The name of the work.
    total
        The number of items. Nothing is reported for fewer than two.
    is_visible
        Show a bar if standard error is a terminal; otherwise as for `log_progress`.

    Yields
    ------
    callable
        To call once for each finished item.
    """
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    if total < 2:
        yield lambda: None
    elif is_visible and console.is_interactive:
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=console, redirect_stdout=False) as bar:
            yield partial(bar.advance, bar.add_task(label, total=total))
    else:
        yield _ProgressLog(label, total, is_visible).count_item


class _ProgressLog:
    def __init__(self, label: str, total: int, is_visible: bool) -> None:
        self._label = label
        self._total = total
        self._is_visible = is_visible
        self._finished_count = 0
        self._start_time = time.monotonic()
        self._next_log_seconds = 0.0

    def count_item(self) -> None:
        """Count a finished item, and log the count if it is the last or the interval has passed."""
        self._finished_count += 1
        elapsed_seconds = time.monotonic() - self._start_time
        if elapsed_seconds < self._next_log_seconds and self._finished_count < self._total:
            return
        self._next_log_seconds = elapsed_seconds + max(
            _MIN_LOG_INTERVAL_SECONDS, elapsed_seconds / _LOG_INTERVALS_PER_ELAPSED_TIME
        )
        duration = timedelta(seconds=round(elapsed_seconds))
        message = f"{self._finished_count}/{self._total} after {duration}"
        log_progress(self._label, message, is_visible=self._is_visible)
