"""Fits of simulated light curves, compared with their true parameters."""

import argparse
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from grbplateau.batch import Batch
from grbplateau.core.quantities import FLARE_QUANTITIES
from grbplateau.plateau import PlateauFit
from grbplateau.plateau.least_squares import LeastSquaresFit
from grbplateau.plateau.result import Flare as FittedFlare
from grbplateau.plateau.shapes import W07
from grbplateau.reconstruction import get_model
from grbplateau.reconstruction.refit import Trial, refit_with_added_points
from grbplateau.simulation import (
    Afterglow,
    Cadence,
    SimulatedBurst,
    measure_true_plateau,
    observe_afterglow,
    simulate_bursts,
    simulate_drops,
    simulate_from_fits,
)
from grbplateau.simulation.truth import find_unambiguous_plateau
from grbplateau.utils.random import create_rng
from grbplateau.utils.typing import Floats
from plateau_parts.common import (
    PLATEAU_PARAMETERS,
    count_values,
    fit_curves,
    format_fraction,
    get_archive,
    get_ukssdc_fits,
    is_ok,
    select_likely_flares,
    split_archive,
    stack_estimates,
)

FLARE_PEAK_TOLERANCE_DEX = 0.15
MIN_POINTS_PER_FLARE_SIDE = 3
MIN_POWER_LAW_BIN_COUNT = 10


def fit_simulations(bursts: Sequence[SimulatedBurst]) -> list[PlateauFit]:
    return fit_curves([burst.curve for burst in bursts])


def print_coverage(estimates: Floats, truths: Floats) -> None:
    """Print each parameter's coverage. `estimates` has the layout of `stack_estimates`."""
    _, _, lo68, hi68, lo95, hi95 = estimates
    for level, low, high in ((68, lo68, hi68), (95, lo95, hi95)):
        is_covered = (low <= truths) & (truths <= high)
        print(f"    {level}% coverage {(100 * is_covered.mean(axis=0)).round(1)}")


def compare_with_true_plateaus(
    bursts: Sequence[SimulatedBurst], fits: Sequence[PlateauFit], label: str = "all"
) -> None:
    """Print the detection rates, and the error and coverage for the true plateaus that are ok."""
    truths = np.array(Batch(jobs=None).map(measure_true_plateau, bursts))
    has_plateau = np.isfinite(truths[:, 0])
    is_detected = np.array([is_ok(fit) for fit in fits])
    line = f"  {label}: detection rate {format_fraction(is_detected[has_plateau])}"
    if not has_plateau.all():
        line += f", false-positive rate {format_fraction(is_detected[~has_plateau])}"
    print(line)

    is_true_positive = has_plateau & is_detected
    truths = truths[is_true_positive]
    estimates = stack_estimates(compress(fits, is_true_positive), PLATEAU_PARAMETERS)
    mean_errors = np.abs(estimates[0] - truths).mean(axis=0)
    print(f"    mean absolute error {mean_errors.round(3)} in {PLATEAU_PARAMETERS}")
    print_coverage(estimates, truths)


def stack_values_and_errors(fits: Sequence[Trial | LeastSquaresFit]) -> Floats:
    """Stack least-squares results in an array of shape (2, fit_count, 3)."""
    return np.array([[fit.values for fit in fits], [fit.errors for fit in fits]])


def compare_with_least_squares(
    bursts: Sequence[SimulatedBurst[Afterglow]],
    fits: Sequence[PlateauFit],
    log_t_starts: Iterable[float],
) -> None:
    """Print three methods' errors in the true W07 parameters, for the bursts that are ok.

    The two least-squares methods get each light curve from its entry of `log_t_starts`.
    """
    truths = []
    trials = []
    for burst, fit, log_t_start in zip(bursts, fits, log_t_starts, strict=True):
        if is_ok(fit):
            truths.append([getattr(burst.truth, name) for name in W07.parameters])
            trimmed_curve = burst.curve.select(burst.curve.log_time >= log_t_start)
            trials.append(Trial.from_lightcurve(trimmed_curve))
    refits = refit_with_added_points(get_model("qss"), 0, trials)
    results = {
        "least squares": stack_values_and_errors(trials),
        "published QSS recipe": stack_values_and_errors([refit.fit for refit in refits]),
        "posterior": stack_estimates(filter(is_ok, fits), W07.parameters)[:2],
    }
    least_squares_errors = np.abs(results["least squares"][0] - truths).mean(axis=0)
    for label, (values, quoted_errors) in results.items():
        absolute_errors = np.abs(values - truths)
        mean_errors = absolute_errors.mean(axis=0)
        coverage = 100 * np.mean(absolute_errors < quoted_errors, axis=0)
        print(
            f"    {label:21} mean absolute error {mean_errors.round(3)}, "
            f"ratio to least squares {(mean_errors / least_squares_errors).round(2)}; "
            f"one-sigma coverage {coverage.round()}"
        )


def has_one_resolved_flare(burst: SimulatedBurst[Afterglow]) -> bool:
    """Test for a single flare, with three points within a width of its peak on each side."""
    if len(burst.truth.flares) != 1:
        return False
    flare = burst.truth.flares[0]
    offsets = (burst.curve.log_time - flare.log_t) / flare.width
    rise_count = np.sum((offsets > -1) & (offsets < 0))
    decay_count = np.sum((offsets > 0) & (offsets < 1))
    return min(rise_count, decay_count) >= MIN_POINTS_PER_FLARE_SIDE


def measure_true_flare(afterglow: Afterglow) -> tuple[float, float, float, float]:
    """Measure the `FLARE_QUANTITIES` of an afterglow's only flare."""
    log_t_peak = afterglow.flares[0].log_t
    times = np.logspace(log_t_peak - 1, log_t_peak + 1.5, 5000)
    log_t = np.log10(times)
    flare_flux = afterglow.compute_flux(log_t) - 10 ** afterglow.log_continuum(log_t)
    peak_flux = flare_flux.max()
    width_seconds = np.ptp(times[flare_flux > peak_flux / 2])
    return 10**log_t_peak, width_seconds, peak_flux, np.trapezoid(flare_flux, times)


def find_matching_flare(fit: PlateauFit, log_t_peak: float) -> FittedFlare | None:
    """Find the most probable of the likely flares that peak near `log_t_peak`."""
    matches = []
    for flare in select_likely_flares(fit):
        if abs(np.log10(flare.estimates["t_peak"].value) - log_t_peak) < FLARE_PEAK_TOLERANCE_DEX:
            matches.append(flare)
    return max(matches, key=lambda flare: flare.probability, default=None)


def report_ukssdc_simulations(options: argparse.Namespace) -> None:
    """Simulate the UKSSDC's fitted power laws, each on its own burst's cadence."""
    for label, curves in split_archive().items():
        print(f" {label}")
        bursts = simulate_from_fits(options.bursts, curves, get_ukssdc_fits(), seed=options.seed)
        fits = fit_simulations(bursts)
        compare_with_true_plateaus(bursts, fits)
        is_unambiguous = [
            find_unambiguous_plateau(*burst.truth.get_asymptotes(), burst.curve.log_time)
            is not None
            for burst in bursts
        ]
        compare_with_true_plateaus(
            list(compress(bursts, is_unambiguous)),
            list(compress(fits, is_unambiguous)),
            "unambiguous plateaus",
        )


def report_drops(options: argparse.Namespace) -> None:
    """Simulate plateaus that end in a drop."""
    bursts = simulate_drops(options.bursts // 5, get_archive(), seed=options.seed)
    fits = fit_simulations(bursts)
    print(f"  endings: {count_values(fit.ending for fit in fits)}")
    compare_with_true_plateaus(bursts, fits)


def report_raw_w07(options: argparse.Namespace) -> None:
    """Simulate raw W07 light curves of all four classes."""
    bursts = simulate_bursts(options.bursts, seed=options.seed, cadences=get_archive())
    fits = fit_simulations(bursts)
    compare_with_true_plateaus(bursts, fits)
    class_pairs = [
        (str(burst.truth.morphology), str(fit.morphology.morphology))
        for burst, fit in zip(bursts, fits, strict=True)
        if is_ok(fit)
    ]
    is_correct = [true_class == fitted_class for true_class, fitted_class in class_pairs]
    print(f"  correct class: {format_fraction(is_correct)}")
    print(f"  counts by true and fitted class: {dict(Counter(class_pairs))}")
    print("  Least squares starts where the steep decay is a tenth of the plateau's flux:")
    log_t_starts = [burst.truth.log_t_start + 1 / burst.truth.steep_index for burst in bursts]
    compare_with_least_squares(bursts, fits, log_t_starts)


def report_clean_w07(options: argparse.Namespace) -> None:
    """Simulate W07 light curves with no steep decay, flare or break, as least squares assumes."""
    bursts = simulate_bursts(
        options.bursts // 2,
        seed=options.seed,
        cadences=get_archive(),
        classes=["good"],
        steep_decay=False,
    )
    compare_with_least_squares(bursts, fit_simulations(bursts), np.zeros(len(bursts)))


def report_flares(options: argparse.Namespace) -> None:
    """Simulate single flares, with three profiles that the fit does not assume."""
    bursts = simulate_bursts(
        options.bursts, seed=options.seed, cadences=get_archive(), classes=["flares"]
    )
    bursts = [burst for burst in bursts if has_one_resolved_flare(burst)]
    truths = []
    rows = []
    for burst, fit in zip(bursts, fit_simulations(bursts), strict=True):
        flare = find_matching_flare(fit, burst.truth.flares[0].log_t)
        if flare is not None:
            truths.append(measure_true_flare(burst.truth))
            rows.append([flare.estimates[name] for name in FLARE_QUANTITIES])
    estimates = np.moveaxis(np.array(rows), -1, 0)
    ratios = estimates[0] / truths
    print(f"  detected {len(rows)} of {len(bursts)}; in {list(FLARE_QUANTITIES)}:")
    print(
        f"    median ratio to the truth {np.median(ratios, axis=0).round(2)}, "
        f"median fractional error {np.median(np.abs(ratios - 1), axis=0).round(2)}"
    )
    print_coverage(estimates, np.array(truths))


def report_power_laws(options: argparse.Namespace) -> None:
    """Simulate single power laws with indices of 0.7 to 2."""
    cadences = [
        cadence
        for cadence in map(Cadence.from_lightcurve, get_archive())
        if len(cadence.time) >= MIN_POWER_LAW_BIN_COUNT
    ]
    bursts = []
    for index in range(options.bursts // 2):
        rng = create_rng(options.seed, "power law", str(index))
        # A W07 plateau that ends at 0.1 s is a single power law at all observed times.
        power_law = Afterglow(
            log_ta=-1, log_fa=-6, alpha=rng.uniform(0.7, 2), scatter=rng.uniform(0, 0.09)
        )
        cadence = cadences[rng.integers(len(cadences))]
        bursts.append(observe_afterglow(f"PL{index}", power_law, cadence, rng))
    is_false_positive = [is_ok(fit) for fit in fit_simulations(bursts)]
    print(f"  false-positive rate: {format_fraction(is_false_positive)}")
