"""Whose numbers each submission is marked against."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from coursekit.instructor.cells import assignment_started
from coursekit.instructor.course import Course
from coursekit.instructor.files import files_in
from coursekit.instructor.grading.submissions import Recogniser, Unreadable, read_cells
from coursekit.instructor.lms.person import Person, one_spelling, without_zeros
from coursekit.instructor.lms.receipts import read_receipts, settle_command
from coursekit.instructor.lms.register import Register

MOST_NAMED = 5
BLANK = "the notebook has no id and no answers, so it scores 0. Ask whether it is the right file"


@dataclass(frozen=True)
class Identity:
    """The id to mark with, or why the work is held for the instructor."""

    student_id: str | None
    hold: str = ""
    # Worth a look, though the work is graded.
    note: str = ""


def identify(
    course: Course, name: str, typed: Mapping[str, str | None], register: Register | None = None
) -> dict[str, Identity]:
    """`typed` has the id in each readable submission, by the student's folder."""
    register = register or Register(course)
    receipts = read_receipts(course, name)
    people = register.owners({*course.students(name), *typed})
    owners: dict[str, list[Person]] = defaultdict(list)
    for person in dict.fromkeys([*register.people, *people.values()]):
        for own in person.own_ids():
            owners[own].append(person)

    settled, users = {}, defaultdict(list)
    for student, student_id in typed.items():
        decision = receipts[student].settled_id
        if decision and one_spelling(decision.typed or "") == one_spelling(student_id or ""):
            settled[student] = decision.mark_with
        users[one_spelling(settled.get(student, student_id or ""))].append(student)

    def decide(student: str, student_id: str | None) -> Identity:
        if student in settled:
            return Identity(settled[student])
        person = people[student]
        accept = settle_command(name, student, "--accept")
        use_own = settle_command(name, student, "--id", _usual_id(person))
        if student_id is None:
            return Identity(None, f"no student id is typed in the notebook. Give one: {use_own}")
        spelling = one_spelling(student_id)
        others = [other for other in users[spelling][: MOST_NAMED + 1] if other != student]
        ways_out = f"To mark it on those numbers, run {accept}; on their own, {use_own}"
        # The roster may have the login but not the address made of it.
        spelling = spelling if owners[spelling] else _mailbox(spelling, owners)
        rivals = [owner for owner in owners[spelling] if owner is not person]
        # A spreadsheet may have taken the zeros off the roster's copy of the id.
        is_own = person in owners[spelling if rivals else without_zeros(spelling)]
        if (is_own or person in owners[spelling]) and not (rivals and others):
            copied = ", ".join(other for other in others if other not in settled)
            return Identity(student_id, note=copied and f"their id is also typed by {copied}")
        if rivals and not is_own:
            owner = rivals[0].folder
            if not person.on_roster and owner not in people:
                ways_out += f"; if they are {owner}, {settle_command(name, student, '--is', owner)}"
            return Identity(None, f"it uses the id {student_id!r}, which is {owner}'s. {ways_out}")
        if others:
            shared = f"it shares the id {student_id!r} with {', '.join(others)}"
            return Identity(None, f"{shared}. {ways_out}")
        if person.on_roster and spelling not in [*person.accepted, *person.ids_of("canvas")]:
            unknown = f"typed {student_id!r}, which is not on the roster"
            note = f"{unknown}, and is marked on the numbers for that id. To agree, run {accept}"
            return Identity(student_id, note=note)
        return Identity(student_id)

    return {student: decide(student, student_id) for student, student_id in typed.items()}


def _mailbox(spelling: str, owners: Mapping[str, list[Person]]) -> str:
    mailbox = spelling.partition("@")[0]
    return mailbox if owners.get(mailbox) else spelling


def _usual_id(person: Person) -> str:
    """Each of a person's ids gives other numbers, so prefer one that they have typed before."""
    theirs = {*person.own_ids(), *person.accepted}
    used = (each for each in reversed(person.typed) if one_spelling(each) in theirs)
    return next(used, person.id if person.own_ids() else "ID")


def has_personal_numbers(course: Course, name: str) -> bool:
    for path in course.source(name).glob("*.ipynb"):
        with suppress(Unreadable):
            if any(assignment_started(cell.source) for cell in read_cells(path.read_bytes())):
                return True
    return False


def read_typed_ids(course: Course, name: str, students: Iterable[str]) -> dict[str, str | None]:
    """The id in each of these submissions that can be read."""
    typed, recogniser = {}, None
    for student in students:
        recogniser = recogniser or Recogniser(course, name)
        with suppress(Unreadable):
            work = recogniser.read_work(files_in(course.submitted(name, student)))
            typed[student] = work.typed_id
    return typed
