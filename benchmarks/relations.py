"""Bias and coverage of the default relations and cosmology, on simulated catalogues of 240 bursts.

Usage: python benchmarks/relations.py DIRECTORY [--trials N] [--jobs J]. Resumes from DIRECTORY.
"""

import argparse
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from astropy.cosmology import FlatLambdaCDM
from scipy import special

import grbplateau as gp
from grbplateau.batch import Batch, Failure
from grbplateau.core.fit_status import FitStatus
from grbplateau.core.selection import MAX_SHORT_T90_SECONDS
from grbplateau.cosmology import CosmologyFit
from grbplateau.distances import Distances, DistanceSource
from grbplateau.simulation import Plane, SoftLimit, Survey, simulate_catalog
from grbplateau.utils.typing import Floats

CATALOG_SIZE = 240
HUBBLE_CONSTANT_KM_S_MPC = 70
TARGET_ESS = 300
"""Lower than the default, which saves time and changes no interval."""
CHECKED_COEFFICIENTS = {2: ("a",), 3: ("a", "b", "k", "sigma_int")}
"""By dimension. The other coefficients of the 2D relation have no true value."""
CALIBRATOR_MAX_REDSHIFT = 2.26
"""That of Pantheon+."""
NO_EVOLUTION_CATALOG_COUNT = 30

SMALL_SAMPLE_SIZE = 20
SMALL_SAMPLE_COUNT = 100
OHD_MAX_REDSHIFT = 1.96


def compute_logistic_selection(log_fa: Floats, log_ta: Floats) -> Floats:
    """Compute a selection probability that the fit does not assume, with a limit that moves with Ta."""
    return special.expit((log_fa + 11.6 + 0.4 * (log_ta - 3.8)) / 0.2)


SURVEYS = {
    "soft limit": Survey(),
    "logistic limit": Survey(
        plateau_limit=compute_logistic_selection, outlier_share=0.04, outlier_scatter=1.0
    ),
    "sharp limit": Survey(plateau_limit=SoftLimit(-11.7, 0.0)),
    "no limit": Survey(plateau_limit=None),
}
COSMOLOGY_SURVEY_NAMES = ("soft limit", "logistic limit")


class Recovery(NamedTuple):
    """An estimate minus the truth, its one-sigma error, and whether its 68% interval covers it."""

    offset: float
    error: float
    is_covered: bool


class TrialResult(NamedTuple):
    """The results for one catalogue: recoveries by label, and the dimensions of any poor fits."""

    recoveries: dict[str, Recovery]
    poor_fit_dims: list[int]


def compare_with_truth(draws: Floats, truth: float) -> Recovery:
    low, median, high = np.percentile(draws, [15.87, 50, 84.13])
    return Recovery(median - truth, (high - low) / 2, low < truth < high)


def compare_hubble_diagram(fit: CosmologyFit, cosmology: FlatLambdaCDM) -> Recovery | None:
    """Compute the moduli's mean offset in mag, weighted by their full covariance.

    The result is None if the fit has no Hubble diagram, since distance may cancel from its relation.
    """
    try:
        diagram = fit.hubble_diagram()
    except gp.InputError:
        return None
    offsets = diagram.modulus - cosmology.distmod(diagram.sample.redshift).value
    weights = np.linalg.solve(diagram.covariance(), np.ones(len(offsets)))
    mean_offset = weights @ offsets / weights.sum()
    error = weights.sum() ** -0.5
    return Recovery(mean_offset, error, abs(mean_offset) < error)


def recover_cosmology(
    catalog: gp.Catalog, cosmology: FlatLambdaCDM, dim: int
) -> dict[str, Recovery]:
    """Fit omega_m jointly with the relation, and after a calibration on the true distances."""
    joint_fit = gp.fit_cosmology(catalog, dim=dim, ess=TARGET_ESS)
    calibrator = Distances.from_cosmology(cosmology, CALIBRATOR_MAX_REDSHIFT)
    calibrated_fit = gp.fit_cosmology(catalog, dim=dim, calibrate=calibrator, ess=TARGET_ESS)
    recoveries = {}
    for label, fit in (("joint", joint_fit), ("calibrated", calibrated_fit)):
        recovery = compare_with_truth(fit.draws["omega_m"], cosmology.Om0)
        recoveries[f"{dim}D omega_m, {label}"] = recovery
    diagram_recovery = compare_hubble_diagram(calibrated_fit, cosmology)
    if diagram_recovery is not None:
        recoveries[f"{dim}D Hubble diagram"] = diagram_recovery
    return recoveries


def run_trial(survey_name: str, seed: int) -> TrialResult:
    """Simulate and fit one catalogue.

    Bursts constrain omega_m weakly, so its coverage is nominal only for a truth drawn from its prior.
    """
    plane = Plane(omega_m=np.random.default_rng(seed).random())
    catalog = simulate_catalog(CATALOG_SIZE, plane, SURVEYS[survey_name], seed=seed)
    cosmology = FlatLambdaCDM(HUBBLE_CONSTANT_KM_S_MPC, plane.omega_m)
    recoveries = {}
    poor_fit_dims = []
    for dim, names in CHECKED_COEFFICIENTS.items():
        fit = gp.fit_relation(catalog, cosmology, dim=dim, ess=TARGET_ESS)
        for name in names:
            recoveries[f"{dim}D {name}"] = compare_with_truth(fit.draws[name], getattr(plane, name))
        if fit.status == FitStatus.POOR_FIT:
            poor_fit_dims.append(dim)
        if survey_name in COSMOLOGY_SURVEY_NAMES:
            recoveries.update(recover_cosmology(catalog, cosmology, dim))
    return TrialResult(recoveries, poor_fit_dims)


def report_survey(survey_name: str, trial_count: int, batch: Batch) -> None:
    results = batch.map(partial(run_trial, survey_name), range(trial_count))
    trials = [result for result in results if not isinstance(result, Failure)]
    print(f"{survey_name}: {len(trials)} of {trial_count} catalogues converge")
    recoveries_by_label = defaultdict(list)
    for trial in trials:
        for label, recovery in trial.recoveries.items():
            recoveries_by_label[label].append(recovery)
    for label, recoveries in recoveries_by_label.items():
        offsets, errors, is_covered = np.array(recoveries).T
        print(
            f"  {label:24} {len(recoveries):3} fits: bias {np.mean(offsets / errors):+.2f} sigma, "
            f"median error {np.median(errors):.3f}; 68% coverage {is_covered.mean():.1%}"
        )
    for dim in CHECKED_COEFFICIENTS:
        poor_fit_rate = np.mean([dim in trial.poor_fit_dims for trial in trials])
        print(f"  {dim}D status is poor_fit for {poor_fit_rate:.1%}", flush=True)


def fit_evolution(catalog: gp.Catalog | str, distances: DistanceSource) -> Floats:
    """Fit a linear trend in log(1 + z). Each row has k and its error: first in 2D, then in 3D."""
    rows = []
    for dim in (2, 3):
        fit = gp.fit_relation(catalog, distances, dim=dim, evolution="free", ess=TARGET_ESS)
        rows.append((fit.estimates["k"].value, fit.estimates["k"].err))
    return np.array(rows)


def print_evolution(label: str, values_and_errors: Floats) -> None:
    (k_2d, error_2d), (k_3d, error_3d) = values_and_errors
    print(f"{label}: k = {k_2d:.2f} +- {error_2d:.2f} in 2D, {k_3d:.2f} +- {error_3d:.2f} in 3D")


def report_trigger_effect() -> None:
    """Print the k that the prompt trigger causes without any evolution, and that of real bursts."""
    cosmology = FlatLambdaCDM(HUBBLE_CONSTANT_KM_S_MPC, 0.3)
    simulated = []
    for seed in range(NO_EVOLUTION_CATALOG_COUNT):
        catalog = simulate_catalog(CATALOG_SIZE, Plane(k=0), seed=seed)
        simulated.append(fit_evolution(catalog, cosmology))
    print_evolution("no evolution", np.mean(simulated, axis=0))
    print_evolution("narendra", fit_evolution("narendra", "Planck18"))


def time_small_sample(catalog: gp.Catalog, distances: Distances, seed: int) -> float:
    """Measure the CPU seconds to fit a random subsample: in 2D for an even seed, else in 3D."""
    indices = np.random.default_rng(seed).permutation(len(catalog))[:SMALL_SAMPLE_SIZE]
    start_time = time.process_time()
    gp.fit_relation(catalog.select(indices), distances, dim=2 + seed % 2)
    return time.process_time() - start_time


def report_small_samples(batch: Batch) -> None:
    catalog = gp.read_catalog("narendra")
    catalog = catalog.select(
        (catalog.redshift < OHD_MAX_REDSHIFT)
        & (catalog.t90 > MAX_SHORT_T90_SECONDS)
        & np.isfinite(catalog.peak_flux)
    )
    task = partial(time_small_sample, catalog, gp.fit_distances("ohd", method="gp"))
    results = batch.map(task, range(SMALL_SAMPLE_COUNT))
    cpu_seconds = [result for result in results if not isinstance(result, Failure)]
    print(
        f"Samples of {SMALL_SAMPLE_SIZE}: {len(cpu_seconds)} of {SMALL_SAMPLE_COUNT} converge; "
        f"CPU s: median {np.median(cpu_seconds):.2f}, maximum {max(cpu_seconds):.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="for checkpoints")
    parser.add_argument("--trials", type=int, default=200, help="catalogues for each survey")
    parser.add_argument("--jobs", type=int, help="the number of processes")
    options = parser.parse_args()
    batch = Batch(jobs=options.jobs, checkpoints=options.directory)

    report_trigger_effect()
    report_small_samples(batch)
    for survey_name in SURVEYS:
        report_survey(survey_name, options.trials, batch)


if __name__ == "__main__":
    main()
