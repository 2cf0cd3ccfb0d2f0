"""Tables on standard output, and log messages on standard error."""

import logging
import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, override

from grbplateau.core.fit_status import LIMIT_SIGNS
from grbplateau.errors import format_option_flags

if TYPE_CHECKING:
    from astropy.table import Table

_LEVEL_PREFIXES = {logging.WARNING: "note: ", logging.ERROR: "failed: "}


def format_message(message: str) -> str:
    """Format a message for the terminal.

    Parameters
    ----------
    message
        The text of an error or of a log record.

    Returns
    -------
    str
        One line, with options spelled as flags.
    """
    return format_option_flags(" ".join(message.split()))


class _StderrHandler(logging.Handler):
    """Looks up `sys.stderr` for each record, since a progress bar redirects it."""

    @override
    def emit(self, record: logging.LogRecord) -> None:
        prefix = _LEVEL_PREFIXES.get(record.levelno, "")
        print(prefix + format_message(record.getMessage()), file=sys.stderr, flush=True)


@contextmanager
def log_to_stderr() -> Iterator[None]:
    """Print the package's log records of level INFO and above inside the block.

    Yields
    ------
    None
        While the handler is installed.
    """
    logger = logging.getLogger("grbplateau")
    handler = _StderrHandler()
    previous_level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(previous_level)


def print_table(
    table: "Table", columns: Sequence[str] | None = None, max_rows: int | None = 40
) -> None:
    """Print a table. A limit gets its sign, and a missing number is a dash.

    Parameters
    ----------
    table
        The table.
    columns
        The columns to print, if the table has them. By default, all.
    max_rows
        The number of rows to print; None for all.
    """
    rows = table[:max_rows]
    printed = rows[[name for name in columns or table.colnames if name in table.colnames]]
    for name in printed.colnames:
        if printed[name].dtype.kind == "f":
            limits = rows.columns.get(f"{name}_limit", [""] * len(rows))
            printed[name] = list(map(_format_number, rows[name].tolist(), limits, strict=True))
    print("\n".join(printed.pformat(max_lines=-1, max_width=-1, show_unit=False)))
    if len(table) > len(rows):
        print(f"... and {len(table) - len(rows)} more")


def _format_number(value: float | None, limit: str) -> str:
    """Format one cell of a float column. `value` is None if the cell is masked."""
    if value is None or math.isnan(value):
        return "--"
    is_extreme = 0 < abs(value) < 1e-3 or abs(value) >= 1e6
    return LIMIT_SIGNS.get(limit, "") + (f"{value:.3e}" if is_extreme else f"{value:.3f}")
