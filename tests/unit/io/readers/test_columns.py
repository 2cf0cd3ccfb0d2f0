"""Units, errors and remarks are applied wherever a table states them."""

import numpy as np
import pytest

import grbplateau as gp
from grbplateau.distances import read_probe
from grbplateau.io import read_burst_tables

LATEX_WITH_UNITS_ROW = r"""\begin{tabular}{ccc}
Time & Flux & Error \\
(ks) & & \\
2 & 3e-11 & 6e-12 \\
\end{tabular}"""


@pytest.mark.parametrize(
    "text",
    [
        "Time Flux Error\n(ks) (erg cm-2 s-1) (erg cm-2 s-1)\n2 3e-11 6e-12",
        "Time,Flux,Error,Telescope\n(ks),(erg/cm2/s)\n2,3e-11,6e-12,XRT",
        "# time in ks since the trigger\ntime,flux,flux_err\n2,3e-11,6e-12",
        "Time (ks since T0=5.1),Flux (x10^-12 erg/cm2/s),rel_err\n2,30,0.2",
        "time,flux,flux_err90\n2000,3e-11,9.869e-12",
        "time,flux\n2000,(3.0±0.6)e-11",
        "time,flux\n2000,3.0 +/- 0.6 x 10^-11",
        LATEX_WITH_UNITS_ROW,
    ],
)
def test_unit_and_error_notation_is_applied(text):
    curve = gp.read_lightcurve(text.encode())
    np.testing.assert_allclose(curve.time, [2000], rtol=1e-3)
    np.testing.assert_allclose(curve.flux, [3e-11], rtol=1e-3)
    np.testing.assert_allclose(curve.flux_err, [6e-12], rtol=1e-3)


def test_remark_that_qualifies_number_makes_it_missing():
    table = read_burst_tables(
        [b"GRB,z,T90\n060729,4.0 (UL),120 (ms)\n070110,2.3 (VLT),3 hr\n070306,1.5,9"]
    )
    np.testing.assert_array_equal(table.redshift, [np.nan, 2.3, 1.5])
    np.testing.assert_array_equal(table.t90, [np.nan, np.nan, 9])


def test_systematic_error_is_added_in_quadrature():
    probe = read_probe(b"z,H (km/s/Mpc),err,syst\n0.1,70,3,4\n0.5,90,6,8")
    assert np.diag(probe.covariance).tolist() == [25, 100]
