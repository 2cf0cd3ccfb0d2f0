"""Posterior fits of simulated light curves, against their true parameters."""

import numpy as np
import pytest
from scipy import integrate

import grbplateau as gp
from grbplateau.plateau import convergence, find_platinum_failures
from grbplateau.plateau.shapes import SHAPES, W07
from grbplateau.simulation import Afterglow, Cadence, Flare, observe_afterglow


def is_consistent(estimate, true_value):
    return abs(estimate.value - true_value) < 3.5 * estimate.err


@pytest.mark.parametrize(
    ("name", "true_value"),
    [
        ("alpha_steep", 3.5),
        ("alpha_plateau", 0.4),
        ("log_tb", 4),
        ("log_fb", -17.35),
        ("alpha_decay", 1.2),
        ("log_t_break", 5.1),
        ("alpha_late", 2.1),
    ],
)
def test_fit_recovers_canonical_parameters(name, true_value, canonical_fit):
    estimate = getattr(canonical_fit, name)
    assert is_consistent(estimate, true_value)
    assert estimate.err < 0.25


def test_fit_classifies_canonical_afterglow(canonical_fit):
    assert canonical_fit.status == "ok"
    assert canonical_fit.ending == "decay"
    assert canonical_fit.morphology.morphology == "flares+break"


def test_fit_measures_plateau_extent(canonical_fit):
    assert canonical_fit.morphology.log_t_start == pytest.approx(2.5, abs=0.1)
    assert canonical_fit.morphology.inclination == pytest.approx(np.degrees(np.arctan(0.4)), abs=4)


def test_reduced_chi2_of_correct_model_is_near_one(canonical_fit):
    assert canonical_fit.goodness.chi2 / canonical_fit.goodness.dof == pytest.approx(1, abs=0.3)


def test_estimates_are_medians_of_draws(canonical_fit):
    assert np.median(canonical_fit.draws["log_tb"]) == pytest.approx(canonical_fit.log_tb.value)


def test_segment_table_matches_true_power_laws(canonical_model, canonical_fit):
    segments = canonical_fit.segments
    assert segments["role"].tolist() == ["steep", "plateau", "decay", "late"]
    assert segments["alpha"].tolist() == pytest.approx(canonical_model.indices, abs=0.2)
    assert segments["log_t_break"][:-1].tolist() == pytest.approx([2.5, 4, 5.1], abs=0.15)
    assert np.isnan(segments["log_t_break"][-1])


def test_break_probabilities_peak_at_true_count(canonical_fit):
    assert np.argmax(canonical_fit.break_probabilities) == 3
    assert sum(canonical_fit.break_probabilities) == pytest.approx(1)


def test_flare_table_matches_true_flare(canonical_model, canonical_fit):
    time = np.geomspace(500, 8000, 4000)
    log_t = np.log10(time)
    flare_flux = canonical_model.compute_flux(log_t) - 10 ** canonical_model.log_continuum(log_t)
    true_values = {
        "t_peak": time[flare_flux.argmax()],
        "width": np.ptp(time[flare_flux > flare_flux.max() / 2]),
        "peak_flux": flare_flux.max(),
        "fluence": integrate.trapezoid(flare_flux, time),
    }
    (flare,) = canonical_fit.flares[canonical_fit.flares["probability"] > 0.9]
    for name, true_value in true_values.items():
        assert flare[name] == pytest.approx(true_value, rel=0.25, abs=0), name
    assert canonical_fit.n_flares == 1


def test_flare_on_steep_decay_peaks_at_maximum_of_its_flux(make_power_law, observe):
    flare = Flare(log_t=2.4, width=0.05, contrast=10, profile="log-normal")
    model = make_power_law([3, 4.5], [4, 0.4, 1.2], flares=(flare,))
    flares = gp.fit_plateau(observe(model, error=0.03)).flares
    assert flares["t_peak"][flares["fluence"].argmax()] == pytest.approx(10**2.4, rel=0.04)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("log_t_breaks", "indices", "decay_index"),
    [([], [1.2], 1.2), ([2.6, 4.5], [3, 1.05, 1.9], 1.05)],
)
def test_fit_without_plateau_measures_decay(
    log_t_breaks, indices, decay_index, seed, make_power_law, observe
):
    fit = gp.fit_plateau(observe(make_power_law(log_t_breaks, indices, scatter=0.04), seed))
    assert fit.status == "no_plateau"
    assert fit.ending == ""
    assert np.isnan(fit.log_ta.value)
    assert is_consistent(fit.alpha_decay, decay_index)
    assert len(fit.segments) == len(indices)


@pytest.mark.parametrize("seed", range(3))
def test_fit_measures_break_of_drop(seed, make_power_law, observe):
    fit = gp.fit_plateau(observe(make_power_law([2.5, 4.3, 4.5], [3, 0.1, 8, 1]), seed))
    assert fit.status == "ok"
    assert fit.ending == "drop"
    assert is_consistent(fit.log_tb, 4.3)
    assert fit.log_tb.err < 0.04
    assert "ends in a drop" in find_platinum_failures(fit.morphology)


def test_drop_at_end_of_data_has_ta_at_break(make_power_law, observe):
    fit = gp.fit_plateau(observe(make_power_law([4.3], [0.1, 8])), end=2.7e4)
    assert fit.ending == "drop"
    assert is_consistent(fit.log_ta, 4.3)
    assert fit.log_ta.err > 0.005


@pytest.mark.parametrize(("t90", "status"), [(None, "no_plateau"), (100, "no_plateau"), (1, "ok")])
def test_t90_separates_early_plateau_from_prompt_emission(t90, status, early_drop_curve):
    assert gp.fit_plateau(early_drop_curve, t90=t90).status == status


@pytest.mark.parametrize("scatter", [0.2, 0.3])
def test_large_excess_scatter_gives_poor_fit(scatter, make_power_law, observe):
    fit = gp.fit_plateau(observe(make_power_law([4.0], [0.1, 1.5], scatter=scatter)))
    assert fit.status == "poor_fit"
    assert is_consistent(fit.log_tb, 4)
    assert fit.goodness.scatter == pytest.approx(scatter, rel=0.2)


def test_fit_is_robust_to_one_outlier(make_curve):
    curve = make_curve()
    factor = np.where(np.arange(50) == 35, 0.02, 1)
    fit = gp.fit_plateau(curve.replace(flux=curve.flux * factor, flux_err=curve.flux_err * factor))
    assert fit.status == "ok"
    assert fit.alpha.value == pytest.approx(gp.fit_plateau(curve).alpha.value, abs=0.02)


def test_unconverged_fit_fails(make_curve, monkeypatch):
    monkeypatch.setattr(convergence, "_INITIAL_SWEEP_COUNT", 12)
    monkeypatch.setattr(convergence, "_MAX_SWEEP_COUNT", 12)
    fit = gp.fit_plateau(make_curve())
    assert fit.status == "failed"
    assert "did not converge" in fit.reason
    assert np.isnan(fit.log_ta.value)


def test_upper_limit_is_censored_measurement(make_curve):
    curve = make_curve(error=0.15).select(np.arange(32))

    def compute_log_model_over_limit(limit_over_truth):
        limit = limit_over_truth * 10 ** W07.log_flux(5.3, 3.7, -11, 1.3)
        with_limit = gp.LightCurve(
            "a", [*curve.time, 2e5], [*curve.flux, limit], [*curve.flux_err, 0]
        )
        return np.median(gp.fit_plateau(with_limit).posterior.log_flux(5.3)) - np.log10(limit)

    assert compute_log_model_over_limit(1e3) == pytest.approx(-3, abs=0.3)
    assert compute_log_model_over_limit(0.2) < 0.1


@pytest.mark.parametrize("name", SHAPES)
def test_restricted_shape_recovers_its_parameters(name):
    shape = SHAPES[name]
    log_t = np.linspace(1.9, 5.3, 120)
    true_values = [3.9, -11, 1.4, 150 if name == "w07-rise" else 0.3][: len(shape.parameters)]
    noise = np.random.default_rng(0).normal(0, 0.04, 120)
    flux = 10 ** (shape.log_flux(log_t, *true_values) + noise)
    fit = gp.fit_plateau(gp.LightCurve("a", 10**log_t, flux, 0.092 * flux), shape=name)
    for parameter, true_value in zip(shape.parameters, true_values, strict=True):
        assert is_consistent(fit.estimates[parameter], true_value), parameter
    assert fit.log_ta.err < 0.06
    assert (fit.alpha_plateau.hi95 == 0) == name.startswith("w07")


def test_restricted_shape_keeps_steep_decay_and_flares(observe):
    flare = Flare(log_t=3.2, width=0.06, contrast=5, profile="norris")
    model = Afterglow(log_ta=4, log_fa=-11, alpha=1.2, log_t_start=2.5, flares=(flare,))
    fit = gp.fit_plateau(observe(model), shape="w07")
    for name, true_value in {"log_ta": 4, "log_fa": -11, "alpha": 1.2, "alpha_steep": 3}.items():
        assert is_consistent(fit.estimates[name], true_value), name
    assert fit.n_flares == 1


@pytest.mark.parametrize(
    "time", [1e6 + np.arange(6), np.geomspace(1e-4, 1e10, 12), np.repeat([50, 60, 70, 80, 1e7], 30)]
)
def test_power_law_on_extreme_cadence_has_no_plateau(time):
    curve = gp.LightCurve("a", time, 1e-9 / time, 1e-10 / time)
    assert gp.fit_plateau(curve).status == "no_plateau"


@pytest.mark.parametrize("seed", range(6))
def test_power_law_has_no_late_break(seed, make_power_law, observe):
    fit = gp.fit_plateau(observe(make_power_law([], [1.2]), seed))
    assert is_consistent(fit.alpha_decay, 1.2)
    assert "log_t_break" not in fit.estimates


@pytest.mark.parametrize("seed", range(6))
def test_no_draw_has_late_break_after_last_detection(seed, make_power_law, observe):
    curve = observe(make_power_law([3.5], [0.2, 1.3]), seed).select(np.arange(0, 150, 5))
    with_limit = gp.LightCurve(
        "a", [*curve.time, 1e7], [*curve.flux, curve.flux[-1] / 3], [*curve.flux_err, 0]
    )
    fit = gp.fit_plateau(with_limit)
    assert fit.status == "ok"
    assert (fit.posterior["break_log_t"] > curve.log_time[-1]).any()
    assert not (fit.features["log_t_break"] > curve.log_time[-1]).any()


def test_duplicated_wide_bins_leave_no_residual(make_power_law):
    edges = np.r_[np.geomspace(100, 4e4, 15), 4e6]
    columns = [np.sqrt(edges[1:] * edges[:-1]), edges[:-1], edges[1:], np.full(15, 1e-9)]
    cadence = Cadence(*np.tile(columns, 2))
    model = make_power_law([3.5], [0.2, 1.3])
    curve = observe_afterglow("a", model, cadence, np.random.default_rng(0)).curve
    fit = gp.fit_plateau(curve.replace(flux_err=curve.flux / 10))
    assert fit.alpha_decay.value == pytest.approx(1.3, abs=0.06)
    assert fit.goodness.chi2 < 10
