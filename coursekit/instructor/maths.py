"""LaTeX as MathML, which browsers draw with no script and no network."""

import html
import re
from functools import lru_cache

from latex2mathml.converter import convert

_UNKNOWN_COMMAND = re.compile(r"<mi[^>]*>(\\[A-Za-z]+)</mi>")


class BadMaths(ValueError):
    pass


@lru_cache(maxsize=20_000)
def mathml(latex: str, *, block: bool = False) -> str:
    """For the course's own LaTeX only: the converter does not escape what it is given."""
    unescaped = re.sub(r"\\.", "", latex)
    if unescaped.count("{") != unescaped.count("}") or re.search(r"[\x00-\x09\x0b-\x1f]", latex):
        raise BadMaths(f"unbalanced braces or a lost backslash in {latex!r}")
    try:
        markup = convert(latex, display="block" if block else "inline")
    except Exception as error:
        raise BadMaths(f"{type(error).__name__} in {latex!r}") from error
    if unknown := _UNKNOWN_COMMAND.search(markup):
        raise BadMaths(f"unknown command {html.unescape(unknown[1])} in {latex!r}")
    return markup
