"""Starting the processes that run students' code, warmed for one assignment."""

import re
from collections.abc import Iterable
from pathlib import Path

from coursekit.instructor.course import Course
from coursekit.instructor.errors import CourseError
from coursekit.instructor.running import Runner, confinement_problem

_IMPORT = re.compile(
    r"^\s*(?:import +([\w.]+(?: *, *[\w.]+)*)|from +(\w[\w.]*) +import +(\w+)?)", re.M
)
_DATASET = re.compile(r"\bdatasets\.([a-z_]+)\(\)")
# What coursekit and pandas import on first use, by a word that gives the use away.
_LAZY_IMPORTS = {
    r"\bck\.": ["coursekit.student", "coursekit.datasets", "scipy.special", "scipy.optimize"],
    r"\bck\.(plot_|show_figure)|\.(plot|hist|boxplot)\b|%matplotlib": ["matplotlib.pyplot"],
    r"\bck\.\w*(svm|margin|separable|one_versus)": ["sklearn.svm"],
    r"\bck\.(fit_knn|radial_kernel)": ["sklearn.neighbors", "scipy.spatial.distance"],
}


def require_confinement(course: Course) -> None:
    if not course.settings.allow_unconfined and (problem := confinement_problem()):
        raise CourseError(
            f"Students' code cannot be confined here: {problem.rstrip('.')}. To run it with your "
            "own access to files and the network, pass --unconfined or set "
            "allow_unconfined = true in coursekit.toml."
        )


def make_runner(course: Course, model_code: Iterable[str], confined: bool) -> Runner:
    """The instructor's code tells which libraries and data most students will want."""
    code = "\n".join(model_code)
    imports: list[str] = []
    for plain, package, member in _IMPORT.findall(code):
        imports += plain.replace(",", " ").split() or [package, f"{package}.{member}"]
    for pattern, modules in _LAZY_IMPORTS.items():
        imports += modules if re.search(pattern, code) else []
    own = {path.stem for name in course.assignments() for path in course.source(name).iterdir()}
    return Runner(
        limits=course.limits,
        confined=confined,
        imports=[
            module
            for module in dict.fromkeys(imports)
            if module.partition(".")[0] not in own and not module.startswith("coursekit.instructor")
        ],
        datasets=sorted(set(_DATASET.findall(code))) if "coursekit" in code else [],
        secrets=_secrets(course),
    )


def _secrets(course: Course) -> list[Path]:
    """The course folder, and those of its parts that nbgrader's settings put elsewhere."""
    layout = course.layout
    steps = (layout.source_directory, layout.submitted_directory, layout.autograded_directory)
    outside = [(course.root / step).resolve() for step in steps]
    return [course.root, *(path for path in outside if not path.is_relative_to(course.root))]
