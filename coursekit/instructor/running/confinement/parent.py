"""The warm parent: imports everything once, then forks a confined kernel on each request.

It never reads a kernel's pipes or folder, so no fork inherits anything of another submission.
With each request comes a leash, a socket on which the parent sends the kernel's pid and, once the
grader lets go, the exit status.
"""

import os
import select
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NoReturn

from ..kernel import adopt_orphans, libc, read_setup
from ..kernel.serving import Kernel
from ..kernel.warming import warm_up
from .files import reading_rules
from .forking import always_fork
from .sandbox import Sandbox
from .syscalls import answer

PR_SET_PDEATHSIG = 1


class Parent:
    def __init__(self) -> None:
        self._control = socket.socket(fileno=os.dup(0))
        with Path(os.devnull).open() as nothing:
            os.dup2(nothing.fileno(), 0)
        self._setup = read_setup()
        always_fork()
        self._cells = warm_up(self._setup)
        secrets = list(map(Path, self._setup.secrets))
        self._sandbox = Sandbox(reading_rules(secrets, Path(self._setup.root)))
        self._poll = select.poll()
        self._handlers: dict[int, Callable[[int, int], None]] = {}
        adopt_orphans()

    def serve(self) -> NoReturn:
        self._watch(self._control.fileno(), self._fork)
        while True:
            # A handler may close one descriptor and open another with the same number, but it
            # closes only its own, so the other events stay valid.
            for descriptor, events in self._poll.poll():
                self._handlers[descriptor](descriptor, events)

    def _watch(self, descriptor: int, handler: Callable[[int, int], None]) -> None:
        self._handlers[descriptor] = handler
        self._poll.register(descriptor, select.POLLIN)

    def _close(self, descriptor: int) -> None:
        del self._handlers[descriptor]
        self._poll.unregister(descriptor)
        os.close(descriptor)

    def _fork(self, control: int, events: int) -> None:
        message, descriptors, _, _ = socket.recv_fds(self._control, 16, 3)
        if not message:
            os._exit(0)
        leash, requests, replies = descriptors
        ours, theirs = socket.socketpair()
        pid = os.fork()
        if pid == 0:
            for descriptor in (*self._handlers, leash, ours.detach()):
                os.close(descriptor)
            self._become_kernel(requests, replies, theirs)
        with suppress(OSError):  # the fork does the same, and either may come first
            os.setpgid(pid, pid)
        for descriptor in requests, replies, theirs.detach():
            os.close(descriptor)
        self._watch(ours.detach(), partial(self._take_listener, pid))
        self._watch(leash, partial(self._reap, pid))
        with suppress(OSError):
            os.write(leash, b"%d" % pid)

    def _become_kernel(self, requests: int, replies: int, parent: socket.socket) -> NoReturn:
        def confine(folder: str) -> None:
            listener = self._sandbox.enter(folder)
            with parent:
                socket.send_fds(parent, [b"listener"], [listener])
            os.close(listener)

        try:
            os.setpgid(0, 0)
            libc().prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
            Kernel(self._cells, self._setup.limits, requests, replies).serve(confine)
        except BaseException:
            traceback.print_exc()
            sys.stderr.flush()
        finally:
            os._exit(1)

    def _take_listener(self, pid: int, descriptor: int, events: int) -> None:
        with socket.socket(fileno=os.dup(descriptor)) as kernel:
            for listener in socket.recv_fds(kernel, 16, 1)[1]:
                self._watch(listener, partial(self._supervise, pid))
        self._close(descriptor)

    def _supervise(self, pid: int, listener: int, events: int) -> None:
        if events & select.POLLIN:
            answer(listener, pid, self._setup.limits.processes)
        else:
            self._close(listener)

    def _reap(self, pid: int, leash: int, events: int) -> None:
        os.killpg(pid, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        with suppress(ChildProcessError):
            while True:
                os.waitpid(-pid, 0)
        with suppress(OSError):
            os.write(leash, b"%d" % status)
        self._close(leash)


if __name__ == "__main__":
    Parent().serve()
