"""A kernel and everything that it started."""

import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil


def in_group(pid: int, group: int) -> bool:
    try:
        return sys.platform != "win32" and os.getpgid(pid) == group
    except OSError:
        return False


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


class ProcessTree:
    """The leader heads a process group. If `sealed`, no descendant can leave that group."""

    def __init__(self, pid: int, *, sealed: bool) -> None:
        self.leader = psutil.Process(pid)
        self.sealed = sealed
        self._seen: set[psutil.Process] = set()

    def members(self) -> set[psutil.Process]:
        found = {self.leader}
        for pid in psutil.pids():
            if pid != self.leader.pid and in_group(pid, self.leader.pid):
                with suppress(psutil.Error):
                    found.add(psutil.Process(pid))
        if not self.sealed:
            with suppress(psutil.Error):
                found.update(self.leader.children(recursive=True))
            found.update(filter(is_alive, self._seen))
            self._seen = found
        return found

    def interrupt(self) -> None:
        with suppress(OSError):
            if sys.platform == "win32":
                os.kill(self.leader.pid, signal.CTRL_BREAK_EVENT)
            else:
                os.killpg(self.leader.pid, signal.SIGINT)

    def kill(self) -> None:
        if not self.sealed:
            self._kill_one_by_one()
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self.leader.pid, signal.SIGKILL)

    def _kill_one_by_one(self) -> None:
        # The leader goes last, because descendants are found through it.
        with suppress(psutil.Error):
            self.leader.suspend()
        give_up = time.monotonic() + 5
        while time.monotonic() < give_up:
            others = list(filter(is_alive, self.members() - {self.leader}))
            if not others:
                break
            for process in others:
                with suppress(psutil.Error):
                    process.kill()
            time.sleep(0.005)
        with suppress(psutil.Error):
            self.leader.kill()


def total(measure: Callable[[psutil.Process], int], processes: set[psutil.Process]) -> int:
    amount = 0
    for process in processes:
        with suppress(psutil.Error, OSError):
            amount += measure(process)
    return amount


def resident_memory(process: psutil.Process) -> int:
    return process.memory_info().rss


def own_memory(process: psutil.Process) -> int:
    """Counts a page that forks share only once, but is much slower than `resident_memory`."""
    try:
        memory = process.memory_full_info()
    except psutil.AccessDenied:
        return resident_memory(process)
    return getattr(memory, "pss", memory.uss)


def deleted_files_size(process: psutil.Process) -> int:
    """Bytes in files that are open but have no name, which only Linux shows."""
    files = {}
    for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
        with suppress(OSError):
            status = descriptor.stat()
            if status.st_nlink == 0:
                files[status.st_ino] = status.st_size
    return sum(files.values())
