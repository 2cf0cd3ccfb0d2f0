import numpy as np
from astropy.table import MaskedColumn, Table

from grbplateau.cli.printing import print_table


def test_print_table_writes_limit_signs_and_dashes_for_missing_numbers(capsys):
    angles = MaskedColumn([1.5, np.nan, 2.0], mask=[False, False, True])
    print_table(Table({"angle": angles, "angle_limit": ["lower", "", ""]}), ["angle"])
    assert capsys.readouterr().out.split()[2:] == [">1.500", "--", "--"]
