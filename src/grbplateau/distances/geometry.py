"""Conversions among expansion rates, distance moduli and areas, and splines on a redshift grid."""

import numpy as np
from scipy.interpolate import CubicSpline

from grbplateau.utils.typing import Floats

SPEED_OF_LIGHT_KM_S = 299792.458
MAG_PER_DEX = 2.5
"""Converts a change of log10(4 pi dL^2) to a change of distance modulus."""
DEX_PER_MAG = 1 / MAG_PER_DEX
_TEN_PARSECS_CM = 3.0856775814913674e19
_LOG_AREA_AT_10_PC = float(np.log10(4 * np.pi * _TEN_PARSECS_CM**2))
_REFERENCE_H0_KM_S_MPC = 70
_GRID_REDSHIFT_OFFSET = 0.05
"""A grid is uniform in log(z + offset), so its spacing stays finite at z = 0."""


def log_area(modulus: Floats) -> Floats:
    """Convert a distance modulus to the area of the sphere at the luminosity distance dL.

    Parameters
    ----------
    modulus
        In mag, of any shape.

    Returns
    -------
    numpy.ndarray
        log10 of 4 pi dL^2 in cm2.
    """
    return _LOG_AREA_AT_10_PC + DEX_PER_MAG * modulus


def to_distance_modulus(log_area: Floats) -> Floats:
    """Convert the area of the sphere at the luminosity distance dL to a distance modulus.

    Parameters
    ----------
    log_area
        log10 of 4 pi dL^2 in cm2, of any shape.

    Returns
    -------
    numpy.ndarray
        In mag.
    """
    return MAG_PER_DEX * (log_area - _LOG_AREA_AT_10_PC)


def make_redshift_grid(z_min: float, z_max: float, size: int) -> Floats:
    """Make a grid that is densest at low redshift, where a distance modulus is most curved.

    Parameters
    ----------
    z_min, z_max
        The first and last redshifts, which the grid contains exactly.
    size
        The number of points.

    Returns
    -------
    numpy.ndarray
        Increasing redshifts, shape (size,).
    """
    offset = _GRID_REDSHIFT_OFFSET
    grid = np.geomspace(z_min + offset, z_max + offset, size) - offset
    grid[0] = z_min
    grid[-1] = z_max
    return grid


def build_interpolation_matrix(grid: Floats, z: Floats) -> Floats:
    """Build the linear map from values on a grid to the values of their cubic spline.

    Parameters
    ----------
    grid
        Increasing redshifts.
    z
        The redshifts at which to evaluate the spline.

    Returns
    -------
    numpy.ndarray
        Shape (len(z), len(grid)).
    """
    return np.asarray(CubicSpline(grid, np.eye(len(grid)))(z))


def build_integration_matrix(grid: Floats, z: Floats) -> Floats:
    """Build the linear map from values on a grid to the integrals of their cubic spline.

    Parameters
    ----------
    grid
        Increasing redshifts that start at 0.
    z
        The upper limits of the integrals.

    Returns
    -------
    numpy.ndarray
        Shape (len(z), len(grid)).
    """
    return np.asarray(CubicSpline(grid, np.eye(len(grid))).antiderivative()(z))


def compute_hubble_law_modulus(z: Floats) -> Floats:
    """Compute the distance modulus of the linear Hubble law, dL = c z / (70 km/s/Mpc).

    Subtracting it from any cosmology's modulus removes the singularity at z = 0.

    Parameters
    ----------
    z
        Positive redshifts, of any shape.

    Returns
    -------
    numpy.ndarray
        In mag.
    """
    return convert_mpc_to_modulus(SPEED_OF_LIGHT_KM_S * z / _REFERENCE_H0_KM_S_MPC)


def compute_modulus_from_hubble(grid: Floats, hubble: Floats, z: Floats) -> Floats:
    """Integrate H(z) to distance moduli in a flat universe: Eqs. 3 and 4 of Aurpa, Habib and Rani.

    Parameters
    ----------
    grid
        Increasing redshifts that start at 0.
    hubble
        H in km/s/Mpc, shape (..., len(grid)).
    z
        Positive redshifts within the grid.

    Returns
    -------
    numpy.ndarray
        In mag, shape (..., len(z)).
    """
    integral = (1 / hubble) @ build_integration_matrix(grid, z).T
    return convert_mpc_to_modulus((1 + z) * SPEED_OF_LIGHT_KM_S * integral)


def convert_mpc_to_modulus(luminosity_distance_mpc: Floats) -> Floats:
    """Convert a luminosity distance to a distance modulus.

    Parameters
    ----------
    luminosity_distance_mpc
        Positive distances in Mpc, of any shape.

    Returns
    -------
    numpy.ndarray
        In mag.
    """
    return np.asarray(5 * np.log10(luminosity_distance_mpc) + 25)
