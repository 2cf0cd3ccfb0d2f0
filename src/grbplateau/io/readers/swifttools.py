"""The files that swifttools saves: one for each product and mode, identified only by file name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from grbplateau.core.bandpass import XRT_BAND_NAME, Regime
from grbplateau.core.lightcurve import LightCurve, concatenate_curves
from grbplateau.errors import InputError
from grbplateau.io.readers.columns import Columns
from grbplateau.io.readers.headers import Metadata
from grbplateau.io.readers.qdp import SWIFT_FIELDS
from grbplateau.utils.messages import format_count

_VERSION_SUFFIX = r"(?P<version>(?:_(?:incbad|nosys))*)"
_RATE_FILE_STEM = re.compile(
    r"(?P<prefix>.*?)_?(?<![A-Za-z])(?P<mode>WT|PC)(?P<product>UL|Hard|Soft|HR|CURVE)?"
    + _VERSION_SUFFIX
)
_ANALYSER_FILE_STEM = re.compile(
    r"(?P<prefix>.*?)_?(?<![A-Za-z])(?P<instrument>XRT|BAT)_(?P<binning>\w*?)"
    r"(?P<product>Density|XRTBand|BATBand|ObservedFlux|HR)(?:_(?P<mode>WT|PC))?" + _VERSION_SUFFIX
)
_METADATA_BY_PRODUCT: dict[str, Metadata] = {
    # Users give the file names of count rates to fluxes too, so the values decide the unit.
    "": {"unlabeled": True},
    "Hard": {"flux_unit": "count/s", "band": "hard"},
    "Soft": {"flux_unit": "count/s", "band": "soft"},
    "XRTBand": {"flux_unit": "erg/cm2/s", "flux_kind": "unabsorbed", "band": XRT_BAND_NAME},
    "BATBand": {"flux_unit": "erg/cm2/s", "flux_kind": "unabsorbed", "band": "15-50 keV"},
    "ObservedFlux": {"flux_unit": "erg/cm2/s", "flux_kind": "observed"},
    "Density": {"flux_unit": "Jy"},
}
_MIN_COLUMN_COUNT = 5
"""Time with two errors, and brightness with one symmetric error."""


@dataclass(frozen=True)
class Product:
    """What the name of a swifttools file states about its content.

    Files with the same `directory`, `prefix` and `product` are parts of one light curve.

    Attributes
    ----------
    directory, prefix
        The file's directory, and the start of its name, which the user chooses.
    product
        Such as ``XRTBand`` or ``Hard``; empty for the count rate and its upper limits.
    instrument
        ``BAT``, ``XRT``, ``XRT-WT`` or ``XRT-PC``.
    has_upper_limits
        Whether the file holds the upper limits of a count rate.
    has_all_bins
        Whether it is the ``incbad`` version, which includes the unreliable bins.
    """

    directory: Path
    prefix: str
    product: str
    instrument: str
    has_upper_limits: bool
    has_all_bins: bool

    @classmethod
    def from_path(cls, path: Path) -> Self | None:
        """Parse a file name.

        Parameters
        ----------
        path
            The file, which need not exist.

        Returns
        -------
        Product or None
            None if swifttools does not write such a name.
        """
        match = _ANALYSER_FILE_STEM.fullmatch(path.stem) or _RATE_FILE_STEM.fullmatch(path.stem)
        if not match:
            return None
        product = match["product"] or ""
        if match.groupdict().get("instrument") == "BAT":
            instrument = "BAT"
        else:
            instrument = f"XRT-{match['mode']}" if match["mode"] else "XRT"
        return cls(
            directory=path.absolute().parent,
            prefix=match["prefix"],
            product="" if product in ("UL", "CURVE") else product,
            instrument=instrument,
            has_upper_limits=product == "UL",
            has_all_bins=match["version"] == "_incbad",
        )

    @property
    def curve_name(self) -> str:
        """The prefix or else the directory's name, followed by any product name."""
        return "_".join(part for part in (self.prefix or self.directory.name, self.product) if part)

    def annotate_columns(self, columns: Columns) -> None:
        """Add the fields and metadata that the file name implies.

        Parameters
        ----------
        columns
            The file's table. It is left unchanged if its headers are not those of swifttools.
        """
        if self.product == "HR":
            raise InputError("holds a hardness ratio, which is not a light curve")
        headers = columns.table.colnames
        if not columns.headers and len(headers) >= _MIN_COLUMN_COUNT:
            columns.headers.update(zip(SWIFT_FIELDS, headers, strict=False))
        elif not (columns.meta.get("unlabeled") or {"TimePos", "time_err_hi"} & set(headers)):
            return
        columns.meta.update(_METADATA_BY_PRODUCT[self.product])
        columns.meta.update(instrument=self.instrument, regime=Regime.XRAY, ambiguous_unit=False)


def join_products(parts: Sequence[tuple[Product, LightCurve]]) -> LightCurve:
    """Concatenate the files of each mode and of its upper limits into one light curve.

    Parameters
    ----------
    parts
        Each file's product and light curve. Of several versions of the same rows, the one with all
        bins is used.

    Returns
    -------
    LightCurve
        The combined light curve, with a note that lists its files.
    """
    curves_by_mode: dict[tuple[str, bool], LightCurve] = {}
    for product, curve in sorted(parts, key=lambda part: not part[0].has_all_bins):
        curves_by_mode.setdefault((product.instrument, product.has_upper_limits), curve)
    curves = list(curves_by_mode.values())
    file_names = sorted(Path(curve.source).name for curve in curves)
    notes = [f"joined from {', '.join(file_names)}"]
    if unused_count := len(parts) - len(curves):
        notes.append(f"{format_count(unused_count, 'other version')} of the same rows left out")
    first_product, _ = parts[0]
    joined_curve = concatenate_curves(curves)
    return joined_curve.replace(name=first_product.curve_name, notes=(*joined_curve.notes, *notes))
