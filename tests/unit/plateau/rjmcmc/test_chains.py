"""With no data, each move on its own must leave exact draws from the prior invariant."""

from dataclasses import replace

import numpy as np
import pytest

import grbplateau as gp
from grbplateau.plateau.rjmcmc.binned_data import bin_lightcurve
from grbplateau.plateau.rjmcmc.chains import (
    DEFAULT_SWEEP,
    SWEEP_ENTRY_DTYPE,
    Move,
    advance_chains,
    create_initial_states,
)
from grbplateau.plateau.rjmcmc.components import (
    BREAK,
    BREAKS,
    COMPONENTS,
    FLARES,
    GLOBAL,
    GLOBALS,
    LOG_T,
    MAX_INSTANCE_COUNT,
)
from grbplateau.plateau.rjmcmc.density import LEVEL_SIGMA_DEX, create_workspace
from grbplateau.plateau.rjmcmc.phases import build_phase_table, draw_segments
from grbplateau.plateau.rjmcmc.priors import FlareCount, SplitNormal, load_default_priors

DRAW_COUNT = 12_000
REPEAT_COUNT = 40
MAX_SIGMAS = 4.5


def build_priors():
    """Build priors with wide flares at all times and short segments, so all moves are accepted."""
    priors = load_default_priors()
    phases = {
        name: replace(phase, median_length=min(phase.median_length, 0.6))
        for name, phase in priors.phases.items()
    }
    priors = replace(priors, flare_count=FlareCount(2.0, 5.0), phases=phases)
    priors = priors.with_distribution("flare", "log_t", SplitNormal(3.2, 0.8, 1.4))
    return priors.with_distribution("flare", "log_width", SplitNormal(-0.5, 0.2, 0.15))


PRIORS = build_priors()
PHASE_TABLE = build_phase_table(PRIORS.phases)


def create_workspace_without_data():
    time = np.r_[np.geomspace(100, 900, 25), np.geomspace(5e3, 3e5, 8)]
    bins = bin_lightcurve(gp.LightCurve("a", time, 1 / time, 0.1 / time))
    bins.detection_mask[:] = 0
    return create_workspace(bins, PRIORS)


def draw_split_normal(distribution, size, rng):
    is_below = rng.random(size) < distribution.sigma_below / distribution.sigma_sum
    signed_sigma = np.where(is_below, -distribution.sigma_below, distribution.sigma_above)
    return distribution.center + signed_sigma * np.abs(rng.normal(size=size))


def draw_breaks(span, rng):
    while True:
        log_times, indices = draw_segments(PHASE_TABLE, *span, rng)
        if len(log_times) <= MAX_INSTANCE_COUNT:
            return log_times, indices


def draw_flare_times(span, rng):
    shape = PRIORS.flare_count.shape
    while True:
        count = rng.negative_binomial(shape, shape / (shape + PRIORS.flare_count.mean))
        log_times = np.sort(draw_split_normal(PRIORS.distributions["flare"]["log_t"], count, rng))
        log_times = log_times[(span[0] < log_times) & (log_times < span[1])]
        if len(log_times) <= MAX_INSTANCE_COUNT:
            return log_times


def draw_rows_and_indices(workspace, rng):
    """Draw states from the prior, apart from their deviates, and the indices they should have."""
    span = (workspace.bins.log_t_first, workspace.bins.log_t_last)
    states = create_initial_states(workspace, DRAW_COUNT)
    states["rows"][:, BREAKS, :, BREAK.w07] = -1
    for component_index, component in enumerate(COMPONENTS):
        for name, distribution in PRIORS.distributions[component.name].items():
            values = draw_split_normal(distribution, (DRAW_COUNT, MAX_INSTANCE_COUNT), rng)
            states["rows"][:, component_index, :, getattr(component.columns, name)] = values
    indices = np.zeros((DRAW_COUNT, MAX_INSTANCE_COUNT + 1))
    for state, state_indices in zip(states, indices, strict=True):
        break_times, segment_indices = draw_breaks(span, rng)
        flare_times = draw_flare_times(span, rng)
        for component_index, log_times in ((BREAKS, break_times), (FLARES, flare_times)):
            state["count"][component_index] = len(log_times)
            state["rows"][component_index, : len(log_times), LOG_T] = log_times
        state_indices[: len(segment_indices)] = segment_indices
    return states, indices


@pytest.fixture(scope="module")
def prior_states(evaluate_states):
    rng = np.random.default_rng(1)
    workspace = create_workspace_without_data()
    states, indices = draw_rows_and_indices(workspace, rng)

    def evaluate_with_deviates(deviates):
        states["rows"][:, GLOBALS, 0, GLOBAL.index_deviate] = deviates[:, 0]
        states["rows"][:, BREAKS, :, BREAK.index_deviate] = deviates[:, 1:]
        return evaluate_states(states, workspace)

    # With no data each index is linear in its own deviate, so two evaluations give the inverse.
    intercept = evaluate_with_deviates(np.zeros(indices.shape))["index"]
    slope = evaluate_with_deviates(np.ones(indices.shape))["index"] - intercept
    states["rows"][:, GLOBALS, 0, GLOBAL.level_deviate] = rng.normal(size=DRAW_COUNT)
    evaluated_states = evaluate_with_deviates((indices - intercept) / np.where(slope, slope, 1))
    assert np.abs(evaluated_states["index"][:, 0] - indices[:, 0]).max() < 1e-4
    assert evaluated_states["level"].std() == pytest.approx(LEVEL_SIGMA_DEX, rel=0.03)
    return evaluated_states


def compute_statistics(states):
    """Compute each state's counts, and bounded sums over its parameters, gaps and indices."""
    statistics = {"level": np.abs(states["level"])}
    for component_index, component in enumerate(COMPONENTS):
        label = component.name
        count = states["count"][:, component_index]
        rows = states["rows"][:, component_index].astype(float)
        is_present = np.arange(MAX_INSTANCE_COUNT) < count[:, None]
        statistics[f"{label} count"] = count
        statistics[f"one {label}"] = count == 1
        for name, distribution in PRIORS.distributions[label].items():
            values = rows[..., getattr(component.columns, name)]
            offsets = (values - distribution.center) / distribution.sigma_above
            statistics[f"{label} {name}"] = np.sum(np.tanh(offsets), axis=1, where=is_present)
            statistics[f"{label} {name} spread"] = np.sum(np.abs(offsets), axis=1, where=is_present)
        proximity = np.exp(-np.abs(np.diff(rows[..., LOG_T])) / 0.3)
        statistics[f"close {label}s"] = np.sum(proximity, axis=1, where=is_present[:, 1:])
        statistics[f"early {label}s"] = np.sum(rows[..., LOG_T] < 3, axis=1, where=is_present)
    is_segment = np.arange(MAX_INSTANCE_COUNT + 1) <= states["count"][:, [BREAKS]]
    for bound in (0, 0.75, 1.5, 3):
        is_below = states["index"] < bound
        statistics[f"indices below {bound}"] = np.sum(is_below, axis=1, where=is_segment)
    return statistics


def repeat_move(states, workspace, move, component):
    sweep = np.array([(move, component, REPEAT_COUNT)], SWEEP_ENTRY_DTYPE)
    return advance_chains(states.copy(), workspace, draw_count=1, thin=1, seed=2, sweep=sweep)[:, 0]


def compute_drifts(initial_states, final_states):
    """Compute the mean change of each statistic, in units of its standard error."""
    initial_statistics = compute_statistics(initial_states)
    drifts = {}
    for name, final_values in compute_statistics(final_states).items():
        changes = final_values.astype(float) - initial_statistics[name]
        drifts[name] = abs(changes.sum()) / np.sqrt(np.sum(changes**2) + 1e-6)
    return drifts


@pytest.mark.parametrize(
    ("move", "component"),
    [
        pytest.param(move, component, id=f"{Move(move).name}-{COMPONENTS[component].name}")
        for move, component, _ in DEFAULT_SWEEP.tolist()
    ],
)
def test_move_leaves_prior_invariant(move, component, prior_states):
    final_states = repeat_move(prior_states, create_workspace_without_data(), move, component)
    assert np.isfinite(final_states["log_density"]).all()
    assert np.mean(final_states["log_density"] != prior_states["log_density"]) > 0.03
    for name, drift in compute_drifts(prior_states, final_states).items():
        assert drift < MAX_SIGMAS, name


@pytest.mark.parametrize(
    "move", [Move.BIRTH_DEATH, Move.SPLIT_MERGE, Move.FLARE_BUMP, Move.FLARE_STEP]
)
def test_invariance_test_detects_acceptance_ratio_wrong_by_half(move, prior_states):
    workspace = create_workspace_without_data()
    workspace.priors.log_flare_weight[:] += np.log(1.5) * np.arange(MAX_INSTANCE_COUNT + 1)
    final_states = repeat_move(prior_states, workspace, move, FLARES)
    assert max(compute_drifts(prior_states, final_states).values()) > MAX_SIGMAS


def test_default_sweep_converges_to_prior(prior_states):
    workspace = create_workspace_without_data()
    states = create_initial_states(workspace, 1200)
    advance_chains(states, workspace, draw_count=1, thin=80, seed=3)
    expected = compute_statistics(prior_states)
    for name, values in compute_statistics(states).items():
        tolerance = MAX_SIGMAS * np.std(expected[name]) * np.sqrt(1 / len(states) + 1 / DRAW_COUNT)
        assert np.mean(values) == pytest.approx(np.mean(expected[name]), abs=tolerance), name
