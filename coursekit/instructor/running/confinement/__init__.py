"""Holds a kernel in, with Landlock for files and seccomp for the rest.

Neither needs privileges or namespaces, so root and an ordinary user get the same confinement.
The modules of this package are imported only by the processes that they confine.
"""

import functools
import subprocess
import sys

from ..environment import clean_environment, start_module


@functools.cache
def confinement_problem() -> str | None:
    """Why this system cannot confine students' code, or None if a trial shows that it can."""
    if sys.platform != "linux":
        return "Confinement needs Linux."
    probe = start_module(
        f"{__name__}.sandbox",
        env=clean_environment(),
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    complaint = probe.communicate()[1].decode(errors="replace").strip()
    if probe.returncode == 0:
        return None
    return complaint.rpartition("\n")[2] or f"A trial ended with status {probe.returncode}."
