import numpy as np
import pytest
from astropy import units as u

import grbplateau as gp
from grbplateau.io import read_burst_tables

ROWS = "100.5,3e-11,4e-12\n2000.25,2e-11,3e-12\n30000,5e-12,1e-12\n"
PLAIN_CSV = "time,flux,flux_err\n" + ROWS
EQUIVALENT_TEXTS = {
    "byte-order mark": "\ufeff" + PLAIN_CSV,
    "CRLF": PLAIN_CSV.replace("\n", "\r\n"),
    "upper case": PLAIN_CSV.upper(),
    "semicolons": PLAIN_CSV.replace(",", ";"),
    "decimal commas": PLAIN_CSV.replace(",", ";").replace(".", ","),
    "tabs": PLAIN_CSV.replace(",", "\t"),
    "spaces": PLAIN_CSV.replace(",", "   "),
    "title": "GRB 060729, 3 rows, 2006\n\n" + PLAIN_CSV,
    "commented header": "# made today\n# " + PLAIN_CSV.replace(",", " "),
    "empty rows": PLAIN_CSV.replace("\n", "\n,,\n\n"),
    "units row": "time,flux,flux_err\ns,erg/cm^2/s,erg/cm^2/s\n" + ROWS,
    "units in brackets": "Time (s) Flux [erg cm^-2 s^-1] Error\n" + ROWS.replace(",", " "),
    "scaled unit": "t,Flux (1e-12 erg/cm2/s),flux_err\n100.5,30,4\n2000.25,20,3\n30000,5,1\n",
    "other order": "flux_err,time,flux\n1e-12,30000,5e-12\n4e-12,100.5,3e-11\n3e-12,2000.25,2e-11\n",
    "kiloseconds": "time_ks,flux,flux_err\n0.1005,3e-11,4e-12\n2.00025,2e-11,3e-12\n30,5e-12,1e-12\n",
    "bounds": (
        "t,f,f_lo,f_hi\n"
        "100.5,3e-11,2.6e-11,3.4e-11\n2000.25,2e-11,1.7e-11,2.3e-11\n3e4,5e-12,4e-12,6e-12\n"
    ),
    "no header": (
        "100.5,1,-1,3e-11,4e-12,-4e-12\n2000.25,1,-1,2e-11,3e-12,-3e-12\n3e4,1,-1,5e-12,1e-12,-1e-12\n"
    ),
    "spaced headers": "Time [s], Flux [cgs], Flux error\n" + ROWS.replace(",", ", "),
    "concatenated files": PLAIN_CSV + PLAIN_CSV,
}


@pytest.mark.parametrize("text", EQUIVALENT_TEXTS.values(), ids=EQUIVALENT_TEXTS)
def test_layout_gives_same_curve_as_plain_csv(text):
    curve = gp.read_lightcurve(text.encode())
    np.testing.assert_allclose(curve.time, [100.5, 2000.25, 30000], rtol=1e-6)
    np.testing.assert_allclose(curve.flux, [3e-11, 2e-11, 5e-12])
    np.testing.assert_allclose(curve.flux_err, [4e-12, 3e-12, 1e-12])
    assert curve.unit == u.erg / u.cm**2 / u.s


def test_row_starting_with_spreadsheet_error_is_not_a_comment():
    curve = gp.read_lightcurve(PLAIN_CSV.replace("100.5", "#DIV/0!").encode())
    assert len(curve) == 2
    assert curve.notes == ("1 row left out: no finite time or flux",)


def test_burst_name_with_space_is_one_cell():
    table = read_burst_tables([b"GRB z\nGRB 060729 0.54\nGRB 070110 2.35"])
    assert table.redshift.tolist() == [0.54, 2.35]


def test_units_row_with_too_few_entries_is_rejected():
    with pytest.raises(gp.InputError, match="3 entries for 4"):
        gp.read_lightcurve(b"Time Flux Error Site\n(d) (mJy) (mJy)\n1 2 0.1 VLA")
