"""Keeps SciPy's BLAS threads from competing with NumPy's.

Their wheels each bring a thread pool, whose idle threads spin. Code that goes back and forth
between the two is then up to twice as slow as on one thread.
"""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any


def quiet_scipy(rows: int = 0, worth_threads: int = 1000) -> AbstractContextManager[Any]:
    """Within it, SciPy works on one thread, unless its matrix has rows enough to gain by more."""
    return _scipys_pool().limit(limits=1) if rows < worth_threads else nullcontext()


@cache
def _scipys_pool() -> Any:
    """Empty where the two share one library, as under conda."""
    from threadpoolctl import ThreadpoolController

    import_module("scipy.linalg")
    pools = ThreadpoolController()
    paths = [Path(pool["filepath"]) for pool in pools.info()]
    return pools.select(filepath=[str(p) for p in paths if {"scipy", "scipy.libs"} & {*p.parts}])
