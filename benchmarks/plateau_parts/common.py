"""The data, fits and formatting that the parts share."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, partial

import numpy as np
from numpy.typing import ArrayLike

import grbplateau as gp
from grbplateau.batch import Batch
from grbplateau.core.burst_names import get_burst_year
from grbplateau.core.fit_status import FitStatus
from grbplateau.io.datasets.curve_sets import load_swift_archive
from grbplateau.io.datasets.xrt_catalog import load_power_law_fits
from grbplateau.pipeline.workflows.training import FIRST_HELD_OUT_YEAR
from grbplateau.plateau import PlateauFit
from grbplateau.plateau.result import Flare as FittedFlare
from grbplateau.plateau.thresholds import MIN_FEATURE_PROBABILITY
from grbplateau.simulation.truth import TruePlateau
from grbplateau.utils.typing import Floats

PLATEAU_PARAMETERS = TruePlateau._fields

get_archive = cache(load_swift_archive)
get_ukssdc_fits = cache(load_power_law_fits)


def split_archive() -> dict[str, list[gp.LightCurve]]:
    """Split the archive into the years that trained the priors and the held-out years."""
    training_curves = []
    held_out_curves = []
    for curve in get_archive():
        if get_burst_year(curve.name) < FIRST_HELD_OUT_YEAR:
            training_curves.append(curve)
        else:
            held_out_curves.append(curve)
    return {
        f"Before {FIRST_HELD_OUT_YEAR}": training_curves,
        f"From {FIRST_HELD_OUT_YEAR}": held_out_curves,
    }


def fit_and_time(seed: int, curve: gp.LightCurve) -> tuple[PlateauFit, float]:
    start_time = time.process_time()
    fit = gp.fit_plateau(curve, seed=seed)
    return fit.without_draws(), time.process_time() - start_time


def fit_curves(curves: Iterable[gp.LightCurve], seed: int = 0) -> list[PlateauFit]:
    """Fit light curves on all cores, and print the counts of their statuses and their CPU time."""
    results = Batch(jobs=None).map(partial(fit_and_time, seed), curves)
    fits = [fit for fit, _ in results]
    cpu_seconds = [seconds for _, seconds in results]
    print(
        f"  {count_values(fit.status for fit in fits)}; CPU s per burst: "
        f"mean {np.mean(cpu_seconds):.3f}, median {np.median(cpu_seconds):.3f}"
    )
    return fits


def is_ok(fit: PlateauFit) -> bool:
    return fit.status == FitStatus.OK


def count_values(values: Iterable[str]) -> dict[str, int]:
    return dict(Counter(map(str, values)))


def format_fraction(mask: ArrayLike) -> str:
    return f"{np.mean(mask):.1%} of {np.size(mask)}"


def stack_estimates(fits: Iterable[PlateauFit], names: Sequence[str]) -> Floats:
    """Stack estimates in an array of shape (6, fit_count, name_count), by field of `Estimate`."""
    rows = []
    for fit in fits:
        rows.append([fit.estimates[name] for name in names])
    return np.moveaxis(np.array(rows), -1, 0)


def select_likely_flares(fit: PlateauFit) -> list[FittedFlare]:
    return [flare for flare in fit.flare_fits if flare.probability >= MIN_FEATURE_PROBABILITY]
