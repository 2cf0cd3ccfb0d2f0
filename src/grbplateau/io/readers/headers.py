"""Parsing of column headers and comments: the quantity's name, its unit and its confidence level."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from scipy.special import ndtri

type HeaderPredicate = Callable[[str], bool]
"""Tests whether a header names a field of the table that is being read."""
type Metadata = dict[str, Any]
"""A table's ``meta``: whatever its file stores, and what the format's reader adds.

The readers use these keys:

``name``, ``band``, ``regime``, ``instrument``, ``flux_kind``, ``time_unit``, ``flux_unit``, ``trigger``
    Values that apply to every row.
``units``
    The cells of a units row, by header.
``headings``, ``bursts``
    The comment, and the burst name, above each block of rows, by the index of its first row.
``notes``
    What the format's reader dropped or assumed.
``unlabeled``
    True if the brightness may be either an energy flux or a count rate.
``ambiguous_unit``
    True if the brightness may be either an energy flux or a flux density.
"""

_MAX_HEADER_LENGTH = 300
_LATEX_MARKUP = re.compile(r"\\(?:rm|mathrm|text|mathit|colhead)\b|[${}]")
_FUNCTION_CALL = re.compile(r"^(log(?:_?10)?|H(?=\s*\(z\)))\s*\(([^()]*)\)", re.I)
"""``log(F)`` or ``H(z)``, whose parentheses hold no unit."""
_CONFIDENCE_SUFFIX = re.compile(r"(err(?:or)?)_?(90|95)$", re.I)
_CONFIDENCE_PERCENT = re.compile(
    r"(?<![a-z\d.])(68|9[059])(?:\.\d+)?\s*%(?:\s*(?:c\.?l\.?|conf\w*))?", re.I
)
_CONFIDENCE_SIGMAS = re.compile(r"(?<![a-z\d.])([1-5])[\s-]*sig(?:ma)?(?![a-z])", re.I)
_RELATIVE_ERROR = re.compile(r"(?<![a-z])(rel(ative)?|frac(tional)?)[\s_.]*(?=err|unc)", re.I)
_BRACKETS = re.compile(r"\[([^]]*)\]|\(((?:[^()]|\([^()]*\))*)\)")
_UNIT_SUFFIX = re.compile(
    r"[\s_/]+(s|secs?|seconds?|ks|mins|minutes?|h|hrs?|hours?|d|days?|[mun]?Jy|cgs|keV|Hz"
    r"|percent|pct|%|erg[\s_/*^\w.-]*|c(?:oun)?ts?[_/](?:per_)?s(?:ec)?)$",
    re.I,
)
_ENERGY_RANGE = re.compile(r"[\d.]+\s*(?:[kMG]?eV)?\s*[-–]\s*[\d.]+\s*[kMG]?eV")
_NAME_QUALIFIER = re.compile(
    r"\b(rest|rf|source|bat|xrt|stat|sys|gamma)(?:[\s-]*frame|t|tematic|istical)?\b", re.I
)
"""Words in brackets that are part of the quantity's name."""
_ANNOTATION = re.compile(
    r"\b(?:un)?abs(?:orbed)?\b|\bobs(?:erved|erver)?(?:[\s-]*frame)?\b|.*=.*|^(?:pc|wt)$", re.I
)
"""Words in brackets that are part of neither the name nor the unit."""
_WORDS_BY_SYMBOL = {"*": " star ", "∗": " star ", "'": " prime ", "′": " prime ", "±": " err "}
_UNIT_COMMENT_PATTERNS = {
    "time_unit": re.compile(
        r"\btimes?(?: is| are| since \w+)? (?:in |[(\[])(ks|d|days?|h|hours?|min|minutes?)\b", re.I
    ),
    "flux_unit": re.compile(
        r"\bflux(?:es| densit\w+)?(?: is| are)? (?:in |[(\[])([mun]?Jy)\b", re.I
    ),
}
_CONFIDENCE_COMMENT = re.compile(r"errors?\b.{0,30}\b90 ?%|90 ?%.{0,30}\berrors?", re.I)


class Header(NamedTuple):
    """A parsed column header.

    Attributes
    ----------
    key
        The quantity's name in lower case, without punctuation or spaces.
    unit
        The unit as written; empty if there is none.
    sigma_level
        The confidence level of an error column in standard deviations; None if it is not stated.
    """

    key: str
    unit: str = ""
    sigma_level: float | None = None


@lru_cache(4096)
def parse_header(header: str) -> Header:
    """Split a column header into its name, unit and confidence level.

    Parameters
    ----------
    header
        The header as written, in plain text or LaTeX.

    Returns
    -------
    Header
        ``("time", "s", None)`` for ``Time [s]``, and ``("fluxerr", "", 1.645)`` for ``flux_err90``.
    """
    text = _LATEX_MARKUP.sub("", header[:_MAX_HEADER_LENGTH].strip(" '\""))
    text = _FUNCTION_CALL.sub(r"\1 \2", text)
    text = "".join(map(_expand_greek_letter, text.replace("μJy", "uJy")))
    text = _CONFIDENCE_SUFFIX.sub(r"\1 \2%", text)
    if _RELATIVE_ERROR.search(text):
        return parse_header(_RELATIVE_ERROR.sub("", text))._replace(unit="100 %")
    text, sigma_level = _extract_sigma_level(text)
    text, unit = _extract_bracketed_unit(text)
    text = _ENERGY_RANGE.sub("", text).strip()
    if not unit:
        text, unit = _extract_unit_suffix(text)
    return Header(_normalize_name(text), unit, sigma_level)


def _expand_greek_letter(character: str) -> str:
    """Replace a Greek letter by its name, so that σ_F and F have different keys."""
    unicode_name = unicodedata.name(character, "")
    if unicode_name.startswith("GREEK"):
        return f" {unicode_name.split()[-1].lower()} "
    return character


def _extract_sigma_level(text: str) -> tuple[str, float | None]:
    """Remove a confidence level from a header, and return it in standard deviations."""
    sigma_level = None
    if match := _CONFIDENCE_PERCENT.search(text):
        sigma_level = float(ndtri(0.5 + int(match[1]) / 200))
        text = _remove_confidence_level(text, match[0])
    if match := _CONFIDENCE_SIGMAS.search(text):
        sigma_level = float(match[1])
        text = _remove_confidence_level(text, match[0])
    return text, sigma_level


def _remove_confidence_level(text: str, confidence_level: str) -> str:
    """Remove the level, but keep the header that of an error column."""
    replacement = "" if re.search("err|unc", text, re.I) else " err "
    return text.replace(confidence_level, replacement)


def _extract_bracketed_unit(text: str) -> tuple[str, str]:
    """Remove every bracket from a header, keeping name qualifiers, and return the unit in them."""
    units = []
    while bracket := _BRACKETS.search(text):
        content = _ENERGY_RANGE.sub("", bracket[1] or bracket[2] or "")
        content = re.sub(r"\s+(since|after)\b.*", "", content)
        qualifiers = _NAME_QUALIFIER.findall(content) + re.findall(r"\berr\b", content)
        remainder = re.sub(r"\berr\b", "", _NAME_QUALIFIER.sub("", content))
        for item in re.split(r"[,;]", remainder):
            if unit := _ANNOTATION.sub("", item.strip()).strip():
                units.append(unit)
        text = text.replace(bracket[0], f" {' '.join(qualifiers)} ")
    return text, " ".join(units)


def _extract_unit_suffix(text: str) -> tuple[str, str]:
    """Split ``time_days`` into name and unit. The suffixes of ``err_H`` and ``sigma_d`` are names."""
    suffix = _UNIT_SUFFIX.search(text)
    if not suffix:
        return text, ""
    stem = text[: suffix.start()].strip()
    if suffix[1] == "H" or stem.lower() in ("sigma", "err", "error", "e"):
        return text, ""
    return stem, suffix[1]


def _normalize_name(text: str) -> str:
    """Spell out signs and symbols, then reduce a name to lower-case letters and digits."""
    for sign, word in ((r"\+", "pos"), ("-", "neg")):
        text = re.sub(rf"{sign}(ve)?$|{sign}(?=err\w*$)", word, text, flags=re.I)
    for symbol, word in _WORDS_BY_SYMBOL.items():
        text = text.replace(symbol, word)
    return re.sub(r"[\W_]", "", text.lower())


def find_energy_range(header: str) -> str:
    """Find an energy range in a column header.

    Parameters
    ----------
    header
        Such as ``Flux (0.3-10 keV)``.

    Returns
    -------
    str
        The range as written; empty if there is none.
    """
    match = _ENERGY_RANGE.search(header[:_MAX_HEADER_LENGTH])
    return match[0] if match else ""


def parse_comments(comments: str) -> Metadata:
    """Extract the units that comments such as ``# time in days`` state.

    Parameters
    ----------
    comments
        The text above a table's header.

    Returns
    -------
    dict
        ``time_unit`` and ``flux_unit`` if they are stated, for columns whose headers have no unit,
        and ``notes`` on how the comments were interpreted.
    """
    metadata: Metadata = {}
    notes = []
    for key, pattern in _UNIT_COMMENT_PATTERNS.items():
        if match := pattern.search(comments):
            metadata[key] = match[1]
            notes.append(f"a comment gives the {key.replace('_', ' ')} as {match[1]}")
    if _CONFIDENCE_COMMENT.search(comments):
        notes.append(
            "a comment mentions 90% errors; they are taken as one sigma unless their header has "
            "(90%)"
        )
    metadata["notes"] = notes
    return metadata
