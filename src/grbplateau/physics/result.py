"""`Physics`, the result of `derive_physics`, and the tables of many bursts."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Literal, override

import numpy as np
from astropy.table import Table

from grbplateau.core.bandpass import Regime
from grbplateau.core.fit_status import Ending, FitStatus
from grbplateau.core.quantities import (
    ASSUMPTION_QUANTITIES,
    CLOSURE_QUANTITIES,
    PHYSICS_QUANTITIES,
    is_quotable,
)
from grbplateau.core.tables import build_table, mask_unquotable
from grbplateau.physics.assumptions import Assumptions
from grbplateau.physics.closure import ClosureTest
from grbplateau.physics.notes import PhysicsNote
from grbplateau.plateau.result import SEGMENT_ROLES, SegmentRole
from grbplateau.stats.estimates import Estimate, Row, flatten_estimates, format_estimates
from grbplateau.utils.html_repr import TabularResult
from grbplateau.utils.validation import check_choice

type LimitKind = Literal["upper", "lower"]


@dataclass(frozen=True)
class SegmentClosure:
    """The closure tests of one segment.

    Attributes
    ----------
    alpha, photon_index
        Its decay index and its photon index.
    photon_index_source
        The origin of the photon index.
    tests
        One test for each case.
    """

    alpha: Estimate
    photon_index: Estimate
    photon_index_source: str
    tests: tuple[ClosureTest, ...]


UNTESTED_SEGMENT = SegmentClosure(Estimate(), Estimate(), "", ())


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Physics(TabularResult):
    """The physics of one fit. Each estimate is an attribute, as in ``physics.log_la.lo95``.

    Attributes
    ----------
    name, status, fit_reason, regime, ending, flux_unit
        Those of the fit.
    assumptions, distances, redshift
        The inputs. `distances` is the name of the cosmology or of the probe.
    estimates
        The derived quantities by name. The attribute of any other of `PHYSICS_QUANTITIES` is NaN.
    limits
        The estimates that are ``upper`` or ``lower`` limits, by name.
    segments
        The closure tests, by the segment's role.
    dipole_fits
        Whether the dipole spin-down model describes the afterglow.
    breakup_probability
        The probability that the magnetar's period is under 1 ms.
    flags
        The reasons for missing results, and any caveats. `notes` has their text.
    luminosity
        The light curve in the rest frame, or None if its flux cannot be converted.
    """

    name: str
    status: FitStatus
    assumptions: Assumptions
    distances: str
    fit_reason: str = ""
    regime: Regime = Regime.UNKNOWN
    ending: Ending = Ending.UNDETERMINED
    flux_unit: str = ""
    redshift: float = np.nan
    estimates: Mapping[str, Estimate] = field(default_factory=dict)
    limits: Mapping[str, LimitKind] = field(default_factory=dict)
    segments: Mapping[SegmentRole, SegmentClosure] = field(default_factory=dict)
    dipole_fits: bool = False
    breakup_probability: float = np.nan
    flags: tuple[PhysicsNote, ...] = ()
    luminosity: Table | None = None

    def __getattr__(self, name: str) -> Estimate:
        if name not in PHYSICS_QUANTITIES:
            raise AttributeError(f"Physics has no attribute {name!r}")
        return self.estimates.get(name, Estimate())

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *PHYSICS_QUANTITIES]

    @property
    def notes(self) -> tuple[str, ...]:
        """The text of each of the `flags`."""
        return tuple(flag.value.format_map(vars(self)) for flag in self.flags)

    @property
    def is_jet_ambiguous(self) -> bool:
        """Whether `jet_angle` is from a break that a spherical afterglow could also explain."""
        return PhysicsNote.AMBIGUOUS_JET_BREAK in self.flags

    @property
    def closure(self) -> Table:
        """One row for each segment and case."""
        return build_closure_table(self.to_closure_rows())

    def surviving(self, segment: SegmentRole) -> list[str]:
        """List the cases whose closure relation a segment is consistent with.

        Parameters
        ----------
        segment
            ``"steep"``, ``"plateau"``, ``"decay"`` or ``"late"``.

        Returns
        -------
        list of str
            The names of the cases, by increasing absolute pull. Empty if the segment was not tested.
        """
        check_choice(segment, SEGMENT_ROLES, "segment")
        if segment not in self.segments:
            return []
        tests = sorted(self.segments[segment].tests, key=lambda test: abs(test.pull))
        return [test.case_name for test in tests if test.survives]

    def to_closure_rows(self) -> list[Row]:
        """Convert the closure tests to rows of the closure table.

        Returns
        -------
        list of dict
            One row for each segment and case.
        """
        return [
            _build_closure_row(self.name, role, segment, test)
            for role, segment in self.segments.items()
            for test in segment.tests
        ]

    def to_row(self) -> Row:
        """Convert the result to a row of the physics table.

        Returns
        -------
        dict
            Plain Python values by column name.
        """
        row: Row = {"name": self.name, "status": str(self.status), "redshift": self.redshift}
        for name, quantity in PHYSICS_QUANTITIES.items():
            row.update(self.estimates.get(name, Estimate()).to_columns(name))
            if quantity.may_be_limit:
                row[f"{name}_limit"] = self.limits.get(name, "")
        return {
            **row,
            "dipole_fits": self.dipole_fits,
            "below_breakup": self.breakup_probability > 0.5,
            "breakup_probability": self.breakup_probability,
            "distances": self.distances,
            **{name: float(value) for name, value in asdict(self.assumptions).items()},
            "notes": "; ".join(self.notes),
            "regime": str(self.regime),
            "ending": str(self.ending),
        }

    @override
    def to_table(self) -> Table:
        return build_physics_table([self.to_row()])

    @override
    def _to_display_table(self) -> Table:
        return mask_unquotable(self.to_table())

    @override
    def _format_summary(self) -> str:
        name = "log_la" if is_quotable("log_la", self.ending) else "log_lb"
        parts = list(self.notes)
        if name in self.estimates:
            parts.insert(0, format_estimates({name: self.estimates[name]}, 2))
        return f"{self.name}: {'; '.join(parts)}"


def build_physics_table(rows: Sequence[Row]) -> Table:
    """Build the physics table.

    Parameters
    ----------
    rows
        The `Physics.to_row` of one or more bursts.

    Returns
    -------
    astropy.table.Table
        With units and column descriptions.
    """
    return build_table(rows, rows[0], PHYSICS_QUANTITIES | ASSUMPTION_QUANTITIES)


def build_closure_table(rows: Sequence[Row]) -> Table:
    """Build the closure table.

    Parameters
    ----------
    rows
        The `Physics.to_closure_rows` of any number of bursts.

    Returns
    -------
    astropy.table.Table
        With units and column descriptions.
    """
    empty_test = ClosureTest("", Estimate(), np.nan, Estimate(), Estimate())
    template_row = _build_closure_row("", "", UNTESTED_SEGMENT, empty_test)
    return build_table(rows, template_row, CLOSURE_QUANTITIES)


def _build_closure_row(name: str, role: str, segment: SegmentClosure, test: ClosureTest) -> Row:
    estimates = {
        "alpha": segment.alpha,
        "photon_index": segment.photon_index,
        "alpha_expected": test.alpha_expected,
        "p": test.p,
        "q": test.q,
    }
    return {
        "name": name,
        "segment": role,
        "case": test.case_name,
        "pull": test.pull,
        "survives": test.survives,
        **flatten_estimates(estimates),
        "photon_index_source": segment.photon_index_source,
    }
