"""Sample selection, subsamples and external probes, through the commands."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from astropy.constants import c as speed_of_light
from astropy.cosmology import FlatLambdaCDM
from astropy.table import Table, vstack
from getdist import loadMCSamples

from grbplateau.simulation import Plane, Survey, simulate_catalog

SOUND_HORIZON_MPC = 147


def test_where_and_only_select_light_curves(cli):
    assert cli("simulate --n 6 -o .")[0] == 0
    median_redshift = np.median(Table.read("bursts.ecsv")["redshift"])
    _, output, _ = cli(
        f"fit curves --bursts bursts.ecsv --where redshift<{median_redshift} --jobs 1"
    )
    assert output.count("SIM") == 3
    _, output, _ = cli("show curves --only SIM00002")
    assert output.count("SIM") == 1


def test_relation_compares_a_class_with_its_complement(cli):
    tables = []
    for slope, seed, burst_class in ((-0.8, 8, ""), (-1.3, 13, "XRF")):
        plane = Plane(a=slope, b=0, c0=47.5 - 3.4 * slope, sigma_int=0.5)
        survey = Survey(plateau_limit=None, outlier_share=0)
        catalog = simulate_catalog(150, plane, survey, seed=seed)
        names = np.strings.add(burst_class, catalog.name)
        tables.append(replace(catalog, name=names, burst_class=burst_class).to_table())
    vstack(tables).write("catalog.ecsv")
    assert cli("relation catalog.ecsv --distances Planck18 --compare XRF -o out")[0] == 0
    assert Table.read("out/subsamples.ecsv")["n"].tolist() == [150, 150]
    assert Table.read("out/differences.ecsv")["difference"][0] == pytest.approx(-0.5, abs=0.25)


@pytest.fixture
def absorbed_catalog_path(tmp_path):
    path = tmp_path / "absorbed.ecsv"
    replace(simulate_catalog(30), flux_kind="observed").to_table().write(path)
    return path


def test_absorbed_fluxes_are_rejected_with_remedies(cli, absorbed_catalog_path):
    status, _, errors = cli("relation --distances Planck18 -o out", absorbed_catalog_path)
    assert status == 2
    assert "--absorbed" in errors
    assert "--bursts swift" in errors


@pytest.mark.parametrize(
    "command", ["relation --distances Planck18 --checks --bins 2", "cosmology --dim 2"]
)
def test_every_table_from_absorbed_fluxes_is_labelled(cli, absorbed_catalog_path, command):
    assert cli(f"{command} --absorbed -o out", absorbed_catalog_path)[0] == 0
    paths = [*Path("out").glob("*.ecsv"), *Path("out").glob("*.tex")]
    paths = [path for path in paths if "left_out" not in path.name]
    assert len(paths) >= 3
    assert [path for path in paths if "absorbed fluxes" not in path.read_text()] == []


@pytest.fixture
def probe_files(tmp_path):
    """Write noiseless BAO and supernova tables for H0 = 66 and omega_m = 0.42."""
    cosmology = FlatLambdaCDM(66, 0.42)
    z = np.linspace(0.123, 2.1, 9)
    hubble_mpc = (speed_of_light / cosmology.H(z)).to_value("Mpc")
    transverse_mpc = cosmology.comoving_transverse_distance(z).value
    volume_mpc = np.cbrt(z * transverse_mpc**2 * hubble_mpc)
    ratios = np.choose([0, 1, 2] * 3, [volume_mpc, hubble_mpc, transverse_mpc]) / SOUND_HORIZON_MPC
    bao = Table({"z": z, "value": ratios, "quantity": ["DV/rd", "DH_over_rs", "DM"] * 3})
    bao.write(tmp_path / "bao.csv")
    np.savetxt(tmp_path / "bao.cov", np.diag((0.01 * ratios) ** 2))
    offset_moduli = cosmology.distmod(z).value + 0.7
    Table({"z": z, "mu": offset_moduli, "mu_err": np.full(9, 0.03)}).write(tmp_path / "sn.csv")


def test_cosmology_fits_two_probe_files_and_writes_getdist_chains(cli, probe_files):
    assert cli("cosmology --probe bao.csv,bao.cov --probe sn.csv -o out")[0] == 0
    values = Table.read("out/parameters.ecsv")["value"].tolist()
    assert values == pytest.approx([0.42, 0.66 * SOUND_HORIZON_MPC], rel=0.01)
    assert loadMCSamples("out/chains/cosmology", no_cache=True).getGelmanRubin() < 0.02


def test_cosmology_rejects_a_repeated_probe(cli, probe_files):
    status, _, errors = cli("cosmology --probe sn.csv --probe sn.csv -o out")
    assert status == 2
    assert "count twice" in errors
