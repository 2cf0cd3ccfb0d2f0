"""Recovery of simulated magnetars, and of the closure cases and jet angles of afterglowpy's curves.

Usage: python benchmarks/physics.py [--n N] [--seed S]
"""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, NamedTuple

import afterglowpy
import numpy as np
from astropy.cosmology import Planck18

import grbplateau as gp
from grbplateau.batch import Batch
from grbplateau.distances import Distances, resolve_distances
from grbplateau.physics import Assumptions, Physics
from grbplateau.physics.closure import load_closure_cases
from grbplateau.simulation import Cadence
from grbplateau.utils.random import create_rng
from grbplateau.utils.typing import Floats

type FireballKind = Literal["spherical", "injection", "jet"]

# The constants are not imported, so that the simulation is independent of the code that it tests.
HZ_PER_KEV = 2.418e17
SPEED_OF_LIGHT_CM_S = 2.998e10
MOMENT_OF_INERTIA_G_CM2 = 1e45
STAR_RADIUS_CM = 1e6

PHOTON_INDEX_ERROR = 0.08
EXCESS_SCATTER_DEX = 0.02
MIN_BIN_START_FRACTION = 0.02
SAMPLES_PER_BIN = 9

MIN_CADENCE_BIN_COUNT = 40
MAX_CADENCE_START_SECONDS = 300
MIN_CADENCE_END_SECONDS = 2e5

FIREBALL_REDSHIFT = 1.0
FIREBALL_FLUX_SCALE = 1e-9
"""Scales afterglowpy's flux densities into the range of X-ray fluxes in erg/cm2/s."""
PROMPT_EFFICIENCY = 0.2
SPECTRUM_TIME_SECONDS = 3e3
INJECTION_END_SECONDS = 2e4
TRUE_INJECTION_INDEX = 0.0
TESTED_SEGMENTS = {"spherical": "decay", "injection": "plateau", "jet": "late"}


class MagnetarTrial(NamedTuple):
    """The derived physics, and the true period (ms) and field (G) under their estimates' names."""

    physics: Physics
    truth: dict[str, float]


class FireballTrial(NamedTuple):
    """The derived physics, and the name of the closure case that the tested segment obeys."""

    physics: Physics
    true_case_name: str


def observe_flux(
    name: str, compute_flux: Callable[[Floats], Floats], cadence: Cadence, rng: np.random.Generator
) -> gp.LightCurve:
    """Average a function of time over each bin of `cadence`, and add log-normal noise."""
    bin_starts = np.maximum(cadence.time_lo, MIN_BIN_START_FRACTION * cadence.time)
    sample_times = np.linspace(bin_starts, cadence.time_hi, 2 * SAMPLES_PER_BIN + 1)[1::2]
    scatter_dex = np.hypot(cadence.log_flux_err, EXCESS_SCATTER_DEX)
    noise_dex = scatter_dex * rng.normal(size=len(cadence.time))
    flux = compute_flux(sample_times).mean(axis=0) * 10**noise_dex
    return gp.LightCurve(
        name,
        cadence.time,
        flux,
        flux * cadence.log_flux_err * np.log(10),
        flux_kind="unabsorbed",
        time_lo=cadence.time_lo,
        time_hi=cadence.time_hi,
    )


def measure_photon_index(true_index: float, rng: np.random.Generator) -> float:
    return true_index + PHOTON_INDEX_ERROR * rng.normal()


def run_magnetar_trial(
    cadence: Cadence, *, has_steep_decay: bool, distances: Distances, seed: int
) -> MagnetarTrial:
    """Simulate a dipole spin-down that ends within the cadence, and derive its physics."""
    rng = create_rng(seed, "magnetar", str(cadence.time[0]))
    redshift = rng.uniform(0.3, 4)
    photon_index = rng.uniform(1.7, 2.3)
    period_ms = 10 ** rng.uniform(0.1, 1.2)
    log_t_first, log_t_last = np.log10(cadence.time[[0, -1]])
    tau_rest_seconds = 10 ** rng.uniform(log_t_first + 1.3, log_t_last - 0.7) / (1 + redshift)
    steep_decay_end_seconds = 10 ** (log_t_first + rng.uniform(0.2, 0.7))
    steep_index = rng.uniform(2.5, 5)

    angular_frequency = 2e3 * np.pi / period_ms
    field_gauss = np.sqrt(
        3
        * SPEED_OF_LIGHT_CM_S**3
        * MOMENT_OF_INERTIA_G_CM2
        / (tau_rest_seconds * STAR_RADIUS_CM**6 * angular_frequency**2)
    )
    luminosity = MOMENT_OF_INERTIA_G_CM2 * angular_frequency**2 / (2 * tau_rest_seconds)
    area_cm2 = 4 * np.pi * Planck18.luminosity_distance(redshift).to_value("cm") ** 2
    plateau_flux = luminosity / area_cm2 / (1 + redshift) ** (photon_index - 2)

    def compute_flux(time: Floats) -> Floats:
        relative_flux = (1 + time / (1 + redshift) / tau_rest_seconds) ** -2
        if has_steep_decay:
            relative_flux += (time / steep_decay_end_seconds) ** -steep_index
        return plateau_flux * relative_flux

    curve = observe_flux("dipole", compute_flux, cadence, rng)
    physics = gp.derive_physics(
        gp.fit_plateau(curve),
        redshift=redshift,
        photon_index=measure_photon_index(photon_index, rng),
        photon_index_err=PHOTON_INDEX_ERROR,
        distances=distances,
    )
    return MagnetarTrial(physics, {"magnetar_period": period_ms, "magnetar_field": field_gauss})


def compute_fireball_flux(
    kind: FireballKind, times: Floats, parameters: dict[str, float]
) -> Floats:
    """Compute the flux density at 1 keV, in arbitrary units."""
    frequencies = np.full(len(times), HZ_PER_KEV)
    flux = afterglowpy.fluxDensity(times, frequencies, **parameters)
    if kind != "injection":
        return flux
    # afterglowpy ignores q and the end time of the injection. So a blast wave with a constant
    # injection is joined to one with none.
    injection_parameters = {**parameters, "E0": 1e48, "L0": 1e50, "ts": 1e8}
    injected_flux = afterglowpy.fluxDensity(times, frequencies, **injection_parameters)
    end = np.searchsorted(times, INJECTION_END_SECONDS)
    return np.concatenate([injected_flux[:end] / injected_flux[end], flux[end:] / flux[end]])


def compute_fireball_photon_index(parameters: dict[str, float]) -> float:
    """Compute the photon index between 1 and 2 keV from the blast wave's own spectrum."""
    times = np.full(2, SPECTRUM_TIME_SECONDS)
    frequencies = HZ_PER_KEV * np.array([1, 2])
    flux_1_kev, flux_2_kev = afterglowpy.fluxDensity(times, frequencies, **parameters)
    return 1 - np.log2(flux_2_kev / flux_1_kev)


def run_fireball_trial(
    cadence: Cadence, *, kind: FireballKind, distances: Distances, seed: int
) -> FireballTrial:
    """Simulate a blast wave in a uniform medium, and derive its physics."""
    rng = create_rng(seed, kind, str(cadence.time[0]))
    is_above_cooling_frequency = rng.random() < 0.5
    parameters = {
        "jetType": afterglowpy.jet.TopHat,
        "specType": afterglowpy.jet.SimpleSpec,
        "thetaObs": 0.0,
        "E0": 1e53,
        "thetaCore": 0.04 if kind == "jet" else 1.0,
        "n0": 1.0 if is_above_cooling_frequency else 0.01,
        "p": rng.uniform(2.2, 2.7),
        "epsilon_e": 0.003,
        "epsilon_B": 0.1 if is_above_cooling_frequency else 1e-6,
        "xi_N": 1.0,
        "d_L": 2e28,
        "z": FIREBALL_REDSHIFT,
        "spread": False,
    }
    grid_times = np.geomspace(cadence.time[0] / 60, cadence.time_hi[-1], 100)
    grid_log_flux = np.log10(compute_fireball_flux(kind, grid_times, parameters))

    def compute_flux(time: Floats) -> Floats:
        log_flux = np.interp(np.log(time), np.log(grid_times), grid_log_flux)
        return FIREBALL_FLUX_SCALE * 10**log_flux

    curve = observe_flux(kind, compute_flux, cadence, rng)
    physics = gp.derive_physics(
        gp.fit_plateau(curve),
        redshift=FIREBALL_REDSHIFT,
        photon_index=measure_photon_index(compute_fireball_photon_index(parameters), rng),
        photon_index_err=PHOTON_INDEX_ERROR,
        eiso=PROMPT_EFFICIENCY * parameters["E0"],
        distances=distances,
        assumptions=Assumptions(density=parameters["n0"]),
    )
    case_name = "ISM, high" if is_above_cooling_frequency else "ISM, mid"
    if kind == "jet":
        case_name = f"jet edge: {case_name}"
    return FireballTrial(physics, case_name)


def report_magnetars(trials: Sequence[MagnetarTrial]) -> None:
    measured = [trial for trial in trials if "magnetar_period" in trial.physics.estimates]
    dipole_fraction = np.mean([trial.physics.dipole_fits for trial in measured])
    print(
        f"  {len(measured)} of {len(trials)} measured; the dipole model fits {dipole_fraction:.0%}"
    )
    for name in ("magnetar_period", "magnetar_field"):
        ratios = [np.divide(trial.physics.estimates[name], trial.truth[name]) for trial in measured]
        # In the log of the ratio to the truth, an interval covers the truth if it contains 0.
        offsets, _, lo68, hi68, lo95, hi95 = np.log10(ratios).T
        print(
            f"  {name}: 68% coverage {np.mean(lo68 * hi68 < 0):.1%}, "
            f"95% coverage {np.mean(lo95 * hi95 < 0):.1%}; "
            f"median offset {np.median(offsets):+.3f} dex, "
            f"median error {np.median(hi68 - lo68) / 2:.3f} dex"
        )


def report_injection_index(trials: Sequence[FireballTrial]) -> None:
    estimates = []
    for trial in trials:
        tests = trial.physics.segments["plateau"].tests
        estimates += [test.q for test in tests if test.case_name == trial.true_case_name]
    coverage = np.mean([q.lo68 < TRUE_INJECTION_INDEX < q.hi68 for q in estimates])
    offset = np.median([q.value - TRUE_INJECTION_INDEX for q in estimates])
    print(f"  q: 68% coverage {coverage:.0%}, median offset {offset:+.3f}")


def report_jet_angles(trials: Sequence[FireballTrial]) -> None:
    """Print the median of the angles that are measurements, and not lower limits."""
    angles_deg = []
    for trial in trials:
        angle_deg = trial.physics.jet_angle.value
        if "jet_angle" not in trial.physics.limits and np.isfinite(angle_deg):
            angles_deg.append(angle_deg)
    if angles_deg:
        print(f"  {len(angles_deg)} jet angles, median {np.median(angles_deg):.2f} deg")


def report_fireballs(kind: FireballKind, trials: Sequence[FireballTrial]) -> None:
    segment = TESTED_SEGMENTS[kind]
    tested = [trial for trial in trials if segment in trial.physics.segments]
    true_case_rate = np.mean(
        [trial.true_case_name in trial.physics.surviving(segment) for trial in tested]
    )
    mean_case_count = np.mean([len(trial.physics.surviving(segment)) for trial in tested])
    print(
        f"{kind}: {len(tested)} of {len(trials)} have a {segment} segment; "
        f"the true case is accepted for {true_case_rate:.0%}, with a mean of "
        f"{mean_case_count - true_case_rate:.1f} of the {len(load_closure_cases()) - 1} others"
    )
    if kind == "injection":
        report_injection_index(tested)
    report_jet_angles(trials)


def select_cadences(count: int, seed: int) -> list[Cadence]:
    """Draw the cadences of well-sampled real bursts at random."""
    candidates = []
    for curve in gp.read_lightcurves("swift-archive"):
        cadence = Cadence.from_lightcurve(curve)
        if (
            len(cadence.time) >= MIN_CADENCE_BIN_COUNT
            and cadence.time[0] < MAX_CADENCE_START_SECONDS
            and cadence.time[-1] > MIN_CADENCE_END_SECONDS
        ):
            candidates.append(cadence)
    order = create_rng(seed, "cadences").permutation(len(candidates))
    return [candidates[index] for index in order[:count]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--n", type=int, default=400, help="magnetars of each kind; a quarter as many fireballs"
    )
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    cadences = select_cadences(options.n, options.seed)
    distances = resolve_distances("Planck18")
    batch = Batch(jobs=None)

    for label, has_steep_decay in (("Dipoles", False), ("Dipoles after a steep decay", True)):
        print(label)
        task = partial(
            run_magnetar_trial,
            has_steep_decay=has_steep_decay,
            distances=distances,
            seed=options.seed,
        )
        report_magnetars(batch.map(task, cadences))
    for kind in TESTED_SEGMENTS:
        task = partial(run_fireball_trial, kind=kind, distances=distances, seed=options.seed)
        report_fireballs(kind, batch.map(task, cadences[: options.n // 4]))


if __name__ == "__main__":
    main()
