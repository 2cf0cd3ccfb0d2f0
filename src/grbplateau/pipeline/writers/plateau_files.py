"""The tables of plateaus, segments and flares, in full and for print."""

import numpy as np
from astropy.table import Row, Table

from grbplateau.core.burst_names import find_burst_indices, sort_indices_by_date
from grbplateau.core.catalog import Catalog
from grbplateau.core.fit_status import Ending, FitStatus
from grbplateau.core.tables import mask_unquotable
from grbplateau.io import OutputDirectory
from grbplateau.pipeline.burst_tables import FitTables
from grbplateau.plateau.shapes import get_shape
from grbplateau.stats.estimates import get_estimate_columns

PLATEAU_FILES = ("plateaus.ecsv", "plateaus.tex", "segments.ecsv", "flares.ecsv")
_PRINTED_FOR_EVERY_SHAPE = ("log_tb", "alpha_plateau", "alpha_decay")


def write_plateau_files(
    output: OutputDirectory, tables: FitTables, burst_table: Catalog | None
) -> None:
    """Write the `PLATEAU_FILES`.

    Parameters
    ----------
    output
        The destination.
    tables
        The fits.
    burst_table
        The source of the redshifts in ``plateaus.tex``.
    """
    output.write_table("plateaus.ecsv", tables.plateaus)
    output.write_table("plateaus.tex", build_printed_plateau_table(tables.plateaus, burst_table))
    output.write_table("segments.ecsv", tables.segments)
    output.write_table("flares.ecsv", tables.flares)


def build_printed_plateau_table(plateaus: Table, burst_table: Catalog | None) -> Table:
    """Select the columns and values of the plateau table that a paper prints.

    Parameters
    ----------
    plateaus
        The plateau table.
    burst_table
        The source of the redshifts; None omits them.

    Returns
    -------
    astropy.table.Table
        Names, redshifts, the quotable main estimates and the class, in order of date.
    """
    plateaus = mask_unquotable(plateaus)
    names = plateaus["name"].tolist()
    printed = Table({"name": names})
    if burst_table:
        indices = find_burst_indices(names, burst_table.name)
        printed["redshift"] = np.where(indices < 0, np.nan, burst_table.redshift[indices])
    for quantity in (*get_shape(plateaus["shape"][0]).parameters, *_PRINTED_FOR_EVERY_SHAPE):
        for column in get_estimate_columns(quantity):
            printed[column] = plateaus[column]
    flux_units = set(plateaus["flux_unit"][plateaus["status"] == FitStatus.OK].tolist())
    if len(flux_units) == 1:
        printed.meta["flux_unit"] = flux_units.pop()
    else:
        printed["flux_unit"] = plateaus["flux_unit"]
    printed["class"] = list(map(_format_class, plateaus))
    return printed[sort_indices_by_date(names)]


def _format_class(row: Row) -> str:
    if row["excluded"]:
        return "excluded"
    if row["status"] != FitStatus.OK:
        return str(row["status"]).replace("_", " ")
    if row["ending"] == Ending.DROP:
        return f"{row['morphology']}, drop"
    return str(row["morphology"])
