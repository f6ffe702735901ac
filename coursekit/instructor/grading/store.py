"""Everything that coursekit writes to nbgrader's gradebook."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

import msgspec
from nbgrader import api
from sqlalchemy import insert, select, update

from coursekit.instructor import cells
from coursekit.instructor.errors import CourseError
from coursekit.instructor.grading.master import Master
from coursekit.instructor.grading.records import CellRecord

CellName = tuple[str, str]


def stored_texts(gradebook: api.Gradebook, name: str) -> dict[CellName, str]:
    query = (
        select(api.Notebook.name, api.SourceCell.name, api.SourceCell.source)
        .join_from(api.SourceCell, api.Notebook)
        .join(api.Assignment)
        .where(api.Assignment.name == name)
    )
    return {(notebook, cell): text for notebook, cell, text in gradebook.db.execute(query)}


def register(gradebook: api.Gradebook, name: str, masters: Mapping[str, Master]) -> None:
    """Bring the gradebook's list of cells up to date, in one transaction, keeping every mark."""
    db = gradebook.db
    assignment = db.scalar(select(api.Assignment).filter_by(name=name))
    if assignment is None:
        assignment = api.Assignment(name, course_id=gradebook.course_id)
        db.add(assignment)
    notebooks = {notebook.name: notebook for notebook in assignment.notebooks}
    for stem in {*notebooks, *masters}:
        notebook = notebooks.get(stem)
        if notebook is None:
            notebook = api.Notebook(name=stem, assignment=assignment)
            db.add(notebook)
            db.add_all(
                api.SubmittedNotebook(notebook=notebook, assignment=submission)
                for submission in assignment.submissions
            )
        if stem in masters:
            kernel = masters[stem].notebook.metadata.get("kernelspec", {})
            notebook.kernelspec = notebook.kernelspec or msgspec.json.encode(dict(kernel)).decode()
            _register_cells(db, notebook, masters[stem].cells)
        else:
            _register_cells(db, notebook, [])
            for row in [*notebook.submissions, notebook]:
                db.delete(row)
    db.commit()


def _register_cells(db: Any, notebook: api.Notebook, master_cells: Sequence[Any]) -> None:
    wanted: dict[tuple[type, str], dict[str, Any]] = {}
    for cell in master_cells:
        if (name := cells.grade_id(cell)) is None:
            continue
        wanted[api.SourceCell, name] = {
            "cell_type": cell.cell_type,
            "locked": cells.is_fixed(cell) and (cells.is_test(cell) or cells.role(cell)["locked"]),
            "source": cell.source,
            "checksum": cells.role(cell).get("checksum"),
        }
        if cells.is_answer(cell):
            wanted[api.SolutionCell, name] = {}
        if cells.has_points(cell):
            table = api.TaskCell if cells.is_task(cell) else api.GradeCell
            wanted[table, name] = {"max_score": cells.points(cell), "cell_type": cell.cell_type}

    present = [*notebook.grade_cells, *notebook.solution_cells, *notebook.task_cells]
    for row in [*present, *notebook.source_cells]:
        columns = wanted.pop((type(row), row.name), None)
        if columns is None:
            _remove_cell(db, row)
        for column, value in (columns or {}).items():
            setattr(row, column, value)
    for (table, name), columns in wanted.items():
        row = table(name=name, notebook=notebook, **columns)
        db.add(row)
        for submitted in notebook.submissions:
            if table in (api.GradeCell, api.TaskCell):
                db.add(api.Grade(cell=row, notebook=submitted))
            if table in (api.SolutionCell, api.TaskCell):
                db.add(api.Comment(cell=row, notebook=submitted))


def _remove_cell(db: Any, cell: Any) -> None:
    grades = db.scalars(select(api.Grade).filter_by(cell_id=cell.id)).all()
    comments = db.scalars(select(api.Comment).filter_by(cell_id=cell.id)).all()
    if _given_by_hand(grades, comments):
        raise CourseError(
            f"The cell {cell.name} is gone from the assignment, but has marks or comments given "
            "by hand. Put it back (0 points is allowed), or clear those in formgrader first."
        )
    for row in [*grades, *comments, cell]:
        db.delete(row)


def _given_by_hand(grades: Sequence[Any], comments: Sequence[Any]) -> bool:
    marked = any(grade.manual_score is not None or grade.extra_credit for grade in grades)
    return marked or any(comment.manual_comment for comment in comments)


class Writer:
    """Stores one assignment's results, one transaction a submission."""

    def __init__(self, gradebook: api.Gradebook, name: str) -> None:
        self._db = gradebook.db
        assignment = gradebook.find_assignment(name)
        self._assignment = assignment.id
        self._notebooks = {notebook.name: notebook.id for notebook in assignment.notebooks}
        self._graded: dict[CellName, str] = {}
        self._points: dict[CellName, float] = {}
        self._commented: dict[CellName, str] = {}
        for notebook in assignment.notebooks:
            for cell in [*notebook.grade_cells, *notebook.task_cells]:
                self._graded[notebook.name, cell.name] = cell.id
                self._points[notebook.name, cell.name] = cell.max_score
            for cell in [*notebook.solution_cells, *notebook.task_cells]:
                self._commented[notebook.name, cell.name] = cell.id
        self._db.commit()

    def holds(self, student: str, records: Sequence[CellRecord]) -> bool:
        """Whether the gradebook still has exactly these automatic scores."""
        stored = {row.cell_id: row.auto_score for row in self._grades(student)}
        ours = {self._graded.get((r.notebook, r.grade_id)): r.auto_score for r in records}
        return stored == ours

    def save(
        self,
        student: str,
        timestamp: datetime | None,
        records: Sequence[CellRecord],
        blank: set[CellName],
        before: Mapping[CellName, CellRecord],
    ) -> list[str]:
        """Replace the automatic scores, and say which marks given by hand need another look."""
        submitted = self._open_submission(student, timestamp)
        rows = {row.cell_id: row for row in self._grades(student)}
        new, changed, notes = [], [], []
        for record in records:
            name = record.notebook, record.grade_id
            row = rows.get(self._graded[name])
            columns = _grade_columns(record, row, before.get(name))
            if record.withdrawn_mark is not None:
                was = f"after it was given {record.withdrawn_mark:g}"
                notes.append(f"{record.grade_id} changed {was}: mark it again")
            elif (columns["manual_score"] or 0) > self._points[name]:
                columns["needs_manual_grade"] = True
                notes.append(f"{record.grade_id} is now worth less than your mark: mark it again")
            elif columns["manual_score"] is not None and columns["needs_manual_grade"]:
                notes.append(f"the work for {record.grade_id} may have changed: confirm your mark")
            if row is None:
                keys = {"cell_id": self._graded[name], "notebook_id": submitted[record.notebook]}
                new.append(keys | columns)
            else:
                changed.append({"id": row.id} | columns)
        self._write(api.Grade, new, changed)

        query = select(api.Comment.cell_id, api.Comment.id)
        ids = dict(
            self._db.execute(query.where(api.Comment.notebook_id.in_(submitted.values()))).all()
        )
        new, changed = [], []
        for name, cell in self._commented.items():
            columns = {"auto_comment": "No response." if name in blank else None}
            if cell in ids:
                changed.append({"id": ids[cell]} | columns)
            else:
                new.append({"cell_id": cell, "notebook_id": submitted[name[0]]} | columns)
        self._write(api.Comment, new, changed)
        self._db.commit()
        return notes

    def to_mark(self, students: Collection[str]) -> int:
        """How many of these students' answers wait for a person."""
        query = (
            select(api.SubmittedAssignment.student_id)
            .join_from(api.Grade, api.SubmittedNotebook)
            .join(api.SubmittedAssignment)
            .where(api.Grade.needs_manual_grade, api.Grade.cell_id.in_(self._graded.values()))
        )
        return sum(student in students for student in self._db.scalars(query))

    def withdraw(self, student: str) -> None:
        """Take back the automatic scores of work that is no longer graded.

        nbgrader totals empty rows as 0, so they go too, unless a person has put something there.
        """
        changed = [
            {
                "id": row.id,
                "auto_score": None,
                "needs_manual_grade": row.needs_manual_grade or row.manual_score is None,
            }
            for row in self._grades(student)
        ]
        self._write(api.Grade, [], changed)
        theirs = {"assignment_id": self._assignment, "student_id": student}
        submission = self._db.scalar(select(api.SubmittedAssignment).filter_by(**theirs))
        if submission and not submission.extension:
            notebooks = submission.notebooks
            grades = [grade for notebook in notebooks for grade in notebook.grades]
            comments = [comment for notebook in notebooks for comment in notebook.comments]
            if not _given_by_hand(grades, comments):
                for row in [*grades, *comments, *notebooks, submission]:
                    self._db.delete(row)
        self._db.commit()

    def _open_submission(self, student: str, timestamp: datetime | None) -> dict[str, str]:
        """Start the transaction with a write, so that no marker can slip in after our reads."""
        db, table = self._db, api.SubmittedAssignment
        theirs = {"assignment_id": self._assignment, "student_id": student}
        db.execute(update(table.__table__).filter_by(**theirs).values(timestamp=timestamp))
        submission = db.scalar(select(table.id).filter_by(**theirs))
        if submission is None:
            if db.scalar(select(api.Student.id).filter_by(id=student)) is None:
                self._write(api.Student, [{"id": student}], [])
            submission = api.new_uuid()
            self._write(table, [{"id": submission, "timestamp": timestamp, **theirs}], [])
            rows = [
                {"assignment_id": submission, "notebook_id": n} for n in self._notebooks.values()
            ]
            self._write(api.SubmittedNotebook, rows, [])
        query = select(api.SubmittedNotebook.notebook_id, api.SubmittedNotebook.id).where(
            api.SubmittedNotebook.notebook_id.in_(self._notebooks.values()),
            api.SubmittedNotebook.assignment_id == submission,
        )
        by_notebook = dict(db.execute(query).all())
        return {name: by_notebook[notebook] for name, notebook in self._notebooks.items()}

    def _grades(self, student: str) -> Sequence[Any]:
        grade = api.Grade
        query = (
            select(grade.id, grade.cell_id, grade.auto_score, grade.manual_score)
            .add_columns(grade.needs_manual_grade)
            .join_from(grade, api.SubmittedNotebook)
            .join(api.SubmittedAssignment)
            .where(api.SubmittedAssignment.assignment_id == self._assignment)
            .where(api.SubmittedAssignment.student_id == student)
            # These two let the database use nbgrader's indexes and not scan every grade.
            .where(api.SubmittedNotebook.notebook_id.in_(self._notebooks.values()))
            .where(grade.cell_id.in_(self._graded.values()))
        )
        return self._db.execute(query).all()

    def _write(self, table: Any, new: list[dict[str, Any]], changed: list[dict[str, Any]]) -> None:
        if new:
            self._db.execute(insert(table.__table__), new)
        if changed:
            self._db.execute(update(table), changed)


def _grade_columns(record: CellRecord, row: Any, before: CellRecord | None) -> dict[str, Any]:
    manual = row.manual_score if row else None
    if manual is None:
        record.withdrawn_mark = before.withdrawn_mark if before else None
        waits = record.auto_score is None or record.withdrawn_mark is not None
    elif before is None:
        waits = True  # Nothing shows what the marker saw.
    elif before.answer_digest != record.answer_digest:
        waits = True
        if record.kind == "manual":
            record.withdrawn_mark, manual = manual, None
    else:
        waits = row.needs_manual_grade
    return {"auto_score": record.auto_score, "manual_score": manual, "needs_manual_grade": waits}
