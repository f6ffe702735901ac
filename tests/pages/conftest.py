import shutil

import pytest
from browsing import browser, visit  # noqa: F401
from courses import MINI, coursekit, mark_by_hand, solved, submit

MARKUP = "</pre><script>alert(1)</script><img src=x onerror=alert(2)> **bold** $x^2$ {{ 7 * 7 }}"


@pytest.fixture
def markup():
    """What a student might type that a careless page would run or typeset."""
    return MARKUP


@pytest.fixture(scope="session")
def graded_mini_course(built_mini_course, tmp_path_factory):
    """A simulated class with one student in each state. Shared, so use `graded` to change it."""
    root = shutil.copytree(built_mini_course, tmp_path_factory.mktemp("graded") / "course")
    slip = MINI["line"][1].replace("q1.constant + ", "")
    submit(root, "right", solved(root, "right", essay="It reuses the training data."))
    submit(root, "slips", solved(root, "slips", line=slip, make=""))
    submit(root, "waits", solved(root, "waits", line=slip, essay="A guess."))
    typed = f"esp = group = {MARKUP!r}\nraise ValueError({MARKUP!r})"
    submit(root, "markup", solved(root, "markup", line=typed, essay=MARKUP))
    submit(root, "copies", solved(root, "right"))
    submit(root, "scan", b"%PDF-1.4")
    coursekit("grade", "mini", cwd=root)
    mark_by_hand(root, "right", "essay-why", 1.5, "Say why that flatters the rule.")
    mark_by_hand(root, "markup", "essay-why", 0, MARKUP)
    return root


@pytest.fixture
def graded(graded_mini_course, tmp_path):
    return shutil.copytree(graded_mini_course, tmp_path / "Stats #583 (é)")


@pytest.fixture(scope="session")
def published(graded_mini_course, tmp_path_factory):
    """That class with its feedback and report written, and what `feedback` said. Read only."""
    root = shutil.copytree(graded_mini_course, tmp_path_factory.mktemp("published") / "course")
    said = coursekit("feedback", "mini", cwd=root)
    coursekit("report", "mini", cwd=root)
    return root, said
