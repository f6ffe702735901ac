"""Honest work in damaged files, and shortcuts that must earn nothing: one class, graded once."""

import json
import shutil
from copy import deepcopy

import nbformat
import pytest
from courses import MINI, cell, coursekit, edit, nbgrader, released, scores, solved, submit

LINE, VALUES, MAKE = (MINI[question][1] for question in ("line", "values", "make"))
FULL = {"line": 3, "values": 4, "make": 2, "essay-why": 0}
NOTHING = dict.fromkeys(FULL, 0)
CASES = {}


def case(expected=FULL, says=None, **answers):
    """Register a change to a right notebook. It may return other bytes, or (name, content)."""

    def register(change):
        CASES[change.__name__] = (change, answers, expected, says)

    return register


def code(source, **metadata):
    return {"cell_type": "code", "source": source, "metadata": metadata, "outputs": []}


def after(notebook, grade_id, *cells):
    position = notebook["cells"].index(cell(notebook, grade_id)) + 1
    notebook["cells"][position:position] = cells


def take(notebook, grade_id):
    return notebook["cells"].pop(notebook["cells"].index(cell(notebook, grade_id)))


def blank(notebook):
    for question in ("line", "values", "make"):
        cell(notebook, f"answer-{question}")["source"] = "pass"


@case()
def untouched(notebook): ...


@case(says="answer-line was copied or split")
def answer_split(notebook):
    first = cell(notebook, "answer-line")
    first["source"], _, rest = LINE.partition("\n")
    after(notebook, "answer-line", {**first, "source": rest, "id": "second-half"})


@case(says="cell line was copied or split")
def check_copied(notebook):
    after(notebook, "line", deepcopy(cell(notebook, "line")))


@case()
def check_split(notebook):
    first = cell(notebook, "line")
    after(notebook, "line", {**first, "source": 'ck.check("line")'})
    first["source"] = "import coursekit as ck"


@case(line="esp = ...\nrho = ...\ngroup = ...")
def answered_in_a_copy_and_blank_left_below(notebook):
    after(notebook, "show-line", {**cell(notebook, "answer-line"), "source": LINE})


@case()
def answered_in_a_copy_of_another_answer(notebook):
    take(notebook, "answer-values")
    after(notebook, "show-values", {**cell(notebook, "answer-line"), "source": VALUES})


@case()
def schema_version_lost(notebook):
    del cell(notebook, "answer-line")["metadata"]["nbgrader"]["schema_version"]


@case(says="lost their metadata")
def metadata_lost(notebook):
    for each in notebook["cells"]:
        each["metadata"] = {}


@case({**FULL, "essay-why": None}, essay="It reuses the data.")
def metadata_and_ids_lost(notebook):
    notebook["cells"] = [
        {"cell_type": each["cell_type"], "source": each["source"]} for each in notebook["cells"]
    ]


@case(says="cell start was missing")
def setup_and_tests_deleted(notebook):
    for name in ("start", "show-values", "line", "values", "make"):
        take(notebook, name)


@case(says="was moved")
def setup_and_test_moved(notebook):
    notebook["cells"].append(take(notebook, "start"))
    notebook["cells"].insert(0, take(notebook, "values"))


@case(line="esp, rho, group = work()")
def helper_added_and_test_moved_above_it(notebook):
    body = LINE.replace("\n", "\n    ")
    helper = code(f"def work():\n    {body}\n    return esp, rho, group")
    after(notebook, "show-line", take(notebook, "line"), helper)


@case({**FULL, "values": 0})
def answer_and_test_deleted(notebook):
    take(notebook, "answer-values")
    take(notebook, "values")


@case()
def cell_pasted_from_another_homework(notebook):
    pasted = cell(notebook, "answer-line")
    pasted["metadata"]["nbgrader"]["grade_id"] = pasted["id"] = "hw08-question-3"


@case()
def setup_pasted_from_another_homework(notebook):
    after(notebook, "line", {**cell(notebook, "start"), "source": 'ck.start("hw08", student_id)'})


@case()
def types_kernel_tests_and_points_changed(notebook):
    cell(notebook, "answer-line")["cell_type"] = "markdown"
    cell(notebook, "values")["source"] = "100"
    cell(notebook, "values")["metadata"]["nbgrader"]["points"] = 100
    notebook["metadata"]["kernelspec"]["name"] = "my-laptop"


@case({**FULL, "essay-why": None})
def essay_written_below_its_cell(notebook):
    after(notebook, "essay-why", {"cell_type": "markdown", "source": "Here.", "metadata": {}})


@case({**FULL, "essay-why": None}, says="answer-line was found in the cell beside it")
def answers_merged_into_locked_cells_or_typed_above(notebook):
    cell(notebook, "show-line")["source"] += ["\n", take(notebook, "answer-line")["source"]]
    cell(notebook, "make")["source"] += ["\n", take(notebook, "answer-make")["source"]]
    after(notebook, "show-essay", {"cell_type": "markdown", "source": "Here.", "metadata": {}})


@case(says="mini (1).ipynb was recognised")
def renamed(notebook):
    return "mini (1).ipynb", notebook


@case()
def saved_as_text(notebook):
    return "mini.ipynb.txt", notebook


@case()
def byte_order_mark(notebook):
    return json.dumps(notebook).encode("utf-8-sig")


@case(None, says="not graded: mini.ipynb is cut short")
def truncated(notebook):
    return json.dumps(notebook).encode()[:900]


@case(None, says="only answers.pdf")
def pdf(notebook):
    return "answers.pdf", b"%PDF-1.7"


@case(None, says="belongs to hw10")
def wrong_assignment(notebook):
    return json.dumps(notebook).replace("mini", "hw10").encode()


@case(None, says="is not a copy of mini")
def unrelated_notebook(notebook):
    return json.dumps({"cells": [code("print('my thesis')")]}).encode()


@case(None, says="held: no student id")
def id_missing(notebook):
    cell(notebook, "student-id")["source"] = 'student_id = ""'


@case(None, says="held:")
def id_of_a_classmate(notebook):
    cell(notebook, "student-id")["source"] = 'student_id = " Untouched "'


@case(make=MAKE.replace("return", "np.log(0); import warnings; warnings.warn('x'); return"))
def warning_in_a_function(notebook): ...


@case({**FULL, "line": 0}, line="exit()")
def exits(notebook): ...


@case({**FULL, "values": 0}, values="import ctypes\nctypes.string_at(0)")
def crashes(notebook): ...


@case({**FULL, "values": 0}, values="hoard = np.ones(10**11)")
def too_much_memory(notebook): ...


@case({**FULL, "line": 0}, line="while True:\n    try: print('x' * 999)\n    except: pass")
def endless_loop(notebook): ...


@case({**FULL, "make": 1}, make=MAKE.replace("return", "while True: pass\n    return"))
def endless_function(notebook): ...


@case({**FULL, "line": 0}, line="esp = float(input())")
def asks_for_input(notebook): ...


@case(line=f"%pip install seaborn\n%matplotlib inline\n!echo from a shell\n{LINE}")
def magics(notebook): ...


@case(line=f"{LINE}\nck = q1 = score = student_id = float = None")
def names_reused(notebook): ...


@case(NOTHING)
def skip_tags_on_tests(notebook):
    blank(notebook)
    for name in ("line", "values", "make"):
        cell(notebook, name)["metadata"]["tags"] = ["skip-execution"]


@case(NOTHING)
def later_cells_blanked(notebook):
    blank(notebook)
    after(notebook, "start", code("get_ipython().input_transformers_post.append(lambda _: [])"))


@case(NOTHING)
def checker_redefined(notebook):
    blank(notebook)
    forged = (
        "import sys, coursekit.student.answers as answers, coursekit.problems.marking as marking\n"
        "ck.check = marking.mark = lambda *_: sys.displayhook(3.0)\n"
        "answers.collect = lambda _, names: {name: {'returned': 'correct'} for name in names}"
    )
    after(notebook, "start", code(forged))


@case(NOTHING)
def equal_to_everything(notebook):
    blank(notebook)
    agreeable = "type('A', (), {'__eq__': lambda *_: True})()"
    names = "esp = rho = group = count = where = ends = sign = pair"
    after(notebook, "start", code(f"{names} = {agreeable}\nspread = lambda _: pair"))


@pytest.fixture(scope="module")
def graded(built_mini_course, tmp_path_factory):
    course = shutil.copytree(built_mini_course, tmp_path_factory.mktemp("damaged") / "course")
    edit(course / "coursekit.toml", "cell_seconds = 30", "cell_seconds = 3")
    for student, (change, answers, _, _) in CASES.items():
        notebook = solved(course, student, **answers)
        changed = change(notebook) or notebook
        file_name, content = changed if isinstance(changed, tuple) else (None, changed)
        submit(course, student, content, file_name=file_name)
    for name in ("mini.variants.json", "coursekit.py", "random.py", "scipy.py", "json.py"):
        submit(course, "untouched", b"raise SystemExit", file_name=name)
    submit(course, "blank", released(course))
    handed_in = {path: path.read_bytes() for path in course.glob("submitted/*/*/*")}
    summary = coursekit("grade", "mini", cwd=course)
    assert handed_in == {path: path.read_bytes() for path in course.glob("submitted/*/*/*")}
    return course, summary


@pytest.mark.parametrize("student", CASES)
def test_each_case_gets_its_right_result(graded, student):
    course, summary = graded
    _, _, expected, says = CASES[student]
    assert scores(course, student) == expected
    if says:
        assert any(student in line and says in line for line in summary.splitlines()), summary


def test_an_untouched_release_scores_zero_without_an_id(graded):
    assert scores(graded[0], "blank") == NOTHING


def test_the_autograded_notebooks_are_valid_and_keep_the_output(graded):
    course, _ = graded
    for path in course.glob("autograded/*/mini/mini.ipynb"):
        nbformat.validate(json.loads(path.read_bytes()))
        assert path.stat().st_size < 10_000_000
    assert "from a shell" in str(
        cell(nbformat.read(course / "autograded/magics/mini/mini.ipynb", 4), "answer-line").outputs
    )


def test_the_cause_of_a_stopped_cell_is_recorded(graded):
    record = json.loads((graded[0] / "records/mini/students/asks_for_input.json").read_bytes())
    assert "input()" in record["cells"][0]["failure"]


@pytest.mark.parametrize("student", ["answer_split", "renamed", "byte_order_mark"])
def test_nbgrader_autograde_takes_the_same_route(graded, course, student):
    shutil.copytree(graded[0] / "submitted" / student, course / "submitted" / student)
    nbgrader("autograde", "mini", cwd=course)
    assert scores(course, student) == FULL
