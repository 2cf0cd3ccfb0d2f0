"""Plateaus of gamma-ray-burst afterglows: gap filling, fits, Dainotti relations and cosmology."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from grbplateau.errors import ConvergenceError, GRBPlateauError, InputError
from grbplateau.version import __version__

if TYPE_CHECKING:
    from grbplateau.core.catalog import Catalog
    from grbplateau.core.lightcurve import LightCurve
    from grbplateau.cosmology import fit_cosmology
    from grbplateau.distances import fit_distances, load_distances
    from grbplateau.io import read_catalog, read_lightcurve, read_lightcurves
    from grbplateau.physics import derive_physics
    from grbplateau.plateau import fit_plateau
    from grbplateau.reconstruction import predict, reconstruct
    from grbplateau.relations import fit_relation

__all__ = [
    "Catalog",
    "ConvergenceError",
    "GRBPlateauError",
    "InputError",
    "LightCurve",
    "__version__",
    "derive_physics",
    "fit_cosmology",
    "fit_distances",
    "fit_plateau",
    "fit_relation",
    "load_distances",
    "predict",
    "read_catalog",
    "read_lightcurve",
    "read_lightcurves",
    "reconstruct",
]

# Loaded on first use, so that `grbplateau --help` does not wait for astropy.
_HOMES = {
    "Catalog": "core.catalog",
    "LightCurve": "core.lightcurve",
    "derive_physics": "physics",
    "fit_cosmology": "cosmology",
    "fit_distances": "distances",
    "fit_plateau": "plateau",
    "fit_relation": "relations",
    "load_distances": "distances",
    "predict": "reconstruction",
    "read_catalog": "io",
    "read_lightcurve": "io",
    "read_lightcurves": "io",
    "reconstruct": "reconstruction",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
