"""The published catalogue: one row for each burst, with its plateau and its burst-table values."""

import numpy as np
from astropy.table import Table

from grbplateau.core.burst_names import find_burst_indices
from grbplateau.core.catalog import BURST_TABLE_COLUMNS, Catalog
from grbplateau.core.fit_status import FitStatus
from grbplateau.core.lightcurve import LN10
from grbplateau.core.quantities import BURST_QUANTITIES
from grbplateau.io import OutputDirectory
from grbplateau.io.writers.latex import encode_aastex_table
from grbplateau.io.writers.machine_readable import encode_machine_readable_table
from grbplateau.io.writers.tables import build_metadata, encode_table
from grbplateau.pipeline.writers.plateau_files import build_printed_plateau_table

CATALOG_FILES = ("catalog.ecsv", "catalog.fits", "catalog.mrt", "catalog.tex")
_TEXT_COLUMN_DESCRIPTIONS = {
    "redshift_method": "method of the redshift measurement",
    "burst_class": "classes of the burst",
}
_TITLE = "Plateaus of gamma-ray-burst afterglows"
_TABLE_COMMENTS = (
    r"Times are in the observer frame, and intervals are 68\%. $T_a$, $F_a$ and $\alpha$ are those of "
    r"the nearest curve of the fitted shape, and $t_b$ is the break at the plateau's end. "
    r"$F_a$ is as in the light curve; an observed flux times $A_X$ is unabsorbed. "
    r"The machine-readable table has every burst and every column."
)


def write_catalog_files(output: OutputDirectory, plateaus: Table, catalog: Catalog) -> None:
    """Write the `CATALOG_FILES`.

    Parameters
    ----------
    output
        The destination.
    plateaus
        The plateau table.
    catalog
        The same bursts, joined to the burst table.
    """
    table = _add_burst_columns(plateaus, catalog)
    is_printed = (table["status"] == FitStatus.OK) & ~table["excluded"]
    printed = _build_printed_table(table[is_printed] if is_printed.any() else table, catalog)
    printed.meta.update(build_metadata(output.provenance))
    output.write_all(
        {
            "catalog.ecsv": encode_table(table, ".ecsv", output.provenance),
            "catalog.fits": encode_table(table, ".fits", output.provenance),
            "catalog.mrt": encode_machine_readable_table(table, _TITLE),
            "catalog.tex": encode_aastex_table(printed, _TITLE, _TABLE_COMMENTS),
        }
    )


def _add_burst_columns(plateaus: Table, catalog: Catalog) -> Table:
    table = plateaus.copy()
    burst_rows = catalog.to_table()[find_burst_indices(plateaus["name"], catalog.name)]
    for columns in BURST_TABLE_COLUMNS.values():
        for name in columns:
            table[name] = burst_rows[name]
            if name in BURST_QUANTITIES:
                table[name].description = BURST_QUANTITIES[name].column_description
            elif name.endswith("_err"):  # A catalogue holds 0 for an unknown error.
                table[name][table[name] == 0] = np.nan
            else:
                table[name].description = _TEXT_COLUMN_DESCRIPTIONS.get(name)
    return table


def _build_printed_table(table: Table, catalog: Catalog) -> Table:
    printed = build_printed_plateau_table(table, catalog)
    bursts = catalog.select(find_burst_indices(printed["name"], catalog.name))
    for name in ("t90", "photon_index", "photon_index_err", "absorption_factor"):
        printed[name] = np.round(bursts[name], 2)
    printed["log_peak_flux"] = np.log10(bursts.peak_flux)
    printed["log_peak_flux_err"] = bursts.peak_flux_err / bursts.peak_flux / LN10
    return printed
