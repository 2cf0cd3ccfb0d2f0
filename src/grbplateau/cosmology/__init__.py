"""From calibrated bursts to cosmology: model fits, the Hubble diagram, and a forecast."""

from grbplateau.cosmology.burst_likelihood import BurstLikelihood
from grbplateau.cosmology.fitting import fit_cosmology
from grbplateau.cosmology.hubble_diagram import HubbleDiagram
from grbplateau.cosmology.result import Constraint, CosmologyFit

__all__ = ["BurstLikelihood", "Constraint", "CosmologyFit", "HubbleDiagram", "fit_cosmology"]
