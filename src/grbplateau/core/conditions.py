"""The syntax of conditions such as ``alpha<2``. The command line imports it, so it stays light."""

import operator
import re

from grbplateau.errors import InputError

COMPARISON_OPERATORS = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "==": operator.eq,
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}
_CONDITION = re.compile(rf"\s*([^<>=!]+?)\s*({'|'.join(COMPARISON_OPERATORS)})\s*([^<>=]*?)\s*")


def parse_condition(condition: str) -> tuple[str, str, str]:
    """Split a comparison of one column with a constant.

    Parameters
    ----------
    condition
        Such as ``alpha<2`` or ``ending=decay``.

    Returns
    -------
    column_name, operator_symbol, operand : str
        The symbol is a key of `COMPARISON_OPERATORS`.
    """
    match = _CONDITION.fullmatch(condition)
    if not match:
        raise InputError(
            f"the condition {condition!r} is not of the form redshift<2 or ending=decay"
        )
    return match[1], match[2], match[3]
