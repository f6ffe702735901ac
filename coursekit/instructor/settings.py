"""The course's one settings file."""

from pathlib import Path
from typing import Annotated

import msgspec

from coursekit.instructor.errors import CourseError
from coursekit.instructor.running.limits import Limits

SETTINGS_FILE = "coursekit.toml"
FORMAT = 1


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    format: int = FORMAT
    title: str = "High-dimensional statistics"
    variants: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 40
    allow_unconfined: bool = False
    limits: Limits = Limits()


def read_settings(path: Path) -> Settings:
    """The defaults serve a course that has no settings file."""
    if not path.exists():
        return Settings()
    try:
        table = msgspec.toml.decode(path.read_text(encoding="utf-8-sig"))
        if isinstance(table.get("format"), int) and table["format"] > FORMAT:
            raise CourseError(f"{path} was written by a newer coursekit. Upgrade to use it.")
        return msgspec.convert(table, Settings)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise CourseError(f"{path} cannot be read: {error}. Correct it and try again.") from None
