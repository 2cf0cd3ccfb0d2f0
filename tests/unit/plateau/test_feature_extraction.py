"""The definitions of a plateau and its neighbouring segments, applied to single known draws."""

import numpy as np
import pytest

from grbplateau.plateau.feature_extraction import extract_features
from grbplateau.plateau.posterior import Posterior
from grbplateau.plateau.shape_constraints import SHAPE_CONSTRAINTS
from grbplateau.simulation import BrokenPowerLaw, Cadence, measure_true_plateau, observe_afterglow

LOG_T = np.linspace(2, 6, 81)
NO_FLARE = (np.nan,) * 5
CANONICAL_LOG_T_BREAKS = [2.5, 4.0, 5.1]
CANONICAL_INDICES = [3.5, 0.4, 1.2, 2.1]


def measure_draw(log_t_breaks, indices, log_t=LOG_T, flare=NO_FLARE, t90=np.nan, log_width=-3):
    global_rows = [(0, 0, 0, 0, -30, 0, 0)]
    break_rows = [(log_t_break, log_width, -1, 0) for log_t_break in log_t_breaks]
    posterior = Posterior(
        chain_count=1,
        log_t_first=log_t[0],
        log_t_last=log_t[-1],
        log_t_detections=log_t,
        level=np.float32([-9]),
        index=np.float32([indices]),
        rows=(np.float32([global_rows]), np.float32([break_rows]), np.float32([[flare]])),
    )
    values = extract_features(posterior, SHAPE_CONSTRAINTS["free"], t90).values
    return {name: draws[0] for name, draws in values.items()}


def test_canonical_afterglow_gives_its_breaks_and_indices():
    features = measure_draw(CANONICAL_LOG_T_BREAKS, CANONICAL_INDICES)
    expected = {
        "log_t_start": 2.5,
        "log_tb": 4,
        "log_fb": -9 - 1.75 - 0.6,
        "log_t_break": 5.1,
        "alpha_steep": 3.5,
        "alpha_plateau": 0.4,
        "alpha_decay": 1.2,
        "alpha_late": 2.1,
    }
    assert {name: features[name] for name in expected} == pytest.approx(expected, abs=1e-4)


def test_features_match_simulator_definition():
    features = measure_draw(CANONICAL_LOG_T_BREAKS, CANONICAL_INDICES)
    model = BrokenPowerLaw(
        log_t_breaks=np.array(CANONICAL_LOG_T_BREAKS), indices=np.array(CANONICAL_INDICES), level=-2
    )
    time = 10**LOG_T
    cadence = Cadence(time, time, time, np.full(81, 0.1))
    burst = observe_afterglow("a", model, cadence, np.random.default_rng(0))
    expected = measure_true_plateau(burst)._asdict()
    assert {name: features[name] for name in expected} == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("log_t_breaks", "indices", "options", "log_tb"),
    [
        pytest.param([4], [0.7, 1.3], {}, 4, id="index just under the limit"),
        pytest.param([3, 3.4], [4, 0.2, 1.3], {}, 3.4, id="length just over the limit"),
        pytest.param([2.6, 3], [0, 6, 1], {"t90": 1}, 2.6, id="early drop of a short burst"),
        pytest.param([2.6], [0, 1.3], {}, 2.6, id="early, with no steep decay"),
        pytest.param([2.7, 3.5, 5], [0, 1.5, 0.3, 1.5], {}, 5, id="the later of two is longer"),
        pytest.param([3.5, 4.3, 5], [0, 1.5, 0.3, 1.5], {}, 3.5, id="the earlier of two is longer"),
        pytest.param([3, 4.2], [0, 0.6, 1.5], {}, 4.2, id="two segments"),
    ],
)
def test_plateau_is_detected(log_t_breaks, indices, options, log_tb):
    assert measure_draw(log_t_breaks, indices, **options)["log_tb"] == pytest.approx(log_tb)


@pytest.mark.parametrize(
    ("log_t_breaks", "indices", "options"),
    [
        pytest.param([4], [0.8, 1.3], {}, id="too steep"),
        pytest.param([3, 3.2], [4, 0.2, 1.3], {}, id="too short"),
        pytest.param([3], [3, 0.3], {}, id="never ends"),
        pytest.param([3, 3.5], [4, 0.4, 1.5], {"log_width": -0.8}, id="under the steep decay"),
        pytest.param([3, 4], [3, 0, 1.3], {"log_t": LOG_T[abs(LOG_T - 3.5) > 0.52]}, id="in a gap"),
        pytest.param([3, 3.6], [3, 0, 1.3], {"flare": (3.3, 2, -0.6, 0, 0)}, id="under a flare"),
        pytest.param([2.6, 3], [0, 6, 1], {}, id="prompt emission, T90 unknown"),
        pytest.param([2.6, 3], [0, 6, 1], {"t90": 50}, id="prompt emission of a long burst"),
        pytest.param([3], [-2, 1.2], {}, id="onset"),
        pytest.param([5.2, 5.7], [1, -3, 2], {}, id="final bump"),
    ],
)
def test_plateau_is_rejected(log_t_breaks, indices, options):
    assert np.isnan(measure_draw(log_t_breaks, indices, **options)["log_tb"])


def test_other_segments_are_measured_without_plateau():
    features = measure_draw([2.6, 4.5], [4, 1.1, 2])
    expected = {"alpha_steep": 4, "alpha_decay": 1.1, "log_t_break": 4.5, "alpha_late": 2}
    assert np.isnan(features["log_ta"])
    assert {name: features[name] for name in expected} == pytest.approx(expected)
