from grbplateau.reconstruction.population.corpus import get_split


def test_split_is_independent_of_spelling():
    assert get_split("GRB 060729") == get_split("GRB060729A")


def test_test_split_starts_in_2018():
    assert get_split("GRB 060729") in ("train", "validation")
    assert get_split("GRB180115A") == "test"
