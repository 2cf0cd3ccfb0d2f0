import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM

import grbplateau as gp
from grbplateau.simulation import (
    build_truth_table,
    observe_catalog,
    simulate_burst_table,
    simulate_bursts,
    simulate_catalog,
)
from grbplateau.simulation.catalogs import DEMO_PLANE


def test_burst_table_makes_plateaus_follow_demo_plane():
    bursts = simulate_bursts(400, classes=["good"])
    plateaus = build_truth_table(bursts)
    plateaus["log_ta_err"] = 1e-3
    plateaus["log_fa_err"] = 1e-3
    catalog = gp.read_catalog(plateaus, bursts=simulate_burst_table(bursts))
    fit = gp.fit_relation(catalog, FlatLambdaCDM(70, 0.3), dim=3, flux_limit=None, ess=500)
    assert fit.estimates.keys() >= {"a", "b", "c0", "sigma_int"}
    for name, estimate in fit.estimates.items():
        assert abs(estimate.value - getattr(DEMO_PLANE, name)) < 3 * estimate.err, name


def test_burst_table_accepts_generator_seed():
    assert len(simulate_burst_table(simulate_bursts(2), seed=np.random.default_rng(0))) == 2


def test_burst_table_rejects_empty_list():
    with pytest.raises(gp.InputError, match="bursts must have at least one"):
        simulate_burst_table([])


def test_observe_catalog_uses_catalog_values_as_truth():
    catalog = simulate_catalog(3)
    bursts = observe_catalog(catalog, seed=np.random.default_rng(0))
    assert [burst.truth.log_ta for burst in bursts] == catalog.log_ta.tolist()


def test_observe_catalog_rejects_table():
    with pytest.raises(gp.InputError, match="catalog must be a Catalog"):
        observe_catalog(simulate_catalog(3).to_table())
