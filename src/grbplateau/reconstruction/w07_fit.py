"""Least-squares fits of the Willingale et al. (2007) function, whose errors name the burst."""

from grbplateau.errors import ConvergenceError
from grbplateau.plateau.least_squares import LeastSquaresFit, fit_least_squares
from grbplateau.reconstruction.protocol import LogPoints
from grbplateau.utils.typing import Floats

_PARAMETER_COUNT = 3


def fit_w07(points: LogPoints, *, weighted: bool, start: Floats | None = None) -> LeastSquaresFit:
    """Fit W07 to log flux by least squares.

    Parameters
    ----------
    points
        The points to fit, in any order.
    weighted
        Weight the residuals by the errors of the points.
    start
        Initial (log Ta, log Fa, alpha) for a local, unbounded search. By default the search is
        global, with Ta inside the data.

    Returns
    -------
    LeastSquaresFit
        The best values. Their covariance is infinite if the data do not determine them.

    Raises
    ------
    TooFewPointsError
        If there are fewer distinct times than parameters.
    ConvergenceError
        If the search reaches values at which the residuals are not finite.
    """
    points.check_time_count(_PARAMETER_COUNT, "a W07 fit")
    try:
        return fit_least_squares(
            points.log_t,
            points.log_flux,
            points.log_flux_err if weighted else None,
            start=None if start is None else start.tolist(),
        )
    except ConvergenceError as error:
        raise ConvergenceError(f"{points.name}: the W07 fit did not converge: {error}") from error
