"""`coursekit report`: one page that tells the instructor what to see to and what to teach again."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, median

from coursekit.instructor.course import Course
from coursekit.instructor.errors import CourseError
from coursekit.instructor.files import write_whole
from coursekit.instructor.grading.records import read_record
from coursekit.instructor.pages.outline import Outline, Scored, Section
from coursekit.instructor.pages.rendering import render
from coursekit.instructor.pages.results import MARKED, SectionResult, section_results
from coursekit.instructor.standings import Standing, standings
from coursekit.problems.marking import Verdict

BINS = 10
MOST_MISTAKES_SHOWN = 12
URGENCY = ("held", "not graded", "out of date", "needs marking", "note", "not submitted")
SETTLED_BY_MARKING = ("mark it again", "confirm your mark", "mark it by hand")


@dataclass
class Difficulty:
    """How a section's automatic cells went, or else those that a person marks."""

    section: Section
    is_automatic: bool
    scores: list[float] = field(default_factory=list)
    waiting: int = 0
    blank: int = 0
    # Students by (part, diagnosis), and the variants that they were given.
    mistakes: Counter[tuple[str, str]] = field(default_factory=Counter)
    variants: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))

    @property
    def cells(self) -> list[Scored]:
        return [cell for cell in self.section.scored if cell.is_automatic == self.is_automatic]

    @property
    def points(self) -> float:
        return sum(cell.points for cell in self.cells)

    def add(self, student: str, whole: SectionResult) -> None:
        ours = [each for each in whole.cells if each.cell.is_automatic == self.is_automatic]
        result = SectionResult(self.section, ours)
        if result.score is None:
            self.waiting += 1
        else:
            self.scores.append(result.score)
        parts = [part for cell in result.cells for part in cell.parts]
        self.mistakes.update((p.name, p.message) for p in parts if p.verdict == Verdict.MISTAKE)
        if parts:
            self.blank += all(part.verdict == Verdict.BLANK for part in parts)
        elif all(cell.record.kind == "manual" for cell in result.cells):
            self.blank += not any(cell.record.answer for cell in result.cells)
        if result.variant is not None:
            self.variants[result.variant].append(student)

    @property
    def share(self) -> float | None:
        """None until all are marked: blanks score at once, so the first marks run low."""
        if self.waiting or not (self.scores and self.points):
            return None
        return fmean(self.scores) / self.points

    @property
    def full_marks(self) -> int:
        return sum(score >= self.points - 1e-6 for score in self.scores)


@dataclass
class Distribution:
    scores: list[float]
    most: float
    is_final: bool

    @property
    def figures(self) -> dict[str, float]:
        scores = self.scores
        middle = {"Mean": fmean(scores), "Median": median(scores)}
        return middle | {"Lowest": min(scores), "Highest": max(scores)}

    @property
    def counts(self) -> list[int]:
        """Students in each tenth of the points. The last also takes full marks and beyond."""
        tenths = (math.floor(round(BINS * score / self.most, 6)) for score in self.scores)
        found = Counter(min(max(tenth, 0), BINS - 1) for tenth in tenths)
        return [found[tenth] for tenth in range(BINS)]


@dataclass
class Rubric:
    title: str
    text: str
    students: list[str]


def write_report(course: Course, name: str) -> Path:
    everyone = standings(course, name)
    if all(standing.state == "not submitted" for standing in everyone):
        raise CourseError(f"Nothing is submitted for {name}. Run `coursekit collect {name} ZIP`.")
    outline = Outline(course, name)
    marked = [standing for standing in everyone if standing.state in MARKED]
    halves = (Difficulty(each, kind) for each in outline.sections for kind in (True, False))
    difficulties = [each for each in halves if each.cells]
    for standing in marked:
        results = {result.section: result for result in section_results(outline, standing)}
        for difficulty in difficulties:
            difficulty.add(standing.student, results[difficulty.section])
    mistakes = [
        (count, each.section, part, message)
        for each in difficulties
        for (part, message), count in each.mistakes.items()
    ]
    mistakes.sort(key=lambda mistake: -mistake[0])
    page = render(
        "report",
        course,
        outline=outline,
        states=Counter(standing.state for standing in everyone),
        marked=len(marked),
        attention=_attention(course, name, everyone),
        distribution=_distribution(outline, marked),
        difficulties=difficulties,
        mistakes=mistakes[:MOST_MISTAKES_SHOWN],
        rarer_mistakes=mistakes[MOST_MISTAKES_SHOWN:],
        rubrics=[_rubrics(outline, each) for each in difficulties if not each.is_automatic],
    )
    path = course.root / "reports" / f"{name}.html"
    write_whole(path, page)
    return path


def _attention(
    course: Course, name: str, everyone: list[Standing]
) -> list[tuple[tuple[str, str], list[Standing]]]:
    """Students by state and cause, the most urgent first."""
    groups: dict[tuple[str, str], list[Standing]] = defaultdict(list)
    for standing in everyone:
        if standing.state != "complete":
            groups[standing.state, standing.cause].append(standing)
        record = read_record(course, name, standing.student) if standing.state in MARKED else None
        noted = record.attention if record else []
        if standing.state == "complete":
            noted = [note for note in noted if not note.endswith(SETTLED_BY_MARKING)]
        for note in dict.fromkeys([*standing.notes, *noted]):
            groups["note", note].append(standing)
    return sorted(groups.items(), key=lambda group: URGENCY.index(group[0][0]))


def _distribution(outline: Outline, marked: list[Standing]) -> Distribution | None:
    """Final scores or, while marking goes on, the automatic part of everyone's."""
    final = [standing.score for standing in marked if standing.score is not None]
    if len(final) == len(marked):
        return Distribution(final, outline.points, True) if final and outline.points else None
    automatic = [cell for each in outline.sections for cell in each.scored if cell.is_automatic]
    marks = ([s.cells[cell.notebook, cell.grade_id] for cell in automatic] for s in marked)
    scores = [
        sum(mark.score or 0 for mark in theirs)
        for theirs in marks
        if not any(mark.needs_marking for mark in theirs)
    ]
    most = sum(cell.points for cell in automatic)
    return Distribution(scores, most, False) if scores and most else None


def _rubrics(outline: Outline, difficulty: Difficulty) -> list[Rubric]:
    """What markers need for one section, once for each way in which it was asked."""
    section = difficulty.section
    if section.question is None:
        texts = [outline.model_answer(cell, for_markers=True) for cell in difficulty.cells]
        return [Rubric(section.title, "\n\n".join(texts), [])]
    students_by_text: dict[str, list[str]] = defaultdict(list)
    for variant, students in sorted(difficulty.variants.items()) or [(0, [])]:
        parts = outline.written_parts(section.question, variant)
        texts = [f"**Asked:** {p.ask}\n\n**Model answer:** {p.answer_text()}" for p in parts]
        students_by_text["\n\n".join(texts)] += students
    return [Rubric(section.title, *each) for each in students_by_text.items()]
