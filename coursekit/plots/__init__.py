"""Plots. Each takes an optional `ax` and returns it."""

from coursekit.plots import curves, drawn_trees, regions, responses
from coursekit.plots.curves import *
from coursekit.plots.drawn_trees import *
from coursekit.plots.regions import *
from coursekit.plots.responses import *

__all__: list[str] = []
__all__ += curves.__all__
__all__ += drawn_trees.__all__
__all__ += regions.__all__
__all__ += responses.__all__
