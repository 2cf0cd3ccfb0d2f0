"""The named catalogues, converted to the units and conventions of `Catalog`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from astropy.table import Table

from grbplateau.core.burst_names import find_burst_indices, get_burst_key
from grbplateau.core.catalog import Catalog
from grbplateau.core.spectra import compute_mean_photon_energy
from grbplateau.io.datasets import citations, sources
from grbplateau.io.datasets.swift_table import load_burst_classes, load_swift_table
from grbplateau.io.joining import find_redshift_conflicts
from grbplateau.io.readers.aliases import get_catalog_aliases
from grbplateau.io.readers.columns import Columns

_PLATINUM_COLUMN_SCALES = {"log_ta": 1.0, "log_fa": 1.0, "peak_flux": 1e-8}
"""The columns with errors. The table gives peak fluxes in 1e-8 erg/cm2/s."""


def load_narendra() -> Catalog:
    """Load the 251 bursts of Narendra et al. (2025).

    Returns
    -------
    Catalog
        Their plateaus and burst values. The tabulated photon fluxes are converted to energy fluxes.
    """
    lines = sources.NARENDRA.read_lines()
    table = Table.read(lines, format="ascii.csv", fill_values=[("NA", "nan")]).filled(np.nan)
    names = table.columns[0]
    photon_energy_erg = compute_mean_photon_energy(table["PhotonIndex"].value)
    classes_by_key = load_burst_classes()
    classes = np.array([classes_by_key.get(get_burst_key(name), "") for name in names])
    return Catalog(
        label="narendra",
        name=names,
        redshift=table["Redshift_crosscheck"],
        t90=table["T90"],
        photon_index=table["Beta"] + 1,
        photon_index_err=table["BetaErr"],
        peak_flux=10 ** table["log10PeakFlux"] * photon_energy_erg,
        peak_flux_err=np.abs(table["PeakFluxErr"]) * photon_energy_erg,
        prompt_photon_index=table["PhotonIndex"],
        prompt_photon_index_err=table["PhotonIndexErr"],
        log_ta=table["log10Ta"],
        log_ta_err=table["log10TaErr"],
        log_fa=table["log10Fa"],
        log_fa_err=table["log10FaErr"],
        burst_class=classes,
        burst_class_source=np.where(classes == "", "", citations.BURST_CLASSES),
        flux_kind=np.array("unabsorbed"),
    )


def load_platinum(*, as_tabulated: bool = False) -> Catalog:
    """Load the 50 Platinum bursts of Cao, Dainotti and Ratra (2022).

    Parameters
    ----------
    as_tabulated
        Use only that paper's table. By default the redshifts, durations, classes and prompt
        spectra are those of ``narendra``, which is newer.

    Returns
    -------
    Catalog
        Their plateaus and burst values, with a note for each redshift that has been revised.
    """
    platinum = _parse_platinum_table()
    if as_tabulated:
        return platinum
    narendra = load_narendra()
    narendra = narendra.select(find_burst_indices(platinum.name, narendra.name))
    return replace(
        platinum,
        redshift=narendra.redshift,
        t90=narendra.t90,
        burst_class=narendra.burst_class,
        burst_class_source=narendra.burst_class_source,
        prompt_photon_index=narendra.prompt_photon_index,
        prompt_photon_index_err=narendra.prompt_photon_index_err,
        notes=find_redshift_conflicts(platinum, narendra),
    )


def _parse_platinum_table() -> Catalog:
    columns = Columns(sources.PLATINUM.read(), get_catalog_aliases)
    measurements: dict[str, Any] = {}
    for name, scale in _PLATINUM_COLUMN_SCALES.items():
        errors = columns.get_errors(name)
        assert errors is not None
        measurements[name] = columns.get_numbers(name) * scale
        measurements[f"{name}_err"] = errors.mean(axis=0) * scale
    return Catalog(
        label="platinum",
        name=columns.get_unescaped_text("name"),
        redshift=columns.get_numbers("redshift"),
        photon_index=columns.get_numbers("photon_index"),
        flux_kind=np.array("unabsorbed"),
        **measurements,
    )


CATALOG_SETS: dict[str, Callable[[], Catalog]] = {
    "swift": load_swift_table,
    "narendra": load_narendra,
    "platinum": load_platinum,
}
"""The loader of each named catalogue."""
