"""Does once what every submission would otherwise repeat."""

import gc
import sys
import sysconfig
import warnings
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from ..environment import use_stand_ins
from ..protocol import Request, Setup
from . import SOLUTIONS, prefixes
from .cells import Cells
from .shell import create_shell

REHEARSAL = ("print(1)\n1.5", "assert 1 == 2", "%pwd")
PLOT = r"""
def rehearse():
    import matplotlib.pyplot as plt
    plt.plot([0, 1], label="line")
    plt.scatter([0], [1])
    plt.legend()
    plt.title("title")
    plt.show()
try:
    rehearse()
finally:
    del rehearse
"""


def warm_up(setup: Setup) -> Cells:
    _forget_secret_paths(list(map(Path, setup.secrets)))
    use_stand_ins(Path(setup.root))
    sys.argv = ["ipykernel_launcher"]
    cells = Cells(create_shell(setup.root), setup.limits)
    for name in setup.imports:
        if not name.startswith(SOLUTIONS):
            with suppress(Exception, SystemExit):
                import_module(name)
    for name in setup.datasets:
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            getattr(import_module("coursekit.datasets"), name)()
    plots = any(name.startswith(("matplotlib", "seaborn")) for name in setup.imports)
    with cells.shell.outputs.as_standard_streams():
        for source in (*REHEARSAL, PLOT) if plots else REHEARSAL:
            cells.execute(Request(source, test=True, count=0, room=100_000), lambda: None)
    gc.freeze()  # a collection would touch, and so copy, every page that a fork shares
    gc.enable()
    return cells


def _forget_secret_paths(secrets: list[Path]) -> None:
    """A .pth file may have put the course folder on the import path."""
    libraries = [Path(sysconfig.get_path("purelib")).resolve(), *(prefixes() - set(secrets))]

    def is_secret(entry: Path) -> bool:
        around = [folder for folder in (*secrets, *libraries) if entry.is_relative_to(folder)]
        return bool(around) and max(around, key=lambda folder: len(folder.parts)) in secrets

    sys.path[:] = [entry for entry in sys.path if not is_secret(Path(entry).resolve())]
