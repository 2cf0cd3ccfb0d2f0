import numpy as np
import pytest

from grbplateau.distances import read_probe
from grbplateau.utils.digests import compute_content_digest


def test_digests_equal_those_in_released_files():
    value = {"b": [1, 2.5, None], "a": np.arange(3.0)}
    assert compute_content_digest(value).startswith("65dd75bf3ca4c5c7")
    assert compute_content_digest(read_probe("ohd", published=True)).startswith("e58aa808a71b0e94")


def test_digest_ignores_order_of_keys():
    assert compute_content_digest({"a": 1, "b": 2}) == compute_content_digest({"b": 2, "a": 1})


def test_digest_rejects_unsupported_type():
    with pytest.raises(TypeError, match="digest of a set"):
        compute_content_digest({1})
