import numpy as np
import pytest

from grbplateau.reconstruction import grids


def test_gap_grid_distributes_points_by_width():
    grid = grids.make_gap_grid(np.array([1, 1.01, 2.01, 2.02, 5.02]))
    counts, _ = np.histogram(grid, [1, 1.0101, 2.0099, 2.0201, 5.0199])
    assert counts.tolist() == [0, 5, 0, 15]


def test_gap_grid_is_empty_without_gaps():
    assert len(grids.make_gap_grid(np.linspace(2, 3, 50))) == 0


@pytest.mark.parametrize(
    ("observed_count", "expected"), [(10, 20), (100, 40), (101, 30), (251, 25), (501, 25)]
)
def test_added_count_follows_published_fractions(observed_count, expected):
    assert grids.compute_added_count(observed_count) == expected
