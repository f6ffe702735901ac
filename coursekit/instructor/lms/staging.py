"""Unpacking one student's part of a download, and picking out the work to grade."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC
from pathlib import Path

from coursekit.instructor.errors import CourseError
from coursekit.instructor.files import digest, files_in, remove_folder
from coursekit.instructor.grading.submissions import (
    LARGEST_SUBMISSION_MB,
    MOST_FILES,
    Recogniser,
    Unreadable,
    read_cells,
)
from coursekit.instructor.lms.archives import members_of, unpack
from coursekit.instructor.lms.platforms import Sender
from coursekit.instructor.lms.times import read_time

TIMESTAMP = "timestamp.txt"


@dataclass
class Staged:
    sender: Sender
    # Every attempt, as it came.
    originals: Path
    fingerprint: str = ""
    time: str = ""
    order: int = 0
    modified: float = 0
    # What goes in submitted/, by its name there.
    files: dict[str, Path] = field(default_factory=dict)
    typed_id: str | None = None
    problem: str = ""
    notes: list[str] = field(default_factory=list)


def stage(sender: Sender, folder: Path, recogniser: Recogniser) -> Staged:
    staged = Staged(sender, folder / "originals")
    times = sorted(sender.attempts, key=_order)
    for number, time in enumerate(times, 1):
        unpack(sender.attempts[time], staged.originals / f"attempt-{number}")
    staged.fingerprint = digest(*times, str(sender.marked_late), files_in(staged.originals))

    def has_notebook(time: str) -> bool:
        paths = [member.path.lower() for member in sender.attempts[time]]
        return any(".ipynb" in path or path.endswith(".zip") for path in paths)

    staged.time = next(filter(has_notebook, reversed(times)), times[-1])
    staged.order = sender.last_upload or _order(times[-1])
    staged.modified = max(member.modified for member in sender.attempts[staged.time])
    if len(times) > 1:
        which = "the latest" if staged.time == times[-1] else "the latest with a notebook"
        staged.notes.append(f"of {len(times)} attempts, {which} is taken")
    files = files_in(staged.originals / f"attempt-{times.index(staged.time) + 1}")
    if sender.key[0] == "folder":
        files = _within(files, f"{recogniser.name}/") or files
        if TIMESTAMP in files:
            staged.time = files[TIMESTAMP].read_text("utf-8-sig", "replace").strip()[:200]
    refusals = _open_zips(files, folder / "unzipped")
    # nbgrader believes this file, so a student's own must never reach it.
    files = {name: path for name, path in files.items() if Path(name).name.lower() != TIMESTAMP}
    try:
        _pick_work(staged, files, recogniser)
        staged.notes += refusals
    except Unreadable as cause:
        staged.files, staged.problem = files, " ".join(refusals).rstrip(".") or str(cause)
    return staged


def _order(time: str) -> int:
    return int(read_time(time, UTC).timestamp()) if time else 0


def _within(files: dict[str, Path], prefix: str) -> dict[str, Path]:
    return {name.removeprefix(prefix): p for name, p in files.items() if name.startswith(prefix)}


def _open_zips(files: dict[str, Path], folder: Path) -> list[str]:
    """Put each zip that holds a notebook's files in its place. Others may be data, and stay."""
    refusals = []
    zips = [name for name in files if name.lower().endswith(".zip")]
    for number, name in enumerate(zips):
        target = folder / str(number)
        # The limits are for all of one student's zips together.
        limits = LARGEST_SUBMISSION_MB // len(zips), MOST_FILES // len(zips)
        try:
            with members_of(files[name], *limits) as members:
                if not any(".ipynb" in member.path.lower() for member in members):
                    continue
                unpack(members, target)
        except CourseError as error:
            refusals.append(str(error))
            remove_folder(target)
            continue
        del files[name]
        files |= {f"{name} unzipped/{inner}": path for inner, path in files_in(target).items()}
    return refusals


def _pick_work(staged: Staged, files: dict[str, Path], recogniser: Recogniser) -> None:
    """Notebooks get the names that nbgrader expects, and keep the files that were beside them."""
    work = recogniser.read_work(files)
    staged.typed_id = work.typed_id
    taken = f"is taken. All are in records/{recogniser.name}/originals"
    staged.notes += [note.replace("was graded", taken) for note in work.attention]
    chosen: dict[str, str] = {}
    for name in sorted(files.keys() - work.files.keys()):
        with suppress(Unreadable):
            cells = read_cells(files[name].read_bytes())
            chosen |= {stem: name for stem, theirs in work.notebooks.items() if theirs == cells}
    home = "".join(min(chosen.values()).rpartition("/")[:2])
    others = {name: path for name, path in work.files.items() if ".ipynb" not in name.lower()}
    outside = {name: path for name, path in others.items() if not name.startswith(home)}
    notebooks = {f"{stem}.ipynb": files[name] for stem, name in chosen.items()}
    staged.files = outside | _within(others, home) | notebooks
