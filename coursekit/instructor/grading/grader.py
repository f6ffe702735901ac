"""`coursekit grade`: decide what needs grading, run it in parallel, and store it as it arrives."""

import json
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from nbgrader.api import Gradebook
from nbgrader.utils import parse_utc

from coursekit.instructor.course import Course
from coursekit.instructor.errors import CourseError
from coursekit.instructor.files import copy_files, digest, files_in, remove_folder, replacing_folder
from coursekit.instructor.grading import records, store
from coursekit.instructor.grading.assignment import Assignment, Graded
from coursekit.instructor.grading.identity import Identity, identify
from coursekit.instructor.grading.lateness import apply_late_policy
from coursekit.instructor.grading.records import Record
from coursekit.instructor.grading.submissions import Unreadable
from coursekit.instructor.grading.workers import Workers, require_confinement
from coursekit.instructor.running import RunnerFault, confinement_problem

Progress = Callable[[int], AbstractContextManager[Any]]
OUR_FAULT = "the grader failed, not the student: "


@dataclass
class Outcome:
    """A record without its bulk, so that a class of thousands fits in little memory."""

    state: str
    cause: str
    repairs: list[str]
    attention: list[str]
    is_new: bool
    our_fault: bool

    @classmethod
    def of(cls, record: Record, is_new: bool) -> "Outcome":
        graded = record.cells if record.state == "graded" else []
        bad_key = any(part.verdict == "fault" for cell in graded for part in cell.parts)
        our_fault = bad_key or record.cause.startswith(OUR_FAULT)
        return cls(record.state, record.cause, record.repairs, record.attention, is_new, our_fault)


@dataclass
class Summary:
    outcomes: dict[str, Outcome]
    to_mark: int


@dataclass
class Grader:
    course: Course
    name: str
    jobs: int | None = None
    force: bool = False
    unconfined: bool = False
    # Makes a bar of that length, with an `update(steps)` method.
    progress: Progress | None = None
    outcomes: dict[str, Outcome] = field(default_factory=dict)

    def grade(self, only: Collection[str] = ()) -> Summary:
        """Grade every submission that changed, or those of the named students."""
        self.course.require_built(self.name)
        students = self.course.students(self.name)
        if not students:
            raise CourseError(
                f"Nothing is submitted for {self.name}. Run `coursekit collect {self.name} ZIP`."
            )
        if unknown := sorted(set(only) - set(students)):
            raise CourseError(f"There is no submission of {self.name} from {unknown[0]!r}.")
        folder = records.records_folder(self.course, self.name)
        folder.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(folder / ".lock", timeout=0), self.course.gradebook() as gradebook:
                self._grade(gradebook, students, set(only) or students)
                to_mark = self._writer.to_mark(self._graded_students())
        except Timeout:
            raise CourseError(f"{self.name} is being graded already. Wait for that run.") from None
        return Summary(dict(sorted(self.outcomes.items())), to_mark)

    def _graded_students(self) -> set[str]:
        return {student for student, each in self.outcomes.items() if each.state == "graded"}

    def _grade(self, gradebook: Gradebook, students: list[str], chosen: Collection[str]) -> None:
        # Taken before anything is read, so that an edit during the run shows up in the next.
        self._empty_record = Record(
            format=records.FORMAT,
            state="graded",
            assignment=records.assignment_digest(self.course, self.name),
        )
        self._assignment = Assignment.load(self.course, gradebook, self.name)
        # A header's cells and generated tests can change while the source folder does not.
        texts = [cell.source for each in self._assignment.masters.values() for cell in each.cells]
        self._empty_record.grader = digest(records.grader_digest(self.course), *texts)
        store.register(gradebook, self.name, self._assignment.masters)
        self._writer = store.Writer(gradebook, self.name)

        drafts = {student: self._survey(student) for student in students}
        notes = self._identify(drafts)
        pending = []
        for student in chosen:
            if drafts[student].state != "graded":
                self._set_aside(student, drafts[student])
            elif not self._reuse(student, drafts[student]):
                pending.append(student)
        if pending:
            with self.progress(len(pending)) if self.progress else nullcontext() as bar:
                for student, result in self._run_all(pending, drafts):
                    self._store(student, drafts[student], result)
                    if bar:
                        bar.update(1)
        for student in notes.keys() & self.outcomes.keys():
            self.outcomes[student].attention.append(notes[student])
        apply_late_policy(self.course, gradebook, self.name)

    def _survey(self, student: str) -> Record:
        """What is known without running anything: whether the work is readable, and its id."""
        draft = deepcopy(self._empty_record)
        try:
            draft.work = records.work_digest(self.course, self.name, student)
            known = records.read_record(self.course, self.name, student)
            if known and known.state == "graded" and known.work == draft.work:
                draft.typed_id = known.typed_id
            elif self._assignment.is_personal:
                draft.typed_id = self._assignment.read_work(student).typed_id
        except (Unreadable, OSError) as cause:
            draft.state, draft.cause = "not graded", str(cause)
        return draft

    def _identify(self, drafts: dict[str, Record]) -> dict[str, str]:
        """Set the id to mark with, or hold the work. Returns notes on ids that look amiss."""
        if not self._assignment.is_personal:
            return {}
        typed = {student: d.typed_id for student, d in drafts.items() if d.state == "graded"}
        identities = identify(self.course, self.name, typed)
        for student, identity in identities.items():
            if identity.hold and typed[student] is None and self._assignment.is_blank(student):
                identity = Identity(student)
            drafts[student].student_id = identity.student_id
            if identity.hold:
                drafts[student].state, drafts[student].cause = "held", identity.hold
        return {student: each.note for student, each in identities.items() if each.note}

    def _reuse(self, student: str, draft: Record) -> bool:
        known = records.read_record(self.course, self.name, student)
        facts = ("state", "work", "assignment", "grader", "student_id")
        if self.force or not known or any(getattr(known, f) != getattr(draft, f) for f in facts):
            return False
        folder = self.course.autograded(self.name, student)
        outcome = Outcome.of(known, is_new=False)
        whole = all((folder / f"{stem}.ipynb").exists() for stem in self._assignment.masters)
        if outcome.our_fault or not whole or not self._writer.holds(student, known.cells):
            return False
        self.outcomes[student] = outcome
        return True

    def _run_all(
        self, students: Sequence[str], drafts: dict[str, Record]
    ) -> Iterator[tuple[str, "Future[Graded]"]]:
        """Results as they finish. Only a few are ever in flight, which keeps memory flat."""
        jobs = self.jobs or _cores()
        if not self.unconfined:
            require_confinement(self.course)
        confined = not self.unconfined and confinement_problem() is None
        workers = Workers(self.course, self._assignment.model_code(), confined)
        waiting = list(reversed(students))
        running: dict[Future[Graded], str] = {}
        # The workers close first, so that an interrupt does not wait for students' code.
        with ThreadPoolExecutor(jobs) as pool, workers:
            self._assignment.load_key()
            _ = self._assignment.recogniser  # Made before any thread, as it may change folder.
            while waiting or running:
                while waiting and len(running) < 2 * jobs:
                    student = waiting.pop()
                    arguments = workers, student, drafts[student].student_id
                    running[pool.submit(self._assignment.grade_student, *arguments)] = student
                for done in wait(running, return_when=FIRST_COMPLETED).done:
                    yield running.pop(done), done

    def _store(self, student: str, draft: Record, result: "Future[Graded]") -> None:
        try:
            graded = result.result()
        except Exception as error:
            cause = str(error) if isinstance(error, Unreadable | RunnerFault) else repr(error)
            draft.state = "not graded"
            draft.cause = cause if isinstance(error, Unreadable) else OUR_FAULT + cause
            self._set_aside(student, draft)
            return
        before = self._assignment.marked_before(student)
        timestamp = _timestamp(self.course.submitted(self.name, student), graded.attention)
        graded.attention += self._writer.save(
            student, timestamp, graded.cells, graded.blank, before
        )
        with replacing_folder(self.course.autograded(self.name, student)) as folder:
            copy_files(graded.files, folder)
            for stem, notebook in graded.notebooks.items():
                (folder / f"{stem}.ipynb").write_text(json.dumps(notebook), encoding="utf-8")
        draft.repairs, draft.attention = graded.repairs, graded.attention
        self._finish(student, draft, graded.cells)

    def _set_aside(self, student: str, draft: Record) -> None:
        before = self._assignment.marked_before(student)
        self._writer.withdraw(student)
        self._finish(student, draft, list(before.values()))
        remove_folder(self.course.autograded(self.name, student))

    def _finish(self, student: str, draft: Record, cells: list[records.CellRecord]) -> None:
        """The record is written last: work counts as done only once everything else is stored."""
        draft.cells = cells
        records.write_record(self.course, self.name, student, draft)
        self.outcomes[student] = Outcome.of(draft, is_new=True)
        draft.cells = []


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _timestamp(folder: Path, attention: list[str]) -> datetime | None:
    """As nbgrader reads it, because formgrader hides work whose stored time differs from that."""
    path = files_in(folder).get("timestamp.txt")
    try:
        text = path.read_text(encoding="utf-8-sig").strip() if path else ""
        return parse_utc(text) if text else None
    except (ValueError, OverflowError):
        attention.append("timestamp.txt does not hold a time that nbgrader can read")
        return None
