"""`coursekit init`: a course folder with the instructor's own copy of everything editable."""

import secrets
from pathlib import Path

from coursekit.instructor.course import NBGRADER_CONFIG, SEED_FILE
from coursekit.instructor.errors import CourseError
from coursekit.instructor.files import files_in, write_whole
from coursekit.shipped import shipped


def init_course(root: Path) -> tuple[list[str], list[str]]:
    """Write whatever is missing. Returns the files written, and those found and left alone."""
    if root.exists() and not root.is_dir():
        raise CourseError(f"{root} is a file. Name a folder, or a new one.")
    wanted = {SEED_FILE: secrets.token_hex(32).encode() + b"\n"}
    templates = shipped("instructor") / "templates"
    wanted["coursekit.toml"] = (templates / "coursekit.toml").read_bytes()
    wanted[NBGRADER_CONFIG] = (templates / "nbgrader_config.txt").read_bytes()
    for package in ("notebooks", "autograde_tests"):
        for name, path in files_in(shipped(package)).items():
            if name != "__init__.py":
                wanted[f"{package}/{name}"] = path.read_bytes()

    kept = [name for name in wanted if (root / name).exists()]
    written = [name for name in wanted if name not in kept]
    for name in written:
        write_whole(root / name, wanted[name])
    if SEED_FILE in written:
        (root / SEED_FILE).chmod(0o600)
    return written, kept
