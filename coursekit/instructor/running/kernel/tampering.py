"""Keeps what students do to the interpreter and the shell away from instructors' cells.

Their changes are in force while their own cells run, as in Jupyter. Code that sets out to
rewrite this process can still do so; only checks made outside it are proof against that.
"""

import builtins
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from IPython.core.events import EventManager, available_events

from .shell import Shell, Transformer, new_formatter

# A private copy, because the functions below must work while builtins are patched.
globals()["__builtins__"] = dict(vars(builtins))

ABSENT = object()
MONITORING_TOOLS = range(6)
PATCHES_ON_PURPOSE = re.compile(r"builtin|sys\.std(out|err)\b[^\n(]*=")


class Originals:
    """Some entries of a dictionary, and the changes to them that have been set aside."""

    def __init__(self, entries: dict[str, Any], names: Iterable[str]) -> None:
        self._entries = entries
        self._originals = {name: entries.get(name, ABSENT) for name in names}
        self._changes: dict[str, Any] = {}

    def set_changes_aside(self) -> None:
        get = self._entries.get
        for name, original in self._originals.items():
            if get(name, ABSENT) is not original:
                self._changes[name] = get(name, ABSENT)
                self._put(name, original)

    def accept_changes(self) -> None:
        self._originals = {name: self._entries.get(name, ABSENT) for name in self._originals}

    def bring_changes_back(self) -> None:
        while self._changes:
            self._put(*self._changes.popitem())

    def _put(self, name: str, value: Any) -> None:
        if value is ABSENT:
            self._entries.pop(name, None)
        else:
            self._entries[name] = value


class Guard:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        methods = [name for name in dir(Shell) if callable(getattr(Shell, name, None))]
        # Instructors replace `input` in one cell to feed answers to the next.
        self._interpreter = [
            Originals(vars(builtins), vars(builtins).keys() - {"input"}),
            Originals(vars(sys), ["stdout", "stderr", "displayhook", "settrace", "setprofile"]),
        ]
        self._of_shell = [
            Originals(shell.user_ns, ["__builtins__", "get_ipython"]),
            Originals(vars(shell), [*methods, "compile"]),
            *(Originals(magics, list(magics)) for magics in shell.magics_manager.magics.values()),
        ]
        self._for_tests = {
            "input_transformer_manager": Transformer(),
            "input_transformers_post": [],
            "ast_transformers": [],
            "custom_exceptions": (),
            "events": EventManager(shell, available_events),
            "display_formatter": new_formatter(shell),
        }

    @contextmanager
    def students_cell(self) -> Iterator[None]:
        for originals in self._interpreter + self._of_shell:
            originals.bring_changes_back()
        try:
            yield
        finally:
            self._reclaim_interpreter()

    @contextmanager
    def instructors_cell(self, source: str) -> Iterator[None]:
        for originals in self._of_shell:
            originals.set_changes_aside()
        theirs = {name: getattr(self._shell, name) for name in self._for_tests}
        self._assign(self._for_tests)
        try:
            yield
        finally:
            # An instructor may forbid a builtin, or capture output, for the cells that follow.
            for originals in self._interpreter if PATCHES_ON_PURPOSE.search(source) else ():
                originals.accept_changes()
            self._reclaim_interpreter()
            self._assign(theirs)

    def _assign(self, parts: dict[str, Any]) -> None:
        for name, part in parts.items():
            setattr(self._shell, name, part)

    def _reclaim_interpreter(self) -> None:
        for originals in self._interpreter:
            originals.set_changes_aside()
        sys.settrace(None)
        sys.setprofile(None)
        if sys.version_info >= (3, 12):
            for tool in filter(sys.monitoring.get_tool, MONITORING_TOOLS):
                sys.monitoring.set_events(tool, 0)
