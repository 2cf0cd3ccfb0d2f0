"""The bursts of one fit, with each of the relation's variables measured. Logarithms are base 10."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from astropy.table import Table

from grbplateau.core.catalog import Catalog
from grbplateau.core.rest_frame import MissingInput, log_time_dilation
from grbplateau.errors import InputError
from grbplateau.relations.cuts import Cuts
from grbplateau.relations.declarations import Relation, Variable
from grbplateau.relations.sample_selection import apply_cuts
from grbplateau.utils.typing import Bools, Floats, Strings
from grbplateau.utils.validation import check_type

MIN_BURSTS = 8
ABSORBED_LABEL = "absorbed fluxes"
"""Marks every result that is computed from fluxes without a correction for absorption."""
_MIN_VALUE_RANGE = 1e-6
"""A variable with a smaller range is constant, so its slope is undetermined."""
_REMEDIES = {
    MissingInput.ENERGY_FLUX: "count rates need `counts_to_flux`",
    MissingInput.ABSORPTION_FACTOR: (
        "supply an absorption_factor column, for example from the Swift burst table with "
        "`bursts` swift, or allow absorbed fluxes with `absorbed`"
    ),
}


class TooFewBurstsError(InputError):
    """A sample is too small to fit."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Sample:
    """Bursts that have every input of a relation.

    Attributes
    ----------
    label
        The sample's name in results.
    relation
        The relation whose variables were measured.
    excluded_names
        The names of the catalogue's other bursts, by the reason for their exclusion: an
        `ExclusionReason`, a `MissingInput` or a description.
    absorbed
        Whether the plateau fluxes are as observed, without a correction for absorption.
    name, redshift
        Shape (burst_count,).
    observed, error, to_rest
        Each variable's `Measurement`, the response first: shape (variable_count, burst_count).
    covariance
        The covariance of the errors of the response and the first predictor, shape (burst_count,).
    """

    label: str
    relation: Relation
    excluded_names: Mapping[str, tuple[str, ...]]
    absorbed: bool
    name: Strings
    redshift: Floats
    observed: Floats
    error: Floats
    to_rest: Floats
    covariance: Floats

    def __len__(self) -> int:
        return len(self.name)

    @property
    def left_out(self) -> dict[str, int]:
        """The number of bursts that each reason excluded."""
        return {reason: len(names) for reason, names in self.excluded_names.items()}

    @property
    def log_dilation(self) -> Floats:
        """Each burst's time dilation, log10(1 + z)."""
        return log_time_dilation(self.redshift)

    def format_exclusions(self) -> str:
        """Format the numbers of excluded bursts.

        Returns
        -------
        str
            Text such as ``3 short, 1 with no redshift``, or ``none``.
        """
        return ", ".join(f"{count} {reason}" for reason, count in self.left_out.items()) or "none"

    def annotate_absorbed(self, table: Table) -> Table:
        """Add a ``made_from`` column to a result, if its luminosities are from absorbed fluxes.

        Parameters
        ----------
        table
            A result computed from this sample. It is modified in place.

        Returns
        -------
        astropy.table.Table
            The same table.
        """
        if self.absorbed:
            table["made_from"] = ABSORBED_LABEL
        return table

    def to_rest_frame(self, log_area: Floats) -> Floats:
        """Convert each variable to the rest frame.

        Parameters
        ----------
        log_area
            log10(4 pi dL^2 / cm2), shape (burst_count,).

        Returns
        -------
        numpy.ndarray
            Shape (variable_count, burst_count), the response first.
        """
        area_powers = [variable.area_power for variable in self.relation.variables]
        return self.observed + self.to_rest + np.outer(area_powers, log_area)

    def select(self, rows: Bools, reason: str) -> Self:
        """Select bursts, and record the others as excluded.

        Parameters
        ----------
        rows
            True for the bursts to keep, shape (burst_count,).
        reason
            The key under which the other bursts are added to `excluded_names`.

        Returns
        -------
        Sample
            The selected bursts.
        """
        excluded_names = dict(self.excluded_names)
        if not rows.all():
            excluded_names[reason] = (*excluded_names.get(reason, ()), *self.name[~rows].tolist())
        return replace(
            self,
            excluded_names=excluded_names,
            name=self.name[rows],
            redshift=self.redshift[rows],
            observed=self.observed[:, rows],
            error=self.error[:, rows],
            to_rest=self.to_rest[:, rows],
            covariance=self.covariance[rows],
        )

    def check_fittable(self) -> Self:
        """Check that the sample has enough bursts, and enough variation, to be fitted.

        Returns
        -------
        Sample
            The sample itself.

        Raises
        ------
        TooFewBurstsError
            If it has fewer than `MIN_BURSTS`.
        InputError
            If the redshift or a variable is constant.
        """
        if len(self) < MIN_BURSTS:
            problem = (
                f"{self.label}: the {self.relation.name} relation needs {MIN_BURSTS} bursts, and "
                f"{len(self)} can be used (left out: {self.format_exclusions()})"
            )
            remedies = [
                remedy for reason, remedy in _REMEDIES.items() if reason in self.excluded_names
            ]
            raise TooFewBurstsError("; ".join([problem, *remedies]))
        if np.ptp(self.redshift) < _MIN_VALUE_RANGE:
            raise InputError(f"{self.label}: every burst has the same redshift")
        values_without_distance = self.observed + self.to_rest
        for variable, values in zip(self.relation.variables, values_without_distance, strict=True):
            if not variable.area_power and np.ptp(values) < _MIN_VALUE_RANGE:
                raise InputError(f"{self.label}: every burst has the same {variable.name}")
        return self


def make_sample(catalog: Catalog, relation: Relation, cuts: Cuts | None = None) -> Sample:
    """Apply the cuts to a catalogue, and measure each of a relation's variables.

    Parameters
    ----------
    catalog
        All bursts.
    relation
        Declares the variables.
    cuts
        The selection; by default ``Cuts()``.

    Returns
    -------
    Sample
        Of any size, including 0.
    """
    cuts = Cuts() if cuts is None else check_type(cuts, Cuts, "cuts")
    catalog, excluded_names = apply_cuts(catalog, relation, cuts)
    label = catalog.label
    is_absorbed = bool(cuts.absorbed and (catalog.flux_kind == "observed").any())
    if is_absorbed:
        catalog = _disable_absorption_correction(catalog)
        label = f"{label}, {ABSORBED_LABEL}"
    measurements = np.array(
        [_measure_variable(variable, catalog) for variable in relation.variables]
    )
    observed, error, to_rest = measurements.swapaxes(0, 1)
    return Sample(
        label=label,
        relation=relation,
        excluded_names=excluded_names,
        absorbed=is_absorbed,
        name=catalog.name,
        redshift=catalog.redshift,
        observed=observed,
        error=error,
        to_rest=to_rest,
        covariance=_compute_covariance(relation, catalog),
    )


def _disable_absorption_correction(catalog: Catalog) -> Catalog:
    """Relabel observed fluxes as of unknown kind, which is never corrected."""
    unabsorbed_names = catalog.name[catalog.flux_kind == "unabsorbed"]
    if len(unabsorbed_names):
        raise InputError(
            f"{catalog.label}: mixes observed and unabsorbed fluxes, such as {unabsorbed_names[0]}'s"
        )
    return replace(catalog, flux_kind=np.full(len(catalog), "unknown"))


def _measure_variable(variable: Variable, catalog: Catalog) -> Floats:
    """Evaluate a variable's `Measurement` as an array of shape (3, burst_count)."""
    columns = [np.broadcast_to(values, len(catalog)) for values in variable.measure(catalog)]
    measurement = np.array(columns, dtype=float)
    _check_finite(np.isfinite(measurement).all(axis=0), catalog, variable.name)
    return measurement


def _compute_covariance(relation: Relation, catalog: Catalog) -> Floats:
    covariance = np.zeros(len(catalog))
    if relation.covariance is not None:
        covariance += relation.covariance(catalog)
        _check_finite(np.isfinite(covariance), catalog, "covariance")
    return covariance


def _check_finite(is_finite: Bools, catalog: Catalog, quantity_name: str) -> None:
    if not is_finite.all():
        burst_name = catalog.name[~is_finite][0]
        raise InputError(f"{catalog.label}: {burst_name} has no finite {quantity_name}")
