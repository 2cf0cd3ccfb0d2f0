"""Types of the options that the command and the Python API share.

Each option is declared once, as a field of a dataclass. A type checker sees everything that Python
accepts. At run time each alias is the one type that the command line parses, which also keeps
astropy out of ``grbplateau --help``.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from astropy.time import Time
    from astropy.units import Quantity, UnitBase

    from grbplateau.utils.random import Seed
    from grbplateau.utils.typing import StrPath

    SecondsOption = float | Quantity
    UnitOption = str | UnitBase
    TriggerOption = str | float | Quantity | Time
    PathOption = StrPath
    SeedOption = Seed
    ColumnsOption = str | Mapping[str, str]
    """Headers by field: a mapping, or text such as ``time=T,flux=4``."""
    NamesOption = str | Iterable[str]
    """Several names: a list, or text separated by commas."""
    BurstsOption = StrPath | Iterable[StrPath]
    """Burst names, files that list them, or data sets."""
    ConditionsOption = str | Sequence[str]
    IntervalsOption = Sequence[str | tuple[float | Quantity, float | Quantity]]
    """Time intervals, each a pair or text such as ``300:900``."""
    FluxLimitOption = str | float | Quantity | None
else:
    from pathlib import Path

    SecondsOption = float
    PathOption = Path
    SeedOption = int
    UnitOption = TriggerOption = ColumnsOption = NamesOption = BurstsOption = FluxLimitOption = str
    ConditionsOption = IntervalsOption = tuple[str, ...]
