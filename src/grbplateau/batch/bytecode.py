"""The global variables and imports that a function depends on, read from its bytecode."""

import dis
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from types import CodeType
from typing import NamedTuple

_GLOBAL_LOAD_OPCODES = frozenset({"LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"})


class GlobalRead(NamedTuple):
    """A global variable and the attributes read from it: ``np``, and ``("linalg", "solve")``."""

    name: str
    attributes: tuple[str, ...]


class Import(NamedTuple):
    """An import statement. `level` counts its leading dots, and `names` follow ``from ... import``."""

    module_name: str
    level: int
    names: tuple[str, ...]


@lru_cache(maxsize=1024)
def find_dependencies(code: CodeType) -> tuple[GlobalRead | Import, ...]:
    """List the global variables that a code object reads and the modules that it imports.

    Parameters
    ----------
    code
        A function's code. Its nested functions, classes and generators are included.

    Returns
    -------
    tuple of GlobalRead or Import
        Without duplicates, in order of first use.
    """
    return tuple(dict.fromkeys(_iterate_dependencies(code)))


def _iterate_dependencies(code: CodeType) -> Iterator[GlobalRead | Import]:
    instructions = [item for item in dis.get_instructions(code) if item.opname != "EXTENDED_ARG"]
    for index, instruction in enumerate(instructions):
        if instruction.opname in _GLOBAL_LOAD_OPCODES:
            loads = takewhile(lambda item: item.opname == "LOAD_ATTR", instructions[index + 1 :])
            yield GlobalRead(instruction.argval, tuple(load.argval for load in loads))
        elif instruction.opname == "IMPORT_NAME":
            # The two instructions before an import load its level and its names.
            level = instructions[index - 2].argval
            names = instructions[index - 1].argval
            yield Import(instruction.argval, level, names if isinstance(names, tuple) else ())
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iterate_dependencies(constant)
