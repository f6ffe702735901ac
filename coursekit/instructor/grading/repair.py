"""Rebuilding a submission: the instructor's cells in the instructor's order, the student's text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Any

from coursekit.instructor.cells import grade_id, has_points, is_answer, is_fixed, is_test, same_text
from coursekit.instructor.grading.master import Master
from coursekit.instructor.grading.submissions import SubmittedCell

LEAST_LIKENESS_OF_AN_EDITED_CELL = 0.6
# Some tools number cells afresh, so such an id says nothing about which cell it is.
COUNTER = re.compile(r"(cell.?)?\d{1,4}")

# A slot of the master and the submitted cell that fills it. Either may be missing.
Place = tuple[int | None, int | None]


@dataclass
class Rebuilt:
    """Cells that are ready to run, what the student wrote for each answer, and what was mended.

    An answer takes in copies of its cell, cells added straight after it and, if a person marks
    it, those added straight before. It is empty if the student
    left it as released. `doubts` are guesses that a person should check.
    """

    cells: list[dict[str, Any]]
    answers: dict[str, str]
    repairs: list[str]
    doubts: list[str]


def rebuild(master: Master, submitted: Sequence[SubmittedCell]) -> Rebuilt:
    return _Repair(master, submitted).rebuild()


class _Repair:
    """`slot` is a position in the master, `index` one in the submission."""

    def __init__(self, master: Master, submitted: Sequence[SubmittedCell]) -> None:
        self.master = master
        self.repairs: list[str] = []
        self.doubts: list[str] = []
        self._read(submitted)
        self._take_answers_out_of_neighbours()
        self.filled: dict[int, int] = {}
        self.answers: dict[str, str] = {}

    def _read(self, submitted: Sequence[SubmittedCell]) -> None:
        self.submitted = list(submitted)
        self.texts = [same_text(cell.source) for cell in submitted]
        self.candidates = self._find_candidates()

    def rebuild(self) -> Rebuilt:
        in_order = self._longest_run_in_order()
        self.filled = dict(in_order)
        moved = self._take_moved_cells()
        loose = [i for i in range(len(self.submitted)) if i not in self.filled.values()]
        loose = [index for index in loose if not self._is_idle_copy(index)]

        layout: list[Place] = []
        ends = [*in_order, (len(self.master.cells), len(self.submitted))]
        for (slot, index), (next_slot, next_index) in zip([(-1, -1), *ends], ends, strict=False):
            if slot >= 0:
                layout.append((slot, index))
            between = [other for other in loose if index < other < next_index]
            layout += self._fill_gap(range(slot + 1, next_slot), between)
        for slot in moved:
            layout = self._bring_split_parts(layout, slot)

        self._note_lost_metadata()
        self._note_unplaced_work(layout)
        self._gather_answers(layout)
        cells = [self._cell(number, *place) for number, place in enumerate(layout)]
        return Rebuilt(cells, self.answers, list(dict.fromkeys(self.repairs)), self.doubts)

    def _find_candidates(self) -> list[list[int]]:
        """The slots that each cell may belong in: by nbgrader's name, then id, then text."""
        by_name, by_id = {}, {}
        by_text: dict[str, list[int]] = {}
        for slot, cell in enumerate(self.master.cells):
            by_name[grade_id(cell)] = by_id[cell.get("id")] = [slot]
            by_text.setdefault(self.master.released_texts[slot], []).append(slot)
        by_id = {id: slots for id, slots in by_id.items() if id and not COUNTER.fullmatch(id)}
        return [
            by_name.get(cell.grade_id) or by_id.get(cell.id) or by_text.get(text) or []
            for cell, text in zip(self.submitted, self.texts, strict=True)
        ]

    def _take_answers_out_of_neighbours(self) -> None:
        """A missing answer may have been typed or merged into the prompt or test beside it."""
        cells, released = self.master.cells, self.master.released_texts
        pairs = zip(self.candidates, self.texts, strict=True)
        answered = {slots[0] for slots, text in pairs if slots and text != released[slots[0]]}
        start = 0
        for slot, cell in enumerate(cells):
            if is_answer(cell) and slot not in answered:
                for neighbour in range(start, min(slot + 2, len(cells))):
                    self._take_out_of(neighbour, slot)
            start = slot + 1 if is_answer(cell) or is_test(cell) else start

    def _take_out_of(self, neighbour: int, slot: int) -> None:
        cell, kind = self.master.released.cells[neighbour], self.master.cells[slot].cell_type
        is_students_to_edit = is_answer(cell) or (kind == "code" and not is_fixed(cell))
        if is_students_to_edit or not (ours := cell.source.strip()):
            return
        for index, theirs in enumerate(self.submitted):
            is_that_cell = self.candidates[index] in ([], [neighbour]) and ours in theirs.source
            if is_that_cell and (rest := theirs.source.replace(ours, "", 1).strip()):
                parts = [replace(theirs, source=ours), SubmittedCell(theirs.cell_type, rest)]
                self.submitted[index : index + 1] = parts if neighbour < slot else parts[::-1]
                self._read(self.submitted)
                self._note(slot, "was found in the cell beside it")
                return

    def _longest_run_in_order(self) -> list[tuple[int, int]]:
        """The heaviest (slot, index) pairs that rise together. The other matches were moved."""
        best: dict[int, tuple[float, list[tuple[int, int]]]] = {-1: (0, [])}
        for index, slots in enumerate(self.candidates):
            for slot in sorted(slots, reverse=True):
                weight, run = max((best[end] for end in best if end < slot), key=lambda b: b[0])
                weight += self._weight(slot, index)
                if weight > best.get(slot, (0,))[0]:
                    best[slot] = weight, [*run, (slot, index)]
        return max(best.values(), key=lambda found: found[0])[1]

    def _weight(self, slot: int, index: int) -> float:
        """Answers hold their place most firmly, so that added cells stay on their side of them."""
        cell = self.master.cells[slot]
        untouched = self.texts[index] == self.master.released_texts[slot]
        same_type = self.submitted[index].cell_type == cell.cell_type
        return (3 - 0.5 * untouched if is_answer(cell) else 1 + 0.5 * untouched) + 0.25 * same_type

    def _take_moved_cells(self) -> list[int]:
        moved = []
        used = set(self.filled.values())
        for index, slots in enumerate(self.candidates):
            if index not in used and len(slots) == 1 and slots[0] not in self.filled:
                self.filled[slots[0]] = index
                moved.append(slots[0])
                self._note(slots[0], "was moved and has been put back")
        return moved

    def _is_idle_copy(self, index: int) -> bool:
        """Whether a spare cell holds only the instructor's text: a copied test, a blank answer."""
        if len(self.candidates[index]) != 1:
            return False
        slot = self.candidates[index][0]
        cell, released = self.master.cells[slot], self.master.released_texts[slot]
        if self.submitted[index].grade_id:
            self._note(slot, "was copied or split")
        if is_fixed(cell) and not is_test(cell) and self.texts[index] == released:
            return False  # Running a setup cell again is a fair way to reload data.
        if is_fixed(cell):
            return self.texts[index] in released
        return is_answer(cell) and self.texts[index] == released

    def _fill_gap(self, slots: range, loose: list[int]) -> list[Place]:
        """Lay out the slots and the loose cells that lie between two cells found in order."""
        self._note_doubt(slots, loose)
        layout: list[Place] = []
        for slot in slots:
            cell = self.master.cells[slot]
            waiting = [
                self.master.cells[other].cell_type
                for other in range(slot + 1, slots.stop)
                if is_answer(self.master.cells[other]) and other not in self.filled
            ]
            if slot not in self.filled and not is_fixed(cell):
                found = self._stand_in(slot, loose, reserve=waiting.count(cell.cell_type))
                if len(slots) == len(loose) == 1 and self._is_rewritten(slot, loose[0]):
                    found = loose[0]
                if found is not None:
                    self.filled[slot] = found
                    layout += [(None, index) for index in loose if index < found]
                    loose = [index for index in loose if index > found]
            while is_test(cell) and loose and not self._may_answer(loose[0], waiting):
                layout.append((None, loose.pop(0)))
            if slot not in self.filled and (grade_id(cell) or cell.cell_type == "code"):
                self._note(slot, "was missing and has been restored")
            layout.append((slot, self.filled.get(slot)))
        return layout + [(None, index) for index in loose]

    def _is_rewritten(self, slot: int, index: int) -> bool:
        """Old notebooks have no ids, so only its place shows that an ordinary cell was edited."""
        is_anonymous = not (self.submitted[index].id or self.candidates[index])
        is_code = self.master.cells[slot].cell_type == "code" and self._may_answer(index, ["code"])
        return is_code and is_anonymous and "id" not in self.master.cells[slot]

    def _may_answer(self, index: int, kinds: list[str]) -> bool:
        return bool(self.texts[index]) and self.submitted[index].cell_type in kinds

    def _note_doubt(self, slots: range, loose: list[int]) -> None:
        """With nothing left between two answers, a cell could belong to either."""
        around = self.master.cells[max(slots.start - 1, 0) : slots.stop + 1]
        for kind in ("code", "markdown") if slots else ():
            names = [str(grade_id(c)) for c in around if is_answer(c) and c.cell_type == kind]
            if len(names) > 1 and any(self._may_answer(index, [kind]) for index in loose):
                self.doubts.append(
                    f"the cells that mark off {', '.join(names)} are gone: check in formgrader "
                    "that each has the right work"
                )

    def _stand_in(self, slot: int, loose: list[int], reserve: int) -> int | None:
        """The loose cell that is most like an editable cell which has lost its identity."""
        cell, released = self.master.cells[slot], self.master.released_texts[slot]
        typed = [index for index in loose if self._may_answer(index, [cell.cell_type])]
        if is_answer(cell):
            typed = typed[: max(len(typed) - reserve, 1)]
        likeness = {
            index: SequenceMatcher(None, released[:400], self.texts[index][:400]).ratio()
            for index in typed[:20]
        }
        least = 0 if is_answer(cell) else LEAST_LIKENESS_OF_AN_EDITED_CELL
        likely = [index for index in likeness if likeness[index] >= least]
        return max(likely, key=likeness.__getitem__, default=None)

    def _bring_split_parts(self, layout: list[Place], slot: int) -> list[Place]:
        """When a split cell was moved, its later parts go back with it."""
        parts: list[Place] = []
        index = self.filled[slot] + 1
        while (None, index) in layout and self.candidates[index] == [slot]:
            parts.append((None, index))
            index += 1
        kept = [place for place in layout if place not in parts]
        after = kept.index((slot, self.filled[slot])) + 1
        return [*kept[:after], *parts, *kept[after:]]

    def _gather_answers(self, layout: list[Place]) -> None:
        written: dict[int, list[str]] = {}

        def take_in(slot: int, added: list[int]) -> None:
            typed = [i for i in added if self._may_answer(i, [self.master.cells[slot].cell_type])]
            written.setdefault(slot, []).extend(self.submitted[i].source for i in typed)

        open_slot, released = None, self.master.released_texts
        above: list[int] = []
        for slot, index in layout:
            if slot is not None:
                cell = self.master.cells[slot]
                open_slot = slot if is_answer(cell) else None
                if is_answer(cell) and has_points(cell):
                    take_in(slot, above)
                above = []
            elif index is not None:
                above.append(index)
            if index is None:
                continue
            # A copy of an answer cell belongs to that answer wherever it stands.
            copy_of = self.candidates[index] if self.submitted[index].grade_id else []
            owner = open_slot if open_slot is not None else next(iter(copy_of), None)
            if owner is not None and self.texts[index] not in ("", released[owner]):
                written.setdefault(owner, []).append(self.submitted[index].source)
        for slot, cell in enumerate(self.master.cells):
            if is_answer(cell) and has_points(cell) and slot not in self.filled:
                # Its cell is gone, so any added cell may be the answer: let the marker look.
                take_in(slot, [index for at, index in layout if at is None and index is not None])
            if is_answer(cell):
                self.answers[str(grade_id(cell))] = "\n\n".join(written.get(slot, []))

    def _cell(self, number: int, slot: int | None, index: int | None) -> dict[str, Any]:
        theirs = None if index is None else self.submitted[index]
        cell: dict[str, Any]
        if slot is None:
            assert theirs is not None
            cell = {"cell_type": theirs.cell_type, "metadata": {}, "id": f"added-{number}"}
        else:
            cell = {"id": f"master-{number}", **self.master.cells[slot]}
            if theirs is not None and is_fixed(cell):
                theirs = None
            elif theirs is not None and not is_answer(cell):
                cell["cell_type"] = theirs.cell_type
        cell = {key: cell[key] for key in cell if key not in ("outputs", "execution_count")}
        if theirs is not None:
            cell["source"] = theirs.source
            if theirs.attachments:
                cell["attachments"] = theirs.attachments
        # A restored stub would overwrite work done in another cell. Ours only clear old values.
        if theirs.skipped if theirs else is_answer(cell) and not self.master.is_personal:
            cell["metadata"] = {**cell["metadata"], "tags": ["skip-execution"]}
        if cell["cell_type"] == "code":
            cell.pop("attachments", None)
            cell |= {"outputs": [], "execution_count": None}
        return cell

    def _note_unplaced_work(self, layout: list[Place]) -> None:
        """An answer that is gone may be in cells added anywhere between its two neighbours."""
        cells = self.master.cells
        at = [
            n for n, (slot, _) in enumerate(layout) if slot is not None and is_answer(cells[slot])
        ]
        for start, here, stop in zip([0, *at], at, [*at[1:], len(layout)], strict=False):
            slot, index = layout[here]
            added = [i for s, i in layout[start:stop] if s is None and i is not None]
            is_gone = index is None and any(self._may_answer(i, ["code"]) for i in added)
            if slot is not None and is_gone and not has_points(cells[slot]):
                self.doubts.append(
                    f"the cell {grade_id(cells[slot])} is gone: check in formgrader whether a "
                    "cell added near it holds the answer"
                )

    def _note_lost_metadata(self) -> None:
        unnamed = [
            slot
            for slot, index in self.filled.items()
            if grade_id(self.master.cells[slot]) not in (None, self.submitted[index].grade_id)
        ]
        if not any(cell.grade_id for cell in self.submitted) and unnamed:
            self.repairs.append("the cells had lost their metadata and were matched by id or text")
            return
        for slot in unnamed:
            self._note(slot, "had been replaced and was matched by id, text or place")

    def _note(self, slot: int, what: str) -> None:
        cell = self.master.cells[slot]
        if grade_id(cell) or cell.cell_type == "code":
            self.repairs.append(f"cell {grade_id(cell) or slot + 1} {what}")
