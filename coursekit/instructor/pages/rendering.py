"""The one renderer: the course's Markdown as HTML, and templates that escape everything else."""

import base64
import re
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import jinja2
import mistune
from markupsafe import Markup, escape

from coursekit.instructor.course import Course
from coursekit.instructor.maths import BadMaths, mathml, replace_maths

TEMPLATES = Path(__file__).parent / "templates"
# The demo leaves this file in its course, and every page made there then says so.
SIMULATED = "SIMULATED.txt"

_markdown = mistune.create_markdown(escape=False, plugins=["table"])
# Private-use characters, which Markdown leaves alone, hold the place of each formula and figure.
_PLACE = re.compile("\ue000(\\d+)\ue001([.,;:?)]*)")
_FIGURE = re.compile(r'<img alt="[^"]*" src="data:[^"]*">')


@lru_cache(maxsize=20_000)
def prose(markdown: str) -> Markup:
    """For the course's own text only, whose HTML passes through. Never for a student's."""
    kept: list[str] = []

    def keep(markup: str) -> str:
        kept.append(markup)
        return f"\ue000{len(kept) - 1}\ue001"

    def restore(place: re.Match[str]) -> str:
        markup, punctuation = kept[int(place[1])], place[2]
        if not (punctuation and markup.endswith("</math>")):
            return markup + punctuation
        last = markup.rindex("<math")
        return f'{markup[:last]}<span class="unbroken">{markup[last:]}{punctuation}</span>'

    text = _FIGURE.sub(lambda figure: keep(figure[0]), markdown)
    text = replace_maths(text, lambda latex, block: keep(_formula(latex, block)))
    return Markup(_PLACE.sub(restore, str(_markdown(text))))


@lru_cache(maxsize=20_000)
def phrase(markdown: str) -> Markup:
    """As `prose`, for the middle of a line.

    >>> print(phrase("1. A *title*"))
    1. A <em>title</em>
    """
    if "\n" in markdown.strip():
        return prose(markdown)
    # Behind a first word, "1." or "-" cannot start a list.
    return Markup(str(prose(f"x {markdown.strip()}")).strip()[len("<p>x ") : -len("</p>")])


def _formula(latex: str, block: bool) -> str:
    try:
        return mathml(latex, block=block)
    except BadMaths:
        return f"<code>{escape(latex)}</code>"  # `coursekit check` names the flaw.


def marks(value: float) -> str:
    """
    >>> marks(2.0), marks(2 / 3), marks(100.5)
    ('2', '0.67', '100.5')
    """
    return f"{round(value, 2) + 0.0:g}"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"prose": prose, "phrase": phrase, "marks": marks}
    font = base64.b64encode((TEMPLATES / "maths.woff2").read_bytes()).decode()
    environment.globals["maths_font"] = Markup(font)
    return environment


def render(template: str, course: Course, **facts: Any) -> bytes:
    facts |= {"course": course.settings.title, "simulated": (course.root / SIMULATED).exists()}
    page = _environment().get_template(f"{template}.html").render(facts)
    return page.encode(errors="replace")  # A file's name may hold half a character.
