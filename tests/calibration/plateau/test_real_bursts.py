"""Fits of Swift light curves, against published results."""

import numpy as np
import pytest

import grbplateau as gp
from grbplateau.core.burst_names import get_burst_key
from grbplateau.io.datasets.curve_sets import (
    load_published_plateaus,
    load_swift_545,
    load_swift_archive,
)
from grbplateau.io.datasets.xrt_catalog import load_flare_intervals, load_power_law_fits
from grbplateau.simulation import simulate_drops
from grbplateau.simulation.truth import find_unambiguous_plateau


@pytest.fixture(scope="module")
def archive(mirror):
    return {get_burst_key(curve.name): curve for curve in load_swift_archive()}


@pytest.fixture(scope="module")
def ukssdc_comparisons(archive):
    """Our fit, the UKSSDC's fit and the detection times of well-sampled bursts of 2016 and 2017."""
    reference_fits = load_power_law_fits()
    comparisons = []
    for key, curve in archive.items():
        log_t = curve.log_time[curve.detected]
        if key.startswith(("16", "17")) and key in reference_fits and len(log_t) >= 30:
            comparisons.append((gp.fit_plateau(curve).without_draws(), reference_fits[key], log_t))
    return comparisons


def test_grb_130427a_has_no_plateau(archive):
    assert gp.fit_plateau(archive["130427A"]).status == "no_plateau"


@pytest.mark.parametrize(
    ("name", "t90", "log_tb", "ending"),
    [
        ("070110A", None, 4.3, "drop"),
        ("090515A", 0.036, 2.25, "drop"),
        ("060607A", None, 4.1, "drop"),
        ("181020A", None, 4.1, "decay"),
        ("100418A", None, 4.85, "decay"),
        ("060729A", None, 4.75, "decay"),
        ("060614A", None, 4.6, "decay"),
    ],
)
def test_published_plateau_is_recovered(name, t90, log_tb, ending, archive):
    fit = gp.fit_plateau(archive[name], t90=t90)
    assert fit.status == "ok"
    assert fit.ending == ending
    assert fit.log_tb.value == pytest.approx(log_tb, abs=max(0.1, fit.log_tb.err))


@pytest.mark.parametrize("name", ["061121A", "161017A"])
def test_results_are_independent_of_seed(name, archive):
    fits = [gp.fit_plateau(archive[name], seed=seed) for seed in range(4)]
    (status,) = {fit.status for fit in fits}
    assert status != "failed"
    for quantity in ["alpha_decay"] if status == "no_plateau" else ["log_ta", "alpha_decay"]:
        values = [fit.estimates[quantity].value for fit in fits]
        errors = [fit.estimates[quantity].err for fit in fits]
        assert np.ptp(values) <= np.mean(errors)


def test_plateaus_agree_with_ukssdc(ukssdc_comparisons):
    is_detected = []
    residuals = []
    for fit, reference, log_t in ukssdc_comparisons:
        if plateau := find_unambiguous_plateau(
            reference.log_t_breaks, reference.decay_indices, log_t
        ):
            is_detected.append("log_tb" in fit.estimates)
            if is_detected[-1]:
                residuals.append(np.subtract((fit.log_tb.value, fit.alpha_plateau.value), plateau))
    assert len(is_detected) > 15
    assert np.mean(is_detected) > 0.85
    assert np.median(np.abs(residuals), axis=0).max() < 0.13


def test_false_positive_rate_on_ukssdc_curves_without_plateau(ukssdc_comparisons):
    is_false_positive = [
        fit.status == "ok"
        for fit, reference, log_t in ukssdc_comparisons
        if reference.decay_indices.min() > 0.9 and np.ptp(log_t) >= 2
    ]
    assert len(is_false_positive) > 15
    assert np.mean(is_false_positive) < 0.25


def test_flares_agree_with_ukssdc(ukssdc_comparisons):
    intervals_by_key = load_flare_intervals()
    is_confirmed = []
    for fit, _, _ in ukssdc_comparisons:
        for t_peak in fit.flares["t_peak"][fit.flares["probability"] > 0.9]:
            intervals = intervals_by_key[get_burst_key(fit.name)]
            is_confirmed.append(any(start <= t_peak <= stop for start, stop in intervals))
    assert len(is_confirmed) > 15
    assert np.mean(is_confirmed) > 0.75


def test_simulated_drops_are_classified_as_drops(archive):
    fits = [gp.fit_plateau(burst.curve) for burst in simulate_drops(10, list(archive.values()))]
    assert sum(fit.ending == "drop" for fit in fits) >= 7


def test_least_squares_reproduces_published_table(mirror):
    log_ta = [
        gp.fit_plateau(curve, method="least-squares").log_ta.value for curve in load_swift_545()
    ]
    assert np.mean(np.abs(log_ta - load_published_plateaus()["log_ta"].value) < 0.01) >= 0.78
