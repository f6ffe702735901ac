"""Plots. Each takes an optional `ax` and returns it."""

import inspect

from coursekit.plots.curves import *
from coursekit.plots.drawn_trees import *
from coursekit.plots.regions import *
from coursekit.plots.responses import *


def __getattr__(name: str) -> list[str]:
    """Supplies `__all__`. Assigning a computed list would hide the names from type checkers."""
    if name != "__all__":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return [key for key, item in globals().items() if key[0] != "_" and not inspect.ismodule(item)]
