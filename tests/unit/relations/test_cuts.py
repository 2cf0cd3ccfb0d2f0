import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from astropy.table import Column

import grbplateau as gp
from grbplateau.relations import Cuts


@pytest.mark.parametrize("container", [list, tuple, np.array, Column, iter])
@pytest.mark.parametrize("field", ["exclude", "only", "classes", "where"])
def test_cuts_convert_an_iterable_to_a_tuple(field, container):
    assert getattr(Cuts(**{field: container(["a=1", "b=2"])}), field) == ("a=1", "b=2")


def test_cuts_accept_paths_in_a_list():
    assert Cuts(only=[Path("names.txt"), "GRB060729"]).only == ("names.txt", "GRB060729")


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("z_min", "0.5", "`z_min` must be a number, got '0.5'"),
        ("z_max", np.nan, "`z_max` must be a number"),
        ("exclude", 60729, "`exclude` must be a string or a list of strings"),
        ("classes", [1], "`classes` must be a string or a list of strings"),
        ("where", True, "`where` must be a string or a list of strings"),
        ("only", 3, "`only` must be burst names"),
        ("only", [None], "`only` must be burst names"),
        ("short", "no", "short must be True or False"),
        ("absorbed", "no", "`absorbed` must be True or False"),
    ],
)
def test_cuts_reject_an_invalid_argument(field, value, message):
    with pytest.raises(gp.InputError, match=message):
        Cuts(**{field: value})


def test_importing_cuts_does_not_import_astropy():
    code = "import sys; from grbplateau.relations import Cuts; print('astropy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_cuts_reject_malformed_condition():
    with pytest.raises(gp.InputError, match="'alpha' is not of the form"):
        Cuts(where="alpha")
