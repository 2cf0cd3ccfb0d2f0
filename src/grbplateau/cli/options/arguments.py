"""Single arguments that several commands share."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, Token

from grbplateau.errors import InputError


def _parse_file_path(_: type, tokens: Sequence[Token]) -> Path:
    """Reject ``directory/`` while it is text: as a `Path` it would name a file ``directory``."""
    text = tokens[0].value
    if not os.path.basename(text):  # noqa: PTH119
        raise InputError(f"{text!r} names a directory, and this option takes a file")
    return Path(text)


Inputs = Annotated[list[str], Parameter(help="Files, directories, data sets or Swift bursts.")]
OutputDirectory = Annotated[
    Path, Parameter(name=("--output", "-o"), help="The directory for the results.")
]
OutputFile = Annotated[
    Path,
    Parameter(name=("--output", "-o"), converter=_parse_file_path, help="The file for the result."),
]
ExtraOutputFile = Annotated[Path, Parameter(converter=_parse_file_path)]
Seed = Annotated[int, Parameter(help="The seed of all random numbers.")]
Only = Annotated[
    str | None,
    Parameter(help="Keep these bursts: names separated by commas, a table of them, or a data set."),
]
NoPlots = Annotated[bool, Parameter(help="Write no figure of each burst.")]
Dimension = Annotated[Literal[2, 3], Parameter(help="The relation: La-Ta, or La-Ta-Lpeak.")]
RelationName = Annotated[str | None, Parameter(help="amati, in place of --dim.")]
CatalogColumns = Annotated[
    str, Parameter(help="The catalogue's columns by name or position, as in name=1,redshift=zbest.")
]
