"""Luminosity curves of bursts without fits."""

import numpy as np
import pytest
from astropy.cosmology import Planck18

import grbplateau as gp
from grbplateau.distances import resolve_distances
from grbplateau.physics.tracks import compute_luminosity_tracks


def compute_tracks(curve, absorption_factor=np.nan, **options):
    bursts = gp.Catalog(
        name=[curve.name], redshift=1, photon_index=3, absorption_factor=absorption_factor
    )
    return compute_luminosity_tracks([curve], bursts, resolve_distances("Planck18"), **options)


@pytest.mark.parametrize(("absorbed", "correction"), [(False, 1.5), (True, 1)])
def test_track_matches_astropy(absorbed, correction, make_curve):
    curve = make_curve().replace(flux_kind="observed")
    time_rest, luminosity = compute_tracks(curve, 1.5, absorbed=absorbed)[curve.name]
    area = 4 * np.pi * Planck18.luminosity_distance(1).to_value("cm") ** 2
    k_correction = 2
    np.testing.assert_allclose(time_rest, curve.time / 2)
    np.testing.assert_allclose(luminosity, curve.flux * area * k_correction * correction, rtol=1e-3)


@pytest.mark.parametrize("labels", [{"band": "R"}, {"flux_kind": "observed"}, {"unit": "count/s"}])
def test_inconvertible_curve_has_no_track(labels, make_curve):
    assert compute_tracks(make_curve().replace(**labels)) == {}
