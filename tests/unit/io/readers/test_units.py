import pytest
from astropy import units as u

from grbplateau.errors import InputError
from grbplateau.io.readers.units import parse_quantity, parse_seconds, parse_unit

FLUX_UNIT = u.erg / u.cm**2 / u.s


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("erg/cm^2/sec", FLUX_UNIT),
        ("erg cm^{-2} s^{-1}", FLUX_UNIT),
        ("1e-12 cgs", u.Unit(1e-12 * FLUX_UNIT)),
        ("DAYS", u.d),
        ("days since trigger", u.d),
        ("cts_s", u.count / u.s),
        ("unknown", u.one),
    ],
)
def test_parse_unit_accepts_informal_spelling(text, expected):
    assert parse_unit(text) == expected


@pytest.mark.parametrize(("text", "seconds"), [("300", 300), ("40ks", 4e4), ("3 d", 259200)])
def test_parse_seconds_converts_unit(text, seconds):
    assert parse_seconds(text) == seconds


@pytest.mark.parametrize(
    ("parse", "text", "cause"),
    [
        (parse_unit, "blinks", "not a known unit"),
        (parse_quantity, "soon", "not a number"),
        (parse_seconds, "3 mJy", "not a time"),
    ],
)
def test_invalid_text_is_rejected(parse, text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text)
