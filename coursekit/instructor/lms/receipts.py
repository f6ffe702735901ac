"""What the platform said about each submission, and what the instructor has decided about it."""

import shlex
from collections import defaultdict
from datetime import datetime
from pathlib import Path

import msgspec

from coursekit.instructor.course import Course
from coursekit.instructor.files import write_whole
from coursekit.instructor.lms.person import Key
from coursekit.instructor.lms.register import read_json


class SettledId(msgspec.Struct):
    """It lapses when the notebook has another id than `typed`."""

    typed: str | None
    mark_with: str


class SettledTime(msgspec.Struct, omit_defaults=True):
    """It lapses when the fingerprint of the files is no longer `work`."""

    work: str
    submitted: datetime | None = None
    days_late: float | None = None


class Receipt(msgspec.Struct, omit_defaults=True):
    platform: str = ""
    key: Key | None = None
    # Greater for a later attempt, or 0 if the platform does not say.
    order: int = 0
    # The time of its newest file, for downloads that give no order.
    modified: float = 0
    # As the platform wrote it, so that correcting the course's time zone corrects this too.
    time: str = ""
    marked_late: bool = False
    # Fingerprints of each download of this work, oldest first, and of the folder made of it.
    downloads: list[str] = []
    placed: str = ""
    problem: str = ""
    left_out: bool = False
    extension: datetime | None = None
    settled_id: SettledId | None = None
    settled_time: SettledTime | None = None


def _folder(course: Course, name: str) -> Path:
    return course.root / "records" / name / "receipts"


def receipt_path(course: Course, name: str, student: str) -> Path:
    return _folder(course, name) / f"{student}.json"


def read_receipts(course: Course, name: str) -> defaultdict[str, Receipt]:
    """By student. Work that came another way has an empty one."""
    paths = _folder(course, name).glob("[!.]*.json")
    return defaultdict(Receipt, {path.stem: read_json(path, Receipt) for path in paths})


def write_receipt(course: Course, name: str, student: str, receipt: Receipt) -> None:
    write_whole(receipt_path(course, name, student), msgspec.json.encode(receipt))


def settle_command(name: str, student: str, *options: str) -> str:
    return f"`{shlex.join(['coursekit', 'settle', name, student, *options])}`"
