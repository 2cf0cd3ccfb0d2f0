"""`PlateauFit`, the result of `fit_plateau`, and the tables of many fits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, NamedTuple, Self, get_args, overload, override

import numpy as np
from astropy.table import Table

from grbplateau.core.bandpass import Bandpass, Regime
from grbplateau.core.fit_status import Ending, FitStatus
from grbplateau.core.lightcurve import LightCurve
from grbplateau.core.quantities import (
    AFTERGLOW_QUANTITIES,
    FIT_QUANTITIES,
    FLARE_QUANTITIES,
    PLATEAU_QUANTITIES,
    SEGMENT_QUANTITIES,
    is_quotable,
)
from grbplateau.core.tables import build_table, mask_unquotable
from grbplateau.plateau.goodness import MAX_EXCESS_SCATTER_DEX, FitResiduals, Goodness
from grbplateau.plateau.morphology import Morphology, find_platinum_failures
from grbplateau.plateau.shapes import W07
from grbplateau.plateau.thresholds import MIN_FEATURE_PROBABILITY
from grbplateau.stats.estimates import Estimate, Row, flatten_estimates, format_estimates
from grbplateau.utils.filesystem import write_atomically
from grbplateau.utils.html_repr import TabularResult
from grbplateau.utils.typing import Floats, StrPath
from grbplateau.utils.validation import to_path
from grbplateau.version import FORMAT_VERSION

if TYPE_CHECKING:
    from grbplateau.plateau.posterior import Posterior

SegmentRole = Literal["steep", "plateau", "decay", "late"]
SEGMENT_ROLES: tuple[SegmentRole, ...] = get_args(SegmentRole)
"""In order of time."""
type Provenance = Mapping[str, object]

PLATEAU_TABLE_QUANTITIES = PLATEAU_QUANTITIES | AFTERGLOW_QUANTITIES | FIT_QUANTITIES
_UNKNOWN_BANDPASS = Bandpass("", Regime.UNKNOWN)
_BREAK_COLUMN_COUNT = 8
"""The table has the probability of each smaller number of breaks, and of this many or more."""


class Segment(NamedTuple):
    """One power law of the afterglow, with its `role` if it has one, and its estimates by name."""

    role: SegmentRole | Literal[""]
    estimates: Mapping[str, Estimate]


class Flare(NamedTuple):
    """A flare's posterior `probability`, and its estimates from the draws that have it."""

    probability: float
    estimates: Mapping[str, Estimate]


class _EstimateAttribute:
    """Exposes the entry of `PlateauFit.estimates` with the attribute's name, or NaN if absent."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name
        self.__doc__ = f"The {PLATEAU_TABLE_QUANTITIES[name].column_description}."

    @overload
    def __get__(self, fit: None, owner: type) -> Self: ...

    @overload
    def __get__(self, fit: PlateauFit, owner: type) -> Estimate: ...

    def __get__(self, fit: PlateauFit | None, owner: type) -> Self | Estimate:
        return self if fit is None else fit.estimates.get(self._name, Estimate())


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class PlateauFit(TabularResult):
    """The fit of one afterglow. Each estimate is an attribute, as in ``fit.log_tb.lo95``.

    Attributes
    ----------
    name, flux_unit, flux_kind, bandpass, source
        Those of the light curve.
    status, reason
        ``ok``, ``poor_fit``, ``no_plateau``, ``too_few_points`` or ``failed``, and the reason for
        any status other than ``ok``.
    method, shape, t90
        The arguments of `fit_plateau`. `t90` is in seconds, and NaN if it is unknown.
    n_points
        The number of detections fitted.
    estimates
        The measured quantities by name. The attribute of any other quantity is NaN.
    ta_fa_corr
        The correlation coefficient of log Ta and log Fa.
    plateau_probability
        The posterior probability that the data show a plateau and its end.
    break_probabilities
        The posterior probability of 0 breaks, 1 break, and so on.
    segment_fits, flare_fits
        The contents of the tables `segments` and `flares`.
    goodness, morphology
        Chi-square and excess scatter; the class, and the extent of the plateau.
    r_hat, ess
        The largest R-hat and the smallest effective sample size among the main estimates.
    curve, residuals
        The fitted rows, and their residuals in dex.
    posterior, features
        All draws of the model, and the quantities measured in each, with NaN where a draw has none.
    """

    name: str
    status: FitStatus
    reason: str = ""
    method: str = "posterior"
    shape: str = "free"
    flux_unit: str = ""
    flux_kind: str = "unknown"
    bandpass: Bandpass = _UNKNOWN_BANDPASS
    t90: float = np.nan
    source: str = ""
    n_points: int = 0
    estimates: Mapping[str, Estimate] = field(default_factory=dict)
    ta_fa_corr: float = np.nan
    plateau_probability: float = np.nan
    break_probabilities: tuple[float, ...] = ()
    segment_fits: tuple[Segment, ...] = ()
    flare_fits: tuple[Flare, ...] = ()
    goodness: Goodness = field(default_factory=Goodness)
    r_hat: float = np.nan
    ess: float = np.nan
    morphology: Morphology = field(default_factory=Morphology)
    curve: LightCurve | None = None
    residuals: FitResiduals | None = None
    posterior: "Posterior | None" = None
    features: Mapping[str, Floats] = field(default_factory=dict)

    log_ta = _EstimateAttribute()
    log_fa = _EstimateAttribute()
    alpha = _EstimateAttribute()
    log_tb = _EstimateAttribute()
    log_fb = _EstimateAttribute()
    alpha_plateau = _EstimateAttribute()
    alpha_decay = _EstimateAttribute()
    alpha_steep = _EstimateAttribute()
    log_t_break = _EstimateAttribute()
    alpha_late = _EstimateAttribute()

    @property
    def draws(self) -> dict[str, Floats]:
        """The draws of the `estimates`: those that agree on the presence of a plateau."""
        if not self.features:
            return {}
        is_eligible = np.isfinite(self.features["log_ta"]) == ("log_ta" in self.estimates)
        return {name: self.features[name][is_eligible] for name in self.estimates}

    @property
    def ending(self) -> Ending:
        """``decay`` or ``drop``; empty without a posterior fit of a plateau."""
        return self.morphology.ending

    @property
    def n_flares(self) -> int:
        """The number of flares with a probability of at least 0.6."""
        return sum(flare.probability >= MIN_FEATURE_PROBABILITY for flare in self.flare_fits)

    @property
    def segments(self) -> Table:
        """One row for each power law, with the fewest breaks that the data allow."""
        return build_segment_table(self.to_segment_rows())

    @property
    def flares(self) -> Table:
        """One row for each flare with a probability of at least 0.25."""
        return build_flare_table(self.to_flare_rows())

    def flag_poor_fit(self) -> Self:
        """Apply the limit on the excess scatter to a fit that has a plateau.

        Returns
        -------
        PlateauFit
            A copy with the status ``poor_fit`` if it exceeds the limit; otherwise this fit.
        """
        scatter = self.goodness.scatter
        if scatter > MAX_EXCESS_SCATTER_DEX:
            reason = f"the points scatter about the model by {scatter:.2f} dex beyond their errors"
            return replace(self, status=FitStatus.POOR_FIT, reason=reason)
        return self

    def without_draws(self) -> Self:
        """Copy the fit without its draws and data, which take most of its memory.

        Returns
        -------
        PlateauFit
            A fit with identical rows and tables, from which no model curve or physics follows.
        """
        return replace(self, posterior=None, features={}, residuals=None, curve=None)

    def to_row(self) -> Row:
        """Convert the fit to a row of the plateau table.

        Returns
        -------
        dict
            Plain Python values by column name.
        """
        names = [*PLATEAU_QUANTITIES, *AFTERGLOW_QUANTITIES]
        if self.shape == "w07-rise":
            names.append("t_rise")
        platinum_failures = find_platinum_failures(self.morphology, self.t90)
        if self.status == FitStatus.POOR_FIT:
            platinum_failures.append("a poor fit")
        morphology_cells = self.morphology._asdict() | {"ending": str(self.ending)}
        return {
            "name": self.name,
            "status": str(self.status),
            "reason": self.reason,
            **flatten_estimates({name: self.estimates.get(name, Estimate()) for name in names}),
            "ta_fa_corr": self.ta_fa_corr,
            "flux_unit": self.flux_unit,
            "flux_kind": self.flux_kind,
            **morphology_cells,
            "n_flares": self.n_flares,
            "plateau_probability": self.plateau_probability,
            **self._tabulate_break_probabilities(),
            **self.goodness._asdict(),
            "r_hat": self.r_hat,
            "ess": self.ess,
            "n_points": self.n_points,
            "method": self.method,
            "shape": self.shape,
            "source": self.source,
            "regime": str(self.bandpass.regime),
            "bandpass": self.bandpass.name,
            "platinum": not platinum_failures,
            "platinum_reason": "; ".join(platinum_failures),
        }

    def _tabulate_break_probabilities(self) -> dict[str, float]:
        names = [f"p_breaks_{count}" for count in range(_BREAK_COLUMN_COUNT)] + ["p_breaks_more"]
        if not self.break_probabilities:
            return dict.fromkeys(names, np.nan)
        cells = dict.fromkeys(names, 0.0)
        cells.update(zip(names, self.break_probabilities, strict=False))
        cells["p_breaks_more"] = float(sum(self.break_probabilities[_BREAK_COLUMN_COUNT:]))
        return cells

    def to_segment_rows(self) -> list[Row]:
        """Convert the segments to rows of the segment table.

        Returns
        -------
        list of dict
            One row for each segment, numbered from 1.
        """
        return [
            _build_row(self.name, {"segment": number, "role": role}, estimates, self.flux_unit)
            for number, (role, estimates) in enumerate(self.segment_fits, 1)
        ]

    def to_flare_rows(self) -> list[Row]:
        """Convert the flares to rows of the flare table.

        Returns
        -------
        list of dict
            One row for each flare, numbered from 1.
        """
        rows = []
        for number, flare in enumerate(self.flare_fits, 1):
            labels: Row = {"flare": number, "probability": flare.probability}
            rows.append(_build_row(self.name, labels, flare.estimates, self.flux_unit))
        return rows

    @override
    def to_table(self) -> Table:
        return build_plateau_table([self.to_row()])

    @overload
    def to_netcdf(self, path: None = None, *, provenance: Provenance | None = None) -> bytes: ...

    @overload
    def to_netcdf(self, path: StrPath, *, provenance: Provenance | None = None) -> None: ...

    def to_netcdf(
        self, path: StrPath | None = None, *, provenance: Provenance | None = None
    ) -> bytes | None:
        """Save the fit with its draws and data as a NetCDF file, which `load_fit` and ArviZ open.

        Parameters
        ----------
        path
            The file to write, atomically. Its directory is created if necessary.
        provenance
            Further attributes to record in the file, such as the seed.

        Returns
        -------
        bytes or None
            The content of the file if there is no `path`.
        """
        from grbplateau.plateau.netcdf import encode_fit  # Imports xarray and Numba.

        if path is None:
            return encode_fit(self, provenance)
        write_atomically(to_path(path, "path"), encode_fit(self, provenance))
        return None

    @override
    def _to_display_table(self) -> Table:
        return mask_unquotable(self.to_table())

    @override
    def _format_summary(self) -> str:
        if self.status != FitStatus.OK:
            return f"{self.name}: {self.status} ({self.reason})"
        label = self.name
        names = W07.parameters
        if not all(is_quotable(name, self.ending) for name in names):
            label = f"{self.name}, {self.ending}"
            names = ("log_tb", "log_fb", "alpha_decay")
        return f"{label}: {format_estimates({name: getattr(self, name) for name in names})}"


def build_plateau_table(rows: Sequence[Row]) -> Table:
    """Build the plateau table.

    Parameters
    ----------
    rows
        The `PlateauFit.to_row` of one or more fits with the same shape.

    Returns
    -------
    astropy.table.Table
        With units and column descriptions.
    """
    table = build_table(rows, rows[0], PLATEAU_TABLE_QUANTITIES)
    table["platinum"].description = "passes the Platinum cuts; not the published Platinum sample"
    table.meta["format_version"] = FORMAT_VERSION
    return table


def build_segment_table(rows: Sequence[Row]) -> Table:
    """Build the segment table.

    Parameters
    ----------
    rows
        The `PlateauFit.to_segment_rows` of any number of fits.

    Returns
    -------
    astropy.table.Table
        With units and column descriptions.
    """
    estimates = dict.fromkeys(SEGMENT_QUANTITIES, Estimate())
    template_row = _build_row("", {"segment": 0, "role": ""}, estimates, "")
    return build_table(rows, template_row, SEGMENT_QUANTITIES)


def build_flare_table(rows: Sequence[Row]) -> Table:
    """Build the flare table.

    Parameters
    ----------
    rows
        The `PlateauFit.to_flare_rows` of any number of fits.

    Returns
    -------
    astropy.table.Table
        With units and column descriptions.
    """
    estimates = dict.fromkeys(FLARE_QUANTITIES, Estimate())
    template_row = _build_row("", {"flare": 0, "probability": 0.0}, estimates, "")
    return build_table(rows, template_row, FLARE_QUANTITIES)


def _build_row(name: str, labels: Row, estimates: Mapping[str, Estimate], flux_unit: str) -> Row:
    """Build a row of the segment or flare table."""
    return {"name": name, **labels, **flatten_estimates(estimates), "flux_unit": flux_unit}
