"""The commands `predict` and `compare`."""

from pathlib import Path

import numpy as np
import pytest
from astropy import units as u
from astropy.table import Table

import grbplateau as gp


def test_predict_reports_failed_burst_and_continues(cli, make_curve):
    make_curve().to_table().write("a.ecsv")
    make_curve("GRB 200202A").select(np.arange(10)).to_table().write("early.ecsv")
    status, _, errors = cli(
        "predict a.ecsv early.ecsv --at 40000s,3d --threshold 1e-14 --plots . -o p.ecsv"
    )
    assert status == 1
    assert "200202A: 2.592e+05 s is outside" in errors
    table = Table.read("p.ecsv")
    assert table["time"].tolist() == [40_000, 259_200]
    expected_fluxes = gp.predict(make_curve(), table["time"]).flux
    assert table["flux"].tolist() == [flux.value for flux in expected_fluxes]
    assert table["flux_hi95"].unit == u.erg / u.cm**2 / u.s
    assert Path("GRB200101A_prediction.png").exists()


@pytest.mark.parametrize(
    ("time", "cause"), [("3 parsecs", "parsecs"), ("soon", "soon"), ("3Jy", "not a time")]
)
def test_predict_rejects_invalid_time(cli, make_curve, time, cause):
    make_curve().to_table().write("a.ecsv")
    status, _, errors = cli("predict a.ecsv --at", time)
    assert status == 2
    assert cause in errors


def test_compare_excludes_training_bursts_by_default(cli, make_curve):
    for name in ("GRB061121", "GRB200101A"):
        make_curve(name).to_table().write(f"{name}.ecsv")
    line = "compare GRB061121.ecsv GRB200101A.ecsv --models population,qss --simulations 0 --jobs 1"
    _, _, errors = cli(f"{line} -o held_out")
    assert "trained on 1 of the 2" in errors
    assert Table.read("held_out/compare.ecsv")["n_gaps"][0] == 2
    cli(f"{line} --include-trained -o all")
    assert Table.read("all/compare.ecsv")["n_gaps"][0] == 4
