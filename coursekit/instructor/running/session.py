"""One submission's run, which carries on when a cell kills its kernel."""

import json
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil
from msgspec.structs import replace

from . import scratch
from .child import MB, Child
from .launchers import Launcher
from .limits import Limits
from .protocol import CellResult, Request, RunnerFault, encodable

CELLS_OF_OUTPUT = 8  # a notebook keeps this many times a cell's limit
REPLAY_PATIENCE = 2  # a cell that only just met its limit must not miss it the second time


@contextmanager
def own_faults() -> Iterator[None]:
    try:
        yield
    except (OSError, psutil.Error) as error:
        raise RunnerFault(f"The grader could not run the notebook: {error}") from error


class Session:
    """After a kernel is lost, the next cell first gets the earlier state back.

    The scratch folder is reset and the earlier cells run again from the same random seed, so
    their effect on files is not doubled. Of a cell that died or timed out, only the statements
    that finished run again.
    """

    def __init__(
        self, launcher: Launcher, limits: Limits, folder: Path, files: Mapping[str, Path]
    ) -> None:
        self._launcher, self._limits, self._folder, self._files = launcher, limits, folder, files
        self._seed = secrets.randbits(62)
        self._notebooks: list[list[Request]] = [[]]  # what each interpreter has run
        self._child: Child | None = None
        self._given_bytes = 0
        self._count = 0
        self._output_bytes = 0

    def run(self, source: str, *, test: bool = False, public: bool = False) -> CellResult:
        """Run a cell. A `test` is the instructor's: changes to the shell do not reach it.

        Other code can read a test's source only if it is `public`.
        """
        if not source.strip():
            return CellResult([], None, "", None, False, None)
        self._count += 1
        return self._ask(Request(encodable(source), test, self._count, public=public))

    def call(self, function: str, argument: Any) -> CellResult:
        """Call "module:name" with the notebook's namespace and `argument`, as a test."""
        return self._ask(Request(test=True, function=function, argument=json.dumps(argument)))

    def restart(self) -> None:
        """Go on to the next notebook: a new interpreter in the same folder."""
        with own_faults():
            if self._child:
                self._working_child()
                self._start(len(self._notebooks))
                self._notebooks.append([])
        self._count = self._output_bytes = 0

    def close(self) -> None:
        with own_faults():
            self._stop()
            scratch.remove(self._folder)

    def _ask(self, request: Request) -> CellResult:
        cell_room = self._limits.output_kb * 1024
        room = max(0, min(cell_room, CELLS_OF_OUTPUT * cell_room - self._output_bytes))
        with own_faults():
            child = self._working_child()
            answer = child.ask(replace(request, room=room), self._limits.cell_seconds)
            if answer.result.failure and shutil.disk_usage(self._folder.parent).free < MB:
                raise RunnerFault(f"The disk that holds {self._folder.parent} is full.")
        self._output_bytes += answer.output_bytes
        if not _cut_short(answer.result, child):
            self._notebooks[-1].append(request)
        elif answer.statements:
            self._notebooks[-1].append(replace(request, statements=answer.statements))
        return answer.result

    def _working_child(self) -> Child:
        if not (self._child and self._child.usable):
            while not self._replay():
                pass
        assert self._child
        return self._child

    def _replay(self) -> bool:
        """Rebuild the state. A cell that does not survive this is dropped, for the next try."""
        self._stop()
        self._launcher.check_open()
        scratch.remove(self._folder)
        scratch.fill(self._folder, self._files)
        self._given_bytes = scratch.size(self._folder)
        for number, requests in enumerate(self._notebooks):
            child = self._start(number)
            for position, request in enumerate(requests):
                answer = child.ask(request, REPLAY_PATIENCE * self._limits.cell_seconds)
                if _cut_short(answer.result, child):
                    del requests[position]
                    return False
        return True

    def _start(self, notebook: int) -> Child:
        self._stop()
        seed = self._seed + notebook
        self._child = Child(self._launcher, self._limits, self._folder, seed, self._given_bytes)
        return self._child

    def _stop(self) -> None:
        if self._child:
            self._child.stop()


def _cut_short(result: CellResult, child: Child) -> bool:
    return result.failure == "timeout" or child.stopped
