import numpy as np
import pytest

import grbplateau as gp
from grbplateau.simulation import Afterglow, BrokenPowerLaw, Flare
from grbplateau.simulation.afterglow import FLARE_PROFILES


@pytest.mark.parametrize("profile", FLARE_PROFILES)
def test_flare_peaks_at_its_time_with_its_contrast(profile):
    flare = Flare(log_t=3.0, width=0.1, contrast=4, profile=profile)
    model = BrokenPowerLaw(log_t_breaks=[], indices=[0], flares=[flare])
    assert model.compute_flux(np.linspace(2, 4, 201)).argmax() == 100
    assert model.compute_flux([3.0]) == pytest.approx([5])


def test_broken_power_law_accepts_lists():
    model = BrokenPowerLaw(log_t_breaks=[3], indices=[0.5, 2], level=-8)
    assert model.log_continuum([2, 4]) == pytest.approx([-9, -11.5])


@pytest.mark.parametrize(
    ("construct", "message"),
    [
        (lambda: Flare(3, 0.1, 4, "square"), "profile must be one of"),
        (lambda: Flare(3, 0, 4, "norris"), "width must be positive"),
        (lambda: Afterglow(log_ta="4", log_fa=-11, alpha=1), "log_ta must be a number"),
        (lambda: Afterglow(log_ta=4, log_fa=-11, alpha=1, flares=2), "flares must be a list"),
        (lambda: Afterglow(log_ta=4, log_fa=-11, alpha=1, scatter=-1), "scatter must be at least"),
        (lambda: BrokenPowerLaw(log_t_breaks=[3], indices=[1]), "indices must have 2 values"),
    ],
)
def test_flux_model_rejects_invalid_argument(construct, message):
    with pytest.raises(gp.InputError, match=message):
        construct()
