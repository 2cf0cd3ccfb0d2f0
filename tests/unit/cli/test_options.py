import ast
import re
from pathlib import Path

import pytest

import grbplateau
from grbplateau.cli import app
from grbplateau.pipeline.provenance import flatten_settings

RELEASED_FLAGS = [
    line.split(": ")
    for line in Path(__file__).with_name("released_flags.txt").read_text().splitlines()
]
"""Each command of version 0.4.0, with its flags."""


def get_flags(command):
    subcommand = app
    for word in command.split():
        subcommand = subcommand[word]
    arguments = subcommand.assemble_argument_collection()
    return {name for argument in arguments if argument.parse for name in argument.names}


def iter_message_literals(tree):
    """Yield the string constants of a module that are not docstrings."""
    docstrings = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        is_string = isinstance(node, ast.Constant) and isinstance(node.value, str)
        if is_string and id(node) not in docstrings:
            yield node.value


@pytest.mark.parametrize(("command", "flags"), RELEASED_FLAGS, ids=[c for c, _ in RELEASED_FLAGS])
def test_command_keeps_released_flags(command, flags):
    assert set(flags.split()) - get_flags(command) == set()


def test_backquoted_words_in_messages_are_flags():
    flags = set().union(*(get_flags(command) for command, _ in RELEASED_FLAGS))
    backquoted_words = {
        (path.name, word)
        for path in Path(grbplateau.__file__).parent.rglob("*.py")
        for literal in iter_message_literals(ast.parse(path.read_text("utf-8")))
        for word in re.findall(r"`([a-z_]+)`", literal)
    }
    assert len(backquoted_words) > 20
    assert {
        item for item in backquoted_words if "--" + item[1].replace("_", "-") not in flags
    } == set()


def test_switches_are_recorded_under_their_flags():
    switches = ["no_plots", "short_only", "keep_short", "keep_drops", "no_outliers"]
    flags = ["--" + name.replace("_", "-") for name in switches]
    for tokens, expected in (([], False), (flags, True)):
        _, bound, _ = app.parse_args(["run", "curves", "-o", "out", *tokens])
        bound.apply_defaults()
        settings = flatten_settings(bound.arguments)
        assert [settings[name] for name in switches] == [expected] * len(switches)
