"""Finding an assignment's column in an exported gradebook, and what it is out of."""

import re

from coursekit.instructor.errors import CourseError
from coursekit.instructor.lms.person import words
from coursekit.instructor.lms.roster import column_called, column_meanings, points_rows
from coursekit.instructor.lms.sheet import Sheet

MOST_NAMED = 15
# What Canvas, Blackboard, Brightspace and Moodle put around a title.
_DECORATION = re.compile(r" \(\d+\)$| \[Total Pts.*| Points Grade.*|^Assignment: | \(Real\)$", re.I)
_MAXIMUM = re.compile(r"(?:Total Pts: *(?:up to )?|MaxPoints: *)([\d.,]+)", re.I)


def _title(heading: str) -> list[str]:
    """
    >>> _title("Homework 9 (12345)") == _title("hw09")
    True
    """
    text = " ".join(words(_DECORATION.sub("", heading))).replace("homework", "hw")
    return [part.lstrip("0") or "0" for part in re.findall(r"\d+|[^\d ]+", text)]


def is_worksheet(sheet: Sheet) -> bool:
    return all(column_called(sheet, heading) is not None for heading in ("Identifier", "Grade"))


def find_column(sheet: Sheet, name: str, wanted: str | None) -> int:
    about_people = column_meanings(sheet)
    headings = {i: each for i, each in enumerate(sheet.headings) if each and i not in about_people}
    title = wanted or ("Grade" if is_worksheet(sheet) else name)
    found = [i for i, each in headings.items() if each.casefold() == title.strip().casefold()]
    if not (found and wanted):
        found = [i for i, each in headings.items() if _title(each) == _title(title)]
    if len(found) == 1:
        return found[0]
    close = [i for i, each in headings.items() if set(_title(title)) <= set(_title(each))]
    listed = ", ".join(repr(headings[i]) for i in (found or close or list(headings))[:MOST_NAMED])
    raise CourseError(
        f"{sheet.path} has {'several columns' if found else 'no column'} called {title!r}. "
        f"Pick one with --column, from: {listed or 'none. Add the column and export again'}."
    )


def column_maxima(sheet: Sheet, column: int) -> set[float]:
    """Empty if the file does not say."""
    texts = _MAXIMUM.findall(sheet.headings[column])
    texts += [row[column] for row in points_rows(sheet)]
    if (beside := column_called(sheet, "Maximum Grade")) is not None:
        texts += [row[beside] for row in sheet.body]
    maxima = {text: read_number(text) for text in texts if text}
    for text, maximum in maxima.items():
        if maximum is None:
            heading = sheet.headings[column]
            raise CourseError(
                f"{heading!r} is out of {text!r}, which is not clearly a number of points. "
                "Correct that, or pick another column with --column."
            )
    return {maximum for maximum in maxima.values() if maximum is not None}


def read_number(text: str) -> float | None:
    """
    >>> read_number("9,50"), read_number("1,000.00"), read_number("1,000"), read_number("EX")
    (9.5, 1000.0, None, None)
    """
    if re.fullmatch(r"\d{1,3}(,\d{3})+\.\d+", text):
        text = text.replace(",", "")
    is_number = re.fullmatch(r"-?\d+([.,]\d+)?", text) and not re.fullmatch(r"\d+,\d{3}", text)
    return float(text.replace(",", ".")) if is_number else None
