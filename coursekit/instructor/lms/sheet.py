"""A spreadsheet saved as text, whose cells can be changed without touching any other byte."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from bs4 import UnicodeDammit

from coursekit.instructor.errors import CourseError

LARGEST_SHEET_MB = 20
MOST_ROWS_ABOVE_HEADINGS = 30
DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]
    text: str

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Sheet:
    path: Path
    rows: list[Row]
    # The index in `rows` of the headings, if there are any.
    top: int | None
    delimiter: str
    encoding: str
    byte_order_mark: bytes

    @property
    def headings(self) -> list[str]:
        return [] if self.top is None else self.rows[self.top].cells

    @property
    def body(self) -> list[Row]:
        below = self.rows[0 if self.top is None else self.top + 1 :]
        return [row for row in below if any(row.cells) and row.cells != self.headings]

    def with_numbers(self, column: int, by_line: Mapping[int, str]) -> bytes:
        """The file again, with these numbers in one column, in its own decimal style."""
        cells = (cell for row in self.body for cell in row.cells)
        decimals = {found[1] for cell in cells if (found := re.fullmatch(r"\d+([.,])\d\d?", cell))}
        mark = "," if decimals == {","} else "."
        texts = (
            self._with_cell(row, column, by_line[row.line].replace(".", mark))
            if row.line in by_line
            else row.text
            for row in self.rows
        )
        return self.byte_order_mark + "".join(texts).encode(self.encoding)

    def _with_cell(self, row: Row, column: int, value: str) -> str:
        content = row.text.rstrip("\r\n")
        apart = re.escape(self.delimiter)
        fields = re.findall(
            rf'((?: *"(?:[^"]|"")*+")?[^{apart}]*){apart}', content + self.delimiter
        )
        fields += [""] * (column + 1 - len(fields))
        quoted = fields[column].startswith('"') or self.delimiter in value
        fields[column] = f'"{value}"' if quoted else value
        return self.delimiter.join(fields) + row.text[len(content) :]


def read_sheet(path: Path, count_headings: Callable[[list[str]], int]) -> Sheet:
    """The headings are the early row, and the delimiter the one, that `count_headings` favours."""
    if path.stat().st_size > LARGEST_SHEET_MB * 2**20:
        raise CourseError(f"{path} is over {LARGEST_SHEET_MB} MB. Export fewer columns.")
    data = path.read_bytes()
    if not data.strip():
        raise CourseError(f"{path} is empty. Export it again.")
    # Excel saves Windows-1252, and Blackboard UTF-16. nbgrader installs bs4 in any case.
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    encoded = text.encode(encoding, "replace")
    if "\0" in text or not data.endswith(encoded):
        raise CourseError(f"{path} is not a text table. Save it as CSV UTF-8 and try again.")

    def merit(candidate: tuple[str, int, Row]) -> tuple[int, int, int]:
        _, index, row = candidate
        return count_headings(row.cells), -index, len(row.cells)

    try:
        early = [
            (delimiter, index, row)
            for delimiter in DELIMITERS
            for index, row in enumerate(islice(_rows(text, delimiter), MOST_ROWS_ABOVE_HEADINGS))
        ]
        delimiter, index, best = max(early or [(",", 0, Row(1, [], ""))], key=merit)
        rows = list(_rows(text, delimiter))
    except csv.Error as error:
        raise CourseError(f"{path} cannot be read: {error}. Export it again.") from None
    if rows and rows[-1].text.count('"') % 2 and "\n" in rows[-1].text.strip():
        raise CourseError(f"{path}, line {rows[-1].line}: a quotation mark is never closed.")
    top = index if count_headings(best.cells) else None
    return Sheet(path, rows, top, delimiter, encoding, data.removesuffix(encoded))


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    lines = io.StringIO(text, newline="").readlines()
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    start = 0
    for cells in reader:
        tidy = [" ".join(cell.split()) for cell in cells]
        yield Row(start + 1, tidy, "".join(lines[start : reader.line_num]))
        start = reader.line_num


def as_text(cell: str) -> str:
    """A cell that no spreadsheet will run as a formula.

    >>> as_text("=1+1"), as_text("Doe, Jane")
    ("'=1+1", 'Doe, Jane')
    """
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
