"""The catalogue: a validated, immutable table of bursts, with or without plateau parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self, overload

import numpy as np
from astropy import units as u
from astropy.table import Table

from grbplateau.core import ranges
from grbplateau.core.bandpass import Regime
from grbplateau.core.burst_names import get_burst_key
from grbplateau.core.fit_status import Ending, FitStatus
from grbplateau.core.lightcurve import ENERGY_FLUX_LABEL
from grbplateau.core.quantities import BURST_QUANTITIES, QUANTITIES
from grbplateau.core.spectra import Spectrum
from grbplateau.errors import InputError
from grbplateau.stats.estimates import Cell
from grbplateau.utils.digests import DigestContent
from grbplateau.utils.html_repr import TabularResult
from grbplateau.utils.typing import AnyArray, Bools, Floats, Ints, Strings


def get_valid_range(column_name: str) -> ranges.Range:
    """Look up the physical range of a numeric catalogue column.

    Parameters
    ----------
    column_name
        The name of a quantity or of its error.

    Returns
    -------
    Range
        The range in the quantity registry; for an error, any non-negative value.
    """
    if column_name in QUANTITIES and (valid_range := QUANTITIES[column_name].valid_range):
        return valid_range
    return ranges.ERROR


def _declare_column(missing_value: Cell = np.nan) -> Any:
    """Declare an optional column. `missing_value` fills it by default, and sets its dtype."""
    return field(default=None, metadata={"missing_value": missing_value})


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Catalog(TabularResult):
    """Bursts with their redshifts, spectra and plateaus. A missing number is NaN.

    Every column has shape (N,); a scalar is repeated for all bursts. Errors are one sigma.

    Parameters
    ----------
    name, redshift, redshift_method
        The burst's name in any spelling, its redshift, and the method of measurement.
    photon_index, photon_index_err
        The index of the plateau's spectrum, dN/dE ~ E^-index.
    t90, t90_err
        The duration of the prompt emission in the observer frame, in s.
    absorption_factor, absorption_factor_err
        Unabsorbed over observed flux. It is applied if `flux_kind` is ``observed``.
    peak_flux, peak_flux_err, prompt_photon_index, prompt_photon_index_err
        The one-second prompt peak in erg/cm2/s, and its photon index. The 3D relation needs them.
    fluence, fluence_err
        The fluence of the prompt emission, in erg/cm2.
    eiso, eiso_err
        Its isotropic energy in erg. The jet angle uses this in preference to the fluence.
    bolometric_fluence, bolometric_fluence_err, ep_rest, ep_rest_err
        For the Amati relation: erg/cm2 over all energies, and the rest-frame peak energy in keV.
    burst_class
        Class names separated by slashes, as in ``SEE/XRR``.
    redshift_source, t90_source, ...
        The origin of each of those values.
    log_ta, log_ta_err, log_fa, log_fa_err, ta_fa_corr
        log10 of the plateau's end time in observer-frame seconds and of its flux, with the
        correlation of their errors.
    log_t_start, log_tb, morphology, status, ending, flux_unit, flux_kind, regime, platinum, excluded
        As in the plateau table. Only ``ok`` X-ray plateaus that are not excluded enter a relation.
    extra_columns
        Any other columns, by name.
    spectra
        The spectra of each burst's segments, by `get_burst_key`. A join selects the plateau's.
    label, notes
        The sample's name in results, and what its reader dropped or assumed.

    Examples
    --------
    >>> import grbplateau as gp
    >>> catalog = gp.Catalog(name=["GRB060729", "GRB061121"], redshift=[0.54, 1.314])
    >>> catalog["061121"].redshift
    array([1.314])
    >>> len(catalog[catalog["redshift"] < 1])
    1
    """

    name: Strings
    redshift: Floats = _declare_column()
    redshift_method: Strings = _declare_column("")
    photon_index: Floats = _declare_column()
    photon_index_err: Floats = _declare_column(0.0)
    t90: Floats = _declare_column()
    t90_err: Floats = _declare_column()
    absorption_factor: Floats = _declare_column()
    absorption_factor_err: Floats = _declare_column(0.0)
    peak_flux: Floats = _declare_column()
    peak_flux_err: Floats = _declare_column()
    prompt_photon_index: Floats = _declare_column()
    prompt_photon_index_err: Floats = _declare_column(0.0)
    fluence: Floats = _declare_column()
    fluence_err: Floats = _declare_column()
    eiso: Floats = _declare_column()
    eiso_err: Floats = _declare_column()
    bolometric_fluence: Floats = _declare_column()
    bolometric_fluence_err: Floats = _declare_column()
    ep_rest: Floats = _declare_column()
    ep_rest_err: Floats = _declare_column()
    burst_class: Strings = _declare_column("")
    redshift_source: Strings = _declare_column("")
    t90_source: Strings = _declare_column("")
    photon_index_source: Strings = _declare_column("")
    absorption_factor_source: Strings = _declare_column("")
    peak_flux_source: Strings = _declare_column("")
    prompt_photon_index_source: Strings = _declare_column("")
    fluence_source: Strings = _declare_column("")
    eiso_source: Strings = _declare_column("")
    bolometric_fluence_source: Strings = _declare_column("")
    ep_rest_source: Strings = _declare_column("")
    burst_class_source: Strings = _declare_column("")
    log_ta: Floats = _declare_column()
    log_ta_err: Floats = _declare_column()
    log_fa: Floats = _declare_column()
    log_fa_err: Floats = _declare_column()
    ta_fa_corr: Floats = _declare_column(0.0)
    log_t_start: Floats = _declare_column()
    log_tb: Floats = _declare_column()
    morphology: Strings = _declare_column("")
    status: Strings = _declare_column(FitStatus.OK.value)
    ending: Strings = _declare_column(Ending.DECAY.value)
    flux_unit: Strings = _declare_column(ENERGY_FLUX_LABEL)
    flux_kind: Strings = _declare_column("unknown")
    regime: Strings = _declare_column(Regime.XRAY.value)
    platinum: Bools = _declare_column(False)
    excluded: Bools = _declare_column(False)
    extra_columns: Mapping[str, AnyArray] = field(default_factory=dict)
    spectra: Mapping[str, tuple[Spectrum, ...]] = field(default_factory=dict)
    label: str = "catalog"
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        names = np.array(self.name, dtype=str, ndmin=1)
        names.flags.writeable = False
        columns: dict[str, AnyArray] = {"name": names}
        for column_name, missing_value in MISSING_VALUES.items():
            argument = getattr(self, column_name)
            try:
                values = np.array(
                    missing_value if argument is None else argument, dtype=type(missing_value)
                )
            except (TypeError, ValueError) as error:
                raise InputError(f"{self.label}: {column_name} is invalid: {error}") from error
            if values.shape not in (names.shape, ()):
                raise InputError(
                    f"{self.label}: {column_name} must have the shape of name, {names.shape}, "
                    f"got {values.shape}"
                )
            if values.dtype.kind == "f" and missing_value == 0:
                # These errors and correlations are used as zero where they are unknown.
                values = np.where(np.isnan(values), 0.0, values)
            columns[column_name] = np.broadcast_to(values, names.shape)
        self.__dict__.update(columns)
        self._check_ranges()

    def _check_ranges(self) -> None:
        for column_name, values in self._get_declared_columns().items():
            if values.dtype.kind != "f":
                continue
            is_invalid = self.find_invalid_values(column_name, values, self.flux_unit)
            if is_invalid.any():
                valid_range = get_valid_range(column_name)
                violation = valid_range.format_violation(values[is_invalid][0], column_name)
                raise InputError(f"{self.label}: for {self.name[is_invalid][0]}, {violation}")

    @staticmethod
    def find_invalid_values(column_name: str, values: Floats, flux_unit: Strings) -> Bools:
        """Find the values that a numeric column cannot hold.

        Parameters
        ----------
        column_name
            The column's name.
        values
            Its values, shape (N,).
        flux_unit
            Each burst's flux unit. The range of ``log_fa`` applies only to erg/cm2/s.

        Returns
        -------
        numpy.ndarray
            True where a value is infinite or out of range, shape (N,).
        """
        is_outside = get_valid_range(column_name).is_outside(values)
        if column_name == "log_fa":
            is_outside = is_outside & (flux_unit == ENERGY_FLUX_LABEL)
        return np.asarray(np.isinf(values) | is_outside)

    def __len__(self) -> int:
        return len(self.name)

    @overload
    def __getitem__(self, key: str) -> Any: ...

    @overload
    def __getitem__(self, key: int | slice | list[str] | list[int] | AnyArray) -> Self: ...

    def __getitem__(self, key: str | int | slice | Sequence[str | int] | AnyArray) -> Any:
        """Get a column by its name, or bursts by a mask, a slice, indices or burst names."""
        if isinstance(key, str) and key in self.colnames:
            return self.get_columns()[key]
        if isinstance(key, slice):
            return self.select(np.arange(len(self))[key])
        rows = np.atleast_1d(key)
        if rows.dtype.kind == "U":
            if absent_names := [name for name in rows.tolist() if name not in self]:
                raise KeyError(f"{self.label} has no column or burst {absent_names[0]!r}")
            rows = np.array([self._index_by_key[get_burst_key(name)] for name in rows.tolist()])
        return self.select(rows if rows.size else rows.astype(int))

    def __contains__(self, name: str) -> bool:
        return get_burst_key(name) in self._index_by_key

    @property
    def colnames(self) -> list[str]:
        """The names of all columns."""
        return list(self.get_columns())

    @cached_property
    def _index_by_key(self) -> dict[str, int]:
        return {get_burst_key(name): index for index, name in enumerate(self.name.tolist())}

    def _get_declared_columns(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("name", *MISSING_VALUES)}

    def get_columns(self) -> dict[str, AnyArray]:
        """Collect all columns.

        Returns
        -------
        dict
            The declared columns and then the `extra_columns`, by name.
        """
        columns = self._get_declared_columns()
        for name, values in self.extra_columns.items():
            columns.setdefault(name, values)
        return columns

    def select(self, rows: Bools | Ints) -> Self:
        """Select bursts.

        Parameters
        ----------
        rows
            A mask of shape (N,), or indices.

        Returns
        -------
        Catalog
            The catalogue with only these bursts.
        """
        columns = {name: values[rows] for name, values in self._get_declared_columns().items()}
        extra_columns = {name: values[rows] for name, values in self.extra_columns.items()}
        return replace(self, **columns, extra_columns=extra_columns)

    def select_burst(self, name: str) -> Self:
        """Select one burst, with its own spectra and without extra columns or notes.

        Parameters
        ----------
        name
            The burst's name in any spelling.

        Returns
        -------
        Catalog
            One row, in which every value is missing if the burst is absent.
        """
        key = get_burst_key(name)
        if key not in self._index_by_key:
            return type(self)(name=np.array([name]), label=self.label)
        rows = [self._index_by_key[key]]
        columns = {column: values[rows] for column, values in self._get_declared_columns().items()}
        return type(self)(**columns, spectra={key: self.spectra.get(key, ())}, label=self.label)

    def to_table(self) -> Table:
        """Convert the catalogue to a table from which `read_catalog` restores it.

        Returns
        -------
        astropy.table.Table
            One row for each burst, with units.
        """
        units = {name + suffix: unit for name, unit in UNITS.items() for suffix in ("", "_err")}
        return Table(self.get_columns(), units=units)

    def _format_summary(self) -> str:
        return f"{self.label}: {len(self)} bursts"

    def __digest_content__(self) -> DigestContent:
        # The notes are included, so rewording a reader's note changes the digests of its inputs.
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        values["others"] = values.pop("extra_columns")  # Its name in the released digests.
        if (self.regime == Regime.XRAY).all():
            del values["regime"]  # A table without this column has the same content.
        return DigestContent(("grbplateau.catalog", "Catalog"), values)


MISSING_VALUES: dict[str, Cell] = {
    column.name: column.metadata["missing_value"] for column in fields(Catalog) if column.metadata
}
"""The value of each optional column where it is not known."""
UNITS = {
    name: u.Unit(quantity.column_unit)
    for name, quantity in BURST_QUANTITIES.items()
    if name in MISSING_VALUES and quantity.column_unit
}
"""The unit of each column that has one."""
BURST_TABLE_COLUMNS = {
    quantity: [
        name for name in MISSING_VALUES if name == quantity or name.startswith(f"{quantity}_")
    ]
    for quantity in (
        name.removesuffix("_source") for name in MISSING_VALUES if name.endswith("_source")
    )
}
"""The columns of each quantity that a burst table supplies: its value, error, method and source."""
