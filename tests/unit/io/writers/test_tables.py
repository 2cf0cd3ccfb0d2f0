import numpy as np
import pytest
from astropy.table import MaskedColumn, Table

from grbplateau.core.bandpass import Regime
from grbplateau.core.fit_status import FitStatus
from grbplateau.errors import OutputError
from grbplateau.io.writers.tables import encode_table

SUFFIXES = [".ecsv", ".csv", ".fits", ".tex"]


def make_status_table(status, regime, dtype, is_masked):
    table = Table({"status": np.array([status, "failed"], dtype)})
    if is_masked:
        table["status"] = MaskedColumn(table["status"], mask=[False, True])
    table["status"].description = "outcome"
    table.meta = {"name": regime, "counts": {status: 1}, "regimes": [regime]}
    return table


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_stores_format_version(suffix):
    assert b"format_version" in encode_table(Table({"a": [1]}), suffix).lower()


def test_unsupported_format_is_rejected():
    with pytest.raises(OutputError, match=r"not written as \.xlsx"):
        encode_table(Table({"a": [1]}), ".xlsx")


def test_csv_escapes_spreadsheet_formula():
    assert b'"\'=cmd()"' in encode_table(Table({"name": ["=cmd()"]}), ".csv")


def test_ecsv_preserves_names_with_special_characters():
    names = ["=cmd()", r"\input{x}_1", "#1"]
    content = encode_table(Table({"name": names, "a": [1.0, 2.0, 3.0]}))
    assert Table.read(content.decode(), format="ascii.ecsv")["name"].tolist() == names


@pytest.mark.parametrize("is_masked", [False, True])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_enums_are_written_as_strings(suffix, is_masked):
    enum_table = make_status_table(FitStatus.OK, Regime.XRAY, object, is_masked)
    string_table = make_status_table("ok", "xray", str, is_masked)
    content = encode_table(enum_table, suffix, {"regime": Regime.XRAY})
    assert content == encode_table(string_table, suffix, {"regime": "xray"})


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_encoding_does_not_modify_table(suffix):
    table = make_status_table(FitStatus.OK, Regime.XRAY, object, is_masked=False)
    encode_table(table, suffix, {"seed": 1})
    assert table["status"][0] is FitStatus.OK
    assert list(table.meta) == ["name", "counts", "regimes"]
