import numpy as np
import pytest
from astropy import units as u

import grbplateau as gp
from grbplateau.relations.declarations import DAINOTTI_2D
from grbplateau.relations.likelihood_config import LikelihoodConfig
from grbplateau.relations.sample import make_sample
from grbplateau.simulation import simulate_catalog


@pytest.mark.parametrize(
    "flux_limit", [1e-13, np.float32(1e-13), "1e-13", " 1E-13 ", 1e-16 * u.W / u.m**2]
)
def test_flux_limit_accepts_numbers_text_and_quantities(flux_limit):
    assert LikelihoodConfig.from_options(flux_limit).log_sharp_limit == pytest.approx(-13)


@pytest.mark.parametrize(
    ("flux_limit", "expected"), [(None, None), ("None", None), ("SOFT", "soft"), ("Auto", "auto")]
)
def test_flux_limit_accepts_a_mode_in_any_letter_case(flux_limit, expected):
    assert LikelihoodConfig.from_options(flux_limit).flux_limit == expected


@pytest.mark.parametrize(
    ("flux_limit", "message"),
    [
        ("sharp", "a number in erg/cm2/s, soft, auto or none, got 'sharp'"),
        (-13, "between 0 and 0.0001 erg/cm2/s, got -13"),
        ("nan", "between 0 and"),
        (1 * u.mJy, "numeric, in erg"),
        (False, "numeric, in erg"),
        ([1e-13, 1e-12], "a single value"),
    ],
)
def test_invalid_flux_limit_is_rejected(flux_limit, message):
    with pytest.raises(gp.InputError, match=f"`flux_limit` must be {message}"):
        LikelihoodConfig.from_options(flux_limit)


def test_default_evolution_is_flexible():
    assert LikelihoodConfig.from_options() == LikelihoodConfig.from_options(evolution="flexible")


def test_published_recipe_has_no_limit_outliers_or_evolution():
    expected = LikelihoodConfig(flux_limit=None, evolution="none", outliers=False, published=True)
    assert LikelihoodConfig.from_options(published=True) == expected


def test_auto_limit_is_extrapolated_from_the_two_faintest_bursts():
    catalog = simulate_catalog(20)
    faintest, second_faintest = np.sort(catalog.log_fa)[:2]
    sample = make_sample(catalog, DAINOTTI_2D)
    config, _ = LikelihoodConfig.from_options("auto").resolve_flux_limit(sample)
    assert config.log_sharp_limit == pytest.approx(2 * faintest - second_faintest)


def test_sharp_limit_excludes_fainter_bursts():
    catalog = simulate_catalog(20)
    config = LikelihoodConfig.from_options(10 ** np.median(catalog.log_fa))
    _, sample = config.resolve_flux_limit(make_sample(catalog, DAINOTTI_2D))
    assert sample.left_out == {"below the flux limit": 10}
