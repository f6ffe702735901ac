"""The grader's hold on one kernel: it asks, it trusts no answer, and it enforces the limits."""

import json
import secrets
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import psutil

from . import scratch
from .launchers import WARM_UP_SECONDS, Launcher
from .limits import Limits
from .processes import deleted_files_size, is_alive, own_memory, resident_memory, total
from .protocol import (
    OUT_OF_MEMORY,
    PROGRESS,
    READY,
    RESERVE,
    CellResult,
    Error,
    Failure,
    Reply,
    Request,
    Start,
)

MB = 1024 * 1024
TICK_SECONDS = 0.1  # between looks at a kernel
GRACE_SECONDS = 1.0  # between an interrupt and a kill
BRIEF_SECONDS = 0.01  # too short to use much of anything, so the next tick will do

decode_reply = msgspec.json.Decoder(Reply).decode


class Cause(NamedTuple):
    failure: Failure
    message: str


class Answer(NamedTuple):
    result: CellResult
    statements: int  # top-level statements known to have finished
    output_bytes: int


class Child:
    def __init__(
        self, launcher: Launcher, limits: Limits, folder: Path, seed: int, given_bytes: int
    ) -> None:
        self._launcher, self._limits, self._folder = launcher, limits, folder
        self._process = launcher.launch()
        self._tree = self._process.tree
        self._disk_allowed = given_bytes + limits.disk_mb * MB
        self._memory_allowed = float("inf")
        self._lock = threading.Lock()
        self._deadline: float | None = time.monotonic() + WARM_UP_SECONDS
        self._interrupted = False
        self._breach: Cause | None = None
        self._status: int | None = None
        self._stopped = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()
        if self._exchange(Start(str(folder), seed), len(READY)) != READY:
            self.stop()
            raise launcher.fault("A kernel could not start.")
        self._deadline = None
        self._memory_allowed = total(resident_memory, {self._tree.leader}) + limits.memory_mb * MB

    @property
    def stopped(self) -> bool:
        return self._stopped.is_set()

    @property
    def usable(self) -> bool:
        return not self.stopped and not self._breach and is_alive(self._tree.leader)

    def ask(self, request: Request, seconds: float) -> Answer:
        request = msgspec.structs.replace(request, token=secrets.token_hex(8))
        value_room = self._limits.output_kb * 1024 if request.function else 0
        started = time.monotonic()
        with self._lock:
            self._deadline, self._interrupted = started + seconds, False
        line = self._exchange(request, request.room + 2 * value_room + RESERVE)
        with self._lock:
            self._deadline = None
            body = line.lstrip(PROGRESS)
            result = _read(body, request)
            if (result and result.failure) or time.monotonic() - started > BRIEF_SECONDS:
                self._enforce_limits()
        if cause := self._cause(result, garbled=bool(body) and not result):
            result = _failed(result, cause, request)
            if cause.failure != "timeout":
                self.stop()
        assert result
        return Answer(result, len(line) - len(body), len(msgspec.json.encode(result.outputs)))

    def stop(self) -> int:
        """End the kernel and all that it started. Returns its exit status."""
        with self._lock:
            if not self.stopped:
                self._stopped.set()
                self._tree.kill()
                for pipe in self._process.requests, self._process.replies:
                    with suppress(OSError):
                        pipe.close()
                self._launcher.janitor.forget(self._tree.leader.pid)
                self._status = self._process.wait()
            return self._status or 0

    def _exchange(self, message: Start | Request, most: int) -> bytes:
        # Both calls block until the kernel answers or `_watch` kills it.
        try:
            self._process.requests.write(msgspec.json.encode(message) + b"\n")
            self._process.requests.flush()
            return self._process.replies.readline(most)
        except OSError:
            return b""

    def _cause(self, result: CellResult | None, *, garbled: bool) -> Cause | None:
        """What the grader knows about a failure, which outranks the kernel's own account."""
        status = 0 if result else self.stop()
        self._launcher.check_open()
        if self._breach:
            return self._breach
        if self._interrupted:
            limit = f"{self._limits.cell_seconds:g} s"
            return Cause("timeout", f"The cell ran for longer than the limit of {limit}.")
        if result:
            return self._out_of_memory() if result.failure == "memory" else None
        if garbled:
            return Cause("crash", "The cell's code broke the connection to the grader.")
        if status == OUT_OF_MEMORY:
            return self._out_of_memory()
        if 0 <= status < 256:
            return Cause("exit", f"The cell ended Python, with exit status {status}.")
        reason = signal.strsignal(-status) if status < 0 else f"status {status:#x}"
        return Cause("crash", f"The cell crashed Python ({reason}).")

    def _out_of_memory(self) -> Cause:
        limit = f"{self._limits.memory_mb} MB"
        return Cause("memory", f"The cell needed more memory than the limit of {limit}.")

    def _watch(self) -> None:
        while not self._stopped.wait(TICK_SECONDS):
            with self._lock:
                if self.stopped:
                    return
                self._enforce_deadline()
                self._enforce_limits()
                if not is_alive(self._tree.leader):
                    self._tree.kill()  # what it left behind may hold the pipe open

    def _enforce_deadline(self) -> None:
        now = time.monotonic()
        if self._deadline is None or now < self._deadline:
            return
        if self._interrupted:
            self._tree.kill()
        else:
            self._interrupted, self._deadline = True, now + GRACE_SECONDS
            self._tree.interrupt()

    def _enforce_limits(self) -> None:
        self._breach = self._breach or self._find_breach()
        if self._breach:
            self._tree.kill()

    def _find_breach(self) -> Cause | None:
        members = self._tree.members()
        if all(total(m, members) > self._memory_allowed for m in (resident_memory, own_memory)):
            return self._out_of_memory()
        if total(psutil.Process.num_threads, members) > self._limits.processes:
            limit = f"{self._limits.processes} processes and threads"
            return Cause("crash", f"The cell went over the limit of {limit}.")
        try:
            on_disk = scratch.size(self._folder) + total(deleted_files_size, members)
        except OSError:
            return Cause("crash", "The cell made a folder that cannot be read.")
        if on_disk >= self._disk_allowed:
            limit = f"{self._limits.disk_mb} MB"
            return Cause("crash", f"The cell's files went over the disk limit of {limit}.")
        return None


def _read(line: bytes, request: Request) -> CellResult | None:
    """The result that a line holds, or None if it is no whole, valid reply to this request."""
    try:
        reply = decode_reply(line)
        value: Any = reply.value
        if request.function and value is not None:
            value = json.loads(value)
        outputs = msgspec.to_builtins(reply.outputs)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return None
    if reply.token != request.token or not line.endswith(b"\n"):
        return None
    message = " ".join(reply.message.split())
    return CellResult(outputs, reply.failure, message, value, reply.complained, request.count)


def _failed(result: CellResult | None, cause: Cause, request: Request) -> CellResult:
    name = {"timeout": "TimeoutError", "memory": "MemoryError", "exit": "SystemExit"}
    error = Error(name.get(cause.failure, "Crash"), cause.message, [cause.message])
    outputs = [*(result.outputs if result else []), msgspec.to_builtins(error)]
    complained = bool(result and result.complained)
    return CellResult(outputs, cause.failure, cause.message, None, complained, request.count)
