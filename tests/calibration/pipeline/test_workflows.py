"""The slow commands, checked against the truth of their simulated inputs."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table
from getdist import loadMCSamples

import grbplateau as gp
from grbplateau.simulation import Plane, Survey, simulate_catalog


@pytest.fixture
def catalog_file(cli):
    plane = Plane(a=-0.8, b=0.5, c0=24.2, sigma_int=0.3)
    simulate_catalog(120, plane, Survey(z_max=2.6)).to_table().write("c.ecsv")


def test_demo_recovers_true_relation(cli):
    status, stdout, _ = cli("demo --jobs 2 -o out")
    assert status == 0
    assert "simulated" in stdout
    plane = Table.read("out/relations.ecsv")[1]
    truth = Table.read("out/truth.ecsv").meta["relation"]
    for name in ("a", "b", "c0", "sigma_int"):
        assert abs(plane[name] - truth[name]) < 3 * plane[f"{name}_err"]
    assert "true_log_ta" in Path("out/report.html").read_text("utf-8")


def test_weights_trained_on_user_curves_fill_a_gap(cli, make_curve):
    make_curve().to_table().write("burst.ecsv")
    assert cli("simulate --n 20 -o sim")[0] == 0
    assert cli("train sim/curves --steps 12 -o mine.npz")[0] == 0
    assert cli("reconstruct burst.ecsv --settings mine.npz --no-plots -o out")[0] == 0
    band = Table.read("out/GRB200101A.band.ecsv")
    log_flux = np.interp(4.15, np.log10(band["time"]), np.log10(band["flux"]))
    assert log_flux == pytest.approx(-11 - 1.3 * 0.45, abs=0.15)


def test_relation_writes_chains_and_checks(cli, catalog_file):
    assert cli("distances ohd --method gp -o d.nc")[0] == 0
    assert cli("relation c.ecsv --distances d.nc --dim 3 --checks -o r")[0] == 0
    row = Table.read("r/relations.ecsv")[0]
    chains = loadMCSamples("r/chains/relation_3d", no_cache=True)
    assert chains.mean("b") == pytest.approx(row["b"], abs=0.01)
    assert Table.read("r/dimensions.ecsv")["delta_bic"][1] < -10
    assert Table.read("r/redshift_bins.ecsv")["n"].sum() == row["n"]


def test_hubble_covariance_matches_diagram_errors(cli, catalog_file):
    assert cli("cosmology c.ecsv --flux-limit none --evolution none -o c")[0] == 0
    errors = np.sqrt(np.diag(np.loadtxt("c/hubble_covariance.txt")))
    assert errors == pytest.approx(Table.read("c/hubble_diagram.ecsv")["mu_err"].value)


def test_forecast_simulates_only_bursts_that_pass_cuts(cli, catalog_file):
    assert cli("forecast c.ecsv --curves 6 -o all")[0] == 0
    assert cli("forecast c.ecsv --curves 6 --z-min 1.2 -o cut")[0] == 0
    changes = Table.read("all/gapless.ecsv")["change"]
    assert changes[0] < 0
    assert np.abs(Table.read("cut/gapless.ecsv")["change"] - changes).max() > 0


@pytest.mark.parametrize("truths", ["ukssdc", "drops"])
def test_simulate_broken_power_laws(truths, cli, mirror):
    assert cli(f"simulate --truths {truths} --n 8 -o .")[0] == 0
    truth = Table.read("truth.ecsv")
    assert len(truth) == len(gp.read_lightcurves("curves")) == 8
    decay_indices = truth["alpha_decay"][np.isfinite(truth["alpha_decay"])]
    assert len(decay_indices) > 0
    assert (np.median(decay_indices) > 3) == (truths == "drops")


def test_commands_without_home_directory_leave_no_temporary_cache(cli):
    assert cli("simulate --n 2 --classes good -o mine")[0] == 0
    simulate_catalog(30).to_table().write("c.ecsv")
    Path("mlp.json").write_text('{"model": "mlp", "settings": {"epochs": 2}}')
    Path("home").touch()
    Path("tmp").mkdir()
    cache_variables = ("GRBPLATEAU_CACHE", "GRBPLATEAU_SCRATCH", "XDG_CACHE_HOME")
    environment = {name: value for name, value in os.environ.items() if name not in cache_variables}
    environment |= {"HOME": str(Path("home").resolve()), "TMPDIR": str(Path("tmp").resolve())}
    for line in (
        "relation c.ecsv --distances Planck18 --evolution none -o relation",
        "reconstruct mine/curves --settings mlp.json --jobs 2 --no-plots -o filled",
    ):
        process = subprocess.run(
            [sys.executable, "-m", "grbplateau", *line.split()],
            env=environment,
            capture_output=True,
            text=True,
        )
        assert process.returncode == 0, process.stderr
    assert Path("relation/figures/relation_2d_corner.pdf").exists()
    assert not list(Path("tmp").glob("grbplateau-*"))
