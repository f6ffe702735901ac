"""Simulated downloads and gradebooks, and the commands that take them."""

import io
import json
import zipfile

from courses import coursekit, edit

from coursekit.instructor.course import Course
from coursekit.instructor.standings import standings


def zipped(files, day=1):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            text = json.dumps(content) if isinstance(content, dict) else content
            archive.writestr(
                zipfile.ZipInfo(name, (2026, 10, day, 0, 0, 0)), text, zipfile.ZIP_DEFLATED
            )
    return data.getvalue()


def collect(course, files, roster=None, ok=True, day=1):
    (course / "in.zip").write_bytes(zipped(files, day))
    (course / "book.csv").write_bytes((roster or "").encode())
    options = ["--roster", "book.csv"] if roster else []
    return coursekit("collect", "mini", "in.zip", *options, cwd=course, ok=ok)


def export(course, text, *options, ok=True):
    (course / "book.csv").write_bytes(text.encode())
    said = coursekit("export", "mini", "--into", "book.csv", *options, cwd=course, ok=ok)
    return said, (course / "mini-grades.csv").read_bytes().decode() if ok else None


def grade(course):
    return coursekit("grade", "mini", cwd=course)


def standing(course):
    return {each.student: each for each in standings(Course(course), "mini")}


def folders(course):
    return Course(course).students("mini")


def set_policy(course):
    edit(course / "coursekit.toml", "# time_zone", "time_zone")
    edit(course / "coursekit.toml", "percent_per_day = 0", "percent_per_day = 10")
