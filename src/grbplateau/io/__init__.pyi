from .catalogs import (
    BurstTables,
    CatalogSource,
    build_catalog_from_fits,
    read_burst_tables,
    read_catalog,
)
from .inputs import CurveSource, UnreadableInput, read_inputs, read_lightcurve, read_lightcurves
from .joining import join_bursts
from .readers.options import ReadOptions
from .writers.output import OutputDirectory

__all__ = [
    "BurstTables",
    "CatalogSource",
    "CurveSource",
    "OutputDirectory",
    "ReadOptions",
    "UnreadableInput",
    "build_catalog_from_fits",
    "join_bursts",
    "read_burst_tables",
    "read_catalog",
    "read_inputs",
    "read_lightcurve",
    "read_lightcurves",
]
