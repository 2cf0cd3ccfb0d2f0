import json
from importlib.resources import files

import pytest

import grbplateau as gp
from grbplateau.reconstruction import get_model
from grbplateau.reconstruction.settings import read_settings, resolve_model

CUBIC_SETTINGS = json.dumps({"model": "polynomial", "settings": {"degree": 3}})


def test_resolve_model_returns_model_unchanged():
    model = get_model("qss", {"smoothing": 2})
    assert resolve_model(model) is model


def test_resolve_model_prefers_name_to_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "qss").write_text(CUBIC_SETTINGS)
    assert resolve_model("qss") == get_model("qss")


@pytest.mark.parametrize("file_name", ["cubic.json", "cubic"])
def test_resolve_model_reads_settings_file(tmp_path, monkeypatch, file_name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / file_name).write_text(CUBIC_SETTINGS)
    expected = get_model("polynomial", {"degree": 3})
    assert resolve_model(file_name) == expected
    assert resolve_model(tmp_path / file_name) == expected


def test_resolve_model_reads_weights_file():
    model = resolve_model(files("grbplateau.reconstruction.population") / "weights.npz")
    assert model.weights["mean"].shape == (12, 7)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("spline", "unknown model 'spline'; choose from population"),
        ("missing.json", r"missing\.json: cannot be read"),
        (None, "`model` must be"),
        (type(get_model("qss")), "`model` must be"),
    ],
)
def test_resolve_model_rejects_invalid_argument(model, message):
    with pytest.raises(gp.InputError, match=message):
        resolve_model(model)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("degree = 3", "is not JSON"),
        ("[1, 2]", "is not JSON"),
        ('{"model": "qss"}', "is not JSON"),
        ('{"model": ["qss"], "settings": {}}', "unknown model"),
        ('{"model": "qss", "settings": [1]}', "settings must map names to values"),
        ('{"format_version": 99}', "was written by a newer"),
    ],
)
def test_read_settings_rejects_invalid_file(tmp_path, content, message):
    path = tmp_path / "model.json"
    path.write_text(content)
    with pytest.raises(gp.InputError, match=rf"model\.json: {message}"):
        read_settings(path)
