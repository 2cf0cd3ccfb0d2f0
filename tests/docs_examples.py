"""Extraction and execution of the manual's examples, for the documentation tests of both tiers."""

import logging
import re
import shlex
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest

from grbplateau.cli import execute

DOCS_DIRECTORY = Path(__file__).parents[1] / "docs"
PAGES = [DOCS_DIRECTORY.parent / "README.md", *sorted(DOCS_DIRECTORY.glob("*.md"))]
TUTORIAL = DOCS_DIRECTORY / "tutorial.md"
SHELL_LANGUAGES = ("sh", "bash")
CODE_BLOCK = re.compile(r"^ *```(\S*) *(.*?)\n(.*?)^ *```$", re.M | re.S)

_OPERATOR_CHARACTERS = set("();<>|&")
_COMMAND_PREFIX = re.compile(r"\w+=.*|do|then|else|env|nohup|srun|time|.*python[\d.]*|-m")


class CodeBlock(NamedTuple):
    """A fenced block. `label` is the text after the language, such as a file name."""

    language: str
    label: str
    code: str


def read_blocks(page, *languages):
    """Read the code blocks of `page` that have one of `languages`; by default all of them."""
    blocks = []
    for language, label, code in CODE_BLOCK.findall(page.read_text("utf-8")):
        if not languages or language in languages:
            blocks.append(CodeBlock(language, label, textwrap.dedent(code)))
    return blocks


def extract_commands(script):
    """Extract the arguments of each `grbplateau` command in a shell script."""
    commands = []
    for line in script.replace("\\\n", " ").splitlines():
        for words in _split_at_operators(line):
            while words and _COMMAND_PREFIX.fullmatch(words[0]):
                words.pop(0)
            if words and Path(words[0]).name == "grbplateau":
                commands.append(words[1:])
    return commands


def _split_at_operators(line):
    """Split a line into lists of words, at control operators and redirections."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    word_lists = [[]]
    for token in lexer:
        if token and set(token) <= _OPERATOR_CHARACTERS:
            word_lists.append([])
        else:
            word_lists[-1].append(token)
    return word_lists


def read_commands(page):
    """Read the arguments of each `grbplateau` command in the shell blocks of `page`."""
    commands = []
    for block in read_blocks(page, *SHELL_LANGUAGES):
        commands += extract_commands(block.code)
    return commands


def run_command(arguments):
    """Run a `grbplateau` command in this process, and require exit status 0."""
    status = execute(arguments)
    if status != 0:
        pytest.fail(f"grbplateau {shlex.join(arguments)}: exit status {status}, expected 0")


def run_examples(page, run_shell_command=run_command):
    """Run the commands and Python blocks of `page` in order, in the working directory.

    The Python blocks share one namespace. A block such as ``csv bursts.csv`` is written to that file.
    """
    namespace = {"__name__": "__main__"}
    loggers = [logging.getLogger(), logging.getLogger("grbplateau")]
    logger_states = [(logger, logger.level, logger.handlers[:]) for logger in loggers]
    try:
        for index, block in enumerate(read_blocks(page)):
            if block.language in SHELL_LANGUAGES:
                for arguments in extract_commands(block.code):
                    run_shell_command(arguments)
            elif block.language == "python":
                exec(compile(block.code, f"{page.name}, block {index}", "exec"), namespace)
            elif block.language == "csv" and block.label:
                Path(block.label).write_text(block.code, "utf-8")
    finally:  # An example may configure logging.
        for logger, level, handlers in logger_states:
            logger.setLevel(level)
            logger.handlers[:] = handlers
