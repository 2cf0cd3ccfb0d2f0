import numpy as np
import pytest

from grbplateau.plateau.rjmcmc import flux_evaluation
from grbplateau.plateau.rjmcmc.chains import SWEEP_ENTRY_DTYPE, advance_chains


@pytest.fixture(scope="session")
def evaluate_states():
    """A function that returns copies of states with their derived fields computed."""

    def evaluate(states, workspace):
        empty_sweep = np.empty(0, SWEEP_ENTRY_DTYPE)
        draws = advance_chains(
            states.copy(), workspace, draw_count=1, thin=1, seed=0, sweep=empty_sweep
        )
        return draws[:, 0]

    return evaluate


@pytest.fixture(scope="session")
def log_power_law():
    """A function that returns the log flux of one broken power law, with `level` at log t = 2."""

    def compute_log_flux(level, indices, break_rows, log_t):
        return flux_evaluation.log_power_law(
            np.float32([level]), np.float32([indices]), np.float32([break_rows]), 2.0, log_t
        )[0]

    return compute_log_flux
