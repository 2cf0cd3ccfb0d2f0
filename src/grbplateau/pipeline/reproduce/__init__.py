"""The tables and figures of the two papers."""

from importlib.resources import files

from astropy.table import Table


def load_published_table(name: str) -> Table:
    """Load a table of published values that is stored in the package.

    Parameters
    ----------
    name
        ``kaushal_table3`` or ``aurpa_table6``.

    Returns
    -------
    astropy.table.Table
        The values as the paper prints them.
    """
    lines = (files(__package__) / f"{name}.ecsv").read_text("utf-8").splitlines()
    return Table.read(lines, format="ascii.ecsv")
