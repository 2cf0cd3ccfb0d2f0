"""The published recipe against Kaushal et al. (2026), Table 3."""

import numpy as np
import pytest

from grbplateau.batch import Batch
from grbplateau.pipeline.reproduce import load_published_table
from grbplateau.pipeline.reproduce.trials import TrialRunner
from grbplateau.reconstruction.refit import OUTLIER_CHANGE_PERCENT, compute_error_change


@pytest.mark.parametrize("model", ["qss", "polynomial", "isotonic"])
def test_mean_error_change_matches_table_3(model, mirror):
    runner = TrialRunner(Batch(), 0)
    pairs = runner.refit(model, runner.real_trials, "")
    changes = np.array([compute_error_change(trial, refit.fit) for trial, refit in pairs])
    mean_changes = np.mean(changes, axis=0, where=changes < OUTLIER_CHANGE_PERCENT)
    table = load_published_table("kaushal_table3")
    expected = list(table[table["model"] == model][0])[2:5]
    assert mean_changes == pytest.approx(expected, abs=3)
