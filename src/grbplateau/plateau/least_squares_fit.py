"""The least-squares method: fit one shape to every detection, and summarize it as a `PlateauFit`."""

from dataclasses import replace

import numpy as np

from grbplateau.core.fit_status import FitStatus
from grbplateau.core.lightcurve import LightCurve
from grbplateau.errors import ConvergenceError
from grbplateau.plateau.goodness import FitResiduals, compute_goodness
from grbplateau.plateau.least_squares import fit_least_squares
from grbplateau.plateau.morphology import measure_plateau_extent
from grbplateau.plateau.result import PlateauFit
from grbplateau.plateau.shapes import get_shape
from grbplateau.stats.estimates import Estimate

_MIN_TA_MARGIN_DEX = 1e-3
"""A best Ta this close to the first or last detection is at the bound of its search."""


def fit_by_least_squares(empty_fit: PlateauFit, curve: LightCurve) -> PlateauFit:
    """Fit a shape to the detections of a light curve.

    Parameters
    ----------
    empty_fit
        The fit's labels and its ``shape``, without results.
    curve
        The rows to fit. Upper limits are ignored.

    Returns
    -------
    PlateauFit
        `empty_fit` with its results and final status.
    """
    shape = get_shape(empty_fit.shape)
    detections = curve.select(~curve.upper_limit)
    log_t = detections.log_time
    try:
        optimum = fit_least_squares(
            log_t, detections.log_flux, detections.log_flux_err, shape=shape
        )
    except ConvergenceError as error:
        return replace(empty_fit, status=FitStatus.FAILED, reason=str(error))

    values = optimum.values
    errors = optimum.errors
    log_ta, _, alpha, *_ = values
    is_inside_data = log_t[0] + _MIN_TA_MARGIN_DEX < log_ta < log_t[-1] - _MIN_TA_MARGIN_DEX
    if not (is_inside_data and np.isfinite(errors).all()):
        reason = "the best-fitting Ta is unconstrained, or is at the first or last detection"
        return replace(empty_fit, status=FitStatus.NO_PLATEAU, reason=reason)
    if alpha <= 0:
        reason = "the best-fitting curve does not decay after Ta (alpha <= 0)"
        return replace(empty_fit, status=FitStatus.NO_PLATEAU, reason=reason)

    decline_dex = shape.log_flux(log_t[0], *values) - shape.log_flux(log_ta, *values)
    detection_residuals = detections.log_flux - shape.log_flux(log_t, *values)
    row_residuals = curve.log_flux - shape.log_flux(curve.log_time, *values)
    estimates = map(Estimate.from_normal, values, errors, strict=True)
    return replace(
        empty_fit,
        estimates=dict(zip(shape.parameters, estimates, strict=True)),
        ta_fa_corr=float(optimum.covariance[0, 1] / max(errors[0] * errors[1], 1e-300)),
        residuals=FitResiduals(row_residuals, in_flare=np.zeros(len(curve), bool)),
        goodness=compute_goodness(detection_residuals, detections.log_flux_err, len(values)),
        morphology=measure_plateau_extent(detections, log_t[0], log_ta, float(decline_dex)),
    ).flag_poor_fit()
