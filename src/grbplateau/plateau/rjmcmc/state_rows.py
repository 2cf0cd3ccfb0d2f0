"""The operations that proposals share: inserting and deleting the rows of a state."""

import numpy as np

from grbplateau.plateau.rjmcmc.compiler import compile_function, compile_inline
from grbplateau.plateau.rjmcmc.components import LOG_T, PARAMETER_COUNTS, State
from grbplateau.plateau.rjmcmc.density import Workspace
from grbplateau.plateau.rjmcmc.priors import draw_split_normal, log_split_normal
from grbplateau.plateau.rjmcmc.records import Float32s

# Compiled code draws from Numba's generator, which has only NumPy's legacy interface.
# ruff: noqa: NPY002

REJECTED = -np.inf
"""The log Hastings ratio of a proposal that is impossible from the current state."""
SEPARATION_SCALE_DEX = 0.3
"""The typical distance in log time at which a proposal puts one instance from another."""


@compile_inline
def draw_index(count: int) -> int:
    """Draw an integer uniformly.

    Parameters
    ----------
    count
        The number of possible values.

    Returns
    -------
    int
        From 0 to ``count - 1``.
    """
    return int(count * np.random.random())


@compile_inline
def draw_boolean() -> bool:
    """Draw True or False with equal probability.

    Returns
    -------
    bool
        The random value.
    """
    return draw_index(2) == 1


@compile_function
def add_instance(state: State, workspace: Workspace, component: int, log_t: float) -> float:
    """Add a break or a flare at a fixed time, with its other parameters drawn from their priors.

    Parameters
    ----------
    state
        Modified in place. It must have fewer than `MAX_INSTANCE_COUNT` instances.
    workspace
        Provides the priors.
    component
        `BREAKS` or `FLARES`.
    log_t
        The new instance's log time.

    Returns
    -------
    float
        The log density of the drawn parameters.
    """
    row = state.rows[component, insert_row(state, component, log_t)]
    for column in range(LOG_T + 1, PARAMETER_COUNTS[component]):
        row[column] = draw_split_normal(workspace.priors.distributions[component, column])
    return _log_proposal_density(row, workspace, component)


@compile_function
def remove_instance(state: State, workspace: Workspace, component: int, instance: int) -> float:
    """Remove a break or a flare.

    Parameters
    ----------
    state
        Modified in place.
    workspace
        Provides the priors.
    component
        `BREAKS` or `FLARES`.
    instance
        The index of the row to remove.

    Returns
    -------
    float
        The log density with which `add_instance` would draw the removed parameters.
    """
    log_density = _log_proposal_density(state.rows[component, instance], workspace, component)
    delete_row(state, component, instance)
    return log_density


@compile_inline
def insert_row(state: State, component: int, log_t: float) -> int:
    """Insert a row in time order, and set only its time.

    Parameters
    ----------
    state
        Modified in place. It must have fewer than `MAX_INSTANCE_COUNT` instances.
    component
        `BREAKS` or `FLARES`.
    log_t
        The new row's log time.

    Returns
    -------
    int
        The index of the new row.
    """
    rows = state.rows[component]
    instance = int(state.count[component])
    while instance > 0 and rows[instance - 1, LOG_T] > log_t:
        _copy_row(rows, instance - 1, instance)
        instance -= 1
    rows[instance, LOG_T] = log_t
    state.count[component] += 1
    return instance


@compile_inline
def delete_row(state: State, component: int, instance: int) -> None:
    """Delete a row, and shift the later rows down.

    Parameters
    ----------
    state
        Modified in place.
    component
        `BREAKS` or `FLARES`.
    instance
        The index of the row.
    """
    state.count[component] -= 1
    for k in range(instance, state.count[component]):
        _copy_row(state.rows[component], k + 1, k)


@compile_inline
def _copy_row(rows: Float32s, source: int, target: int) -> None:
    for column in range(rows.shape[1]):
        rows[target, column] = rows[source, column]


@compile_inline
def _log_proposal_density(row: Float32s, workspace: Workspace, component: int) -> float:
    """Sum the log priors of a row's parameters other than its time."""
    total = 0.0
    for column in range(LOG_T + 1, PARAMETER_COUNTS[component]):
        total += log_split_normal(workspace.priors.distributions[component, column], row[column])
    return total
