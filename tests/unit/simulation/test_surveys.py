import pickle

import numpy as np
import pytest

import grbplateau as gp
from grbplateau.simulation import Plane, SoftLimit, Survey, simulate_catalog, surveys
from grbplateau.utils.random import resolve_seed


def test_sharp_limit_selects_on_measured_flux():
    catalog = simulate_catalog(200, survey=Survey(plateau_limit=SoftLimit(-11, 0)))
    assert -11 < catalog.log_fa.min() < -10.9


def test_generator_seed_equals_its_resolved_seed():
    catalog = simulate_catalog(5, seed=np.random.default_rng(3))
    expected = simulate_catalog(5, seed=resolve_seed(np.random.default_rng(3)))
    assert catalog.log_ta.tolist() == expected.log_ta.tolist()


def test_survey_accepts_lists_for_tuples():
    catalog = simulate_catalog(5, survey=Survey(log_t_rest=[3.4, 0.8], trigger=[-7.2, 0.2]))
    assert catalog.log_ta.tolist() == simulate_catalog(5).log_ta.tolist()


@pytest.mark.parametrize("settings", [Plane(), Survey()], ids=["Plane", "Survey"])
def test_settings_can_be_pickled(settings):
    assert pickle.loads(pickle.dumps(settings)) == settings


def test_trigger_of_zero_width_is_sharp():
    catalog = simulate_catalog(50, survey=Survey(trigger=(-7, 0)))
    assert catalog.peak_flux.min() >= 1e-7


def test_simulate_catalog_reports_survey_that_selects_nothing(monkeypatch):
    monkeypatch.setattr(surveys, "_BASE_BATCH_LIMIT", 2)
    with pytest.raises(gp.InputError, match="selected only 0 of 60000"):
        simulate_catalog(5, survey=Survey(trigger=(10, 0.1)))


@pytest.mark.parametrize(
    ("construct", "message"),
    [
        (lambda: simulate_catalog(0), "`n` must be at least 1"),
        (lambda: simulate_catalog(5, Survey()), "plane must be a Plane"),
        (lambda: simulate_catalog(5, survey="swift"), "survey must be a Survey"),
        (lambda: Plane(a="steep"), "a must be a number"),
        (lambda: Plane(c0=np.inf), "c0 must be finite"),
        (lambda: Plane(sigma_int=-1), "sigma_int must be at least 0"),
        (lambda: SoftLimit(width=-1), "width must be at least 0"),
        (lambda: Survey(z_max=0), "z_max must be greater than"),
        (lambda: Survey(trigger=(-7, -0.2)), r"trigger\[1\] must be at least 0"),
        (lambda: Survey(rate=2), "rate must be 3 numbers"),
        (lambda: Survey(plateau_limit=-11.5), "plateau_limit must be a SoftLimit"),
        (lambda: Survey(ta_fa_corr=2), "ta_fa_corr must be at most 1"),
    ],
)
def test_invalid_argument_is_named(construct, message):
    with pytest.raises(gp.InputError, match=message):
        construct()
