import json

import numpy as np
import pandas as pd
import pytest

import coursekit as ck

SALARY = ck.Tree("Years < 4.5", 5.11, ck.Tree("Hits < 117.5", 6.0, 6.74))


def test_true_goes_left_and_only_the_path_is_needed():
    assert SALARY.trace(Years=3).prediction == 5.11
    path = SALARY.trace({"Hits": 150}, Years=10)
    assert (path.turns, path.variables) == (["right", "right"], ["Years", "Hits"])
    cases = pd.DataFrame({"Hits": [np.nan, 100, 150], "Years": [1, 9, 9]})
    assert SALARY.predict(cases).tolist() == [5.11, 6.0, 6.74]
    assert SALARY.trace(cases.iloc[1]).prediction == 6.0


@pytest.mark.parametrize(
    ("condition", "true", "false"),
    [
        ("v < 2", 1, 2),
        ("v>2", 3, 2),
        ("v ≤ -2", -2, 0),
        ("v >= 1e3", 1000, 999),
        ("v = a, c", "c", "b"),
        ("v in {'a b', 'c'}", "a b", "a"),
        ("v != d,g", "a", "g"),
        ("v not in [1, 2]", 3, 2.0),
        ("v = 1.50, 2.0", 1.5, 1),
        ("v < \N{MINUS SIGN}1", -2, 0),
        (["v", "=", ["a, b"]], "a, b", "a"),
        ("v = <5, >9", "<5", "6"),
    ],
)
def test_conditions_as_people_write_them(condition, true, false):
    tree = ck.Tree(condition, "left", "right")
    assert tree.predict({"v": [true, false]}).tolist() == ["left", "right"]
    assert ck.Tree.from_list(json.loads(json.dumps(tree.to_list()))).condition == tree.condition


def test_unnamed_values_are_x1_x2():
    tree = ck.Tree("X2 > 0", "a", ["x1 < 5", "b", "c"])
    assert tree.predict([[9, 1], [4, 0], [5, 0]]).tolist() == ["a", "b", "c"]


def test_regions():
    assert (SALARY.splits, SALARY.leaves, SALARY.depth) == (2, 3, 2)
    assert SALARY.regions()[1].bounds("Years") == (4.5, np.inf)
    assert SALARY.to_frame().loc["R2", "Region"] == "Years >= 4.5 and Hits < 117.5"


def test_a_region_keeps_only_its_tightest_thresholds():
    tree = ck.Tree("x < 5", ["x < 2", "a", ["x < 9", "b", "never"]], "c")
    assert tree.to_frame().Region.tolist()[:2] == ["x < 2", "x < 5 and x >= 2"]


def test_labels_stay_text_in_a_notebook():
    assert "<b>" not in ck.Tree("x < 1", "<b>", "no")._repr_html_()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ck.Tree("Years", 1, 2), "not a condition"),
        (lambda: ck.Tree("1 < x < 3", 1, 2), "not a condition"),
        (lambda: ck.Tree("x =< 3", 1, 2), "not a condition"),
        (lambda: ck.Tree("x < 4,5", 1, 2), "not a condition"),
        (lambda: ck.Tree("x < nan", 1, 2), "not a condition"),
        (lambda: ck.Tree("x < 1", 1), "two branches"),
        (lambda: ck.Tree("x < 1", 1, ["x < 2", 3]), "if true, if false"),
        (lambda: ck.Tree(["x < 1", 1, 2]), "from_list"),
        (lambda: SALARY.trace(Years=5), "needs 'Hits'"),
        (lambda: SALARY.trace(Years=np.nan), "missing"),
        (lambda: SALARY.trace(Years="5"), "needs a number"),
        (lambda: SALARY.trace({"Years": [1, 2]}), "one case"),
        (lambda: SALARY.predict([3, 100]), "needs 'Years'"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
