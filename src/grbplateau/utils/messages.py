"""Formatting shared by notes, error messages and reports."""


def format_count(count: int, noun: str) -> str:
    """Format a count with its noun, as in ``1 row`` or ``3 rows``.

    Parameters
    ----------
    count
        The number of items.
    noun
        The singular of a noun whose plural ends in ``s``.

    Returns
    -------
    str
        The count, followed by the singular or the plural.
    """
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
