import pickle
import subprocess
import sys

import numpy as np
import pytest
from astropy import units as u
from astropy.time import Time

import grbplateau as gp
from grbplateau.io import ReadOptions

INVALID_VALUES = {
    "columns": ["time", "time=", 3, ["time"]],
    "time_unit": ["blinks", "mJy", u.m, 86400, 2 * u.d],
    "flux_unit": ["blinks", 1e-12, ["mJy"]],
    "trigger": [np.nan, "inf", True, [1.0], 3 * u.m, [1, 2] * u.s, Time(["2020-01-02"] * 2)],
    "counts_to_flux": [0, -4e-11, np.inf, np.nan, "4e-11", True],
    "band": [["R"], True],
    "flux_kind": ["absorbed", 1, ["observed"]],
}
VALID_VALUES = {
    "columns": ["", "time=T,flux=4", {"time": "T", "flux": 4}],
    "time_unit": ["DAYS", u.ks, u.dex(u.s)],
    "flux_unit": ["1e-12 cgs", "unknown", u.mJy, u.ABmag],
    "trigger": [0, np.float32(5), "61000.1", "2006-07-29T19:12:29"],
    "counts_to_flux": [4e-11],
    "band": ["R", 8.5],
    "flux_kind": ["observed", "unabsorbed", "unknown"],
}


def list_cases(values_by_option):
    return [(option, value) for option, values in values_by_option.items() for value in values]


@pytest.mark.parametrize(("option", "value"), list_cases(INVALID_VALUES))
def test_invalid_value_is_rejected_with_option_name(option, value):
    with pytest.raises(gp.InputError, match=f"^`{option}` must be .*, got "):
        ReadOptions(**{option: value})


@pytest.mark.parametrize(("option", "value"), list_cases(VALID_VALUES))
def test_valid_value_is_kept_and_survives_pickling(option, value):
    options = pickle.loads(pickle.dumps(ReadOptions(**{option: value})))
    assert getattr(options, option) == value


def test_default_options_import_neither_astropy_nor_numpy():
    script = (
        "import sys; from grbplateau.io.readers.options import ReadOptions; ReadOptions(); "
        "print(sorted({'astropy', 'numpy'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
