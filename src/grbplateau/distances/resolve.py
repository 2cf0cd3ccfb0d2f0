"""Conversion of any source of distances to a `Distances`."""

from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

from grbplateau.batch import compute_code_digest
from grbplateau.distances.fitting import METHODS, Method, fit_distances
from grbplateau.distances.posterior import (
    FIXED_METHOD,
    AstropyCosmology,
    Distances,
    load_distances,
)
from grbplateau.distances.probe_files import NAMED_PROBES, ProbeSource
from grbplateau.distances.probes import Probe
from grbplateau.errors import InputError, OutputError
from grbplateau.io.source_types import to_table_source
from grbplateau.utils.digests import compute_content_digest
from grbplateau.utils.filesystem import get_cache_path
from grbplateau.utils.random import Seed, resolve_seed
from grbplateau.utils.validation import check_boolean, check_choice

type DistanceSource = Distances | AstropyCosmology | ProbeSource
"""What `resolve_distances` takes. A string may also name an astropy cosmology or a ``.nc`` file."""

_DEFAULT_COSMOLOGY = "Planck18"
_CACHE_KEY_LENGTH = 16


def resolve_distances(
    source: DistanceSource, *, method: Method = "bnn", published: bool = False, seed: Seed = 0
) -> Distances:
    """Load, tabulate or fit distances, as their source requires.

    Parameters
    ----------
    source
        A `Distances`; an astropy cosmology or its name, such as ``"Planck18"``; a ``.nc`` file; a
        named probe, which is fitted once and then cached; or a `Probe`, a file or a table to fit.
    method, seed
        As for `fit_distances`, if a fit is needed.
    published
        As for `fit_distances`, for a named probe.

    Returns
    -------
    Distances
        With a single draw for a cosmology.
    """
    check_distance_source(source)
    check_choice(method, METHODS, "`method`")
    check_boolean(published, "`published`")
    if isinstance(source, Distances):
        return source
    if isinstance(source, AstropyCosmology):
        return Distances.from_cosmology(source)
    if isinstance(source, str) and source in NAMED_PROBES:
        return _load_or_fit_named_probe(source, method, bool(published), resolve_seed(seed))
    if name := _find_cosmology_name(source):
        from astropy.cosmology import realizations

        return replace(Distances.from_cosmology(getattr(realizations, name)), probe=name)
    if isinstance(source, str | PathLike) and Path(source).suffix.lower() == ".nc":
        return load_distances(source)
    return fit_distances(source, method=method, seed=seed)


def select_cosmology(
    cosmology: DistanceSource | None, distances: DistanceSource | None
) -> DistanceSource:
    """Choose the source of the distances for each burst's physics.

    Parameters
    ----------
    cosmology
        The user's choice for the physics; None or an empty string if there is none.
    distances
        The source of the distances that calibrate the relations, if there is one.

    Returns
    -------
    DistanceSource
        `cosmology` if it is given; otherwise `distances` if that is a cosmology; otherwise
        ``"Planck18"``.
    """
    if cosmology is not None and not (isinstance(cosmology, str) and not cosmology):
        check_distance_source(cosmology, "`cosmology`")
        return cosmology
    if isinstance(distances, AstropyCosmology):
        return distances
    if isinstance(distances, Distances) and distances.method == FIXED_METHOD:
        return distances
    return _find_cosmology_name(distances) or _DEFAULT_COSMOLOGY


def check_distance_source(source: object, parameter: str = "`distances`") -> None:
    """Reject an argument that `resolve_distances` could not use, without fitting anything.

    Parameters
    ----------
    source
        The argument.
    parameter
        Its name in the error message.
    """
    if isinstance(source, str | PathLike):
        is_name = source in NAMED_PROBES or _find_cosmology_name(source)
        if not (is_name or Path(source).expanduser().exists()):
            raise InputError(
                f"{parameter} must be one of astropy's cosmologies, such as Planck18 or WMAP9, "
                f"one of {', '.join(NAMED_PROBES)}, or an existing file, got {str(source)!r}"
            )
    elif not isinstance(source, Distances | AstropyCosmology | Probe):
        expected = "a Distances, an astropy cosmology, a name, a path or a table"
        to_table_source(source, parameter, expected)


def _load_or_fit_named_probe(name: str, method: Method, published: bool, seed: int) -> Distances:
    key = compute_content_digest([compute_code_digest(), method, published, seed])
    path = get_cache_path(f"distances/{name}-{key[:_CACHE_KEY_LENGTH]}.nc")
    with suppress(InputError):  # The file is missing or corrupt.
        return load_distances(path)
    distances = fit_distances(name, method=method, published=published, seed=seed)
    with suppress(OutputError):  # The cache only saves time.
        distances.to_netcdf(path)
    return distances


def _find_cosmology_name(source: DistanceSource | None) -> str | None:
    """Match a string, in any letter case, to the name of one of astropy's cosmologies."""
    # The prefix test avoids a slow import for every other source.
    if not (isinstance(source, str) and source.lower().startswith(("planck", "wmap"))):
        return None
    from astropy.cosmology import realizations

    return next((name for name in realizations.available if name.lower() == source.lower()), None)
