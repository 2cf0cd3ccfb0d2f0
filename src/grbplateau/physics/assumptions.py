"""Parameters of the central engine and its environment that the data do not constrain.

The command imports this module at start-up, so it must not import NumPy or astropy.
"""

import math
from dataclasses import dataclass

from grbplateau.errors import InputError
from grbplateau.utils.validation import to_number

_BOUNDS = {
    "efficiency": (0, 1),
    "beaming": (0, 90),
    "inertia": (0, 100),
    "radius": (3, 100),  # A value under the horizon of one solar mass, 3 km, is in another unit.
    "density": (0, math.inf),
    "prompt_efficiency": (0, 1),
}
"""The exclusive lower bound and the inclusive upper bound of each field."""


@dataclass(frozen=True, kw_only=True)
class Assumptions:
    """The assumed values from which a magnetar's and a jet's parameters are derived.

    Parameters
    ----------
    efficiency
        The fraction of a magnetar's spin-down power that is radiated in the light curve's band.
    beaming
        The half-angle in degrees of the two cones into which it is radiated; 90 is isotropic.
    inertia
        The magnetar's moment of inertia, in 1e45 g cm2.
    radius
        The magnetar's radius, in km.
    density
        The number density of the uniform medium around the jet, in cm^-3.
    prompt_efficiency
        The fraction of the jet's energy that is radiated as prompt emission.
    """

    efficiency: float = 1.0
    beaming: float = 90.0
    inertia: float = 1.0
    radius: float = 10.0
    density: float = 1.0
    prompt_efficiency: float = 0.2

    def __post_init__(self) -> None:
        for name, (lower_bound, upper_bound) in _BOUNDS.items():
            value = to_number(getattr(self, name), f"`{name}`")
            if not (lower_bound < value <= upper_bound and math.isfinite(value)):
                upper_limit = f"at most {upper_bound}" if math.isfinite(upper_bound) else "finite"
                raise InputError(
                    f"`{name}` must be above {lower_bound} and {upper_limit}, got {value:g}"
                )

    @property
    def log_power_over_luminosity(self) -> float:
        """log10 of the spin-down power over the observed isotropic luminosity."""
        return math.log10((1 - math.cos(math.radians(self.beaming))) / self.efficiency)
