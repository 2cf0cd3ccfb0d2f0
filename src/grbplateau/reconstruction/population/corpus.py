"""The Swift light curves on which the default weights were trained, tuned and tested."""

import zlib
from typing import Literal, get_args

from grbplateau.core.burst_names import get_burst_key, get_burst_year
from grbplateau.core.lightcurve import LightCurve
from grbplateau.io.datasets.curve_sets import load_swift_545, load_swift_archive
from grbplateau.utils.validation import check_choice

Split = Literal["train", "validation", "test"]

_FIRST_TEST_YEAR = 2018
_BURSTS_PER_VALIDATION_BURST = 8


def get_split(name: str) -> Split:
    """Assign a burst to a split by its name, so that all data sets agree.

    Parameters
    ----------
    name
        The burst's name, in any spelling.

    Returns
    -------
    str
        ``"test"`` for 2018 and later. One in eight earlier bursts is ``"validation"``, and the
        others are ``"train"``.
    """
    if (get_burst_year(name) or 0) >= _FIRST_TEST_YEAR:
        return "test"
    name_hash = zlib.crc32(get_burst_key(name).encode())
    return "train" if name_hash % _BURSTS_PER_VALIDATION_BURST else "validation"


def load_corpus(split: Split) -> dict[str, list[LightCurve]]:
    """Load the light curves of one split.

    Parameters
    ----------
    split
        ``"train"``, ``"validation"`` or ``"test"``.

    Returns
    -------
    dict
        Untrimmed count rates under ``"swift-archive"``, and trimmed fluxes under ``"swift-545"``.
    """
    check_choice(split, get_args(Split), "split")
    datasets = {"swift-archive": load_swift_archive(as_flux=False), "swift-545": load_swift_545()}
    return {
        name: [curve for curve in curves if get_split(curve.name) == split]
        for name, curves in datasets.items()
    }
