"""Conversion of the subset of LaTeX that labels use to HTML and to plain text."""

import html
import re
import unicodedata
from functools import lru_cache

from markupsafe import Markup, escape

_COMMANDS = {"log": "log ", "pm": "±", ",": " ", " ": " "}
_MATH = re.compile(r"\$([^$]*)\$")
_TOKEN = re.compile(
    r"\\mathrm\{(?P<upright>[^}]*)\}|\\(?P<command>[a-zA-Z]+|[, ])|&#?\w+;|(?P<letter>[a-zA-Z])"
)
"""Its unnamed alternative matches an HTML entity, which must stay whole."""
_SCRIPT = re.compile(
    r"(?P<operator>[_^])(?:(?P<token>\\mathrm\{[^}]*\}|\\[a-zA-Z]+|[^{])|\{(?P<group>[^}]*)\})"
)
_SCRIPT_TAGS = {"_": "sub", "^": "sup"}
_SPACE_NOT_BEFORE_OPERATOR = re.compile(r" (?![+−] )")
_SUPERSCRIPT_DIGITS = str.maketrans("-−0123456789", "⁻⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def typeset(text: str) -> Markup:
    """Convert text with inline LaTeX math to HTML.

    Parameters
    ----------
    text
        Plain text, with math between dollar signs.

    Returns
    -------
    markupsafe.Markup
        HTML in which every character of `text` is escaped, and newlines are line breaks.
    """
    markup = _MATH.sub(lambda match: _typeset_math(match[1]), str(escape(text)))
    return Markup(markup.replace("\n", "<br>"))


@lru_cache(256)
def to_plain_text(text: str) -> str:
    """Convert text with inline LaTeX math to Unicode, for renderers that cannot typeset.

    Parameters
    ----------
    text
        Plain text, with math between dollar signs.

    Returns
    -------
    str
        Such as ``log Ta`` or ``erg s⁻¹``. Subscripts are written on the baseline.
    """
    markup = re.sub("<sup>(.*?)</sup>", lambda match: to_superscript(match[1]), typeset(text))
    return html.unescape(re.sub("<[^>]*>", "", markup)).replace("\N{NO-BREAK SPACE}", " ")


def to_superscript(text: str) -> str:
    """Replace digits and minus signs by their Unicode superscripts.

    Parameters
    ----------
    text
        An exponent, such as ``-12``.

    Returns
    -------
    str
        Such as ``⁻¹²``. Other characters are unchanged.
    """
    return text.translate(_SUPERSCRIPT_DIGITS)


def _typeset_math(source: str) -> str:
    """Convert one math expression. A line may break in it only before a plus or a minus."""
    fragments = []
    position = 0
    for script in _SCRIPT.finditer(source):
        tag = _SCRIPT_TAGS[script["operator"]]
        content = _typeset_tokens(script["token"] or script["group"] or "")
        fragments.append(_typeset_tokens(source[position : script.start()]).rstrip())
        fragments.append(f"<{tag}>{content}</{tag}>")
        position = script.end()
    fragments.append(_typeset_tokens(source[position:]))
    markup = re.sub(" +", " ", "".join(fragments))
    return _SPACE_NOT_BEFORE_OPERATOR.sub("\N{NO-BREAK SPACE}", markup)


def _typeset_tokens(source: str) -> str:
    """Convert math that has no subscript or superscript."""
    return _TOKEN.sub(_typeset_token, source).replace("-", "−")


def _typeset_token(token: re.Match[str]) -> str:
    if token["letter"]:
        return f"<i>{token['letter']}</i>"
    if token["command"]:
        return _COMMANDS.get(token["command"]) or _get_greek_letter(token["command"])
    if token["upright"] is not None:
        return token["upright"].replace("\\ ", " ")
    return token[0]


def _get_greek_letter(command: str) -> str:
    """Look up the letter that a command names. An unknown command is returned unchanged."""
    case = "CAPITAL" if command[0].isupper() else "SMALL"
    unicode_name = command.upper().replace("LAMBDA", "LAMDA")  # Unicode's spelling.
    try:
        return unicodedata.lookup(f"GREEK {case} LETTER {unicode_name}")
    except KeyError:
        return command
