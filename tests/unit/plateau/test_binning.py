import numpy as np

from grbplateau.plateau.binning import assign_bins


def test_separated_points_are_in_separate_bins():
    assert assign_bins(np.array([2.0, 2.01, 3.0, 6.0]), 80, 0.03).tolist() == [0, 0, 1, 2]


def test_bin_count_does_not_exceed_maximum():
    assert 40 < assign_bins(np.linspace(2, 6, 5000), 50, 0.03).max() < 50


def test_simultaneous_points_share_one_bin():
    assert assign_bins(np.full(3, 2.0), 80, 0.03).tolist() == [0, 0, 0]
