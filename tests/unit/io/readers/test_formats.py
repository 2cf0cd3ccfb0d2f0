"""Every file format gives the same values, and a corrupt file raises only `GRBPlateauError`.

For a longer fuzz run: ``pytest tests/unit/io/readers/test_formats.py --fuzz 5000``.
"""

import csv
import gzip
import io
import json
import random
import re
from contextlib import suppress
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest
from astropy import units as u
from astropy.table import Table

import grbplateau as gp
from grbplateau.distances import load_distances, read_probe
from grbplateau.errors import GRBPlateauError, InputError
from grbplateau.io import read_lightcurves
from grbplateau.io.readers.text import MAX_BYTES
from grbplateau.io.readers.windows import read_windows
from grbplateau.io.writers.tables import encode_table

TABLES = {
    "curve": """time (s),flux,flux_err,upper_limit
120.5,3.1e-11,4.5e-12,no
2000.25,2.2e-11,3.5e-12,no
30000,5.5e-12,1.5e-12,no
410000,2.5e-13,0,yes""",
    "catalog": """name,redshift,log_ta,log_ta_err,log_fa,log_fa_err,photon_index,t90,remark
060729,0.54,4.95,0.02,-10.9,0.03,2.05,115.3,µ é
GRB 070306,1.496,4.85,0.05,-11.3,0.04,1.94,209.5,
080310A,2.43,4.35,0.07,-11.6,0.05,2.1,365,a b""",
    "distances": """z,H,H_err
0.1,71.5,5.5
0.4,85.2,6.5
0.8,110.5,9.5
1.3,145.5,12.5
1.8,190.5,20.5""",
    "windows": """name,start,end,mask
060729,300.5,200000,400:900
070306,50,1000000.5,""",
}
QDP_TEXT = """READ TERR 1 2
! WT data
!Time T_+ve T_-ve Flux Fluxpos Fluxneg
100 5 -5 3e-11 4e-12 -4e-12
NO NO NO NO NO NO
! PC data
900 5 -5 1e-11 2e-12 -2e-12
"""
CURVE_COLUMNS = {
    "time": [100.5, 2000.25, 30000],
    "flux": [3e-11, 2e-11, 5e-12],
    "flux_err": [4e-12, 3e-12, 1e-12],
}


def read_curve_values(path):
    (curve,) = read_lightcurves(path)
    return np.array([curve.time, curve.flux, curve.flux_err_hi, curve.upper_limit]).tolist()


def read_catalog_values(path):
    catalog = gp.read_catalog(path)
    numbers = np.array([catalog.redshift, catalog.log_ta, catalog.log_fa_err, catalog.t90])
    return catalog.name.tolist(), numbers.tolist()


def read_probe_values(path):
    probe = read_probe(path)
    return probe.redshift.tolist(), probe.values.tolist(), probe.covariance.tolist()


READERS = {
    "curve": read_curve_values,
    "catalog": read_catalog_values,
    "distances": read_probe_values,
    "windows": read_windows,
}


def split_csv(text):
    return list(csv.reader(text.splitlines()))


def encode_workbook(text):
    workbook = openpyxl.Workbook()
    for row in [["Table 1"], *split_csv(text)]:
        workbook.active.append(row)
    buffer = io.BytesIO()
    workbook.save(buffer)
    return buffer.getvalue()


def encode_with_astropy(table_format, text):
    headers, *rows = split_csv(text.replace("µ é", "c").replace(" (s)", ""))
    is_text = table_format.startswith("ascii")
    buffer = io.StringIO() if is_text else io.BytesIO()
    Table(rows=rows, names=headers).write(buffer, format=table_format)
    return buffer.getvalue().encode() if is_text else buffer.getvalue()


def encode_quoted_csv(text):
    lines = [",".join(f'"{cell}"' for cell in row) for row in split_csv(text)]
    return "\n".join(lines).encode()


ENCODERS = {
    "byte_order_mark.csv": lambda text: text.encode("utf-8-sig"),
    "utf16.txt": lambda text: text.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "windows.csv": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "carriage_returns.csv": lambda text: text.replace("\n", "\r").encode(),
    "decimal_commas.csv": lambda text: text.replace(",", ";").replace(".", ",").encode(),
    "bars.txt": lambda text: text.replace(",", " | ").encode(),
    "upper_case.CSV": lambda text: text.upper().replace("(S)", "(s)").encode(),
    "titled.csv": lambda text: f"Table 2: 4 of our results\n\n{text}\n\n".encode(),
    "fenced.txt": lambda text: f"```csv\n{text}\n```\n".encode(),
    "trailing_commas.csv": lambda text: f"{text}\n".replace("\n", ",\n").encode(),
    "quoted.csv": encode_quoted_csv,
    "compressed.csv.gz": lambda text: gzip.compress(text.encode(), mtime=0),
    "workbook.xlsx": encode_workbook,
    "records.json": lambda text: json.dumps(list(csv.DictReader(text.splitlines()))).encode(),
    "table.ecsv": partial(encode_with_astropy, "ascii.ecsv"),
    "table.tex": partial(encode_with_astropy, "ascii.latex"),
    "table.html": partial(encode_with_astropy, "ascii.html"),
    "table.xml": partial(encode_with_astropy, "votable"),
    "table.fits": partial(encode_with_astropy, "fits"),
}


def assert_has_curve_columns(curve):
    np.testing.assert_allclose(curve.time, CURVE_COLUMNS["time"], rtol=1e-6)
    np.testing.assert_allclose(curve.flux, CURVE_COLUMNS["flux"])
    np.testing.assert_allclose(curve.flux_err, CURVE_COLUMNS["flux_err"])
    assert curve.unit == u.erg / u.cm**2 / u.s


@pytest.mark.parametrize("table_kind", TABLES)
@pytest.mark.parametrize("file_name", ENCODERS)
def test_format_gives_same_values_as_plain_csv(tmp_path, table_kind, file_name):
    (tmp_path / "plain.csv").write_bytes(TABLES[table_kind].encode())
    (tmp_path / file_name).write_bytes(ENCODERS[file_name](TABLES[table_kind]))
    read_values = READERS[table_kind]
    assert read_values(tmp_path / file_name) == read_values(tmp_path / "plain.csv")


@pytest.mark.parametrize("table_format", ["votable", "fits", "ascii.mrt", "ascii.ecsv"])
def test_astropy_format_is_detected_by_content_and_keeps_units(table_format, tmp_path):
    table = Table(CURVE_COLUMNS)
    table["time"] = (table["time"] * u.s).to(u.min)
    table.write(tmp_path / "curve.dat", format=table_format)
    assert_has_curve_columns(gp.read_lightcurve(tmp_path / "curve.dat"))


def test_pandas_index_is_read_as_column():
    assert_has_curve_columns(gp.read_lightcurve(pd.DataFrame(CURVE_COLUMNS).set_index("time")))


def test_mapping_of_quantities_is_converted():
    si_unit = u.W / u.m**2
    columns = {
        "time": np.array(CURVE_COLUMNS["time"]) / 86400 * u.d,
        "flux": np.array(CURVE_COLUMNS["flux"]) * 1e-3 * si_unit,
        "flux_err": np.array(CURVE_COLUMNS["flux_err"]) * 1e-3 * si_unit,
    }
    assert_has_curve_columns(gp.read_lightcurve(columns))


def test_large_ecsv_is_read_exactly(make_curve):
    curve = make_curve(n=12_000)
    restored = gp.read_lightcurve(encode_table(curve.to_table()))
    np.testing.assert_array_equal(restored.flux, curve.flux)


FUZZ_TOKENS = [
    *re.findall(
        r"\S+",
        r"""nan inf -inf 1e999 -1e308 1e99 1e-320 0 -1 99 -99 -- <1 >2 1±1 1-2 " ' # ! NO
        % ( [ ] { \ é ٣ ² ; , | 2031-04-05 0:0 : 1_000 time flux mag zp name band mjd error flux_ul
        mu log_flux flux_unit time_unit format_version logT*a quantity regime bandpass nu_GHz""",
    ),
    *("", " ", "\t", "\n", "GRB 060729", "READ SERR 9", "flux (Jy)", "t (ks)", "z (%)", "time [m]"),
    *("flux_err (90%)", "flux [1e999 Jy]"),
]
TOKEN_APPEND_PROBABILITY = 0.15


def corrupt_cells(text, rng):
    """Replace up to four cells or separators by a fuzz token, or append one to them."""
    pieces = re.split(r"([, \n])", text)
    for _ in range(rng.randint(1, 4)):
        index = rng.randrange(len(pieces))
        prefix = pieces[index] if rng.random() < TOKEN_APPEND_PROBABILITY else ""
        pieces[index] = prefix + rng.choice(FUZZ_TOKENS)
    return "".join(pieces).encode()


def corrupt_bytes(content, rng):
    """Replace a range of bytes by up to four random ones."""
    start = rng.randrange(len(content))
    end = start + rng.choice([0, 1, 1, 5, 50, len(content)])
    return content[:start] + rng.randbytes(rng.choice([0, 1, 1, 4])) + content[end:]


@pytest.mark.parametrize("table_kind", TABLES)
def test_corrupt_file_is_read_or_raises_package_error(tmp_path, table_kind, request):
    text = TABLES[table_kind]
    read_source = read_lightcurves if table_kind == "curve" else READERS[table_kind]
    encoders = {"plain.csv": str.encode, **ENCODERS}
    success_count = 0
    for seed in range(request.config.getoption("--fuzz")):
        rng = random.Random(f"{table_kind}{seed}")
        encoder_name = rng.choice(list(encoders))
        contents = {
            "corrupt.csv": corrupt_cells(text, rng),
            encoder_name: corrupt_bytes(encoders[encoder_name](text), rng),
        }
        if table_kind == "curve":
            contents["corrupt.qdp"] = corrupt_cells(QDP_TEXT, rng)
        for file_name, content in contents.items():
            (tmp_path / file_name).write_bytes(content)
            print(f"seed {seed}, {file_name}: {content[:400]}")  # pytest shows this on a failure.
            with suppress(GRBPlateauError):
                read_source(tmp_path / file_name)
                success_count += 1
    assert success_count > 0


OVERSIZED_TEXT_FACTORIES = {
    "deep JSON": lambda: '{"time":' + "[" * 100_000,
    "one huge cell": lambda: "time,flux,flux_err\n1," + "9" * 5_000_000 + ",1\n",
    "many columns": lambda: ",".join(["1"] * 30_000) + "\n",
}


@pytest.mark.parametrize("table_kind", TABLES)
@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ("deep JSON", "is damaged"),
        ("one huge cell", "a line of over"),
        ("many columns", "over the limit"),
    ],
)
def test_oversized_content_is_rejected(tmp_path, table_kind, case, cause):
    (tmp_path / "huge").write_text(OVERSIZED_TEXT_FACTORIES[case]())
    with pytest.raises(InputError, match=f"huge: .*{cause}"):
        READERS[table_kind](tmp_path / "huge")


@pytest.mark.parametrize(
    ("table_kind", "cause"),
    [
        ("curve", "not a light curve"),
        ("catalog", "needs a name column"),
        ("distances", "20,000 rows"),
        ("windows", "needs name"),
    ],
)
def test_long_distance_table_is_rejected_by_every_reader(tmp_path, table_kind, cause):
    (tmp_path / "huge").write_text("z,H,H_err\n" + "0.5,90,5\n" * 20_000)
    with pytest.raises(InputError, match=f"huge: .*{cause}"):
        READERS[table_kind](tmp_path / "huge")


def test_oversized_file_is_rejected_by_its_size(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="is 250 MB, over the limit"):
        gp.read_lightcurve(tmp_path / "huge")


def test_corrupt_distance_file_is_rejected(tmp_path):
    path = tmp_path / "distances.nc"
    table = {"z": [0.1, 0.4, 0.8, 1.3, 1.8], "H": [71, 85, 110, 145, 190], "H_err": [5] * 5}
    content = bytearray(gp.fit_distances(table, method="gp").to_netcdf())
    for offset in range(0, len(content), len(content) // 20):
        with_flipped_bit = content.copy()
        with_flipped_bit[offset] ^= 0x40
        for corrupt_content in (with_flipped_bit, content[:offset]):
            path.write_bytes(corrupt_content)
            with pytest.raises(InputError, match=r"distances\.nc"):
                load_distances(path)
