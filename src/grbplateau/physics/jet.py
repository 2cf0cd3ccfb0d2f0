"""The evidence for a jet break, and the jet's half-opening angle (Frail et al. 2001)."""

from collections.abc import Sequence
from enum import Enum, auto

import numpy as np

from grbplateau.physics.assumptions import Assumptions
from grbplateau.physics.closure import MAX_SURVIVING_PULL, ClosureTest
from grbplateau.utils.typing import Floats

# The reference jet breaks at one day, has 1e52 erg, and has density times efficiency equal to 1.
_REFERENCE_ANGLE_RADIANS = 0.161
_REFERENCE_BREAK_SECONDS = 86400.0
_REFERENCE_LOG_EISO = 52
_MIN_JET_STEEPENING = 0.5
"""A jet's edge steepens the decay by 0.75, of which a gradual break may show only this much. A
cooling break gives 0.25."""


class JetBreak(Enum):
    """What the closure relations imply about a jet break."""

    DETECTED = auto()
    AMBIGUOUS = auto()
    """Detected, but the late segment is also consistent with a spherical case."""
    NOT_YET_OBSERVED = auto()
    """The decay is still spherical, which gives a lower limit on the angle."""
    UNCONSTRAINED = auto()
    """No decay is shallow enough to precede a jet break."""


def classify_jet_break(
    decay_tests: Sequence[ClosureTest], late_tests: Sequence[ClosureTest], steepening: float
) -> JetBreak:
    """Decide whether the late break is that of a jet in a uniform medium.

    Parameters
    ----------
    decay_tests, late_tests
        The closure tests of the normal decay and of the late segment; empty if there is none.
    steepening
        The late segment's decay index minus that of the normal decay; NaN if either is untested.

    Returns
    -------
    JetBreak
        The classification.
    """
    late_cases = [test.case for test in late_tests if test.survives]
    if any(case.geometry == "jet" and case.medium != "wind" for case in late_cases):
        if not any(case.geometry == "spherical" for case in late_cases):
            return JetBreak.DETECTED
        if np.isnan(steepening) or steepening >= _MIN_JET_STEEPENING:
            return JetBreak.AMBIGUOUS
    spherical_pulls = [test.pull for test in decay_tests if test.case.geometry == "spherical"]
    if min(spherical_pulls, default=np.inf) > MAX_SURVIVING_PULL:
        return JetBreak.UNCONSTRAINED
    return JetBreak.NOT_YET_OBSERVED


def compute_jet_angle(log_t_rest: Floats, log_eiso: Floats, assumptions: Assumptions) -> Floats:
    """Compute the half-opening angle of a jet in a uniform medium.

    Parameters
    ----------
    log_t_rest
        log10 of the time of the jet break, in rest-frame seconds.
    log_eiso
        log10 of the isotropic energy of the prompt emission, in erg.
    assumptions
        The density and the prompt efficiency.

    Returns
    -------
    numpy.ndarray
        The angle in degrees.
    """
    scaled_eiso = 10 ** (log_eiso - _REFERENCE_LOG_EISO)
    density_per_energy = assumptions.density * assumptions.prompt_efficiency / scaled_eiso
    break_days = 10**log_t_rest / _REFERENCE_BREAK_SECONDS
    angle_radians = _REFERENCE_ANGLE_RADIANS * break_days ** (3 / 8) * density_per_energy ** (1 / 8)
    return np.asarray(np.degrees(angle_radians))
