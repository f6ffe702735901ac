"""Keeps `multiprocessing` working without /dev/shm, which all submissions would share."""

import _multiprocessing
import ctypes
import mmap
import multiprocessing.context
import multiprocessing.heap
from typing import Any

from ..kernel import libc

NamedSemLock: Any = _multiprocessing.SemLock


class UnnamedSemLock(NamedSemLock):
    """A semaphore in memory that forks inherit."""

    def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> Any:
        memory = mmap.mmap(-1, mmap.PAGESIZE)
        address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        if libc().sem_init(ctypes.c_void_p(address), 1, value):
            raise OSError(ctypes.get_errno(), "A semaphore could not be made")
        semaphore = cls._rebuild(address, kind, maxvalue, None)
        semaphore.memory = memory
        return semaphore


def always_fork() -> None:
    vars(_multiprocessing)["SemLock"] = UnnamedSemLock
    vars(multiprocessing.heap.Arena)["_dir_candidates"].clear()
    context = vars(multiprocessing.context)
    fork = context["_concrete_contexts"]["fork"]
    context["_concrete_contexts"].update(spawn=fork, forkserver=fork)
    context["_default_context"]._default_context = fork
