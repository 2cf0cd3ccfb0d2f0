"""The selection of the bursts that enter a relation, with the reason for each exclusion."""

from enum import StrEnum
from itertools import compress

import numpy as np

from grbplateau.core.burst_names import find_burst_indices, format_name_list
from grbplateau.core.catalog import Catalog
from grbplateau.core.fit_status import Ending, FitStatus
from grbplateau.core.rest_frame import MissingInput, find_missing_inputs
from grbplateau.core.selection import (
    MAX_SHORT_T90_SECONDS,
    MERGER_CLASSES,
    evaluate_condition,
    find_rejected_bursts,
    match_classes,
)
from grbplateau.errors import InputError
from grbplateau.io.name_lists import match_burst_names
from grbplateau.relations.cuts import Cuts
from grbplateau.relations.declarations import Relation
from grbplateau.utils.typing import Bools
from grbplateau.utils.validation import to_strings


class ExclusionReason(StrEnum):
    """Why a burst is not in a sample. Each value completes the phrase "3 bursts ...".

    The other reasons are the members of `MissingInput`, and descriptions that quote a column, a
    condition or a redshift. No code branches on those descriptions.
    """

    EXCLUDED = "excluded"
    NOT_SELECTED = "not among those chosen"
    STATUS_NOT_OK = "not ok"
    DROP = "ending in a drop"
    SHORT = "short"
    MERGER = "short with extended emission or a kilonova"
    NOT_SHORT = "not known to be short"
    NOT_PLATINUM = "failing the Platinum cuts"
    REDSHIFT_CUT = "outside the redshift cut"
    BELOW_FLUX_LIMIT = "below the flux limit"
    OTHER_REDSHIFT_BIN = "in another bin"
    CALIBRATOR = "used to calibrate"


_MISSING_INPUT_BY_COLUMN = {
    "redshift": MissingInput.REDSHIFT,
    "photon_index": MissingInput.PHOTON_INDEX,
}


def apply_cuts(
    catalog: Catalog, relation: Relation, cuts: Cuts
) -> tuple[Catalog, dict[str, tuple[str, ...]]]:
    """Select the bursts that pass the cuts and have every input of a relation.

    Parameters
    ----------
    catalog
        All bursts.
    relation
        Determines the required inputs.
    cuts
        The user's selection.

    Returns
    -------
    selected : Catalog
        The selected bursts.
    excluded_names : dict
        The names of the other bursts, each under the first reason that applies to it.
    """
    masks_by_reason = _find_name_exclusions(catalog, cuts)  # In order of precedence.
    masks_by_reason |= _find_input_exclusions(catalog, relation, cuts)
    masks_by_reason |= _find_population_exclusions(catalog, cuts)
    masks_by_reason |= find_rejected_bursts(catalog, classes=cuts.classes, where=cuts.where)

    is_selected = np.ones(len(catalog), dtype=bool)
    excluded_names = {}
    for reason, is_excluded in masks_by_reason.items():
        names = catalog.name[is_selected & is_excluded]
        if len(names):
            excluded_names[reason] = tuple(names.tolist())
        is_selected &= ~is_excluded
    return catalog.select(is_selected), excluded_names


def select_subsample(catalog: Catalog, choice: str, parent_catalog: Catalog) -> Bools:
    """Find the members of a subsample.

    Parameters
    ----------
    catalog
        The bursts to test, a subset of `parent_catalog`.
    choice
        Conditions joined by ``&``; or classes; or else burst names, a table of them or a data set.
    parent_catalog
        The catalogue before any cuts, against which classes and names are validated.

    Returns
    -------
    numpy.ndarray
        A mask of shape (len(catalog),).
    """
    if any(operator in choice for operator in "<>="):
        masks = [evaluate_condition(catalog, condition) for condition in choice.split("&")]
        return np.asarray(np.all(masks, axis=0))
    class_names = choice.split(",")
    if match_classes(parent_catalog, class_names, strict=False).any():
        is_member = match_classes(parent_catalog, class_names)
    else:
        is_member = match_burst_names(parent_catalog.name.tolist(), choice)
    return is_member[find_burst_indices(catalog.name, parent_catalog.name)]


def _find_name_exclusions(catalog: Catalog, cuts: Cuts) -> dict[str, Bools]:
    """Apply ``exclude``, ``only`` and the catalogue's ``excluded`` column."""
    is_excluded = catalog.excluded
    if names := to_strings(cuts.exclude, "`exclude`"):
        if absent_names := list(compress(names, find_burst_indices(names, catalog.name) < 0)):
            raise InputError(
                f"{catalog.label}: has no burst {format_name_list(absent_names)} to exclude"
            )
        is_excluded = is_excluded | (find_burst_indices(catalog.name, names) >= 0)
    masks: dict[str, Bools] = {ExclusionReason.EXCLUDED: is_excluded}
    if cuts.only is not None:
        masks[ExclusionReason.NOT_SELECTED] = ~match_burst_names(catalog.name.tolist(), cuts.only)
    return masks


def _find_input_exclusions(catalog: Catalog, relation: Relation, cuts: Cuts) -> dict[str, Bools]:
    """Find the bursts for which a variable of the relation cannot be measured."""
    missing_inputs = find_missing_inputs(catalog)
    masks: dict[str, Bools] = {}
    if "log_fa" in relation.needs or "log_ta" in relation.needs:
        masks[ExclusionReason.STATUS_NOT_OK] = catalog.status != FitStatus.OK
        if not cuts.drops:
            masks[ExclusionReason.DROP] = catalog.ending == Ending.DROP
        masks[MissingInput.XRAY_BANDPASS] = missing_inputs[MissingInput.XRAY_BANDPASS]

    columns = catalog.get_columns()
    for name in relation.needs:
        if name not in columns or columns[name].dtype.kind != "f":
            raise InputError(f"{catalog.label}: has no floating-point column {name!r}")
        if reason := _MISSING_INPUT_BY_COLUMN.get(name):
            masks[reason] = missing_inputs[reason]
        else:
            masks[f"with no {name}"] = np.isnan(columns[name])

    if "log_fa" in relation.needs:
        masks[MissingInput.ENERGY_FLUX] = missing_inputs[MissingInput.ENERGY_FLUX]
        if not cuts.absorbed:
            masks[MissingInput.ABSORPTION_FACTOR] = missing_inputs[MissingInput.ABSORPTION_FACTOR]
    return masks


def _find_population_exclusions(catalog: Catalog, cuts: Cuts) -> dict[str, Bools]:
    """Apply the cuts on duration class, the Platinum cuts and the redshift range."""
    has_short_t90 = catalog.t90 <= MAX_SHORT_T90_SECONDS
    is_merger = match_classes(catalog, MERGER_CLASSES, strict=False)
    masks: dict[str, Bools] = {}
    if not cuts.long:
        masks[ExclusionReason.NOT_SHORT] = ~(has_short_t90 | is_merger)
    elif not cuts.short:
        masks[ExclusionReason.SHORT] = has_short_t90
        masks[ExclusionReason.MERGER] = is_merger

    if cuts.platinum:
        if not catalog.platinum.any():
            raise InputError(
                f"{catalog.label}: no burst is marked as passing the Platinum cuts; "
                "for the published sample, use `only` platinum"
            )
        masks[ExclusionReason.NOT_PLATINUM] = ~catalog.platinum

    z_min = 0.0 if cuts.z_min is None else cuts.z_min
    z_max = np.inf if cuts.z_max is None else cuts.z_max
    masks[ExclusionReason.REDSHIFT_CUT] = (catalog.redshift < z_min) | (catalog.redshift >= z_max)
    return masks
