"""The cuts that define a relation's sample. The command line imports this module, so it stays light."""

import reprlib
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike

from grbplateau.core.conditions import parse_condition
from grbplateau.errors import InputError
from grbplateau.utils.option_types import BurstsOption, ConditionsOption, NamesOption
from grbplateau.utils.validation import check_boolean, to_number, to_strings


@dataclass(frozen=True, kw_only=True)
class Cuts:
    """The selection of a sample from a catalogue's bursts of status ok.

    Parameters
    ----------
    short
        Keep the short bursts: T90 of 2 s or less, or classed as short with extended emission or
        with a kilonova.
    long
        Keep the other bursts. If false, the sample is the short bursts alone.
    drops
        Keep the plateaus that end in a drop, which no W07 curve describes.
    platinum
        Keep only the bursts that pass the Platinum cuts. The published sample is the data set
        platinum.
    z_min
        The lowest redshift to keep.
    z_max
        Keep redshifts below this.
    exclude
        Names of bursts to leave out, in any spelling, separated by commas.
    only
        The bursts to keep: names separated by commas, a table of them, or a data set.
    classes
        Keep the bursts of these classes, separated by commas, as in XRF,XRR or good.
    where
        Conditions on any column, as in 'redshift<2', which must all be true.
    absorbed
        Compute luminosities from observed fluxes without correction. They are then too low.
    """

    short: bool = False
    long: bool = True
    drops: bool = False
    platinum: bool = False
    z_min: float | None = None
    z_max: float | None = None
    exclude: NamesOption = ""
    only: BurstsOption | None = None
    classes: NamesOption = ""
    where: ConditionsOption = ()
    absorbed: bool = False

    def __post_init__(self) -> None:
        # The flags of the first three have other names, so they are not in backquotes.
        check_boolean(self.short, "short")
        check_boolean(self.long, "long")
        check_boolean(self.drops, "drops")
        check_boolean(self.platinum, "`platinum`")
        check_boolean(self.absorbed, "`absorbed`")
        for name in ("z_min", "z_max"):
            if (redshift := getattr(self, name)) is not None:
                object.__setattr__(self, name, to_number(redshift, f"`{name}`"))
        # Tuples keep the object hashable, and an iterator could be read only once.
        for name in ("exclude", "classes", "where"):
            if not isinstance(items := getattr(self, name), str):
                object.__setattr__(self, name, to_strings(items, f"`{name}`"))
        for condition in to_strings(self.where, "`where`", separator=None):
            parse_condition(condition)
        if not isinstance(self.only, str | PathLike | None):
            object.__setattr__(self, "only", _to_names_or_paths(self.only))


def _to_names_or_paths(only: object) -> tuple[str, ...]:
    """Convert an iterable ``only`` argument to a tuple of burst names, paths and data set names."""
    if isinstance(only, Iterable):
        items = list(only)
        if all(isinstance(item, str | PathLike) for item in items):
            return tuple(str(item) for item in items)
    raise InputError(
        f"`only` must be burst names, a path, a data set or a list of those, got {reprlib.repr(only)}"
    )
