"""A question is written once: `draw` makes the givens, and a solver turns them into a problem."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

from coursekit.problems.givens import freeze, thaw
from coursekit.problems.markdown import Block
from coursekit.problems.marking import mistake_values
from coursekit.problems.parts import Choice, Part
from coursekit.problems.topics import TOPICS

Vector: TypeAlias = np.ndarray
Matrix: TypeAlias = np.ndarray
Rng: TypeAlias = np.random.Generator
Givens: TypeAlias = dict[str, Any]

MOST_DRAWS = 500
_OPTION_ORDER = "_option_order"


class Problem:
    """A prompt (text, tables, matrices, figures) and its parts, for one set of givens.

    `fair=False` asks for another draw, say because a value sits on a boundary. Numbers that
    are already issued are still marked.
    """

    def __init__(self, *pieces: Block | Part, hint: str = "", fair: Any = True) -> None:
        self.prompt = [piece for piece in pieces if not isinstance(piece, Part)]
        self.parts = [piece for piece in pieces if isinstance(piece, Part)]
        self.hint = hint
        self.fair = bool(fair)
        if not self.parts or len({part.name for part in self.parts}) < len(self.parts):
            raise ValueError("A problem needs at least one part, each with a name of its own.")

    def tells_mistakes_apart(self) -> bool:
        """Whether no rounding could make one named mistake pass as the key, or as another."""
        for part in self.parts:
            if part.has_few_options:
                continue
            values = [part.key, *(value for _, value in mistake_values(part))]
            for first, second in combinations(values, 2):
                if part.matches(first, second, widen=2) or part.matches(second, first, widen=2):
                    return False
        return True


@dataclass(frozen=True)
class Question:
    id: str
    title: str
    topic: str | None
    calculator: bool
    draw: Callable[[Rng], Givens | None]
    solver: Callable[..., Problem]

    def new_variant(self, rng: Rng) -> tuple[Givens, Problem]:
        """Frozen givens that make a fair problem, and that problem."""
        for _ in range(MOST_DRAWS):
            drawn = self.draw(rng)
            if drawn is None:
                continue
            frozen = {name: freeze(value) for name, value in drawn.items()}
            frozen[_OPTION_ORDER] = int(rng.integers(2**31))
            problem = self.solve(frozen)
            if problem.fair and problem.tells_mistakes_apart():
                return frozen, problem
        raise ValueError(
            f"none of {MOST_DRAWS} draws was fair with the key and every mistake different."
        )

    def solve(self, frozen: Mapping[str, Any]) -> Problem:
        givens = {name: thaw(value) for name, value in frozen.items()}
        order = givens.pop(_OPTION_ORDER, 0)
        problem = self.solver(**givens)
        for position, part in enumerate(problem.parts):
            if isinstance(part, Choice):
                part.arrange(order + position)
        return problem


def question(
    id: str,
    *,
    draw: Callable[[Rng], Givens | None],
    title: str = "",
    topic: str | None = None,
    calculator: bool = True,
) -> Callable[[Callable[..., Problem]], Question]:
    """Make a question of a solver whose parameters are the keys that `draw` returns.

    `draw` returns None to be called again. A given whose name starts with an underscore is
    never shown or released. `calculator=False` keeps the question off printed exams.
    """
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", id, re.ASCII):
        raise ValueError(f"The question id {id!r} may hold only letters, digits, - and _.")
    if topic is not None and topic not in TOPICS:
        raise ValueError(f"{id}: there is no topic {topic!r}. Choose from {', '.join(TOPICS)}.")
    title = title or id.replace("-", " ").capitalize()
    return lambda solver: Question(id, title, topic, calculator, draw, solver)


def public(frozen: Mapping[str, Any]) -> Givens:
    return {name: value for name, value in frozen.items() if not name.startswith("_")}


def questions_in(*modules: ModuleType) -> dict[str, Question]:
    found: dict[str, Question] = {}
    for module in modules:
        for value in vars(module).values():
            if isinstance(value, Question) and found.setdefault(value.id, value) is not value:
                raise ValueError(f"Two questions have the id {value.id!r}.")
    return found
