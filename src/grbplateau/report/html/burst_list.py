"""The report's list of bursts: their quantities, warnings and remarks, and their part in each fit."""

from collections.abc import Mapping
from enum import IntEnum

import numpy as np
from astropy.table import Row, Table

from grbplateau.core.bandpass import Regime
from grbplateau.core.fit_status import LIMIT_SIGNS, Ending, FitStatus
from grbplateau.core.lightcurve import ENERGY_FLUX_LABEL
from grbplateau.core.quantities import QUANTITIES, is_quotable
from grbplateau.core.tables import mask_unquotable
from grbplateau.relations import RelationFit
from grbplateau.report.charts.labels import format_plain_symbol
from grbplateau.report.html.column_names import replace_column_names
from grbplateau.report.html.encoding import (
    JsonObject,
    encode_numbers,
    encode_quantity,
    format_common_flux_unit,
)
from grbplateau.report.latex import to_plain_text, typeset

# fmt: off
LISTED_COLUMNS = {
    "Plateau": ("log_ta", "log_fa", "alpha", "true_log_ta", "true_log_fa", "true_alpha",
                "alpha_plateau", "log_tb", "log_fb", "plateau_probability"),
    "Afterglow": ("alpha_steep", "alpha_decay", "log_t_break", "alpha_late", "n_flares", "n_points",
                  "scatter"),
    "Burst": ("redshift", "t90", "photon_index"),
    "Physics": ("log_t_rest", "log_la", "log_tb_rest", "log_lb", "log_energy", "magnetar_period",
                "magnetar_field", "jet_angle"),
}
"""The columns that the report lists, under each heading of a burst's details."""
# fmt: on

_TRUTH_PREFIX = "true_"
"""Marks the column of a simulation's input value of a quantity."""
_COLUMN_SUFFIXES = {"error": "_err", "lo68": "_lo68", "hi68": "_hi68"}
_AMBIGUOUS_PLATEAU_PROBABILITIES = (0.1, 0.9)
_MAX_END_TIME_ERROR_DEX = 0.3
_REGIME_DESCRIPTIONS = {
    Regime.OPTICAL: "optical",
    Regime.OTHER: "neither X-ray nor optical",
    Regime.UNKNOWN: "not recognized as X-ray",
}


class _Severity(IntEnum):
    """The weight of a warning in the sort order, which is by the sum of a burst's weights."""

    MINOR = 1
    UNCERTAIN_END_TIME = 2
    AMBIGUOUS_PLATEAU = 4
    OUTLIER = 8
    POOR_FIT = 16
    FAILED = 32


def encode_burst_list(table: Table, fits: Mapping[str, RelationFit]) -> JsonObject:
    """Encode the list of bursts, without the values that `is_quotable` rejects.

    Parameters
    ----------
    table
        The plateau table, with any columns of the catalogue, of the physics table and of a
        simulation's truth.
    fits
        The relation fits, by the titles of their panels.

    Returns
    -------
    dict
        ``bursts`` has one record for each row. ``quantities`` has each listed column in which some
        burst has a value. ``fits`` has each fit's bursts.
    """
    table = _mask_estimates_and_truth(table)
    flux_unit = format_common_flux_unit(table)
    quantities: JsonObject = {}
    for group, columns in LISTED_COLUMNS.items():
        for column in columns:
            if column in table.colnames and np.isfinite(table[column]).any():
                quantities[column] = _encode_column(table, column, group, flux_unit)
    outlier_names = {name for fit in fits.values() for name in fit.outliers}
    return {
        "bursts": [_encode_burst(row, row["name"] in outlier_names) for row in table],
        "quantities": quantities,
        "fits": {title: _encode_fit_membership(fit) for title, fit in fits.items()},
    }


def _mask_estimates_and_truth(table: Table) -> Table:
    """Apply `mask_unquotable`, and withhold the true value of each withheld estimate too."""
    table = mask_unquotable(table)
    endings = table["ending"].tolist()
    for column in table.colnames:
        if column.startswith(_TRUTH_PREFIX):
            name = column.removeprefix(_TRUTH_PREFIX)
            is_kept = [is_quotable(name, ending) for ending in endings]
            table[column] = np.where(is_kept, table[column], np.nan)
    return table


def _encode_column(table: Table, column: str, group: str, flux_unit: str) -> JsonObject:
    """Encode a column's declaration, with each burst's value, error, interval and limit sign."""
    quantity = QUANTITIES[column.removeprefix(_TRUTH_PREFIX)]
    record = encode_quantity(quantity, flux_unit)
    if column.startswith(_TRUTH_PREFIX):
        record["symbol"] = typeset(rf"$\mathrm{{true}}\ {quantity.symbol}$")
        record["description"] = f"true {quantity.description}"
    record["group"] = group
    record["value"] = encode_numbers(table[column])
    for key, suffix in _COLUMN_SUFFIXES.items():
        if column + suffix in table.colnames:
            record[key] = encode_numbers(table[column + suffix])
    if f"{column}_limit" in table.colnames:
        limits = table[f"{column}_limit"].tolist()
        record["limitSign"] = [LIMIT_SIGNS.get(limit, "") for limit in limits]
    return record


def _encode_burst(row: Row, is_outlier: bool) -> JsonObject:
    warnings = _find_warnings(row, is_outlier)
    class_labels = [row["morphology"]] if row["morphology"] else []
    if row["ending"] == Ending.DROP:
        class_labels.append(Ending.DROP)
    return {
        "name": row["name"],
        "status": row["status"].replace("_", " "),
        "morphology": ", ".join(class_labels),
        "isPlatinum": bool(row["platinum"]),
        "warnings": list(warnings),
        "warningScore": sum(warnings.values()),
        "hasMajorWarning": any(severity > _Severity.MINOR for severity in warnings.values()),
        "withheldQuantities": _find_withheld_quantities(row),
        "remarks": _collect_remarks(row),
    }


def _find_withheld_quantities(row: Row) -> list[str]:
    withheld_names = []
    for columns in LISTED_COLUMNS.values():
        withheld_names += [name for name in columns if not is_quotable(name, row["ending"])]
    return withheld_names


def _find_warnings(row: Row, is_outlier: bool) -> dict[str, _Severity]:
    """Find the reasons to review a burst, the most severe first."""
    is_ok = row["status"] == FitStatus.OK
    warnings = {}
    if row["status"] == FitStatus.FAILED:
        warnings["the fit failed"] = _Severity.FAILED
    if row["status"] == FitStatus.POOR_FIT:
        warnings["the model fits the data poorly"] = _Severity.POOR_FIT
    if is_outlier:
        warnings["it is a probable outlier of a relation"] = _Severity.OUTLIER
    min_probability, max_probability = _AMBIGUOUS_PLATEAU_PROBABILITIES
    if min_probability < row["plateau_probability"] < max_probability:
        message = f"the plateau probability is between {min_probability} and {max_probability}"
        warnings[message] = _Severity.AMBIGUOUS_PLATEAU if is_ok else _Severity.MINOR
    has_ta = is_quotable("log_ta", row["ending"])
    end_time = "log_ta" if has_ta else "log_tb"
    if is_ok and row[f"{end_time}_err"] > _MAX_END_TIME_ERROR_DEX:
        message = f"the error of {format_plain_symbol(end_time)} exceeds {_MAX_END_TIME_ERROR_DEX}"
        warnings[message] = _Severity.UNCERTAIN_END_TIME
    if is_ok and has_ta and row["ta_in_gap"]:
        warnings["the plateau ends in a gap in the data"] = _Severity.MINOR
    return warnings


def _collect_remarks(row: Row) -> list[str]:
    """Collect the distinct plain-text remarks on a burst."""
    remarks = [row["reason"]]
    if not is_quotable("log_ta", row["ending"]):
        remarks.append(
            "the W07 curve does not describe a drop, so the end of the plateau is given as its "
            f"break, {format_plain_symbol('log_tb')}"
        )
    remarks.append(_describe_bandpass(row))
    if row["flux_unit"] not in (ENERGY_FLUX_LABEL, ""):
        remarks.append(f"its flux is in {row['flux_unit']}")
    remarks.append(row["notes"])
    if "physics_notes" in row.colnames:
        remarks.append(to_plain_text(replace_column_names(row["physics_notes"])))
    return list(dict.fromkeys(remark for remark in remarks if remark))


def _describe_bandpass(row: Row) -> str:
    """Name a bandpass that is not X-ray. The result is empty if the curve could not be read."""
    if row["regime"] == Regime.XRAY:
        return ""
    if row["bandpass"]:
        return f"its band is {row['bandpass']} ({_REGIME_DESCRIPTIONS[row['regime']]})"
    return "" if row["status"] == FitStatus.FAILED else "its band is not stated"


def _encode_fit_membership(fit: RelationFit) -> JsonObject:
    """Encode each fitted burst's residual and outlier status, and the others' names by reason."""
    residuals = encode_numbers(np.round(fit.bursts["residual"].value, 2))
    return {
        "residuals": dict(zip(fit.sample.name.tolist(), residuals, strict=True)),
        "outliers": fit.outliers,
        "exclusions": {
            typeset(replace_column_names(reason)): names
            for reason, names in fit.sample.excluded_names.items()
        },
    }
