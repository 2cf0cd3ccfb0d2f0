"""The classification of a late break."""

import numpy as np
import pytest

from grbplateau.physics.closure import evaluate_closure_cases
from grbplateau.physics.jet import JetBreak, classify_jet_break


def evaluate_cases(alpha):
    alpha_noise, beta_noise = 0.05 * np.random.default_rng(0).normal(size=(2, 1000))
    return evaluate_closure_cases(alpha + alpha_noise, 0.75 + beta_noise, allow_injection=False)


@pytest.mark.parametrize(
    ("decay_index", "late_index", "expected"),
    [
        (1.05, 1.3, JetBreak.NOT_YET_OBSERVED),
        (1.05, 1.6, JetBreak.AMBIGUOUS),
        (1.05, 2.0, JetBreak.DETECTED),
    ],
)
def test_ambiguous_jet_break_requires_steepening(decay_index, late_index, expected):
    """With beta = 0.75, late indices of 1.3 and 1.6 fit both a jet and a spherical case."""
    late_tests = evaluate_cases(late_index)
    assert any(test.survives and test.case.geometry == "jet" for test in late_tests)
    steepening = late_index - decay_index
    assert classify_jet_break(evaluate_cases(decay_index), late_tests, steepening) is expected


def test_steep_decay_leaves_jet_break_unconstrained():
    assert classify_jet_break(evaluate_cases(2.5), (), np.nan) is JetBreak.UNCONSTRAINED
