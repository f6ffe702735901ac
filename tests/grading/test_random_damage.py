"""Random mixtures of damage to honest work, and telling look-alike notebooks apart."""

import json
import random
from copy import deepcopy

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from traitlets.config import Config

from coursekit.instructor.building.authoring import ID_CELL, nbgrader_cell, solution_region
from coursekit.instructor.cells import grade_id, has_points, is_answer, is_fixed, is_test
from coursekit.instructor.course import Course
from coursekit.instructor.grading.master import make_master, read_notebook
from coursekit.instructor.grading.repair import rebuild
from coursekit.instructor.grading.submissions import Recogniser, Unreadable, read_cells


def plain_notebook(topic, questions=3, stub=""):
    """With the names and blank answers that most nbgrader assignments share."""
    cells = [new_markdown_cell("Run all cells first."), new_code_cell("import numpy as np")]
    for n in range(questions):
        answer = new_code_cell(stub * (n + 1) + solution_region("pass"))
        test = new_code_cell(f"assert {topic}({n})")
        cells += [
            new_markdown_cell(f"Question {n} on {topic}"),
            nbgrader_cell(answer, f"q{n}", solution=True),
            nbgrader_cell(test, f"q{n}-test", grade=True, points=1),
        ]
    essay = nbgrader_cell(new_markdown_cell("So."), "why", grade=True, solution=True, points=1)
    notebook = new_notebook(cells=[*cells, new_markdown_cell(f"Why {topic}?"), essay])
    for number, each in enumerate(notebook.cells):
        each.id = str(number)  # As nbstripout leaves them.
    return notebook


def added(kind, source):
    return {"cell_type": kind, "source": source, "metadata": {}}


def damaged(master, rng, work):
    """The release with `work`, a list of pieces for each answer, after an editor's worst."""
    cells, strays = [], []
    for each in deepcopy(master.released.cells):
        kind, chance = each.cell_type, rng.random()
        if pieces := work.get(grade_id(each)):
            style = rng.choice(["whole", "whole", "split", "helper", "replaced", "merged"])
            if style == "split":
                cells += [{**deepcopy(each), "source": piece} for piece in pieces]
            elif style == "helper":
                cells += [added(kind, pieces[0]), {**each, "source": "\n".join(pieces[1:])}]
            elif style == "replaced":
                cells += [added(kind, piece) for piece in pieces]
            elif style == "merged" and cells and _can_take_an_answer(cells[-1], kind):
                cells[-1]["source"] = "\n\n".join([cells[-1]["source"], *pieces])
            else:
                cells.append({**each, "source": "\n".join(pieces)})
        elif is_answer(each) or chance > 0.2:
            cells.append(each)
        elif is_test(each) and chance > 0.15:
            strays.append(each)
        elif is_fixed(each) and chance > 0.1:
            cells += [each, deepcopy(each)]
    for each in strays:
        cells.insert(rng.choice([0, len(cells)]), each)
    ids = rng.choice(["kept", "kept", "lost", "counted", "colab"])
    lose_metadata, crlf = rng.random() < 0.5, rng.random() < 0.2
    for number, each in enumerate(cells):
        if lose_metadata:
            each["metadata"] = {"vscode": {"languageId": "python"}}
        if ids != "kept":
            name = each.pop("id", None)
            each["metadata"]["id"] = name if ids == "colab" else None
        if ids == "counted":
            each["id"] = str(number)
        if crlf:
            each["source"] = each["source"].replace("\n", "\r\n").splitlines(keepends=True)
    return {"cells": cells}


def _can_take_an_answer(cell, kind):
    return "id" in cell and cell["cell_type"] == kind and not (is_answer(cell) or is_test(cell))


def check_repair(master, seed):
    rng = random.Random(seed)
    answers = [each for each in master.cells if is_answer(each) and rng.random() < 0.85]
    work = {grade_id(a): [f"<{grade_id(a)}, {part}>" for part in (1, 2)] for a in answers}
    rebuilt = rebuild(master, read_cells(json.dumps(damaged(master, rng, work)).encode()))
    names = [grade_id(each) for each in rebuilt.cells]
    assert list(filter(None, names)) == list(filter(None, map(grade_id, master.cells)))
    for answer in answers:
        name = grade_id(answer)
        places = [
            at
            for piece in work[name]
            for at, each in enumerate(rebuilt.cells)
            if piece in each["source"] and each["cell_type"] == answer.cell_type
        ]
        assert len(places) == 2, f"seed {seed}: {name} was lost or doubled"
        if rebuilt.doubts or name == ID_CELL:  # The id is read from the text, wherever it is.
            continue
        if has_points(answer):
            assert rebuilt.answers[name], f"seed {seed}: {name} does not reach the marker"
            continue
        fixed = [at for at, each in enumerate(rebuilt.cells) if is_fixed(each)]
        before = max((at for at in fixed if at < names.index(name)), default=-1)
        after = min(at for at in fixed if at > names.index(name))
        assert before < places[0] <= places[1] < after, f"seed {seed}: {name} is out of order"
    return rebuilt


@pytest.mark.parametrize("kind", ["mini", "plain"])
def test_answers_survive_random_damage_in_place_or_a_person_is_told(built_mini_course, kind):
    source = read_notebook(built_mini_course / "source/mini/mini.ipynb")
    source = source if kind == "mini" else plain_notebook("sums")
    master = make_master(source, Config(), built_mini_course)
    assert sum(bool(check_repair(master, seed).doubts) for seed in range(400)) < 40


@pytest.fixture(scope="module")
def look_alikes(tmp_path_factory):
    root = tmp_path_factory.mktemp("alike")
    notebooks = {
        "ps1/a": plain_notebook("sums"),
        "ps1/b": plain_notebook("sums", stub="# Use a loop.\n"),
        "ps2/a": plain_notebook("roots", 9),
        "ps3/a": plain_notebook("sums", 5),
        "last-year": plain_notebook("cubes"),
    }
    done = {}
    for name, source in notebooks.items():
        done[name] = make_master(source, Config(), root).released
        for folder, notebook in (("source", source), ("release", done[name])) * ("/" in name):
            (root / folder / name).parent.mkdir(parents=True, exist_ok=True)
            (root / folder / f"{name}.ipynb").write_text(json.dumps(notebook))
        for each in filter(is_answer, done[name].cells):
            each.source = "my work"
    return Course(root), done


def recognise(course, name, cells, file_name):
    cells = read_cells(json.dumps({"cells": cells}).encode())
    return Recogniser(course, name).notebook_for(cells, file_name)


def test_look_alikes_are_told_apart(look_alikes):
    course, done = look_alikes
    for stem in "ab":
        cells = done[f"ps1/{stem}"].cells
        assert recognise(course, "ps1", cells, "mine.ipynb") == stem
        bare = [added(each.cell_type, each.source) for each in cells]
        assert recognise(course, "ps1", bare, f"{stem}.ipynb") == stem
        assert recognise(course, "ps1", cells + done["ps2/a"].cells, f"{stem}.ipynb") == stem
    for name, other in ("ps1", "ps2/a"), ("ps3", "ps1/a"), ("ps1", "last-year"):
        with pytest.raises(Unreadable, match=f"not {name}|not a copy"):
            recognise(course, name, done[other].cells, "a.ipynb")


def test_a_later_scrap_does_not_displace_the_whole_notebook(look_alikes, tmp_path):
    course, done = look_alikes
    files = {"mine.ipynb": tmp_path / "whole", "a.ipynb": tmp_path / "scrap"}
    files["mine.ipynb"].write_text(json.dumps(done["ps2/a"]))
    files["a.ipynb"].write_text(json.dumps({"cells": done["ps2/a"].cells[:9]}))
    work = Recogniser(course, "ps2").read_work(files)
    assert len(work.notebooks["a"]) == len(done["ps2/a"].cells)
