import re

import pytest

from grbplateau.core.quantities import QUANTITIES, get_symbol
from grbplateau.report.html import text


def parse_value(description, name):
    return float(re.search(re.escape(f"${get_symbol(name)} = ") + r"(\S+)", description)[1])


def test_describe_each_burst_gives_ta_and_la_for_a_decay(burst_table):
    description = text.describe_each_burst(burst_table)[0]
    for name in ("log_ta", "log_la"):
        assert parse_value(description, name) == pytest.approx(burst_table[name][0], abs=0.005)


def test_describe_each_burst_gives_only_the_break_for_a_drop(burst_table):
    description = text.describe_each_burst(burst_table)[1]
    for name in ("log_tb", "log_fb", "log_tb_rest", "log_lb"):
        assert parse_value(description, name) == pytest.approx(burst_table[name][1], abs=0.005)
    for name in ("log_ta", "log_fa", "log_la"):
        assert get_symbol(name) not in description


def test_describe_each_burst_does_not_round_a_small_error_to_zero(burst_table):
    burst_table["log_tb_err"] = 0.004
    assert r"\pm 0.004$" in text.describe_each_burst(burst_table)[1]


def test_describe_each_burst_states_that_a_drop_is_a_poor_fit(burst_table):
    burst_table.replace_column("status", ["ok", "poor_fit"])
    assert "poor fit" in text.describe_each_burst(burst_table)[1]


def test_describe_method_defines_ta_from_the_registry(burst_table):
    (paragraph,) = text.describe_method(burst_table, ["curves"])
    assert f"$T_a$ is the {QUANTITIES['log_ta'].description}" in paragraph


def test_describe_method_explains_drops_only_if_there_is_one(burst_table):
    assert "ends in a drop" in text.describe_method(burst_table, [])[0]
    assert "drop" not in text.describe_method(burst_table[:1], [])[0]


def test_format_equation_puts_the_sign_outside_the_parentheses(relation_fit):
    slope = relation_fit.estimates["a"]
    expected = rf"- ({-slope.value:.2f} \pm {slope.err:.2f}) \log T"
    assert expected in text.format_equation(relation_fit)
