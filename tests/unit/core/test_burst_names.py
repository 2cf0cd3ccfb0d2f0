import pytest

from grbplateau.core.burst_names import (
    deduplicate_names,
    get_burst_key,
    get_burst_year,
    normalize_burst_name,
    sort_indices_by_date,
    to_file_stem,
)


@pytest.mark.parametrize(
    "name", ["GRB060729", "GRB060729A", "grb 060729", "060729", "60729", "GRB060729_trimmed"]
)
def test_spellings_share_one_key(name):
    assert get_burst_key(name) == "060729A"


@pytest.mark.parametrize("name", ["GRB060729B", "060729 B"])
def test_letter_distinguishes_bursts(name):
    assert get_burst_key(name) == "060729B"


@pytest.mark.parametrize("name", ["../../x", "/etc/x", "..", "a\\b", "", "x.band", "é" * 300])
def test_file_stem_is_one_path_component(name, tmp_path):
    path = tmp_path / f"{to_file_stem(name)}.ecsv"
    path.touch()
    assert path.resolve().parent == tmp_path.resolve()
    assert not path.name.endswith(".band.ecsv")


def test_names_that_share_a_file_are_numbered():
    names = ["flux", "FLUX", "flux_2", "a/b", "a?b"]
    assert deduplicate_names(names) == ["flux", "FLUX_2", "flux_2_2", "a/b", "a_b_2"]


def test_bursts_of_the_1990s_sort_first():
    assert sort_indices_by_date(["GRB060729", "970228", "050315"]).tolist() == [1, 2, 0]


@pytest.mark.parametrize(
    ("name", "expected"), [("GRB970228", 1997), ("60729", 2006), ("130427A", 2013), ("mine", None)]
)
def test_get_burst_year_distinguishes_centuries(name, expected):
    assert get_burst_year(name) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("970228A", "GRB970228"),
        ("091231A", "GRB091231"),
        ("080319b", "GRB080319B"),
        ("100101", "GRB100101A"),
    ],
)
def test_normalize_burst_name_writes_letter_a_from_2010(name, expected):
    assert normalize_burst_name(name) == expected
