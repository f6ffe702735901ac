"""Telling from the names in a download which platform made it, and whose each file is."""

import os
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from coursekit.instructor.lms.archives import Member
from coursekit.instructor.lms.person import Key

_CANVAS = re.compile(
    r"(?:(?:LATE_)?anon_(?P<anon>[A-Za-z0-9]+)"
    r"|(?P<name>(?:[^\x00-\x7f]|[A-Za-z0-9_])*?)(?:_LATE|_late)?_(?P<id>[1-9]\d*))"
    r"_(?:(?P<upload>[1-9]\d*)_(?P<file>[^/]+)|(?P<entry>(?:text|link)\.html))"
)
_MOODLE = re.compile(r"(?P<name>[^/]*?)_(?P<id>\d+)_assignsubmission_[a-z]+_?/?(?P<file>.+)")
_BLACKBOARD = re.compile(
    r"(?P<who>[^/]+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)"
)
_BRIGHTSPACE = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>[^/]+?) - (?P<day>[^/]*?\d{4}) "
    r"(?P<hour>\d\d?)[_:]?(?P<minute>\d\d)(?P<half>\s[AP]M)?(?: - |/)(?P<file>.+)"
)
PLAIN = "a folder"


@dataclass
class Sender:
    """One student's part of a download."""

    key: Key
    name: str = ""
    marked_late: bool = False
    # Canvas numbers its uploads in order.
    last_upload: int = 0
    # The files of each attempt, by its time as the platform wrote it.
    attempts: dict[str, list[Member]] = field(default_factory=dict)


@dataclass
class Download:
    platform: str
    senders: dict[Key, Sender] = field(default_factory=dict)
    strays: list[str] = field(default_factory=list)

    def add(self, key: Key, name: str, member: Member, file: str, time: str = "") -> Sender:
        sender = self.senders.setdefault(key, Sender(key, name))
        sender.attempts.setdefault(time, []).append(replace(member, path=file))
        return sender


Found = list[tuple[Member, re.Match[str]]]


def sort_download(
    members: Sequence[Member], name: str, notebooks: Collection[str], known_ids: Collection[str]
) -> Download:
    """`name` and `notebooks` are the assignment's, and `known_ids` the roster's."""
    readers: dict[re.Pattern[str], Callable[[Found], Download]] = {
        _MOODLE: _moodle,
        _BLACKBOARD: lambda found: _blackboard(found, known_ids),
        _BRIGHTSPACE: _brightspace,
        _CANVAS: lambda found: _canvas(found, name),
    }
    members = [member for member in members if member.path != "index.html"]
    inner = members
    while inner:
        for pattern, reader in readers.items():
            found = [(member, fit) for member in inner if (fit := pattern.fullmatch(member.path))]
            if found and (pattern is not _CANVAS or _is_canvas(found, len(inner))):
                download = reader(found)
                download.strays = [m.path for m in inner if not pattern.fullmatch(m.path)]
                return download
        inner = _inside_only_folder(inner)
    return _plain(members, name, notebooks)


def _inside_only_folder(members: Sequence[Member]) -> list[Member]:
    tops = {member.path.partition("/")[:2] for member in members}
    if len(tops) != 1 or not tops.pop()[1]:
        return []
    return [replace(member, path=member.path.partition("/")[2]) for member in members]


def _is_canvas(found: Found, total: int) -> bool:
    """hw_1_2026_ann.ipynb and hw_1_2026_bob.ipynb only look like Canvas's names."""
    uploads = [fit["upload"] for _, fit in found if fit["upload"]]
    return 2 * len(found) >= total and len(set(uploads)) == len(uploads)


def _canvas(found: Found, name: str) -> Download:
    download = Download("Canvas")
    by_upload = sorted(found, key=lambda each: int(each[1]["upload"] or 0))
    for rank, (member, fit) in enumerate(by_upload):
        key = ("canvas", fit["id"]) if fit["id"] else ("file", f"{name}/{fit['anon']}")
        # Of two copies, the one changed in a later minute is graded. Here the order decides.
        in_order = replace(member, modified=10**9 + 60 * rank)
        sender = download.add(key, fit["name"] or "", in_order, fit["file"] or fit["entry"])
        before_id = member.path[: fit.start("id" if fit["id"] else "anon")]
        sender.marked_late = bool(re.search(r"^LATE_anon_$|_LATE_$|_late_$", before_id))
        sender.last_upload = int(fit["upload"] or 0)
    return download


def _moodle(found: Found) -> Download:
    download = Download("Moodle")
    for member, fit in found:
        name = "" if fit["name"] == "Participant" else fit["name"]
        download.add(("moodle", fit["id"]), name, member, fit["file"])
    return download


def _brightspace(found: Found) -> Download:
    download = Download("Brightspace")
    for member, fit in found:
        time = f"{fit['day']} {fit['hour']}:{fit['minute']} {(fit['half'] or '').strip()}".strip()
        download.add(("brightspace", fit["id"]), fit["name"], member, fit["file"], time)
    return download


def _blackboard(found: Found, known_ids: Collection[str]) -> Download:
    """Titles and usernames both have underscores, so the receipts say where one ends."""
    names, titles = {}, set()
    for member, fit in found:
        if fit["file"] is None:
            with member.open() as receipt:
                line = receipt.readline(500).decode("utf-8-sig", "replace").strip()
            said = re.fullmatch(r"[^:]+: *(.*) \((.+)\)", line)
            if said and fit["who"].endswith(f"_{said[2]}"):
                names[fit["who"]] = said[1]
                titles.add(fit["who"].removesuffix(said[2]))
    shared = os.path.commonprefix([fit["who"] for _, fit in found])  # noqa: RUF071
    download = Download("Blackboard")
    for member, fit in found:
        who = fit["who"]
        endings = [who[at + 1 :] for at, char in enumerate(who) if char == "_"]
        usernames = [who.removeprefix(title) for title in sorted(titles) if who.startswith(title)]
        usernames += [ending for ending in endings if ending.casefold() in known_ids]
        usernames.append(who[shared.rfind("_") + 1 :])
        time = "{}-{}-{} {}:{}:{}".format(*fit["time"].split("-"))
        file = fit["file"] or "receipt.txt"
        download.add(("login", usernames[0]), names.get(who, ""), member, file, time)
    return download


def _plain(members: Sequence[Member], name: str, notebooks: Collection[str]) -> Download:
    """A folder, a zip or a notebook for each student."""
    titles = "|".join(map(re.escape, sorted({name, *notebooks}, key=len, reverse=True)))

    def label_of(path: str) -> str:
        stem = re.sub(r"(?i)( ?\(\d+\)|-Copy\d+)?(\.ipynb.*|\.[a-z]+)$", "", path)
        title = rf"(?i)(?<![^\W_])({titles})(-\d$)?(?![^\W_])"
        return re.sub(title, "", stem).strip(" _-.")

    def is_work(path: str) -> bool:
        return ".ipynb" in path.lower() or PurePosixPath(path.lower()).suffix in (".zip", ".pdf")

    # A lone folder wraps the class if it holds several students, and otherwise is one student's.
    inner = list(members)
    while inner := _inside_only_folder(inner):
        tops = {member.path.partition("/")[0] for member in inner if is_work(member.path)}
        if len(set(map(label_of, tops)) - {""}) > 1 or len(tops) > 2 * len(notebooks):
            members = inner
            break
    download = Download(PLAIN)
    for member in members:
        top, _, rest = member.path.partition("/")
        if rest:
            download.add(("folder", top), top, member, rest)
        elif is_work(top):
            download.add(("file", f"{name}/{label_of(top) or top}"), label_of(top), member, top)
        else:
            download.strays.append(top)
    return download
