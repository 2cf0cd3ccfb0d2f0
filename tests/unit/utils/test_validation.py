from functools import partial

import numpy as np
import pytest
from astropy import units as u

from grbplateau import InputError
from grbplateau.utils import validation
from grbplateau.utils.random import resolve_seed
from grbplateau.utils.units import to_float


@pytest.mark.parametrize(
    ("check", "value"),
    [
        (partial(validation.to_integer, minimum=1), 0),
        (partial(validation.to_integer, minimum=1), 2.0),
        (partial(validation.to_integer, minimum=1), True),
        (partial(validation.check_choice, choices=["a"]), ["a"]),
        (partial(validation.check_type, expected_type=dict), []),
        (partial(to_float, unit=u.s), 3 * u.m),
        (partial(to_float, unit=u.s), "3"),
        (partial(to_float, unit=u.s), [1, 2]),
        (validation.check_boolean, "no"),
        (validation.check_boolean, np.array([True, False])),
        (validation.to_number, np.nan),
        (validation.to_positive_number, 0),
        (validation.to_positive_number, np.inf),
        (partial(validation.to_list, item_type=int), [1, "2"]),
        (validation.to_path, 3),
        (validation.to_strings, ["a", 1]),
        (validation.to_column_mapping, "time"),
    ],
)
def test_invalid_argument_raises_error_that_names_parameter(check, value):
    with pytest.raises(InputError, match=r"^my_parameter must be"):
        check(value, parameter="my_parameter")


@pytest.mark.parametrize("value", ["a, b", ["a", "b"], np.array(["a", "b"]), iter("ab")])
def test_to_strings_accepts_text_and_iterables(value):
    assert validation.to_strings(value, "names") == ("a", "b")


@pytest.mark.parametrize("value", ["time=T, flux=4", {"time": "T", "flux": 4}])
def test_to_column_mapping_accepts_text_and_mapping(value):
    assert validation.to_column_mapping(value, "columns") == {"time": "T", "flux": "4"}


def test_to_float_converts_quantity():
    assert to_float(2 * u.min, u.s, "start") == 120


def test_equal_generators_give_equal_seeds():
    assert resolve_seed(np.random.default_rng(5)) == resolve_seed(np.random.default_rng(5))


def test_none_gives_different_seeds():
    assert len({resolve_seed(None) for _ in range(5)}) > 1


@pytest.mark.parametrize("seed", [1.5, "1", True])
def test_resolve_seed_rejects_other_types(seed):
    with pytest.raises(InputError, match="`seed` must be an integer"):
        resolve_seed(seed)
