"""One student's marks, verdicts and comments, laid against the outline of the assignment."""

from contextlib import suppress
from dataclasses import dataclass

from coursekit.instructor.grading.records import CellRecord, PartRecord, read_record
from coursekit.instructor.grading.submissions import Unreadable, read_cells
from coursekit.instructor.pages.outline import Outline, Scored, Section
from coursekit.instructor.standings import Standing
from coursekit.problems.marking import Verdict

# The states in which the marks are those of today's files and key.
MARKED = ("complete", "needs marking")


@dataclass
class CellResult:
    cell: Scored
    # None while it waits for a person.
    score: float | None
    record: CellRecord
    comments: list[str]

    @property
    def is_overruled(self) -> bool:
        automatic = self.record.auto_score
        known = self.cell.is_automatic and self.score is not None and automatic is not None
        return known and self.score != automatic

    @property
    def parts(self) -> list[PartRecord]:
        """Empty when the key failed, since its error may quote the key and blames nobody."""
        failed = any(part.verdict == Verdict.FAULT for part in self.record.parts)
        return [] if failed else self.record.parts

    def points_of(self, part: PartRecord) -> float:
        return self.cell.points * part.weight / (sum(each.weight for each in self.parts) or 1)


@dataclass
class SectionResult:
    section: Section
    cells: list[CellResult]

    @property
    def score(self) -> float | None:
        scores = [cell.score for cell in self.cells if cell.score is not None]
        return sum(scores) if len(scores) == len(self.cells) else None

    @property
    def variant(self) -> int | None:
        return self.cells[0].record.variant


def section_results(outline: Outline, standing: Standing) -> list[SectionResult]:
    """For a standing in one of the `MARKED` states."""
    record = read_record(outline.course, outline.name, standing.student)
    cell_records = record.cells if record else _as_nbgrader_left_it(outline, standing.student)
    by_name = {(each.notebook, each.grade_id): each for each in cell_records}

    def result(cell: Scored) -> CellResult:
        mark = standing.cells[cell.notebook, cell.grade_id]
        commented = (standing.cells.get((cell.notebook, name)) for name in cell.answer_cells)
        return CellResult(
            cell,
            None if mark.needs_marking else mark.score,
            by_name[cell.notebook, cell.grade_id],
            [each.comment for each in commented if each and each.comment],
        )

    return [SectionResult(each, list(map(result, each.scored))) for each in outline.sections]


def _as_nbgrader_left_it(outline: Outline, student: str) -> list[CellRecord]:
    """Work that stock nbgrader graded has no record of ours, so its answers are looked up."""
    written: dict[tuple[str, str], str] = {}
    for path in outline.course.autograded(outline.name, student).glob("*.ipynb"):
        with suppress(Unreadable):
            written |= {(path.stem, c.grade_id): c.source for c in read_cells(path.read_bytes())}
    return [
        CellRecord(
            cell.notebook,
            cell.grade_id,
            "test" if cell.is_automatic else "task" if cell.is_task else "manual",
            None,
            "\n\n".join(written.get((cell.notebook, name), "") for name in cell.own_answers),
        )
        for section in outline.sections
        for cell in section.scored
    ]
