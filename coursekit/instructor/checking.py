"""`coursekit check`: try a question on many draws, as students would."""

import keyword
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

from coursekit.bank import practice_questions
from coursekit.instructor.keys import explain_fault, graded_questions
from coursekit.instructor.maths import BadMaths, mathml, replace_maths
from coursekit.problems.display import problem_text, solution_text
from coursekit.problems.forms import Unusable
from coursekit.problems.markdown import Figure
from coursekit.problems.marking import Verdict, followed, mark, mistake_values
from coursekit.problems.parts import Function, Label, Part, Written
from coursekit.problems.plain import to_plain
from coursekit.problems.question import Problem, Question, public

# A fixed guess may beat chance by this much, plus three standard errors for the draws.
GUESSING_ALLOWANCE = 0.1
CHANCE_FOR_A_NUMBER = 0.2
DRAWS_WITH_FIGURES = 2
LEAST_DRAWS_WORTH_SHARING = 2000
RESERVED_GIVENS = {"check", "hint", "solution", "id", "seed"}

_NOT_PROSE = re.compile(r"```.*?```|`[^`\n]*`|\\\$", re.S)
_RAW = re.compile(r"\$|\\[A-Za-z]{2}|np\.(float|int)64\(")


class Flaw(Exception):
    pass


def course_questions(root: Path) -> dict[str, Question]:
    """The practice bank and the course's graded questions, the latter as ASSIGNMENT/ID."""
    found = dict(practice_questions())
    for path in sorted((root / "autograde_tests").glob("[!_]*.py")):
        for question in graded_questions(root, path.stem).values():
            if question not in found.values():
                found[f"{path.stem}/{question.id}"] = question
    return found


def find_flaws(
    root: Path, questions: Mapping[str, Question], draws: int
) -> Iterator[tuple[str, str | None]]:
    """Each label with its question's flaw. A long check is shared among the cores."""
    if len(questions) * draws < LEAST_DRAWS_WORTH_SHARING:
        yield from ((label, find_flaw(question, draws)) for label, question in questions.items())
        return
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        flaws = pool.map(partial(_flaw_by_label, root, draws), questions)
        yield from zip(questions, flaws, strict=True)


# A question cannot be pickled, so each process loads its own, once.
_loaded_questions = cache(course_questions)


def _flaw_by_label(root: Path, draws: int, label: str) -> str | None:
    return find_flaw(_loaded_questions(root)[label], draws)


def find_flaw(question: Question, draws: int, seed: int = 0) -> str | None:
    """The first thing that is wrong with the question, in one line, or None."""
    rng = np.random.default_rng([seed, *question.id.encode()])
    problems = []
    try:
        for number in range(draws):
            givens, problem = question.new_variant(rng)
            _check_names(problem, set(public(givens)))
            _check_verdicts(problem)
            _check_text(problem, with_figures=number < DRAWS_WITH_FIGURES)
            problems.append(problem)
        for name in dict.fromkeys(part.name for problem in problems for part in problem.parts):
            _check_guessing([p for problem in problems for p in problem.parts if p.name == name])
    except (Flaw, BadMaths) as flaw:
        return str(flaw)
    except Exception as error:
        return explain_fault(error)
    return None


def _check_names(problem: Problem, givens: set[str]) -> None:
    for name in [*givens, *(part.name for part in problem.parts)]:
        if not name.isidentifier() or keyword.iskeyword(name) or name in ("ck", "np", "student_id"):
            raise Flaw(f"{name!r} cannot be the name of a given or a part")
    if reserved := givens & RESERVED_GIVENS:
        raise Flaw(f"{min(reserved)!r} cannot be the name of a given")


def _check_verdicts(problem: Problem) -> None:
    parts = [part for part in problem.parts if not isinstance(part, Written)]
    exact = {
        p.name: {"returned": p.key} if isinstance(p, Function) else to_plain(p.answer)
        for p in parts
    }
    rounded = exact | {
        p.name: to_plain(p.as_typed(p.key)) for p in parts if not isinstance(p, Function)
    }
    for what, answers in (("the key", exact), ("the key rounded as asked", rounded)):
        for each in mark(parts, answers):
            if each.verdict != Verdict.CORRECT:
                raise Flaw(f"{each.name}: {what} is marked {each.verdict}. {each.message}")
    for position, part in enumerate(parts):
        earlier = {other.name: other.key for other in parts[:position]}
        if part.follow and ((got := followed(part, earlier)) is None or not part.is_right(got)):
            raise Flaw(f"{part.name}: follow, given the earlier keys, does not give this key")
        for message, plain in _mistakes_as_typed(part):
            verdict = mark(parts[: position + 1], exact | {part.name: plain})[-1]
            if (verdict.verdict, verdict.message) != (Verdict.MISTAKE, message):
                raise Flaw(f"{part.name}: {message!r} is marked {verdict.verdict} instead")


def _mistakes_as_typed(part: Part) -> Iterator[tuple[str, Any]]:
    """Labels are few, so one that the key or an earlier mistake has taken is passed over."""
    taken = [part.key] if isinstance(part, Label) else []
    for message, value in mistake_values(part):
        if isinstance(part, Function):
            yield message, {"returned": value}
        elif not any(value == other for other in taken):
            yield message, to_plain(part.as_typed(value))
        taken += [value] if isinstance(part, Label) else []


def _check_text(problem: Problem, with_figures: bool) -> None:
    if not with_figures:
        problem.prompt = [block for block in problem.prompt if not isinstance(block, Figure)]
        for part in problem.parts:
            part.steps = [block for block in part.steps if not isinstance(block, Figure)]
    messages = [message for part in problem.parts for message in part.mistakes]
    for text in (problem_text(problem), solution_text(problem), problem.hint, *messages):
        check_maths(text)


def check_maths(markdown: str) -> None:
    def rendered_away(latex: str, block: bool) -> str:
        mathml(latex, block=block)
        return ""

    prose = _NOT_PROSE.sub("", replace_maths(markdown, rendered_away))
    if stray := _RAW.search(prose):
        around = prose[max(stray.start() - 30, 0) : stray.end() + 30]
        raise Flaw(f"maths or code shows as raw text in {around!r}")


def _check_guessing(drawn: list[Part]) -> None:
    """The likeliest guesses are the commonest answers, so those are the ones tried."""
    first = drawn[0]
    if isinstance(first, Function | Written) or len(drawn) < 10:
        return
    typed = [to_plain(part.as_typed(part.key)) for part in drawn]
    counts = Counter(map(repr, typed))
    if len(counts) == 1:
        raise Flaw(f"{first.name}: the answer is {typed[0]!r} on every draw")
    guesses = [typed[list(map(repr, typed)).index(text)] for text, _ in counts.most_common(10)]
    if not first.has_few_options:
        shape = np.shape(first.answer) if first.form.kind == "array" else ()
        guesses += [to_plain(np.full(shape, value)) for value in (0, 0.5, 1)]
    chance = CHANCE_FOR_A_NUMBER
    if first.has_few_options:
        chance = float(np.mean([1 / len(part.form.options) for part in drawn]))
    allowed = chance + GUESSING_ALLOWANCE + 3 * np.sqrt(chance * (1 - chance) / len(drawn))
    for guess in guesses:
        wins = np.mean([_wins(part, guess) for part in drawn])
        if wins > allowed:
            raise Flaw(f"{first.name}: always answering {guess!r} wins {wins:.0%} of the time")


def _wins(part: Part, guess: Any) -> bool:
    try:
        return part.is_right(part.read(guess))
    except Unusable:
        return False
