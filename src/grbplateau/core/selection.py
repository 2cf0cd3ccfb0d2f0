"""Selection of bursts from a catalogue, by class or by a condition on any column."""

import operator
import re
from collections.abc import Iterable, Sequence

import numpy as np

from grbplateau.core.burst_names import format_name_list
from grbplateau.core.catalog import Catalog
from grbplateau.core.conditions import COMPARISON_OPERATORS, parse_condition
from grbplateau.errors import InputError
from grbplateau.utils.typing import Bools
from grbplateau.utils.validation import to_strings

MAX_SHORT_T90_SECONDS = 2.0
MERGER_CLASSES = ("SEE", "S-KNe")
"""Short with extended emission, and short with a kilonova. These count as short at any T90."""


def find_rejected_bursts(
    catalog: Catalog, *, classes: str | Iterable[str] = (), where: str | Sequence[str] = ()
) -> dict[str, Bools]:
    """Find the bursts that fail a selection.

    Parameters
    ----------
    catalog
        The bursts.
    classes
        Classes, of which a burst must have one. By default, any.
    where
        Conditions such as ``alpha<2``, which must all be true.

    Returns
    -------
    dict
        A mask of shape (len(catalog),) for each criterion, keyed by its description.
    """
    rejected = {
        f"not meeting {condition}": ~evaluate_condition(catalog, condition)
        for condition in to_strings(where, "`where`", separator=None)
    }
    if class_names := to_strings(classes, "`classes`"):
        rejected["of another class"] = ~match_classes(catalog, class_names)
    return rejected


def match_classes(catalog: Catalog, classes: Iterable[str], *, strict: bool = True) -> Bools:
    """Find the bursts whose ``burst_class`` or ``morphology`` is one of some classes.

    Parameters
    ----------
    catalog
        The bursts.
    classes
        Class names, in any letter case.
    strict
        Raise `InputError` for a class that no burst has.

    Returns
    -------
    numpy.ndarray
        A mask of shape (len(catalog),).
    """
    labels = np.strings.add(np.strings.add(catalog.burst_class, "/"), catalog.morphology)
    unique_labels, label_indices = np.unique(labels, return_inverse=True)
    class_sets = [
        set(re.split(r"\s*[/,]\s*", label.casefold())) - {""} for label in unique_labels.tolist()
    ]
    requested = {name.strip().casefold() for name in classes}
    available = set().union(*class_sets)
    if strict and (absent := requested - available):
        raise InputError(
            f"{catalog.label}: no burst is of the class {min(absent)!r}; "
            f"the classes are: {format_name_list(sorted(available), 20) or 'none'}"
        )
    is_match = np.array([bool(class_set & requested) for class_set in class_sets], dtype=bool)
    return is_match[label_indices]


def evaluate_condition(catalog: Catalog, condition: str) -> Bools:
    """Evaluate a comparison of one column with a constant.

    Parameters
    ----------
    catalog
        The bursts.
    condition
        Such as ``alpha<2`` or ``ending=decay``. Text is compared in any letter case.

    Returns
    -------
    numpy.ndarray
        A mask of shape (len(catalog),); False where the column's number is missing.
    """
    column_name, operator_symbol, operand = parse_condition(condition)
    columns = catalog.get_columns()
    if column_name not in columns:
        raise InputError(
            f"{catalog.label}: has no column {column_name!r} for the condition {condition!r}"
        )
    values = columns[column_name]
    compare = COMPARISON_OPERATORS[operator_symbol]
    if values.dtype.kind in "bU":
        if compare not in (operator.eq, operator.ne):
            raise InputError(
                f"{catalog.label}: {column_name} is not numeric, so it takes only = and !="
            )
        return np.asarray(compare(np.strings.lower(values.astype(str)), operand.lower()))
    try:
        threshold = float(operand)
    except ValueError as error:
        raise InputError(f"in the condition {condition!r}, {operand!r} is not a number") from error
    return np.asarray(compare(values, threshold) & ~np.isnan(values))
