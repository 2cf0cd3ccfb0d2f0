"""Text and HTML representations of results, for terminals and notebooks."""

from abc import ABC, abstractmethod
from html import escape

from astropy.table import Table


class TabularResult(ABC):
    """A result that has a table and a one-line summary."""

    @abstractmethod
    def to_table(self) -> Table:
        """Convert the result to a table.

        Returns
        -------
        astropy.table.Table
            All values, with units.
        """

    @abstractmethod
    def _format_summary(self) -> str:
        """Summarize the result in one line."""

    def _to_display_table(self) -> Table:
        """Build the table that a notebook shows. Override it to withhold values."""
        return self.to_table()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._format_summary()}>"

    def _repr_html_(self) -> str:
        table = self._to_display_table()
        for column in table.itercols():
            if column.dtype.kind == "f":
                column.format = ".5g"
        rows = table.pformat(html=True, max_lines=16, max_width=-1)
        return "\n".join([f"<p>{escape(self._format_summary())}</p>", *rows])
