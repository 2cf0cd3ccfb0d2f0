"""Tolerant readers that feed the strict types; named data sets; downloads; result files."""

from grbplateau.io.catalogs import read_burst_tables, read_catalog
from grbplateau.io.inputs import UnreadableInput, read_inputs, read_lightcurve, read_lightcurves
from grbplateau.io.joining import join_bursts
from grbplateau.io.readers.curves import ReadOptions
from grbplateau.io.writers.output import OutputDirectory

__all__ = [
    "OutputDirectory",
    "ReadOptions",
    "UnreadableInput",
    "join_bursts",
    "read_burst_tables",
    "read_catalog",
    "read_inputs",
    "read_lightcurve",
    "read_lightcurves",
]
