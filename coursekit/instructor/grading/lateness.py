"""Late penalties, worked out again from the current facts whenever they are needed."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from dateutil.tz import gettz
from nbgrader import api
from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy import func, select, update

from coursekit.instructor.course import Course
from coursekit.instructor.errors import CourseError
from coursekit.instructor.grading.records import work_digest
from coursekit.instructor.lms.receipts import read_receipts, settle_command
from coursekit.instructor.lms.times import read_time

DAY = timedelta(days=1)


@dataclass(frozen=True)
class Lateness:
    text: str = ""
    seconds: float = 0
    days: int = 0
    # Why a penalty may be due that cannot be worked out, and what to run.
    hold: str = ""
    # Why the late policy was not applied.
    note: str = ""


class Deadline:
    """One assignment's due date and late policy."""

    def __init__(self, course: Course, gradebook: api.Gradebook, name: str) -> None:
        self.course, self.name = course, name
        due = gradebook.db.scalar(select(api.Assignment.duedate).filter_by(name=name))
        self.due: datetime | None = due and due.replace(tzinfo=UTC)
        self._policy, self._zone = course.settings.late, course.settings.zone
        self._plugin = _late_plugin(course)
        self.has_policy = bool(self._plugin or self._policy.percent_per_day)
        self.receipts = read_receipts(course, name)

    def lateness(self, student: str, extension: timedelta | None, stored: Any = None) -> Lateness:
        """`extension` and the `stored` time are the gradebook's."""
        receipt = self.receipts[student]
        settled = receipt.settled_time
        if settled and settled.work != work_digest(self.course, self.name, student):
            settled = None
        if settled and settled.days_late is not None:
            return _late_by(settled.days_late * DAY, math.ceil(settled.days_late))
        dates = [receipt.extension, self.due and self.due + (extension or timedelta())]
        due = max(filter(None, dates), default=None)
        try:
            time = settled.submitted if settled else due and self._time(student, stored)
        except CourseError as error:
            return self._unknown(student, "time unreadable", str(error).partition(". ")[0])
        if due and time:
            grace = timedelta(minutes=self._policy.grace_minutes)
            if time <= due + grace:
                return Lateness("on time")
            # By the wall clock, so that the day when the clocks go back is still one day.
            waited = time.astimezone(self._zone or UTC) - due.astimezone(self._zone or UTC)
            return _late_by(time - due, max(math.ceil((waited - grace) / DAY), 1))
        if receipt.marked_late:
            cause = f"{receipt.platform} marks it late but gives no time"
            return self._unknown(student, "late, time unknown", cause)
        if due and receipt.platform == "Canvas":
            return Lateness("not marked late")
        if due:
            note = "no time of submission is known, so no late penalty is taken"
            return Lateness("time unknown", note=note if self.has_policy else "")
        note = f"no late penalty is taken until you run `coursekit due {self.name} WHEN`"
        return Lateness(note=note if self.has_policy and receipt.platform != "Canvas" else "")

    def _time(self, student: str, stored: datetime | None) -> datetime | None:
        if text := self.receipts[student].time:
            return read_time(text, self._zone)
        if text := timestamp_text(self.course, self.name, student):
            exchange = gettz(self.course.config.Exchange.get("timezone", "UTC"))
            # With no zone of its own, a course reads a bare time as nbgrader does.
            return read_time(text, self._zone or UTC, also=[exchange or UTC])
        return stored and stored.replace(tzinfo=UTC)

    def _unknown(self, student: str, text: str, cause: str) -> Lateness:
        command = settle_command(self.name, student, "--days-late", "N")
        hold = f"{cause}. Run {command}, with 0 for no penalty"
        return Lateness(text, hold=hold if self.has_policy else "")

    def penalties(
        self, student: str, late: Lateness, scores: Sequence[float], max_score: float
    ) -> list[float | None]:
        """What comes off the score of each notebook."""
        if not (late.seconds and self.has_policy):
            return [None] * len(scores)
        owed = max_score * late.days * self._policy.percent_per_day / 100
        taken: list[float | None] = []
        for score in scores:
            if self._plugin:
                owed = self._plugin.late_submission_penalty(student, score, late.seconds) or 0
            taken.append(penalty := max(min(owed, score), 0))
            owed -= penalty
        return taken


def _late_by(delay: timedelta, days: int) -> Lateness:
    if not delay:
        return Lateness("on time")
    hours, minutes = divmod(math.ceil(delay.total_seconds() / 60), 60)
    amounts = zip((*divmod(hours, 24), minutes), ("d", "h", "min"), strict=True)
    text = " ".join(f"{amount} {unit}" for amount, unit in amounts if amount)
    return Lateness(f"{text} late", delay.total_seconds(), days)


def _late_plugin(course: Course) -> Any:
    """nbgrader's own late policy, if the course has set one."""
    step = AssignLatePenalties(config=course.config)
    step.init_plugin()
    plugin = step.plugin_inst
    if type(plugin) is LateSubmissionPlugin and plugin.penalty_method == "none":
        return None
    if course.settings.late.percent_per_day:
        raise CourseError(
            "There is a late policy in both coursekit.toml and nbgrader_config.py. Remove one."
        )
    return plugin


def timestamp_text(course: Course, name: str, student: str) -> str:
    path = course.submitted(name, student) / "timestamp.txt"
    return path.read_text("utf-8-sig", "replace").strip() if path.is_file() else ""


def notebook_rows(gradebook: api.Gradebook, name: str) -> dict[str, list[Any]]:
    """Each student's submitted notebooks, with what the gradebook knows of their lateness."""
    submission, notebook = api.SubmittedAssignment, api.SubmittedNotebook
    query = (
        select(submission.student_id, submission.timestamp, submission.extension)
        .add_columns(notebook.id, notebook.late_submission_penalty, api.Notebook.name)
        .join_from(notebook, submission)
        .join(api.Notebook, api.Notebook.id == notebook.notebook_id)
        .join(api.Assignment, api.Assignment.id == submission.assignment_id)
        .where(api.Assignment.name == name)
        .order_by(api.Notebook.name)
    )
    rows = defaultdict(list)
    for row in gradebook.db.execute(query):
        rows[row.student_id].append(row)
    return dict(rows)


def apply_late_policy(course: Course, gradebook: api.Gradebook, name: str) -> None:
    """Store the penalties where nbgrader's own tools look for them."""
    db, deadline = gradebook.db, Deadline(course, gradebook, name)
    scores, max_score = {}, 0.0
    if deadline.has_policy:
        totals = select(api.Grade.notebook_id, func.sum(api.Grade.score))
        totals = totals.join(api.BaseCell).join(api.Notebook).join(api.Assignment)
        totals = totals.where(api.Assignment.name == name).group_by(api.Grade.notebook_id)
        scores = dict(db.execute(totals).all())
        max_score = gradebook.find_assignment(name).max_score
    changed = []
    for student, rows in notebook_rows(gradebook, name).items():
        late = Lateness()
        if deadline.has_policy:
            late = deadline.lateness(student, rows[0].extension, rows[0].timestamp)
        earned = [scores.get(row.id, 0.0) for row in rows]
        penalties = deadline.penalties(student, late, earned, max_score)
        for row, penalty in zip(rows, penalties, strict=True):
            if penalty != row.late_submission_penalty:
                changed.append({"id": row.id, "late_submission_penalty": penalty})
    if changed:
        db.execute(update(api.SubmittedNotebook), changed)
    db.commit()
