"""A standard UKSSDC file of observed flux, with only a redshift and a photon index."""

from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table

import grbplateau as gp

NAME = "GRB 060729"


@pytest.fixture
def flux_file(cli, make_curve):
    curve = make_curve()
    zeros = np.zeros(len(curve))
    rows = np.c_[curve.time, zeros, zeros, curve.flux, curve.flux_err, -curve.flux_err]
    header = (
        f"! Swift/XRT lightcurve of trigger: 221755, name: {NAME}\n! Data covers 0.3-10 keV\n"
        "READ TERR 1 2\n! PC data\n!Time T_+ve T_-ve Flux Fluxpos Fluxneg"
    )
    np.savetxt("flux.qdp", rows, header=header, comments="")
    Path("z.csv").write_text(f"name,redshift,photon_index\n{NAME},0.54,2.03\n")
    return "flux.qdp"


@pytest.fixture
def fit(flux_file):
    return gp.fit_plateau(gp.read_lightcurve(flux_file))


@pytest.fixture
def swift_factor(mirror):
    return gp.read_catalog("swift")[NAME].absorption_factor[0]


def test_luminosity_uses_swift_absorption_factor(fit, swift_factor):
    corrected = gp.derive_physics(fit, redshift=0.54, photon_index=2.03)
    absorbed = gp.derive_physics(fit, redshift=0.54, photon_index=2.03, absorbed=True)
    assert swift_factor > 1.1
    assert corrected.log_la.value - absorbed.log_la.value == pytest.approx(np.log10(swift_factor))


def test_command_gives_same_luminosity_with_note(cli, fit, mirror):
    status, _, stderr = cli(
        "physics flux.qdp --bursts z.csv --population flux.qdp --no-plots -o out"
    )
    assert status == 0
    assert "absorption_factor is from the UKSSDC" in stderr
    assert Table.read("out/physics.ecsv")["log_la"][0] == pytest.approx(
        gp.derive_physics(fit, "z.csv").log_la.value
    )


@pytest.mark.parametrize("from_file", [False, True])
def test_joined_catalog_has_swift_absorption_factor(fit, swift_factor, from_file):
    fit.to_table().write("plateaus.ecsv")
    catalog = gp.read_catalog("plateaus.ecsv" if from_file else [fit], bursts="z.csv")
    assert catalog.absorption_factor.tolist() == [swift_factor]


def test_user_absorption_factor_is_kept(fit, mirror):
    bursts = {"name": [NAME], "redshift": [0.54], "absorption_factor": [3.0]}
    assert gp.read_catalog([fit], bursts=bursts).absorption_factor.tolist() == [3.0]


def test_factor_is_not_applied_to_another_band(flux_file, mirror):
    fit = gp.fit_plateau(gp.read_lightcurve(flux_file).replace(band="2-10 keV"))
    assert np.isnan(gp.derive_physics(fit, "z.csv").log_la.value)


def test_failed_download_gives_no_luminosity_and_names_remedy(fit, monkeypatch, caplog):
    monkeypatch.setenv("GRBPLATEAU_CACHE", "empty-cache")
    monkeypatch.setenv("GRBPLATEAU_MIRROR", "no-mirror")
    physics = gp.derive_physics(fit, "z.csv")
    assert np.isnan(physics.log_la.value)
    assert "absorption_factor" in " ".join(physics.notes)
    assert "no absorption_factor from swift" in caplog.text
