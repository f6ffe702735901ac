"""Late penalties, worked out again from the current facts whenever they are needed."""

from nbgrader.api import Gradebook
from nbgrader.preprocessors import AssignLatePenalties

from coursekit.instructor.course import Course


def apply_late_policy(course: Course, gradebook: Gradebook, name: str) -> None:
    step = AssignLatePenalties(config=course.config)
    step.init_plugin()
    assignment = gradebook.find_assignment(name)
    if assignment.duedate is None:
        return
    for submission in assignment.submissions:
        for notebook in submission.notebooks:
            penalty = None
            if submission.total_seconds_late > 0:
                penalty = step.plugin_inst.late_submission_penalty(
                    submission.student_id, notebook.score, submission.total_seconds_late
                )
            notebook.late_submission_penalty = penalty and min(max(penalty, 0), notebook.score)
    gradebook.db.commit()
