"""Synthetic light curves and catalogues with known true parameters."""

from grbplateau.simulation.afterglow import Afterglow, BrokenPowerLaw, Flare
from grbplateau.simulation.bursts import (
    SimulatedBurst,
    build_truth_table,
    observe_afterglow,
    simulate_bursts,
)
from grbplateau.simulation.cadence import Cadence, simulate_swift_cadence
from grbplateau.simulation.catalogs import observe_catalog, simulate_burst_table
from grbplateau.simulation.real_shapes import simulate_drops, simulate_from_fits
from grbplateau.simulation.surveys import Plane, SoftLimit, Survey, simulate_catalog
from grbplateau.simulation.truth import measure_true_plateau

__all__ = [
    "Afterglow",
    "BrokenPowerLaw",
    "Cadence",
    "Flare",
    "Plane",
    "SimulatedBurst",
    "SoftLimit",
    "Survey",
    "build_truth_table",
    "measure_true_plateau",
    "observe_afterglow",
    "observe_catalog",
    "simulate_burst_table",
    "simulate_bursts",
    "simulate_catalog",
    "simulate_drops",
    "simulate_from_fits",
    "simulate_swift_cadence",
]
