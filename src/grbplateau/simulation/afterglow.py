"""The true flux of a simulated afterglow.

Times are log10 of seconds since the trigger, and a decay index alpha means F ~ t^-alpha.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal, get_args, override

import numpy as np
from astropy import units as u
from scipy.special import ndtr

from grbplateau.core.lightcurve import LN10
from grbplateau.errors import InputError
from grbplateau.plateau.classes import get_morphology_class
from grbplateau.plateau.shapes import W07
from grbplateau.simulation.arguments import check_finite
from grbplateau.utils.typing import Floats
from grbplateau.utils.units import to_float_array
from grbplateau.utils.validation import check_choice, to_list

FlareProfile = Literal["log-normal", "norris", "triangle"]
FLARE_PROFILES: tuple[FlareProfile, ...] = get_args(FlareProfile)

# The slopes of the triangular profile, in e-folds of flux per flare width.
_TRIANGLE_RISE_RATE = 1.4
_TRIANGLE_DECAY_RATE = 0.7

_NORRIS_ONSET_WIDTHS = 3
"""The Norris pulse starts this many flare widths before its peak."""
_NORRIS_SHARPNESS = 2.5
"""sqrt(tau1 / tau2), the square root of the ratio of the pulse's rise and decay constants."""
_MIN_NORRIS_AGE = 1e-9


@dataclass(frozen=True)
class Flare:
    """A pulse added to the continuum. All profiles differ from the one that the fit assumes.

    Attributes
    ----------
    log_t
        The log time of the peak.
    width
        The approximate half-width in dex.
    contrast
        The ratio of the pulse's peak flux to the continuum at that time.
    profile
        A Gaussian in log time, the pulse of Norris et al. (2005), or a cusp between two power laws.
    """

    log_t: float
    width: float
    contrast: float
    profile: FlareProfile

    def __post_init__(self) -> None:
        check_finite(self.log_t, "log_t")
        check_finite(self.width, "width")
        if self.width <= 0:
            raise InputError(f"width must be positive, got {self.width:g}")
        check_finite(self.contrast, "contrast", minimum=0)
        check_choice(self.profile, FLARE_PROFILES, "profile")

    def compute_profile(self, log_t: Floats) -> Floats:
        """Compute the pulse's flux relative to its peak.

        Parameters
        ----------
        log_t
            Log times, of any shape.

        Returns
        -------
        numpy.ndarray
            Values from 0 to 1, in the shape of `log_t`.
        """
        offset = (np.asarray(log_t) - self.log_t) / self.width
        if self.profile == "log-normal":
            return np.asarray(np.exp(-0.5 * offset**2))
        if self.profile == "triangle":
            rate = np.where(offset < 0, _TRIANGLE_RISE_RATE, -_TRIANGLE_DECAY_RATE)
            return np.asarray(np.exp(rate * offset))
        # Times are in units of the peak time, and the age is 0 at the onset and 1 at the peak.
        time = 10 ** (np.asarray(log_t) - self.log_t)
        onset = 10 ** (-_NORRIS_ONSET_WIDTHS * self.width)
        age = np.maximum((time - onset) / (1 - onset), _MIN_NORRIS_AGE)
        return np.asarray(np.exp(-_NORRIS_SHARPNESS * (age + 1 / age - 2)))


@dataclass(frozen=True, kw_only=True)
class FluxModel(ABC):
    """A continuum plus flares.

    Attributes
    ----------
    flares
        The pulses added to the continuum.
    scatter
        The independent scatter of each observed point beyond its error, in dex.
    """

    flares: tuple[Flare, ...] = ()
    scatter: float = 0.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "flares", tuple(to_list(self.flares, Flare, "flares")))
        check_finite(self.scatter, "scatter", minimum=0)

    @abstractmethod
    def log_continuum(self, log_t: Floats) -> Floats:
        """Compute the flux without the flares.

        Parameters
        ----------
        log_t
            Log times, of any shape.

        Returns
        -------
        numpy.ndarray
            log10 of the flux, in the shape of `log_t`.
        """

    @abstractmethod
    def log_afterglow(self, log_t: Floats, log_t_from: float = -np.inf) -> Floats:
        """Compute the continuum without the tail of an earlier steep decay.

        Parameters
        ----------
        log_t
            Log times, of any shape.
        log_t_from
            The log time by which the steep decay has ended.

        Returns
        -------
        numpy.ndarray
            log10 of the flux, in the shape of `log_t`.
        """

    @abstractmethod
    def get_asymptotes(self) -> tuple[Floats, Floats]:
        """Get the sharply broken power law that the continuum approaches far from its breaks.

        Returns
        -------
        log_t_breaks, indices : numpy.ndarray
            Of shapes (break_count,) and (break_count + 1,).
        """

    def compute_flux(self, log_t: Floats) -> Floats:
        """Compute the total flux.

        Parameters
        ----------
        log_t
            Log times, of any shape.

        Returns
        -------
        numpy.ndarray
            The flux of the continuum and the flares, in the shape of `log_t`.
        """
        log_t = to_float_array(log_t, u.one, "log_t")
        total = 10 ** self.log_continuum(log_t)
        for flare in self.flares:
            peak_flux = flare.contrast * 10 ** self.log_continuum(np.array(flare.log_t))
            total = total + peak_flux * flare.compute_profile(log_t)
        return total


@dataclass(frozen=True, kw_only=True)
class Afterglow(FluxModel):
    """A plateau of Willingale et al. (2007), with an optional steep decay and late break.

    Attributes
    ----------
    log_ta, log_fa, alpha
        The log time and log flux (erg/cm2/s) at the plateau's end, and the decay index after it.
        A Ta before the first observation gives a single power law.
    log_t_start, steep_index
        The log time at which the steep decay equals the plateau's flux, and its decay index. There
        is no steep decay if the time is None.
    log_t_break, break_steepening
        The log time of the late break, or None, and the increase of the decay index there.
    """

    log_ta: float
    log_fa: float
    alpha: float
    log_t_start: float | None = None
    steep_index: float = 3.0
    log_t_break: float | None = None
    break_steepening: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("log_ta", "log_fa", "alpha", "steep_index", "break_steepening"):
            check_finite(getattr(self, name), name)
        for name in ("log_t_start", "log_t_break"):
            if getattr(self, name) is not None:
                check_finite(getattr(self, name), name)

    @property
    def morphology(self) -> str:
        """The afterglow's class, one of `MORPHOLOGY_CLASSES`."""
        return get_morphology_class(
            flares=bool(self.flares), late_break=self.log_t_break is not None
        )

    @override
    def log_continuum(self, log_t: Floats) -> Floats:
        log_t = np.asarray(log_t)
        log_plateau = self.log_afterglow(log_t)
        if self.log_t_start is None:
            return log_plateau
        log_flux_start = W07.log_flux(self.log_t_start, self.log_ta, self.log_fa, self.alpha)
        log_steep_decay = log_flux_start - self.steep_index * (log_t - self.log_t_start)
        return np.log10(10**log_plateau + 10**log_steep_decay)

    @override
    def log_afterglow(self, log_t: Floats, log_t_from: float = -np.inf) -> Floats:
        log_t = np.asarray(log_t)
        log_plateau = W07.log_flux(log_t, self.log_ta, self.log_fa, self.alpha)
        if self.log_t_break is None:
            return log_plateau
        dex_after_break = np.maximum(log_t - self.log_t_break, 0)
        return np.asarray(log_plateau - self.break_steepening * dex_after_break)

    @override
    def get_asymptotes(self) -> tuple[Floats, Floats]:
        log_t_breaks = [self.log_ta - 1 / LN10]  # W07's asymptotes intersect at Ta / e.
        indices = [0.0, self.alpha]
        if self.log_t_start is not None:
            log_t_breaks.insert(0, min(self.log_t_start, log_t_breaks[0]))
            indices.insert(0, self.steep_index)
        if self.log_t_break is not None:
            log_t_breaks.append(self.log_t_break)
            indices.append(self.alpha + self.break_steepening)
        return np.array(log_t_breaks), np.array(indices)


@dataclass(frozen=True, kw_only=True, eq=False)
class BrokenPowerLaw(FluxModel):
    """A continuous power law with any number of breaks.

    Attributes
    ----------
    log_t_breaks, indices
        The log times of the breaks, and the decay index of each segment.
    level
        The log flux of the first segment at 1 s.
    smoothing_sigma
        The sigma in dex of a Gaussian kernel that is convolved with the log flux. The resulting
        transition differs from the one that the fit assumes.
    """

    log_t_breaks: Floats
    indices: Floats
    level: float = 0.0
    smoothing_sigma: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("log_t_breaks", "indices"):
            values = np.ravel(to_float_array(getattr(self, name), u.one, name))
            object.__setattr__(self, name, values)
        segment_count = len(self.log_t_breaks) + 1
        if len(self.indices) != segment_count:
            raise InputError(
                f"indices must have {segment_count} values, one more than log_t_breaks, "
                f"got {len(self.indices)}"
            )
        check_finite(self.level, "level")
        check_finite(self.smoothing_sigma, "smoothing_sigma", minimum=0)

    @override
    def log_continuum(self, log_t: Floats) -> Floats:
        return self.log_afterglow(log_t)

    @override
    def log_afterglow(self, log_t: Floats, log_t_from: float = -np.inf) -> Floats:
        log_t = np.asarray(log_t)
        offsets = log_t[..., None] - self.log_t_breaks
        ramps = np.maximum(offsets, 0)
        if self.smoothing_sigma:
            sigma = self.smoothing_sigma
            z = offsets / sigma
            smooth_ramps = offsets * ndtr(z) + sigma * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
            ramps = np.where(self.log_t_breaks > log_t_from, smooth_ramps, ramps)
        return np.asarray(self.level - self.indices[0] * log_t - ramps @ np.diff(self.indices))

    @override
    def get_asymptotes(self) -> tuple[Floats, Floats]:
        return self.log_t_breaks, self.indices
