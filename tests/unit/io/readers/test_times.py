import pytest
from astropy import units as u
from astropy.time import Time

import grbplateau as gp

MJD_CSV = b"mjd,r,dr\n53945.80120,2.0,0.5\n53946.8,1.0,0.25\n"
RATE_OPTIONS = {"columns": {"rate": "r", "rate_err": "3"}, "counts_to_flux": 4e-11}


@pytest.mark.parametrize(
    "trigger",
    [
        "2006-07-29T19:12:00",
        "53945.8",
        53945.8,
        53945.8 * u.d,
        Time("2006-07-29T19:12:00"),
        Time("2006-07-29T19:12:00").tai,
    ],
    ids=["date", "numeric text", "number", "quantity", "Time", "Time in TAI"],
)
def test_trigger_is_subtracted_from_dates(trigger):
    curve = gp.read_lightcurve(MJD_CSV, trigger=trigger, **RATE_OPTIONS)
    assert curve.time == pytest.approx([103.68, 86400])
    assert curve.flux == pytest.approx([8e-11, 4e-11], abs=0)


def test_trigger_quantity_is_converted_to_unit_of_column():
    curve = gp.read_lightcurve(b"time (ks),flux,err\n2,3e-11,4e-12", trigger=10 * u.min)
    assert curve.time == pytest.approx([1400])


def test_dates_require_trigger():
    with pytest.raises(gp.InputError, match="`trigger`"):
        gp.read_lightcurve(MJD_CSV, **RATE_OPTIONS)


def test_date_and_time_of_day_columns_are_merged():
    content = b"Date,UT,mag,mag_err\n2020-01-02,13:00:00,18,.1\n2020-01-02,23:00,18.5,.1"
    curve = gp.read_lightcurve(content, trigger="2020-01-02T12:00:00")
    assert curve.time == pytest.approx([3600, 39600])


@pytest.mark.parametrize(
    ("time_header", "options", "cause"),
    [
        ("t/(1+z)", {"columns": {"time": "1"}}, "rest frame"),
        ("mjd", {"time_unit": "ks", "trigger": 1}, "holds dates"),
        ("mjd", {"trigger": "yesterday"}, "`trigger` must be .*ISO"),
        ("time", {"trigger": "2020-01-02"}, "`trigger` must be a number"),
        ("time", {"trigger": Time("2020-01-02")}, "`trigger` must be a number"),
    ],
)
def test_inconsistent_time_column_is_rejected(time_header, options, cause):
    with pytest.raises(gp.InputError, match=cause):
        gp.read_lightcurve(f"{time_header},flux,err\n120,3e-11,4e-12".encode(), **options)
