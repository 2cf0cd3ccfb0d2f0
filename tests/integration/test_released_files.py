"""Result files of format version 1, which release 0.4.0 wrote from simulated bursts."""

from pathlib import Path

import numpy as np
from astropy.table import Table

import grbplateau as gp

RELEASED_DIRECTORY = Path(__file__).with_name("format_1")


def test_released_plateau_table_opens_unchanged():
    path = RELEASED_DIRECTORY / "plateaus.ecsv"
    stored = Table.read(path)
    catalog = gp.read_catalog(path)
    assert np.isfinite(catalog.log_ta).sum() == 5
    for column in ("name", "status", "log_ta", "log_ta_err", "log_fa", "log_fa_err", "platinum"):
        np.testing.assert_array_equal(catalog[column], stored[column])
    assert set(catalog.regime) == {"xray"}


def test_released_filled_curve_opens_unchanged():
    path = RELEASED_DIRECTORY / "filled.ecsv"
    stored = Table.read(path)
    curve = gp.read_lightcurve(path)
    table = curve.to_table()
    assert table.colnames == stored.colnames
    for column in set(stored.colnames) - {"instrument"}:
        np.testing.assert_array_equal(table[column], stored[column])
    assert (curve.name, curve.flux_kind) == ("SIM00004", "unabsorbed")
