"""The settings that a run records in its result files, under the names of the command's flags."""

import os
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path

import numpy as np
from astropy import units as u

from grbplateau.io.readers.options import ReadOptions
from grbplateau.physics.assumptions import Assumptions
from grbplateau.pipeline.config import FillOptions, FitOptions, InputOptions, RelationOptions
from grbplateau.relations.cuts import Cuts

type Setting = str | int | float | list[Setting] | dict[str, Setting]

_OPTION_GROUPS = (
    InputOptions,
    ReadOptions,
    FitOptions,
    FillOptions,
    Assumptions,
    Cuts,
    RelationOptions,
)
_UNRECORDED_ARGUMENTS = ("output", "seed")
"""The first changes no result, and the second has its own entry."""
_RENAMED_SWITCHES = {"short": "keep_short", "drops": "keep_drops"}
_NEGATED_SWITCHES = {"long": "short_only", "outliers": "no_outliers", "plots": "no_plots"}
_DESTINATION_SETTINGS = ("segments", "flares", "plots", "draws")
"""These name files to write. Any other existing path in a setting is an input."""
AUXILIARY_SETTINGS = ("bursts", "windows", "only", "highlight", "distances", "priors", "settings")
"""These name input files that are not light curves, and may lie in a directory of light curves."""


def flatten_settings(arguments: Mapping[str, object]) -> dict[str, Setting]:
    """Convert a run's arguments to the ``settings`` of its provenance.

    Parameters
    ----------
    arguments
        Single options and groups of options, by parameter name.

    Returns
    -------
    dict
        Plain values by flag name. Unset options are omitted, and so are tables and other objects,
        which the input digests identify.
    """
    settings: dict[str, Setting] = {}
    for name, value in arguments.items():
        if isinstance(value, _OPTION_GROUPS):
            settings |= flatten_settings({f.name: getattr(value, f.name) for f in fields(value)})
        elif isinstance(value, bool) and name in _NEGATED_SWITCHES:
            settings[_NEGATED_SWITCHES[name]] = not value
        elif name not in _UNRECORDED_ARGUMENTS and (setting := _to_setting(value)) is not None:
            settings[_RENAMED_SWITCHES.get(name, name)] = setting
    return settings


def _to_setting(value: object) -> Setting | None:
    match value:
        case int() | float():
            return value
        case str() | os.PathLike() | u.Quantity() | u.UnitBase():
            return str(value) or None
        case np.integer() | np.floating() | np.bool():
            return _to_setting(value.item())
        case np.ndarray():
            return _to_setting(value.tolist())
        case set() | frozenset():
            return _to_setting(sorted(value, key=str))
        case dict() if all(isinstance(item, str | int) for item in value.values()):
            return dict(value) or None
        case list() | tuple():
            return [item for item in map(_to_setting, value) if item is not None] or None
    return None


def find_input_paths(settings: Mapping[str, Setting]) -> set[Path]:
    """Find the existing files that a run's settings name, which it must never replace.

    Parameters
    ----------
    settings
        From `flatten_settings`.

    Returns
    -------
    set of pathlib.Path
        The resolved paths.
    """
    paths = set()
    for name, setting in settings.items():
        if name in _DESTINATION_SETTINGS:
            continue
        for text in map(str, setting if isinstance(setting, list) else [setting]):
            for candidate in (text, *text.split(",")):
                if os.access(candidate, os.F_OK):
                    paths.add(Path(candidate).resolve())
    return paths
