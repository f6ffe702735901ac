"""Marking a notebook's coursekit questions from plain values, outside the student's process."""

from collections.abc import Mapping
from dataclasses import astuple
from typing import Any

from coursekit.instructor import cells
from coursekit.instructor.grading.borrowed import borrowed_questions, without_follow_through
from coursekit.instructor.grading.records import CellRecord, PartRecord
from coursekit.instructor.keys import AnswerKey
from coursekit.instructor.running import Session
from coursekit.instructor.scoring import Score, score_question
from coursekit.problems.marking import Verdict


class QuestionMarker:
    def __init__(self, key: AnswerKey, student_id: str, session: Session) -> None:
        self._key, self._student_id, self._session = key, student_id, session
        self._scores: dict[str, Score] = {}
        self._targets: dict[str, tuple[dict[str, Any], CellRecord]] = {}

    def score(self, test: dict[str, Any], record: CellRecord) -> None:
        """Mark the answers as they stand now. `finish` fills in the cell and the record."""
        question, points = str(record.question), cells.points(test)
        score = score_question(self._key, question, self._student_id, points, self._collect)
        self._scores[question], self._targets[question] = score, (test, record)

    def finish(self) -> list[str]:
        """Returns what a person should look at."""
        attention = []
        borrowed = borrowed_questions(self._key, self._scores)
        if borrowed:
            attention.append(
                f"{len(borrowed)} questions are answered for another id's numbers, so they got "
                "no follow-through marks: was the id changed, or the work copied?"
            )
        for question, score in self._scores.items():
            score = without_follow_through(score) if question in borrowed else score
            test, record = self._targets[question]
            shown = {"text/plain": repr(score), "text/markdown": score._repr_markdown_()}
            test["outputs"] = [{"output_type": "display_data", "data": shown, "metadata": {}}]
            record.auto_score = score.earned
            record.parts = [PartRecord(*astuple(mark)) for mark in score.marks]
            attention += [
                f"the key of {question} failed, so it is unmarked: {mark.message}"
                for mark in score.marks
                if mark.verdict == Verdict.FAULT
            ]
        return attention

    def _collect(self, requests: Mapping[str, Any]) -> Mapping[str, Any]:
        result = self._session.call("coursekit.student.answers:collect", requests)
        if result.failure is None and isinstance(result.value, dict):
            return {name: result.value.get(name) for name in requests}
        return {name: {"stopped": result.failure} for name in requests}
