"""`derive_physics` on simulated afterglows, against astropy, afterglowpy and first principles."""

import pickle
from dataclasses import replace

import afterglowpy
import numpy as np
import pytest
from astropy import constants
from astropy import units as u
from astropy.cosmology import Planck18

import grbplateau as gp
from grbplateau.core.bandpass import parse_bandpass
from grbplateau.core.fit_status import FitStatus
from grbplateau.core.spectra import Spectrum
from grbplateau.distances import resolve_distances
from grbplateau.distances.geometry import log_area
from grbplateau.io.datasets.citations import XRT_AVERAGE
from grbplateau.physics import Assumptions
from grbplateau.physics.notes import PhysicsNote
from grbplateau.relations.declarations import LOG_LA

TIME = np.geomspace(100, 1e6, 90)
REDSHIFT = 1.5
AREA_CM2 = 4 * np.pi * Planck18.luminosity_distance(REDSHIFT).to_value("cm") ** 2
ERROR_DEX = 0.06


def fit_noisy_flux(true_flux):
    flux = true_flux * 10 ** (ERROR_DEX * np.random.default_rng(0).normal(size=len(TIME)))
    flux_err = flux * ERROR_DEX * np.log(10)
    return gp.fit_plateau(gp.LightCurve("GRB200101A", TIME, flux, flux_err, flux_kind="unabsorbed"))


def make_burst(**columns):
    defaults = {"redshift": REDSHIFT, "photon_index": 2.0, "photon_index_err": 0.05}
    return gp.Catalog(name=["200101A"], **(defaults | columns))


def compute_dipole_flux(period_ms, field_gauss):
    """Compute the flux of a rotating dipole of 1e45 g cm2 and 10 km, from first principles."""
    spin = 2e3 * np.pi / period_ms
    power = field_gauss**2 * 1e36 * spin**4 / (6 * constants.c.cgs.value**3)
    spin_down_seconds = 1e45 * spin**2 / 2 / power
    return power / AREA_CM2 / (1 + TIME / (1 + REDSHIFT) / spin_down_seconds) ** 2


def format_row(physics):
    """Format the row at full precision, in a form in which NaN equals NaN."""
    return repr(physics.to_row())


@pytest.fixture(scope="module")
def dipole_fit():
    return fit_noisy_flux(compute_dipole_flux(3.0, 1.5e15))


@pytest.fixture(scope="module")
def drop_physics():
    magnetar_flux = compute_dipole_flux(3.0, 3e14) * np.minimum(1, (TIME / 1e4) ** -7)
    fit = fit_noisy_flux(magnetar_flux + 3e-14 * (TIME / 1e4) ** -1)
    return gp.derive_physics(fit, make_burst(fluence=1e-6))


@pytest.fixture(scope="module")
def observed_fit(make_curve):
    """The fit of a W07 curve of absorbed flux."""
    return gp.fit_plateau(make_curve(error=0.02).replace(flux_kind="observed"))


def test_magnetar_parameters_are_recovered(dipole_fit):
    physics = gp.derive_physics(dipole_fit, make_burst())
    assert physics.dipole_fits
    assert physics.magnetar_period.value == pytest.approx(3.0, rel=0.08)
    assert physics.magnetar_field.value == pytest.approx(1.5e15, rel=0.15)


def test_luminosity_and_energy_match_astropy(observed_fit):
    burst = make_burst(photon_index=2.43, photon_index_err=0.2, absorption_factor=1.5)
    physics = gp.derive_physics(observed_fit, burst)
    dilation = 1 + REDSHIFT
    scale = 1.5 * AREA_CM2 * dilation**0.43
    fluence = 1e-11 * 10**3.7 * np.expm1(1.3 * (1 - 10**-1.5)) / 1.3
    log_fa = observed_fit.log_fa
    assert physics.log_la.value == pytest.approx(log_fa.value + np.log10(scale), abs=1e-4)
    assert physics.log_la.err == pytest.approx(np.hypot(log_fa.err, 0.2 * np.log10(dilation)))
    assert physics.log_t_rest.value == pytest.approx(observed_fit.log_ta.value - np.log10(dilation))
    assert physics.log_energy.value == pytest.approx(np.log10(fluence * scale / dilation), abs=0.04)
    curve = observed_fit.curve
    np.testing.assert_allclose(physics.luminosity["luminosity"], curve.flux * scale, rtol=0.005)
    np.testing.assert_allclose(physics.luminosity["time_rest"], curve.time / dilation)


def test_dipole_law_is_rejected_for_w07_curve(observed_fit):
    physics = gp.derive_physics(observed_fit, make_burst(absorption_factor=1.5))
    assert physics.dipole_misfit.lo95 > 0.03
    assert not physics.dipole_fits
    assert PhysicsNote.POOR_DIPOLE in physics.flags


def test_luminosity_equals_that_of_relations(observed_fit):
    burst = make_burst(photon_index=2.43, absorption_factor=1.5, absorption_factor_err=0.1)
    physics = gp.derive_physics(observed_fit, burst)
    measurement = LOG_LA.measure(gp.read_catalog([observed_fit], bursts=burst))
    modulus = resolve_distances("Planck18").distance_modulus(REDSHIFT)
    expected_log_la = measurement.observed + measurement.to_rest + log_area(modulus)
    assert physics.log_la.value == pytest.approx(expected_log_la.item(), abs=1e-12)
    assert physics.log_la.err == pytest.approx(measurement.error.item(), abs=1e-12)


def test_luminosity_error_includes_distance_error(dipole_fit):
    fixed_distances = resolve_distances("Planck18")
    offsets_mag = np.array([-0.5, 0.5])[:, None]
    uncertain_distances = replace(fixed_distances, curves=fixed_distances.curves + offsets_mag)
    fixed = gp.derive_physics(dipole_fit, make_burst()).log_la
    uncertain = gp.derive_physics(dipole_fit, make_burst(), distances=uncertain_distances).log_la
    assert uncertain.value == pytest.approx(fixed.value)
    assert uncertain.err == pytest.approx(np.hypot(fixed.err, 0.4 * 0.5))


def test_absorbed_flux_is_withheld_with_remedies(observed_fit):
    physics = gp.derive_physics(observed_fit, redshift=REDSHIFT, photon_index=2.0)
    assert np.isnan(physics.log_la.value)
    assert physics.luminosity is None
    for remedy in ("absorption_factor", "swift burst table", "`absorbed`"):
        assert remedy in physics.to_row()["notes"]


@pytest.mark.parametrize("absorption_factor", [np.nan, 1.5])
def test_absorbed_option_leaves_flux_uncorrected(absorption_factor, observed_fit):
    burst = make_burst(absorption_factor=absorption_factor)
    physics = gp.derive_physics(observed_fit, burst, absorbed=True)
    expected_log_la = observed_fit.log_fa.value + np.log10(AREA_CM2)
    assert physics.log_la.value == pytest.approx(expected_log_la, abs=1e-4)
    assert PhysicsNote.ABSORBED_FLUX in physics.flags
    assert PhysicsNote.ASSUMED_UNABSORBED not in physics.flags


def test_absorbed_option_does_not_affect_unabsorbed_flux(dipole_fit):
    physics = gp.derive_physics(dipole_fit, make_burst(), absorbed=True)
    assert format_row(physics) == format_row(gp.derive_physics(dipole_fit, make_burst()))


def test_assumptions_scale_magnetar_parameters(dipole_fit):
    assumptions = Assumptions(efficiency=0.02, beaming=60, inertia=2, radius=12)
    default_row = gp.derive_physics(dipole_fit, make_burst()).to_row()
    row = gp.derive_physics(dipole_fit, make_burst(), assumptions=assumptions).to_row()
    assert row["magnetar_period"] / default_row["magnetar_period"] == pytest.approx(0.08**0.5)
    assert row["magnetar_field"] / default_row["magnetar_field"] == pytest.approx(0.4 / 1.2**3)
    assert default_row["below_breakup"] is False
    assert row["below_breakup"] is True
    assert row["efficiency"] == 0.02


def test_drop_gives_upper_limits_on_magnetar(drop_physics):
    assert drop_physics.limits == {"magnetar_period": "upper", "magnetar_field": "upper"}
    assert drop_physics.magnetar_period.lo95 > 3.0
    assert drop_physics.magnetar_field.lo95 > 3e14
    assert np.isnan(drop_physics.jet_angle.value)


def test_drop_displays_lb_and_withholds_la(drop_physics):
    assert f"log_lb = {drop_physics.log_lb.value:.2f}" in repr(drop_physics)
    assert "log_la" not in repr(drop_physics)
    assert f">{drop_physics.log_lb.value:.5g}<" in drop_physics._repr_html_()
    assert f">{drop_physics.log_la.value:.5g}<" not in drop_physics._repr_html_()


def test_table_of_drop_keeps_la(drop_physics):
    (row,) = drop_physics.to_table()
    assert row["log_la"] == drop_physics.log_la.value
    assert row["ending"] == "drop"
    assert row["regime"] == "xray"


def test_physics_survives_pickling(drop_physics):
    restored = pickle.loads(pickle.dumps(drop_physics))
    assert format_row(restored) == format_row(drop_physics)
    assert repr(restored.to_closure_rows()) == repr(drop_physics.to_closure_rows())


def test_surviving_rejects_unknown_segment(drop_physics):
    with pytest.raises(gp.InputError, match="segment must be one of steep, plateau"):
        drop_physics.surviving("normal")


def test_closure_relations_need_no_redshift(dipole_fit):
    physics = gp.derive_physics(dipole_fit, make_burst(redshift=np.nan, photon_index_err=0))
    assert {"plateau", "decay"} <= set(physics.closure["segment"])
    assert physics.closure["photon_index_err"][0] == pytest.approx(0.1 / 12**0.5)
    assert np.isnan(physics.log_la.value)
    assert "no luminosity: the redshift is missing" in physics.notes


@pytest.mark.parametrize(
    ("fit_changes", "columns", "note"),
    [
        ({}, {"redshift": 22}, "the redshift 22 is outside the range of Planck18"),
        ({}, {"photon_index": np.nan}, "the photon index is missing"),
        ({"flux_unit": "count/s"}, {}, "the flux unit is count/s, not erg/cm2/s"),
    ],
)
def test_missing_luminosity_has_note(fit_changes, columns, note, dipole_fit):
    physics = gp.derive_physics(replace(dipole_fit, **fit_changes), make_burst(**columns))
    assert physics.luminosity is None
    assert f"no luminosity: {note}" in physics.notes


def test_jet_note_names_missing_photon_index(dipole_fit):
    physics = gp.derive_physics(dipole_fit, make_burst(photon_index=np.nan, eiso=1e52))
    assert PhysicsNote.NO_DECAY_PHOTON_INDEX in physics.flags
    assert PhysicsNote.NO_SPHERICAL_DECAY not in physics.flags


def test_curve_of_two_bins_gives_lower_limit_on_jet_angle():
    time = np.array([1000, 1001, 1002, 1003, 1e5])
    flux = 1e-8 / time
    fit = gp.fit_plateau(gp.LightCurve("GRB200101A", time, flux, 0.1 * flux))
    assert len(fit.posterior.log_t_detections) == 2
    physics = gp.derive_physics(fit, make_burst(eiso=1e52))
    assert physics.limits["jet_angle"] == "lower"
    assert physics.jet_angle.value > 0


@pytest.mark.parametrize("bursts", [None, make_burst(eiso=1e52)])
@pytest.mark.parametrize(
    ("band", "note"), [("R", "regime is optical"), ("5 GHz", "regime is other"), ("", "`band`")]
)
def test_fit_outside_xray_regime_gets_no_physics(band, note, bursts, dipole_fit):
    physics = gp.derive_physics(replace(dipole_fit, bandpass=parse_bandpass(band)), bursts)
    assert physics.estimates == {}
    assert len(physics.closure) == 0
    assert physics.luminosity is None
    assert note in physics.notes[0]


def test_unusable_fit_passes_on_its_reason(dipole_fit):
    poor_fit = replace(dipole_fit, status=FitStatus.POOR_FIT, reason="a {reason}")
    physics = gp.derive_physics(poor_fit, make_burst())
    assert physics.estimates == {}
    assert physics.notes == ("a {reason}",)


@pytest.mark.parametrize(
    ("arguments", "columns"),
    [
        ({"eiso": 1e45 * u.J}, {"eiso": 1e52}),
        ({"fluence": 1e-6}, {"fluence": 1e-6}),
        ({"fluence": 1e-9 * u.J / u.m**2}, {"fluence": 1e-6}),
    ],
)
@pytest.mark.parametrize(
    "bursts", [None, make_burst(redshift=3, absorption_factor=2, eiso=1e54, eiso_err=1e53)]
)
def test_direct_values_override_table(arguments, columns, bursts, observed_fit):
    values = {"redshift": 1, "photon_index": 2.2, "photon_index_err": 0.1, "absorption_factor": 1.3}
    physics = gp.derive_physics(observed_fit, bursts, **values, **arguments)
    expected = gp.derive_physics(observed_fit, make_burst(**values, **columns))
    for name in ("log_la", "log_eiso", "magnetar_period", "jet_angle"):
        assert physics.estimates[name] == pytest.approx(expected.estimates[name], rel=1e-12)


def test_direct_photon_index_overrides_segment_spectra(dipole_fit):
    spectrum = Spectrum(photon_index=1.6, photon_index_err=0.05, absorption_factor=1.2)
    burst = make_burst(photon_index_source=XRT_AVERAGE, spectra={"200101A": (spectrum,)})
    tabulated = gp.derive_physics(dipole_fit, burst, redshift=1)
    overridden = gp.derive_physics(dipole_fit, burst, photon_index=2.3)
    assert tabulated.segments["plateau"].photon_index.value == 1.6
    assert overridden.segments["plateau"].photon_index.value == 2.3
    assert overridden.redshift == REDSHIFT


@pytest.mark.parametrize("seed", [None, np.random.default_rng(0)])
def test_luminosity_is_independent_of_seed(seed, dipole_fit):
    expected = gp.derive_physics(dipole_fit, make_burst()).estimates["log_la"]
    assert gp.derive_physics(dipole_fit, make_burst(), seed=seed).log_la == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "needs at least a photon index"),
        ({"redshift": -1}, "redshift must be between"),
        ({"redshift": "1.5"}, "redshift must be numeric"),
        ({"photon_index": [2, 2]}, "photon_index must be a single value"),
        ({"photon_index": 2, "photon_index_err": -0.1}, "photon_index_err must be between"),
        ({"eiso": 1 * u.s}, "eiso must be numeric"),
        ({"absorbed": "no"}, "`absorbed` must be True or False"),
        ({"assumptions": {"efficiency": 0.1}}, "assumptions must be a"),
        ({"seed": "a"}, "`seed` must be an integer"),
    ],
)
def test_derive_physics_rejects_invalid_argument(arguments, message, dipole_fit):
    with pytest.raises(gp.InputError, match=message):
        gp.derive_physics(dipole_fit, **arguments)


def test_derive_physics_rejects_light_curve(dipole_fit):
    with pytest.raises(gp.InputError, match="fit must be a PlateauFit"):
        gp.derive_physics(dipole_fit.curve, make_burst())


def test_derive_physics_rejects_least_squares_fit(dipole_fit):
    with pytest.raises(gp.InputError, match="needs a posterior fit"):
        gp.derive_physics(gp.fit_plateau(dipole_fit.curve, method="least-squares"), make_burst())


def test_derive_physics_rejects_fit_without_draws(dipole_fit):
    with pytest.raises(gp.InputError, match=r"needs the fit's draws.*load_fit"):
        gp.derive_physics(dipole_fit.without_draws(), make_burst())


def derive_fireball_physics(spectral_regime, jet_angle_radians, has_injection=False):
    """Fit an afterglowpy fireball with p = 2.4, below (mid) or above (high) its cooling frequency."""
    is_mid = spectral_regime == "mid"
    density = 0.01 if is_mid else 1
    model = {
        "jetType": afterglowpy.jet.TopHat, "specType": 0, "thetaObs": 0.0, "E0": 1e53,
        "thetaCore": jet_angle_radians, "n0": density, "p": 2.4, "epsilon_e": 0.003,
        "epsilon_B": 1e-6 if is_mid else 0.1, "xi_N": 1.0, "d_L": 2e28, "z": REDSHIFT,
        "spread": False,
    }  # fmt: skip
    frequencies_hz = np.full(len(TIME), 2.4e17)
    flux = afterglowpy.fluxDensity(TIME, frequencies_hz, **model)
    if has_injection:  # At constant power, to 20,000 s. afterglowpy ignores q and the stop time.
        injection_model = model | {"E0": 1e48, "L0": 1e50, "ts": 1e8}
        early_flux = afterglowpy.fluxDensity(TIME, frequencies_hz, **injection_model)
        flux = np.minimum(early_flux / early_flux[51], flux / flux[51])
    burst = make_burst(photon_index=1.7 if is_mid else 2.2, eiso=2e52)
    fit = fit_noisy_flux(1e-11 * flux / flux[45])
    return gp.derive_physics(fit, burst, assumptions=Assumptions(density=density))


@pytest.mark.parametrize(
    ("spectral_regime", "true_cases"),
    [("mid", ["ISM, mid"]), ("high", ["ISM, high", "wind, high"])],
)
def test_spherical_fireball_gives_its_case_and_lower_limit_on_angle(spectral_regime, true_cases):
    physics = derive_fireball_physics(spectral_regime, 1.0)
    assert physics.surviving("decay")[0] in true_cases
    assert "wind, mid" not in physics.surviving("decay")
    assert physics.limits == {"jet_angle": "lower"}
    assert 5 < physics.jet_angle.value < np.degrees(1.0)
    assert not physics.is_jet_ambiguous


@pytest.mark.parametrize("spectral_regime", ["mid", "high"])
def test_narrow_jet_gives_its_angle(spectral_regime):
    physics = derive_fireball_physics(spectral_regime, 0.04)
    assert physics.limits == {}
    assert physics.jet_angle.value == pytest.approx(np.degrees(0.04), rel=0.25)


@pytest.mark.parametrize("spectral_regime", ["mid", "high"])
def test_constant_injection_gives_q_of_zero(spectral_regime):
    closure = derive_fireball_physics(spectral_regime, 1.0, has_injection=True).closure
    is_true_case = closure["case"] == f"ISM, {spectral_regime}"
    (row,) = closure[is_true_case & (closure["segment"] == "plateau")]
    assert row["survives"]
    assert row["q"] == pytest.approx(0, abs=0.1)


def test_late_decay_that_also_fits_spherical_case_is_flagged():
    fit = fit_noisy_flux(1e-11 * np.minimum((TIME / 2e4) ** -0.95, (TIME / 2e4) ** -1.6))
    physics = gp.derive_physics(fit, make_burst(photon_index=1.75, eiso=1e52))
    assert physics.is_jet_ambiguous
    assert np.isfinite(physics.jet_angle.value)
