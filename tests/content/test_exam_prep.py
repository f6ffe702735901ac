"""The exam preparation keeps in step with the library and the bank, and the mock exams mark."""

import ast
import re
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

import coursekit as ck
from coursekit.bank import practice_questions
from coursekit.problems.marking import mistake_values
from coursekit.problems.topics import TOPICS
from coursekit.student.output import NotebookError

FOLDER = Path(__file__).parents[2] / "notebooks" / "exam_prep"
MOCKS = ["mock_exam_1", "mock_exam_2"]


def read(name):
    return nbformat.read(FOLDER / f"{name}.ipynb", 4)


def text_of(name):
    return "\n".join(cell.source for cell in read(name).cells)


def paper(name):
    """The questions of a mock exam, and their problems under its seed."""
    ids = ast.literal_eval(re.search(r"questions = (\[.*?\])", text_of(name), re.S)[1])
    seed = int(re.search(r"seed = (\d+)", text_of(name))[1])
    questions = [practice_questions()[each] for each in ids]
    streams = np.random.default_rng(seed).spawn(len(ids))
    return questions, [q.new_variant(rng)[1] for q, rng in zip(questions, streams, strict=True)]


def sit(name, answers, finished):
    """Type answers over the dots, run every cell, and return what the student reads."""
    notebook = read(name)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.source = cell.source.replace("finished = False", f"finished = {finished}")
        if found := re.match(r"exam\.answer\(\s*(\d+)", cell.source):
            for part, value in answers[int(found[1]) - 1].items():
                cell.source = re.sub(rf"\b{part}=\.\.\.", f"{part}={value!r}", cell.source)
    NotebookClient(notebook, timeout=120).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return "\n".join(output["data"]["text/plain"] for output in outputs)


def right_answers(problems):
    return [{part.name: part.as_typed(part.key) for part in each.parts} for each in problems]


def test_every_call_on_the_formula_sheet_exists():
    names = set(re.findall(r"`[^`]*?\bck\.(\w+)", text_of("formula_sheet")))
    assert names and names <= set(dir(ck))


def test_every_calculator_question_has_a_worked_example():
    worked = set(re.findall(r'worked_example\(\s*"([\w-]+)"', text_of("worked_examples")))
    assert worked == {q.id for q in practice_questions().values() if q.calculator}


def test_every_trap_names_a_practice_question():
    for trap in text_of("common_traps").split("### ")[1:]:
        named = re.findall(r"`([\w-]+)`", re.search(r"\*Try\* (.*)", trap)[1])
        assert named and set(named) <= practice_questions().keys(), trap


def test_the_mock_exams_share_no_question_and_each_covers_every_topic_by_calculator():
    first, second = (paper(name)[0] for name in MOCKS)
    assert not {q.id for q in first} & {q.id for q in second}
    for questions in (first, second):
        assert {q.topic for q in questions} == TOPICS.keys()
        assert all(q.calculator for q in questions)


@pytest.mark.parametrize("name", MOCKS)
def test_a_mock_exam_gives_nothing_away_until_it_is_finished(name):
    shown = sit(name, right_answers(paper(name)[1]), finished=False)
    assert "Recorded" in shown
    assert not re.search("✓|✗|Answer:|Not answered|Not a usable", shown)


@pytest.mark.parametrize("name", MOCKS)
def test_a_mock_exam_names_each_slip_and_only_the_lessons_that_cost_marks(name):
    questions, problems = paper(name)
    answers = right_answers(problems)
    total = sum(part.weight for problem in problems for part in problem.parts)
    slips = {position: problems[position].parts[-1] for position in (3, -1)}
    messages = []
    for position, part in slips.items():
        message, value = next(m for m in mistake_values(part) if not part.is_right(m[1]))
        answers[position][part.name] = part.as_typed(value)
        messages.append(message)

    shown = sit(name, answers, finished=True)
    assert f"{total - sum(part.weight for part in slips.values()):g} of {total:g} points" in shown
    assert all(message.replace("**", "") in shown for message in messages)
    lessons = {TOPICS[questions[position].topic].lesson for position in slips}
    assert set(re.findall(r"lessons/(\w+\.ipynb)", shown)) == lessons


def test_a_papers_numbers_change_with_its_seed_and_not_with_its_other_questions():
    def second_question(first, **seed):
        return repr(ck.mock_exam([first, "bh-count"], **seed).show(2))

    assert second_question("fdp") == second_question("lda-scores")
    assert second_question("fdp") != second_question("fdp", seed=2)


def test_marking_an_empty_paper_says_what_to_do():
    result = ck.mock_exam(["fdp"]).mark()
    assert not result
    assert "nothing to mark" in repr(result)


@pytest.mark.parametrize("seed", [None, -1, 1.5, "2"])
def test_a_seed_that_cannot_repeat_a_paper_is_refused(seed):
    with pytest.raises(NotebookError, match="whole number"):
        ck.mock_exam(["fdp"], seed=seed)
