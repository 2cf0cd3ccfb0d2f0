from .core.catalog import Catalog
from .core.lightcurve import LightCurve
from .cosmology import fit_cosmology
from .distances import fit_distances, load_distances
from .errors import ConvergenceError, GRBPlateauError, InputError
from .io import read_catalog, read_lightcurve, read_lightcurves
from .physics import derive_physics
from .pipeline import fit_plateaus, run_pipeline
from .plateau import fit_plateau, load_fit
from .reconstruction import predict, reconstruct
from .relations import fit_relation
from .version import __version__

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
    "fit_plateaus",
    "fit_relation",
    "load_distances",
    "load_fit",
    "predict",
    "read_catalog",
    "read_lightcurve",
    "read_lightcurves",
    "reconstruct",
    "run_pipeline",
]
