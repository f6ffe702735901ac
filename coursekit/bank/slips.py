"""Named mistakes that show on some draws only."""

from typing import Any

import numpy as np


def that_show(answer: Any, mistakes: dict[str, Any]) -> dict[str, Any]:
    """The mistakes, with None for each that gives the answer or repeats an earlier one.

    Without this, every draw would have to trigger every mistake.
    """
    taken, shown = [answer], {}
    for message, value in mistakes.items():
        shown[message] = None if any(np.array_equal(value, old) for old in taken) else value
        taken.append(value)
    return shown
