"""Comparisons of fits: between subsamples, between redshift bins, and of 2D with 3D."""

import reprlib
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np
from astropy.table import Table

from grbplateau.core.burst_names import find_burst_indices, format_name_list
from grbplateau.core.fit_status import FitStatus
from grbplateau.distances import Distances
from grbplateau.errors import InputError
from grbplateau.relations.declarations import DAINOTTI_2D
from grbplateau.relations.fitting import fit_sample
from grbplateau.relations.result import RelationFit
from grbplateau.relations.sample_selection import ExclusionReason
from grbplateau.stats.estimates import Estimate
from grbplateau.utils.random import create_rng
from grbplateau.utils.typing import Floats
from grbplateau.utils.validation import check_type, to_integer

_MIN_BURSTS_PER_BIN = 15
_DIFFERENCE_DRAW_COUNT = 20_000


def compare_relations(fits: Mapping[str, RelationFit]) -> Table:
    """Compute the differences between fits of one relation to disjoint samples.

    ``c0`` is strongly correlated with the slopes, so it is replaced by ``centre``: the response at
    the mean predictors and redshift of the two samples.

    Parameters
    ----------
    fits
        Two or more fits, by label.

    Returns
    -------
    astropy.table.Table
        One row for each pair of fits and each parameter. ``difference`` is ``first`` minus
        ``second``, and ``sigmas`` is that over its error.
    """
    _check_comparable(fits)
    rng = create_rng(0, "pairs")
    rows = []
    for (first_label, first_fit), (second_label, second_fit) in combinations(fits.items(), 2):
        pivot = _compute_pivot(first_fit, second_fit)
        first_draws = _center_draws(first_fit, pivot)
        second_draws = _center_draws(second_fit, pivot)
        is_poor_fit = FitStatus.POOR_FIT in (first_fit.status, second_fit.status)
        status = FitStatus.POOR_FIT if is_poor_fit else FitStatus.OK
        for name in first_draws:
            if name not in second_draws:
                continue
            difference = Estimate.from_draws(
                rng.choice(first_draws[name], _DIFFERENCE_DRAW_COUNT)
                - rng.choice(second_draws[name], _DIFFERENCE_DRAW_COUNT)
            )
            rows.append(
                {
                    "first": first_label,
                    "second": second_label,
                    "parameter": name,
                    **difference.to_columns("difference"),
                    "sigmas": difference.value / difference.err,
                    "status": status.value,
                }
            )
    return Table(rows)


def _check_comparable(fits: Mapping[str, RelationFit]) -> None:
    """Require at least two fits, of one relation, that have no burst in common."""
    if not isinstance(fits, Mapping):
        raise InputError(f"fits must map labels to RelationFits, got {reprlib.repr(fits)}")
    if len(fits) < 2:
        raise InputError(f"fits must have at least 2 entries, got {len(fits)}")
    for label, fit in fits.items():
        check_type(fit, RelationFit, f"fits[{label!r}]")
    for (first_label, first_fit), (second_label, second_fit) in combinations(fits.items(), 2):
        if first_fit.relation != second_fit.relation:
            raise InputError(
                f"fits must be of one relation, got {first_fit.relation.name} and "
                f"{second_fit.relation.name}"
            )
        names = first_fit.sample.name
        common_names = names[find_burst_indices(names, second_fit.sample.name) >= 0].tolist()
        if common_names:
            raise InputError(
                f"{first_label!r} and {second_label!r} share {format_name_list(common_names, 3)}, so "
                "the error of their difference is unknown; compare a sample with its complement"
            )


def _compute_pivot(first_fit: RelationFit, second_fit: RelationFit) -> dict[str, float]:
    """Compute the mean of each predictor and of log10(1 + z) over two samples, by slope name."""
    pivot = {}
    for slope_name, predictor in first_fit.relation.predictors.items():
        columns = [fit.bursts[predictor.name].value for fit in (first_fit, second_fit)]
        pivot[slope_name] = np.concatenate(columns).mean()
    pivot["k"] = np.r_[first_fit.sample.log_dilation, second_fit.sample.log_dilation].mean()
    return pivot


def _center_draws(fit: RelationFit, pivot: Mapping[str, float]) -> dict[str, Floats]:
    """Flatten a fit's draws, and replace ``c0`` by the response at `pivot`."""
    draws = {name: values.ravel() for name, values in fit.draws.items()}
    offset = sum(draws[name] * value for name, value in pivot.items() if name in draws)
    draws["centre"] = draws.pop("c0") + offset
    return draws


def compare_dimensions(fit_3d: RelationFit, distances: Distances, seed: int = 0) -> Table:
    """Fit the 2D relation to the bursts of a 3D fit, and compare their information criteria.

    Parameters
    ----------
    fit_3d
        A fit of the 3D Dainotti relation.
    distances
        The distances of that fit.
    seed
        The run's seed.

    Returns
    -------
    astropy.table.Table
        One row for each dimension. A negative ``delta_aic`` or ``delta_bic`` favours 3D.
    """
    sample_3d = fit_3d.sample
    sample_2d = replace(
        sample_3d,
        relation=DAINOTTI_2D,
        observed=sample_3d.observed[:2],
        error=sample_3d.error[:2],
        to_rest=sample_3d.to_rest[:2],
    )
    fit_2d = fit_sample(sample_2d, fit_3d.likelihood_config, distances, seed=seed)
    table = Table([fit_2d.to_row(), fit_3d.to_row()])
    for criterion in ("aic", "bic"):
        table[f"delta_{criterion}"] = table[criterion] - table[criterion][0]
    return table["dim", "n", "sigma_int", "scatter_mag", "aic", "bic", "delta_aic", "delta_bic"]


def fit_redshift_bins(
    fit: RelationFit, distances: Distances, bins: int = 3, seed: int = 0
) -> Table:
    """Refit a relation in redshift bins that hold equal numbers of bursts.

    Parameters
    ----------
    fit
        The fit of the whole sample.
    distances
        The distances of that fit.
    bins
        The number of bins. Each must hold at least 15 bursts.
    seed
        The run's seed.

    Returns
    -------
    astropy.table.Table
        For each bin, ``z_min``, ``z_max`` and the columns of the relations table.
    """
    sample = fit.sample
    bins = to_integer(bins, "`bins`", minimum=2)
    if len(sample) < bins * _MIN_BURSTS_PER_BIN:
        raise InputError(
            f"{bins} redshift bins need at least {bins * _MIN_BURSTS_PER_BIN} bursts "
            f"({_MIN_BURSTS_PER_BIN} each), got {len(sample)}; use fewer `bins`"
        )
    rows = []
    for indices in np.array_split(np.argsort(sample.redshift, kind="stable"), bins):
        is_in_bin = np.isin(np.arange(len(sample)), indices)
        bin_sample = sample.select(is_in_bin, ExclusionReason.OTHER_REDSHIFT_BIN)
        bin_fit = fit_sample(bin_sample, fit.likelihood_config, distances, seed=seed)
        redshift = bin_sample.redshift
        rows.append({"z_min": redshift.min(), "z_max": redshift.max(), **bin_fit.to_row()})
    return Table(rows)
