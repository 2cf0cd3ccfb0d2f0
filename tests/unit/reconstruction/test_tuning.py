import logging
import pickle

import numpy as np
import optuna
import pytest

import grbplateau as gp
from grbplateau.reconstruction import LogPoints, get_model
from grbplateau.reconstruction.tuning import tune


@pytest.fixture(scope="module")
def points(make_curve):
    return LogPoints.from_lightcurve(make_curve())


@pytest.fixture(scope="module", params=["mse", "gap"])
def result(request, points):
    return tune(get_model("polynomial"), [points], objective=request.param, trials=4)


def test_record_holds_best_trial(result):
    table = result.to_table()
    assert len(table) > 1
    assert result.to_record()["settings"] == {"degree": table["degree"][np.argmin(table["score"])]}


def test_result_survives_pickling(result):
    assert pickle.loads(pickle.dumps(result)) == result


def test_tune_logs_nothing_and_restores_optuna_verbosity(points, caplog, monkeypatch):
    optuna.logging.set_verbosity(logging.INFO)
    monkeypatch.setattr(logging.getLogger("optuna"), "handlers", [caplog.handler])
    tune(get_model("polynomial"), [points], trials=2)
    assert caplog.messages == []
    assert optuna.logging.get_verbosity() == logging.INFO


def test_tune_rejects_bursts_that_no_setting_fits(points):
    with pytest.raises(gp.InputError, match="no setting of qss could be scored"):
        tune(get_model("qss"), [points, points.select(np.arange(4))], trials=1)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("isotonic", {}, "isotonic has no settings to tune"),
        ("qss", {"trials": 0}, "`trials` must be at least 1, got 0"),
        ("qss", {"objective": "rmse"}, "`objective` must be one of mse, gap"),
    ],
)
def test_tune_rejects_invalid_argument(points, name, arguments, message):
    with pytest.raises(gp.InputError, match=message):
        tune(get_model(name), [points], **arguments)
