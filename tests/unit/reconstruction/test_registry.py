import pytest

import grbplateau as gp
from grbplateau.reconstruction import get_model


def test_get_model_accepts_integer_for_float_setting():
    assert get_model("qss", {"smoothing": 2}).smoothing == 2


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("qss", {"degree": 3}, "qss has no setting 'degree'; it has weighted, smoothing"),
        ("qss", {"weighted": "no"}, "weighted must be true or false, got 'no'"),
        ("qss", {"smoothing": float("inf")}, "smoothing must be finite"),
        ("polynomial", {"degree": 2.5}, "degree must be an integer, got 2.5"),
        ("polynomial", {"degree": -1}, "degree must be finite and not negative, got -1"),
        ("isotonic", {"outlier_weight": 0}, "outlier_weight must be positive, got 0"),
        ("population", {"weights": "mine.npz"}, "weights must be left unset"),
        ("tcn", {"dropout": 1}, "dropout must be at least 0 and below 1, got 1"),
        ("tcn", {"window": 0}, "window must be positive, got 0"),
        ("mlp", {"scaling": "log"}, "scaling must be one of"),
        ("bnn", {"layers": 4}, "layers must be one of 1, 2, 3, got 4"),
        ("bnn", {"activation": "relu"}, "activation must be one of"),
    ],
)
def test_get_model_rejects_invalid_setting(name, settings, message):
    with pytest.raises(gp.InputError, match=message):
        get_model(name, settings)
