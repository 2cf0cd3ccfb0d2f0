"""The catalogue that `run swift-archive` writes, compared with the published catalogues.

Usage: python benchmarks/archive.py DIRECTORY, after
grbplateau run swift-archive --distances Planck18 --no-plots -o DIRECTORY
"""

import argparse
from pathlib import Path

import numpy as np

import grbplateau as gp
from grbplateau.core.burst_names import find_burst_indices, get_burst_year
from grbplateau.core.fit_status import FitStatus
from grbplateau.io.datasets.flux_factors import infer_flux_factors, load_tabulated_factors
from grbplateau.io.datasets.xrt_catalog import parse_entries
from grbplateau.pipeline.workflows.training import FIRST_HELD_OUT_YEAR
from grbplateau.relations import Cuts, RelationFit
from grbplateau.stats.estimates import format_estimates

DISTANCES = "Planck18"
MAX_LOG_TA_DIFFERENCE_DEX = 0.1
"""Luminosities are compared only where both catalogues measure them at nearly the same time."""


def report_flux_factors(archive: gp.Catalog) -> None:
    """Train the regression of flux factors on the earlier bursts, and test it on the later ones."""
    tabulated_factors = load_tabulated_factors()
    spectra = {
        key: entry.average_spectrum
        for key, entry in parse_entries().items()
        if entry.average_spectrum and key in tabulated_factors
    }
    training_factors = {
        key: factor
        for key, factor in tabulated_factors.items()
        if get_burst_year(key) < FIRST_HELD_OUT_YEAR
    }
    inferred_factors = infer_flux_factors(spectra, training_factors)
    residuals_dex = np.log10(
        [factor / tabulated_factors[key] for key, factor in inferred_factors.items()]
    )
    print(
        f"Flux factors from spectra, on {len(residuals_dex)} held-out bursts: "
        f"median residual {np.median(residuals_dex):+.3f}, "
        f"68% and 95% within {np.quantile(np.abs(residuals_dex), [0.68, 0.95]).round(3)} dex"
    )
    is_unconverted = (archive.flux_unit == "count/s") & (archive.redshift > 0)
    print(f"  bursts with a redshift that remain in count rate: {is_unconverted.sum()}")


def report_luminosities(archive: gp.Catalog, narendra: gp.Catalog) -> None:
    archive_bursts = gp.fit_relation(archive, DISTANCES).bursts
    narendra_bursts = gp.fit_relation(narendra, DISTANCES).bursts
    narendra_indices = find_burst_indices(archive_bursts["name"], narendra_bursts["name"])
    is_shared = narendra_indices >= 0
    archive_bursts = archive_bursts[is_shared]
    narendra_bursts = narendra_bursts[narendra_indices[is_shared]]

    log_ta_differences = archive_bursts["log_t_rest"] - narendra_bursts["log_t_rest"]
    has_equal_ta = np.abs(log_ta_differences) < MAX_LOG_TA_DIFFERENCE_DEX
    log_la_differences = (archive_bursts["log_la"] - narendra_bursts["log_la"])[has_equal_ta]
    quantiles = np.quantile(log_la_differences, [0.16, 0.5, 0.84])
    print(
        f"log La minus narendra's, for the {has_equal_ta.sum()} bursts whose Ta agrees: "
        f"16th, 50th and 84th percentiles {quantiles.round(3)}"
    )


def report_platinum_cuts(archive: gp.Catalog) -> None:
    is_ok = archive.status == FitStatus.OK
    is_published = find_burst_indices(archive.name, gp.read_catalog("platinum").name) >= 0
    print(
        f"Platinum cuts: {archive.platinum.sum()} of {is_ok.sum()} plateaus pass. "
        f"Of the published 50, {np.sum(is_ok & is_published)} are ok, "
        f"and {archive.platinum[is_published].sum()} pass."
    )


def print_relation(label: str, fit: RelationFit) -> None:
    print(f"  {label:38} {len(fit.sample):3} bursts: {format_estimates(fit.estimates, 2)}")


def report_relations(archive: gp.Catalog, narendra: gp.Catalog, dim: int) -> None:
    print(f"{dim}D")
    archive_fit = gp.fit_relation(archive, DISTANCES, dim=dim)
    print_relation("archive, all", archive_fit)

    narendra_names = gp.fit_relation(narendra, DISTANCES, dim=dim).sample.name
    is_shared = find_burst_indices(narendra_names, archive_fit.sample.name) >= 0
    shared_bursts = Cuts(only=narendra_names[is_shared])
    for label, catalog, cuts in (
        ("archive, shared bursts", archive, shared_bursts),
        ("narendra, shared bursts", narendra, shared_bursts),
        ("archive, passing the Platinum cuts", archive, Cuts(platinum=True)),
        ("archive, the published Platinum list", archive, Cuts(only="platinum")),
        ("the published Platinum values", "platinum", None),
    ):
        print_relation(label, gp.fit_relation(catalog, DISTANCES, dim=dim, cuts=cuts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="the output directory of the run")
    options = parser.parse_args()
    archive = gp.read_catalog(options.directory / "catalog.ecsv")
    narendra = gp.read_catalog("narendra")

    report_flux_factors(archive)
    report_luminosities(archive, narendra)
    report_platinum_cuts(archive)
    for dim in (2, 3):
        report_relations(archive, narendra, dim)


if __name__ == "__main__":
    main()
