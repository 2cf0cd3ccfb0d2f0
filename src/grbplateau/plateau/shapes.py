"""Analytic shapes of a plateau and the decay after it.

W07 is the curve of Willingale et al. (2007). At a fixed Ta every shape is linear in its other
parameters, so a basis defines it: ``log_flux = log_fa + basis(log_t, log_ta) @ (alpha, ...)``.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from grbplateau.core.lightcurve import LN10
from grbplateau.utils.typing import Floats
from grbplateau.utils.validation import check_choice

SMOOTH_BREAK_DELTA = 0.3
"""The break width of the smoothly broken power law in ln t: ``delta`` in astropy's model."""


@dataclass(frozen=True)
class Shape:
    """A plateau that ends at Ta, followed by a power law of index ``alpha``.

    Attributes
    ----------
    name
        Its value of the ``shape`` option.
    extra_parameters
        The names of its parameters after ``log_ta``, ``log_fa`` and ``alpha``.
    compute_basis
        Takes log10 t and log10 Ta. Returns one array for ``alpha`` and one for each extra parameter.
    """

    name: str
    extra_parameters: tuple[str, ...]
    compute_basis: Callable[[Floats, Floats | float], list[Floats]]

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names of all parameters, in order."""
        return ("log_ta", "log_fa", "alpha", *self.extra_parameters)

    def log_flux(self, log_t: ArrayLike, *parameters: Floats | float) -> Floats:
        """Evaluate the shape.

        Parameters
        ----------
        log_t
            log10 of the times in seconds.
        *parameters
            The values of `parameters`, in order. They broadcast against `log_t`.

        Returns
        -------
        numpy.ndarray
            log10 of the flux, in the unit of Fa.
        """
        log_ta, log_fa, *coefficients = parameters
        basis = self.compute_basis(np.asarray(log_t, dtype=float), log_ta)
        terms = zip(coefficients, basis, strict=True)
        return np.asarray(log_fa + sum(coefficient * column for coefficient, column in terms))


def _compute_w07_basis(log_t: Floats, log_ta: Floats | float) -> list[Floats]:
    """Compute the basis of Eq. 1 in Kaushal et al. (2026), without the rise."""
    log_ratio = log_t - log_ta
    return [-np.expm1(LN10 * np.minimum(log_ratio, 0)) / LN10 - np.maximum(log_ratio, 0)]


def _compute_w07_rise_basis(log_t: Floats, log_ta: Floats | float) -> list[Floats]:
    """Compute the basis of Eq. 1 in full, with the factor exp(-t_rise / t)."""
    (decay,) = _compute_w07_basis(log_t, log_ta)
    return [decay, np.broadcast_to(-(10**-log_t) / LN10, decay.shape)]


def _compute_broken_basis(log_t: Floats, log_ta: Floats | float) -> list[Floats]:
    log_ratio = log_t - log_ta
    return [-np.maximum(log_ratio, 0), -np.minimum(log_ratio, 0)]


def _compute_smoothly_broken_basis(log_t: Floats, log_ta: Floats | float) -> list[Floats]:
    log_ratio = log_t - log_ta
    softplus = np.logaddexp(0, LN10 * log_ratio / SMOOTH_BREAK_DELTA)
    ramp = SMOOTH_BREAK_DELTA * (softplus - np.log(2)) / LN10
    return [-ramp, ramp - log_ratio]


W07 = Shape("w07", (), _compute_w07_basis)
SHAPES = {
    shape.name: shape
    for shape in (
        W07,
        Shape("w07-rise", ("t_rise",), _compute_w07_rise_basis),
        Shape("broken", ("alpha_plateau",), _compute_broken_basis),
        Shape("smoothly-broken", ("alpha_plateau",), _compute_smoothly_broken_basis),
    )
}


def get_shape(name: str) -> Shape:
    """Look up the curve whose Ta, Fa and alpha a fit reports.

    Parameters
    ----------
    name
        A key of `SHAPES`, or ``free``, which reports those of W07.

    Returns
    -------
    Shape
        The analytic shape.
    """
    shapes = {"free": W07, **SHAPES}
    check_choice(name, shapes, "`shape`")
    return shapes[name]
