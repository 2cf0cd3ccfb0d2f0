"""The ``physics`` command on a user's own light curve and burst table."""

import numpy as np
import pytest
from astropy import units as u
from astropy.table import Table

import grbplateau as gp


@pytest.fixture
def curve(cli, monkeypatch):
    """Write the light curve of a 3 ms magnetar at z = 1.5 to ``one.ecsv``, with no data sets."""
    monkeypatch.setenv("GRBPLATEAU_MIRROR", "nowhere")
    monkeypatch.setenv("GRBPLATEAU_CACHE", "cache")
    time = np.geomspace(100, 1e6, 90)
    noise = 10 ** np.random.default_rng(0).normal(0, 0.06, 90)
    flux = 1.78e-11 * (1 + time / 2.05e4) ** -2 * noise
    curve = gp.LightCurve("GRB200101A", time, flux, 0.138 * flux, flux_kind="unabsorbed")
    curve.to_table().write("one.ecsv")
    return curve


def test_physics_command_asks_for_burst_table(cli, curve):
    status, _, stderr = cli("physics one.ecsv -o out")
    assert status != 0
    assert "--bursts" in stderr


def test_physics_command_writes_tables(cli, curve):
    bursts = Table({"name": ["200101A"], "z": [1.5], "gamma": [2.0], "Eiso (1e52 erg)": [3.0]})
    bursts.write("z.csv")
    status, stdout, _ = cli("physics one.ecsv --bursts z.csv --efficiency 0.25 -o out")
    assert status == 0
    assert "1 with a luminosity" in stdout
    table = Table.read("out/physics.ecsv")
    (row,) = table
    assert table["magnetar_period"].unit == u.ms
    assert table["magnetar_field_lo95"].unit == u.G
    assert row["magnetar_period"] == pytest.approx(1.5, rel=0.1)
    assert row["log_eiso"] == pytest.approx(np.log10(3e52))
    assert len(Table.read("out/luminosities/GRB200101A.ecsv")) == len(curve)
    assert set(Table.read("out/closure.ecsv")["segment"]) >= {"plateau", "decay"}
