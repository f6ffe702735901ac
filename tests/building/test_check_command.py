import pytest
from courses import coursekit

TEMPLATE = """
from coursekit.problems import *

@question("mine", draw=lambda rng: {{"n": int(rng.integers(2, 400))}})
def mine(n):
    return Problem({pieces})
"""


def check(course, pieces, ok):
    (course / "autograde_tests/own.py").write_text(TEMPLATE.format(pieces=pieces))
    return coursekit("check", "own", "--draws", 60, cwd=course, ok=ok)


def test_a_sound_question_passes(course):
    sound = r'r"Take $\frac{n}{7}$, at \$5.", Number("a", ask="", answer=n / 7, mistakes={"x": n})'
    assert "1 question passed" in check(course, sound, ok=True)


@pytest.mark.parametrize(
    ("pieces", "words"),
    [
        ('Count("a", ask="", answer=7)', "on every draw"),
        ('Count("a", ask="", answer=n * (n > 300))', "always answering 0 wins"),
        ('Number("a", ask="", answer=n / 1e6)', "on every draw"),
        ('Label("a", ask="", answer=int(n > 20), options=[0, 1])', "always answering 1"),
        ('Count("a", ask="", answer=n / 7)', "not a whole number"),
        ('Count("a", ask="", answer=n, mistakes={"Same.": n})', "every mistake different"),
        (r'r"$\frak{n$", Count("a", ask="", answer=n)', "unbalanced braces"),
        (r'r"$\alhpa$", Count("a", ask="", answer=n)', "unknown command"),
        (r'"$\frac{n}{2}$", Count("a", ask="", answer=n)', "lost backslash"),
        (r'r"Take $n.", Count("a", ask="", answer=n)', "raw text"),
        (
            'Count("a", ask="", answer=n), Count("b", ask="", answer=n, follow=lambda a: -a)',
            "follow",
        ),
        ('Count("a", ask="", answer=n // (n > 100))', "own.py, line 6"),
    ],
)
def test_each_flaw_fails_and_names_the_question(course, pieces, words):
    report = check(course, pieces, ok=False)
    assert "own/mine: " in report
    assert words in report
