"""Draws and parts that more than one assignment uses."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from coursekit.problems import Givens, Label, Rng, Vector


def a_seed(rng: Rng) -> Givens:
    """The only given of a function to write: it fixes the hidden inputs."""
    return {"_seed": rng.integers(2**31)}


def some_rows(rng: Rng, rows: int | Vector, size: int | np.integer) -> Vector:
    return np.sort(rng.choice(rows, size, replace=False))


def pick(rng: Rng, options: Sequence[str], size: int) -> list[str]:
    """Some of the options, in their own order."""
    return [options[position] for position in some_rows(rng, len(options), size)]


def lead(scores: Vector) -> float:
    """How far the largest score is ahead of the next."""
    second, first = np.sort(scores)[-2:]
    return float(first - second)


def looks_worked(*answers: float | Vector) -> bool:
    """Whether each answer could be a calculation's, unlike 1, 0.5 or an identity matrix.

    For follow-through that a made-up answer would make free. A fair draw's key must pass too.
    """
    return all(np.any(np.asarray(answer) % 0.5) for answer in answers)


def unless_near(result: Any, given: Any) -> Any:
    """A follow-through result, or None if it could be had by copying `given`."""
    return None if np.allclose(result, given, rtol=0, atol=0.05) else result


class Line(NamedTuple):
    """A line of a program, the way it is spoiled, and what it has to do."""

    right: str
    wrong: str
    duty: str


def spoil_a_line(rng: Rng, program: Sequence[Line]) -> Givens:
    spoiled = rng.integers(len(program)) + 1
    lines = [line.wrong if k == spoiled else line.right for k, line in enumerate(program, 1)]
    return {"lines": lines, "_spoiled": spoiled}


def listing(lines: Sequence[str]) -> str:
    width = max(map(len, lines))
    numbered = (f"{line:{width}}  # {k}" for k, line in enumerate(lines, 1))
    return "\n".join(["```python", *numbered, "```"])


def wrong_line_part(program: Sequence[Line], spoiled: int) -> Label:
    line = program[spoiled - 1]
    return Label(
        "wrong_line",
        ask="Exactly one line is wrong. Which?",
        options=range(1, len(program) + 1),
        answer=spoiled,
        steps=[f"Line {spoiled} must ensure that {line.duty}: `{line.right.strip()}`"],
        mistakes={
            f"That line is right: {other.duty}.": k
            for k, other in enumerate(program, 1)
            if k != spoiled
        },
    )
