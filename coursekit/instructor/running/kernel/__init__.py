"""The process in which cells run. Forked and spawned kernels share all of this code."""

import ctypes
import functools
import gc
import site
import sys
from pathlib import Path

import msgspec

from ..protocol import Setup

SOLUTIONS = ("coursekit.notebooks", "coursekit.autograde_tests")
PR_SET_CHILD_SUBREAPER = 36

gc.disable()  # until the warm-up ends: imports make little garbage, and looking for it is slow


def read_setup() -> Setup:
    return msgspec.json.decode(Path(sys.argv[1]).read_bytes(), type=Setup)


def prefixes() -> set[Path]:
    """The folders of this Python environment."""
    return {Path(prefix).resolve() for prefix in (sys.prefix, sys.base_prefix, *site.PREFIXES)}


@functools.cache
def libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def adopt_orphans() -> None:
    """Keep descendants under this process, where they can be found and ended."""
    if sys.platform == "linux":
        libc().prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
