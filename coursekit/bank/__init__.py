"""Practice questions, a module a topic."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from coursekit.problems.question import Question, questions_in
from coursekit.problems.topics import TOPICS


@cache
def practice_questions() -> dict[str, Question]:
    """Every question of the bank by id, in the order of the lessons."""
    modules = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
    order: list[str | None] = [*TOPICS, None]
    found = questions_in(*modules).values()
    return {each.id: each for each in sorted(found, key=lambda each: order.index(each.topic))}
