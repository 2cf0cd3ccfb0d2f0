import numpy as np
import pytest
from astropy.table import Table

from grbplateau.core.fit_status import FitStatus
from grbplateau.io.writers.machine_readable import encode_machine_readable_table


def test_astropy_reads_values_units_and_blanks():
    columns = {
        "status": np.array([FitStatus.OK, FitStatus.NO_PLATEAU], object),
        "n_points": [120, 7],
        "t90": [113.25, np.nan],
        "fluence": [2.5e-6, 3e-8],
    }
    content = encode_machine_readable_table(Table(columns, units={"t90": "s"}), "Title")
    table = Table.read(content.decode().splitlines(), format="ascii.mrt")
    assert table["status"].tolist() == ["ok", "no_plateau"]
    assert table["n_points"].tolist() == [120, 7]
    assert table["t90"].tolist() == [113.25, None]
    assert table["t90"].unit == "s"
    assert table["fluence"].tolist() == pytest.approx([2.5e-6, 3e-8], abs=0)
