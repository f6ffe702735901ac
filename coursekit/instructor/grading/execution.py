"""Running a rebuilt notebook cell by cell, and scoring it outside the student's process."""

import json
import math
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from coursekit.instructor import cells
from coursekit.instructor.files import digest
from coursekit.instructor.grading.records import CellRecord
from coursekit.instructor.grading.repair import Rebuilt
from coursekit.instructor.grading.submissions import Unreadable
from coursekit.instructor.keys import AnswerKey
from coursekit.instructor.running import CellResult, Session

if TYPE_CHECKING:
    from coursekit.instructor.grading.questions import QuestionMarker

MOST_ADDED_CELLS_STOPPED = 10
LONGEST_ANSWER_KEPT = 20_000

_NUMPY_SCALAR = re.compile(r"(?:np\.(?:float|int|uint)\d*|array)\(([^(),]+)\)")


@dataclass
class NotebookRun:
    """Fills the cells of `rebuilt` with their output, and collects a record of each score."""

    name: str
    rebuilt: Rebuilt
    session: Session
    key: AnswerKey | None
    student_id: str | None
    records: list[CellRecord] = field(default_factory=list)
    attention: list[str] = field(default_factory=list)

    def run(self) -> None:
        failure = ""
        stopped = 0
        for cell in self.rebuilt.cells:
            if cells.is_test(cell):
                record = self._question(cell) if cells.question_checked(cell) else self._test(cell)
                record.failure = failure or record.failure
                self._keep(record)
                failure = ""
                continue
            if cell["cell_type"] == "code":
                result = self._execute(cell)
                failure = failure or result.message
                added = cell["id"].startswith("added-")
                stopped += added and result.failure in ("timeout", "memory", "crash")
                if stopped > MOST_ADDED_CELLS_STOPPED:
                    raise Unreadable(f"more than {stopped - 1} of its added cells hang or crash")
                if cells.is_fixed(cell) and cells.assignment_started(cell["source"]):
                    failure = result.message
            if cells.has_points(cell):
                self._leave_for_a_person(cell)
        if any(record.kind == "question" for record in self.records):
            self.attention += self._questions.finish()

    def score_as_missing(self) -> None:
        """As in nbgrader, a notebook that was not handed in with the others scores zero."""
        for cell in filter(cells.has_points, self.rebuilt.cells):
            kind = "task" if cells.is_task(cell) else "test" if cells.is_test(cell) else "manual"
            record = self._record(cell, kind, 0.0)
            record.failure = "This notebook was not handed in."
            self._keep(record)

    def _execute(self, cell: dict[str, Any]) -> CellResult:
        source, fixed = cell["source"], cells.is_fixed(cell)
        if "skip-execution" in cell["metadata"].get("tags", ()):
            source = ""
        if fixed and cells.assignment_started(source):
            self.session.run(f"student_id = {self.student_id!r}", test=True)
        elif fixed and self.key and cells.questions_shown(source):
            source = f"import coursekit as ck\n{source}"  # The student may have reused the name.
        result = self.session.run(source, test=fixed, public=not cells.is_test(cell))
        cell.update(outputs=result.outputs, execution_count=result.execution_count)
        return result

    def _question(self, cell: dict[str, Any]) -> CellRecord:
        record = self._record(cell, "question", None, cells.question_checked(cell))
        self._questions.score(cell, record)
        return record

    @cached_property
    def _questions(self) -> "QuestionMarker":
        # Imported here so that grading a plain assignment never loads pandas.
        from coursekit.instructor.grading.questions import QuestionMarker

        assert self.key and self.student_id
        return QuestionMarker(self.key, self.student_id, self.session)

    def _test(self, cell: dict[str, Any]) -> CellRecord:
        result = self._execute(cell)
        failed = result.failure is not None or result.complained
        score = 0.0 if failed else partial_credit(result.value, cells.points(cell))
        if score is None:
            self.attention.append(
                f"test {cells.grade_id(cell)} ended in {str(result.value)[:40]}, which is no "
                f"score from 0 to {cells.points(cell):g}: mend the test, or mark it by hand"
            )
        record = self._record(cell, "test", score)
        # An error's own text may quote the hidden test.
        record.failure = "" if result.failure == "error" else result.message
        return record

    def _leave_for_a_person(self, cell: dict[str, Any]) -> None:
        if cells.is_task(cell):
            self._keep(self._record(cell, "task", None))
            return
        name = str(cells.grade_id(cell))
        issued = self.key.issued.questions if self.key else {}
        asked_by = [q for q in issued if name.startswith(cells.written_cell_id(q, ""))]
        answer = self.rebuilt.answers[name]
        question = max(asked_by, key=len, default=None)
        self._keep(self._record(cell, "manual", None if answer else 0.0, question))

    def _record(
        self, cell: dict[str, Any], kind: Any, score: float | None, question: str | None = None
    ) -> CellRecord:
        record = CellRecord(self.name, str(cells.grade_id(cell)), kind, score, question=question)
        if self.key and self.student_id and question in self.key.issued.questions:
            record.variant = self.key.variant(question, self.student_id)
        return record

    @cached_property
    def _work(self) -> dict[str, tuple[str, str]]:
        return work_behind_marks(self.rebuilt)

    def _keep(self, record: CellRecord) -> None:
        answer, record.answer_digest = self._work[record.grade_id]
        record.answer = answer[:LONGEST_ANSWER_KEPT]
        self.records.append(record)


def work_behind_marks(rebuilt: Rebuilt) -> dict[str, tuple[str, str]]:
    """For each cell with points, what the student wrote for it, and a fingerprint of that."""
    found = {}
    code: list[str] = []
    for cell in rebuilt.cells:
        name = str(cells.grade_id(cell))
        if cells.is_test(cell):
            found[name], code = _with_digest(rebuilt, "\n\n".join(code)), []
        elif cells.is_task(cell):
            added = [c["source"] for c in rebuilt.cells if c["id"].startswith("added-")]
            found[name] = "", digest(*rebuilt.answers.values(), *added)
        elif cells.has_points(cell):
            found[name] = _with_digest(rebuilt, rebuilt.answers.get(name, ""))
        if cell["cell_type"] != "code":
            continue
        if cells.is_fixed(cell) and cells.assignment_started(cell["source"]):
            code = []  # The id is no part of the first answer.
        elif cells.is_answer(cell) or cell["id"].startswith("added-"):
            code.append(cell["source"])
    return found


def _with_digest(rebuilt: Rebuilt, answer: str) -> tuple[str, str]:
    """The fingerprint covers the answer's words, and the pictures pasted into it."""
    pictures = [
        json.dumps(cell["attachments"], sort_keys=True)
        for cell in rebuilt.cells
        if cell.get("attachments") and cell["source"] in answer
    ]
    return answer, digest(cells.same_text(answer), *pictures)


def partial_credit(result: object, points: float) -> float | None:
    """The score that a passing test's last expression stands for, or None if it is nonsense.

    As in nbgrader, a number is partial credit and anything else is full marks. Unlike there,
    False and NumPy's numbers mean what they say.

    >>> [partial_credit(text, 2) for text in (None, "0.5", "np.float64(0.0)", "False", "nan")]
    [2, 0.5, 0.0, 0.0, None]
    """
    text = str(result).strip()
    if text in ("False", "np.False_"):
        return 0.0
    wrapped = _NUMPY_SCALAR.fullmatch(text)
    try:
        score = float(wrapped[1] if wrapped else text)
    except ValueError:
        return points
    if score > points and (wrapped or math.isclose(score, points)):
        return points
    return score if 0 <= score <= points else None
