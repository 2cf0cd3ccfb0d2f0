import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM

import grbplateau as gp
from grbplateau.distances import bnn, read_probe
from grbplateau.distances.search import search_network

COSMOLOGY = FlatLambdaCDM(70, 0.3)
REDSHIFTS = np.linspace(0.1, 2, 6)
TABLE = {"z": REDSHIFTS, "H": COSMOLOGY.H(REDSHIFTS).value, "H_err": np.full(6, 3.0)}


@pytest.mark.parametrize(
    "options",
    [{"method": "gp"}, {"method": "ann", "width": 8, "draws": 50}, {"method": "bnn", "width": 16}],
    ids=lambda options: options["method"],
)
def test_fit_distances_recovers_cosmology(options):
    z = np.array([0.4, 1.7])
    moduli = gp.fit_distances(TABLE, **options).distance_modulus(z).reshape(-1, 2)
    errors = moduli.std(axis=0)
    assert (errors < 0.1).all()
    assert (np.abs(moduli.mean(axis=0) - COSMOLOGY.distmod(z).value) < 2 * errors).all()


def test_fit_distances_seed_can_be_a_generator():
    first = gp.fit_distances(TABLE, method="gp", draws=20, seed=np.random.default_rng(1))
    second = gp.fit_distances(TABLE, method="gp", draws=20, seed=first.info["seed"])
    assert first.curves.tolist() == second.curves.tolist()


def test_fit_distances_seed_none_is_random():
    first = gp.fit_distances(TABLE, method="gp", draws=20, seed=None)
    second = gp.fit_distances(TABLE, method="gp", draws=20, seed=None)
    assert first.curves.tolist() != second.curves.tolist()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "spline"}, "`method` must be one of bnn, gp, ann, got 'spline'"),
        ({"method": "gp", "width": 8}, "`width` applies only to the methods bnn and ann, got gp"),
        ({"method": "ann", "prior": 1}, "`prior` applies only to the method bnn, got ann"),
        ({"width": 0}, "`width` must be at least 1, got 0"),
        ({"width": 2.5}, "`width` must be an integer"),
        ({"prior": -1}, "`prior` must be positive and finite, got -1"),
        ({"prior": "wide"}, "`prior` must be a number"),
        ({"draws": 3}, "`draws` must be at least 20, got 3"),
        ({"seed": 0.5}, "`seed` must be"),
        ({"covariance": 18 * np.ones((6, 6)) - 9 * np.eye(6)}, "not positive definite"),
    ],
)
def test_fit_distances_rejects_invalid_option(options, cause):
    with pytest.raises(gp.InputError, match=cause):
        gp.fit_distances(TABLE, **options)


@pytest.fixture
def replace_sampler(monkeypatch):
    """Replace NUTS by normal draws around `compute_mean(grid, prior_sigma)`."""

    def install_sampler(compute_mean, diverging=False):
        def sample_network(compressed, grid, rng, *, width, prior_sigma, chain_count, draw_count):
            shape = (chain_count, draw_count)
            curves = compute_mean(grid, prior_sigma) + rng.normal(size=(*shape, 1))
            return curves, np.full(shape, diverging)

        monkeypatch.setattr(bnn, "sample_network", sample_network)

    return install_sampler


def test_fit_distances_rejects_chains_that_disagree(replace_sampler):
    replace_sampler(lambda grid, _: 70 + grid + np.arange(4)[:, None, None])
    with pytest.raises(gp.ConvergenceError, match=r"R-hat 1\.[1-9]"):
        gp.fit_distances(TABLE, draws=20)


def test_fit_distances_rejects_divergences(replace_sampler):
    replace_sampler(lambda grid, _: 70 + grid, diverging=True)
    with pytest.raises(gp.ConvergenceError, match="3200 divergences"):
        gp.fit_distances(TABLE, draws=200)


def test_fit_distances_rejects_negative_hubble_rate(replace_sampler):
    replace_sampler(lambda grid, _: grid - 70)
    with pytest.raises(gp.InputError, match="is positive in only"):
        gp.fit_distances(TABLE)


def test_search_network_selects_lowest_waic(replace_sampler):
    replace_sampler(lambda grid, prior_sigma: COSMOLOGY.H(grid).value + prior_sigma - 5)
    best_fit, table = search_network(read_probe(TABLE), [8], np.array([1.0, 5.0, 9.0, -1.0]))
    assert best_fit.info["prior"] == 5.0
    assert best_fit.info["waic"] == table["waic"][:3].min()
    assert "must be positive" in table["reason"][3]
