"""`nbgrader export` in our courses: its usual table, with no score for unfinished work."""

from pathlib import Path
from typing import Any

from nbgrader import api
from nbgrader.plugins import ExportPlugin

from coursekit.instructor.course import Course
from coursekit.instructor.grading.lateness import notebook_rows
from coursekit.instructor.lms.exporting import write_table
from coursekit.instructor.standings import standings

HEADINGS = (
    "assignment duedate timestamp student_id last_name first_name email "
    "raw_score late_submission_penalty score max_score"
)


class CompleteGradesOnly(ExportPlugin):
    def export(self, gradebook: api.Gradebook) -> None:
        app: Any = self.parent
        course = Course(Path(app.coursedir.root), self.config)
        known = {s.id: [s.last_name, s.first_name, s.email] for s in gradebook.students}
        names, students = set(map(str, self.assignment)), set(map(str, self.student))
        rows = [HEADINGS.split()]
        for assignment in gradebook.assignments:
            name = assignment.name
            if names and name not in names:
                continue
            if name not in course.assignments():
                self.log.warning("%s is not in the source folder, and is left out.", name)
                continue
            found = {each.student: each for each in standings(course, name)}
            times = {s: each[0].timestamp for s, each in notebook_rows(gradebook, name).items()}
            for student in sorted({*known, *found}):
                if students and student not in students:
                    continue
                each, points = found.get(student), [None, None, None, assignment.max_score]
                if each and each.score is not None:
                    points[:3] = each.score + each.late_penalty, each.late_penalty, each.score
                elif each and each.cause:
                    self.log.warning("%s, %s: %s: %s", name, student, each.state, each.cause)
                about = known.get(student, [None] * 3)
                row = [name, assignment.duedate, times.get(student), student, *about, *points]
                rows.append(["" if cell is None else str(cell) for cell in row])
        write_table(Path(self.to or "grades.csv"), rows, "utf-8")
