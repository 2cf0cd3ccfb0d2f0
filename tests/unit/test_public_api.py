"""The documentation of every public function, and the cost of importing the package."""

import ast
import doctest
import re
import subprocess
import sys
from pathlib import Path

import pytest

import grbplateau as gp

PACKAGE_DIRECTORY = Path(gp.__file__).parent
TOP_LEVEL_CALLABLES = [
    name for name in gp.__all__ if not name.startswith("_") and not name.endswith("Error")
]


def iter_public_functions(node):
    for child in node.body:
        if not isinstance(child, ast.ClassDef | ast.FunctionDef) or child.name.startswith("_"):
            continue
        if isinstance(child, ast.ClassDef):
            yield from iter_public_functions(child)
        else:
            decorators = " ".join(map(ast.unparse, child.decorator_list))
            if not re.search("property|overload|override", decorators):
                yield child


def find_undocumented(function):
    """List the parameters that a function's docstring lacks, and its return value if that is missing."""
    docstring = ast.get_docstring(function) or ""
    _, _, parameter_section = docstring.partition("Parameters\n----------\n")
    entry_lines = re.findall(r"^\S[^:\n]*", parameter_section, re.M)
    documented = {"self", "cls", *re.findall(r"\w+", " ".join(entry_lines))}
    parameters = [node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)]
    missing = [name for name in parameters if name not in documented and name[0] != "_"]
    has_result = ast.unparse(function.returns) not in ("None", "NoReturn")
    if has_result and not re.search(r"^(Returns|Yields)\n-", docstring, re.M):
        missing.append("return value")
    return missing if docstring else ["docstring"]


def test_public_functions_document_parameters_and_return_value():
    undocumented = {}
    for path in PACKAGE_DIRECTORY.rglob("*.py"):
        if path.parent.name == "commands":  # Their docstrings are the command's help.
            continue
        for function in iter_public_functions(ast.parse(path.read_text("utf-8"))):
            if missing := find_undocumented(function):
                undocumented[f"{path.relative_to(PACKAGE_DIRECTORY)}: {function.name}"] = missing
    assert undocumented == {}


@pytest.mark.parametrize("name", TOP_LEVEL_CALLABLES)
def test_top_level_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(getattr(gp, name).__doc__, {}, name, None, 0)
    result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert result.attempted > 0
    assert result.failed == 0


def test_import_loads_heavy_libraries_only_on_use():
    script = """
import sys, grbplateau as gp, grbplateau.cli
assert "numpy" not in sys.modules
[getattr(gp, name) for name in gp.__all__]
assert not {"jax", "matplotlib", "numba"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize(
    ("module", "unused_module"),
    [
        ("burst_summary", "relations.fitting"),
        ("workflows.fit", "relations.fitting"),
        ("workflows.predict", "distances"),
    ],
)
def test_command_does_not_import_unused_stage(module, unused_module):
    script = f"""
import sys, grbplateau.pipeline.{module}
assert "grbplateau.{unused_module}" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
