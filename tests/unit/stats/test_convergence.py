import numpy as np
import pytest
from scipy import signal

from grbplateau.stats.convergence import compute_convergence_diagnostics, compute_ess


def simulate_autoregressive_chains(correlation, draw_count):
    noise = np.random.default_rng(0).normal(size=(4, draw_count))
    return signal.lfilter([1], [1, -correlation], noise)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_diagnostics_agree_with_arviz():
    import arviz

    chains = simulate_autoregressive_chains(0.8, 1000)
    chains[0] += 0.3
    r_hat, ess = compute_convergence_diagnostics(chains[..., None])
    assert r_hat[0] == pytest.approx(float(arviz.rhat(chains)), abs=1e-4)
    assert ess[0] == pytest.approx(float(arviz.ess(chains)), rel=0.05)


def test_ess_agrees_with_autoregressive_theory():
    chains = simulate_autoregressive_chains(0.5, 10_000)
    expected = chains.size * (1 - 0.5) / (1 + 0.5)
    assert compute_ess(chains[..., None])[0] == pytest.approx(expected, rel=0.1)


def test_r_hat_of_constant_chains_is_infinite():
    r_hat, _ = compute_convergence_diagnostics(np.ones((4, 100, 1)))
    assert r_hat.tolist() == [np.inf]
