import pytest
from astropy import units as u

import grbplateau as gp
from grbplateau.simulation import Afterglow, Cadence, simulate_swift_cadence

AFTERGLOW = Afterglow(log_ta=3.8, log_fa=-11, alpha=1.2)


def test_swift_cadence_has_orbital_gaps():
    cadence = simulate_swift_cadence(AFTERGLOW, 1, log_t_first=2)
    gaps = cadence.time_lo[1:] - cadence.time_hi[:-1]
    assert 3000 < gaps[cadence.time[1:] < 2e4].max() < 4400


def test_swift_cadence_without_gaps_is_contiguous():
    cadence = simulate_swift_cadence(AFTERGLOW, 1, log_t_first=2, gaps=False)
    assert len(cadence.time) > 100
    assert cadence.time_lo[1:] == pytest.approx(cadence.time_hi[:-1])


def test_swift_cadence_rejects_invalid_rng():
    with pytest.raises(gp.InputError, match="rng must be an integer"):
        simulate_swift_cadence(AFTERGLOW, "one", log_t_first=2)


def test_cadence_converts_quantities_and_lists():
    cadence = Cadence([1, 2] * u.ks, [900, 1900], [1100, 2100], [0.1, 0.1])
    assert cadence.time.tolist() == [1000, 2000]


def test_cadence_rejects_unequal_lengths():
    with pytest.raises(gp.InputError, match="log_flux_err must have 2 values"):
        Cadence([1, 2], [1, 2], [1, 2], [0.1])
