"""The one place where an answer gets its verdict, for practice and for every way of grading."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from coursekit.problems.forms import Unusable
from coursekit.problems.parts import Function, Part, Written
from coursekit.problems.plain import Plain, describe


class Verdict(StrEnum):
    CORRECT = "correct"
    FOLLOWS = "follows"
    MISTAKE = "mistake"
    WRONG = "wrong"
    UNUSABLE = "unusable"
    BLANK = "blank"
    UNMARKED = "unmarked"
    FAULT = "fault"


@dataclass(frozen=True)
class Mark:
    """The verdict on one part. `message` is Markdown for a named mistake, else plain text."""

    name: str
    verdict: Verdict
    message: str = ""
    given: str = ""
    weight: float = 1

    @property
    def earned(self) -> bool:
        return self.verdict in (Verdict.CORRECT, Verdict.FOLLOWS)


def mark(parts: Sequence[Part], answers: Mapping[str, Plain]) -> list[Mark]:
    """A mark for each part, in order. Whatever goes wrong in a key is a fault, never a zero."""
    marks: dict[str, Mark] = {}
    values: dict[str, Any] = {}
    for part in parts:
        plain = answers.get(part.name)
        try:
            verdict, message = _judge(part, plain, values, marks)
        except Exception as error:
            verdict, message = Verdict.FAULT, f"{type(error).__name__}: {error}"
        given = "" if plain is None or isinstance(part, Function) else describe(plain)
        weight = 0 if isinstance(part, Written) else part.weight
        marks[part.name] = Mark(part.name, verdict, message, given, weight)
    return list(marks.values())


def share_earned(marks: Sequence[Mark]) -> float:
    total = sum(each.weight for each in marks)
    return sum(each.weight for each in marks if each.earned) / total if total else 0.0


def is_blank(plain: Plain) -> bool:
    return plain is None or (isinstance(plain, str) and not plain.strip())


def mistake_values(part: Part) -> Iterator[tuple[str, Any]]:
    """Each named mistake that gives a usable answer with these numbers, and that answer."""
    for message, value in part.known_mistakes().items():
        try:
            yield message, part.read(part.as_plain(value))
        except Unusable:
            continue


def followed(part: Part, values: Mapping[str, Any]) -> Any:
    """The answer that the given earlier answers lead to, or None if they lead nowhere."""
    if part.follow is None or not all(name in values for name in sources(part)):
        return None
    try:
        with np.errstate(all="ignore"):
            result = part.follow(*(values[name] for name in sources(part)))
        return None if result is None else part.read(part.as_plain(result))
    except (Unusable, ArithmeticError, IndexError, ValueError):
        return None  # The earlier answer lies outside the formula's domain.


def is_trivial_follow_through(part: Part, target: Any, slips: Mapping[str, Any]) -> bool:
    """Whether these wrong earlier answers leave no work in reaching `target`."""
    zeros = (_is_zero(slips[name]) for name in sources(part) if name in slips)
    return part.is_trivial(target) or any(zeros)


def sources(part: Part) -> list[str]:
    return list(inspect.signature(part.follow).parameters) if part.follow else []


def _judge(
    part: Part, plain: Plain, values: dict[str, Any], earlier: Mapping[str, Mark]
) -> tuple[Verdict, str]:
    if is_blank(plain):
        return Verdict.BLANK, ""
    _require_sound_key(part)
    try:
        given = values[part.name] = part.read(plain)
    except Unusable as problem:
        return Verdict.UNUSABLE, str(problem)
    if isinstance(part, Written):
        return Verdict.UNMARKED, ""
    if part.is_right(given):
        return Verdict.CORRECT, ""

    note = ""
    target = followed(part, values)
    if target is not None and part.matches(given, target):
        slips = [name for name in sources(part) if earlier[name].verdict != Verdict.CORRECT]
        if not slips:
            return Verdict.CORRECT, ""  # Only the rounding of a right answer was carried on.
        if not is_trivial_follow_through(part, target, {name: values[name] for name in slips}):
            return Verdict.FOLLOWS, f"It follows from your {' and '.join(slips)}."
        note = f"It fits your {' and '.join(slips)}, but that leaves nothing to work out here."
    for message, value in mistake_values(part):
        if part.matches(given, value):
            return Verdict.MISTAKE, message
    return Verdict.WRONG, note or part.explain(given)


def _require_sound_key(part: Part) -> None:
    try:
        sound = part.is_right(part.key)
    except Unusable as problem:
        raise ValueError(f"the key is not a usable answer. {problem}") from None
    if not sound:
        raise ValueError("the key fails its own test.")


def _is_zero(value: Any) -> bool:
    return isinstance(value, int | float | np.ndarray) and not np.any(value)
