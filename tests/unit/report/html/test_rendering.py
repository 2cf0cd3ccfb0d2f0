import pytest

from grbplateau.report.html.rendering import Report, render_report


def render_page(table, command_arguments=(), settings=None):
    page = render_report(
        Report(),
        table,
        [""] * len(table),
        references={},
        provenance={"seed": 0, "settings": settings or {}},
        command_arguments=command_arguments,
    )
    return page.decode()


@pytest.mark.parametrize("option", [["--windows", "old.csv"], ["--choices=old.csv"]])
def test_rerun_command_replaces_the_previous_choices(burst_table, option):
    page = render_page(burst_table, ["run", "curves", *option, "-o", "out"])
    assert "<code>grbplateau run curves -o out --choices choices.csv</code>" in page


def test_settings_are_written_in_words(burst_table):
    page = render_page(burst_table, settings={"no_plots": True, "classes": ["good", "flares"]})
    assert "<dt>no plots</dt><dd>yes</dd>" in page
    assert "<dd>good, flares</dd>" in page


def test_page_does_not_embed_the_luminosity_of_a_drop(burst_table):
    burst_table["log_la"] = [41.1111, 42.2222]
    page = render_page(burst_table)
    assert "41.1111" in page
    assert "42.2222" not in page


def test_mapping_setting_is_written_with_its_values(burst_table):
    page = render_page(burst_table, settings={"columns": {"time": "T", "flux": 4}})
    assert "<dd>time=T, flux=4</dd>" in page
