import pickle

import numpy as np
import pytest

import grbplateau as gp
from grbplateau.plateau.classes import MORPHOLOGY_CLASSES
from grbplateau.simulation import (
    Afterglow,
    Cadence,
    build_truth_table,
    observe_afterglow,
    simulate_bursts,
)
from grbplateau.utils.random import resolve_seed


@pytest.fixture(scope="module")
def bursts():
    return simulate_bursts(40, seed=1, gap_after_ta=0.5)


def test_observed_flux_is_mean_over_bin():
    cadence = Cadence([2e4], [1e4], [9e4], [1e-9])
    burst = observe_afterglow("a", Afterglow(log_ta=3, log_fa=-10, alpha=2), cadence, 0)
    assert burst.curve.flux[0] == pytest.approx(1e-10 * 1e6 / (1e4 * 9e4), rel=1e-5, abs=0)


def test_simulate_bursts_draws_all_classes(bursts):
    assert {burst.truth.morphology for burst in bursts} == set(MORPHOLOGY_CLASSES)


def test_simulate_bursts_removes_points_in_gap(bursts):
    for burst in bursts:
        dex_after_ta = burst.curve.log_time - burst.truth.log_ta
        assert dex_after_ta[dex_after_ta > 0].min() > 0.5


def test_each_burst_is_independent_of_count(bursts):
    assert simulate_bursts(2, seed=1)[1].truth == bursts[1].truth


def test_simulate_bursts_reuses_real_cadence(make_curve):
    (burst,) = simulate_bursts(1, cadences=[make_curve()])
    assert burst.curve.time == pytest.approx(make_curve().time)
    assert burst.curve.log_flux_err == pytest.approx(0.05)


def test_simulate_bursts_accepts_one_class_name():
    assert {burst.truth.morphology for burst in simulate_bursts(3, classes="break")} == {"break"}


def test_generator_seed_is_resolved_once():
    expected = simulate_bursts(2, seed=resolve_seed(np.random.default_rng(3)))
    assert simulate_bursts(2, seed=np.random.default_rng(3))[1].truth == expected[1].truth


def test_seed_none_gives_different_bursts():
    assert simulate_bursts(1, seed=None)[0].truth != simulate_bursts(1, seed=None)[0].truth


def test_simulated_burst_can_be_pickled(bursts):
    restored = pickle.loads(pickle.dumps(bursts[0]))
    assert restored.truth == bursts[0].truth
    assert restored.curve.flux.tolist() == bursts[0].curve.flux.tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n": 0}, "`n` must be at least 1, got 0"),
        ({"n": 2.5}, "`n` must be an integer"),
        ({"seed": "one"}, "`seed` must be an integer"),
        ({"classes": ["bad"]}, "`classes` must be one of good"),
        ({"classes": []}, "`classes` must name at least one"),
        ({"steep_decay": "no"}, "steep_decay must be True or False"),
        ({"gap_after_ta": -1}, "`gap_after_ta` must be at least 0"),
        ({"cadences": "swift-archive"}, "`cadences` must be a list of LightCurve"),
    ],
)
def test_simulate_bursts_rejects_invalid_argument(arguments, message):
    with pytest.raises(gp.InputError, match=message):
        simulate_bursts(**({"n": 1} | arguments))


def test_simulate_bursts_rejects_sparse_cadence(make_curve):
    with pytest.raises(gp.InputError, match="at least 20 detections"):
        simulate_bursts(1, cadences=make_curve(n=10))


def test_simulate_bursts_rejects_brief_cadence():
    time = np.geomspace(100, 200, 30)
    with pytest.raises(gp.InputError, match="long enough to show a plateau"):
        simulate_bursts(1, cadences=gp.LightCurve("a", time, 1e-8 / time, 1e-9 / time))


def test_truth_table_rejects_light_curves(make_curve):
    with pytest.raises(gp.InputError, match="bursts must be a list of SimulatedBurst"):
        build_truth_table([make_curve()])
