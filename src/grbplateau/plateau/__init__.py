"""Fit afterglows and measure their plateaus."""

from grbplateau.plateau.fit_files import load_fit
from grbplateau.plateau.fitting import fit_plateau
from grbplateau.plateau.morphology import Morphology, find_platinum_failures
from grbplateau.plateau.result import PlateauFit, build_plateau_table
from grbplateau.plateau.shapes import SHAPES
from grbplateau.stats.estimates import Estimate

__all__ = [
    "SHAPES",
    "Estimate",
    "Morphology",
    "PlateauFit",
    "build_plateau_table",
    "find_platinum_failures",
    "fit_plateau",
    "load_fit",
]
