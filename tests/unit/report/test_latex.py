import pytest

from grbplateau.core.quantities import (
    CLOSURE_QUANTITIES,
    FLARE_QUANTITIES,
    QUANTITIES,
    SEGMENT_QUANTITIES,
)
from grbplateau.report.latex import to_plain_text, typeset


def test_typeset_converts_math_and_escapes_text():
    markup = typeset(r"<b> $\sigma_\mathrm{int}$ s$^{-1}$")
    assert markup == "&lt;b&gt; σ<sub>int</sub> s<sup>−1</sup>"


def test_typeset_keeps_entities_whole_inside_math():
    assert "&lt;" in typeset("$a < b$")


def test_typeset_converts_every_registered_symbol():
    registries = (QUANTITIES, SEGMENT_QUANTITIES, FLARE_QUANTITIES, CLOSURE_QUANTITIES)
    for registry in registries:
        for quantity in registry.values():
            assert not set(typeset(f"${quantity.symbol}$")) & set("\\{}_^"), quantity.name


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"$\log T_a$", "log Ta"),
        (r"flat $\Lambda$CDM", "flat ΛCDM"),
        ("erg cm$^{-2}$ s$^{-1}$", "erg cm⁻² s⁻¹"),
        ("<b> & 'c'", "<b> & 'c'"),
    ],
)
def test_to_plain_text_gives_unicode(text, expected):
    assert to_plain_text(text) == expected
