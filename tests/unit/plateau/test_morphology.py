"""The morphology classes and the Platinum cuts."""

import pytest

from grbplateau.core.fit_status import Ending
from grbplateau.plateau import Morphology, find_platinum_failures
from grbplateau.plateau.classes import MORPHOLOGY_CLASSES, get_morphology_class

PASSING_MORPHOLOGY = Morphology("break", Ending.DECAY, 2, 600, 40, early_points=5)


def test_each_combination_of_features_has_its_class():
    classes = tuple(
        get_morphology_class(flares=flares, late_break=late_break)
        for late_break in (False, True)
        for flares in (False, True)
    )
    assert classes == MORPHOLOGY_CLASSES


def test_plateau_just_inside_platinum_limits_passes():
    assert find_platinum_failures(PASSING_MORPHOLOGY, t90=30) == []


def test_plateau_at_platinum_limits_fails_every_cut():
    assert len(find_platinum_failures(Morphology("flares", Ending.DROP, 2, 500, 41), t90=2)) == 6


@pytest.mark.parametrize("morphology_class", ["flares", "flares+break"])
def test_flares_fail_platinum_cuts(morphology_class):
    morphology = PASSING_MORPHOLOGY._replace(morphology=morphology_class)
    assert find_platinum_failures(morphology) == ["flares"]
