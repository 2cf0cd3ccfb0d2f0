"""Selection of bursts by their names, by a file that lists names, or by a data set."""

import os
import re
import reprlib
from collections.abc import Iterable, Sequence
from itertools import compress
from numbers import Integral
from pathlib import Path

from grbplateau.core.burst_names import find_burst_indices, format_name_list
from grbplateau.errors import InputError
from grbplateau.io.datasets.catalog_sets import CATALOG_SETS
from grbplateau.io.datasets.curve_sets import CURVE_SETS
from grbplateau.io.readers.aliases import get_catalog_aliases
from grbplateau.io.readers.columns import Columns
from grbplateau.io.readers.text import read_bytes, to_text
from grbplateau.utils.option_types import BurstsOption
from grbplateau.utils.typing import Bools

# os.path returns False for a name that is too long to be a path, where pathlib raises.
# ruff: noqa: PTH113

_TABLE_SUFFIXES = (".xlsx", ".fits", ".tex")
"""Files that are never a plain list of names."""


def match_burst_names(
    names: Sequence[str], only: BurstsOption, *, parameter: str = "`only`"
) -> Bools:
    """Find the bursts that a selection includes.

    Parameters
    ----------
    names
        The available bursts, in any spelling.
    only
        Burst names, files of names or data sets, in a list or separated by commas. A burst that
        is named explicitly must be in `names`; one that a file or a data set lists need not be.
    parameter
        The name of the selection in error messages.

    Returns
    -------
    numpy.ndarray
        A mask of shape (len(names),), with at least one True.
    """
    items = _split_selection(only, parameter)
    listed_names = []
    explicit_names = []
    for item in items:
        if item in CATALOG_SETS:
            listed_names += CATALOG_SETS[item]().name.tolist()
        elif item in CURVE_SETS:
            listed_names += [curve.name for curve in CURVE_SETS[item]()]
        elif os.path.isfile(item):
            listed_names += _read_names(Path(item))
        else:
            explicit_names.append(item)
    absent_names = list(compress(explicit_names, find_burst_indices(explicit_names, names) < 0))
    if absent_names:
        raise InputError(
            f"{format_name_list(absent_names)}: no such burst is in the input, "
            "and no such file or data set exists"
        )
    is_selected = find_burst_indices(names, listed_names + explicit_names) >= 0
    if not is_selected.any():
        raise InputError(
            f"{parameter} selects no burst of the input, got {format_name_list(items) or 'nothing'}"
        )
    return is_selected


def _split_selection(selection: object, parameter: str) -> list[str]:
    """Convert a `BurstsOption` argument to its non-empty items."""
    items: list[object]
    if isinstance(selection, str | os.PathLike):
        path = os.fspath(selection)
        items = [path] if os.path.isfile(path) else list(path.split(","))
    elif isinstance(selection, Iterable) and not isinstance(selection, bytes):
        items = list(selection)
    else:
        items = [selection]
    texts = []
    for item in items:
        if isinstance(item, os.PathLike):
            item = os.fspath(item)
        # A table column of names without letters, such as 60729, holds integers.
        if isinstance(item, bool) or not isinstance(item, str | Integral):
            raise InputError(
                f"{parameter} must be burst names, files or data sets, got {reprlib.repr(selection)}"
            )
        texts.append(str(item).strip())
    return [text for text in texts if text]


def _read_names(path: Path) -> list[str]:
    """Read a plain list of names, or the name column of a table."""
    try:
        if path.suffix.lower() not in _TABLE_SUFFIXES:
            lines = to_text(read_bytes(path)).replace('"', "").splitlines()
            lines = [line for line in lines if not line.startswith("#")]
            # A plain list has no numeric column, so `Columns` would reject it.
            if all(len(re.findall(r"\d\w*", line)) <= 1 for line in lines):
                return [cell for line in lines for cell in re.split(r"[,;\t]", line)]
        columns = Columns(path, get_catalog_aliases)
        if "name" not in columns:
            raise InputError(f"needs a name column, but has {columns.format_headers()}")
        return list(columns.get_unescaped_text("name").tolist())
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
