import pytest
from astropy.cosmology import WMAP9

import grbplateau as gp
from grbplateau.distances import Distances, DistanceSource, resolve, resolve_distances
from grbplateau.distances.resolve import select_cosmology

TABLE = {"z": [0.1, 0.5, 1, 1.5], "H": [70, 90, 120, 160], "H_err": [5, 6, 7, 8]}
FIXED_DISTANCES = Distances.from_cosmology(WMAP9)


def test_distance_source_can_be_evaluated():
    assert Distances in DistanceSource.__value__.__args__


@pytest.mark.parametrize("source", [WMAP9, "wmap9", FIXED_DISTANCES], ids=range(3))
def test_resolve_distances_accepts_cosmology(source):
    distances = resolve_distances(source)
    assert distances.probe == "WMAP9"
    assert distances.distance_modulus(2).item() == pytest.approx(WMAP9.distmod(2).value)


def test_resolve_distances_loads_netcdf_file(tmp_path):
    FIXED_DISTANCES.to_netcdf(tmp_path / "d.NC")
    assert resolve_distances(tmp_path / "d.NC").probe == "WMAP9"


def test_resolve_distances_fits_table():
    assert resolve_distances(TABLE, method="gp").z_max == 1.5


def test_resolve_distances_caches_named_probe(tmp_path, monkeypatch):
    monkeypatch.setenv("GRBPLATEAU_CACHE", str(tmp_path))
    expected = resolve_distances("ohd", method="gp")
    monkeypatch.delattr(resolve, "fit_distances")
    assert (resolve_distances("ohd", method="gp").curves == expected.curves).all()


def test_resolve_distances_replaces_corrupt_cache_entry(tmp_path, monkeypatch):
    monkeypatch.setenv("GRBPLATEAU_CACHE", str(tmp_path))
    resolve_distances("ohd", method="gp")
    (path,) = tmp_path.glob("distances/*.nc")
    path.write_bytes(b"corrupt")
    resolve_distances("ohd", method="gp")
    assert gp.load_distances(path).probe == "ohd"


@pytest.mark.parametrize("source", [None, 70])
def test_resolve_distances_rejects_invalid_source(source):
    with pytest.raises(gp.InputError, match="`distances` must be"):
        resolve_distances(source)


@pytest.mark.parametrize("cosmology", ["WMAP9", "ohd", WMAP9, FIXED_DISTANCES, TABLE], ids=range(5))
def test_select_cosmology_prefers_explicit_choice(cosmology):
    assert select_cosmology(cosmology, "Planck15") is cosmology


@pytest.mark.parametrize("distances", ["wmap9", WMAP9, FIXED_DISTANCES], ids=range(3))
def test_select_cosmology_uses_distances_of_a_cosmology(distances):
    assert resolve_distances(select_cosmology(None, distances)).probe == "WMAP9"


@pytest.mark.parametrize("distances", ["ohd", "d.nc", TABLE, None])
def test_select_cosmology_defaults_to_planck18(distances):
    assert select_cosmology(None, distances) == "Planck18"


def test_select_cosmology_ignores_fitted_distances():
    assert select_cosmology(None, gp.fit_distances(TABLE, method="gp", draws=20)) == "Planck18"


@pytest.mark.parametrize("cosmology", ["Plank18", 70])
def test_select_cosmology_rejects_invalid_choice(cosmology):
    with pytest.raises(gp.InputError, match="`cosmology` must be"):
        select_cosmology(cosmology, "ohd")
