"""Replacement of the column names in a message by symbols or words, for the report's readers."""

import re

from grbplateau.core.quantities import QUANTITIES

_COLUMN_NAME = re.compile(r"(?<![\w/.$\\-])(?:[a-z\d]+(?:_[a-z\d]+)+|c0|t90)(?![\w/]|\.\w)")
"""A snake-case word, ``c0`` or ``t90``, unless it is part of a path, a flag or LaTeX."""
_NAMES_WRITTEN_AS_WORDS = frozenset(
    {"absorption_factor", "bolometric_fluence", "peak_flux", "photon_index", "prompt_photon_index"}
)
"""Inputs whose names are the standard terms, and are clearer in a sentence than their symbols."""


def replace_column_names(text: str) -> str:
    """Replace each column name in a message by its symbol, or else by separate words.

    Parameters
    ----------
    text
        A message, such as ``sigma_int is large; no peak_flux``.

    Returns
    -------
    str
        Text with inline LaTeX, in which ``sigma_int`` is a symbol and ``peak_flux`` is two words.
    """
    return _COLUMN_NAME.sub(lambda match: _format_column_name(match[0]), text)


def _format_column_name(name: str) -> str:
    if name in QUANTITIES and name not in _NAMES_WRITTEN_AS_WORDS:
        return f"${QUANTITIES[name].symbol}$"
    return name.replace("_", " ")
