"""Drawing an exam: the same questions for everyone, and different numbers on each paper."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

import numpy as np

from coursekit.instructor.building.issuing import blaming
from coursekit.instructor.checking import course_questions
from coursekit.instructor.course import Course
from coursekit.instructor.errors import CourseError
from coursekit.instructor.files import digest
from coursekit.problems.markdown import blocks_text
from coursekit.problems.parts import Function, Part
from coursekit.problems.question import Problem, Question
from coursekit.problems.topics import TOPICS

USUAL_QUESTIONS = 6
POINTS_A_WEIGHT = 2
MOST_REDRAWS = 50
# Two questions that share this much of their vocabulary test much the same thing.
ALIKE = 0.3
# No two of these look alike in handwriting.
CODE_CHARACTERS = "ACDEFHJKMNPRTWXY3479"
CODE_LENGTH = 4


@dataclass(frozen=True)
class Candidate:
    """Who sits a paper. A numbered version has its number as `id`, and is not named."""

    id: str
    name: str = ""
    is_named: bool = False


@dataclass
class Task:
    """One question on one paper."""

    question: Question
    problem: Problem
    points: float

    @cached_property
    def prompt(self) -> str:
        return blocks_text(self.problem.prompt)

    def points_of(self, part: Part) -> float:
        return self.points * part.weight / sum(each.weight for each in self.problem.parts)


@dataclass
class Paper:
    code: str
    candidate: Candidate
    tasks: list[Task]

    @property
    def points(self) -> float:
        return sum(task.points for task in self.tasks)

    @cached_property
    def fingerprint(self) -> str:
        """Of what is asked and not of the answers, so that a key can still be corrected."""
        forms = [part.form for task in self.tasks for part in task.problem.parts]
        asks = (f"{form.ask} {form.options}" for form in forms)
        return digest(*(task.prompt for task in self.tasks), *asks)


def spent_questions(course: Course) -> dict[str, Question]:
    """Those that give nothing away: all but the questions of assignments with no work in yet."""
    assignments = {*course.authored(), *course.assignments()}
    to_come = tuple(f"{name}/" for name in assignments if not course.students(name))
    pool = course_questions(course.root)
    return {label: each for label, each in pool.items() if not label.startswith(to_come)}


@dataclass
class Exam:
    name: str
    seed: str
    _samples: dict[Question, Problem] = field(default_factory=dict)

    def choose(
        self, pool: Mapping[str, Question], topics: Sequence[str], size: int | None
    ) -> list[Question]:
        """Take a question from each topic in turn, and put them in the order of the lessons."""
        if unknown := [topic for topic in topics if topic not in TOPICS]:
            raise CourseError(f"There is no topic {unknown[0]!r}. Choose from {', '.join(TOPICS)}.")
        shuffled = sorted(pool.values(), key=lambda each: self._secret("question", each.id))
        by_topic = {
            topic: [each for each in shuffled if each.topic == topic and self._suits_paper(each)]
            for topic in sorted(topics or TOPICS, key=lambda topic: self._secret("topic", topic))
        }
        if empty := [topic for topic in topics if not by_topic[topic]]:
            raise CourseError(f"{empty[0]} has no calculator question. Leave it out of --topics.")
        usable = [each for questions in by_topic.values() for each in questions]
        size = size or max(min(USUAL_QUESTIONS, len(usable)), len(set(topics)), 1)
        if size > len(usable):
            raise CourseError(
                f"These topics have {len(usable)} calculator questions, not {size}. "
                "Add topics, or lower --questions."
            )
        if size < len(set(topics)):
            raise CourseError(
                f"{len(set(topics))} topics need a question each. Raise --questions, or drop one."
            )
        chosen = self._spread(usable, size, every_topic=bool(topics))
        return sorted(chosen, key=lambda each: list(TOPICS).index(str(each.topic)))

    def _spread(self, usable: Sequence[Question], size: int, every_topic: bool) -> list[Question]:
        """A question like one already chosen is taken only when no other will do."""
        left = {each: self._vocabulary(each) for each in usable}
        chosen: list[Question] = []
        repeats: set[Question] = set()
        asked: Counter[str | None] = Counter()
        for _ in range(size):
            best = min(
                left,
                key=lambda q: (every_topic and q.topic in asked, q in repeats, asked[q.topic]),
            )
            chosen.append(best)
            asked[best.topic] += 1
            ours = left.pop(best)
            repeats |= {q for q, its in left.items() if len(ours & its) >= ALIKE * len(ours | its)}
        return chosen

    def _vocabulary(self, question: Question) -> set[str]:
        problem = self._sample(question)
        texts = [question.title, *(block for block in problem.prompt if isinstance(block, str))]
        texts += [text for part in problem.parts for text in (part.ask, *part.mistakes)]
        return set(re.findall(r"[a-z]{3,}", " ".join(texts).lower()))

    def named(self, pool: Mapping[str, Question], ids: Sequence[str]) -> list[Question]:
        """The questions with these ids, or with these labels of the form ASSIGNMENT/ID."""
        known = {each.id: each for each in reversed(list(pool.values()))} | dict(pool)
        for wanted in ids:
            if wanted not in known:
                raise CourseError(f"There is no question {wanted!r} in the bank or this course.")
            if not self._suits_paper(known[wanted]):
                raise CourseError(f"{wanted} needs a computer. Leave it out of --ask.")
        return list(dict.fromkeys(known[wanted] for wanted in ids))

    def papers(
        self, questions: Sequence[Question], candidates: Sequence[Candidate]
    ) -> Iterator[Paper]:
        """A paper rests on its own candidate's id, so a late enrolment changes no other."""
        points = [
            POINTS_A_WEIGHT * sum(part.weight for part in self._sample(question).parts)
            for question in questions
        ]
        codes: set[str] = set()
        fingerprints: set[str] = set()
        for candidate in candidates:
            code = next(each for each in self._codes(candidate) if each not in codes)
            for attempt in range(MOST_REDRAWS):
                tasks = [
                    self._task(question, worth, candidate.id, attempt)
                    for question, worth in zip(questions, points, strict=True)
                ]
                paper = Paper(code, candidate, tasks)
                if paper.fingerprint not in fingerprints:
                    break
            else:
                raise CourseError(
                    f"These questions gave only {len(codes)} different papers. Ask more questions."
                )
            codes.add(code)
            fingerprints.add(paper.fingerprint)
            yield paper

    def _task(self, question: Question, points: float, *whose: object) -> Task:
        task = Task(question, self._draw(question, *whose), points)
        with blaming(self.name, question.id):
            _ = task.prompt  # Draws the figures here, where a failure names the question.
        return task

    def _suits_paper(self, question: Question) -> bool:
        return question.calculator and not any(
            isinstance(part, Function) for part in self._sample(question).parts
        )

    def _sample(self, question: Question) -> Problem:
        """One draw that stands for the question, whoever sits it."""
        if question not in self._samples:
            self._samples[question] = self._draw(question)
        return self._samples[question]

    def _draw(self, question: Question, *whose: object) -> Problem:
        rng = np.random.default_rng(int.from_bytes(self._secret("draw", question.id, *whose)))
        with blaming(self.name, question.id):
            return question.new_variant(rng)[1]

    def _codes(self, candidate: Candidate) -> Iterator[str]:
        for attempt in count():
            secret = self._secret("code", candidate.id, attempt)[:CODE_LENGTH]
            yield "".join(CODE_CHARACTERS[byte % len(CODE_CHARACTERS)] for byte in secret)

    def _secret(self, *purpose: object) -> bytes:
        text = "/".join(map(str, [self.seed, "exams", self.name, *purpose]))
        return hashlib.sha256(text.encode()).digest()
