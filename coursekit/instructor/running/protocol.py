"""What the grader and a kernel say to each other: one line of JSON each way.

Before its reply a kernel writes one PROGRESS byte for each top-level statement that it has left
behind, so the grader knows how far a cell got even if the kernel dies.
"""

import re
from typing import Any, Literal

import msgspec

from .limits import Limits

PROGRESS = b"."
READY = b"ready\n"
OUT_OF_MEMORY = 77  # exit status of a kernel that has no memory left to reply with
RESERVE = 256 * 1024  # room in a reply for an error and a value, however much was printed
JSON_MIMETYPE = re.compile(r"application/(.*\+)?json")

Failure = Literal["error", "timeout", "memory", "exit", "crash"]


class RunnerFault(Exception):
    """The grader's own machinery failed. It is never the student's fault."""


class CellResult(msgspec.Struct):
    outputs: list[dict[str, Any]]  # in nbformat 4
    failure: Failure | None
    message: str  # one line that names the cause of the failure
    value: Any  # the text of the cell's last expression, or what a call returned
    complained: bool  # the cell's own code wrote to stderr
    execution_count: int | None


class Setup(msgspec.Struct):
    """What a kernel is told before it warms up. Nothing here comes from a submission."""

    limits: Limits
    imports: list[str]
    datasets: list[str]
    secrets: list[str]
    root: str


class Start(msgspec.Struct):
    folder: str
    seed: int


class Request(msgspec.Struct):
    source: str = ""
    test: bool = False
    count: int | None = None
    statements: int | None = None  # run only so many top-level statements
    function: str | None = None
    argument: str = "null"  # JSON inside JSON, because msgspec would turn NaN into null
    room: int = 0  # bytes of output
    token: str = ""
    public: bool = False  # an instructor's cell that students have seen


class Output(msgspec.Struct, tag_field="output_type", forbid_unknown_fields=True):
    pass


class Stream(Output, tag="stream"):
    name: Literal["stdout", "stderr"]
    text: str


class Error(Output, tag="error"):
    ename: str
    evalue: str
    traceback: list[str]


class Bundle(Output):
    data: dict[str, Any]
    metadata: dict[str, Any]

    def __post_init__(self) -> None:
        for mimetype, content in self.data.items():
            if not isinstance(content, str) and not JSON_MIMETYPE.fullmatch(mimetype):
                raise ValueError(f"{mimetype} output must be text")


class Display(Bundle, tag="display_data"):
    pass


class Result(Bundle, tag="execute_result"):
    execution_count: int | None

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.execution_count or 0) < 0:
            raise ValueError("an execution count cannot be negative")


AnyOutput = Stream | Error | Display | Result


class Reply(msgspec.Struct):
    token: str
    outputs: list[AnyOutput]
    failure: Literal["error", "memory", "exit"] | None
    message: str
    value: str | None
    complained: bool


def encodable(text: str) -> str:
    """The text without lone surrogates, which UTF-8 cannot hold."""
    return text.encode(errors="replace").decode()
