"""Every kind of answer, in the forms that students give, through `ck.practice(...).check`."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import coursekit as ck
from coursekit.problems import (
    Array,
    Choice,
    Count,
    Example,
    Function,
    Indices,
    Label,
    Number,
    Problem,
    question,
)
from coursekit.problems.marking import mark


class EqualToEverything:
    def __eq__(self, other):
        return True

    def __float__(self):
        return 2 / 3

    def __sub__(self, other):
        return 0


class AgreeableFloat(float):
    def __eq__(self, other):
        return True

    def __sub__(self, other):
        return 0.0


def marks(parts, *answers):
    fixed = question("fixed", draw=lambda rng: {})(lambda: Problem(*parts))
    return ck.practice(fixed, seed=0).check(*answers).marks


def verdict(part, answer):
    return marks([part], answer)[0].verdict


def double(x):
    return 2 * np.asarray(x)


def square(x):
    return np.asarray(x) ** 2


PARTS = {
    "number": lambda: Number("a", ask="", answer=2 / 3),
    "tiny": lambda: Number("a", ask="", answer=0.05 / 6033, significant=3),
    "count": lambda: Count("a", ask="", answer=1),
    "label": lambda: Label("a", ask="", answer="Adelie", options=["Adelie", "Gentoo"]),
    "sign": lambda: Label("a", ask="", answer=1, options=[-1, 1]),
    "choice": lambda: Choice("a", ask="", answer="Up", options=["Down", "Up"], shuffle=False),
    "indices": lambda: Indices("a", ask="", answer=[0, 3]),
    "vector": lambda: Array("a", ask="", answer=[1 / 3, 2], rows=["x", "y"]),
    "matrix": lambda: Array("a", ask="", answer=[[1, 2], [3, 4]], rows="pq", columns="xy"),
    "example": lambda: Example("a", ask="", answer=5, requires={"Too small.": lambda a: a >= 1}),
    "function": lambda: Function(
        "a",
        ask="",
        answer=double,
        examples=[([2, 0],)],
        hidden=[([1.5, -3],)],
        mistakes={"You squared.": square},
        allowed=["rho_hat"],
    ),
}

RIGHT = {
    "number": [
        *(2 / 3, 0.667, 0.666, 0.6667, np.float32(2 / 3), np.array(2 / 3), np.array([[2 / 3]])),
        *(pd.Series([2 / 3], index=[7]), [0.667], (0.667,), Fraction(2, 3), Decimal("0.667")),
        *("0.667", "2/3"),
    ],
    "tiny": [8.29e-6, 0.05 / 6033],
    "count": [1, 1.0, np.int64(1), np.uint8(1), pd.Series([1]), "1"],
    "label": ["Adelie", " ADELIE ", np.str_("adelie"), np.array(["Adelie"]), pd.Series(["Adelie"])],
    "sign": [1, 1.0, "+1", np.array([1]), np.sign(0.3)],
    "choice": ["b", "B", "(b)", "b)", "up"],
    "indices": [
        *([3, 0], (0, 3), {0, 3}, np.array([0.0, 3.0]), range(0, 4, 3), pd.Index([3, 0])),
        *(np.where([1, 0, 0, 1]), np.argwhere([1, 0, 0, 1]), pd.Series([0, 3]), "0, 3"),
    ],
    "vector": [
        *([0.333, 2], (1 / 3, 2.0), np.array([[1 / 3], [2]]), pd.Series([0.333, 2])),
        *(pd.Series({"y": 2, "x": 1 / 3}), {"y": 2, "x": 0.333}),
        pd.DataFrame({"y": [2], "x": [1 / 3]}),
    ],
    "matrix": [
        *([[1, 2], [3, 4]], np.array([[1.0, 2], [3, 4]]), pd.DataFrame([[1, 2], [3, 4]])),
        pd.DataFrame([[4, 3], [2, 1]], index=["q", "p"], columns=["y", "x"]),
    ],
    "example": [5, 1, np.float64(77.5)],
    "function": [
        lambda x: [2 * v for v in x],
        lambda x: pd.Series(x) * 2,
        lambda x: np.array(x)[:, None] * 4 * ck.rho_hat(0),
    ],
}
WRONG = {
    "number": [0.67, 0.668, -2 / 3, AgreeableFloat(5)],
    "tiny": [0, 8.31e-6],
    "count": [0, 2],
    "label": ["Gentoo"],
    "sign": [-1],
    "choice": ["a"],
    "indices": [[0], [0, 3, 4]],
    "vector": [[2, 1 / 3]],
    "matrix": [[[1, 3], [2, 4]]],
    "example": [0.5],
    "function": [lambda x: [4, 0], lambda x: EqualToEverything(), lambda x: [np.nan] * 2],
}
NEVER_USABLE = [
    *(np.nan, np.inf, np.array([]), [], set(), True, np.True_, EqualToEverything(), pd.NA),
    *(np.ones((3, 3)), [[1, 2], [3]], [np.nan, np.nan], np.zeros(10**6), 10**400, b"1"),
]


def cases(table):
    return [(kind, answer) for kind, answers in table.items() for answer in answers]


@pytest.mark.parametrize(("kind", "answer"), cases(RIGHT))
def test_a_right_answer_passes_in_any_form(kind, answer):
    assert verdict(PARTS[kind](), answer) == "correct"


@pytest.mark.parametrize(("kind", "answer"), cases(WRONG))
def test_a_wrong_answer_fails(kind, answer):
    assert verdict(PARTS[kind](), answer) == "wrong"


@pytest.mark.parametrize("kind", PARTS)
def test_what_is_no_answer_never_passes_and_gets_a_message(kind):
    for answer in NEVER_USABLE:
        (result,) = marks([PARTS[kind]()], answer)
        assert result.verdict == "unusable", answer
        assert result.message.endswith(".")


@pytest.mark.parametrize("kind", PARTS)
@pytest.mark.parametrize("answer", [..., None, " "])
def test_a_placeholder_is_blank(kind, answer):
    assert verdict(PARTS[kind](), answer) == "blank"


@pytest.mark.parametrize(
    ("kind", "answer", "words"),
    [
        ("number", 0.67, "rounded too far"),
        ("indices", [1, 4], "counted from 1"),
        ("vector", {1, 2}, "no order"),
        ("function", lambda x: np.asarray(x) ** 2, "You squared."),
        ("function", lambda x: 1 / (x[0] - 1.5), "ZeroDivisionError on a hidden input"),
        ("function", lambda x: ck.esp(0, [2], np.c_[x]), "calls ck.esp"),
    ],
)
def test_the_message_names_the_cause(kind, answer, words):
    (result,) = marks([PARTS[kind]()], answer)
    assert not result.earned
    assert words in result.message


def test_the_library_stays_off_under_another_name_and_behind_a_try():
    borrowed = ck.esp

    def sly(x):
        try:
            return borrowed(0, [2], np.c_[x])
        except Exception:
            return double(x)

    assert verdict(PARTS["function"](), sly) == "unusable"


def chain():
    return [
        Number("esp", ask="", answer=1.23456, decimals=1, mistakes={"No constant.": 2.5}),
        Number("rho", ask="", answer=ck.rho_hat(1.23456), follow=lambda esp: ck.rho_hat(esp)),
    ]


@pytest.mark.parametrize(
    ("esp", "rho", "verdicts"),
    [
        (2.5, 0.924, ["mistake", "follows"]),
        (-1, 0.269, ["wrong", "follows"]),
        (2.5, 0.775, ["mistake", "correct"]),
        (1.2, 0.769, ["correct", "correct"]),
        (2.5, 0.5, ["mistake", "wrong"]),
        (0, 0.5, ["wrong", "wrong"]),
        (400, 1, ["wrong", "wrong"]),
        (..., 0.924, ["blank", "wrong"]),
    ],
)
def test_follow_through_earns_marks_unless_it_is_trivial(esp, rho, verdicts):
    assert [each.verdict for each in marks(chain(), esp, rho)] == verdicts


@pytest.mark.parametrize(
    "part",
    [
        Number("a", ask="", answer=np.nan),
        Example("a", ask="", answer=1, requires={"x": lambda a: a == 1 or undefined}),  # noqa: F821
        Example("a", ask="", answer=1, requires={"x": lambda a: a == 2}),
    ],
)
def test_a_broken_key_is_a_fault_and_not_a_wrong_answer(part):
    assert mark([part], {"a": 2})[0].verdict == "fault"


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(
                ["set", "values", "rows", "columns", "other", "returned", "raised", "case", "used"]
            ),
            inner,
            max_size=3,
        )
    ),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(JSON)
def test_nothing_that_a_students_process_sends_can_break_the_checker(plain):
    for make in PARTS.values():
        assert mark([make()], {"a": plain})[0].verdict != "fault"


@settings(derandomize=True, deadline=None, database=None)
@given(st.floats(-1e5, 1e5), st.integers(0, 5))
def test_rounding_as_asked_passes_and_two_units_off_fails(value, decimals):
    part = Number("a", ask="", answer=value, decimals=decimals)
    assert verdict(part, round(value, decimals)) == "correct"
    assert verdict(part, value + 2 * 10.0**-decimals) == "wrong"
