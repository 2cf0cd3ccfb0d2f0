"""Draws of one burst's conversion to the rest frame, and its luminosity curve.

`grbplateau.core.rest_frame` defines the conversion. This module adds the distance.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from astropy import units as u
from astropy.table import Table

from grbplateau.core.bandpass import Regime
from grbplateau.core.catalog import Catalog
from grbplateau.core.lightcurve import LightCurve
from grbplateau.core.rest_frame import (
    FluxConversion,
    MissingInput,
    find_missing_inputs,
    log_time_dilation,
    to_log10,
)
from grbplateau.distances import Distances
from grbplateau.distances.geometry import log_area
from grbplateau.physics.notes import NOTE_BY_MISSING_INPUT, PhysicsNote
from grbplateau.stats.estimates import Estimate
from grbplateau.utils.typing import Floats


def attach_flux_labels(
    burst: Catalog, regime: Regime, flux_unit: str, flux_kind: str, *, absorbed: bool
) -> Catalog:
    """Record in a burst's row what its light curve measures, as the conversion requires.

    Parameters
    ----------
    burst
        One row of a burst table.
    regime, flux_unit, flux_kind
        Those of the light curve.
    absorbed
        Leave an observed flux uncorrected, by labelling its kind ``unknown``.

    Returns
    -------
    Catalog
        The row with these labels, and without any tabulated plateau flux.
    """
    if absorbed and flux_kind == "observed":
        flux_kind = "unknown"
    return replace(
        burst,
        regime=np.array([regime.value]),
        flux_unit=np.array([flux_unit]),
        flux_kind=np.array([flux_kind]),
        log_fa=np.array([np.nan]),  # Its valid range depends on the unit that is replaced.
    )


def find_missing_luminosity_input(burst: Catalog, distances: Distances) -> PhysicsNote | None:
    """Find the first reason why a burst's flux cannot be converted to a luminosity.

    Parameters
    ----------
    burst
        One row, from `attach_flux_labels`.
    distances
        The distance-redshift relation.

    Returns
    -------
    PhysicsNote or None
        None if the flux can be converted.
    """
    for missing_input, is_missing in find_missing_inputs(burst).items():
        if is_missing.any():
            return NOTE_BY_MISSING_INPUT[missing_input]
        if missing_input is MissingInput.REDSHIFT and not distances.is_in_range(burst.redshift)[0]:
            return PhysicsNote.REDSHIFT_OUT_OF_RANGE
    return None


@dataclass(frozen=True, eq=False)
class RestFrame:
    """The time dilation and the distance of one burst.

    Attributes
    ----------
    log_dilation
        log10(1 + z).
    log_area_draws
        Draws of log10(4 pi dL^2) in cm2, one for each draw of the fit.
    log_area_mean, log_area_std
        Its mean and standard deviation over the whole posterior of the distances.
    """

    log_dilation: float
    log_area_draws: Floats
    log_area_mean: float
    log_area_std: float

    @classmethod
    def from_redshift(
        cls, redshift: float, distances: Distances, draw_count: int, rng: np.random.Generator
    ) -> Self:
        """Draw the distance at one redshift.

        Parameters
        ----------
        redshift
            Within the range of `distances`.
        distances
            The distance-redshift relation.
        draw_count, rng
            The number of draws to resample from it, and their generator.

        Returns
        -------
        RestFrame
            The burst's rest frame.
        """
        log_areas = log_area(distances.distance_modulus(redshift).ravel())
        return cls(
            log_dilation=float(log_time_dilation(redshift)),
            log_area_draws=rng.choice(log_areas, draw_count),
            log_area_mean=float(log_areas.mean()),
            log_area_std=float(log_areas.std()),
        )

    def convert_log_flux(self, log_flux: Estimate, conversion: FluxConversion) -> Estimate:
        """Convert an estimate of a flux to one of a luminosity, without sampling noise.

        Parameters
        ----------
        log_flux
            log10 of a flux in erg/cm2/s.
        conversion
            The burst's absorption and K corrections, of shape (1,).

        Returns
        -------
        Estimate
            log10 of the isotropic luminosity in erg/s. The errors of the flux, the corrections and
            the distance add in quadrature.
        """
        return log_flux.add_normal(
            conversion.log_factor[0] + self.log_area_mean,
            np.hypot(conversion.error[0], self.log_area_std),
        )

    def log_luminosity_over_flux(self, conversion: FluxConversion, deviates: Floats) -> Floats:
        """Compute draws of the factor that converts a flux to an isotropic luminosity.

        Parameters
        ----------
        conversion
            The burst's absorption and K corrections, of shape (1,).
        deviates
            Standard normal deviates of the photon index, shape (draws,). They move both corrections.

        Returns
        -------
        numpy.ndarray
            log10 of the factor in cm2, shape (draws,).
        """
        return self.log_area_draws + conversion.log_factor + deviates * conversion.error

    def log_eiso(self, burst: Catalog, deviates: Floats) -> Floats:
        """Compute draws of the isotropic energy of the prompt emission.

        Parameters
        ----------
        burst
            One row. Without an ``eiso``, its fluence is converted with no bolometric correction.
        deviates
            Standard normal deviates of either, shape (draws,).

        Returns
        -------
        numpy.ndarray
            log10 of the energy in erg, shape (draws,); NaN if the burst has neither.
        """
        if np.isfinite(burst.eiso[0]):
            log_eiso, log_error = to_log10(burst.eiso, burst.eiso_err)
            return log_eiso + deviates * log_error
        log_fluence, log_error = to_log10(burst.fluence, burst.fluence_err)
        return log_fluence + deviates * log_error + self.log_area_draws - self.log_dilation

    def build_luminosity_table(self, curve: LightCurve, log_conversion_draws: Floats) -> Table:
        """Convert a light curve to luminosity against rest-frame time.

        Parameters
        ----------
        curve
            A light curve in erg/cm2/s.
        log_conversion_draws
            The result of `log_luminosity_over_flux`.

        Returns
        -------
        astropy.table.Table
            One row for each afterglow point. The error of the conversion, which all rows share, is
            ``meta["shared_error_dex"]``, and is not in the rows' errors.
        """
        log_conversion = Estimate.from_draws(log_conversion_draws)
        curve = curve.select_afterglow()
        dilation = 10**self.log_dilation
        scale = 10**log_conversion.value
        luminosity_unit = u.erg / u.s
        columns = {
            "time_rest": curve.time / dilation * u.s,
            "time_rest_lo": curve.time_lo / dilation * u.s,
            "time_rest_hi": curve.time_hi / dilation * u.s,
            "luminosity": curve.flux * scale * luminosity_unit,
            "luminosity_err_lo": curve.flux_err_lo * scale * luminosity_unit,
            "luminosity_err_hi": curve.flux_err_hi * scale * luminosity_unit,
            "upper_limit": curve.upper_limit,
        }
        return Table(columns, meta={"name": curve.name, "shared_error_dex": log_conversion.err})


def get_luminosity_track(luminosity: Table) -> Floats:
    """Extract the detections of a luminosity curve, for plotting.

    Parameters
    ----------
    luminosity
        A `Physics.luminosity` table.

    Returns
    -------
    numpy.ndarray
        Shape (2, detections): rest-frame seconds, and erg/s.
    """
    track = np.array([luminosity["time_rest"].value, luminosity["luminosity"].value])
    return track[:, ~luminosity["upper_limit"].value]
