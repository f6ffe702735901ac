"""Two ways to get a warm kernel: fork a confined one, or spawn an unconfined one."""

import os
import socket
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import msgspec

from .environment import start_module
from .janitor import Janitor
from .processes import ProcessTree
from .protocol import RunnerFault, Setup

WARM_UP_SECONDS = 300


@dataclass
class Launched:
    tree: ProcessTree
    requests: IO[bytes]
    replies: IO[bytes]
    wait: Callable[[], int]  # for the exit status, once the tree has been killed


class Launcher:
    def __init__(self, setup: Setup, environment: dict[str, str]) -> None:
        self._root = Path(setup.root)
        self._setup = self._root / "setup.json"
        self._setup.write_bytes(msgspec.json.encode(setup))
        self._log = self._root / "warm-up.log"
        self._environment = environment
        self._lock = threading.Lock()
        self._closed = False
        self.janitor = Janitor(self._root, environment)

    def launch(self) -> Launched:
        raise NotImplementedError

    def close(self) -> None:
        """End every process and remove every scratch folder."""
        with self._lock:
            self._closed = True
        self.janitor.finish()

    def check_open(self) -> None:
        if self._closed:
            raise RunnerFault("Grading was stopped.")

    def fault(self, what: str) -> RunnerFault:
        """A fault, with the last thing that a kernel said before it ran any cell."""
        last_words = []
        with suppress(OSError):
            last_words = self._log.read_text(errors="replace").splitlines()[-1:]
        return RunnerFault(" ".join([what, *last_words]))

    def _start(self, module: str, **options: Any) -> subprocess.Popen[bytes]:
        with self._log.open("ab") as log:
            process = start_module(
                f"{__package__}.{module}",
                str(self._setup),
                env=self._environment,
                cwd=self._root,
                stderr=log,
                **options,
            )
        self.janitor.watch(process.pid)
        return process


class Forker(Launcher):
    def __init__(self, setup: Setup, environment: dict[str, str]) -> None:
        super().__init__(setup, environment)
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._parent = self._start("confinement.parent", stdin=theirs)

    def launch(self) -> Launched:
        leash, their_leash = socket.socketpair(type=socket.SOCK_SEQPACKET)
        leash.settimeout(WARM_UP_SECONDS)
        (their_requests, requests), (replies, their_replies) = os.pipe(), os.pipe()
        theirs = [their_leash.detach(), their_requests, their_replies]
        with suppress(OSError):  # then the leash closes, which is reported below
            socket.send_fds(self._control, [b"fork"], theirs)
        for descriptor in theirs:
            os.close(descriptor)

        def receive() -> int:
            try:
                return int(leash.recv(32))
            except (OSError, ValueError):
                leash.close()
                raise self.fault("The process that starts kernels has stopped.") from None

        def wait() -> int:
            with leash:
                leash.shutdown(socket.SHUT_WR)
                return receive()

        pipes = os.fdopen(requests, "wb"), os.fdopen(replies, "rb")
        try:
            tree = ProcessTree(receive(), sealed=True)
        except BaseException:
            for pipe in pipes:
                pipe.close()
            raise
        self.janitor.watch(tree.leader.pid)
        return Launched(tree, *pipes, wait)

    def close(self) -> None:
        super().close()
        self._control.close()
        self._parent.wait()


class Spawner(Launcher):
    def __init__(self, setup: Setup, environment: dict[str, str]) -> None:
        super().__init__(setup, environment)
        self._next = self._spawn()

    def launch(self) -> Launched:
        with self._lock:
            self.check_open()
            process, self._next = self._next, self._spawn()
        assert process.stdin and process.stdout
        tree = ProcessTree(process.pid, sealed=False)
        return Launched(tree, process.stdin, process.stdout, process.wait)

    def close(self) -> None:
        super().close()
        self._next.communicate()

    def _spawn(self) -> subprocess.Popen[bytes]:
        return self._start("kernel", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
