"""Starting the processes that run students' code, warmed for one assignment."""

import re
import threading
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from coursekit.instructor.course import Course
from coursekit.instructor.errors import CourseError
from coursekit.instructor.running import Runner, RunnerFault, confinement_problem

_IMPORT = re.compile(
    r"^[ \t]*(?:import +([\w.]+(?: *, *[\w.]+)*)|from +(\w[\w.]*) +import +(\w+)?)", re.M
)
_DATASET = re.compile(r"\bdatasets\.([a-z_]+)\(\)")
# What coursekit and pandas import on first use, by a word that gives the use away.
_LAZY_IMPORTS = {
    r"\bck\.": ["coursekit.student", "coursekit.datasets", "scipy.special", "scipy.optimize"],
    r"\bck\.(plot_|show_figure)|\.(plot|hist|boxplot)\b|%matplotlib": ["matplotlib.pyplot"],
    r"\bck\.\w*(svm|margin|separable|one_versus)": ["sklearn.svm"],
    r"\bck\.(fit_knn|radial_kernel)": ["sklearn.neighbors", "scipy.spatial.distance"],
}
# Slow imports that students add by themselves. The list is fixed, because the parent that loads
# it is not confined, and because no submission may change what another finds loaded.
_USUAL_LIBRARIES = (
    "matplotlib.pyplot",
    "pandas",
    "scipy.stats",
    "sklearn.discriminant_analysis",
    "sklearn.ensemble",
    "sklearn.linear_model",
    "sklearn.metrics",
    "sklearn.model_selection",
    "sklearn.neighbors",
    "sklearn.svm",
    "sklearn.tree",
    "statsmodels.api",
    "statsmodels.formula.api",
    "statsmodels.stats.multitest",
)


def require_confinement(course: Course) -> None:
    if not course.settings.allow_unconfined and (problem := confinement_problem()):
        raise CourseError(
            f"Students' code cannot be confined here: {problem.rstrip('.')}. To run it with your "
            "own access to files and the network, pass --unconfined or set "
            "allow_unconfined = true in coursekit.toml."
        )


class Workers:
    """A runner warmed with what the instructor's code uses and, once needed, one with more."""

    def __init__(self, course: Course, model_code: Iterable[str], confined: bool) -> None:
        self._course, self._confined = course, confined
        code = "\n".join(model_code)
        # A test may forbid a library by looking at what is loaded.
        self._may_preload = "sys.modules" not in code
        self._imports = _imports(code) if self._may_preload else []
        uses_datasets = self._may_preload and "coursekit" in code
        self._datasets = sorted(set(_DATASET.findall(code))) if uses_datasets else []
        self._stack = ExitStack()
        self._lock = threading.Lock()
        self._fuller: Runner | None = None
        self._closed = False

    def __enter__(self) -> Self:
        self._lean = self._start(self._imports)
        return self

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._closed = True
            self._stack.close()

    def runner_for(self, code: Iterable[str]) -> Runner:
        """Spawned kernels each warm up anew, so only forked ones gain from loading more."""
        slow = set(_imports("\n".join(code))).intersection(_USUAL_LIBRARIES) - set(self._imports)
        if not (slow and self._confined and self._may_preload):
            return self._lean
        with self._lock:
            if self._closed:
                raise RunnerFault("Grading was stopped.")
            self._fuller = self._fuller or self._start([*self._imports, *_USUAL_LIBRARIES])
            return self._fuller

    def _start(self, imports: Sequence[str]) -> Runner:
        course = self._course
        own = {path.stem for name in course.assignments() for path in course.source(name).iterdir()}
        runner = Runner(
            limits=course.limits,
            confined=self._confined,
            imports=[
                module
                for module in dict.fromkeys(imports)
                if module.partition(".")[0] not in own
                if not module.startswith("coursekit.instructor")
            ],
            datasets=self._datasets,
            secrets=_secrets(course),
        )
        return self._stack.enter_context(runner)


def _imports(code: str) -> list[str]:
    imports: list[str] = []
    for plain, package, member in _IMPORT.findall(code):
        imports += plain.replace(",", " ").split() or [package, f"{package}.{member}"]
    for pattern, modules in _LAZY_IMPORTS.items():
        imports += modules if re.search(pattern, code) else []
    return imports


def _secrets(course: Course) -> list[Path]:
    """The course folder, and those of its parts that nbgrader's settings put elsewhere."""
    layout = course.layout
    steps = (layout.source_directory, layout.submitted_directory, layout.autograded_directory)
    outside = [(course.root / step).resolve() for step in steps]
    return [course.root, *(path for path in outside if not path.is_relative_to(course.root))]
