"""Messages for a student: rendered in a notebook, plain text anywhere else."""

import html
import re
import sys
from collections.abc import Mapping
from typing import Any

from coursekit.problems.givens import thaw


class NotebookError(Exception):
    """Something the student can put right. Jupyter shows the message with no traceback."""

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()


def current_cell() -> int | None:
    """The execution count of the running cell, or None outside IPython."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell.execution_count if shell else None


def plain_text(markdown: str) -> str:
    with_alt_text = re.sub(r'<img alt="([^"]*)"[^>]*>', r"[Figure: \1]", markdown)
    return html.unescape(with_alt_text.replace("**", ""))


class Message:
    """Markdown that shows as soon as it is made, and once only if it also ends the cell."""

    def __init__(self, markdown: str) -> None:
        self._markdown = markdown
        self._shown_in = current_cell()
        if self._shown_in is not None:
            self._display()

    def _display(self) -> None:
        from IPython.display import display

        display({"text/markdown": self._markdown, "text/plain": repr(self)}, raw=True)

    def _ipython_display_(self) -> None:
        if self._shown_in != current_cell():
            self._display()

    def __repr__(self) -> str:
        return plain_text(self._markdown)


class Shown(Message):
    """A problem on the screen, with each of its givens as an attribute."""

    def __init__(
        self, markdown: str, givens: Mapping[str, Any], variable: str = "", footer: str = ""
    ) -> None:
        self._givens = {name: thaw(value) for name, value in givens.items()}
        vars(self).update(self._givens)
        if givens:
            names = ", ".join(f"`{variable}.{name}`" for name in givens)
            markdown += f"\n\nThe givens, for use in code: {names}."
        super().__init__(f"{markdown}\n\n{footer}".rstrip())

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise AttributeError(f"No given is called {name}. There are: {', '.join(self._givens)}.")
