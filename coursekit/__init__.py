"""Formulas, plots, data and practice for a course in high-dimensional statistics.

>>> import coursekit as ck
>>> ck.k_hat([0.035, 0.001, 0.6, 0.03], alpha=0.05)
3
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coursekit import datasets as datasets
    from coursekit.formulas import *
    from coursekit.plots import *
    from coursekit.student import *

# Loaded on first use and in this order, so the command line never pays for pandas
# and a formula never pays for matplotlib.
_EXPORTERS = ("formulas", "student", "plots")
_SUBMODULES = (*_EXPORTERS, "bank", "datasets", "problems")


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"{__name__}.{name}")
    if name == "__all__":
        return __dir__()
    if not name.startswith("_"):
        for exporter in map(__getattr__, _EXPORTERS):
            if name in exporter.__all__:
                globals()[name] = getattr(exporter, name)
                return globals()[name]
    raise AttributeError(f"module 'coursekit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return ["datasets", *(name for part in _EXPORTERS for name in __getattr__(part).__all__)]
