"""Simulated catalogues: a burst population with a known relation, and a survey's selection."""

import reprlib
from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np
from scipy.special import ndtr

from grbplateau.core.catalog import Catalog
from grbplateau.core.lightcurve import LN10
from grbplateau.core.rest_frame import log_k_correction, log_time_dilation
from grbplateau.errors import InputError
from grbplateau.simulation.arguments import check_finite, check_finite_tuple
from grbplateau.utils.random import Seed, create_rng, resolve_seed
from grbplateau.utils.typing import Floats
from grbplateau.utils.validation import check_type, to_integer

_HUBBLE_CONSTANT_KM_S_MPC = 70
_MIN_REDSHIFT = 0.02
_LUMINOSITY_RANGE_ABOVE_BREAK_DEX = 3
_GRID_POINT_COUNT = 400
"""The size of the grids on which the redshift and luminosity distributions are tabulated."""

_BATCH_SIZE = 20_000
"""The number of bursts drawn at a time, before selection."""
_BASE_BATCH_LIMIT = 500
_BURSTS_PER_EXTRA_BATCH = 100

# The means and standard deviations of normal distributions.
_PHOTON_INDEX_DISTRIBUTION = (2.0, 0.15)
_PROMPT_PHOTON_INDEX_DISTRIBUTION = (1.6, 0.3)
_LN_T90_DISTRIBUTION = (3.5, 1.0)

_MIN_T90_SECONDS = 2.5
"""Added to every T90, so that all the bursts are long."""
_ERROR_FACTOR_RANGE = (0.5, 1.5)
_PEAK_FLUX_ERROR_DEX = 0.03
_MIN_LIMIT_WIDTH_DEX = 1e-9

type _Columns = dict[str, Floats]


@dataclass(frozen=True, kw_only=True)
class Plane:
    """The true relation ``log La = c0 + a log T* + b log Lpeak + k log(1 + z)``.

    La and Lpeak are the plateau and prompt peak luminosities in erg/s, and T* is the plateau's
    rest-frame end time in seconds. T* is independent of Lpeak, so the 2D relation has the same a.

    Attributes
    ----------
    a, b, c0, k
        The coefficients.
    sigma_int
        The intrinsic scatter of log La, in dex.
    omega_m
        The matter density of the flat LCDM cosmology, which has H0 = 70 km/s/Mpc.
    """

    a: float = -0.85
    b: float = 0.7
    c0: float = 14.2
    sigma_int: float = 0.45
    k: float = 0.0
    omega_m: float = 0.3

    def __post_init__(self) -> None:
        for name in ("a", "b", "c0", "k"):
            check_finite(getattr(self, name), name)
        check_finite(self.sigma_int, "sigma_int", minimum=0)
        check_finite(self.omega_m, "omega_m", minimum=0)


@dataclass(frozen=True)
class SoftLimit:
    """A flux limit at which the probability of measuring a plateau rises as a normal CDF.

    Attributes
    ----------
    log_fa
        The log flux (erg/cm2/s) at which the probability is 1/2, for a plateau that ends at `log_ta`.
    width
        The CDF's standard deviation in dex; 0 for a sharp limit.
    slope
        The change of the limit for each dex of Ta.
    log_ta
        The reference log time, in the observer's frame.
    """

    log_fa: float = -11.6
    width: float = 0.5
    slope: float = 0.0
    log_ta: float = 3.8

    def __post_init__(self) -> None:
        for field in fields(self):
            check_finite(getattr(self, field.name), field.name)
        check_finite(self.width, "width", minimum=0)

    def __call__(self, log_fa: Floats, log_ta: Floats) -> Floats:
        """Compute the probability of selection from the measured log Fa and log Ta."""
        limit = self.log_fa + self.slope * (np.asarray(log_ta) - self.log_ta)
        return np.asarray(ndtr((log_fa - limit) / max(self.width, _MIN_LIMIT_WIDTH_DEX)))


@dataclass(frozen=True, kw_only=True)
class Survey:
    """A burst population and its selection. The defaults give a catalogue like Swift's.

    Attributes
    ----------
    rate
        ``(low_index, peak_redshift, high_index)``. The comoving rate density is proportional to
        ``(1 + z)^low_index`` below the peak, and to ``(1 + z)^high_index`` above it.
    z_max
        The maximum redshift.
    luminosities
        ``(min_log_lpeak, faint_index, break_log_lpeak, bright_index)``. The number of bursts in each
        dex of Lpeak is proportional to ``Lpeak^-index``, with a break.
    log_t_rest
        The mean and standard deviation of the true log T*.
    trigger
        The log peak flux (erg/cm2/s) at which half of the bursts trigger, and the width in dex of
        that threshold. None triggers on all bursts.
    plateau_limit
        A function of the measured log Fa and log Ta that returns the probability of selection, such
        as a `SoftLimit`. None selects all plateaus.
    outlier_share, outlier_scatter
        The fraction of bursts that have extra scatter about the relation, and its size in dex.
    error
        The mean error of log Ta and of log Fa. Each burst's errors are 0.5 to 1.5 times this.
    ta_fa_corr
        The correlation between the two errors.
    """

    rate: tuple[float, float, float] = (2.1, 3.1, -1.4)
    z_max: float = 9.0
    luminosities: tuple[float, float, float, float] = (48.5, 0.35, 52.0, 1.4)
    log_t_rest: tuple[float, float] = (3.4, 0.8)
    trigger: tuple[float, float] | None = (-7.2, 0.2)
    plateau_limit: Callable[[Floats, Floats], Floats] | None = SoftLimit()
    outlier_share: float = 0.02
    outlier_scatter: float = 1.5
    error: float = 0.1
    ta_fa_corr: float = -0.8

    def __post_init__(self) -> None:
        check_finite_tuple(self.rate, "rate", 3)
        check_finite(self.z_max, "z_max")
        if self.z_max <= _MIN_REDSHIFT:
            raise InputError(f"z_max must be greater than {_MIN_REDSHIFT}, got {self.z_max:g}")
        check_finite_tuple(self.luminosities, "luminosities", 4)
        check_finite_tuple(self.log_t_rest, "log_t_rest", 2)
        check_finite(self.log_t_rest[1], "log_t_rest[1]", minimum=0)
        if self.trigger is not None:
            check_finite_tuple(self.trigger, "trigger", 2)
            check_finite(self.trigger[1], "trigger[1]", minimum=0)
        if self.plateau_limit is not None and not callable(self.plateau_limit):
            raise InputError(
                "plateau_limit must be a SoftLimit, a function or None, "
                f"got {reprlib.repr(self.plateau_limit)}"
            )
        check_finite(self.outlier_share, "outlier_share", minimum=0, maximum=1)
        check_finite(self.outlier_scatter, "outlier_scatter", minimum=0)
        check_finite(self.error, "error", minimum=0)
        check_finite(self.ta_fa_corr, "ta_fa_corr", minimum=-1, maximum=1)


def simulate_catalog(
    n: int, plane: Plane | None = None, survey: Survey | None = None, *, seed: Seed = 0
) -> Catalog:
    """Simulate a catalogue of plateaus with a known relation and selection.

    Parameters
    ----------
    n
        The number of bursts after selection.
    plane
        The true relation. The default is ``Plane()``.
    survey
        The population, selection and measurement errors. The default is ``Survey()``.
    seed
        An integer, a generator, or None for a random seed.

    Returns
    -------
    Catalog
        The measured values. Its extra column ``outlier`` is 1 for bursts with the extra scatter.

    Examples
    --------
    >>> catalog = simulate_catalog(50, Plane(a=-1.0), Survey(z_max=3))
    >>> len(catalog), bool(catalog.redshift.max() < 3)
    (50, True)
    """
    n = to_integer(n, "`n`", minimum=1)
    plane = Plane() if plane is None else check_type(plane, Plane, "plane")
    survey = Survey() if survey is None else check_type(survey, Survey, "survey")
    rng = create_rng(resolve_seed(seed), "catalog")

    redshift_grid = np.geomspace(_MIN_REDSHIFT, survey.z_max, _GRID_POINT_COUNT)
    log_area_grid = log_luminosity_area(redshift_grid, plane.omega_m)
    redshift_weights = _compute_redshift_weights(redshift_grid, log_area_grid, survey)
    batches: list[_Columns] = []
    selected_count = 0
    while selected_count < n:
        if len(batches) > _BASE_BATCH_LIMIT + n // _BURSTS_PER_EXTRA_BATCH:
            raise InputError(
                f"the survey's trigger and plateau_limit selected only {selected_count} of "
                f"{len(batches) * _BATCH_SIZE} simulated bursts"
            )
        redshift = _draw_from_grid(redshift_grid, redshift_weights, rng)
        log_area = np.interp(np.log(redshift), np.log(redshift_grid), log_area_grid)
        batches.append(_draw_selected_bursts(redshift, log_area, plane, survey, rng))
        selected_count += len(batches[-1]["redshift"])

    columns = {}
    for name in batches[0]:
        columns[name] = np.concatenate([batch[name] for batch in batches])[:n]
    outlier = columns.pop("outlier")
    return Catalog(
        label="simulated",
        name=np.strings.mod("SIM%05d", np.arange(n)),
        extra_columns={"outlier": outlier},
        ta_fa_corr=np.full(n, survey.ta_fa_corr),
        **columns,  # type: ignore[arg-type]
    )


def log_luminosity_area(redshift: Floats, omega_m: float) -> Floats:
    """Compute the area 4 pi dL^2 that converts flux to luminosity.

    It uses astropy, so that simulations do not share the distance integrals of the fits they test.

    Parameters
    ----------
    redshift
        The redshifts.
    omega_m
        The matter density of a flat LCDM cosmology with H0 = 70 km/s/Mpc.

    Returns
    -------
    numpy.ndarray
        log10 of the area in cm2, in the shape of `redshift`.
    """
    from astropy.cosmology import FlatLambdaCDM

    cosmology = FlatLambdaCDM(_HUBBLE_CONSTANT_KM_S_MPC, omega_m)
    distance_cm = cosmology.luminosity_distance(redshift).to_value("cm")
    return np.asarray(np.log10(4 * np.pi) + 2 * np.log10(distance_cm))


def _compute_redshift_weights(redshift: Floats, log_area: Floats, survey: Survey) -> Floats:
    """Compute the relative observed burst rate in each shell of a redshift grid."""
    low_index, peak_redshift, high_index = survey.rate
    relative_comoving_distance = 10 ** (log_area / 2 - log_area[0] / 2) / (1 + redshift)
    shell_volume = np.gradient(relative_comoving_distance**3)
    index = np.where(redshift < peak_redshift, low_index, high_index)
    rate_density = ((1 + redshift) / (1 + peak_redshift)) ** index
    return np.asarray(shell_volume / (1 + redshift) * rate_density)  # With time dilation.


def _draw_from_grid(grid: Floats, weights: Floats, rng: np.random.Generator) -> Floats:
    """Draw one batch from a tabulated distribution, by inverting its cumulative distribution."""
    cumulative = np.cumsum(weights) - weights / 2
    return np.interp(rng.uniform(cumulative[0], cumulative[-1], _BATCH_SIZE), cumulative, grid)


def _draw_log_peak_luminosity(survey: Survey, rng: np.random.Generator) -> Floats:
    """Draw one batch from the luminosity function."""
    min_log_lpeak, faint_index, break_log_lpeak, bright_index = survey.luminosities
    max_log_lpeak = break_log_lpeak + _LUMINOSITY_RANGE_ABOVE_BREAK_DEX
    grid = np.linspace(min_log_lpeak, max_log_lpeak, _GRID_POINT_COUNT)
    index = np.where(grid < break_log_lpeak, faint_index, bright_index)
    return _draw_from_grid(grid, 10 ** (index * (break_log_lpeak - grid)), rng)


def _draw_selected_bursts(
    redshift: Floats, log_area: Floats, plane: Plane, survey: Survey, rng: np.random.Generator
) -> _Columns:
    """Draw one batch of bursts at these redshifts, and select them by their measured values."""
    log_dilation = log_time_dilation(redshift)
    log_lpeak = _draw_log_peak_luminosity(survey, rng)
    log_t_rest = rng.normal(*survey.log_t_rest, _BATCH_SIZE)
    is_outlier = rng.random(_BATCH_SIZE) < survey.outlier_share
    scatter = np.hypot(plane.sigma_int, np.where(is_outlier, survey.outlier_scatter, 0.0))
    log_la = plane.c0 + plane.a * log_t_rest + plane.b * log_lpeak + plane.k * log_dilation
    log_la += scatter * rng.normal(size=_BATCH_SIZE)
    photon_index = rng.normal(*_PHOTON_INDEX_DISTRIBUTION, _BATCH_SIZE)
    prompt_photon_index = rng.normal(*_PROMPT_PHOTON_INDEX_DISTRIBUTION, _BATCH_SIZE)

    log_ta_err = survey.error * rng.uniform(*_ERROR_FACTOR_RANGE, _BATCH_SIZE)
    log_fa_err = survey.error * rng.uniform(*_ERROR_FACTOR_RANGE, _BATCH_SIZE)
    ta_deviates = rng.normal(size=_BATCH_SIZE)
    independent_part = np.sqrt(1 - survey.ta_fa_corr**2) * rng.normal(size=_BATCH_SIZE)
    fa_deviates = survey.ta_fa_corr * ta_deviates + independent_part
    peak_deviates = rng.normal(size=_BATCH_SIZE)

    log_ta = log_t_rest + log_dilation + log_ta_err * ta_deviates
    log_fa = log_la - log_area - log_k_correction(photon_index, log_dilation)
    log_fa += log_fa_err * fa_deviates
    log_peak_flux = log_lpeak - log_area - log_k_correction(prompt_photon_index, log_dilation)
    log_peak_flux += _PEAK_FLUX_ERROR_DEX * peak_deviates
    columns = {
        "redshift": redshift,
        "photon_index": photon_index,
        "t90": _MIN_T90_SECONDS + rng.lognormal(*_LN_T90_DISTRIBUTION, _BATCH_SIZE),
        "peak_flux": 10**log_peak_flux,
        "peak_flux_err": _PEAK_FLUX_ERROR_DEX * LN10 * 10**log_peak_flux,
        "prompt_photon_index": prompt_photon_index,
        "log_ta": log_ta,
        "log_ta_err": log_ta_err,
        "log_fa": log_fa,
        "log_fa_err": log_fa_err,
        "outlier": is_outlier.astype(float),
    }
    probability = _compute_selection_probability(log_ta, log_fa, log_peak_flux, survey)
    is_selected = rng.random(_BATCH_SIZE) < probability
    return {name: values[is_selected] for name, values in columns.items()}


def _compute_selection_probability(
    log_ta: Floats, log_fa: Floats, log_peak_flux: Floats, survey: Survey
) -> Floats:
    """Compute the probability that a burst triggers and that its plateau is measured."""
    probability = np.ones(len(log_ta))
    if survey.plateau_limit is not None:
        probability *= survey.plateau_limit(log_fa, log_ta)
    if survey.trigger is not None:
        log_threshold, width = survey.trigger
        probability *= ndtr((log_peak_flux - log_threshold) / max(width, _MIN_LIMIT_WIDTH_DEX))
    return probability
