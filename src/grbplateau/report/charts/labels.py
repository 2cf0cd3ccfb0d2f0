"""Text for axes, ticks and legends. Symbols, units and descriptions come from the registry."""

from grbplateau.core.quantities import Quantity, format_latex_unit, get_symbol
from grbplateau.report.latex import to_plain_text, to_superscript


def format_axis_label(quantity: Quantity) -> str:
    """Label an axis with a quantity's description, symbol and unit.

    Parameters
    ----------
    quantity
        An entry of the registry.

    Returns
    -------
    str
        Text with inline LaTeX, such as ``polar field of a magnetar, $B_p$ (G)``.
    """
    unit_suffix = format_unit_suffix(quantity.unit)
    return f"{quantity.description}, ${quantity.symbol}${unit_suffix}"


def format_unit_suffix(unit: str) -> str:
    """Format a unit to follow a label.

    Parameters
    ----------
    unit
        Such as ``erg/s``; empty for a dimensionless quantity.

    Returns
    -------
    str
        A space and the unit in parentheses, with inline LaTeX; empty if `unit` is.
    """
    return f" ({format_latex_unit(unit)})" if unit else ""


def format_plain_symbol(name: str) -> str:
    """Format a quantity's symbol for a renderer that cannot typeset LaTeX.

    Parameters
    ----------
    name
        The quantity's name.

    Returns
    -------
    str
        Unicode text, such as ``log Ta`` or ``α``.
    """
    return to_plain_text(f"${get_symbol(name)}$")


def format_power_of_ten(value: float) -> str:
    """Format a tick of a logarithmic axis as plain text, which is much faster to draw than LaTeX.

    Parameters
    ----------
    value
        A positive number, which is rounded to one significant digit.

    Returns
    -------
    str
        Such as ``10³`` or ``3×10⁻¹²``.
    """
    mantissa, exponent = f"{value:.0e}".split("e")
    power = "10" + to_superscript(str(int(exponent)))
    return power if mantissa == "1" else f"{mantissa}×{power}"


def strip_math_delimiters(text: str) -> str:
    """Remove dollar signs from user-supplied text, so that a label does not parse it as LaTeX.

    Parameters
    ----------
    text
        Such as a burst's name.

    Returns
    -------
    str
        The text without dollar signs.
    """
    return text.replace("$", "")
