"""The syntax and links of every page of the manual, and its examples of input files.

tests/calibration/test_docs.py runs the commands and the Python blocks.
"""

import ast
import re
import subprocess
from pathlib import Path

import pytest

import grbplateau as gp
from grbplateau.cli import app

from ..docs_examples import (
    CODE_BLOCK,
    DOCS_DIRECTORY,
    PAGES,
    SHELL_LANGUAGES,
    TUTORIAL,
    extract_commands,
    read_blocks,
    read_commands,
    run_command,
)

DATA_LANGUAGES = ("text", "csv", "json", "yaml", "toml", "math", "latex", "bibtex", "mermaid")
FORMAT_EXAMPLES = [
    block.code for block in read_blocks(DOCS_DIRECTORY / "input.md") if block.label == "curve"
]

for_each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def read_prose(page):
    return CODE_BLOCK.sub("", page.read_text("utf-8"))


def read_anchors(page):
    """Convert the headings of `page` to anchors, as GitHub does."""
    headings = re.findall(r"^#+ (.*)", read_prose(page).lower(), re.M)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def read_local_links(page):
    """Read the path and anchor of each relative link. The anchor is empty if there is none."""
    prose = re.sub(r"`[^`\n]*`|\$\$.*?\$\$", "", read_prose(page), flags=re.S)
    links = []
    for target in re.findall(r"\]\(([^)\s]+)\)", prose):
        if not re.match(r"[a-z]+:", target):
            path, _, anchor = target.partition("#")
            links.append((page.parent / path if path else page, anchor))
    return links


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("grbplateau demo  # a comment", [["demo"]]),
        ("pip install grbplateau && .venv/bin/grbplateau demo", [["demo"]]),
        ("A=1 python -m grbplateau show a > log", [["show", "a"]]),
        ("grbplateau fit a \\\n  --where 'z<2'", [["fit", "a", "--where", "z<2"]]),
        ("for a in b; do grbplateau show $a; done", [["show", "$a"]]),
        ("cd grbplateau", []),
    ],
)
def test_extract_commands_finds_commands_in_shell_syntax(script, expected):
    assert extract_commands(script) == expected


def test_run_command_rejects_exit_status_1(cli, make_curve):
    make_curve().to_table().write("burst.ecsv")
    with pytest.raises(pytest.fail.Exception, match="exit status 1"):
        run_command(["show", "burst.ecsv", "missing.ecsv"])


@for_each_page
def test_code_blocks_have_known_languages(page):
    """A block with another language, such as ``console``, would not be checked."""
    languages = {block.language for block in read_blocks(page)}
    assert languages <= {*SHELL_LANGUAGES, "python", *DATA_LANGUAGES}
    assert "```" not in read_prose(page)


@for_each_page
def test_shell_blocks_have_valid_syntax(page):
    for block in read_blocks(page, *SHELL_LANGUAGES):
        result = subprocess.run(["bash", "-n"], input=block.code, capture_output=True, text=True)
        assert (result.returncode, result.stderr) == (0, ""), block.code


@for_each_page
def test_commands_parse(page):
    for arguments in read_commands(page):
        app.parse_args(arguments, exit_on_error=False)


@for_each_page
def test_python_blocks_have_valid_syntax(page):
    for block in read_blocks(page, "python"):
        ast.parse(block.code, page.name)


@for_each_page
def test_link_targets_exist(page):
    assert [path for path, _ in read_local_links(page) if not path.exists()] == []


@for_each_page
def test_link_anchors_exist(page):
    missing_anchors = []
    for path, anchor in read_local_links(page):
        if anchor and path.exists() and anchor not in read_anchors(path):
            missing_anchors.append(f"{path.name}#{anchor}")
    assert missing_anchors == []


def test_input_page_has_format_examples():
    assert len(FORMAT_EXAMPLES) >= 6


@pytest.mark.parametrize("text", FORMAT_EXAMPLES, ids=lambda text: text.splitlines()[0][:20])
def test_format_example_is_readable(text):
    assert gp.read_lightcurves(text.encode())[0].time[0] == pytest.approx(120)


def test_tutorial_reads_its_simulated_inputs(cli):
    simulate_arguments, show_arguments, *_ = read_commands(TUTORIAL)
    run_command(simulate_arguments)
    run_command(show_arguments)
    assert Path("mine/bursts.ecsv").exists()


def test_tutorial_burst_table_is_readable():
    (block,) = read_blocks(TUTORIAL, "csv")
    assert gp.read_catalog(block.code.encode()).redshift.tolist() == [0.54, 0.6235]
