"""Reversible-jump Markov chains (Green 1995): the schedule of proposals and their acceptance.

A proposal from state x to x' is accepted with probability ``min(1, H p(x') / p(x))``, where p is
the target density of `density` and H is the Hastings ratio of `proposals`.
"""

import math
from enum import IntEnum
from typing import Protocol

import numpy as np

from grbplateau.plateau.rjmcmc import flare_break_proposals, proposals
from grbplateau.plateau.rjmcmc.compiler import compile_entry_point, compile_inline
from grbplateau.plateau.rjmcmc.components import (
    BREAKS,
    FLARES,
    GLOBALS,
    PARAMETER_COUNTS,
    STATE_DTYPE,
    State,
    StateArray,
)
from grbplateau.plateau.rjmcmc.density import Workspace, evaluate_state
from grbplateau.plateau.rjmcmc.records import RecordArray, build_dtype
from grbplateau.plateau.rjmcmc.state_rows import REJECTED, draw_boolean

# Compiled code draws from Numba's generator, which has only NumPy's legacy interface.
# ruff: noqa: NPY002


class Move(IntEnum):
    """The types of move. Each of the last four makes a proposal or its reverse, at random."""

    RANDOM_WALK = 0
    DEVIATES = 1
    RELOCATION = 2
    BIRTH_DEATH = 3
    SPLIT_MERGE = 4
    FLARE_BUMP = 5
    FLARE_STEP = 6


class SweepEntry(Protocol):
    """One entry of the schedule.

    Attributes
    ----------
    move
        A `Move`.
    component
        The index of the component to which it applies.
    repeat_count
        The number of proposals. For a random walk, the number for each instance.
    """

    move: int
    component: int
    repeat_count: int


SWEEP_ENTRY_DTYPE = build_dtype(SweepEntry)
DEFAULT_SWEEP = np.array(
    [
        (Move.RANDOM_WALK, GLOBALS, 1),
        (Move.DEVIATES, GLOBALS, 1),
        (Move.RANDOM_WALK, BREAKS, 1),
        (Move.BIRTH_DEATH, BREAKS, 2),
        (Move.SPLIT_MERGE, BREAKS, 2),
        (Move.RELOCATION, BREAKS, 1),
        (Move.RANDOM_WALK, FLARES, 1),
        (Move.BIRTH_DEATH, FLARES, 1),
        (Move.SPLIT_MERGE, FLARES, 1),
        (Move.FLARE_BUMP, FLARES, 1),
        (Move.FLARE_STEP, FLARES, 2),
    ],
    SWEEP_ENTRY_DTYPE,
)
"""The moves of one sweep, which is the unit of a chain's length."""


def create_initial_states(workspace: Workspace, chain_count: int) -> StateArray:
    """Create states with no break or flare, and with each global parameter at its prior's mode.

    Parameters
    ----------
    workspace
        Provides the priors.
    chain_count
        The number of states.

    Returns
    -------
    numpy.ndarray
        `State` records that are not yet evaluated, shape (chain_count,).
    """
    states = np.zeros(chain_count, STATE_DTYPE)
    modes = workspace.priors.distributions["center"]
    states["count"][:, GLOBALS] = 1
    states["rows"][:, GLOBALS, 0] = modes[GLOBALS, : PARAMETER_COUNTS[GLOBALS]]
    return states


def advance_chains(
    states: StateArray,
    workspace: Workspace,
    *,
    draw_count: int,
    thin: int,
    seed: int,
    sweep: RecordArray = DEFAULT_SWEEP,
) -> StateArray:
    """Run independent chains, one after another, for ``draw_count * thin`` sweeps each.

    Parameters
    ----------
    states
        The current state of each chain, shape (chain_count,). Updated in place.
    workspace
        The data and priors.
    draw_count
        The number of draws to save from each chain.
    thin
        The number of sweeps between saved draws.
    seed
        Seeds Numba's random generator, which is separate from NumPy's and local to the thread.
    sweep
        The schedule, as `SweepEntry` records.

    Returns
    -------
    numpy.ndarray
        The saved `State` records, shape (chain_count, draw_count).
    """
    draws = np.empty((len(states), draw_count), STATE_DTYPE)
    proposal_buffer = np.empty(1, STATE_DTYPE)
    _run_chains(states, workspace, sweep, thin, seed, draws, proposal_buffer)
    return draws


@compile_entry_point
def _run_chains(
    states: StateArray,
    workspace: Workspace,
    sweep: RecordArray,
    thin: int,
    seed: int,
    draws: StateArray,
    proposal_buffer: StateArray,
) -> None:
    np.random.seed(seed)
    for chain in range(len(states)):
        evaluate_state(states[chain], workspace)
        for draw in range(draws.shape[1]):
            for _ in range(thin):
                for k in range(len(sweep)):
                    _apply_move(sweep[k], states, chain, workspace, proposal_buffer)
            draws[chain, draw] = states[chain]


@compile_inline
def _apply_move(
    entry: SweepEntry,
    states: StateArray,
    chain: int,
    workspace: Workspace,
    proposal_buffer: StateArray,
) -> None:
    """Make the Metropolis-Hastings updates of one sweep entry.

    A record is a view into its array, and is copied by assignment to an array element.
    """
    current = states[chain]
    proposed = proposal_buffer[0]
    instance_count = current.count[entry.component] if entry.move == Move.RANDOM_WALK else 1
    for _ in range(entry.repeat_count * instance_count):
        proposal_buffer[0] = current
        log_hastings = _propose_move(entry.move, proposed, workspace, entry.component)
        if log_hastings > REJECTED:
            evaluate_state(proposed, workspace)
            log_acceptance = proposed.log_density - current.log_density + log_hastings
            if log_acceptance > 0 or np.random.random() < math.exp(log_acceptance):
                states[chain] = proposed


@compile_inline
def _propose_move(move: int, state: State, workspace: Workspace, component: int) -> float:
    """Modify a state by one `Move`, and return the log Hastings ratio."""
    if move == Move.RANDOM_WALK:
        return proposals.propose_random_walk(state, workspace, component)
    if move == Move.DEVIATES:
        return proposals.propose_deviates(state)
    if move == Move.RELOCATION:
        return proposals.propose_relocation(state, workspace, component)
    if move == Move.BIRTH_DEATH:
        if draw_boolean():
            return proposals.propose_birth(state, workspace, component)
        return proposals.propose_death(state, workspace, component)
    if move == Move.SPLIT_MERGE:
        if draw_boolean():
            return proposals.propose_split(state, workspace, component)
        return proposals.propose_merge(state, workspace, component)
    if move == Move.FLARE_STEP:
        if draw_boolean():
            return flare_break_proposals.propose_step_to_flare(state, workspace)
        return flare_break_proposals.propose_flare_to_step(state, workspace)
    if draw_boolean():
        return flare_break_proposals.propose_bump_to_flare(state, workspace)
    return flare_break_proposals.propose_flare_to_bump(state, workspace)
