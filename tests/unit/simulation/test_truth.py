import numpy as np
import pytest

import grbplateau as gp
from grbplateau.simulation import (
    Afterglow,
    BrokenPowerLaw,
    Cadence,
    measure_true_plateau,
    observe_afterglow,
)
from grbplateau.simulation.truth import find_unambiguous_plateau

LOG_T = np.linspace(2, 6, 81)


def measure_model(model):
    time = 10**LOG_T
    cadence = Cadence(time, time, time, np.full(len(time), 0.1))
    return measure_true_plateau(observe_afterglow("a", model, cadence, 0))


def test_true_plateau_of_w07_has_its_parameters():
    plateau = measure_model(Afterglow(log_ta=4, log_fa=-11, alpha=1.4, log_t_start=2.5))
    assert plateau[:3] == pytest.approx([4, -11, 1.4], abs=1e-3)


def test_plateau_that_does_not_end_is_not_measured():
    plateau = measure_model(BrokenPowerLaw(log_t_breaks=[3], indices=[3, 0.2], level=-2))
    assert np.isnan(plateau).all()


def test_measure_true_plateau_rejects_light_curve(make_curve):
    with pytest.raises(gp.InputError, match="burst must be a SimulatedBurst"):
        measure_true_plateau(make_curve())


@pytest.mark.parametrize(
    ("indices", "expected"),
    [([3, 0.2, 1.4], (4.0, 0.2)), ([3, 0.7, 1.4], None), ([3, 0.2, 0.8], None)],
)
def test_find_unambiguous_plateau_applies_index_limits(indices, expected):
    assert find_unambiguous_plateau([2.5, 4], indices, LOG_T.tolist()) == expected
