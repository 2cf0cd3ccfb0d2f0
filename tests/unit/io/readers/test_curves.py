import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import grbplateau as gp
from grbplateau.io import ReadOptions, UnreadableInput, read_inputs
from grbplateau.io.writers.tables import encode_table

HEADER = "time,flux,flux_err\n"
ROWS = "100.5,3e-11,4e-12\n2000.25,2e-11,3e-12\n30000,5e-12,1e-12\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        (HEADER, "no rows"),
        (HEADER + "1,nan,1\n", "no finite time or flux"),
        (HEADER + "2,-11,0.1\n3,-12,0.1\n", "logarithms"),
        ("time,flux\n1,2\n", "no error for 'flux'"),
        (ROWS, "`columns`"),
        (HEADER + ROWS + "5,abc,1\n", "'abc' in the column 'flux'"),
        (HEADER + ROWS + "5,5,1,2,1\n", "5 fields"),
        ("time;flux;flux_err\n1,500;3;1\n", "decimals or thousands"),
        ("time;flux;flux_err\n1.500;3,5;1\n", "decimals or thousands"),
        ("time (furlongs),flux,flux_err\n1,1,1\n", "`time_unit`"),
        (HEADER + "55000.1,1,1\n55000.2,1,1\n55001,1,1\n", "`trigger`"),
        ("<html>Not found</html>", "web page"),
        ("READ TERR 1 2\n! xrtpcflux\n5000 1 -1 1e-6 1e-7 -1e-7\n", "`flux_unit` Jy"),
        ("READ TERR 1 2\n! xrtpcgamma\n5000 1 -1 2 0.1 -0.1\n", "no flux or count rate"),
        ("time,flux,flux_err,format_version\n1,1,1,99\n", "newer grbplateau"),
    ],
)
def test_error_names_file_and_cause(text, cause, tmp_path):
    (tmp_path / "bad.csv").write_text(text)
    with pytest.raises(gp.InputError, match=f"bad.csv: .*{cause}"):
        gp.read_lightcurve(tmp_path / "bad.csv")


def test_unusable_rows_are_dropped_and_counted():
    curve = gp.read_lightcurve((HEADER + ROWS + "-1,1,1\n5,,1\n6,NaN,1\n").encode())
    assert curve.time.tolist() == [100.5, 2000.25, 30000]
    assert curve.flux.tolist() == [3e-11, 2e-11, 5e-12]
    assert curve.flux_err.tolist() == [4e-12, 3e-12, 1e-12]
    assert curve.notes == (
        "2 rows left out: no finite time or flux",
        "1 row left out: at or before the trigger",
    )


def test_read_inputs_numbers_repeated_names_and_reports_invalid_file(tmp_path):
    texts_by_path = {
        "a/flux.csv": HEADER + ROWS,
        "b/flux.csv": HEADER + ROWS,
        "c.csv": "",
        "README.md": "x",
    }
    for path, text in texts_by_path.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(text)
    results = read_inputs([tmp_path])
    assert [result.name for result in results] == ["flux", "flux_2", "c"]
    assert [isinstance(result, UnreadableInput) for result in results] == [False, False, True]


def test_read_options_are_rejected_for_data_set():
    with pytest.raises(gp.InputError, match=r"`time_unit`.* your own files"):
        read_inputs(["swift-545"], ReadOptions(time_unit="d"))


def test_curve_in_days_is_not_fitted_as_seconds(make_curve):
    curve = make_curve()
    fit = gp.fit_plateau(gp.LightCurve("days", curve.time / 86400, curve.flux, curve.flux_err_hi))
    assert fit.status == "failed"
    assert "time_unit" in fit.reason


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    rows=st.lists(
        st.fixed_dictionaries(
            {
                "time": st.floats(1, 1e7),
                "flux": st.floats(1e-3, 1e3),
                "relative_error": st.floats(0.01, 2),
                "upper_limit": st.booleans(),
                "reconstructed": st.booleans(),
            }
        ),
        min_size=1,
        max_size=8,
        unique_by=lambda row: row["time"],
    ),
    name=st.sampled_from(["060729", "GRB 060729A", "=1+1", "a,b", "#1"]),
    unit=st.sampled_from(["erg/(cm2 s)", "mJy", "count/s", ""]),
    suffix=st.sampled_from([".ecsv", ".csv", ".fits"]),
)
def test_curve_survives_write_and_read(rows, name, unit, suffix):
    columns = {key: np.array([row[key] for row in rows]) for key in rows[0]}
    time = columns["time"]
    flux = columns["flux"] * (1e-12 if "erg" in unit else 1)
    curve = gp.LightCurve(
        name,
        time,
        flux,
        [flux * columns["relative_error"], flux * 0.1],
        time_lo=0.9 * time,
        time_hi=1.2 * time,
        upper_limit=columns["upper_limit"],
        reconstructed=columns["reconstructed"],
        instrument="XRT-PC",
        unit=unit,
        flux_kind="observed",
    )
    restored = gp.read_lightcurve(encode_table(curve.to_table(), suffix), time_unit="s")
    assert restored.name == name
    assert restored.unit == curve.unit
    assert restored.flux_kind == "observed"
    assert restored.upper_limit.tolist() == curve.upper_limit.tolist()
    assert restored.reconstructed.tolist() == curve.reconstructed.tolist()
    for column in ("time", "time_lo", "time_hi", "flux", "flux_err_lo", "flux_err_hi"):
        np.testing.assert_allclose(
            getattr(restored, column), getattr(curve, column), rtol=1e-12, equal_nan=False
        )
