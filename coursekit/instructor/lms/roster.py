"""Who is in a platform's exported gradebook, or in a simple list of ids and names."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from coursekit.instructor.errors import CourseError
from coursekit.instructor.lms.person import OWN_KINDS, Key, Person, one_spelling, words
from coursekit.instructor.lms.sheet import Row, Sheet, read_sheet

# What each heading holds, by its letters alone.
_HEADINGS = {
    "login": "sisloginid username login loginid netid user",
    "id": "id userid",
    "number": "sisuserid studentid studentnumber studentno idnumber orgdefinedid",
    "email": "email emailaddress",
    "moodle": "identifier",
    "name": "name fullname student studentname",
    "first": "firstname givenname first",
    "last": "lastname surname familyname last",
}
_MEANINGS = {heading: kind for kind, headings in _HEADINGS.items() for heading in headings.split()}
_ID_KINDS = (*OWN_KINDS, "canvas", "moodle")
_CANVAS_TEST_STUDENT = ("studenttest", "teststudent")
_NOT_IDS = ("", "n/a", "total", "average", "points possible", "manual posting")
_ROUNDED_BY_EXCEL = re.compile(r"\d[.,]\d+E\+\d+|\dE\+\d+", re.I)


def read_roster(path: Path) -> list[Person]:
    """Everyone once, in the file's order."""
    return list(dict.fromkeys(people_by_line(open_roster(path)).values()))


def open_roster(path: Path) -> Sheet:
    return read_sheet(path, lambda cells: len({_MEANINGS.get(letters(c)) for c in cells} - {None}))


def letters(heading: str) -> str:
    return "".join(words(heading))


def column_called(sheet: Sheet, heading: str) -> int | None:
    found = (i for i, each in enumerate(sheet.headings) if letters(each) == letters(heading))
    return next(found, None)


def points_rows(sheet: Sheet) -> list[Row]:
    """Canvas gives each column's maximum in a row below the headings."""
    return [row for row in sheet.body[:3] if "pointspossible" in map(letters, row.cells)]


def column_meanings(sheet: Sheet) -> dict[int, str]:
    """The columns that say who a row is about."""
    if sheet.top is None:
        first = sheet.body[0].cells if sheet.body else [""]
        # With no digit in it, the first cell could as well be a heading that we do not know.
        if len(first) <= 2 and re.fullmatch(r"\S*\d\S*", first[0]):
            return {0: "id", 1: "name"}
    spelt = [letters(heading) for heading in sheet.headings]
    meanings = {column: _MEANINGS[each] for column, each in enumerate(spelt) if each in _MEANINGS}
    is_canvas = points_rows(sheet) or {"sisuserid", "sisloginid"} & set(spelt)
    if is_canvas or {"student", "id", "section"} <= set(spelt):
        meanings = {column: "canvas" if kind == "id" else kind for column, kind in meanings.items()}
    if not set(meanings.values()) & set(_ID_KINDS):
        raise CourseError(
            f"{sheet.path} has no column of student ids that coursekit knows. Use the gradebook "
            "as the platform exports it in English, or a list with the headings id,name."
        )
    return meanings


def people_by_line(sheet: Sheet) -> dict[int, Person]:
    """A student who is listed twice is one person on both lines."""
    meanings = column_meanings(sheet)
    people: dict[int, Person] = {}
    by_keys: dict[frozenset[Key], Person] = {}
    for row in sheet.body:
        person = Person(_name(row, meanings), list(_keys(sheet, row, meanings)), on_roster=True)
        is_test_student = letters(person.name) in _CANVAS_TEST_STUDENT and person.ids_of("canvas")
        if not person.keys or (is_test_student and not person.ids_of("number")):
            continue
        first = by_keys.setdefault(frozenset(map(_spelt, person.keys)), person)
        people[row.line] = first if words(first.name) == words(person.name) else person
    if not people:
        raise CourseError(f"{sheet.path} lists no students. Export it again.")
    _drop_shared_ids(sheet, people)
    return people


def _is_filler(text: str) -> bool:
    return text.casefold().strip("-#:") in _NOT_IDS


def _spelt(key: Key) -> Key:
    return key[0], one_spelling(key[1])


def _name(row: Row, meanings: dict[int, str]) -> str:
    cells = {kind: row[column] for column, kind in meanings.items()}
    return cells.get("name") or ", ".join(filter(None, [cells.get("last"), cells.get("first")]))


def _keys(sheet: Sheet, row: Row, meanings: dict[int, str]) -> Iterator[Key]:
    cells = [(kind, row[column]) for column, kind in meanings.items() if kind in _ID_KINDS]
    cells = [(kind, text) for kind, text in cells if not _is_filler(text)]
    whole = [(kind, text) for kind, text in cells if not _ROUNDED_BY_EXCEL.fullmatch(text)]
    if cells and not whole:
        raise CourseError(
            f"{sheet.path}, line {row.line}: a spreadsheet has rounded the id to {cells[0][1]}. "
            "Export the file again, and use it without saving it in the spreadsheet."
        )
    for kind, cell in whole:
        text = re.sub(r"^(\d+)\.0$", r"\1", cell)
        participant = re.fullmatch(r"\D+?(\d+)", text)
        if kind == "moodle" and column_called(sheet, "Grade") is not None and participant:
            yield kind, participant[1]
        else:
            # Brightspace writes #007, and people ="007" or '007, to keep the zeros.
            yield "id" if kind == "moodle" else kind, re.sub(r"""^[#']|^="(.*)"$""", r"\1", text)


def _drop_shared_ids(sheet: Sheet, people: dict[int, Person]) -> None:
    """An id on two people's rows identifies neither."""
    lines: dict[Key, dict[Person, int]] = defaultdict(dict)
    for line, person in people.items():
        for key in person.keys:
            lines[_spelt(key)].setdefault(person, line)
    for person in people.values():
        own = [key for key in person.keys if len(lines[_spelt(key)]) == 1]
        if not own:
            first, second, *_ = lines[_spelt(person.keys[0])].values()
            raise CourseError(
                f"{sheet.path} gives the id {person.keys[0][1]!r} to two students, on lines "
                f"{first} and {second}. Correct one of them."
            )
        person.keys = own
