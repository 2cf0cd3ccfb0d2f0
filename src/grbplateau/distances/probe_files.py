"""Reading of probes: the named data sets, and users' tables."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
from astropy import units as u
from astropy.table import Table

from grbplateau.core import ranges
from grbplateau.distances.covariance_files import CovarianceSource, read_covariance
from grbplateau.distances.observables import HUBBLE, MODULUS, Acoustic, Observable
from grbplateau.distances.posterior import Distances
from grbplateau.distances.probes import Probe
from grbplateau.errors import InputError
from grbplateau.io.datasets import sources
from grbplateau.io.readers.aliases import get_probe_aliases
from grbplateau.io.readers.columns import Columns
from grbplateau.io.source_types import TableSource, to_table_source
from grbplateau.utils.typing import Floats
from grbplateau.utils.validation import check_boolean, to_column_mapping

type ProbeSource = Probe | TableSource
"""A probe, its name, a file or its content, or a table in memory, such as a pandas data frame."""

_MAX_ROW_COUNT = 5000
"""The covariance is stored as a dense matrix."""
_MAX_ERROR = 1e100
"""The square of a much larger error would overflow."""
_MIN_SUPERNOVA_REDSHIFT = 0.01
"""At lower redshifts, peculiar velocities dominate the expansion."""
_PUBLIC_SUPERNOVAE = "the public supernovae"
"""The `Probe.holds` of Pantheon+ and Union3, which overlap. It is part of their input digests."""
_PUBLIC_SUPERNOVA_PROBES = frozenset({"pantheon+", "union3", "Pantheon+SH0ES.dat"})
_PUBLIC_SUPERNOVA_HEADERS = frozenset({"MU_SH0ES", "cov_m_s"})
"""Columns that identify those compilations under any file name."""
_BAO_QUANTITY_PATTERN = re.compile(r"D_?([MHV])(?:[_ ]over[_ ]r_?[sd]|\s*/\s*r_?[sd])?", re.I)


def read_probe(
    source: ProbeSource,
    *,
    covariance: CovarianceSource | None = None,
    columns: str | Mapping[str, str] | None = None,
    published: bool = False,
) -> Probe:
    """Read a named probe, or a table of measurements of the expansion.

    Parameters
    ----------
    source
        One of `NAMED_PROBES`, or a file or table with ``z``, and ``H``, ``mu`` or BAO values, and
        their errors. A `Probe` is returned unchanged.
    covariance
        For a table, the full covariance in place of its errors: an array, or a text file of
        N by N numbers that may be preceded by N.
    columns
        The table's headers by field, if they are not recognized.
    published
        For a named probe, use the rows and the diagonal errors of Aurpa, Habib and Rani.

    Returns
    -------
    Probe
        With H in km/s/Mpc and distance moduli in mag.
    """
    check_boolean(published, "`published`")
    headers = to_column_mapping(columns, "`columns`")
    if isinstance(source, Probe):
        if covariance is not None or headers:
            raise InputError("`covariance` and `columns` apply only to a table, got a Probe")
        return source
    if isinstance(source, str) and source in NAMED_PROBES:
        if covariance is not None or headers:
            raise InputError(
                f"`covariance` and `columns` apply only to a table, got the probe {source}"
            )
        return NAMED_PROBES[source](bool(published))
    source = to_table_source(source, "probe", "a name, a path or a table")
    if published:
        raise InputError("`published` applies only to the probes ohd and pantheon+, got a table")
    matrix = None if covariance is None else read_covariance(covariance)
    label = str(source) if isinstance(source, str | Path) else "table"
    try:
        return _read_table(Path(label).name, source, matrix, headers)
    except InputError as error:
        raise InputError(f"{label}: {error}") from error


def recover_source_probe(distances: Distances) -> Probe | None:
    """Recover the probe from which distances were reconstructed.

    Parameters
    ----------
    distances
        Fitted or loaded distances.

    Returns
    -------
    Probe or None
        With a diagonal covariance, since only the errors are stored. None for a cosmology.
    """
    redshift, values, errors = distances.data
    if not len(redshift):
        return None
    return Probe(
        distances.probe,
        distances.observable,
        redshift,
        values,
        np.diag(errors**2),
        holds=_PUBLIC_SUPERNOVAE if distances.probe in _PUBLIC_SUPERNOVA_PROBES else "",
    )


def _read_table(
    name: str,
    source: TableSource,
    covariance: Floats | None,
    headers: Mapping[str, str] | None = None,
) -> Probe:
    columns = Columns(source, get_probe_aliases, headers)
    field = columns.find_first_field("hubble", "mu", "bao")
    if field is None or "redshift" not in columns:
        raise InputError(
            f"needs z, and H, mu or a BAO value, but has {columns.format_headers()}; "
            "name them as in `columns` redshift=1,hubble=2,hubble_err=3"
        )
    columns.assign_generic_errors(field)
    if columns.get_limit_signs(field).any() or columns.get_limit_signs("redshift").any():
        raise InputError("has a bound, such as >120, which a probe cannot use; remove that row")
    unit_factor = _get_hubble_unit_factor(columns) if field == "hubble" else 1.0
    if len(columns) > _MAX_ROW_COUNT:
        raise InputError(
            f"has {len(columns):,} rows, over the limit of {_MAX_ROW_COUNT:,}; bin them first"
        )

    two_sided_errors = columns.get_errors(field)
    errors = np.zeros(len(columns))
    if two_sided_errors is not None:
        errors = two_sided_errors.mean(axis=0) * unit_factor
    if covariance is not None:
        _check_errors_match_covariance(errors, covariance)
    elif ((errors > 0) & (errors < _MAX_ERROR)).all():
        covariance = np.diag(errors**2)
    else:
        raise InputError(
            f"needs a positive error in every row, or a covariance; see `columns` {field}_err=NAME"
        )

    observable = _parse_observable(columns, field)
    values = columns.get_numbers(field) * unit_factor
    is_public = not _PUBLIC_SUPERNOVA_HEADERS.isdisjoint(columns.table.colnames)
    holds = _PUBLIC_SUPERNOVAE if is_public else ""
    return Probe(name, observable, columns.get_numbers("redshift"), values, covariance, holds=holds)


def _get_hubble_unit_factor(columns: Columns) -> float:
    """Find the factor that converts the table's H to km/s/Mpc."""
    unit = columns.get_unit("hubble")
    if not unit:
        return 1.0
    if not unit.is_equivalent(1 / u.s):
        raise InputError(f"H must be in km/s/Mpc or an equivalent unit, got {unit}")
    return float(unit.to(u.km / u.s / u.Mpc))


def _check_errors_match_covariance(errors: Floats, covariance: Floats) -> None:
    """Detect an inverse covariance, or one that has only the systematic terms."""
    if len(covariance) != len(errors):
        return  # Probe reports the wrong shape.
    variances = np.diag(covariance)
    has_both = (errors > 0) & (variances > 0)
    if has_both.any():
        ranges.ERRORS_OVER_COVARIANCE.check_majority(
            errors[has_both] / np.sqrt(variances[has_both]),
            "the errors contradict the covariance: the ratio of an error to sqrt(diagonal)",
            "give the total covariance, with the squares of the errors on its diagonal, "
            "and not its inverse",
        )


def _parse_observable(columns: Columns, field: str) -> Observable:
    if field == "hubble":
        return HUBBLE
    if field == "mu":
        return MODULUS
    if "quantity" not in columns:
        raise InputError("needs a column named quantity, with DM, DH or DV over rd in each row")
    quantities = []
    for text in columns.get_text("quantity").tolist():
        match = _BAO_QUANTITY_PATTERN.fullmatch(text)
        if not match:
            raise InputError(f"quantity must be DM, DH or DV over rd, got {text!r}")
        quantities.append("D" + match[1].upper())
    return Acoustic(tuple(quantities))


def _load_chronometers(published: bool) -> Probe:
    """Load H(z). Each systematic error is in per cent, and is fully correlated between rows."""
    text = (files(__package__) / "chronometers.ecsv").read_text("utf-8")
    table = Table.read(text.splitlines(), format="ascii.ecsv")
    redshift, hubble, errors, *systematic_percents = [np.array(item) for item in table.itercols()]
    covariance = np.diag(errors**2)
    if not published:
        systematic_errors = hubble * np.array(systematic_percents) / 100
        covariance = covariance + systematic_errors.T @ systematic_errors
    return Probe("ohd", HUBBLE, redshift, hubble, covariance, published=published)


def _load_pantheon(published: bool) -> Probe:
    probe = _read_table("pantheon+", sources.PANTHEON.read(), None)
    if published:
        return replace(probe, published=True)
    in_hubble_flow = probe.redshift > _MIN_SUPERNOVA_REDSHIFT
    covariance = read_covariance(sources.PANTHEON_COVARIANCE.read())
    return replace(
        probe,
        redshift=probe.redshift[in_hubble_flow],
        values=probe.values[in_hubble_flow],
        covariance=covariance[np.ix_(in_hubble_flow, in_hubble_flow)],
    )


def _load_union3(published: bool) -> Probe:
    content = sources.UNION3.read()
    return _read_table("union3", content, read_covariance(sources.UNION3_COVARIANCE.read()))


def _load_desi(published: bool) -> Probe:
    content = sources.DESI.read()
    return _read_table("desi-dr2", content, read_covariance(sources.DESI_COVARIANCE.read()))


NAMED_PROBES: dict[str, Callable[[bool], Probe]] = {
    "ohd": _load_chronometers,
    "pantheon+": _load_pantheon,
    "union3": _load_union3,
    "desi-dr2": _load_desi,
}
"""Each loader takes ``published``, which changes only the first two."""
