"""Everyone whom the course has met, so that each keeps one folder all term."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec
from filelock import FileLock

from coursekit.instructor.course import Course
from coursekit.instructor.errors import CourseError
from coursekit.instructor.files import write_whole
from coursekit.instructor.lms.matching import Links, match, rests_on_typed_id
from coursekit.instructor.lms.person import OWN_KINDS, Person, one_spelling, words

T = TypeVar("T")

LONGEST_FOLDER_NAME = 50
WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.I)


class Register:
    def __init__(self, course: Course) -> None:
        self.course = course
        self._path = course.root / "records" / "people.json"
        self.people = read_json(self._path, list[Person]) if self._path.exists() else []
        # Those whom `meet` could recognise only by the id typed in a notebook.
        self.on_their_word: set[Person] = set()

    @classmethod
    @contextmanager
    def locked(cls, course: Course) -> Iterator["Register"]:
        """For a command that will `save`."""
        (course.root / "records").mkdir(exist_ok=True)
        with FileLock(course.root / "records" / ".people.lock"):
            yield cls(course)

    def save(self) -> None:
        write_whole(self._path, msgspec.json.format(msgspec.json.encode(self.people)))

    def owners(self, folders: Collection[str]) -> dict[str, Person]:
        """Whose each folder is. One that the exchange or a person made is named by an id."""
        found = {person.folder: person for person in self.people}
        strangers = [Person("", [("folder", f)], f) for f in folders if f not in found]
        sure = match(strangers, self.people)[0] if strangers and self.people else {}
        for stranger in strangers:
            same = sure.get(stranger, [])
            found[stranger.folder] = same[0] if len(same) == 1 else stranger
        return {folder: found[folder] for folder in folders}

    def adopt_folders(self) -> set[str]:
        """Take in the folders that others made, and return every folder that holds work."""
        course = self.course
        folders = {each for name in course.assignments() for each in course.students(name)}
        self.people = list(dict.fromkeys([*self.people, *self.owners(sorted(folders)).values()]))
        return folders

    def meet(
        self, newcomers: Sequence[Person], taken: Collection[Person] = ()
    ) -> tuple[dict[Person, Person], Links]:
        """Each newcomer's entry, new if need be, and the other entries that might be theirs."""
        with_work = self.adopt_folders()
        sure, unsure = match(newcomers, self.people, taken)
        used = {person.folder.casefold() for person in self.people} | {
            *map(str.casefold, with_work)
        }
        claims = Counter(old for olds in sure.values() for old in olds)
        entries: dict[Person, Person] = {}
        doubts: Links = {}
        for new in newcomers:
            # Two rows of a roster are two people, whatever an earlier file made of their ids.
            same = [old for old in sure.get(new, []) if claims[old] == 1 or not new.on_roster]
            same.sort(key=lambda old: old.folder not in with_work)
            entry = entries[new] = same[0] if same else Person(folder=_new_folder(new, used))
            if not same:
                self.people.append(entry)
            elif rests_on_typed_id(new, entry):
                self.on_their_word.add(entry)
            learn(entry, new)
            others = [old for old in sure.get(new, unsure.get(new, [])) if old is not entry]
            for other in others:
                if other in same and other.folder not in with_work and claims[other] == 1:
                    self.join(other, entry)
                else:
                    doubts.setdefault(entry, []).append(other)
        return entries, doubts

    def join(self, double: Person, person: Person) -> None:
        learn(person, double)
        self.people.remove(double)

    def find(self, student: str) -> Person:
        """The one student with this folder, or else this id, or else this name."""
        self.adopt_folders()
        for fits in (
            lambda person: person.folder == student,
            lambda person: one_spelling(student) in person.own_ids(),
            lambda person: sorted(words(person.name)) == sorted(words(student)) != [],
        ):
            found = list(filter(fits, self.people))
            if len(found) == 1:
                return found[0]
            if found:
                folders = " or ".join(person.folder for person in found)
                raise CourseError(f"{student!r} could be {folders}. Give one of those.")
        raise CourseError(
            f"There is no student {student!r}. Use a folder's name in submitted/, or an id "
            "from a roster that `coursekit collect --roster` has read."
        )


def learn(person: Person, other: Person) -> None:
    if other.name and (other.on_roster or not person.name):
        person.name = other.name
    person.on_roster |= other.on_roster
    person.keys = list(dict.fromkeys([*person.keys, *other.keys]))
    person.typed = list(dict.fromkeys([*person.typed, *other.typed]))
    person.accepted = list(dict.fromkeys([*person.accepted, *other.accepted]))


def _new_folder(person: Person, used: set[str]) -> str:
    """A name that every system, shell and nbgrader pattern takes literally."""
    label = "_".join(filter(None, [person.name, *person.ids_of("canvas", "brightspace")]))
    label = next(filter(None, [*person.ids_of(*OWN_KINDS), label, *person.typed]), "")
    stem = re.sub(r"[^\w.@-]+", "_", unicodedata.normalize("NFKC", label))
    stem = stem[:LONGEST_FOLDER_NAME].strip("._-@") or "student"
    folder = stem = f"student_{stem}" if WINDOWS_DEVICE.match(stem) else stem
    number = 1
    while folder.casefold() in used:
        number += 1
        folder = f"{stem}-{number}"
    used.add(folder.casefold())
    return folder


def read_json(path: Path, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except msgspec.DecodeError as error:
        raise CourseError(f"{path} is damaged: {error}. Restore it from a backup.") from None
