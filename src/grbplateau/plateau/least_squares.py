"""Least-squares fits of a `Shape` in log flux."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize

from grbplateau.errors import ConvergenceError, TooFewPointsError
from grbplateau.plateau.shapes import W07, Shape
from grbplateau.utils.typing import Floats

_TA_GRID_SIZE = 150
_POINTS_PER_CHUNK = 2000
"""The Ta grid is split into one chunk for each multiple of this many points, to bound memory."""
_LOG_TA_TOLERANCE = 1e-8
_JACOBIAN_STEP = 1e-6
_MIN_SINGULAR_VALUE_RATIO = 1e-6
"""Below this ratio of smallest to largest singular value, the parameters are degenerate."""


@dataclass(frozen=True)
class LeastSquaresFit:
    """The optimum of a least-squares fit.

    Attributes
    ----------
    values
        The best-fitting values, in the order of `Shape.parameters`.
    covariance
        Their covariance, scaled by `reduced_chi2`; infinite if the data do not determine them.
    reduced_chi2
        Chi-square per degree of freedom.
    """

    values: Floats
    covariance: Floats
    reduced_chi2: float

    @property
    def errors(self) -> Floats:
        """The one-sigma errors of `values`."""
        return np.sqrt(np.diag(self.covariance))


def fit_least_squares(
    log_t: Floats,
    log_flux: Floats,
    log_flux_err: Floats | None = None,
    *,
    shape: Shape = W07,
    start: Sequence[float] | None = None,
) -> LeastSquaresFit:
    """Fit a shape to points by least squares.

    Parameters
    ----------
    log_t, log_flux
        log10 of the times in seconds and of the fluxes, shape (N,).
    log_flux_err
        One-sigma errors in dex, shape (N,). Without them the fit is unweighted.
    shape
        The curve to fit.
    start
        Initial values, from which Levenberg-Marquardt finds an unbounded local optimum, as in the
        published recipe. Without them, the result is the global optimum with Ta inside the data.

    Returns
    -------
    LeastSquaresFit
        The optimum and its covariance.

    Raises
    ------
    ConvergenceError
        If the weighted residuals are not finite.
    """

    def compute_residuals(values: Floats) -> Floats:
        return (shape.log_flux(log_t, *values) - log_flux) * weights

    with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
        weights = np.ones_like(log_t) if log_flux_err is None else 1 / log_flux_err
        _check_finite(log_t, (log_flux * weights) ** 2, weights**2)
        if start is None:
            values = _find_global_optimum(log_t, log_flux, weights, shape)
        else:
            values = _find_local_optimum(compute_residuals, np.array(start, float))
        degrees_of_freedom = max(len(log_t) - len(values), 1)
        reduced_chi2 = float(np.sum(compute_residuals(values) ** 2) / degrees_of_freedom)
        covariance = _estimate_covariance(compute_residuals, values, reduced_chi2)
    return LeastSquaresFit(values, covariance, reduced_chi2)


def _check_finite(*arrays: Floats) -> None:
    """Stop before LAPACK or MINPACK is given an array that has overflowed."""
    if not all(np.isfinite(array).all() for array in arrays):
        raise ConvergenceError(
            "least squares failed, since its weighted residuals are not finite; check the flux errors"
        )


def _find_local_optimum(compute_residuals: Callable[[Floats], Floats], start: Floats) -> Floats:
    residuals = compute_residuals(start)
    _check_finite(residuals)
    if len(residuals) < len(start):
        raise TooFewPointsError(
            f"least squares needs at least {len(start)} points, got {len(residuals)}"
        )
    return np.asarray(optimize.least_squares(compute_residuals, start, method="lm").x)


def _find_global_optimum(log_t: Floats, log_flux: Floats, weights: Floats, shape: Shape) -> Floats:
    """Scan Ta with the linear parameters profiled out, and refine the best grid point."""

    def solve_linear_parameters(log_ta: Floats) -> tuple[Floats, Floats]:
        """Return the best linear parameters at each log Ta, and their chi-square."""
        basis = shape.compute_basis(log_t, log_ta[:, None])
        design = np.stack([np.ones_like(basis[0]), *basis], axis=-1) * weights[:, None]
        normal_matrix = design.mT @ design
        target = design.mT @ (log_flux * weights)
        coefficients = _solve_normal_equations(normal_matrix, target)
        if "t_rise" in shape.extra_parameters:  # A negative rise time would be a steep decay.
            without_rise = _solve_normal_equations(normal_matrix[:, :2, :2], target[:, :2])
            with_zero_rise = np.pad(without_rise, ((0, 0), (0, 1)))
            coefficients = np.where(coefficients[:, 2:] < 0, with_zero_rise, coefficients)
        chi2 = np.sum((np.matvec(design, coefficients) - log_flux * weights) ** 2, axis=1)
        return coefficients, chi2

    def compute_chi2(log_ta: Floats) -> Floats:
        return solve_linear_parameters(log_ta)[1]

    grid = np.linspace(log_t.min(), log_t.max(), _TA_GRID_SIZE)
    chunks = np.array_split(grid, min(_TA_GRID_SIZE, 1 + len(log_t) // _POINTS_PER_CHUNK))
    best_index = int(np.argmin(np.concatenate([compute_chi2(chunk) for chunk in chunks])))
    best_log_ta = optimize.minimize_scalar(
        lambda log_ta: compute_chi2(np.array([log_ta]))[0],
        bounds=(grid[max(best_index - 1, 0)], grid[min(best_index + 1, _TA_GRID_SIZE - 1)]),
        options={"xatol": _LOG_TA_TOLERANCE},
    ).x
    best_coefficients, _ = solve_linear_parameters(np.array([best_log_ta]))
    return np.asarray(np.r_[best_log_ta, best_coefficients[0]])


def _solve_normal_equations(normal_matrix: Floats, target: Floats) -> Floats:
    _check_finite(normal_matrix, target)
    return np.asarray(np.matvec(np.linalg.pinv(normal_matrix, hermitian=True), target))


def _estimate_covariance(
    compute_residuals: Callable[[Floats], Floats], values: Floats, reduced_chi2: float
) -> Floats:
    """Invert J^T J by the SVD of the central-difference Jacobian J, with normalized columns."""
    differences = [
        compute_residuals(values + step) - compute_residuals(values - step)
        for step in _JACOBIAN_STEP * np.eye(len(values))
    ]
    jacobian = np.array(differences).T / (2 * _JACOBIAN_STEP)
    _check_finite(jacobian)
    column_norms = np.linalg.norm(jacobian, axis=0) + 1e-300
    _, singular_values, axes = np.linalg.svd(jacobian / column_norms, full_matrices=False)
    if singular_values[-1] < _MIN_SINGULAR_VALUE_RATIO * singular_values[0]:
        return np.full((len(values), len(values)), np.inf)
    covariance = (axes.T / singular_values**2) @ axes / np.outer(column_norms, column_norms)
    return np.asarray(covariance * reduced_chi2)
