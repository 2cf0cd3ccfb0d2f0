"""Fits of real light curves, compared with other catalogues and between seeds."""

import argparse
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

import grbplateau as gp
from grbplateau.core.burst_names import get_burst_key
from grbplateau.core.fit_status import FitStatus
from grbplateau.io.datasets.curve_sets import load_published_plateaus, load_swift_545
from grbplateau.io.datasets.xrt_catalog import load_flare_intervals
from grbplateau.plateau import PlateauFit
from grbplateau.plateau.least_squares import fit_least_squares
from grbplateau.simulation.truth import find_unambiguous_plateau
from grbplateau.utils.random import create_rng
from plateau_parts.common import (
    PLATEAU_PARAMETERS,
    fit_curves,
    format_fraction,
    get_archive,
    get_ukssdc_fits,
    is_ok,
    select_likely_flares,
    split_archive,
    stack_estimates,
)

MIN_DETECTION_COUNT = 30

# A light curve has no plateau if all its UKSSDC indices are this steep, over this range of time.
MIN_DECAY_INDEX = 0.9
MIN_DECAY_RANGE_DEX = 2

PUBLISHED_LOG_TA_TOLERANCE_DEX = 0.3
LEAST_SQUARES_TOLERANCE_DEX = 0.01
FLARE_INTERVAL_MARGIN = 1.05
"""The factor in time, 0.02 dex, by which the UKSSDC's flare intervals are widened."""

SEED_COUNT = 4
SEED_TEST_CURVE_COUNT = 200
HARD_TO_SAMPLE_BURSTS = ("061121A", "161017A", "141121A")
"""The seed test always includes these."""


@cache
def get_published_log_ta() -> dict[str, float]:
    """Get the log Ta of Kaushal et al. (2026) by burst key."""
    return {get_burst_key(row["name"]): row["log_ta"] for row in load_published_plateaus()}


def classify_by_ukssdc_fits(
    curves: Iterable[gp.LightCurve],
) -> tuple[dict[str, tuple[float, float]], list[str]]:
    """Find the bursts that clearly have a plateau in the UKSSDC's fits, and those that have none.

    The first result has each plateau's log tb and index by burst key, and the second has burst keys.
    """
    plateaus = {}
    keys_without_plateau = []
    for curve in curves:
        key = get_burst_key(curve.name)
        ukssdc_fit = get_ukssdc_fits().get(key)
        log_t = curve.log_time[curve.detected]
        if ukssdc_fit is None or len(log_t) < MIN_DETECTION_COUNT:
            continue
        plateau = find_unambiguous_plateau(ukssdc_fit.log_t_breaks, ukssdc_fit.decay_indices, log_t)
        if plateau is not None:
            plateaus[key] = plateau
        elif (
            (ukssdc_fit.decay_indices > MIN_DECAY_INDEX).all()
            and np.ptp(log_t) >= MIN_DECAY_RANGE_DEX
            and key not in get_published_log_ta()
        ):
            keys_without_plateau.append(key)
    return plateaus, keys_without_plateau


def compare_with_ukssdc_plateaus(
    curves: Sequence[gp.LightCurve], fits: Sequence[PlateauFit]
) -> None:
    fits_by_key = {get_burst_key(fit.name): fit for fit in fits}
    plateaus, keys_without_plateau = classify_by_ukssdc_fits(curves)
    for label, keys in (("false-positive", keys_without_plateau), ("detection", plateaus)):
        print(f"  {label} rate: {format_fraction([is_ok(fits_by_key[key]) for key in keys])}")
    differences = []
    for key, (log_tb, index) in plateaus.items():
        fit = fits_by_key[key]
        if is_ok(fit):
            differences.append((fit.log_tb.value - log_tb, fit.alpha_plateau.value - index))
    median_differences = np.median(np.abs(differences), axis=0)
    print(f"  median absolute difference in log tb and the index: {median_differences.round(3)}")


def compare_with_published_table(fits: Iterable[PlateauFit]) -> None:
    published_log_ta = get_published_log_ta()
    fits = [fit for fit in fits if get_burst_key(fit.name) in published_log_ta]
    offsets = []
    for fit in filter(is_ok, fits):
        offsets.append(fit.log_ta.value - published_log_ta[get_burst_key(fit.name)])
    is_close = np.abs(offsets) < PUBLISHED_LOG_TA_TOLERANCE_DEX
    print(
        f"  published bursts: ok {format_fraction([is_ok(fit) for fit in fits])}; "
        f"log Ta minus the published value: median {np.median(offsets):+.3f}, "
        f"within {PUBLISHED_LOG_TA_TOLERANCE_DEX} dex {format_fraction(is_close)}"
    )


def compare_with_ukssdc_flares(fits: Iterable[PlateauFit]) -> None:
    """Match each fitted flare to a flare interval of the UKSSDC that contains its peak."""
    intervals_by_key = load_flare_intervals()
    is_detected = []
    is_confirmed = []
    for fit in fits:
        intervals = intervals_by_key.get(get_burst_key(fit.name))
        if not fit.segment_fits or intervals is None:
            continue
        peak_times = [flare.estimates["t_peak"].value for flare in select_likely_flares(fit)]
        peak_column = np.array(peak_times)[:, np.newaxis]
        starts = intervals[:, 0] / FLARE_INTERVAL_MARGIN
        ends = intervals[:, 1] * FLARE_INTERVAL_MARGIN
        is_match = (starts <= peak_column) & (peak_column <= ends)
        is_detected += is_match.any(axis=0).tolist()
        is_confirmed += is_match.any(axis=1).tolist()
    print(
        f"  UKSSDC flares that are detected: {format_fraction(is_detected)}; "
        f"detected flares that the UKSSDC lists: {format_fraction(is_confirmed)}"
    )


def report_raw_curves(options: argparse.Namespace) -> None:
    """Compare fits of the raw archive with the UKSSDC's fits and with the published table."""
    for label, curves in split_archive().items():
        print(f" {label}")
        fits = fit_curves(curves, options.seed)
        compare_with_ukssdc_plateaus(curves, fits)
        compare_with_published_table(fits)
        compare_with_ukssdc_flares(fits)


def report_trimmed_curves(options: argparse.Namespace) -> None:
    """Compare fits of the trimmed light curves of Kaushal et al. (2026) with their table."""
    curves = load_swift_545()
    compare_with_published_table(fit_curves(curves, options.seed))
    log_ta = []
    for curve in curves:
        detections = curve.select(curve.detected)
        fit = fit_least_squares(detections.log_time, detections.log_flux, detections.log_flux_err)
        log_ta.append(fit.values[0])
    offsets = log_ta - load_published_plateaus()["log_ta"].value
    is_close = np.abs(offsets) < LEAST_SQUARES_TOLERANCE_DEX
    print(
        f"  least squares within {LEAST_SQUARES_TOLERANCE_DEX} dex of the table: "
        f"{format_fraction(is_close)}"
    )


def select_seed_test_curves(seed: int) -> list[gp.LightCurve]:
    candidates = []
    hard_curves = []
    for curve in get_archive():
        if get_burst_key(curve.name) in HARD_TO_SAMPLE_BURSTS:
            hard_curves.append(curve)
        elif curve.detected.sum() >= MIN_DETECTION_COUNT:
            candidates.append(curve)
    random_count = SEED_TEST_CURVE_COUNT - len(HARD_TO_SAMPLE_BURSTS)
    indices = create_rng(seed, "seeds").choice(len(candidates), random_count, replace=False)
    return [candidates[index] for index in indices] + hard_curves


def report_seed_dependence(options: argparse.Namespace) -> None:
    """Fit 200 real light curves of 30 or more detections with four seeds."""
    curves = select_seed_test_curves(options.seed)
    fits_by_seed = [fit_curves(curves, options.seed + offset) for offset in range(SEED_COUNT)]
    has_status_change = []
    has_failed = []
    ranges_by_name = {}
    for fits in zip(*fits_by_seed, strict=True):
        has_status_change.append(len({fit.status for fit in fits}) > 1)
        has_failed += [fit.status == FitStatus.FAILED for fit in fits]
        if all(map(is_ok, fits)):
            values, errors = stack_estimates(fits, PLATEAU_PARAMETERS)[:2]
            ranges_by_name[fits[0].name] = np.ptp(values, axis=0) / errors.mean(axis=0)
    ranges = np.array(list(ranges_by_name.values()))
    unstable_names = [name for name, row in ranges_by_name.items() if row.max() > 1]
    print(f"  status changes: {format_fraction(has_status_change)}")
    print(f"  failed: {format_fraction(has_failed)}")
    print(f"  range of the estimate divided by its error, in {PLATEAU_PARAMETERS}:")
    print(f"  median {np.median(ranges, axis=0).round(2)}, maximum {ranges.max(axis=0).round(2)}")
    print(f"  over 1: {unstable_names}")
