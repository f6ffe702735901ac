"""A kernel's life: move into a scratch folder, then answer requests until killed."""

import os
import random
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import msgspec
import psutil

from ..environment import move_home
from ..limits import Limits
from ..protocol import OUT_OF_MEMORY, PROGRESS, READY, Request, Start
from .cells import Cells

MB = 1024 * 1024


class Kernel:
    def __init__(self, cells: Cells, limits: Limits, requests: int, replies: int) -> None:
        self._cells, self._limits = cells, limits
        self._requests, self._replies = os.fdopen(requests, "rb"), os.fdopen(replies, "wb")
        for descriptor in requests, replies:
            os.set_inheritable(descriptor, False)
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._hang_up)

    def serve(self, confine: Callable[[str], None] | None) -> NoReturn:
        start = msgspec.json.decode(self._requests.readline(), type=Start)
        self._move_in(start)
        if confine:
            confine(start.folder)
        # Bound now, so that a cell cannot replace them.
        decode, encode = msgspec.json.Decoder(Request).decode, msgspec.json.Encoder().encode
        execute, send, leave = self._cells.execute, self._send, os._exit
        outputs = self._cells.shell.outputs
        outputs.capture_descriptors()
        with outputs.as_standard_streams():
            send(READY)
            try:
                for line in self._requests:
                    send(encode(execute(decode(line), lambda: send(PROGRESS))) + b"\n")
            except MemoryError:
                leave(OUT_OF_MEMORY)
            finally:
                leave(1)

    def _send(self, message: bytes) -> None:
        if self._replies.closed:
            os._exit(0)  # a fork has run on into the rest of the notebook
        self._replies.write(message)
        self._replies.flush()

    def _hang_up(self) -> None:
        self._requests.raw.close()
        self._replies.raw.close()

    def _move_in(self, start: Start) -> None:
        move_home(start.folder)
        tempfile.tempdir = None
        self._cells.shell.move_to(start.folder)
        random.seed(start.seed)
        if numpy_random := sys.modules.get("numpy.random"):
            numpy_random.seed(divmod(start.seed, 2**32))
        _limit_resources(self._limits)
        _import_from_working_folder()


def _import_from_working_folder() -> None:
    """As in Jupyter, its modules rank after the standard library and before installed ones."""
    installed = (i for i, entry in enumerate(sys.path) if entry.endswith("-packages"))
    sys.path.insert(next(installed, 0), "")
    here = {
        entry.stem
        for entry in Path().iterdir()
        if entry.suffix == ".py" or (entry / "__init__.py").exists()
    }
    if shadowed := (here & sys.modules.keys()) - sys.stdlib_module_names - {"coursekit"}:
        for name in [name for name in sys.modules if name.partition(".")[0] in shadowed]:
            del sys.modules[name]


def _limit_resources(limits: Limits) -> None:
    """Hard limits on each process. The grader watches the totals, on every system."""
    if sys.platform != "linux":
        return
    import resource

    for kind, most in (
        (resource.RLIMIT_DATA, psutil.Process().memory_info().data + limits.memory_mb * MB),
        (resource.RLIMIT_FSIZE, limits.disk_mb * MB),
        (resource.RLIMIT_CORE, 0),
    ):
        with suppress(ValueError):  # the system's own limit is lower already
            resource.setrlimit(kind, (most, most))
