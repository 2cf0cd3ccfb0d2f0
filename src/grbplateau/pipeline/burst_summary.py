"""One-sentence descriptions of the tables of bursts."""

from collections import Counter

import numpy as np
from astropy.table import Table

from grbplateau.pipeline.burst_tables import PhysicsTables
from grbplateau.utils.messages import format_count


def describe_statuses(plateaus: Table) -> str:
    """Count the bursts of each status.

    Parameters
    ----------
    plateaus
        The plateau table.

    Returns
    -------
    str
        Such as ``70 bursts: 61 ok, 9 no_plateau.``
    """
    status_counts = format_label_counts(plateaus["status"].tolist())
    return f"{format_count(len(plateaus), 'burst')}: {status_counts}."


def describe_physics(tables: PhysicsTables) -> str:
    """Count the bursts that have each kind of physical result.

    Parameters
    ----------
    tables
        The physics of all bursts. Excluded bursts are not counted.

    Returns
    -------
    str
        One sentence.
    """
    physics = tables.included_physics
    is_angle_limit = physics["jet_angle_limit"] != ""
    counts = {
        "with closure relations": len(set(tables.included_closure["name"].tolist())),
        "with a luminosity": np.isfinite(physics["log_la"]).sum(),
        "consistent with dipole spin-down": physics["dipole_fits"].sum(),
        "with a period below break-up": physics["below_breakup"].sum(),
        "with a jet angle": np.sum(np.isfinite(physics["jet_angle"]) & ~is_angle_limit),
        "with a lower limit on the jet angle": is_angle_limit.sum(),
    }
    text = ", ".join(f"{count} {label}" for label, count in counts.items() if count)
    return f"Physics under {tables.physics['distances'][0]}: {text or 'nothing could be derived'}."


def format_label_counts(labels: list[str]) -> str:
    """Count the occurrences of each label.

    Parameters
    ----------
    labels
        One label for each burst.

    Returns
    -------
    str
        Such as ``61 ok, 9 no_plateau``, with the most frequent first.
    """
    return ", ".join(f"{count} {label}" for label, count in Counter(labels).most_common())
