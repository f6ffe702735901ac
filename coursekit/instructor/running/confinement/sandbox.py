"""Shuts the calling process in. Run as a module, it is the trial behind `confinement_problem`."""

import ctypes
import os
import struct
import sys
from collections.abc import Sequence

from py_landlock import LandlockError
from py_landlock.prctl import set_no_new_privs

from ..kernel import libc
from .files import Rule, restrict_files

CAPABILITY_VERSION = 0x20080522
READ_ANY_FILE = 1 << 2  # CAP_DAC_READ_SEARCH


class Sandbox:
    """Prepared once, in the warm parent, and entered by each of its forks."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        from .syscalls import Filter  # fails where libseccomp is missing

        self._rules = rules
        self._filter = Filter()
        set_no_new_privs()

    def enter(self, folder: str) -> int:
        """Returns the descriptor on which this process's signals and forks await an answer."""
        restrict_files(self._rules, folder)
        _drop_capabilities()
        return self._filter.load()


def _drop_capabilities() -> None:
    """Root goes on reading an environment in someone's home folder, as far as Landlock lets it."""
    header = ctypes.create_string_buffer(struct.pack("Ii", CAPABILITY_VERSION, 0))
    held = ctypes.create_string_buffer(24)
    failed = libc().capget(header, held)
    kept = struct.unpack_from("I", held)[0] & READ_ANY_FILE
    if failed or libc().capset(header, struct.pack("6I", kept, kept, 0, 0, 0, 0)):
        raise OSError(ctypes.get_errno(), "Privileges could not be dropped")


def main() -> None:
    try:
        Sandbox([]).enter("/proc/self")
    except (LandlockError, OSError, RuntimeError) as error:
        sys.exit(f"Confinement needs Linux 6.2 with Landlock on, and libseccomp 2.5: {error}")
    try:
        os.scandir("/")
    except PermissionError:
        return
    sys.exit("Landlock was set up, but did not stop a read.")


if __name__ == "__main__":
    main()
