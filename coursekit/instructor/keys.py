"""An assignment's key: its questions, and the numbers that were issued for them."""

import re
import sys
import threading
import traceback
from functools import cache
from importlib import import_module, invalidate_caches
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import msgspec

from coursekit.instructor.errors import CourseError
from coursekit.instructor.files import files_in, write_whole

if TYPE_CHECKING:
    from coursekit.problems.question import Problem, Question

FORMAT = 1


class IssuedVariant(msgspec.Struct):
    givens: dict[str, Any]
    # The options of each choice, in the order that students saw them.
    options: dict[str, list[str]] = {}


class Issued(msgspec.Struct):
    """Every variant ever drawn for an assignment, private givens included."""

    format: int = FORMAT
    questions: dict[str, list[IssuedVariant]] = {}


def issued_path(root: Path, name: str) -> Path:
    return root / "issued" / f"{name}.json"


def read_issued(root: Path, name: str) -> Issued:
    path = issued_path(root, name)
    try:
        issued = msgspec.json.decode(path.read_bytes(), type=Issued)
    except (FileNotFoundError, msgspec.DecodeError) as error:
        raise CourseError(
            f"{path} holds the numbers that students were given, and cannot be read ({error}). "
            "Restore it from a backup."
        ) from None
    if issued.format > FORMAT:
        raise CourseError(f"{path} was written by a newer coursekit. Upgrade to use it.")
    return issued


def write_issued(root: Path, name: str, issued: Issued) -> None:
    write_whole(issued_path(root, name), msgspec.json.encode(issued))


def key_files(root: Path, name: str) -> dict[str, Path]:
    """The assignment's module, every file beside it that it names, and the issued numbers."""
    others = files_in(root / "autograde_tests")
    found = {"issued": issued_path(root, name)} if issued_path(root, name).exists() else {}
    wanted = {name}
    while named := [file for file in others if re.split(r"[./]", file)[0] in wanted]:
        for file in named:
            found[file] = others.pop(file)
            if file.endswith(".py"):
                wanted |= set(re.findall(r"[\w-]+", found[file].read_text("utf-8", "replace")))
    return found


def graded_questions(root: Path, name: str) -> dict[str, "Question"]:
    """The questions in `autograde_tests/NAME.py`, read afresh on every call."""
    from coursekit.problems.question import questions_in

    path = root / "autograde_tests" / f"{name}.py"
    if not path.exists():
        return {}
    # A package of its own lets modules import each other and keeps two courses apart.
    spec = ModuleSpec(f"autograde_tests_{uuid4().hex}", None, is_package=True)
    spec.submodule_search_locations = [str(path.parent)]
    sys.modules[spec.name] = module_from_spec(spec)
    invalidate_caches()
    # Cached bytecode is trusted by size and second, and would hide a quick correction.
    was_off, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        return questions_in(import_module(f"{spec.name}.{name}"))
    except Exception as error:
        raise CourseError(f"{path} cannot be loaded: {explain_fault(error)}") from error
    finally:
        sys.dont_write_bytecode = was_off


def explain_fault(error: BaseException) -> str:
    """The error on one line, with the last line of a key that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = [f for f in frames if Path(f.filename).parent.name in ("autograde_tests", "bank")]
    where = f" ({Path(ours[-1].filename).name}, line {ours[-1].lineno})" if ours else ""
    return " ".join(f"{type(error).__name__}: {error}{where}".split())


class AnswerKey:
    """Solves issued numbers with today's solvers, so a corrected key regrades them."""

    def __init__(self, root: Path, name: str, issued: Issued | None = None) -> None:
        self.name = name
        self.issued = read_issued(root, name) if issued is None else issued
        self._own = graded_questions(root, name)
        self.problem = cache(self._solve)
        # Running a reference function swaps sys.stdout and the warning filters.
        self.lock = threading.RLock()

    def question(self, question_id: str) -> "Question":
        """The assignment's own question, or else the practice question with that id."""
        if question_id in self._own:
            return self._own[question_id]
        from coursekit.bank import practice_questions

        if question_id not in practice_questions():
            raise CourseError(
                f"{self.name} asks {question_id}, which is neither in "
                f"autograde_tests/{self.name}.py nor a practice question."
            )
        return practice_questions()[question_id]

    def variant(self, question_id: str, student_id: str) -> int:
        from coursekit.problems.variants import pick_variant

        pool_size = len(self.issued.questions[question_id])
        return pick_variant(self.name, question_id, student_id, pool_size)

    def _solve(self, question_id: str, variant: int) -> "Problem":
        issued = self.issued.questions[question_id][variant]
        problem = self.question(question_id).solve(issued.givens)
        for part, options in choice_options(problem).items():
            before = issued.options.get(part, options)
            moved = [old for old, new in zip(before, options, strict=False) if old != new]
            if len(before) != len(options) or set(moved) & set(options):
                raise ValueError(
                    f"the options of {part} were added to or reordered after they were issued, "
                    "so students' letters would be misread. Put them back in their old order."
                )
        return problem


def choice_options(problem: "Problem") -> dict[str, list[str]]:
    from coursekit.problems.parts import Choice

    return {p.name: list(p.options) for p in problem.parts if isinstance(p, Choice)}
