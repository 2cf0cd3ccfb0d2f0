"""Appendix B of Kaushal et al. (2026): the shift of the plateau's end when points are added."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from astropy.cosmology import FlatLambdaCDM
from astropy.table import Table

from grbplateau.core.burst_names import find_burst_indices
from grbplateau.core.catalog import Catalog
from grbplateau.io.datasets.catalog_sets import load_platinum
from grbplateau.pipeline.reproduce.trials import TrialRunner
from grbplateau.pipeline.writers.directory import RunOutput
from grbplateau.plateau.least_squares import LeastSquaresFit
from grbplateau.reconstruction.refit import Refit, Trial
from grbplateau.relations import RelationFit, fit_relation
from grbplateau.report.gap_filling import plot_gap_shifts, plot_shifts
from grbplateau.utils.typing import Bools, Floats

_GRIDS = ("uniform", "gap-aware")
_MAX_LOG_FA = -6.0
"""A refit with a brighter plateau has diverged."""
_GAP_WIDTHS_DEX = (0.0, 0.25, 0.5, 0.75)
_BURSTS_PER_GAP_WIDTH = 100
_MEDIAN_ERROR_FACTOR = 1.25
"""The standard error of a normal sample's median over that of its mean."""
_FLUX_PLANE_FIGURE = 11
_LUMINOSITY_PLANE_FIGURE = 13
_FLUX_PLANE_LABELS = (r"$\log_{10} T_a$ (s)", r"$\log_{10} F_a$ (erg cm$^{-2}$ s$^{-1}$)")
_LUMINOSITY_PLANE_LABELS = (r"$\log_{10} T_a^*$ (s)", r"$\log_{10} L_a$ (erg s$^{-1}$)")


class _PlateauEnds(NamedTuple):
    """log Ta and log Fa of several bursts, and their errors; each of shape (2, burst_count)."""

    values: Floats
    errors: Floats

    @classmethod
    def from_fits(cls, fits: Sequence[Trial | LeastSquaresFit]) -> Self:
        return cls(
            np.transpose([fit.values[:2] for fit in fits]),
            np.transpose([fit.errors[:2] for fit in fits]),
        )

    def select(self, mask: Bools) -> Self:
        return type(self)(self.values[:, mask], self.errors[:, mask])


def write_platinum_shifts(output: RunOutput, runner: TrialRunner, sigma_cut: float | None) -> None:
    """Write Figures 11 to 14: the Platinum bursts before and after Bi-Mamba, on each grid.

    Parameters
    ----------
    output
        The destination.
    runner
        The bursts and the recipe.
    sigma_cut
        Drop the bursts whose new log Ta or log Fa is this many standard deviations from the mean.
    """
    refitted = runner.refit("bi-mamba", runner.select_platinum(), "Platinum")
    catalog = load_platinum()
    names = [trial.curve.name for trial, _ in refitted]
    catalog = catalog.select(find_burst_indices(names, catalog.name))
    rows = []
    for grid_index, grid in enumerate(_GRIDS):
        after = _PlateauEnds.from_fits([_get_grid_fit(refit, grid) for _, refit in refitted])
        is_usable = _find_usable_refits(after, sigma_cut)
        after = after.select(is_usable)
        before = _PlateauEnds.from_fits([trial for trial, _ in refitted]).select(is_usable)
        relations = {
            "before": _fit_published_relation(catalog.select(is_usable), before, runner.seed),
            "after": _fit_published_relation(catalog.select(is_usable), after, runner.seed),
        }
        row = {"grid": grid, "n": is_usable.sum()}
        for name, shifts in zip(("log_ta", "log_fa"), after.values - before.values, strict=True):
            row[f"{name}_shift"] = np.median(shifts)
            row[f"{name}_moved"] = np.median(np.abs(shifts))
        for stage, relation in relations.items():
            row[f"a_{stage}"] = relation.estimates["a"].value
            row[f"sigma_int_{stage}"] = relation.estimates["sigma_int"].value
        rows.append(row)

        title = f"Platinum bursts, Bi-Mamba on the {grid} grid"
        output.write_figure(
            f"figures/figure{_FLUX_PLANE_FIGURE + grid_index}",
            plot_shifts,
            before.values,
            after.values,
            _FLUX_PLANE_LABELS,
            title,
        )
        output.write_figure(
            f"figures/figure{_LUMINOSITY_PLANE_FIGURE + grid_index}",
            plot_shifts,
            _get_rest_frame_ends(relations["before"]),
            _get_rest_frame_ends(relations["after"]),
            _LUMINOSITY_PLANE_LABELS,
            title,
        )
    output.write_table("platinum_shifts.ecsv", Table(rows))


def write_gap_shifts(output: RunOutput, runner: TrialRunner, model_names: Sequence[str]) -> None:
    """Write the median bias of log Ta against the width of a simulated gap just after it.

    Parameters
    ----------
    output
        The destination.
    runner
        The simulations and the recipe.
    model_names
        One or more models.
    """
    rows = []
    for gap_width in _GAP_WIDTHS_DEX:
        bursts = runner.simulate(_BURSTS_PER_GAP_WIDTH, gap_width)
        true_log_ta = {burst.curve.name: burst.truth.log_ta for burst in bursts}
        trials = [Trial.from_lightcurve(burst.curve) for burst in bursts]
        for model_name in model_names:
            refitted = runner.refit(model_name, trials, f"gap of {gap_width} dex")
            for grid in _GRIDS:
                shifts = [
                    _get_grid_fit(refit, grid).values[0] - true_log_ta[trial.curve.name]
                    for trial, refit in refitted
                ]
                low, median, high = np.percentile(shifts, [16, 50, 84])
                error = _MEDIAN_ERROR_FACTOR * (high - low) / 2 / np.sqrt(len(shifts))
                rows.append((model_name, grid, gap_width, median, error))
    table = Table(rows=rows, names=("model", "grid", "gap", "log_ta_shift", "log_ta_shift_err"))
    output.write_table("gap_shifts.ecsv", table)
    output.write_figure("figures/gap_shifts", plot_gap_shifts, table)


def _get_grid_fit(refit: Refit, grid: str) -> LeastSquaresFit:
    return refit.uniform_grid_fit if grid == "uniform" else refit.fit


def _find_usable_refits(ends: _PlateauEnds, sigma_cut: float | None) -> Bools:
    is_usable = np.isfinite(ends).all(axis=(0, 1)) & (ends.values[1] < _MAX_LOG_FA)
    if sigma_cut:
        usable_values = ends.values[:, is_usable]
        deviations = np.abs(ends.values.T - usable_values.mean(axis=1))
        is_usable &= (deviations < sigma_cut * usable_values.std(axis=1)).all(axis=1)
    return np.asarray(is_usable)


def _fit_published_relation(catalog: Catalog, ends: _PlateauEnds, seed: int) -> RelationFit:
    log_ta, log_fa = ends.values
    log_ta_err, log_fa_err = ends.errors
    catalog = replace(
        catalog, log_ta=log_ta, log_fa=log_fa, log_ta_err=log_ta_err, log_fa_err=log_fa_err
    )
    return fit_relation(catalog, FlatLambdaCDM(70, 0.3), published=True, seed=seed)


def _get_rest_frame_ends(fit: RelationFit) -> Floats:
    return np.array([fit.bursts["log_t_rest"], fit.bursts["log_la"]])
