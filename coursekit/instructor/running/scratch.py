"""Scratch folders: filling, measuring and removing them, whatever a student left inside."""

import os
import shutil
import stat
import uuid
from collections.abc import Mapping
from pathlib import Path

BLOCK = 4096  # the least that any entry is charged, so empty files are not free


def fill(folder: Path, files: Mapping[str, Path]) -> None:
    folder.mkdir()
    for name, source in files.items():
        target = folder / name
        if ".." in target.parts or not target.is_relative_to(folder):
            raise ValueError(f"{name!r} is not a name inside the scratch folder.")
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)
        target.chmod(target.stat().st_mode | stat.S_IWUSR)


def size(folder: Path) -> int:
    """Bytes held under a folder that may be changing. Raises OSError if a part is unreadable."""
    total, pending = 0, [os.fspath(folder)]
    while pending:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    total += max(entry.stat(follow_symlinks=False).st_size, BLOCK)
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
    return total


def remove(folder: Path) -> None:
    """Remove a folder in which nothing runs any more.

    `shutil.rmtree` fails on unreadable folders and on very deep ones, so each subfolder is
    opened up and moved to the top before it is emptied.
    """
    if not folder.exists():
        return
    folder.chmod(0o700)
    pending = [folder]
    while pending:
        current = pending.pop()
        for entry in list(current.iterdir()):
            if stat.S_ISDIR(entry.lstat().st_mode) and entry.resolve() == entry:
                entry.chmod(0o700)
                pending.append(entry.rename(folder / uuid.uuid4().hex))
            else:
                entry.unlink()
        if current != folder:
            current.rmdir()
    folder.rmdir()
