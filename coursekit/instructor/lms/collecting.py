"""`coursekit collect`: from a platform's download to nbgrader's submitted/ folder."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from coursekit.instructor.course import Course
from coursekit.instructor.errors import CourseError
from coursekit.instructor.files import copy_files, files_in, replacing_folder
from coursekit.instructor.grading.identity import (
    BLANK,
    has_personal_numbers,
    identify,
    read_typed_ids,
)
from coursekit.instructor.grading.records import records_folder, work_digest
from coursekit.instructor.grading.submissions import Recogniser
from coursekit.instructor.lms.archives import members_of
from coursekit.instructor.lms.matching import Links, might_be
from coursekit.instructor.lms.person import Key, Person, one_spelling
from coursekit.instructor.lms.platforms import sort_download
from coursekit.instructor.lms.receipts import Receipt, read_receipts, settle_command, write_receipt
from coursekit.instructor.lms.register import Register
from coursekit.instructor.lms.roster import column_called, open_roster, people_by_line
from coursekit.instructor.lms.staging import TIMESTAMP, Staged, stage
from coursekit.instructor.lms.times import as_timestamp, read_time

LARGEST_DOWNLOAD_MB = 8000
MOST_FILES_IN_DOWNLOAD = 100_000
FEWEST_TO_DOUBT_DOWNLOAD = 3
ON_THEIR_WORD = (
    "only the id typed in the notebook says that the work is theirs, since no names could be "
    "compared. Check that nobody else typed it"
)


@contextmanager
def changing(course: Course, name: str) -> Iterator[Register]:
    """Keeps out `grade`, and any other command that moves work or changes who is who."""
    course.require_built(name)
    records_folder(course, name).mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(records_folder(course, name) / ".lock", timeout=0)
        with lock, Register.locked(course) as register:
            yield register
    except Timeout:
        raise CourseError(f"Another command is at work on {name}. Wait for it.") from None


def keep_copy(course: Course, name: str, student: str) -> None:
    """Put the work in submitted/ among the originals, before something takes its place."""
    originals = records_folder(course, name) / "originals" / student
    copy = originals / f"replaced-{work_digest(course, name, student)[:8]}"
    copy_files(files_in(course.submitted(name, student)), copy)


@dataclass
class Collector:
    course: Course
    name: str
    platform: str = ""
    new: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    untimed: int = 0
    needs_zone: bool = False
    strays: list[str] = field(default_factory=list)
    notes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def collect(self, source: Path, roster: Path | None = None) -> None:
        """Nothing is written until the whole download and the roster have been read."""
        course, name = self.course, self.name
        submitted = course.root / course.layout.submitted_directory
        if course.root.is_relative_to(source.resolve()) or source.resolve().is_relative_to(
            submitted
        ):
            raise CourseError(f"{source} is part of the course. Give the download's own folder.")
        with (
            changing(course, name) as register,
            TemporaryDirectory(prefix=".draft-", dir=records_folder(course, name)) as workspace,
        ):
            self._receipts = read_receipts(course, name)
            self._typed: dict[str, str | None] = {}
            self._worksheet_times: dict[Key, str] = {}
            doubts = self._enrol(register, roster) if roster else {}
            known_ids = {own for person in register.people for own in person.own_ids()}
            arrivals = self._stage(source, Path(workspace), known_ids)
            entries = self._meet(register, arrivals, known_ids, doubts)
            register.save()
            for entry, theirs in entries.items():
                theirs.sort(key=lambda staged: (not staged.problem, staged.order, staged.modified))
                self._place(entry.folder, theirs)
            self._list_identities(register, doubts)

    def _enrol(self, register: Register, roster: Path) -> Links:
        sheet = open_roster(roster)
        people = people_by_line(sheet)
        if (column := column_called(sheet, "Last modified (submission)")) is not None:
            for row in sheet.body:
                if row.line in people and row[column].strip("-"):
                    self._worksheet_times |= dict.fromkeys(people[row.line].keys, row[column])
        for person in register.people:
            person.on_roster = False
        return register.meet(list(dict.fromkeys(people.values())))[1]

    def _stage(self, source: Path, workspace: Path, known_ids: set[str]) -> list[Staged]:
        recogniser = Recogniser(self.course, self.name)
        with members_of(source, LARGEST_DOWNLOAD_MB, MOST_FILES_IN_DOWNLOAD) as members:
            download = sort_download(members, self.name, recogniser.notebooks, known_ids)
            arrivals = [
                stage(sender, workspace / str(number), recogniser)
                for number, sender in enumerate(download.senders.values())
            ]
        self.platform, self.strays = download.platform, download.strays
        if not arrivals:
            raise CourseError(f"{source} holds no submissions. Give the platform's download.")
        if len(arrivals) >= FEWEST_TO_DOUBT_DOWNLOAD and all(each.problem for each in arrivals):
            raise CourseError(
                f"Nothing in {source} is a copy of {self.name} ({arrivals[0].problem}). "
                "Check the download and the assignment's name."
            )
        return arrivals

    def _meet(
        self, register: Register, arrivals: Sequence[Staged], known_ids: set[str], doubts: Links
    ) -> dict[Person, list[Staged]]:
        newcomers: dict[Key, Person] = {}
        keys = [_key_of(staged, known_ids) for staged in arrivals]
        for key, staged in zip(keys, arrivals, strict=True):
            typed = [staged.typed_id] if staged.typed_id else []
            newcomers.setdefault(key, Person(staged.sender.name, [key], typed=typed))
        # Moodle numbers students anew for each assignment, but only once within one.
        numbered = {s for s, each in self._receipts.items() if each.platform == "Moodle"}
        taken = [p for p in register.people if p.folder in numbered and self.platform == "Moodle"]
        met, unsure = register.meet(list(newcomers.values()), taken)
        doubts |= unsure
        entries = defaultdict(list)
        for key, staged in zip(keys, arrivals, strict=True):
            entries[met[newcomers[key]]].append(staged)
        return entries

    def _place(self, student: str, theirs: Sequence[Staged]) -> None:
        course, name, receipt, staged = self.course, self.name, self._receipts[student], theirs[-1]
        for each in theirs:
            originals = records_folder(course, name) / "originals" / student / each.fingerprint[:8]
            if not originals.exists():
                originals.parent.mkdir(parents=True, exist_ok=True)
                with replacing_folder(originals) as draft:
                    copy_files(files_in(each.originals), draft)
        if len(theirs) > 1:
            staged.notes.append(
                f"of {len(theirs)} separate files, the latest readable one is taken"
            )

        target = course.submitted(name, student)
        is_same = [staged.fingerprint] == receipt.downloads[-1:]
        time = staged.time or self._worksheet_times.get(staged.sender.key, "")
        time = time or (receipt.time if is_same else "")
        is_known = staged.fingerprint in receipt.downloads or self._is_older(staged, time, receipt)
        shown = f"{course.layout.submitted_directory}/{student}/{name}"
        if is_known and (target.exists() or receipt.left_out):
            self.unchanged.append(student)
            if receipt.left_out:
                return
            if not is_same:
                self.notes[student].append(
                    f"newer work of theirs stays. To take this, delete {shown} and collect again"
                )
                return
            if receipt.time and time != receipt.time:
                self.notes[student].append(
                    f"the files are the same, but their time changes from {receipt.time} to "
                    f"{time}. Check that the download and the worksheet are both current"
                )
            is_untouched = receipt.placed == work_digest(course, name, student)
            self._stamp(student, target, time)
        else:
            self.new.append(student)
            if target.exists():
                self._note_replaced(student, receipt, time)
            with replacing_folder(target) as draft:
                copy_files(staged.files, draft)
                self._stamp(student, draft, time)
            is_untouched = True
            receipt.downloads = [*receipt.downloads, staged.fingerprint]
            receipt.platform, receipt.key = self.platform, staged.sender.key
            receipt.order, receipt.marked_late = staged.order, staged.sender.marked_late
            receipt.modified = staged.modified
            receipt.problem, receipt.left_out = staged.problem, False
        if is_untouched:
            receipt.placed = work_digest(course, name, student)
            self.notes[student] += staged.notes
            if staged.problem:
                way_out = f"Ask for the notebook, and put it in {shown}"
                self.notes[student].append(f"cannot be graded: {staged.problem}. {way_out}")
            else:
                self._typed[student] = staged.typed_id
        if receipt.marked_late:
            self.notes[student].append(f"{self.platform} marks it late")
        receipt.time = time
        self.untimed += not time
        write_receipt(course, name, student, receipt)

    def _is_older(self, staged: Staged, time: str, receipt: Receipt) -> bool:
        """By the platform's own order or, where it has none, by any time that says so."""
        if receipt.platform != self.platform:
            return False
        if staged.order or receipt.order:
            return staged.order < receipt.order
        with suppress(CourseError):
            zone = self.course.settings.zone or UTC
            if read_time(time, zone) < read_time(receipt.time, zone):
                return True
        # A notebook sent in place of a PDF may well have been saved before it.
        return not receipt.problem and 0 < staged.modified < receipt.modified

    def _note_replaced(self, student: str, receipt: Receipt, time: str) -> None:
        course, name, notes = self.course, self.name, self.notes[student]
        what = "the work collected before"
        if receipt.placed != work_digest(course, name, student):
            keep_copy(course, name, student)
            what = "files put there by other means"
        notes.append(f"this replaces {what}. A copy is in records/{name}/originals")
        if self.platform == "Moodle" and time and time == receipt.time:
            notes.append("new files have the old time. Collect again with a fresh worksheet")

    def _stamp(self, student: str, folder: Path, time: str) -> None:
        """An unclear time stays in the receipt alone, where nbgrader cannot misread it."""
        try:
            if time:
                stamp = as_timestamp(read_time(time, self.course.settings.zone))
                (folder / TIMESTAMP).write_text(stamp, encoding="utf-8")
        except CourseError as error:
            if "time_zone" in str(error):
                self.needs_zone = True
            else:
                self.notes[student].append(str(error))

    def _list_identities(self, register: Register, doubts: Links) -> None:
        course, name = self.course, self.name
        students = course.students(name)
        has_roster = any(person.on_roster for person in register.people)
        for student, person in register.owners(students).items():
            maybe = might_be(doubts, person)
            command = settle_command(name, student, "--is", maybe[0] if len(maybe) == 1 else "ID")
            if maybe:
                self.notes[student].append(f"might be {' or '.join(maybe)}. If so, run {command}")
            elif has_roster and not person.on_roster:
                self.notes[student].append(f"not found on the roster. If they are on it: {command}")
            elif person in register.on_their_word:
                self.notes[student].append(ON_THEIR_WORD)
        if not has_personal_numbers(course, name):
            return
        typed = self._typed | read_typed_ids(course, name, set(students) - self._typed.keys())
        typed = dict(sorted(typed.items()))
        identities = identify(course, name, typed, register)
        blank = self._blank([s for s, each in identities.items() if each.hold and not typed[s]])
        for student, identity in identities.items():
            held = BLANK if student in blank else identity.hold and f"held: {identity.hold}"
            self.notes[student] += filter(None, [held, identity.note])

    def _blank(self, students: Sequence[str]) -> set[str]:
        """Those who answered nothing. The grader needs no id to give them 0."""
        if not students:
            return set()
        from coursekit.instructor.grading.assignment import Assignment  # Slow, and seldom needed.

        with self.course.gradebook() as gradebook:
            assignment = Assignment.load(self.course, gradebook, self.name)
        return set(filter(assignment.is_blank, students))


def _key_of(staged: Staged, known_ids: set[str]) -> Key:
    """A loose file's name says whose it is only if it is an id, or nothing else does."""
    key, label, typed = staged.sender.key, staged.sender.name, staged.typed_id
    if key[0] != "file" or (".ipynb" not in key[1] and not label):
        return key
    if not label:
        return ("folder", typed) if typed else key
    is_id = (
        not typed or one_spelling(label) in known_ids or one_spelling(label) == one_spelling(typed)
    )
    return ("folder", label) if is_id else key
