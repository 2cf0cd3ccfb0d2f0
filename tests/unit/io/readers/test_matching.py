import pytest

import grbplateau as gp

PLATEAU_CSV = b"name,log_ta,log_fa\n060729,5,-11\n070110,4,-10\n"
AMBIGUOUS_BURST_CSV = b"GRB,zbest,Gamma_X,Photon Index,Ref\n060729,0.54,2.1,1.6,x\n"


def test_two_photon_index_columns_are_rejected():
    with pytest.raises(gp.InputError, match="`burst_columns` photon_index=NAME"):
        gp.read_catalog(
            PLATEAU_CSV, bursts=AMBIGUOUS_BURST_CSV, burst_columns={"redshift": "zbest"}
        )


def test_columns_are_chosen_by_header_or_position():
    columns = {"redshift": "zbest", "photon_index": "Gamma_X", "prompt_photon_index": "4"}
    catalog = gp.read_catalog(PLATEAU_CSV, bursts=AMBIGUOUS_BURST_CSV, burst_columns=columns)
    assert catalog.photon_index[0] == 2.1
    assert catalog.prompt_photon_index[0] == 1.6
    assert "in 'catalog', columns not used: Ref" in catalog.notes
    assert catalog.notes[-1].endswith(": 070110")


@pytest.mark.parametrize(
    ("headers", "columns"),
    [
        ("Gamma,Gamma_err,Gamma_X,Gamma_X_err", {"photon_index": "Gamma_X"}),
        ("Gamma,Gamma_err,Gamma_X,Gamma_X_err", {"prompt_photon_index": "Gamma"}),
        ("Gamma,Gamma_err,slope,e_slope", {"photon_index": "slope"}),
        ("Gamma,Gamma_lo,Gamma_X,Gamma_X_err", {"prompt_photon_index": "Gamma"}),
    ],
)
def test_catalog_errors_follow_chosen_column(headers, columns):
    content = f"GRB,z,{headers}\n060729,1,1.5,0.5,2,0.05\n".encode()
    catalog = gp.read_catalog(content, columns=columns)
    assert catalog.photon_index[0] == 2
    assert catalog.photon_index_err[0] == 0.05


def test_errors_of_rejected_column_are_not_used():
    catalog = gp.read_catalog(b"GRB,z,photon_index,Gamma,Gamma_err\n060729,1,2,1.5,0.5\n")
    assert catalog.photon_index[0] == 2
    assert catalog.photon_index_err[0] == 0


def test_curve_errors_follow_chosen_column():
    rows = "".join(f"{time},1e-11,1e-12,3e-11,4e-12\n" for time in range(1, 7))
    content = f"time,flux,flux_err,corrected,corrected_err\n{rows}".encode()
    curve = gp.read_lightcurve(content, columns={"flux": "corrected"})
    assert curve.flux_err / curve.flux == pytest.approx([4 / 30] * 6)


def test_burst_columns_require_burst_table():
    with pytest.raises(gp.InputError, match="`burst_columns` needs `bursts`"):
        gp.read_catalog(PLATEAU_CSV, burst_columns={"redshift": "zbest"})


def test_columns_are_rejected_for_data_set(mirror):
    with pytest.raises(gp.InputError, match="your own tables"):
        gp.read_catalog("narendra", columns={"redshift": "zbest"})
