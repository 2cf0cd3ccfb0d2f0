import pickle
from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from astropy import units as u
from astropy.cosmology import FlatLambdaCDM

import grbplateau as gp
from grbplateau.batch.serialization import deserialize_value, serialize_value
from grbplateau.distances import Distances, geometry
from grbplateau.distances.observables import HUBBLE
from grbplateau.stats.convergence import compute_convergence_diagnostics
from grbplateau.utils.digests import compute_content_digest

COSMOLOGY = FlatLambdaCDM(70, 0.3)
GRID = geometry.make_redshift_grid(0, 2, 128)
HUBBLE_DISTANCES = Distances(
    probe="exact",
    method="",
    observable=HUBBLE,
    grid=GRID,
    curves=COSMOLOGY.H(GRID).value[None, None],
)


@pytest.fixture(scope="module")
def distances():
    fitted = gp.fit_distances("ohd", method="gp", draws=20)
    return replace(fitted, diverging=fitted.curves[..., 0] > 70)


@pytest.mark.parametrize(
    "exact_distances",
    [HUBBLE_DISTANCES, Distances.from_cosmology(COSMOLOGY)],
    ids=["hubble", "modulus"],
)
def test_distance_modulus_agrees_with_astropy(exact_distances):
    z = np.geomspace(1e-3, 2, 50)
    distances_mpc = 10 ** (exact_distances.distance_modulus(z)[0, 0] / 5 - 5)
    np.testing.assert_allclose(distances_mpc, COSMOLOGY.luminosity_distance(z).value, rtol=1e-5)


def test_log_area_agrees_with_astropy():
    z = np.array([0.5, 3.0])
    expected = np.log10(4 * np.pi * COSMOLOGY.luminosity_distance(z).to_value(u.cm) ** 2)
    np.testing.assert_allclose(geometry.log_area(COSMOLOGY.distmod(z).value), expected)
    np.testing.assert_allclose(geometry.to_distance_modulus(expected), COSMOLOGY.distmod(z).value)


@pytest.mark.parametrize("z", [1, [1], np.array([1.0]), 1 * u.one])
def test_distance_modulus_accepts_scalars_and_sequences(z):
    assert HUBBLE_DISTANCES.distance_modulus(z).shape == (1, 1, 1)


@pytest.mark.parametrize(
    ("z", "cause"),
    [
        ([2.1], r"not at z = 2\.1"),
        (0, "not at z = 0"),
        (np.nan, "not at z = nan"),
        ("high", "z must be numeric"),
        (1 * u.s, "z must be numeric"),
        ([[1]], "z must be a number or a 1-D array"),
    ],
)
def test_distance_modulus_rejects_invalid_redshift(z, cause):
    with pytest.raises(gp.InputError, match=cause):
        HUBBLE_DISTANCES.distance_modulus(z)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"grid": GRID[::-1]}, "increasing redshifts"),
        ({"curves": np.ones((1, 1, 3))}, "curves must have shape"),
        ({"curves": HUBBLE_DISTANCES.curves * np.nan}, "curves must be finite"),
    ],
)
def test_distances_rejects_invalid_curves(changes, cause):
    with pytest.raises(gp.InputError, match=cause):
        replace(HUBBLE_DISTANCES, **changes)


def test_to_table_has_hubble_rate_and_modulus():
    table = HUBBLE_DISTANCES.to_table()
    assert u.allclose(table["hubble"].quantity, COSMOLOGY.H(GRID[1:]))
    assert u.allclose(table["distance_modulus"].quantity, COSMOLOGY.distmod(GRID[1:]))


def test_to_netcdf_writes_path(distances, tmp_path):
    path = str(tmp_path / "new/d.nc")
    assert distances.to_netcdf(path, provenance={"observer": "me"}) is None
    loaded = gp.load_distances(path)
    assert compute_content_digest(loaded) == compute_content_digest(distances)
    with xr.open_datatree(path, engine="h5netcdf") as tree:
        assert tree.attrs["observer"] == "me"


def test_to_netcdf_without_path_returns_content(distances, tmp_path):
    (tmp_path / "d.nc").write_bytes(distances.to_netcdf())
    moduli = gp.load_distances(tmp_path / "d.nc").distance_modulus([0.05, 1.7])
    assert moduli.tolist() == distances.distance_modulus([0.05, 1.7]).tolist()


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"path": 3}, "path must be a path"), ({"provenance": "me"}, "provenance must be a mapping")],
)
def test_to_netcdf_rejects_invalid_argument(distances, options, cause):
    with pytest.raises(gp.InputError, match=cause):
        distances.to_netcdf(**options)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_netcdf_file_opens_in_arviz(distances, tmp_path):
    import arviz

    distances.to_netcdf(tmp_path / "d.nc")
    r_hat = arviz.rhat(arviz.from_netcdf(tmp_path / "d.nc"))["hubble"]
    expected, _ = compute_convergence_diagnostics(distances.curves)
    assert float(r_hat.max()) == pytest.approx(expected.max(), abs=1e-4)


def test_load_distances_rejects_truncated_file(distances, tmp_path):
    (tmp_path / "cut.nc").write_bytes(distances.to_netcdf()[:5000])
    with pytest.raises(gp.InputError, match=r"cut\.nc: is not a complete"):
        gp.load_distances(tmp_path / "cut.nc")


def test_load_distances_rejects_non_path():
    with pytest.raises(gp.InputError, match="path must be a path"):
        gp.load_distances(None)


@pytest.mark.parametrize(
    ("dump", "load"), [(pickle.dumps, pickle.loads), (serialize_value, deserialize_value)]
)
def test_distances_round_trips(distances, dump, load):
    assert compute_content_digest(load(dump(distances))) == compute_content_digest(distances)
