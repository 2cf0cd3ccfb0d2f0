"""A list of fits gives the same catalogue and Platinum sample as the table that `fit` writes."""

import numpy as np
import pytest
from astropy.table import Table

import grbplateau as gp
from grbplateau.cli import execute
from grbplateau.core.catalog import MISSING_VALUES
from grbplateau.io.writers.tables import encode_table
from grbplateau.plateau.shapes import W07
from grbplateau.relations import Cuts

PLATINUM_NAMES = [f"GRB20010{day}A" for day in range(1, 9)]
SHORT_BURST_NAME = "GRB200109A"
BRIEF_PLATEAU_NAME = "GRB200110A"


def simulate_curve(name, log_ta, seed):
    log_time = np.linspace(log_ta - 1.6, log_ta + 2, 60)
    error_dex = 0.04
    noise_dex = error_dex * np.random.default_rng(seed).normal(size=len(log_time))
    flux = 10 ** (W07.log_flux(log_time, log_ta, -7.3 - log_ta, 1.3) + noise_dex)
    return gp.LightCurve(name, 10**log_time, flux, flux * error_dex * np.log(10))


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    """Light curves, their burst table, and the plateau table that `fit` writes for them."""
    directory = tmp_path_factory.mktemp("platinum")
    (directory / "curves").mkdir()
    names = [*PLATINUM_NAMES, SHORT_BURST_NAME, BRIEF_PLATEAU_NAME]
    end_log_times = [*np.linspace(3.5, 4.2, len(PLATINUM_NAMES)), 3.7, 2.5]
    for seed, (name, log_ta) in enumerate(zip(names, end_log_times, strict=True)):
        content = encode_table(simulate_curve(name, log_ta, seed).to_table())
        (directory / "curves" / f"{name}.ecsv").write_bytes(content)
    bursts = Table({"name": names, "redshift": np.linspace(0.5, 3, len(names))})
    bursts["photon_index"] = 2.0
    bursts["t90"] = np.where(bursts["name"] == SHORT_BURST_NAME, 1.0, 30.0)
    bursts.write(directory / "bursts.ecsv")
    arguments = ["fit", directory / "curves", "--jobs", 1, "-o", directory / "plateaus.ecsv"]
    assert execute([str(argument) for argument in arguments]) == 0
    return directory


@pytest.fixture(scope="module")
def fits(directory):
    return [gp.fit_plateau(curve) for curve in gp.read_lightcurves(directory / "curves")]


def test_fits_and_their_table_give_equal_columns(directory, fits):
    catalog = gp.read_catalog(fits)
    expected = gp.read_catalog(directory / "plateaus.ecsv")
    assert np.isfinite(catalog.log_ta).all()
    extra_names = [name for name in catalog.extra_columns if catalog[name].dtype.kind == "f"]
    assert "alpha" in extra_names
    for name in ("name", *MISSING_VALUES, *extra_names):
        np.testing.assert_array_equal(catalog[name], expected[name], err_msg=name)


def test_platinum_cut_selects_same_bursts_from_fits_and_table(directory, fits):
    cuts = Cuts(platinum=True, short=True)  # Only the Platinum cut may reject the short burst.
    for source in (fits, directory / "plateaus.ecsv"):
        catalog = gp.read_catalog(source, bursts=directory / "bursts.ecsv")
        relation_fit = gp.fit_relation(catalog, "Planck18", cuts=cuts)
        assert relation_fit.bursts["name"].tolist() == PLATINUM_NAMES
