"""Burst names: matching of different spellings, and conversion to file names."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from grbplateau.utils.typing import Ints

_DESIGNATION_PREFIX = re.compile(
    r"""
    (?:GRB|XRF)? [\s_~-]*
    (\d?\d [01]\d [0-3]\d)              # YYMMDD. A spreadsheet may have dropped a leading zero.
    (?:[\s_-] (?=[A-F] (?:$|[\s_.-])))? # No day has had a seventh burst, so G or later is a filter.
    ([A-Z]?)
    (?:$ | [\s_*†$^-] | \.(?!\d) | \.0$)
    """,
    re.I | re.X,
)
DESIGNATION_PATTERN = re.compile(r"(?:GRB|EP)[ _]?\d{6}[A-Z]?\b", re.I)
"""Matches a burst's name inside a line of text."""
_MAX_FILE_STEM_BYTES = 150
_FIRST_AFTERGLOW_DECADE_DIGIT = "9"
"""A designation that starts with this is from the 1990s, when the first afterglows were observed."""
_FIRST_YEAR_WITH_LETTER_A = 2010


def get_burst_key(name: str) -> str:
    """Map every spelling of a burst's name to one key.

    Parameters
    ----------
    name
        A designation, or any other name. Text after a designation is ignored.

    Returns
    -------
    str
        ``060729A`` for ``GRB060729``, ``GRB 060729A``, ``60729`` and ``GRB060729_trimmed``.
        Any other name is case-folded.
    """
    if match := _DESIGNATION_PREFIX.match(name.strip()):
        return match[1].zfill(6) + (match[2].upper() or "A")
    return name.strip().casefold()


def normalize_burst_name(name: str) -> str:
    """Spell a Swift burst's designation in the standard way.

    Parameters
    ----------
    name
        The designation in any spelling.

    Returns
    -------
    str
        Such as ``GRB060729`` or ``GRB130427A``. Before 2010, a day's first burst has no letter.
    """
    key = get_burst_key(name)
    year = get_burst_year(name)
    if year is not None and year < _FIRST_YEAR_WITH_LETTER_A:
        key = key.removesuffix("A")
    return f"GRB{key}"


def find_burst_indices(names: Iterable[str], reference_names: Iterable[str]) -> Ints:
    """Match burst names to a list, in any spelling.

    Parameters
    ----------
    names
        The names to look up.
    reference_names
        The list to search.

    Returns
    -------
    numpy.ndarray
        The index of each name in `reference_names`, or -1 if it is absent.
    """
    index_by_key = {get_burst_key(name): index for index, name in enumerate(reference_names)}
    return np.array([index_by_key.get(get_burst_key(name), -1) for name in names], dtype=int)


def get_burst_year(name: str) -> int | None:
    """Extract the year from a designation of 1990 or later.

    Parameters
    ----------
    name
        A burst's name.

    Returns
    -------
    int or None
        None if the name is not a designation.
    """
    if not _DESIGNATION_PREFIX.match(name.strip()):
        return None
    key = get_burst_key(name)
    century = 1900 if key.startswith(_FIRST_AFTERGLOW_DECADE_DIGIT) else 2000
    return century + int(key[:2])


def sort_indices_by_date(names: Sequence[str]) -> Ints:
    """Order bursts by the dates in their designations, the 1990s first.

    Parameters
    ----------
    names
        The bursts' names.

    Returns
    -------
    numpy.ndarray
        The indices that sort `names`.
    """
    keys = np.array([get_burst_key(name) for name in names], dtype=str)
    is_after_1999 = ~np.strings.startswith(keys, _FIRST_AFTERGLOW_DECADE_DIGIT)
    return np.lexsort((keys, is_after_1999))


def format_name_list(names: Sequence[str], max_count: int = 5) -> str:
    """List names in a message.

    Parameters
    ----------
    names
        The names. Each is truncated to 25 characters.
    max_count
        The number to write out.

    Returns
    -------
    str
        Text such as ``GRB060729, GRB061121 and 3 more``.
    """
    text = ", ".join(name[:25] for name in names[:max_count])
    if len(names) > max_count:
        return f"{text} and {len(names) - max_count} more"
    return text


def to_file_stem(name: str) -> str:
    """Convert a burst's name to a safe file name.

    Parameters
    ----------
    name
        Any text.

    Returns
    -------
    str
        One path component, without spaces or a suffix.
    """
    stem = re.sub(r"^GRB +(?=\d)", "GRB", name.strip(". "))
    stem = re.sub(r"[^\w+().-]", "_", stem)
    stem = re.sub(r"\.(?=band$|\.)", "_", stem)  # NAME.band.ecsv belongs to the burst NAME.
    return stem.encode()[:_MAX_FILE_STEM_BYTES].decode(errors="ignore") or "_"


def deduplicate_names(names: Iterable[str]) -> list[str]:
    """Number the names that would share a file, also on a case-insensitive file system.

    Parameters
    ----------
    names
        The names, in order.

    Returns
    -------
    list of str
        Such as ``flux`` and ``flux_2``. The first occurrence of a name is unchanged.
    """
    count_by_stem: dict[str, int] = {}
    unique_names = []
    for name in names:
        stem = to_file_stem(name).casefold()
        candidate = name
        while to_file_stem(candidate).casefold() in count_by_stem:
            count_by_stem[stem] += 1
            candidate = f"{to_file_stem(name)[:35]}_{count_by_stem[stem]}"
        count_by_stem[to_file_stem(candidate).casefold()] = 1
        unique_names.append(candidate)
    return unique_names
