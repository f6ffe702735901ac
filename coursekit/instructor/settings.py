"""The course's one settings file."""

from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

import msgspec

from coursekit.instructor.errors import CourseError
from coursekit.instructor.running.limits import Limits

SETTINGS_FILE = "coursekit.toml"
FORMAT = 1


class LatePolicy(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    # Of the assignment's maximum, for each day or part of one.
    percent_per_day: Annotated[float, msgspec.Meta(ge=0, le=100)] = 0
    grace_minutes: Annotated[float, msgspec.Meta(ge=0, le=100_000)] = 0


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    format: int = FORMAT
    title: str = "High-dimensional statistics"
    variants: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 40
    allow_unconfined: bool = False
    time_zone: str = ""
    late: LatePolicy = LatePolicy()
    limits: Limits = Limits()

    def __post_init__(self) -> None:
        example = 'such as "America/Chicago"'
        if self.late.percent_per_day and not self.time_zone:
            raise ValueError(f"a late policy needs a time_zone, {example}")
        try:
            # EST and the like are real zones, but ones without summer time.
            is_place = self.zone is None or "/" in self.time_zone or self.time_zone == "UTC"
        except (KeyError, ValueError, OSError):
            is_place = False
        if not is_place:
            raise ValueError(f"time_zone must name a place, {example}, not {self.time_zone!r}")

    @property
    def zone(self) -> ZoneInfo | None:
        return ZoneInfo(self.time_zone) if self.time_zone else None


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
