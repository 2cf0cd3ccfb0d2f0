"""The light curve: the validated, immutable type that every reader returns and every stage takes."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self, TypedDict

import numpy as np
from astropy import units as u
from astropy.table import Table
from numpy.typing import ArrayLike

from grbplateau.core import ranges
from grbplateau.core.bandpass import Bandpass, Regime, parse_bandpass
from grbplateau.core.flux_kind import FLUX_KINDS, FluxKind
from grbplateau.errors import InputError
from grbplateau.utils.digests import DigestContent
from grbplateau.utils.html_repr import TabularResult
from grbplateau.utils.typing import AnyArray, Bools, Floats, Ints, Strings
from grbplateau.utils.units import to_float_array
from grbplateau.utils.validation import check_choice, to_positive_number

FLUX_UNIT = u.erg / u.cm**2 / u.s
RATE_UNIT = u.count / u.s
ENERGY_FLUX_LABEL = "erg/cm2/s"
"""How tables spell `FLUX_UNIT`."""
LN10 = float(np.log(10))
LIMIT_SIGMAS = 3.0
"""The significance of an upper limit: the censored measurement's error is the limit over this."""


class LightCurveSummary(TypedDict):
    """What ``grbplateau show`` prints for one light curve. Times are those of detections, in s."""

    name: str
    detections: int
    limits: int
    first_time: float | None
    last_time: float | None
    unit: str
    band: str
    regime: str
    flux_kind: str
    notes: list[str]


def format_flux_unit(unit: u.UnitBase) -> str:
    """Spell a light curve's unit as tables do.

    Parameters
    ----------
    unit
        The unit of the flux.

    Returns
    -------
    str
        Such as ``erg/cm2/s``; ``unknown`` for a dimensionless unit.
    """
    labels = {FLUX_UNIT: ENERGY_FLUX_LABEL, RATE_UNIT: "count/s", u.one: "unknown"}
    return labels.get(unit) or str(unit)


def get_range_unit(unit: u.UnitBase) -> tuple[str, float]:
    """Find the unit in which a flux is checked against `ranges.BRIGHTNESS`.

    Parameters
    ----------
    unit
        The unit of the flux.

    Returns
    -------
    label : str
        The key in `ranges.BRIGHTNESS`; empty if no range applies.
    factor : float
        Converts the flux to that unit.
    """
    for range_unit in (FLUX_UNIT, RATE_UNIT, u.Jy):
        if unit.is_equivalent(range_unit):
            return format_flux_unit(range_unit), float(unit.to(range_unit))
    return "", 1.0


@dataclass(frozen=True, init=False, repr=False, eq=False)
class LightCurve(TabularResult):
    """Measurements of one burst in one bandpass, sorted by time.

    Parameters
    ----------
    name
        The burst's name, in any spelling.
    time
        Time since the trigger in the observer frame: positive seconds, or a quantity. Shape (N,).
    flux
        Positive values in `unit`, or a quantity. For an upper limit, the 3-sigma limit.
    flux_err
        One-sigma errors, shape (N,), or lower and upper errors of either sign, shape (2, N).
    time_lo, time_hi
        The edges of each time bin, like `time`. By default the bins have zero width.
    upper_limit
        True for rows that are upper limits. By default, the rows whose errors are zero.
    reconstructed
        True for rows that a gap-filling model added. By default a fit ignores them.
    instrument
        Each row's instrument or mode, such as ``"XRT-PC"``.
    unit
        The unit of `flux`, unless that is a quantity. Energy fluxes are converted to erg/cm2/s.
    band
        A `Bandpass`, or its label, such as ``"R"`` or ``"0.3-10 keV"``. Without a recognized label,
        an energy flux, a count rate or XRT data is taken as X-ray, and the regime of a flux density
        is unknown.
    flux_kind
        ``"observed"``, ``"unabsorbed"`` or ``"unknown"``.
    source, notes
        The file or data set of origin, and what its reader dropped or assumed.

    Examples
    --------
    >>> import astropy.units as u
    >>> import grbplateau as gp
    >>> curve = gp.LightCurve("GRB 200101A", [2, 5] * u.min, [3e-11, 2e-11], [4e-12, 3e-12])
    >>> curve.time
    array([120., 300.])
    >>> print(curve.bandpass.regime)
    xray
    """

    name: str
    time: Floats
    flux: Floats
    flux_err_lo: Floats
    flux_err_hi: Floats
    time_lo: Floats
    time_hi: Floats
    upper_limit: Bools
    reconstructed: Bools
    instrument: Strings
    unit: u.UnitBase
    bandpass: Bandpass
    flux_kind: FluxKind
    source: str
    notes: tuple[str, ...]

    def __init__(
        self,
        name: str,
        time: ArrayLike,
        flux: ArrayLike,
        flux_err: ArrayLike,
        *,
        time_lo: ArrayLike | None = None,
        time_hi: ArrayLike | None = None,
        upper_limit: ArrayLike | None = None,
        reconstructed: ArrayLike = False,
        instrument: ArrayLike = "",
        unit: u.UnitBase | str = FLUX_UNIT,
        band: Bandpass | str = "",
        flux_kind: FluxKind = "unknown",
        source: str = "",
        notes: tuple[str, ...] = (),
    ) -> None:
        try:
            input_unit = u.Unit(getattr(flux, "unit", None) or unit)
            unit = _get_storage_unit(input_unit)
            scale = input_unit.to(unit)
            seconds = to_float_array(time, u.s, "time")
            errors = np.abs(to_float_array(flux_err, input_unit, "flux_err") * scale)
            lower_error, upper_error = errors if errors.ndim == 2 else (errors, errors)
            if upper_limit is None:
                upper_limit = (lower_error == 0) & (upper_error == 0)
            columns: dict[str, AnyArray] = {
                "time": seconds,
                "flux": to_float_array(flux, input_unit, "flux") * scale,
                "flux_err_lo": lower_error,
                "flux_err_hi": upper_error,
                "time_lo": seconds if time_lo is None else to_float_array(time_lo, u.s, "time_lo"),
                "time_hi": seconds if time_hi is None else to_float_array(time_hi, u.s, "time_hi"),
                "upper_limit": np.asarray(upper_limit, dtype=bool),
                "reconstructed": np.asarray(reconstructed, dtype=bool),
                "instrument": np.asarray(instrument, dtype=str),
            }
            columns = _validate_and_sort(columns)
            _check_ranges(columns, unit)
            check_choice(flux_kind, FLUX_KINDS, "`flux_kind`")
        except (ValueError, TypeError) as error:
            raise InputError(f"{name}: {error}") from error
        if not isinstance(band, Bandpass):
            band = _infer_bandpass(str(band), unit, columns["instrument"])
        self.__dict__.update(
            name=str(name),
            **columns,
            unit=unit,
            bandpass=band,
            flux_kind=flux_kind,
            source=source,
            notes=tuple(notes),
        )

    def __len__(self) -> int:
        return len(self.time)

    @property
    def band(self) -> str:
        """The name of the `bandpass`."""
        return self.bandpass.name

    @property
    def flux_err(self) -> Floats:
        """The mean of the lower and upper errors; zero for an upper limit."""
        return (self.flux_err_lo + self.flux_err_hi) / 2

    @property
    def log_time(self) -> Floats:
        """log10 of the time in seconds."""
        return np.log10(self.time)

    @property
    def log_flux(self) -> Floats:
        """log10 of the flux in `unit`."""
        return np.log10(self.flux)

    @property
    def log_flux_err(self) -> Floats:
        """The first-order error of `log_flux`, which is finite even if an error exceeds its flux."""
        return self.flux_err / (self.flux * LN10)

    @property
    def detected(self) -> Bools:
        """True for measurements: rows that are neither upper limits nor reconstructed."""
        return ~(self.upper_limit | self.reconstructed)

    def replace(self, **changes: Any) -> Self:
        """Copy the light curve with some arguments changed.

        Parameters
        ----------
        **changes
            Any arguments of the constructor.

        Returns
        -------
        LightCurve
            The validated copy.
        """
        arguments = {field.name: getattr(self, field.name) for field in fields(self)}
        arguments["flux_err"] = [arguments.pop("flux_err_lo"), arguments.pop("flux_err_hi")]
        arguments["band"] = arguments.pop("bandpass")
        return type(self)(**(arguments | changes))

    def select(self, rows: Bools | Ints) -> Self:
        """Select rows.

        Parameters
        ----------
        rows
            A mask of shape (N,), or indices.

        Returns
        -------
        LightCurve
            The light curve with only these rows.
        """
        columns = {name: values[rows] for name, values in _get_columns(self).items()}
        errors = [columns.pop("flux_err_lo"), columns.pop("flux_err_hi")]
        return self.replace(flux_err=errors, **columns)

    def select_afterglow(self, *, count_reconstructed: bool = False) -> Self:
        """Select the rows to fit. BAT rows are dropped, unless there are no others.

        Parameters
        ----------
        count_reconstructed
            Keep the rows that a gap-filling model added.

        Returns
        -------
        LightCurve
            The light curve with only these rows.
        """
        is_kept = np.ones(len(self), dtype=bool) if count_reconstructed else ~self.reconstructed
        is_bat = _match_instrument(self.instrument, "BAT")
        if not is_bat.all():
            is_kept &= ~is_bat
        return self if is_kept.all() else self.select(is_kept)

    def to_flux(self, counts_to_flux: float, flux_kind: FluxKind = "unknown") -> Self:
        """Convert a count rate to an energy flux.

        Parameters
        ----------
        counts_to_flux
            The conversion factor, in erg/cm2 per count.
        flux_kind
            Whether that factor gives observed or unabsorbed flux.

        Returns
        -------
        LightCurve
            The light curve in erg/cm2/s.
        """
        if self.unit != RATE_UNIT:
            raise InputError(f"{self.name}: is in {format_flux_unit(self.unit)}, not a count rate")
        counts_to_flux = to_positive_number(counts_to_flux, f"{self.name}: `counts_to_flux`")
        ranges.TYPICAL_BRIGHTNESS[ENERGY_FLUX_LABEL].check_majority(
            self.flux * counts_to_flux, f"{self.name}: the flux", "check `counts_to_flux`"
        )
        return self.replace(unit=u.Unit(counts_to_flux * FLUX_UNIT), flux_kind=flux_kind)

    def summarize(self) -> LightCurveSummary:
        """Summarize what was read.

        Returns
        -------
        LightCurveSummary
            Row counts, the time range, the unit, the bandpass and the reader's notes.
        """
        detection_times = self.time[self.detected].tolist()
        return {
            "name": self.name,
            "detections": len(detection_times),
            "limits": int(self.upper_limit.sum()),
            "first_time": min(detection_times, default=None),
            "last_time": max(detection_times, default=None),
            "unit": format_flux_unit(self.unit),
            "band": self.band,
            "regime": str(self.bandpass.regime),
            "flux_kind": self.flux_kind,
            "notes": list(self.notes),
        }

    def to_table(self) -> Table:
        """Convert the light curve to a table from which `read_lightcurve` restores it.

        Returns
        -------
        astropy.table.Table
            One row for each point, with units. The labels are in ``meta``.
        """
        units = dict.fromkeys(("time", "time_lo", "time_hi"), u.s)
        units |= dict.fromkeys(("flux", "flux_err", "flux_err_lo", "flux_err_hi"), self.unit)
        names = [*units, "upper_limit", "reconstructed", "instrument"]
        meta = {
            "name": self.name,
            "band": self.band,
            "regime": str(self.bandpass.regime),
            "flux_kind": self.flux_kind,
            "flux_unit": format_flux_unit(self.unit),
        }
        return Table({name: getattr(self, name) for name in names}, units=units, meta=meta)

    def _format_summary(self) -> str:
        return (
            f"{self.name}: {self.detected.sum()} detections, {self.upper_limit.sum()} limits, "
            f"{self.reconstructed.sum()} added rows, in {format_flux_unit(self.unit)}"
        )

    def __digest_content__(self) -> DigestContent:
        # The notes are included, so rewording a reader's note changes the digests of its inputs.
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        values["band"] = values.pop("bandpass").name
        return DigestContent(("grbplateau.lightcurve", "LightCurve"), values)


def concatenate_curves(curves: Sequence[LightCurve]) -> LightCurve:
    """Combine the rows of several light curves.

    Parameters
    ----------
    curves
        One or more light curves with the same unit.

    Returns
    -------
    LightCurve
        All rows and notes, with the other labels of the first light curve.
    """
    first_curve = curves[0]
    if len({curve.unit for curve in curves}) > 1:
        raise InputError(f"{first_curve.name}: its parts are in different units")
    columns = {
        name: np.concatenate([getattr(curve, name) for curve in curves])
        for name in _get_columns(first_curve)
    }
    errors = [columns.pop("flux_err_lo"), columns.pop("flux_err_hi")]
    notes = tuple(dict.fromkeys(note for curve in curves for note in curve.notes))
    return first_curve.replace(flux_err=errors, notes=notes, **columns)


def check_lightcurve(curve: object) -> None:
    """Reject a file name or a list that was passed in place of one light curve.

    Parameters
    ----------
    curve
        The argument to check.
    """
    if not isinstance(curve, LightCurve):
        raise InputError(
            f"curve must be one LightCurve, as from read_lightcurve, got a {type(curve).__name__}"
        )


def _get_columns(curve: LightCurve) -> dict[str, AnyArray]:
    return {name: value for name, value in vars(curve).items() if isinstance(value, np.ndarray)}


def _get_storage_unit(input_unit: u.UnitBase) -> u.UnitBase:
    for unit in (FLUX_UNIT, RATE_UNIT):
        if input_unit.is_equivalent(unit):
            return unit
    return input_unit


def _match_instrument(instruments: Strings, name: str) -> Bools:
    return np.strings.find(np.strings.upper(instruments), name) >= 0


def _infer_bandpass(label: str, unit: u.UnitBase, instruments: Strings) -> Bandpass:
    """Parse a band label. The unit and instruments decide the regime of an unrecognized one."""
    is_xray = unit in (FLUX_UNIT, RATE_UNIT) or _match_instrument(instruments, "XRT").any()
    return parse_bandpass(label, default_regime=Regime.XRAY if is_xray else Regime.UNKNOWN)


def _check_ranges(columns: dict[str, AnyArray], unit: u.UnitBase) -> None:
    ranges.TIME_SECONDS.check(columns["time"], "time")
    range_label, factor = get_range_unit(unit)
    if range_label:
        measured_flux = columns["flux"][~columns["reconstructed"]] * factor
        ranges.BRIGHTNESS[range_label].check(measured_flux, "flux", "check its unit")


def _validate_and_sort(columns: dict[str, AnyArray]) -> dict[str, AnyArray]:
    """Validate the columns, and return them sorted by time and read-only."""
    shape = columns["time"].shape
    if len(shape) != 1 or any(column.shape not in (shape, ()) for column in columns.values()):
        raise ValueError("time, flux and the other columns must be 1-D and of equal length")
    columns = {name: np.broadcast_to(column, shape) for name, column in columns.items()}
    time = columns["time"]
    flux = columns["flux"]
    is_limit = columns["upper_limit"]
    for name in ("flux_err_lo", "flux_err_hi"):
        columns[name] = np.where(is_limit, 0.0, columns[name])
    total_error = columns["flux_err_lo"] + columns["flux_err_hi"]
    has_valid_error = np.isfinite(total_error) & (is_limit | (total_error > 0))
    has_finite_bin = np.isfinite(columns["time_hi"] - columns["time_lo"])
    is_inside_bin = (columns["time_lo"] <= time) & (time <= columns["time_hi"])
    validity_by_rule = {
        "time must be finite and positive": np.isfinite(time) & (time > 0),
        "flux must be finite and positive": np.isfinite(flux) & (flux > 0),
        "flux_err of a detection must be finite and not zero": has_valid_error,
        "time must be between time_lo and time_hi": has_finite_bin & is_inside_bin,
    }
    for rule, is_valid in validity_by_rule.items():
        if not is_valid.all():
            raise ValueError(f"{rule} (row {np.argmin(is_valid)})")
    is_sorted = (np.diff(time) > 0).all()
    order = np.arange(len(time)) if is_sorted else np.lexsort((total_error, flux, time))
    columns = {name: column[order] for name, column in columns.items()}
    for column in columns.values():
        column.flags.writeable = False
    return columns
