"""What notebooks call."""

from coursekit.student.assignment import check, show, start
from coursekit.student.figures import show_figure, show_sliders
from coursekit.student.mock_exams import mock_exam
from coursekit.student.practising import practice, questions, worked_example

__all__ = [
    "check",
    "mock_exam",
    "practice",
    "questions",
    "show",
    "show_figure",
    "show_sliders",
    "start",
    "worked_example",
]
