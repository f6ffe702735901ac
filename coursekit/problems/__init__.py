"""What a problem is, how an answer is marked, and how both are shown."""

from coursekit.problems.markdown import Figure, num, tex
from coursekit.problems.parts import (
    Array,
    Choice,
    Count,
    Example,
    Function,
    Indices,
    Label,
    Number,
    Written,
)
from coursekit.problems.question import Givens, Matrix, Problem, Question, Rng, Vector, question

__all__ = [
    "Array",
    "Choice",
    "Count",
    "Example",
    "Figure",
    "Function",
    "Givens",
    "Indices",
    "Label",
    "Matrix",
    "Number",
    "Problem",
    "Question",
    "Rng",
    "Vector",
    "Written",
    "num",
    "question",
    "tex",
]
