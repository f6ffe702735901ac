"""`coursekit export`: complete grades go out, and everything else is listed."""

import csv
import io
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from coursekit.instructor.course import Course
from coursekit.instructor.errors import CourseError
from coursekit.instructor.files import write_whole
from coursekit.instructor.lms import columns
from coursekit.instructor.lms.collecting import ON_THEIR_WORD, changing
from coursekit.instructor.lms.matching import might_be
from coursekit.instructor.lms.person import Person
from coursekit.instructor.lms.receipts import read_receipts, settle_command
from coursekit.instructor.lms.roster import open_roster, people_by_line
from coursekit.instructor.lms.sheet import Sheet, as_text
from coursekit.instructor.standings import Standing, standings

# What platforms put in a cell that has no grade yet.
_PLACEHOLDERS = ("", "-", "needs grading", "needs marking", "in progress")


@dataclass
class Exported:
    grades: int = 0
    remarks: list[str] = field(default_factory=list)
    left: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    notes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def list_standing(self, standing: Standing) -> None:
        self.notes[standing.student] += standing.notes
        if standing.score is None:
            self.left[standing.student].append(
                ": ".join(filter(None, [standing.state, standing.cause]))
            )
        elif standing.late_penalty:
            taken = f"{standing.lateness}: {number(standing.late_penalty)} taken off"
            self.notes[standing.student].append(taken)


def number(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}".rstrip("0").rstrip(".")


def write_table(path: Path, rows: Iterable[Sequence[str]], encoding: str) -> None:
    text = io.StringIO()
    csv.writer(text).writerows(map(as_text, row) for row in rows)
    write_whole(path, text.getvalue().encode(encoding, "replace"))


def export_table(course: Course, name: str, out: Path) -> Exported:
    exported = Exported()
    rows = [["id", "name", "score", "max_score", "late_penalty", "lateness", "state", "cause"]]
    for each in standings(course, name):
        exported.list_standing(each)
        exported.grades += each.score is not None
        penalty = None if each.score is None else each.late_penalty
        points = map(number, (each.score, each.max_score, penalty))
        rows.append([each.id, each.display_name, *points, each.lateness, each.state, each.cause])
    # Without the byte-order mark, Excel garbles accents.
    write_table(out, rows, "utf-8-sig")
    return exported


def export_into(
    course: Course, name: str, into: Path, out: Path, wanted: str | None, scale: bool
) -> Exported:
    """The gradebook also serves as a roster, and its students are remembered."""
    if out.exists() and out.samefile(into):
        raise CourseError(f"--out would overwrite {into}. Give the filled file another name.")
    sheet = open_roster(into)
    people = people_by_line(sheet)
    column = columns.find_column(sheet, name, wanted)
    exported = Exported(remarks=[f"The column is {sheet.headings[column]!r}."])
    with changing(course, name) as register:
        _check_worksheet(course, name, sheet, people.values())
        entries, doubts = register.meet(list(dict.fromkeys(people.values())))
        everyone = standings(course, name, register)
        owners = register.owners([each.student for each in everyone])
        theirs: dict[Person, list[Standing]] = defaultdict(list)
        for each in everyone:
            theirs[owners[each.student]].append(each)
        factor = _factor(sheet, column, everyone[0].max_score, scale, exported)

        filled: dict[int, str] = {}
        for row in sheet.body:
            if row.line in people:
                text = _cell(name, theirs[entries[people[row.line]]], row[column], factor, exported)
                filled |= {row.line: text} if text else {}
        listed = set(entries.values())
        with_work = [each for each in everyone if each.state != "not submitted"]
        absent = [each.student for each in with_work if owners[each.student] not in listed]
        if with_work and len(absent) == len(with_work) and not doubts:
            raise CourseError(
                f"Nobody who submitted {name} is in {into}. Check that it is this class's, or "
                "pass it to `coursekit collect --roster` to see how to settle each student."
            )
        for each in with_work:
            if owners[each.student] in register.on_their_word:
                exported.notes[each.student].append(ON_THEIR_WORD)
        for student in absent:
            maybe = might_be(doubts, owners[student])
            command = settle_command(name, student, "--is", maybe[0] if len(maybe) == 1 else "ID")
            exported.left[student].append(f"no row is surely theirs. If one is, run {command}")
        write_whole(out, sheet.with_numbers(column, filled))
        register.save()
    exported.grades = len(filled)
    return exported


def _cell(
    name: str, theirs: Sequence[Standing], before: str, factor: float, exported: Exported
) -> str:
    """The new text of a student's cell, or nothing if it stays as it is."""
    standing, *others = theirs
    student = standing.student
    if others:
        drop = settle_command(name, others[0].student, "--leave-out")
        cause = f"they also submitted as {others[0].student}. Drop one, as with {drop}"
        exported.left[student].append(cause)
        return ""
    exported.list_standing(standing)
    is_empty = before.casefold() in _PLACEHOLDERS
    old = columns.read_number(before)
    if standing.score is None or not (is_empty or old is not None):
        if not is_empty:
            exported.left[student].append(f"their cell keeps its {before!r}")
        return ""
    new = number(standing.score * factor)
    if old is not None and old != float(new):
        exported.notes[student].append(f"{new} replaces {before}")
    return new


def _factor(sheet: Sheet, column: int, ours: float, scale: bool, exported: Exported) -> float:
    maxima, heading = columns.column_maxima(sheet, column), sheet.headings[column]
    if len(maxima) > 1 or (scale and not maxima):
        raise CourseError(f"{sheet.path} gives no one maximum for {heading!r}. Export it again.")
    if not maxima:
        exported.remarks.append(f"The file gives no maximum. These scores are out of {ours:g}.")
        return 1
    (theirs,) = maxima
    if math.isclose(theirs, ours, abs_tol=0.005):
        return 1
    if not (scale and theirs > 0 and ours > 0):
        offer = "Pass --scale to scale the scores, or change" if theirs and ours else "Change"
        raise CourseError(
            f"{heading!r} is out of {theirs:g}, but the assignment is out of {ours:g}. "
            f"{offer} the column's maximum."
        )
    exported.remarks.append(f"Scores out of {ours:g} are scaled to {theirs:g}.")
    return theirs / ours


def _check_worksheet(course: Course, name: str, sheet: Sheet, people: Iterable[Person]) -> None:
    """Moodle's worksheet does not name its assignment, but its numbers belong to just one."""
    ours = {r.key for r in read_receipts(course, name).values() if r.platform == "Moodle"}
    if ours and columns.is_worksheet(sheet) and not any(ours & set(p.keys) for p in people):
        raise CourseError(f"{sheet.path} is another assignment's worksheet. Download {name}'s.")
