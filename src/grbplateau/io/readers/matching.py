"""Matching of a table's headers to fields, such as ``time`` or ``flux_err_lo``."""

import re
from collections.abc import Callable, Container, Mapping
from functools import cache
from typing import NamedTuple

from grbplateau.core.burst_names import format_name_list
from grbplateau.errors import InputError
from grbplateau.io.readers.aliases import Aliases, build_quantity_aliases
from grbplateau.io.readers.formats import load_table
from grbplateau.io.readers.headers import Metadata, parse_header
from grbplateau.io.source_types import TableSource

_LOW_PRIORITY_FIELD = re.compile("_err|(?<!upper)_limit$")
"""Fields with generated spellings, which lose to any other field with the same spelling."""
_AUXILIARY_FIELD = re.compile("err|_lo$|_hi$|_limit$")
"""Fields that hold the errors, interval bounds or limit flags of another field."""
_MAX_LISTED_HEADER_COUNT = 15


class _Alias(NamedTuple):
    """The field that a spelling denotes. Among the spellings of a field, the lowest rank wins."""

    field: str
    rank: int


type _AliasIndex = dict[str, _Alias]


class MatchedTable:
    """A table whose columns are matched to fields.

    Parameters
    ----------
    source
        Anything that `formats.load_table` accepts.
    get_aliases
        Returns the spellings of each field. Its result is indexed once and cached.
    explicit_columns
        The user's choice of column for some fields: a header, or a position counted from 1. Either
        may be followed by a unit in square brackets.
    option_name
        The option that supplies `explicit_columns`, as error messages should write it.

    Attributes
    ----------
    table : astropy.table.Table
        The raw columns.
    meta : dict
        Its metadata, which `headers.Metadata` describes.
    headers : dict
        The header of each field that the table has. Readers add the fields that they infer.
    explicit_fields : set
        The fields in `explicit_columns`.
    """

    def __init__(
        self,
        source: TableSource,
        get_aliases: Callable[[], Aliases],
        explicit_columns: Mapping[str, str] | None = None,
        option_name: str = "`columns`",
    ) -> None:
        explicit_columns = explicit_columns or {}
        aliases = get_aliases()
        alias_index = _get_alias_index(get_aliases)
        explicit_keys = {parse_header(str(header)).key for header in explicit_columns.values()}

        def is_known_header(header: str) -> bool:
            key = parse_header(header).key
            return key in alias_index or (key in explicit_keys and not key.isdigit())

        self.table = load_table(source, is_known_header)
        self.meta: Metadata = self.table.meta
        self.explicit_fields = set(explicit_columns)
        self.option_name = option_name
        self.headers: dict[str, str] = {}
        self._explicit_units: dict[str, str] = {}
        self._alternative_headers: dict[str, str] = {}  # The second-best match of a field.
        self._tied_fields: set[str] = set()  # Those whose second-best match is as good as the best.

        for field, column_reference in explicit_columns.items():
            if field not in aliases:
                raise InputError(f"{option_name} has the unknown field {field!r}")
            self.headers[field] = self._resolve_column_reference(str(column_reference))
            if column_reference not in self.table.colnames:
                self._explicit_units[field] = parse_header(str(column_reference)).unit

        # Quantities are matched first, because their headers determine those of their errors.
        quantity_fields = {field for field in aliases if f"{field}_err" in aliases}
        self._match_headers(alias_index, quantity_fields)
        for field in self.headers:
            had_choice = field in self.explicit_fields or field in self._alternative_headers
            if field in quantity_fields and had_choice:
                alias_index = self._rebind_error_aliases(field, alias_index)
        self._match_headers(alias_index, aliases)

    def __contains__(self, field: str) -> bool:
        return field in self.headers

    def __len__(self) -> int:
        return len(self.table)

    def format_headers(self) -> str:
        """List the table's headers for an error message.

        Returns
        -------
        str
            The headers separated by commas, abbreviated if there are many.
        """
        return format_name_list(self.table.colnames, _MAX_LISTED_HEADER_COUNT)

    def find_first_field(self, *fields: str) -> str | None:
        """Find the first of several fields that the table has.

        Parameters
        ----------
        *fields
            Field names in order of preference.

        Returns
        -------
        str or None
            The field; None if the table has none of them.
        """
        return next((field for field in fields if field in self), None)

    def find_explicit_field(self, *fields: str) -> str | None:
        """Find the first of several fields whose column the user chose.

        Parameters
        ----------
        *fields
            Field names in order of preference.

        Returns
        -------
        str or None
            The field; None if the user chose none of them.
        """
        return next((field for field in fields if field in self.explicit_fields), None)

    def get_unused_headers(self) -> list[str]:
        """List the columns that are matched to no field.

        Returns
        -------
        list of str
            Their headers, in the order of the table.
        """
        return [header for header in self.table.colnames if header not in self.headers.values()]

    def check_unambiguous(self, field: str) -> None:
        """Raise `InputError` if a second column matches a field, even with a lower priority.

        Parameters
        ----------
        field
            The field's name.
        """
        if field in self._alternative_headers:
            raise InputError(
                f"both {self.headers[field]!r} and {self._alternative_headers[field]!r} could be "
                f"{field}; choose with {self.option_name} {field}=NAME"
            )

    def _resolve_column_reference(self, reference: str) -> str:
        """Find the header that a user means by a header in any spelling, or by a position."""
        headers: list[str] = self.table.colnames
        if reference in headers:
            return reference
        key = parse_header(reference).key
        if re.fullmatch("[0-9]{1,4}", key) and 0 < int(key) <= len(headers):
            return headers[int(key) - 1]
        for header in headers:
            if parse_header(header).key == key:
                return header
        raise InputError(f"has no column {reference!r}, only {self.format_headers()}")

    def _match_headers(self, alias_index: _AliasIndex, fields: Container[str]) -> None:
        """Assign to each unmatched field in `fields` the unused header with the lowest rank."""
        candidates_by_field: dict[str, list[tuple[int, str]]] = {}
        for header in self.get_unused_headers():
            if alias := alias_index.get(self._get_header_key(header)):
                candidates_by_field.setdefault(alias.field, []).append((alias.rank, header))
        for field, candidates in candidates_by_field.items():
            if field in self.headers or field not in fields:
                continue
            candidates.sort()
            best_rank, best_header = candidates[0]
            self.headers[field] = best_header
            if len(candidates) > 1:
                second_rank, second_header = candidates[1]
                self._alternative_headers[field] = second_header
                if second_rank == best_rank and not parse_header(second_header).unit:
                    self._tied_fields.add(field)

    def _get_header_key(self, header: str) -> str:
        """Normalize a header. In AAS tables, ``E_x`` and ``e_x`` are the upper and lower errors."""
        key = parse_header(header).key
        if header.startswith("E_") and f"e_{header[2:]}" in self.table.colnames:
            return f"{key[1:]}errhi"
        if header.startswith("e_") and f"E_{header[2:]}" in self.table.colnames:
            return f"{key[1:]}errlo"
        return key

    def _rebind_error_aliases(self, field: str, alias_index: _AliasIndex) -> _AliasIndex:
        """Derive a field's error aliases from its chosen column, and drop its alternatives'."""
        chosen_key = parse_header(self.headers[field]).key
        other_keys = {parse_header(header).key for header in self.table.colnames} - {chosen_key}
        rejected_keys = [
            key for key in other_keys if key in alias_index and alias_index[key].field == field
        ]
        rejected_index = _index_aliases(build_quantity_aliases(field, " ".join(rejected_keys)))
        remaining_index = {
            key: alias
            for key, alias in alias_index.items()
            if key not in rejected_index or rejected_index[key].field != alias.field
        }
        # Negative ranks put the chosen column's spellings before all others.
        chosen_index = _index_aliases(build_quantity_aliases(field, chosen_key), -len(alias_index))
        new_index = remaining_index | chosen_index
        for key, alias in remaining_index.items():
            if not _AUXILIARY_FIELD.search(alias.field):
                new_index[key] = alias  # A quantity's name is never taken for an error column.
        return new_index


@cache
def _get_alias_index(get_aliases: Callable[[], Aliases]) -> _AliasIndex:
    return _index_aliases(get_aliases())


def _index_aliases(aliases: Aliases, first_rank: int = 0) -> _AliasIndex:
    """Map each spelling to its field and rank."""
    alias_index = {}
    # Low-priority fields come first, so that the others overwrite their spellings.
    for field in sorted(aliases, key=lambda field: not _LOW_PRIORITY_FIELD.search(field)):
        for rank, spelling in enumerate(aliases[field], first_rank):
            alias_index[spelling] = _Alias(field, rank)
    return alias_index
