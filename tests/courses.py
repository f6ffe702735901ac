"""Small courses and submissions for tests, driven through the commands that instructors run."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from nbgrader.api import Gradebook, MissingEntry

FIXTURES = Path(__file__).parent / "fixtures"

# The assignment "mini": its questions, their points and their model solutions.
MINI = {
    "line": (
        3,
        "esp = q1.constant + 2 * q1.x\nrho = 1 / (1 + np.exp(-esp))\n"
        'group = "Counterfeit" if esp >= 0 else "Genuine"',
    ),
    "values": (
        4,
        "where = np.flatnonzero(q2.values > 0)\ncount = len(where)\n"
        "ends = [q2.values.min() / 3, q2.values.max() / 3]\n"
        'sign = "The sum is positive." if q2.values.sum() > 0 else "The sum is not positive."',
    ),
    "make": (
        2,
        "pair = [0, q3.total]\n\n\ndef spread(values):\n    return max(values) - min(values)",
    ),
    "essay": (2, ""),
}
MINI_AUTOMATIC_POINTS = 9


def run(program, *arguments, cwd, ok=True, env=None):
    """Run a script of this environment, which is on purpose not activated."""
    command = [Path(sys.executable).with_name(program), *map(str, arguments)]
    done = subprocess.run(
        command, cwd=cwd, capture_output=True, text=True, env={**os.environ, **(env or {})}
    )
    done.output = done.stdout + done.stderr
    assert ok is None or (done.returncode == 0) == ok, done.output
    return done


def coursekit(*arguments, cwd, ok=True):
    """Run a command in this process, which spares each test the seconds that imports take."""
    from contextlib import chdir

    from click.testing import CliRunner

    from coursekit.instructor.cli import main

    with chdir(cwd):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert (result.exit_code == 0) == ok, result.output
    return result.output


def nbgrader(*arguments, cwd, ok=True):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return run("nbgrader", *arguments, cwd=cwd, ok=ok, env={"PATH": path}).output


def make_mini_course(root):
    coursekit("init", root, cwd=root.parent)
    edit(root / "coursekit.toml", "variants = 40", "variants = 8")
    (root / "private-seed.txt").write_text("a fixed seed, so that tests repeat")
    (root / "autograde_tests").mkdir(exist_ok=True)
    shutil.copy(FIXTURES / "mini_questions.py", root / "autograde_tests" / "mini.py")
    for question, (points, solution) in MINI.items():
        coursekit("add", "mini", question, "--points", points, "--solution", solution, cwd=root)
    coursekit("build", "mini", cwd=root)
    return root


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def released(course, name="mini", notebook=None):
    return json.loads((course / "release" / name / f"{notebook or name}.ipynb").read_bytes())


def cell(notebook, grade_id):
    named = [c for c in notebook["cells"] if c["metadata"].get("nbgrader", {}).get("grade_id")]
    return next(c for c in named if c["metadata"]["nbgrader"]["grade_id"] == grade_id)


def solved(course, student_id, **answers):
    """The released mini, answered rightly but for the questions given, and with no essay."""
    notebook = released(course)
    cell(notebook, "student-id")["source"] = f'student_id = "{student_id}"'
    for question in ("line", "values", "make"):
        cell(notebook, f"answer-{question}")["source"] = answers.get(question, MINI[question][1])
    if "essay" in answers:
        cell(notebook, "essay-why")["source"] = answers["essay"]
    return notebook


def submit(course, student, notebook, name="mini", file_name=None):
    path = course / "submitted" / student / name / (file_name or f"{name}.ipynb")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(notebook if isinstance(notebook, bytes) else json.dumps(notebook).encode())
    return path


def gradebook(course):
    return Gradebook(f"sqlite:///{course / 'gradebook.db'}")


def scores(course, student, name="mini"):
    """Each cell's automatic score, or None if the gradebook has no such submission."""
    with gradebook(course) as book:
        try:
            notebooks = book.find_submission(name, student).notebooks
        except MissingEntry:
            return None
        return {grade.name: grade.auto_score for each in notebooks for grade in each.grades}


def mark_by_hand(course, student, grade_id, score, comment=None, name="mini", notebook=None):
    """Store a mark as formgrader does."""
    with gradebook(course) as book:
        grade = book.find_grade(grade_id, notebook or name, name, student)
        grade.manual_score, grade.needs_manual_grade = score, False
        if comment:
            book.find_comment(grade_id, notebook or name, name, student).manual_comment = comment
        book.db.commit()
