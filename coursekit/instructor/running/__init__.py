"""Runs students' cells, fast and confined.

The modules here belong to the grader's process. `kernel` is the other end, where cells run,
and `confinement` is what holds it in.
"""

from .confinement import confinement_problem
from .limits import Limits
from .protocol import CellResult, RunnerFault
from .runner import Runner
from .session import Session

__all__ = ["CellResult", "Limits", "Runner", "RunnerFault", "Session", "confinement_problem"]
