"""Simulated bursts whose shapes are independent of the fit's model, on real cadences.

The shapes are the UKSSDC's broken power laws of real bursts, or plateaus that end in a drop.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from grbplateau.core.burst_names import get_burst_key
from grbplateau.core.lightcurve import LightCurve
from grbplateau.errors import InputError
from grbplateau.io.datasets.xrt_catalog import PowerLawFit
from grbplateau.simulation.afterglow import BrokenPowerLaw, Flare
from grbplateau.simulation.bursts import (
    MAX_SCATTER_DEX,
    MIN_CADENCE_BIN_COUNT,
    SimulatedBurst,
    draw_flares,
    format_simulated_name,
    observe_afterglow,
)
from grbplateau.simulation.cadence import Cadence
from grbplateau.utils.random import Seed, create_rng, resolve_seed
from grbplateau.utils.validation import check_type, to_integer, to_list

_FLARING_FRACTION = 0.3
_MAX_FLARE_LOG_T = 4.3
_SMOOTHED_FRACTION = 0.5
_SMOOTHING_RANGE_DEX = (0.05, 0.3)

# The ranges of the uniformly distributed parameters of a plateau that ends in a drop.
_STEEP_INDEX_RANGE = (2.5, 5)
_PLATEAU_INDEX_RANGE = (-0.1, 0.6)
_DROP_INDEX_RANGE = (4, 10)
_LATE_INDEX_RANGE = (0.7, 1.6)
_STEEP_DECAY_LENGTH_RANGE_DEX = (0, 0.5)
_DROP_DEPTH_RANGE_DEX = (0.8, 2)
_DROP_SMOOTHING_RANGE_DEX = (0.02, 0.05)

# The conditions on the detection at which a drop begins.
_MIN_DROP_LOG_T = 3.3
_MAX_DROP_LOG_T = 4.8
_MIN_DEX_BEFORE_DROP = 1.2
_MIN_DETECTIONS_AROUND_DROP = 8


def simulate_from_fits(
    n: int, curves: Iterable[LightCurve], fits: Mapping[str, PowerLawFit], *, seed: Seed = 0
) -> list[SimulatedBurst[BrokenPowerLaw]]:
    """Simulate real bursts from their fitted power laws, each with its own bins and errors.

    Half of the power laws are smoothed, and 30% are given flares.

    Parameters
    ----------
    n
        The number of bursts. Real bursts are reused once all have been used.
    curves
        Real light curves. Those with no fit or with fewer than 20 detections are ignored.
    fits
        The fitted power laws by `get_burst_key`, as from `load_power_law_fits`.
    seed
        An integer, a generator, or None for a random seed.

    Returns
    -------
    list of SimulatedBurst
        Named ``SIM00000``, ``SIM00001`` and so on.
    """
    n = to_integer(n, "`n`", minimum=1)
    seed = resolve_seed(seed)
    check_type(fits, Mapping, "fits")  # type: ignore[type-abstract]
    templates = [
        curve
        for curve in _select_afterglows(curves)
        if get_burst_key(curve.name) in fits and curve.detected.sum() >= MIN_CADENCE_BIN_COUNT
    ]
    if not templates:
        raise InputError(
            f"no light curve has both a UKSSDC fit and at least {MIN_CADENCE_BIN_COUNT} detections"
        )
    order = create_rng(seed, "real shapes").permutation(len(templates))
    bursts = []
    for index in range(n):
        name = format_simulated_name(index)
        rng = create_rng(seed, "real shapes", name)
        template = templates[order[index % len(templates)]]
        fit = check_type(fits[get_burst_key(template.name)], PowerLawFit, "each of fits")
        power_law = BrokenPowerLaw(log_t_breaks=fit.log_t_breaks, indices=fit.decay_indices)
        bursts.append(_observe_with_template(name, power_law, template, _SMOOTHING_RANGE_DEX, rng))
    return bursts


def simulate_drops(
    n: int, curves: Iterable[LightCurve], *, seed: Seed = 0
) -> list[SimulatedBurst[BrokenPowerLaw]]:
    """Simulate plateaus that drop by 0.8 to 2 dex with an index of 4 to 10, then decay normally.

    Parameters
    ----------
    n
        The number of bursts.
    curves
        Real light curves, which provide the bins, errors and flux levels. Each drop begins at a
        detection that has at least eight others on each side.
    seed
        An integer, a generator, or None for a random seed.

    Returns
    -------
    list of SimulatedBurst
        Named ``SIM00000``, ``SIM00001`` and so on.
    """
    n = to_integer(n, "`n`", minimum=1)
    seed = resolve_seed(seed)
    candidates = _find_drop_times(_select_afterglows(curves))
    if not candidates:
        raise InputError(
            f"no light curve is long enough to show a drop, with {_MIN_DETECTIONS_AROUND_DROP} "
            f"detections on each side of a log time from {_MIN_DROP_LOG_T} to {_MAX_DROP_LOG_T}"
        )
    bursts = []
    for index in range(n):
        name = format_simulated_name(index)
        rng = create_rng(seed, "drops", name)
        template, log_t_drop = candidates[rng.integers(len(candidates))]
        power_law = _draw_drop(template.log_time[0], log_t_drop, rng)
        bursts.append(
            _observe_with_template(name, power_law, template, _DROP_SMOOTHING_RANGE_DEX, rng)
        )
    return bursts


def _select_afterglows(curves: Iterable[LightCurve]) -> list[LightCurve]:
    """Validate a ``curves`` argument, and drop the BAT and reconstructed rows, as `Cadence` does."""
    return [curve.select_afterglow() for curve in to_list(curves, LightCurve, "curves")]


def _find_drop_times(curves: Sequence[LightCurve]) -> list[tuple[LightCurve, float]]:
    """Find every detection at which a drop would be observable, as a curve and a log time."""
    candidates = []
    for curve in curves:
        log_times = curve.log_time[curve.detected]
        for log_t in log_times[_MIN_DETECTIONS_AROUND_DROP:-_MIN_DETECTIONS_AROUND_DROP]:
            if max(_MIN_DROP_LOG_T, log_times[0] + _MIN_DEX_BEFORE_DROP) < log_t < _MAX_DROP_LOG_T:
                candidates.append((curve, log_t))
    return candidates


def _draw_drop(log_t_first: float, log_t_drop: float, rng: np.random.Generator) -> BrokenPowerLaw:
    """Draw a steep decay, a plateau that ends at `log_t_drop`, a drop and a late decay."""
    steep_index = rng.uniform(*_STEEP_INDEX_RANGE)
    plateau_index = rng.uniform(*_PLATEAU_INDEX_RANGE)
    drop_index = rng.uniform(*_DROP_INDEX_RANGE)
    late_index = rng.uniform(*_LATE_INDEX_RANGE)
    log_t_start = log_t_first + rng.uniform(*_STEEP_DECAY_LENGTH_RANGE_DEX)
    log_t_drop_end = log_t_drop + rng.uniform(*_DROP_DEPTH_RANGE_DEX) / drop_index
    return BrokenPowerLaw(
        log_t_breaks=np.array([log_t_start, log_t_drop, log_t_drop_end]),
        indices=np.array([steep_index, plateau_index, drop_index, late_index]),
    )


def _observe_with_template(
    name: str,
    power_law: BrokenPowerLaw,
    template: LightCurve,
    smoothing_range: tuple[float, float],
    rng: np.random.Generator,
) -> SimulatedBurst[BrokenPowerLaw]:
    """Add random smoothing, flares and scatter, and observe at a real curve's level and cadence."""
    cadence = Cadence.from_lightcurve(template)
    log_t = np.log10(cadence.time)
    level = np.median(template.log_flux[template.detected] - power_law.log_continuum(log_t))
    has_flares = rng.random() < _FLARING_FRACTION
    smoothing_sigma = rng.uniform(*smoothing_range)
    if rng.random() >= _SMOOTHED_FRACTION:
        smoothing_sigma = 0.0
    flares: tuple[Flare, ...] = ()
    if has_flares:
        flares = draw_flares(log_t[0], min(_MAX_FLARE_LOG_T, log_t[-1]), rng)
    truth = replace(
        power_law,
        level=float(level),
        smoothing_sigma=smoothing_sigma,
        flares=flares,
        scatter=rng.uniform(0, MAX_SCATTER_DEX),
    )
    curve = observe_afterglow(name, truth, cadence, rng, unit=template.unit).curve
    return SimulatedBurst(curve.replace(flux_kind=template.flux_kind), truth)
