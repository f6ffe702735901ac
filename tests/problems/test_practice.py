import numpy as np
import pandas as pd
import pytest
from fixtures.mini_questions import line, values_question
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

import coursekit as ck
from coursekit.problems import Count, Problem, question


def test_a_problem_is_fresh_unless_it_is_seeded():
    assert len({repr(ck.practice(line)) for _ in range(5)}) > 1
    assert repr(ck.practice(line, seed=3)) == repr(ck.practice(line, seed=3))


def test_check_hint_and_solution_use_the_students_own_numbers():
    problem = ck.practice(line, seed=1)
    esp = problem.constant + 2 * problem.x
    assert problem.check(esp, ck.rho_hat(esp), group="counterfeit" if esp > 0 else "genuine")
    slip = problem.check(esp=2 * problem.x)
    assert not slip
    assert "You left out the constant." in repr(slip)
    assert "Start from the constant" in repr(problem.hint())
    assert f"twice {problem.x}" in repr(problem.solution())


def test_editing_the_givens_does_not_move_the_key_and_private_ones_stay_private():
    problem = ck.practice(values_question, seed=0)
    count = int((problem.values > 0).sum())
    problem.values[:] = 0
    assert problem.check(count=count).marks[0].earned
    assert not hasattr(problem, "_secret")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ck.practice("bh-cuont"), 'Did you mean "bh-count"'),
        (lambda: ck.practice("trees"), "That is a topic"),
        (lambda: ck.practice(topic="cooking"), "Choose from logistic"),
        (lambda: ck.practice(line).check(eps=1), "esp, rho, group"),
    ],
)
def test_a_slip_in_the_call_gets_one_plain_line(call, words):
    with pytest.raises(Exception, match=words) as caught:
        call()
    assert len(caught.value._render_traceback_()) == 1


def test_a_topic_draws_only_from_that_topic():
    ids = set(ck.questions("logistic").id)
    drawn = {ck.practice(topic="Logistic", seed=seed).id for seed in range(12)}
    assert len(drawn) > 1 and drawn <= ids


@pytest.mark.parametrize("cell", ['ck.practice("bh-count")', 'p = ck.practice("bh-count")'])
def test_a_problem_shows_exactly_once_in_a_notebook(cell):
    shell = InteractiveShell.instance()
    try:
        with capture_output() as captured:
            shell.run_cell(f"import coursekit as ck\n{cell}", store_history=True)
    finally:
        InteractiveShell.clear_instance()
    assert ["text/markdown" in output.data for output in captured.outputs] == [True]


def test_a_draw_in_which_a_mistake_gives_the_key_is_rejected():
    @question("double", draw=lambda rng: {"n": int(rng.integers(1, 4))})
    def double(n):
        return Problem(Count("twice", ask="", answer=2 * n, mistakes={"You squared.": n * n}))

    assert {ck.practice(double, seed=seed).n for seed in range(30)} == {1, 3}


def test_givens_reach_the_student_with_their_types():
    table = pd.DataFrame({"a": [1, 2], "b": [0.5, np.nan], "c": ["x", "y"]}, index=["p", "q"])
    givens = {"table": table, "row": table.a.rename(None), "by": {1: np.eye(2)}}
    problem = ck.practice(
        question("types", draw=lambda rng: givens)(
            lambda **_: Problem(Count("n", ask="", answer=1))
        )
    )
    pd.testing.assert_frame_equal(problem.table, table)
    pd.testing.assert_series_equal(problem.row, givens["row"])
    assert problem.by[1].shape == (2, 2)


def test_a_mock_exam_withholds_verdicts_then_names_the_lessons_to_revisit():
    exam = ck.mock_exam([line, values_question], seed=2)
    first = exam.show(1)
    esp = first.constant + 2 * first.x
    receipt = exam.answer(1, esp, ck.rho_hat(esp), "counterfeit" if esp > 0 else "genuine")
    assert "Correct" not in repr(receipt)
    result = repr(exam.mark())
    assert "3 of 7 points" in result
    assert "03_error_rates.ipynb" in result
    assert "01_logistic.ipynb" not in result
