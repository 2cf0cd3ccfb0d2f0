from unittest.mock import Mock

import numpy as np
import pytest

from grbplateau.batch import Batch
from grbplateau.pipeline.workflows import gap_scores
from grbplateau.reconstruction import get_model
from grbplateau.reconstruction.protocol import ReconstructionError


@pytest.mark.filterwarnings("error")
def test_simulation_scores_are_nan_if_every_refit_fails(monkeypatch, caplog):
    refit = Mock(side_effect=ReconstructionError("diverged"))
    monkeypatch.setattr(gap_scores, "refit_with_added_points", refit)
    scores = gap_scores.score_on_simulations(get_model("qss"), 2, Batch(), 0, "default")
    assert np.isnan(list(scores.values())).all()
    assert "failed on 2 of 2 simulations" in caplog.text
