import pytest

import grbplateau as gp
from grbplateau.pipeline import FitOptions
from grbplateau.pipeline.writers.plateau_files import build_printed_plateau_table


@pytest.fixture
def printed_table(make_curve):
    names = ["GRB060729_wt", "GRB060729_pc", "050315", "970228"]
    curves = [make_curve(name) for name in names]
    result = gp.run_pipeline(curves, fitting=FitOptions(method="least-squares"))
    burst_table = gp.read_catalog(b"GRB,z\nGRB 060729,0.54\nGRB 050315,1.95\n")
    return build_printed_plateau_table(result.plateaus, burst_table)


def test_rows_are_sorted_by_date_and_keep_their_names(printed_table):
    assert printed_table["name"].tolist() == ["970228", "050315", "GRB060729_wt", "GRB060729_pc"]


def test_redshifts_are_matched_in_any_spelling(printed_table):
    assert printed_table["redshift"].tolist()[1:] == [1.95, 0.54, 0.54]
