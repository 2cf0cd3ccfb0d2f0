"""The reader of QDP files from the UK Swift Science Data Centre: light curves and burst analyser."""

import re
from dataclasses import dataclass, field

import numpy as np
from astropy.table import Table

from grbplateau.core.burst_names import DESIGNATION_PATTERN
from grbplateau.errors import InputError
from grbplateau.io.readers.headers import Metadata, parse_comments
from grbplateau.io.readers.text import SNIFF_LENGTH
from grbplateau.utils.typing import Floats

SWIFT_FIELDS = ("time", "time_err_hi", "time_err_lo", "flux", "flux_err_hi", "flux_err_lo")
"""The order of the columns in QDP files and in the tables of swifttools."""

_SIGNATURE = re.compile(r"^\s*(read\s+[ts]err\b|no(\s+no)*\s*$|!\s*time\s+t_\+ve)", re.I | re.M)
_READ_COMMAND = re.compile(r"^\s*read\s+([ts])err([ \t\d]*)", re.I | re.M)
_BLOCK_SEPARATOR = re.compile(r"no([\s,]+no)*", re.I)
_COLUMN_COMMENT = re.compile(
    r"^ *! *(?P<clock>time|mjd|met)\b.{0,80}?"
    r"\b(?P<quantity>flux|rate|upperlimit|limit|hr|ratio|hardness|gamma)\b(?P<remainder>.*)",
    re.I | re.M,
)
_SYMMETRIC_ERROR_COMMENT = re.compile(r"^!Time,TimePos,TimeNeg,(\w+),\1Err$", re.M)
_ANALYSER_LABEL = re.compile(r"(bat|xrt)\w*(flux|gamma|density|ecf)\w*", re.I)
_NON_FLUX_LABEL = re.compile(r"gamma|ecf|^(\w+ +(-- +)?)?(hard|soft)(ness)?\b", re.I)
_INSTRUMENTS_BY_MODE = {"bat": "BAT", "wtslew": "XRT-WTSLEW", "wt": "XRT-WT", "pc": "XRT-PC"}
_MAX_LABEL_WORD_COUNT = 4

# The numbers of leading characters that are searched.
_SIGNATURE_SEARCH_LENGTH = 100_000
_COMMENT_SEARCH_LENGTH = 5000
_SWIFTTOOLS_HEADER_SEARCH_LENGTH = 500

_ANALYSER_COLUMN_COUNTS = (12, 14)
"""The widths of the burst-analyser tables of swifttools. Its count-rate tables have 15 columns."""
_MAX_AFTERGLOW_FLUENCE = 1e-5
"""In erg/cm2. Flux times time is below this in nearly every afterglow, and above it if in Jy."""


@dataclass
class _Block:
    """Consecutive data rows, with the label and the burst name in the comments above them."""

    label: str = ""
    burst_name: str = ""
    rows: list[str] = field(default_factory=list)


def is_qdp(text: str) -> bool:
    """Test whether text is in QDP format.

    Parameters
    ----------
    text
        A file's content.

    Returns
    -------
    bool
        True if it has a READ command, a block separator or the UKSSDC's column comment.
    """
    return bool(_SIGNATURE.search(text[:_SIGNATURE_SEARCH_LENGTH]))


def parse_instrument(label: str) -> str:
    """Identify the instrument and mode in the label of a QDP block.

    Parameters
    ----------
    label
        Such as ``PC data`` or ``batSNR4flux``.

    Returns
    -------
    str
        Such as ``XRT-PC`` or ``BAT``; empty if the label names no instrument.
    """
    match = re.match(r"(?:xrt)?(bat|wtslew|wt|pc)", label, re.I)
    return _INSTRUMENTS_BY_MODE[match[1].lower()] if match else ""


def read_qdp(text: str) -> Table:
    """Read all flux or count-rate blocks of a QDP file as one table.

    Parameters
    ----------
    text
        The file's content.

    Returns
    -------
    astropy.table.Table
        Time and flux or rate, each with two errors, and ``instrument`` if the blocks are labelled.
        Its ``meta`` holds what the comments state.
    """
    all_blocks = _split_blocks(text)
    if not all_blocks:
        raise InputError("has no rows")
    blocks = [block for block in all_blocks if not _NON_FLUX_LABEL.search(block.label)]
    if not blocks:
        labels = ", ".join(block.label for block in all_blocks)
        raise InputError(f"holds no flux or count rate, only {labels}")
    is_from_analyser = any(_ANALYSER_LABEL.fullmatch(block.label) for block in blocks)
    if is_from_analyser:
        blocks = _select_one_block_per_mode(blocks)
    values = np.concatenate([_parse_block(block, text) for block in blocks])
    instruments = np.repeat(
        [parse_instrument(block.label) for block in blocks], [len(block.rows) for block in blocks]
    )

    metadata = _build_metadata(text, blocks)
    if skipped_count := sum(len(block.rows) for block in all_blocks) - len(values):
        metadata["notes"].append(
            f"{skipped_count} rows left out: not flux, or another version of a block"
        )
    headers = list(SWIFT_FIELDS)
    column_comment = _COLUMN_COMMENT.search(text)
    if column_comment:
        headers = _parse_column_comment(column_comment)
        metadata["flux_kind"] = "observed" if "flux" in headers else "unknown"
        is_from_analyser = "ECF" in column_comment["remainder"]
    if is_from_analyser:
        xrt_values = values[instruments != "BAT"]
        metadata |= _infer_analyser_metadata(xrt_values[:, 0], xrt_values[:, 3])
        if any("density" in block.label.lower() for block in blocks):
            metadata["flux_unit"] = "Jy"
    elif not column_comment:
        column_count = len(re.split(r"[\s,]+", blocks[0].rows[0]))
        metadata |= infer_unlabeled_metadata(values[:, 0], values[:, 3], column_count)

    table = Table(values, names=headers, meta=metadata)
    if (instruments != "").any():
        table["instrument"] = instruments
    return table


def infer_unlabeled_metadata(time: Floats, brightness: Floats, column_count: int) -> Metadata:
    """Infer what a table without headers holds, if its columns are in the order of `SWIFT_FIELDS`.

    Parameters
    ----------
    time, brightness
        Its first and fourth columns, shape (N,). Times are in s.
    column_count
        Its total number of columns, which identifies a burst-analyser table.

    Returns
    -------
    dict
        ``flux_kind`` and ``ambiguous_unit`` for a burst-analyser table, and otherwise ``unlabeled``.
    """
    if column_count in _ANALYSER_COLUMN_COUNTS:
        return _infer_analyser_metadata(time, brightness)
    return {"unlabeled": True}


def _infer_analyser_metadata(time: Floats, brightness: Floats) -> Metadata:
    """Describe burst-analyser data, whose fluxes and flux densities have the same labels."""
    with np.errstate(all="ignore"):
        is_too_bright = len(time) > 0 and np.median(time * brightness) > _MAX_AFTERGLOW_FLUENCE
    return {"flux_kind": "unabsorbed", "ambiguous_unit": bool(is_too_bright)}


def _build_metadata(text: str, blocks: list[_Block]) -> Metadata:
    """Collect the units and the band from the comments, and each block's label and burst name."""
    preamble = text[:_COMMENT_SEARCH_LENGTH]
    metadata = parse_comments("\n".join(re.findall(r"^ *!.*", preamble, re.M)))
    metadata["name"] = blocks[0].burst_name
    metadata["bursts"] = {}
    metadata["headings"] = {}
    first_row = 0
    for block in blocks:
        metadata["bursts"][first_row] = block.burst_name
        metadata["headings"][first_row] = block.label
        first_row += len(block.rows)
    if match := re.search(r"Data covers (\S+ keV)", preamble, re.I):
        metadata["band"] = match[1]
    return metadata


def _parse_column_comment(comment: re.Match[str]) -> list[str]:
    """Derive the six headers from a comment such as ``!Time T_+ve T_-ve Rate Ratepos Rateneg``."""
    quantity = comment["quantity"].lower()
    if quantity not in ("flux", "rate", "upperlimit", "limit"):
        raise InputError(f"holds {comment['quantity']}, which is not a flux or a count rate")
    headers = list(SWIFT_FIELDS)
    if quantity != "flux":
        headers = [header.replace("flux", "rate") for header in headers]
    if comment["clock"].upper() == "MJD":
        headers[0] = "time (MJD)"
    return headers


def _split_blocks(text: str) -> list[_Block]:
    """Split a file into non-empty blocks at each separator, block label and burst name."""
    blocks = [_Block()]
    for line in map(str.strip, text.splitlines()):
        if not line:
            continue
        if line[0] in "0123456789+-." or re.match(r"nan\b", line, re.I):
            blocks[-1].rows.append(line)
        elif line[0] == "!":
            comment = line[1:].strip()
            if burst_name := _parse_burst_name(comment):
                blocks.append(_Block(burst_name=burst_name))
            elif _is_block_label(comment):
                blocks.append(_Block(label=comment, burst_name=blocks[-1].burst_name))
        elif _BLOCK_SEPARATOR.fullmatch(line):
            blocks.append(_Block(burst_name=blocks[-1].burst_name))
    return [block for block in blocks if block.rows]


def _parse_burst_name(comment: str) -> str:
    """Extract the name from ``name: NAME`` or a bare designation; empty for any other comment."""
    if match := re.search(r"\bname: *(\S.*)", comment, re.I):
        return match[1]
    return comment if re.fullmatch(DESIGNATION_PATTERN.pattern, comment) else ""


def _is_block_label(comment: str) -> bool:
    if len(comment.split()) > _MAX_LABEL_WORD_COUNT:
        return False
    return bool(parse_instrument(comment) or _NON_FLUX_LABEL.search(comment))


def _select_one_block_per_mode(blocks: list[_Block]) -> list[_Block]:
    """Drop the burst analyser's repeated blocks, preferring the ``incbad`` version of each mode.

    It lists each XRT mode with and without unreliable bins, and BAT in several binnings.
    """
    blocks_by_mode: dict[tuple[str, str], _Block] = {}
    for block in sorted(blocks, key=lambda block: "incbad" not in block.label.lower()):
        blocks_by_mode.setdefault((block.burst_name, parse_instrument(block.label)), block)
    return list(blocks_by_mode.values())


def _count_error_columns(text: str) -> tuple[int, int]:
    """Count the error columns of time and of brightness: 1 for READ SERR, 2 for READ TERR."""
    counts_by_vector = {1: 0, 2: 0}
    for error_type, vectors in _READ_COMMAND.findall(text[:SNIFF_LENGTH]):
        for vector in vectors.split():
            counts_by_vector[int(vector)] = 2 if error_type.lower() == "t" else 1
    if not any(counts_by_vector.values()):
        counts_by_vector = {1: 2, 2: 2}
    time_error_count = counts_by_vector[1]
    brightness_error_count = counts_by_vector[2]

    swifttools_header = text[:_SWIFTTOOLS_HEADER_SEARCH_LENGTH]
    if brightness_error_count == 0 and "UpperLimit" in swifttools_header:
        brightness_error_count = 2  # swifttools gives limits two undeclared errors of zero.
    if _SYMMETRIC_ERROR_COMMENT.search(swifttools_header):
        brightness_error_count = 1  # swifttools declares two errors even if it writes one.
    if brightness_error_count == 0:
        raise InputError("its READ commands declare no errors for the flux")
    return time_error_count, brightness_error_count


def _parse_block(block: _Block, text: str) -> Floats:
    """Parse a block of the file `text` to shape (N, 6), in the order of `SWIFT_FIELDS`."""
    time_error_count, brightness_error_count = _count_error_columns(text)
    brightness_index = 1 + time_error_count
    column_indices = [
        0,
        min(1, time_error_count),
        time_error_count,
        brightness_index,
        brightness_index + 1,
        brightness_index + brightness_error_count,
    ]
    rows = block.rows
    if "," in rows[0] and "." in rows[0]:  # With decimal points, commas separate the cells.
        rows = [row.replace(",", " ") for row in rows]
    try:
        values = np.loadtxt(rows, usecols=column_indices, comments="!", ndmin=2)
    except ValueError as error:
        raise InputError(f"the block {block.label!r} is corrupt or truncated: {error}") from error
    if time_error_count == 0:
        values[:, 1:3] = 0
    return values
