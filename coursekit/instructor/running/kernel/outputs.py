"""Collects a cell's outputs, and drops what goes past its room as it arrives."""

import io
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from types import FrameType
from typing import IO, Any, Literal

import msgspec

from ..protocol import JSON_MIMETYPE, AnyOutput, Display, Error, Result, Stream, encodable

StreamName = Literal["stdout", "stderr"]
DESCRIPTORS: dict[StreamName, int] = {"stdout": 1, "stderr": 2}
TEST_CELL = "<test cell"  # how the file name of an instructor's code begins
OVERHEAD = 100  # bytes of JSON around an output
SHORT_RESULT = 200  # characters of a result that are kept even when there is no room
CUT = "\n[The rest of this output was dropped: it went over the limit.]\n"
WIDGET = "application/vnd.jupyter.widget-view+json"  # of no use without a live kernel


@dataclass
class Text:
    name: StreamName
    pieces: list[str] = field(default_factory=list)


class Outputs:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._pid = os.getpid()
        self._captured: dict[StreamName, IO[bytes]] = {}
        self.streams = {name: Writer(self, name) for name in DESCRIPTORS}
        self.begin(room=0)

    def begin(self, room: int) -> None:
        self._room = room
        self.filename = ""  # of the running cell's code
        self.complained = False
        self.clear()

    def finish(self, error: Error | None) -> list[AnyOutput]:
        """The outputs. They hold `error` even if it was cleared or found no room."""
        self.collect_descriptors()
        outputs = [
            Stream(item.name, "".join(item.pieces)) if isinstance(item, Text) else item
            for item in self._items
        ]
        if self._cut:
            outputs.append(Stream("stdout", CUT))
        if error and not any(output is error for output in outputs):
            outputs.append(error)
        return outputs

    def clear(self, *, wait: bool = False) -> None:
        self._clear_at_next = wait
        if not wait:
            self._items: list[Text | AnyOutput] = []
            self._named: dict[str, list[Display]] = {}
            self._left, self._cut = self._room, False

    def write(self, name: StreamName, text: str, writer: FrameType | None = None) -> None:
        if os.getpid() != self._pid:
            os.write(DESCRIPTORS[name], text.encode(errors="replace"))
            return
        if name == "stderr" and not self.complained:
            self.complained = self._is_own_code(writer)
        if self._clear_at_next:
            self.clear()
        if self._cut:
            return
        last = self._items[-1] if self._items else None
        if not (isinstance(last, Text) and last.name == name):
            if not self._take(OVERHEAD):
                return
            self._items.append(last := Text(name))
        piece = encodable(text[: self._left + 1])
        while piece and not self._take(len(msgspec.json.encode(piece)) - len('""')):
            piece = piece[: len(piece) * 3 // 4]
        last.pieces.append(piece)

    def display(
        self, data: dict[str, Any], metadata: Any, name: str | None = None, *, update: bool = False
    ) -> None:
        output = Display(_plain_bundle(data), _plain(metadata or {}))
        if not update:
            if self.add(output) and name:
                self._named.setdefault(name, []).append(output)
            return
        for shown in self._named.get(name or "", []):
            if self._take(_size(output) - _size(shown)):
                shown.data, shown.metadata = output.data, output.metadata

    def result(self, data: dict[str, Any], metadata: Any, count: int | None) -> None:
        self.add(Result(_plain_bundle(data), _plain(metadata or {}), count))

    def last_result(self, data: dict[str, Any], metadata: Any, count: int | None) -> None:
        """In a test this is the score, so its beginning is kept in any case."""
        output = Result(_plain_bundle(data), _plain(metadata or {}), count)
        if not self.add(output):
            text = output.data.get("text/plain", "")[:SHORT_RESULT]
            self._items.append(Result({"text/plain": text}, {}, count))

    def add(self, output: AnyOutput) -> bool:
        if self._clear_at_next:
            self.clear()
        if fits := self._take(_size(output)):
            self._items.append(output)
        return fits

    @contextmanager
    def as_standard_streams(self) -> Iterator[None]:
        with redirect_stdout(self.streams["stdout"]), redirect_stderr(self.streams["stderr"]):
            yield

    def capture_descriptors(self) -> None:
        """Catch what C code, subprocesses and forks print. Unlike a pipe, a file never blocks."""
        self._pid = os.getpid()
        for name, descriptor in DESCRIPTORS.items():
            self._captured[name] = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
            os.dup2(self._captured[name].fileno(), descriptor)

    def collect_descriptors(self) -> None:
        for name, file in self._captured.items():
            if file.tell():
                file.seek(0)
                text = file.read(self._room + 1).decode(errors="replace")
                file.truncate(0)
                file.seek(0)
                self.write(name, text)

    def _take(self, size: int) -> bool:
        if size > self._left:
            self._cut = True
            return False
        self._left -= size
        return True

    def _is_own_code(self, frame: FrameType | None) -> bool:
        """Whether the nearest notebook code on the stack is this cell's or the instructor's.

        A warning counts only if that code called `warn` itself.
        """
        warned = False
        while frame and frame.f_globals is not self._namespace:
            module = frame.f_globals.get("__name__")
            if module == "IPython.core.magics.script":  # %%bash relays from another thread.
                return True
            warned = warned or module in ("warnings", "_py_warnings")
            frame = frame.f_back
        if frame is None or (warned and "warn" not in frame.f_code.co_names):
            return False
        code = frame.f_code
        return code.co_filename.startswith((self.filename, TEST_CELL)) or code.co_name == "<module>"


class Writer(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, outputs: Outputs, name: StreamName) -> None:
        self._outputs, self.name = outputs, name

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        if text:
            self._outputs.write(self.name, text, sys._getframe().f_back)
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return DESCRIPTORS[self.name]

    def close(self) -> None:
        """Later cells need it."""


def _size(output: AnyOutput) -> int:
    return len(msgspec.json.encode(output)) + 1


def _plain(value: Any) -> Any:
    """A copy that holds JSON's types only. Bytes become base64, as nbformat wants."""
    if isinstance(value, str):
        return encodable(value)
    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=_simplify))


def _simplify(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _plain_bundle(data: dict[str, Any]) -> dict[str, Any]:
    bundle = {str(kind): _plain(content) for kind, content in data.items() if kind != WIDGET}
    return {
        kind: content
        for kind, content in bundle.items()
        if isinstance(content, str) or JSON_MIMETYPE.fullmatch(kind)
    }
