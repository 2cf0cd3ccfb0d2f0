"""Distances that assume no cosmology: probes of the expansion, and their reconstructions."""

from grbplateau.distances.fitting import fit_distances
from grbplateau.distances.posterior import Distances, load_distances
from grbplateau.distances.probe_files import ProbeSource, read_probe
from grbplateau.distances.probes import Probe
from grbplateau.distances.resolve import DistanceSource, resolve_distances

__all__ = [
    "DistanceSource",
    "Distances",
    "Probe",
    "ProbeSource",
    "fit_distances",
    "load_distances",
    "read_probe",
    "resolve_distances",
]
