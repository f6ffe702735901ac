"""The zip that students install, made from a list of what they may have."""

import io
import json
import re
from importlib import metadata
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import coursekit
from coursekit.instructor.course import Course
from coursekit.instructor.files import files_in, write_whole
from coursekit.shipped import shipped

BUNDLE = "student-bundle.zip"
DISTRIBUTION = "hdstats-coursekit"
MODULES = ("__init__.py", "datasets.py", "shipped.py")
PACKAGES = ("bank", "formulas", "plots", "problems", "student")
NOTEBOOKS = ("lessons", "exam_prep")
LIBRARIES = (
    "ipywidgets",
    "jupyterlab",
    "matplotlib",
    "numpy",
    "pandas",
    "scikit-learn",
    "scipy",
    "statsmodels",
    "threadpoolctl",
)


def write_bundle(course: Course) -> Path:
    package = Path(coursekit.__file__).parent
    files = {f"src/coursekit/{name}": package / name for name in MODULES}
    folders = {f"src/coursekit/{name}": package / name for name in PACKAGES}
    folders["src/coursekit/data"] = shipped("data")
    folders |= {name: course.root / "notebooks" / name for name in NOTEBOOKS}
    for inside, folder in folders.items():
        found = files_in(folder).items()
        files |= {f"{inside}/{name}": path for name, path in found if "/." not in f"/{name}"}

    required = [
        line
        for line in metadata.requires(DISTRIBUTION) or ()
        if re.split(r"[^\w-]", line)[0] in LIBRARIES
    ]
    facts = {
        "title": course.settings.title,
        "version": metadata.version(DISTRIBUTION),
        "pip_requirements": json.dumps(required),
        "conda_requirements": "\n".join(f"  - {line}" for line in required),
    }
    buffer = io.BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, path in files.items():
            archive.write(path, name)
        for name, path in files_in(shipped("instructor") / "templates" / "bundle").items():
            text = path.read_text(encoding="utf-8").format(**facts)
            archive.writestr(name.removesuffix(".txt"), text)
    write_whole(course.root / BUNDLE, buffer.getvalue())
    return course.root / BUNDLE
