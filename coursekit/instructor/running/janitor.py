"""A small process that outlives the grader by a moment, however the grader ends.

It is told which process groups are running. When its input closes it kills those that still
are, and removes the folder that holds all scratch folders.
"""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from . import scratch
from .environment import start_module
from .processes import ProcessTree


class Janitor:
    def __init__(self, root: Path, environment: dict[str, str]) -> None:
        self._process = start_module(
            __name__, str(root), env=environment, stdin=subprocess.PIPE, bufsize=0
        )

    def watch(self, pid: int) -> None:
        self._tell(b"+ %d\n" % pid)

    def forget(self, pid: int) -> None:
        self._tell(b"- %d\n" % pid)

    def finish(self) -> None:
        self._process.communicate()

    def _tell(self, line: bytes) -> None:
        assert self._process.stdin
        with suppress(OSError, ValueError):  # it has finished already
            self._process.stdin.write(line)


def main(root: Path) -> None:
    trees = {}
    for sign, pid in map(str.split, sys.stdin):
        if sign == "+":
            with suppress(psutil.Error):
                trees[pid] = ProcessTree(int(pid), sealed=False)
        else:
            trees.pop(pid, None)
    for tree in reversed(trees.values()):
        tree.kill()
    scratch.remove(root)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
