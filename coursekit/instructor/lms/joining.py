"""`coursekit settle --is`: two entries become one person, wholly or not at all."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import msgspec
from nbgrader import api
from sqlalchemy import select, update

from coursekit.instructor.course import Course
from coursekit.instructor.errors import CourseError
from coursekit.instructor.grading.records import records_folder
from coursekit.instructor.lms.collecting import changing
from coursekit.instructor.lms.receipts import Receipt, read_receipts, receipt_path, settle_command
from coursekit.instructor.lms.register import Register

Move = tuple[Path, Path]


def join(course: Course, name: str, student: str, other: str) -> str:
    """Work and marks move to the folder of `other`."""
    with changing(course, name) as register, course.gradebook() as gradebook:
        double, person = register.find(student), register.find(other)
        old, new = double.folder, person.folder
        if double is person or (double.on_roster and person.on_roster):
            relation = "the same student" if double is person else "two students on the roster"
            raise CourseError(f"{student} and {other} are {relation}, so nothing was changed.")
        moving = [each for each in course.assignments() if course.submitted(each, old).exists()]
        for each in moving:
            if course.submitted(each, new).exists():
                command = settle_command(each, old, "--leave-out")
                raise CourseError(f"Both submitted {each}. First drop one, as with {command}.")

        with TemporaryDirectory(prefix=".draft-", dir=course.root) as aside, ExitStack() as undo:
            for each in course.assignments():
                for source, target in _moves(course, each, old, new, Path(aside)):
                    _rename(target, Path(aside, uuid4().hex), undo)
                    _rename(source, target, undo)
            undo.callback(Register(course).save)
            register.join(double, person)
            register.save()
            _move_marks(gradebook, moving, old, new)
            undo.pop_all()
    for each in moving:
        for folder in (course.submitted(each, old), course.autograded(each, old)):
            with suppress(OSError):
                folder.parent.rmdir()
    return f"{old} is now {new}, in every assignment."


def _rename(source: Path, target: Path, undo: ExitStack) -> None:
    if source.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        source.rename(target)
        undo.callback(target.rename, source)


def _moves(course: Course, name: str, old: str, new: str, aside: Path) -> Iterator[Move]:
    receipts, records = read_receipts(course, name), records_folder(course, name)
    has_work = course.submitted(name, old).exists()
    if old in receipts:
        kept, dropped = (old, new) if has_work else (new, old)
        receipt = _merged(receipts[kept], receipts[dropped])
        receipt.left_out &= not course.submitted(name, kept).exists()
        (aside / "merged.json").write_bytes(msgspec.json.encode(receipt))
        yield aside / "merged.json", receipt_path(course, name, new)
        yield receipt_path(course, name, old), aside / uuid4().hex
    for attempt in sorted((records / "originals" / old).glob("*")):
        yield attempt, records / "originals" / new / attempt.name
    yield records / "originals" / old, aside / uuid4().hex
    if has_work:
        yield records / "students" / f"{old}.json", records / "students" / f"{new}.json"
        yield course.autograded(name, old), course.autograded(name, new)
        yield course.submitted(name, old), course.submitted(name, new)


def _merged(kept: Receipt, dropped: Receipt) -> Receipt:
    kept.extension = kept.extension or dropped.extension
    # So that collecting the same download again does not bring back what was left out.
    kept.downloads = dropped.downloads + kept.downloads
    kept.left_out |= dropped.left_out
    return kept


def _move_marks(gradebook: api.Gradebook, names: Sequence[str], old: str, new: str) -> None:
    db, table = gradebook.db, api.SubmittedAssignment
    ids = {name: db.scalar(select(api.Assignment.id).filter_by(name=name)) for name in names}
    # These rows are of work that was left out. nbgrader commits each removal, so they go first.
    for name, assignment in ids.items():
        if db.scalar(select(table.id).filter_by(assignment_id=assignment, student_id=new)):
            gradebook.remove_submission(name, new)
    if db.get(api.Student, new) is None:
        db.add(api.Student(id=new))
        db.flush()
    for assignment in ids.values():
        theirs = update(table.__table__).filter_by(assignment_id=assignment, student_id=old)
        db.execute(theirs.values(student_id=new))
    db.commit()
