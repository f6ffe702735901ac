"""Simulated classes to grade: one for hw09, and one for an ordinary nbgrader notebook."""

import json
from itertools import cycle
from pathlib import Path

import nbformat
import numpy as np
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from processes import timed

from coursekit.instructor import cells
from coursekit.instructor.building.authoring import KERNEL, nbgrader_cell, solution_region
from coursekit.instructor.course import Course
from coursekit.instructor.files import write_whole
from coursekit.instructor.simulation import Simulator

PLAIN_SETUP = """\
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import statsmodels.api as sm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

notes = pd.read_csv("banknote.csv")
X, y = notes[["Bottom", "Left"]], notes["Status"]"""

# Each question's answer and its test.
PLAIN_QUESTIONS = [
    ("means = X.groupby(y).mean()", "means.shape == (2, 2)"),
    ("covariance = np.cov(X, rowvar=False)", "abs(covariance[0, 0] - X.Bottom.var()) < 1e-9"),
    ("logit = sm.Logit(y, sm.add_constant(X)).fit(disp=0)", "abs(logit.params.Left - 2.83) < 0.01"),
    ("rho = logit.predict()", "abs(rho.mean() - 0.5) < 1e-6"),
    ("aer = np.mean((rho >= 0.5) != y)", "abs(aer - 0.1) < 1e-9"),
    ("area = roc_auc_score(y, rho)", "abs(area - 0.96045) < 1e-4"),
    ("table = pd.crosstab(rho >= 0.5, y)", "table.to_numpy().trace() == 180"),
    ("lda = LinearDiscriminantAnalysis().fit(X, y)", "lda.score(X, y) > 0.85"),
    ("svm = SVC(kernel='linear').fit(X, y)", "svm.score(X, y) > 0.85"),
    ("tree = DecisionTreeClassifier(max_depth=2).fit(X, y)", "tree.get_n_leaves() <= 4"),
    ("def hinge(z, esp):\n    return np.maximum(0, 1 - z * esp)", "hinge(-1, 0.5) == 1.5"),
    ("ax = plt.gca()\nax.scatter(X.Bottom, X.Left, c=y)", "len(ax.collections) == 1"),
]

OWN_IMPORTS = [
    "from scipy import stats",
    "import statsmodels.api as sm",
    "from sklearn.discriminant_analysis import LinearDiscriminantAnalysis",
    "import matplotlib.pyplot as plt",
]


def hw09_class(root: Path, size: int, seed: int) -> dict[str, float]:
    """Returns the automatic marks that each student deserves."""
    timed("coursekit", "init", root, cwd=root.parent)
    timed("coursekit", "build", "hw09", cwd=root)
    return Simulator(Course(root), "hw09", seed).submit_class(size)


def add_own_imports(root: Path) -> None:
    """Every student reaches for a library that the model solution does not use."""
    for path, line in zip(sorted(root.glob("submitted/*/*/*.ipynb")), cycle(OWN_IMPORTS)):
        work = json.loads(path.read_bytes())
        last = [c for c in work["cells"] if cells.is_answer(c) and c["cell_type"] == "code"][-1]
        last["source"] = f"{line}\n{last['source']}"
        path.write_text(json.dumps(work), encoding="utf-8")


def plain_class(root: Path, size: int, seed: int) -> None:
    """Twelve questions, one with a plot. Each student leaves about one in ten blank."""
    import coursekit as ck

    source = [nbgrader_cell(new_code_cell(PLAIN_SETUP), "setup", locked=True)]
    for number, (answer, test) in enumerate(PLAIN_QUESTIONS):
        source += [
            new_markdown_cell(f"## Question {number + 1}"),
            nbgrader_cell(new_code_cell(solution_region(answer)), f"a{number}", solution=True),
            nbgrader_cell(new_code_cell(f"assert {test}"), f"t{number}", grade=True, points=1),
        ]
    notebook = new_notebook(cells=source, metadata={"kernelspec": KERNEL})
    write_whole(root / "source/plain/plain.ipynb", nbformat.writes(notebook).encode())
    ck.datasets.banknote().to_csv(root / "source/plain/banknote.csv", index=False)
    timed("nbgrader", "generate_assignment", "plain", cwd=root)

    rng = np.random.default_rng(seed)
    answers = {f"a{number}": answer for number, (answer, _) in enumerate(PLAIN_QUESTIONS)}
    for number in range(size):
        student = f"simulated-{number:04}"
        work = json.loads((root / "release/plain/plain.ipynb").read_bytes())
        for cell in filter(cells.is_answer, work["cells"]):
            if rng.random() < 0.9:
                cell["source"] = f"# {student}\n{answers[str(cells.grade_id(cell))]}"
        write_whole(root / f"submitted/{student}/plain/plain.ipynb", json.dumps(work).encode())
