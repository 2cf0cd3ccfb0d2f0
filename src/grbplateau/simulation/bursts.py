"""Random W07 afterglows of the four morphology classes, and their simulated light curves."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from astropy import units as u
from astropy.table import Table

from grbplateau.core.lightcurve import FLUX_UNIT, LN10, LightCurve
from grbplateau.errors import InputError
from grbplateau.plateau.classes import MORPHOLOGY_CLASSES
from grbplateau.simulation.afterglow import FLARE_PROFILES, Afterglow, Flare, FluxModel
from grbplateau.simulation.arguments import check_finite, to_generator
from grbplateau.simulation.cadence import Cadence, simulate_swift_cadence
from grbplateau.utils.random import Seed, create_rng, resolve_seed
from grbplateau.utils.typing import Floats
from grbplateau.utils.validation import (
    check_boolean,
    check_choice,
    check_type,
    to_integer,
    to_list,
    to_strings,
)

CLASS_FRACTIONS = (0.60, 0.18, 0.15, 0.07)
"""Of `MORPHOLOGY_CLASSES`: a quarter of the bursts have flares, and about a fifth a late break."""
FIRST_LOG_T_RANGE = (1.8, 2.1)
"""The range of the log time at which the XRT starts to observe."""
LOG_FA_SIGMA = 0.4
"""The standard deviation of log Fa about `compute_mean_log_fa`."""
MAX_SCATTER_DEX = 0.09
"""Real light curves have up to about this much scatter beyond their errors."""
MIN_CADENCE_BIN_COUNT = 20
"""A real light curve with fewer detections is not used as a cadence."""

_MEAN_LOG_TA = 3.8
_LOG_TA_SIGMA = 0.6
_MEAN_LOG_FA = -10.9

# The ranges of uniformly distributed parameters.
_ALPHA_RANGE = (0.9, 1.8)
_STEEP_DECAY_LENGTH_RANGE_DEX = (0.2, 0.8)
_STEEP_INDEX_RANGE = (2.5, 5.5)
_LATE_BREAK_DELAY_RANGE_DEX = (0.7, 1.6)
_BREAK_STEEPENING_RANGE = (0.6, 1.5)
_FLARE_WIDTH_RANGE_DEX = (0.03, 0.13)
_FLARE_LOG_CONTRAST_RANGE = (0, 1.2)

_MAX_FLARE_COUNT = 3
_FLARE_DELAY_DEX = 0.1
"""The minimum delay of a flare's peak after the first observation."""
_MAX_FLARE_DEX_AFTER_TA = 0.5

# The conditions under which a plateau is observable.
_MIN_PLATEAU_LENGTH_DEX = 0.5
_MIN_BINS_ON_PLATEAU = 4
_MIN_BINS_AFTER_PLATEAU = 6
_TRANSITION_LENGTH_DEX = 0.4
_MIN_DEX_AFTER_FEATURES = 0.3
"""The data must extend this far beyond the transition after Ta, the late break and every flare."""
_MAX_ATTEMPT_COUNT = 1000

_QUADRATURE_ORDER = 12
_MIN_EXPOSURE_START_FRACTION = 1e-3
"""A bin that starts at the trigger is integrated from this fraction of its time."""


@dataclass(frozen=True)
class SimulatedBurst[Truth: FluxModel]:
    """A simulated light curve and the flux model from which it was generated."""

    curve: LightCurve
    truth: Truth


def simulate_bursts(
    n: int,
    *,
    seed: Seed = 0,
    cadences: Iterable[LightCurve] | None = None,
    classes: str | Iterable[str] = MORPHOLOGY_CLASSES,
    steep_decay: bool = True,
    gap_after_ta: float = 0.0,
) -> list[SimulatedBurst[Afterglow]]:
    """Simulate light curves that have an observable W07 plateau.

    Parameters
    ----------
    n
        The number of bursts. For a fixed seed, each burst is the same whatever `n` is.
    seed
        An integer, a generator, or None for a random seed.
    cadences
        Real light curves whose bins and errors are reused. By default Swift's are simulated.
    classes
        The morphology classes to draw from, in their usual proportions.
    steep_decay
        Whether a steep decay precedes the plateau, as in an untrimmed light curve.
    gap_after_ta
        The width in dex of an interval after Ta from which points are removed.

    Returns
    -------
    list of SimulatedBurst
        Named ``SIM00000``, ``SIM00001`` and so on.

    Examples
    --------
    >>> (burst,) = simulate_bursts(1, classes="flares")
    >>> burst.curve.name, burst.truth.morphology
    ('SIM00000', 'flares')
    """
    n = to_integer(n, "`n`", minimum=1)
    seed = resolve_seed(seed)
    class_names = _to_class_names(classes)
    check_boolean(steep_decay, "steep_decay")
    check_finite(gap_after_ta, "`gap_after_ta`", minimum=0)
    real_cadences = [] if cadences is None else _extract_cadences(cadences)

    fractions = np.array([CLASS_FRACTIONS[MORPHOLOGY_CLASSES.index(name)] for name in class_names])
    bursts = []
    for index in range(n):
        name = format_simulated_name(index)
        rng = create_rng(seed, "simulate", name)
        morphology = class_names[rng.choice(len(class_names), p=fractions / fractions.sum())]
        afterglow, cadence = _draw_observable_afterglow(real_cadences, morphology, steep_decay, rng)
        curve = observe_afterglow(name, afterglow, cadence, rng).curve
        dex_after_ta = curve.log_time - afterglow.log_ta
        is_in_gap = (dex_after_ta > 0) & (dex_after_ta <= gap_after_ta)
        bursts.append(SimulatedBurst(curve.select(~is_in_gap), afterglow))
    return bursts


def observe_afterglow[Truth: FluxModel](
    name: str, afterglow: Truth, cadence: Cadence, rng: Seed, *, unit: u.UnitBase = FLUX_UNIT
) -> SimulatedBurst[Truth]:
    """Average a flux model over each bin, and add log-normal noise.

    Parameters
    ----------
    name
        The light curve's name.
    afterglow
        The true flux. Its `scatter` is added to the noise but not to the reported errors.
    cadence
        The bins and their errors.
    rng
        A generator, an integer seed, or None for a random seed.
    unit
        The unit of the model's flux.

    Returns
    -------
    SimulatedBurst
        The light curve, as unabsorbed flux, and `afterglow`.
    """
    check_type(name, str, "name")
    check_type(afterglow, FluxModel, "afterglow")  # type: ignore[type-abstract]
    check_type(cadence, Cadence, "cadence")
    nodes, weights = np.polynomial.legendre.leggauss(_QUADRATURE_ORDER)
    start = np.maximum(cadence.time_lo, _MIN_EXPOSURE_START_FRACTION * cadence.time)[:, None]
    times = start + (cadence.time_hi[:, None] - start) * (nodes + 1) / 2
    mean_flux = afterglow.compute_flux(np.log10(times)) @ weights / 2
    noise_sigma = np.hypot(cadence.log_flux_err, afterglow.scatter)
    flux = mean_flux * 10 ** (noise_sigma * to_generator(rng).normal(size=len(times)))
    curve = LightCurve(
        name,
        cadence.time,
        flux,
        flux * LN10 * cadence.log_flux_err,
        time_lo=cadence.time_lo,
        time_hi=cadence.time_hi,
        unit=unit,
        flux_kind="unabsorbed",
        source="simulation",
    )
    return SimulatedBurst(curve, afterglow)


def build_truth_table(bursts: Iterable[SimulatedBurst[Afterglow]]) -> Table:
    """Tabulate the true parameters of simulated W07 bursts.

    Parameters
    ----------
    bursts
        The result of `simulate_bursts` or `observe_catalog`.

    Returns
    -------
    astropy.table.Table
        One row for each burst. The time of an absent feature is NaN.
    """
    bursts = to_w07_bursts(bursts)
    table = Table({"name": [burst.curve.name for burst in bursts]})
    for name in ("log_ta", "log_fa", "alpha", "log_t_start", "log_t_break", "scatter"):
        table[name] = np.array([getattr(burst.truth, name) for burst in bursts], dtype=float)
    table["n_flares"] = [len(burst.truth.flares) for burst in bursts]
    table["morphology"] = [burst.truth.morphology for burst in bursts]
    return table


def to_w07_bursts(bursts: object) -> list[SimulatedBurst[Afterglow]]:
    """Convert a ``bursts`` argument to a list, and check that each truth is an `Afterglow`.

    Parameters
    ----------
    bursts
        One `SimulatedBurst` or several.

    Returns
    -------
    list of SimulatedBurst
        The same bursts.
    """
    burst_list = to_list(bursts, SimulatedBurst, "bursts")
    for burst in burst_list:
        if not isinstance(burst.truth, Afterglow):
            raise InputError(
                f"bursts must have an Afterglow as truth, got a {type(burst.truth).__name__}"
            )
    return burst_list


def format_simulated_name(index: int) -> str:
    """Format a simulated burst's name, which is also its seed label.

    Parameters
    ----------
    index
        The burst's position, from 0.

    Returns
    -------
    str
        A name such as ``SIM00042``.
    """
    return f"SIM{index:05d}"


def compute_mean_log_fa(log_ta: Floats | float) -> Floats:
    """Compute the mean plateau flux of the simulated population, in which Fa ~ 1 / Ta.

    Parameters
    ----------
    log_ta
        log10 of the plateau's end time in seconds.

    Returns
    -------
    numpy.ndarray
        The mean of log10 Fa, with Fa in erg/cm2/s.
    """
    return np.asarray(_MEAN_LOG_FA - (log_ta - _MEAN_LOG_TA))


def draw_flares(
    log_t_first: float, log_t_latest: float, rng: np.random.Generator
) -> tuple[Flare, ...]:
    """Draw one to three flares, with contrasts of 1 to 16 and random profiles.

    Parameters
    ----------
    log_t_first
        The log time of the first observation.
    log_t_latest
        The latest log time of a peak. It is raised if the range would be under 0.1 dex.
    rng
        The random generator.

    Returns
    -------
    tuple of Flare
        The flares, in no particular order.
    """
    min_log_t = log_t_first + _FLARE_DELAY_DEX
    max_log_t = max(log_t_latest, log_t_first + 2 * _FLARE_DELAY_DEX)
    flare_count = rng.integers(1, _MAX_FLARE_COUNT + 1)
    return tuple(
        Flare(
            log_t=rng.uniform(min_log_t, max_log_t),
            width=rng.uniform(*_FLARE_WIDTH_RANGE_DEX),
            contrast=10 ** rng.uniform(*_FLARE_LOG_CONTRAST_RANGE),
            profile=FLARE_PROFILES[rng.integers(len(FLARE_PROFILES))],
        )
        for _ in range(flare_count)
    )


def add_random_features(
    plateau: Afterglow, log_t_first: float, morphology: str, rng: np.random.Generator
) -> Afterglow:
    """Add a steep decay, scatter, and the flares or late break of a morphology class.

    Parameters
    ----------
    plateau
        Provides Ta, Fa and alpha.
    log_t_first
        The log time of the first observation.
    morphology
        One of `MORPHOLOGY_CLASSES`.
    rng
        The random generator.

    Returns
    -------
    Afterglow
        A copy with the features. Its `log_t_start` is never None.
    """
    features = morphology.split("+")
    flares: tuple[Flare, ...] = ()
    if "flares" in features:
        flares = draw_flares(log_t_first, plateau.log_ta + _MAX_FLARE_DEX_AFTER_TA, rng)
    log_t_start = log_t_first + rng.uniform(*_STEEP_DECAY_LENGTH_RANGE_DEX)
    steep_index = rng.uniform(*_STEEP_INDEX_RANGE)
    log_t_break = None
    if "break" in features:
        log_t_break = plateau.log_ta + rng.uniform(*_LATE_BREAK_DELAY_RANGE_DEX)
    return replace(
        plateau,
        flares=flares,
        log_t_start=log_t_start,
        steep_index=steep_index,
        log_t_break=log_t_break,
        break_steepening=rng.uniform(*_BREAK_STEEPENING_RANGE),
        scatter=rng.uniform(0.0, MAX_SCATTER_DEX),
    )


def _to_class_names(classes: str | Iterable[str]) -> tuple[str, ...]:
    class_names = to_strings(classes, "`classes`")
    if not class_names:
        raise InputError(f"`classes` must name at least one of {', '.join(MORPHOLOGY_CLASSES)}")
    for name in class_names:
        check_choice(name, MORPHOLOGY_CLASSES, "each of `classes`")
    return class_names


def _extract_cadences(cadences: Iterable[LightCurve]) -> list[Cadence]:
    """Extract the cadences that have enough bins. The result is empty only if the argument is."""
    curves = to_list(cadences, LightCurve, "`cadences`")
    all_cadences = [Cadence.from_lightcurve(curve) for curve in curves]
    usable = [cadence for cadence in all_cadences if len(cadence.time) >= MIN_CADENCE_BIN_COUNT]
    if curves and not usable:
        raise InputError(
            f"`cadences` has no light curve with at least {MIN_CADENCE_BIN_COUNT} detections"
        )
    return usable


def _draw_observable_afterglow(
    real_cadences: Sequence[Cadence], morphology: str, steep_decay: bool, rng: np.random.Generator
) -> tuple[Afterglow, Cadence]:
    """Draw afterglows and cadences until a plateau is observable.

    The cadence is simulated if `real_cadences` is empty.
    """
    for _ in range(_MAX_ATTEMPT_COUNT):
        if real_cadences:
            cadence = real_cadences[int(rng.integers(len(real_cadences)))]
            log_t_first = np.log10(cadence.time[0])
        else:
            log_t_first = rng.uniform(*FIRST_LOG_T_RANGE)
        log_ta = rng.normal(_MEAN_LOG_TA, _LOG_TA_SIGMA)
        log_fa = rng.normal(float(compute_mean_log_fa(log_ta)), LOG_FA_SIGMA)
        plateau = Afterglow(log_ta=log_ta, log_fa=log_fa, alpha=rng.uniform(*_ALPHA_RANGE))
        afterglow = add_random_features(plateau, log_t_first, morphology, rng)
        log_t_start = cast(float, afterglow.log_t_start)
        if log_ta < log_t_start + _MIN_PLATEAU_LENGTH_DEX:
            continue
        if not steep_decay:
            afterglow = replace(afterglow, log_t_start=None)
        if not real_cadences:
            cadence = simulate_swift_cadence(afterglow, rng, log_t_first=log_t_first)
        if _is_observable(afterglow, log_t_start, np.log10(cadence.time)):
            return afterglow, cadence
    raise InputError("`cadences` has no light curve that is long enough to show a plateau")


def _is_observable(afterglow: Afterglow, log_t_start: float, log_t: Floats) -> bool:
    """Test whether bins at `log_t` sample the plateau, the decay after it, and every feature."""
    if np.sum((log_t > log_t_start) & (log_t < afterglow.log_ta)) < _MIN_BINS_ON_PLATEAU:
        return False
    if np.sum(log_t > afterglow.log_ta) < _MIN_BINS_AFTER_PLATEAU:
        return False
    feature_times = [afterglow.log_ta + _TRANSITION_LENGTH_DEX]
    feature_times.extend(flare.log_t for flare in afterglow.flares)
    if afterglow.log_t_break is not None:
        feature_times.append(afterglow.log_t_break)
    return bool(log_t[-1] > max(feature_times) + _MIN_DEX_AFTER_FEATURES)
