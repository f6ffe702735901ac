"""Every notebook that ships is tidy, and runs in a real kernel."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from coursekit.instructor.checking import check_maths
from coursekit.problems.topics import TOPICS

ROOT = Path(__file__).parents[2] / "notebooks"
NOTEBOOKS = sorted(ROOT.glob("*/*.ipynb"))
UNGRADED = [path for path in NOTEBOOKS if path.parent.name in ("lessons", "exam_prep")]
CELL_SECONDS = 120  # Only to end a hang.


def names(path):
    return path.stem


def test_every_topic_has_its_lesson():
    assert {topic.lesson for topic in TOPICS.values()} <= {path.name for path in UNGRADED}


@pytest.mark.parametrize("path", NOTEBOOKS, ids=names)
def test_it_is_stored_without_output_and_its_links_and_maths_work(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            check_maths(cell.source)
            for link in re.findall(r"\]\(([^)#]+\.ipynb)", cell.source):
                assert (path.parent / link).exists(), link


@pytest.mark.parametrize("path", UNGRADED, ids=names)
def test_it_runs_with_no_warning_and_describes_every_figure(path, tmp_path):
    notebook = nbformat.read(path, 4)
    resources = {"metadata": {"path": tmp_path}}
    NotebookClient(notebook, timeout=CELL_SECONDS, resources=resources).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [o for o in outputs if o.get("name") == "stderr" or o["output_type"] == "error"] == []
    assert not any("image/png" in output.get("data", {}) for output in outputs)

    widgets = notebook.metadata.get("widgets", {}).values()
    models = [model for each in widgets for model in each["state"].values()]
    # An Output widget, which `interact` makes, can stall nbconvert. Use ck.show_sliders.
    assert "OutputModel" not in {model["model_name"] for model in models}
    pictures = [model["state"]["value"] for model in models if model["model_name"] == "HTMLModel"]
    assert len(pictures) == sum("ck.show_sliders(" in cell.source for cell in notebook.cells)
    assert all(re.match(r'<img alt="[^"]+"', picture) for picture in pictures)
