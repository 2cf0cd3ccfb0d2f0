"""Gap filling: fit a model to a light curve, and add flagged points."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args, override

import numpy as np
from astropy import units as u
from astropy.table import Table
from numpy.typing import ArrayLike

from grbplateau.core.lightcurve import LN10, LightCurve
from grbplateau.errors import InputError
from grbplateau.reconstruction import grids
from grbplateau.reconstruction.arguments import to_seconds
from grbplateau.reconstruction.interval_calibration import Recipe, fit_predictors
from grbplateau.reconstruction.protocol import LogPoints, Model, Predictor, ReconstructionError
from grbplateau.reconstruction.published_noise import (
    compute_published_quantiles,
    draw_published_points,
)
from grbplateau.reconstruction.settings import resolve_model
from grbplateau.stats.estimates import INTERVAL_LEVELS
from grbplateau.utils.html_repr import TabularResult
from grbplateau.utils.random import Seed, create_rng, resolve_seed
from grbplateau.utils.typing import Floats, StrPath
from grbplateau.utils.validation import check_choice, to_integer

Grid = Literal["gaps", "uniform", "published"]

_BAND_COLUMNS = ("flux_lo95", "flux_lo68", "flux_hi68", "flux_hi95")
_BAND_LEVELS = np.sort(INTERVAL_LEVELS)
_BAND_TIME_COUNT = 200
_MIN_ADDED_ERROR_DEX = 1e-6
"""A light curve takes a row with zero error for an upper limit."""
_MAX_ABS_LOG_FLUX = 300.0
"""Beyond this, a flux overflows or underflows double precision."""


@dataclass(frozen=True, repr=False, eq=False)
class Reconstruction(TabularResult):
    """A light curve and a gap model fitted to it. Added points are predictions, not measurements.

    Attributes
    ----------
    observed
        The input, without any rows that an earlier reconstruction added.
    model, predictor
        The model's settings, and the fitted model.
    recipe, grid, seed
        The options of `reconstruct`.
    """

    observed: LightCurve
    model: Model
    predictor: Predictor
    recipe: Recipe
    grid: Grid
    seed: int

    @cached_property
    def points(self) -> LogPoints:
        """The detections to which the model was fitted."""
        return LogPoints.from_lightcurve(self.observed)

    @cached_property
    def added(self) -> LogPoints:
        """The added points: point estimates with predictive errors, or with the paper's noise."""
        name = self.observed.name
        log_t = self._make_grid()
        if not len(log_t):
            return LogPoints(name, log_t, np.empty(0), np.empty(0))
        rng = create_rng(self.seed, "added", name)
        if self.recipe == "published":
            log_fluxes, errors = draw_published_points(
                self.model, self.predictor, self.points, log_t, rng
            )
            log_flux = log_fluxes[0]
            log_flux_err = errors[0]
        else:
            one_sigma_levels = INTERVAL_LEVELS[:2]
            log_flux, lo68, hi68 = self.predictor.predict_with_quantiles(
                log_t, one_sigma_levels, rng
            )
            log_flux_err = np.maximum((hi68 - lo68) / 2, _MIN_ADDED_ERROR_DEX)
        self._check_log_flux(log_flux)
        return LogPoints(name, log_t, log_flux, log_flux_err)

    @cached_property
    def curve(self) -> LightCurve:
        """The observed rows, and the added rows flagged as ``reconstructed``."""
        observed = self.observed
        added_count = len(self.added)
        time = 10**self.added.log_t
        flux = 10**self.added.log_flux
        flux_err = flux * LN10 * self.added.log_flux_err
        return observed.replace(
            time=np.r_[observed.time, time],
            time_lo=np.r_[observed.time_lo, time],
            time_hi=np.r_[observed.time_hi, time],
            flux=np.r_[observed.flux, flux],
            flux_err=[np.r_[observed.flux_err_lo, flux_err], np.r_[observed.flux_err_hi, flux_err]],
            upper_limit=np.pad(observed.upper_limit, (0, added_count)),
            reconstructed=np.arange(len(observed) + added_count) >= len(observed),
            instrument=np.r_[observed.instrument, np.full(added_count, "")],
        )

    @cached_property
    def band(self) -> Table:
        """The point estimate and its 68% and 95% intervals, on a dense grid across the data."""
        log_t = np.linspace(self.points.log_t[0], self.points.log_t[-1], _BAND_TIME_COUNT)
        rng = create_rng(self.seed, "band", self.observed.name)
        if self.recipe == "published":
            quantiles = compute_published_quantiles(
                self.model, self.predictor, self.points, log_t, _BAND_LEVELS, rng
            )
            log_fluxes = np.vstack([self.predictor.predict(log_t), quantiles])
        else:
            log_fluxes = self.predictor.predict_with_quantiles(log_t, _BAND_LEVELS, rng)
        self._check_log_flux(log_fluxes)
        columns = {"time": 10**log_t * u.s}
        for name, log_flux in zip(["flux", *_BAND_COLUMNS], log_fluxes, strict=True):
            columns[name] = 10**log_flux * self.observed.unit
        return Table(columns, meta=self._get_metadata())

    def draw(self, times: ArrayLike, n: int = 400, seed: Seed = 0) -> Floats:
        """Draw the fluxes that measurements without error would give.

        Parameters
        ----------
        times
            One or T times since the trigger: seconds, a quantity, or a list of quantities.
        n
            The number of draws.
        seed
            An integer, a `numpy.random.Generator`, or None for different draws on each call.

        Returns
        -------
        numpy.ndarray
            log10 of the flux in the light curve's unit, shape (n, T).
        """
        seconds = to_seconds(times, "times")
        is_valid = np.isfinite(seconds) & (seconds > 0)
        if not is_valid.all():
            raise InputError(f"times must be finite and positive, got {seconds[~is_valid][0]:g} s")
        draw_count = to_integer(n, "n", minimum=1)
        rng = create_rng(resolve_seed(seed), "draw", self.observed.name)
        return self.predictor.draw(np.log10(seconds), draw_count, rng)

    @override
    def to_table(self) -> Table:
        table = self.curve.to_table()
        table.meta.update(self._get_metadata())
        return table

    def _make_grid(self) -> Floats:
        log_t = self.points.log_t
        if self.grid == "published":
            return grids.make_published_grid(log_t, self.model.published_extra_point_count)
        if self.grid == "uniform":
            return grids.make_uniform_grid(log_t)
        return grids.make_gap_grid(log_t)

    def _check_log_flux(self, log_flux: Floats) -> None:
        is_valid = np.abs(log_flux) < _MAX_ABS_LOG_FLUX
        if not is_valid.all():
            raise ReconstructionError(
                f"{self.observed.name}: {self.model} diverges between the detections, where it "
                f"predicts a log10 flux of {log_flux[~is_valid][0]:.3g}; choose another `model`"
            )

    def _get_metadata(self) -> dict[str, str]:
        return {"name": self.observed.name, "model": str(self.model), "recipe": self.recipe}

    @override
    def _format_summary(self) -> str:
        return f"{self.observed.name}: {len(self.added)} points added by {self.model}"


def reconstruct(
    curve: LightCurve,
    *,
    model: Model | StrPath = "population",
    recipe: Recipe = "default",
    grid: Grid | None = None,
    seed: Seed = 0,
) -> Reconstruction:
    """Fill the gaps in a light curve.

    Parameters
    ----------
    curve
        The light curve. The model is fitted to its detections, without BAT rows.
    model
        A name in `MODELS`, a model from `get_model`, or the path of a file that ``grbplateau tune``
        or ``grbplateau train`` wrote.
    recipe
        ``"published"`` uses the settings, grid and noise of Kaushal et al. (2026), whose intervals
        are not calibrated.
    grid
        Where points are added: inside the ``"gaps"``, on a ``"uniform"`` grid, or on the
        ``"published"`` one. By default this follows the recipe.
    seed
        An integer, a `numpy.random.Generator`, or None for a random seed.

    Returns
    -------
    Reconstruction
        The filled ``curve``, its ``band`` of intervals, and the method ``draw``.

    Examples
    --------
    Fill a gap of 1 dex in a power-law decay.

    >>> import astropy.units as u
    >>> import numpy as np
    >>> import grbplateau as gp
    >>> time = np.r_[np.geomspace(200, 3e3, 30), np.geomspace(3e4, 3e5, 30)]
    >>> flux = 1e-11 * (time / 1e3) ** -1.2
    >>> filled = gp.reconstruct(gp.LightCurve("GRB 200101A", time, flux, 0.1 * flux))
    >>> filled
    <Reconstruction GRB 200101A: 24 points added by population>
    >>> log_flux = filled.draw([1e4 * u.s, 5 * u.hour], n=400, seed=1)
    >>> log_flux.shape
    (400, 2)
    >>> print(f"{np.median(log_flux[:, 0]):.1f}")
    -12.2
    """
    return reconstruct_many([curve], model=model, recipe=recipe, grid=grid, seed=seed)[0]


def reconstruct_many(
    curves: Iterable[LightCurve],
    *,
    model: Model | StrPath = "population",
    recipe: Recipe = "default",
    grid: Grid | None = None,
    seed: Seed = 0,
) -> list[Reconstruction]:
    """Fill the gaps in several light curves. On a GPU, their networks are trained in parallel.

    Parameters
    ----------
    curves
        The light curves.
    model, recipe, grid, seed
        As for `reconstruct`.

    Returns
    -------
    list of Reconstruction
        One for each light curve, in order.
    """
    if not isinstance(curves, Iterable):
        raise InputError(f"curves must be a list of LightCurve, got a {type(curves).__name__}")
    curves = list(curves)
    check_choice(recipe, get_args(Recipe), "`recipe`")
    if grid is None:
        grid = "published" if recipe == "published" else "gaps"
    check_choice(grid, get_args(Grid), "`grid`")
    seed = resolve_seed(seed)
    model = resolve_model(model)
    if recipe == "published":
        model = model.with_published_settings()
    bursts = [LogPoints.from_lightcurve(curve) for curve in curves]
    predictors = fit_predictors(model, bursts, seed, recipe)
    return [
        Reconstruction(curve.select(~curve.reconstructed), model, predictor, recipe, grid, seed)
        for curve, predictor in zip(curves, predictors, strict=True)
    ]
