"""Reading times as people and platforms write them, and refusing those with two meanings."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo

from dateutil import parser, tz

from coursekit.instructor.errors import CourseError

_EXAMPLE = "Write it like 2026-10-14 23:59, or 2026-10-14 23:59 -0500."
_ZONE_NAME = re.compile(r"\s([A-Za-z]+/[A-Za-z_/-]+)$")


def read_time(text: str, zone: tzinfo | None, also: Sequence[tzinfo] = ()) -> datetime:
    """The moment in UTC. An abbreviation such as PST must be one that `zone` or `also` uses then.

    >>> print(read_time("Oct 14, 2026 11:59 PM", ZoneInfo("America/Chicago")))
    2026-10-15 04:59:00+00:00
    """

    def refuse(cause: str) -> CourseError:
        return CourseError(f"The time {text[:60]!r} {cause}")

    # dateutil follows POSIX, in which UTC-5 is east of Greenwich. People mean west.
    plain = re.sub(r"\b(?:UTC|GMT) ?(?=[+-]\d)", "", text[:200].strip(), flags=re.I)
    abbreviations = []

    def offset_of(abbreviation: str | None, offset: int | None) -> tzinfo | None:
        abbreviations.append(abbreviation)
        return None if offset is None else tz.tzoffset(None, offset)

    try:
        if named := _ZONE_NAME.search(plain):
            plain, zone = plain[: named.start()], ZoneInfo(named[1])
        # Whatever the text leaves out comes from the default, so two defaults reveal it.
        moment, other = (
            parser.parse(plain, default=default, tzinfos=offset_of)
            for default in (datetime(2000, 1, 1, 0), datetime(2004, 3, 3, 1))
        )
        moment.utcoffset()
    except (ValueError, ArithmeticError, LookupError, OSError):
        raise refuse(f"cannot be read. {_EXAMPLE}") from None
    if moment != other or str(moment.year) not in plain or not 1970 < moment.year < 3000:
        raise refuse(f"needs a day, a four-digit year and a time of day. {_EXAMPLE}")
    numbers = re.search(r"(?<![\d:])(\d\d?)[-/.](\d\d?)[-/.]\d{4}", plain)
    if numbers and moment.day <= 12 and moment.day != moment.month:
        raise refuse(f"could have the day or the month first. {_EXAMPLE}")
    if moment.tzinfo:
        return moment.astimezone(UTC)

    abbreviation = abbreviations[0] if abbreviations else None
    zones = [each for each in (zone, *(also if abbreviation else ())) if each]
    if not zones:
        raise refuse('needs a zone. Set one in coursekit.toml, as time_zone = "America/Chicago".')
    readings = [moment.replace(tzinfo=each, fold=fold) for each in zones for fold in (0, 1)]
    meant = {each.astimezone(UTC) for each in readings if abbreviation in (None, each.tzname())}
    if not meant:
        raise refuse(f"says {abbreviation}, which {zones[0]} does not use on that day. {_EXAMPLE}")
    if len(meant) > 1:
        raise refuse(f"falls in the hour when the clocks change, so give its offset. {_EXAMPLE}")
    return meant.pop()


def show_time(moment: datetime, zone: tzinfo | None) -> str:
    return f"{moment.astimezone(zone or UTC):%Y-%m-%d %H:%M %Z}"


def as_timestamp(moment: datetime) -> str:
    """The one form of timestamp.txt that nbgrader reads rightly everywhere."""
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f} UTC"
