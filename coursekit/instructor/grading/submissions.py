"""Reading what a student handed in, and telling by its content which notebook it is."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from coursekit.instructor.cells import assignment_started, same_text, typed_id
from coursekit.instructor.course import Course
from coursekit.instructor.grading.master import as_released

LARGEST_SUBMISSION_MB = 200
MOST_FILES = 2000
MOST_CELLS = 2000
LEAST_SHARE_RECOGNISED = 0.2
USUAL_BLANKS = {"text # YOUR CODE HERE raise NotImplementedError()", "text YOUR ANSWER HERE"}


class Unreadable(Exception):
    """Work that cannot be graded. The message is the cause."""


@dataclass(frozen=True)
class SubmittedCell:
    """All that is ever taken from a submitted cell."""

    cell_type: str
    source: str
    id: str = ""
    grade_id: str = ""
    checksum: str = ""
    skipped: bool = False
    attachments: Mapping[str, Any] = field(default_factory=dict)


@dataclass
class Work:
    """One student's notebooks by the instructor's names for them, and their other files."""

    notebooks: dict[str, list[SubmittedCell]]
    files: dict[str, Path]
    repairs: list[str]
    attention: list[str]
    chosen: dict[str, Path] = field(default_factory=dict)

    @property
    def code(self) -> list[str]:
        cells = [cell for notebook in self.notebooks.values() for cell in notebook]
        return [cell.source for cell in cells if cell.cell_type == "code"]

    @property
    def typed_id(self) -> str | None:
        return typed_id(cell.source for cells in self.notebooks.values() for cell in cells)


def read_cells(data: bytes) -> list[SubmittedCell]:
    """The cells of a notebook, however little of its metadata is left."""
    if data.startswith(b"%PDF"):
        raise Unreadable("is a PDF, not a notebook")
    try:
        cells = json.loads(data)["cells"]
        if len(cells) > MOST_CELLS:
            raise Unreadable(f"has more than {MOST_CELLS} cells")
        return [_read_cell(cell) for cell in cells]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        if not data.strip():
            raise Unreadable("is empty") from None
        cut_short = b'"cell' in data[:2000]
        raise Unreadable("is cut short or damaged" if cut_short else "is not a notebook") from None


def _read_cell(cell: dict[str, Any]) -> SubmittedCell:
    def table(value: Any) -> dict[str, Any]:
        return value if isinstance(value, dict) else {}

    metadata = table(cell.get("metadata"))
    role, tags = table(metadata.get("nbgrader")), metadata.get("tags")
    kind = cell.get("cell_type")
    source = "".join(cell.get("source") or "").replace("\r\n", "\n")
    images = {
        name: {mime: "".join(data) for mime, data in table(bundle).items() if mime[:6] == "image/"}
        for name, bundle in table(cell.get("attachments")).items()
    }
    return SubmittedCell(
        kind if kind in ("code", "markdown") else "raw",
        source.encode(errors="replace").decode(),
        str(cell.get("id") or metadata.get("id") or ""),
        str(role.get("grade_id") or ""),
        str(role.get("checksum") or ""),
        isinstance(tags, list) and "skip-execution" in tags,
        images,
    )


def might_be_notebook(file_name: str) -> bool:
    path = Path(file_name.lower())
    is_ours = path.name == "timestamp.txt" or path.name.endswith(".variants.json")
    named_so = ".ipynb" in path.name or path.suffix in ("", ".json", ".txt")
    return named_so and not is_ours and not path.name.startswith("._")


class Recogniser:
    """Compares a notebook with every one that the course has released."""

    def __init__(self, course: Course, name: str) -> None:
        self.name = name
        self._known: dict[tuple[str, str], list[set[str]]] = {}
        for assignment in course.assignments():
            for source in sorted(course.source(assignment).glob("*.ipynb")):
                released = course.release(assignment) / source.name
                try:
                    if assignment == name and not released.exists():
                        cells = read_cells(json.dumps(as_released(course, source)).encode())
                    else:
                        cells = read_cells((released if released.exists() else source).read_bytes())
                except Unreadable:
                    continue  # Another assignment's draft must not stop this one.
                self._known[assignment, source.stem] = [_traits(cell) for cell in cells]
        self.notebooks = [stem for assignment, stem in self._known if assignment == name]

    def notebook_for(self, cells: Sequence[SubmittedCell], file_name: str = "") -> str:
        """The name of the assignment's notebook that these cells came from."""
        traits = set().union(*map(_traits, cells))

        def likeness(known: tuple[str, str]) -> tuple[int, int, int]:
            theirs = set().union(*self._known[known])
            named_so = Path(file_name).name.startswith(known[1])
            return len(traits & theirs), named_so * len(known[1]), -len(theirs)

        started = {assignment_started(cell.source) for cell in cells} - {None}
        if started and self.name not in started:
            raise Unreadable(f"belongs to {min(map(str, started))}, not {self.name}")
        ours = max((known for known in self._known if known[0] == self.name), key=likeness)
        closest = max(self._known, key=likeness)
        # Work that has most of what sets our notebook apart is ours, whatever was pasted into it.
        apart = set().union(*self._known[ours]).difference(*self._known[closest])
        if 2 * len(apart & traits) < len(apart) and _is_copy(cells, self._known[closest]):
            raise Unreadable(f"belongs to {closest[0]}, not {self.name}")
        if not (started or _is_copy(cells, self._known[ours])):
            raise Unreadable(f"is not a copy of {self.name}")
        return ours[1]

    def read_work(self, files: Mapping[str, Path]) -> Work:
        """Sort one student's files into the assignment's notebooks and the rest."""
        size = sum(path.stat().st_size for path in files.values())
        if len(files) > MOST_FILES or size > LARGEST_SUBMISSION_MB * 2**20:
            raise Unreadable(f"it is over {LARGEST_SUBMISSION_MB} MB or {MOST_FILES} files")
        work = Work({}, dict(files), [], [])
        copies: dict[str, dict[str, list[SubmittedCell]]] = {}
        causes = []
        for name in filter(might_be_notebook, files):
            try:
                cells = read_cells(files[name].read_bytes())
                copies.setdefault(self.notebook_for(cells, name), {})[name] = cells
                del work.files[name]
            except Unreadable as cause:
                if ".ipynb" in name.lower():
                    causes.append(f"{name} {cause}")

        missing = [notebook for notebook in self.notebooks if notebook not in copies]
        if not copies or (missing and causes):
            listed = ", ".join(sorted(set(files) - {"timestamp.txt"})[:5]) or "an empty folder"
            raise Unreadable("; ".join(causes) or f"there is no notebook, only {listed}")
        work.attention += [f"{notebook}.ipynb is missing and scores 0" for notebook in missing]
        work.attention += [f"{cause}, and was left aside" for cause in causes]
        for notebook, found in copies.items():
            chosen = self._choose(notebook, found, files)
            work.notebooks[notebook] = found[chosen]
            work.chosen[f"{notebook}.ipynb"] = files[chosen]
            if chosen != f"{notebook}.ipynb":
                work.repairs.append(f"{chosen} was recognised as {notebook}.ipynb")
            if len(found) > 1:
                work.attention.append(f"of {', '.join(found)}, only {chosen} was graded")
        return work

    def _choose(
        self, notebook: str, found: Mapping[str, list[SubmittedCell]], files: Mapping[str, Path]
    ) -> str:
        """A copy with work in it before an untouched one, then a whole one, then the latest."""
        known = self._known[self.name, notebook]
        released = set().union(*known)

        def rank(name: str) -> tuple[bool, bool, int, bool]:
            is_whole = _count_found(found[name], known) > len(known) / 2
            texts = {f"text {same_text(c.source)}" for c in found[name] if c.source.strip()}
            minute = int(files[name].stat().st_mtime // 60)
            return bool(texts - released), is_whole, minute, name == f"{notebook}.ipynb"

        return max(found, key=rank)


def _is_copy(cells: Sequence[SubmittedCell], known: list[set[str]]) -> bool:
    """Last year's homework shares a header and blank answers, but brings cells of its own."""
    everything = set().union(*known)
    if any(cell.checksum and not _proofs(cell) & everything for cell in cells):
        telling = [traits for traits in known if not traits & USUAL_BLANKS] or known
        return _count_found(cells, telling) >= len(telling) / 2
    return _count_found(cells, known) >= max(min(LEAST_SHARE_RECOGNISED * len(known), 5), 1)


def _count_found(cells: Sequence[SubmittedCell], known: list[set[str]]) -> int:
    proofs = set().union(*map(_proofs, cells))
    return sum(bool(proofs & traits) for traits in known)


def _proofs(cell: SubmittedCell) -> set[str]:
    """Not its name, since q1 recurs in every course, nor a short id, which may be a counter."""
    named = {"checksum": cell.checksum, "text": same_text(cell.source)}
    named["id"] = cell.id if len(cell.id) >= 8 and not cell.id.startswith("cell") else ""
    return {f"{kind} {value}" for kind, value in named.items() if value}


def _traits(cell: SubmittedCell) -> set[str]:
    return _proofs(cell) | ({f"name {cell.grade_id}"} if cell.grade_id else set())
