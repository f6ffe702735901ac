"""Listing and unpacking a zip or a folder, within limits and never outside the target."""

import io
import os
import re
import shutil
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO

from coursekit.instructor.errors import CourseError
from coursekit.instructor.files import CLUTTER, files_in
from coursekit.instructor.lms.register import WINDOWS_DEVICE

LONGEST_FILE_NAME = 80
DEEPEST_FOLDER = 10


@dataclass(frozen=True)
class Member:
    path: str
    size: int
    modified: float
    open: Callable[[], IO[bytes]]


@contextmanager
def members_of(source: Path, most_mb: int, most_files: int) -> Iterator[list[Member]]:
    """Sizes are checked before anything is unpacked, and zipfile never reads past them."""

    def checked(members: Iterable[Member]) -> list[Member]:
        kept = [member for member in members if not _is_clutter(member.path)]
        if len(kept) > most_files or sum(member.size for member in kept) > most_mb * 2**20:
            raise CourseError(f"{source.name} unpacks to over {most_mb} MB or {most_files} files.")
        return kept

    if source.is_dir() or source.suffix.lower() == ".ipynb":
        files = files_in(source) if source.is_dir() else {source.name: source}
        yield checked(
            Member(name, path.stat().st_size, path.stat().st_mtime, partial(io.FileIO, path))
            for name, path in files.items()
        )
        return
    try:
        with zipfile.ZipFile(source) as archive:
            yield checked(_zipped(source.name, archive))
    except (zipfile.BadZipFile, zlib.error, EOFError, UnicodeDecodeError, NotImplementedError):
        raise CourseError(f"{source.name} is not a zip file, or is cut short or damaged.") from None


def _zipped(label: str, archive: zipfile.ZipFile) -> Iterator[Member]:
    for info in archive.infolist():
        path = info.filename.replace("\\", "/")
        if ".." in path.split("/") or re.match(r"/.|[A-Za-z]:/", path):
            raise CourseError(f"{label} holds a path that leaves its folder: {path[:200]}.")
        if path.endswith("/") or stat.S_ISLNK(info.external_attr >> 16):
            continue
        # Other methods can fill the memory from a few bytes, whatever size is declared.
        if info.flag_bits & 1 or info.compress_type not in (
            zipfile.ZIP_STORED,
            zipfile.ZIP_DEFLATED,
        ):
            raise CourseError(f"{label} has a password or an unusual compression: unzip it first.")
        try:
            modified = datetime(*info.date_time).timestamp()
        except ValueError:
            modified = 0
        yield Member(path.removeprefix("./"), info.file_size, modified, partial(archive.open, info))


def _is_clutter(path: str) -> bool:
    *folders, name = path.split("/")
    is_system_file = name.startswith("._") or name in (".DS_Store", "Thumbs.db", "desktop.ini")
    return is_system_file or any(folder in (*CLUTTER, ".git", ".venv") for folder in folders)


def unpack(members: Iterable[Member], folder: Path) -> None:
    """Under names that all three systems allow. No file takes another's place."""
    folder.mkdir(parents=True, exist_ok=True)
    for member in members:
        *parents, name = (_safe(part) for part in member.path.split("/")[-DEEPEST_FOLDER:])
        parent = folder
        for part in parents:
            parent /= f"{part}_" if (parent / part).is_file() else part
        parent.mkdir(parents=True, exist_ok=True)
        target, copies = parent / name, 1
        while target.exists():
            copies += 1
            target = parent / f"{copies}-{name}"
        with member.open() as source, target.open("wb") as copy:
            shutil.copyfileobj(source, copy)
        os.utime(target, (member.modified, member.modified))


def _safe(name: str) -> str:
    name = re.sub(r'[\x00-\x1f<>:"\\|?*]', "_", name)
    name = name.encode(errors="replace")[-LONGEST_FILE_NAME:].decode(errors="ignore").rstrip(". ")
    return f"_{name}" if not name or WINDOWS_DEVICE.match(name) else name
