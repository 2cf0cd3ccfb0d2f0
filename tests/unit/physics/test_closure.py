"""The table of closure relations, against a derivation from the blast wave's scaling laws."""

import pickle

import numpy as np
import pytest

from grbplateau.physics.closure import evaluate_closure_cases, load_closure_cases

CASES = {case.name: case for case in load_closure_cases()}
# A quantity that scales as t^a E^b is the vector (a, b), so a product of quantities is a sum.
TIME = np.array([1.0, 0.0])
ENERGY = np.array([0.0, 1.0])


def derive_scalings(case_name, p):
    """Derive the spectral index, and the exponents of time and energy in the flux."""
    density_index = 2 if "wind" in case_name else 0
    # E ~ n R^3 Gamma^2 and R ~ Gamma^2 t, where n ~ R^-k. A spreading jet has a constant radius.
    radius = ENERGY / 3 if "spreading" in case_name else (ENERGY + TIME) / (4 - density_index)
    lorentz = (radius - TIME) / 2
    density = -density_index * radius
    field = lorentz + density / 2
    # For p < 2 the energy is in the fastest electrons, whose Lorentz factor scales as B^-1/2.
    min_electron_lorentz = lorentz if p > 2 else (lorentz - (p - 2) * field / 2) / (p - 1)
    injection_frequency = lorentz + field + 2 * min_electron_lorentz
    cooling_frequency = -lorentz - 3 * field - 2 * TIME
    peak_flux = density + 3 * radius + field + lorentz
    if "edge" in case_name:  # Only the fraction (Gamma theta)^2 of the visible disc emits.
        peak_flux = peak_flux + 2 * lorentz
    if "fast" in case_name:
        return 0.5, peak_flux + cooling_frequency / 2
    flux = peak_flux + (p - 1) / 2 * injection_frequency
    if "high" in case_name:
        return p / 2, flux + cooling_frequency / 2
    return (p - 1) / 2, flux


def evaluate_cases(alpha, beta, error=0.02, allow_injection=False):
    alpha_noise, beta_noise = error * np.random.default_rng(0).normal(size=(2, 4000))
    tests = evaluate_closure_cases(
        alpha + alpha_noise, beta + beta_noise, allow_injection=allow_injection
    )
    return {test.case_name: test for test in tests}


@pytest.mark.parametrize("p", [1.3, 1.8, 2.2, 3.1])
@pytest.mark.parametrize("name", [name for name in CASES if name != "prompt tail"])
def test_relation_follows_from_scaling_laws(name, p):
    case = CASES[name]
    beta, (time_exponent, energy_exponent) = derive_scalings(name, p)
    assert case.compute_alpha(np.array([beta])) == pytest.approx(-time_exponent)
    if case.geometry == "spherical":
        assert case.compute_injection_slope(np.array([beta])) == pytest.approx(energy_exponent)
    if "fast" not in name:
        assert 2 * beta + case.p_offset == pytest.approx(p)


def test_pull_combines_errors_of_alpha_beta_and_relation():
    test = evaluate_cases(1.5, 0.8, error=0.1)["ISM, mid"]
    assert test.pull == pytest.approx(0.3 / np.sqrt(0.1**2 + 0.15**2 + 0.03**2), rel=0.06)
    assert test.p.value == pytest.approx(2.6, abs=0.01)


@pytest.mark.parametrize("allow_injection", [True, False])
def test_injected_decay_survives_only_if_injection_is_allowed(allow_injection):
    q = 0.4
    beta = 0.9
    tests = evaluate_cases(q - 1 + (2 + q) * beta / 2, beta, allow_injection=allow_injection)
    assert tests["ISM, mid"].q.value == pytest.approx(q, abs=0.01)
    assert tests["ISM, mid"].survives is allow_injection
    assert tests["wind, mid"].pull < -2  # Its q would be negative.


def test_fast_cooling_requires_beta_of_one_half():
    assert evaluate_cases(0.25, 0.5)["ISM, fast"].survives
    assert abs(evaluate_cases(0.25, 0.9)["ISM, fast"].pull) > 2


def test_prompt_tail_has_alpha_of_two_plus_beta():
    assert evaluate_cases(3.2, 1.2)["prompt tail"].survives


def test_pickled_test_refers_to_its_case_by_name():
    content = pickle.dumps(evaluate_cases(1.2, 0.8)["ISM, mid"])
    assert b"numpy" not in content
    assert pickle.loads(content).case is CASES["ISM, mid"]
