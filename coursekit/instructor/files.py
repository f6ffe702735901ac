"""Writing files so that a failure or a kill never leaves half of one."""

import hashlib
import os
import shutil
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp
from uuid import uuid4

CLUTTER = (".ipynb_checkpoints", "__pycache__", "__MACOSX")


def write_whole(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}.draft")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing_folder(target: Path) -> Iterator[Path]:
    """An empty folder that takes the place of `target` if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    workspace = Path(mkdtemp(prefix=".draft-", dir=target.parent))
    try:
        (workspace / "new").mkdir()
        yield workspace / "new"
        if target.exists():
            target.rename(workspace / "old")
        (workspace / "new").rename(target)
    finally:
        remove_folder(workspace)


def remove_folder(folder: Path) -> None:
    if os.name == "nt":  # nbgrader makes its files read-only, and Windows will not delete those.
        for path in folder.rglob("*"):
            path.chmod(stat.S_IWRITE | stat.S_IREAD)
    if folder.exists():
        shutil.rmtree(folder)


def files_in(folder: Path, follow_links: bool = False) -> dict[str, Path]:
    """Regular files by relative name. A student's links are left out: one could lead to a key."""
    found = {}
    for parent, folders, names in os.walk(folder, followlinks=follow_links):
        folders[:] = [name for name in folders if name not in CLUTTER]
        for path in (Path(parent, name) for name in names):
            if path.is_file() and (follow_links or not path.is_symlink()):
                found[path.relative_to(folder).as_posix()] = path
    return dict(sorted(found.items()))


def copy_files(files: Mapping[str, Path], folder: Path) -> None:
    for name, path in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / name)


def digest(*pieces: str | Mapping[str, Path]) -> str:
    """A fingerprint of texts, and of the names and contents of files."""
    total = hashlib.sha256()
    for piece in pieces:
        if isinstance(piece, str):
            total.update(f"{piece!a}\n".encode())
            continue
        for name, path in piece.items():
            with path.open("rb") as file:
                total.update(f"{name!a}".encode() + hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()[:32]
