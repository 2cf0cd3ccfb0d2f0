import json

import pytest

import grbplateau as gp
from grbplateau.plateau.prior_files import encode_priors, read_priors, resolve_priors
from grbplateau.plateau.rjmcmc.priors import load_default_priors


@pytest.fixture
def priors_path(tmp_path):
    path = tmp_path / "priors.json"
    path.write_bytes(encode_priors(load_default_priors()))
    return path


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda content: content["phases"].pop("late"), r"phases\.late\.\w+ is missing"),
        (
            lambda content: content["phases"]["late"]["successors"].update(jet=1),
            "phases.late.successors.jet is not a hyperparameter",
        ),
        (
            lambda content: content["laws"]["flare"]["log_t"].update(above=-1),
            "laws.flare.log_t.above must be finite, and positive",
        ),
        (lambda content: content["phases"]["late"].update(typo=1), "not a priors file"),
        (lambda content: content["flare_count"].update(mean="many"), "not a priors file"),
        (lambda content: content.pop("laws"), "not a priors file"),
        (lambda content: content.update(format_version=99), "newer"),
    ],
)
def test_read_priors_rejects_corrupt_file(corrupt, message, priors_path):
    content = json.loads(priors_path.read_bytes())
    corrupt(content)
    priors_path.write_text(json.dumps(content))
    with pytest.raises(gp.InputError, match=f"priors.json: .*{message}"):
        read_priors(priors_path)


def test_resolve_priors_reads_path_or_string(priors_path):
    assert resolve_priors(priors_path) == load_default_priors()
    assert resolve_priors(str(priors_path)) == load_default_priors()


@pytest.mark.parametrize("priors", [None, load_default_priors()], ids=["None", "Priors"])
def test_resolve_priors_returns_resolved_value_unchanged(priors):
    assert resolve_priors(priors) is priors


@pytest.mark.parametrize("priors", [3, {"laws": {}}, ["priors.json"]])
def test_resolve_priors_rejects_wrong_type(priors):
    with pytest.raises(gp.InputError, match="`priors` must be a Priors"):
        resolve_priors(priors)


def test_resolve_priors_names_missing_file(tmp_path):
    with pytest.raises(gp.InputError, match=r"absent\.json"):
        resolve_priors(tmp_path / "absent.json")
