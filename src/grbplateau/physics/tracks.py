"""The rest-frame light curves of many bursts, computed without a fit, for comparison in figures."""

from collections.abc import Sequence

import numpy as np

from grbplateau.core.catalog import Catalog
from grbplateau.core.lightcurve import LightCurve, format_flux_unit
from grbplateau.core.rest_frame import compute_plateau_conversion
from grbplateau.distances import Distances
from grbplateau.physics.luminosity import (
    RestFrame,
    attach_flux_labels,
    find_missing_luminosity_input,
    get_luminosity_track,
)
from grbplateau.utils.random import create_rng
from grbplateau.utils.typing import Floats

_DISTANCE_DRAW_COUNT = 101


def compute_luminosity_tracks(
    curves: Sequence[LightCurve], bursts: Catalog, distances: Distances, *, absorbed: bool = False
) -> dict[str, Floats]:
    """Convert X-ray light curves to luminosity, with each burst's time-averaged spectrum.

    Parameters
    ----------
    curves
        The light curves. Those that cannot be converted are skipped.
    bursts
        Their redshifts and spectra.
    distances
        The distance-redshift relation.
    absorbed
        Use observed fluxes without a correction for absorption.

    Returns
    -------
    dict
        By burst name, an array of shape (2, detections): rest-frame seconds, and erg/s.
    """
    tracks = {}
    zero_deviates = np.zeros(_DISTANCE_DRAW_COUNT)
    for curve in curves:
        burst = attach_flux_labels(
            bursts.select_burst(curve.name),
            curve.bandpass.regime,
            format_flux_unit(curve.unit),
            curve.flux_kind,
            absorbed=absorbed,
        )
        if find_missing_luminosity_input(burst, distances):
            continue
        frame = RestFrame.from_redshift(
            burst.redshift[0], distances, _DISTANCE_DRAW_COUNT, create_rng(0, curve.name)
        )
        log_conversion = frame.log_luminosity_over_flux(
            compute_plateau_conversion(burst), zero_deviates
        )
        tracks[curve.name] = get_luminosity_track(
            frame.build_luminosity_table(curve, log_conversion)
        )
    return tracks
