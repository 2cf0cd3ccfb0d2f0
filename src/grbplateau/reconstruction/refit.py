"""The metric of Kaushal et al. (2026): refit W07 with the added points counted as data.

Parameter arrays are in the order (log Ta, log Fa, alpha).
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from grbplateau.core.lightcurve import LightCurve
from grbplateau.plateau.least_squares import LeastSquaresFit
from grbplateau.reconstruction.filling import Reconstruction, reconstruct_many
from grbplateau.reconstruction.interval_calibration import Recipe
from grbplateau.reconstruction.protocol import LogPoints, Model
from grbplateau.reconstruction.scatter import compute_rms
from grbplateau.reconstruction.w07_fit import fit_w07
from grbplateau.simulation import Afterglow
from grbplateau.utils.typing import Bools, Floats

OUTLIER_CHANGE_PERCENT = 100.0
"""An error that grows by this percentage or more is excluded from means."""

_BAND_COLUMNS = ("time", "flux", "flux_lo95", "flux_hi95")


@dataclass(frozen=True)
class Trial:
    """A trimmed light curve, and its W07 parameters and their errors before reconstruction."""

    curve: LightCurve
    values: Floats
    errors: Floats

    @classmethod
    def from_lightcurve(cls, curve: LightCurve) -> Self:
        """Create a trial from a weighted least-squares fit.

        Parameters
        ----------
        curve
            A light curve that is trimmed to the plateau and the decay after it.

        Returns
        -------
        Trial
            The light curve with its fitted parameters.
        """
        fit = fit_w07(LogPoints.from_lightcurve(curve), weighted=True)
        return cls(curve, fit.values, fit.errors)


@dataclass(frozen=True)
class Refit:
    """The result of one trial.

    Attributes
    ----------
    fit, uniform_grid_fit
        The fits with points added on the recipe's grid, and on the uniform grid.
    added
        The points added on the recipe's grid.
    band
        log10 of the time, the point estimate and the bounds of the 95% interval; shape (4, T).
    rms_residual
        The model's rms residual at the observed points, in dex.
    cpu_seconds
        The CPU time of fitting the gap model.
    """

    fit: LeastSquaresFit
    uniform_grid_fit: LeastSquaresFit
    added: LogPoints
    band: Floats
    rms_residual: float
    cpu_seconds: float


def refit_with_added_points(
    model: Model, seed: int, trials: Sequence[Trial], recipe: Recipe = "published"
) -> list[Refit]:
    """Reconstruct each light curve, and refit it without weights from its earlier parameters.

    Parameters
    ----------
    model
        The gap model.
    seed
        The run's seed.
    trials
        The light curves, with their fits before reconstruction.
    recipe
        Selects the grid and the noise of the added points.

    Returns
    -------
    list of Refit
        One for each trial.

    Raises
    ------
    ConvergenceError
        If a refit does not converge.
    """
    start_time = time.process_time()
    curves = [trial.curve for trial in trials]
    reconstructions = reconstruct_many(curves, model=model, recipe=recipe, seed=seed)
    cpu_seconds = time.process_time() - start_time
    return [
        _refit_trial(trial, reconstruction, cpu_seconds / len(trials))
        for trial, reconstruction in zip(trials, reconstructions, strict=True)
    ]


def _refit_trial(trial: Trial, reconstruction: Reconstruction, cpu_seconds: float) -> Refit:
    points = reconstruction.points
    return Refit(
        fit=_fit_all_points(reconstruction, trial.values),
        uniform_grid_fit=_fit_all_points(replace(reconstruction, grid="uniform"), trial.values),
        added=reconstruction.added,
        band=np.log10([reconstruction.band[name].value for name in _BAND_COLUMNS]),
        rms_residual=compute_rms(reconstruction.predictor.predict(points.log_t) - points.log_flux),
        cpu_seconds=cpu_seconds,
    )


def _fit_all_points(reconstruction: Reconstruction, start: Floats) -> LeastSquaresFit:
    observed = reconstruction.points
    added = reconstruction.added
    combined = LogPoints(
        observed.name,
        np.r_[observed.log_t, added.log_t],
        np.r_[observed.log_flux, added.log_flux],
        np.r_[observed.log_flux_err, added.log_flux_err],
    )
    return fit_w07(combined, weighted=False, start=start)


def compute_error_fraction(values: Floats, errors: Floats) -> Floats:
    """Compute the paper's error fractions (Eqs. 27 to 29).

    Parameters
    ----------
    values, errors
        Fitted parameters and their one-sigma errors, of equal shape.

    Returns
    -------
    numpy.ndarray
        The absolute value of each error divided by its parameter.
    """
    return np.asarray(np.abs(errors / values))


def compute_error_change(trial: Trial, refit: LeastSquaresFit) -> Floats:
    """Compute the change in the error fractions that reconstruction causes (Eq. 30).

    Parameters
    ----------
    trial
        Holds the fit before reconstruction.
    refit
        The fit after reconstruction.

    Returns
    -------
    numpy.ndarray
        Percentages, shape (3,). They are negative where an error shrinks.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        fraction_before = compute_error_fraction(trial.values, trial.errors)
        fraction_after = compute_error_fraction(refit.values, refit.errors)
        return 100 * (fraction_after / fraction_before - 1)


def compute_errors_from_truth(
    pairs: Sequence[tuple[Afterglow, LeastSquaresFit]],
) -> tuple[Floats, Bools]:
    """Compare fits of simulated bursts with their true parameters.

    Parameters
    ----------
    pairs
        The true afterglow and the fit of each of N bursts.

    Returns
    -------
    absolute_errors : numpy.ndarray
        The absolute difference of each parameter from its true value, shape (N, 3).
    is_covered : numpy.ndarray
        Whether that is less than the fit's one-sigma error, shape (N, 3).
    """
    differences = [fit.values - (truth.log_ta, truth.log_fa, truth.alpha) for truth, fit in pairs]
    absolute_errors = np.abs(differences).reshape(-1, 3)
    quoted_errors = np.array([fit.errors for _, fit in pairs]).reshape(-1, 3)
    return absolute_errors, absolute_errors < quoted_errors
