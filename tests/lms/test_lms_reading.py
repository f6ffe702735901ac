"""Times and rosters as people write and save them."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from nbgrader.utils import parse_utc

from coursekit.instructor.errors import CourseError
from coursekit.instructor.lms.roster import read_roster
from coursekit.instructor.lms.times import as_timestamp, read_time

ZONE = ZoneInfo("America/Los_Angeles")


@pytest.mark.parametrize(
    "text",
    [
        "2026-01-15 02:59:00 -0500",
        "2026-01-15 02:59 UTC-5",
        "2026-01-14 23:59 PST",
        "Wednesday, 14 January 2026, 11:59 PM",
        "2026-01-15T07:59Z",
        "2026-01-15 08:59 Europe/Paris",
    ],
)
def test_one_moment_in_many_spellings(text):
    assert read_time(text, ZONE) == datetime(2026, 1, 15, 7, 59, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    ["11:59 PM", "2026-01-14", "01/02/2026 10:00", "2026-07-01 10:00 PST", "2026-11-01 01:30", "x"],
)
def test_unclear_times_are_refused_by_name(text):
    with pytest.raises(CourseError, match=text):
        read_time(text, ZONE)


def test_nbgrader_reads_our_timestamps_as_we_do():
    for seconds in np.random.default_rng(0).integers(10**8, size=100):
        moment = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=int(seconds))
        text = as_timestamp(moment)
        assert parse_utc(text).replace(tzinfo=UTC) == read_time(text, ZONE) == moment


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("text", ["007,José\n", "sep=;\r\nNAME; ID\r\n;\r\nJosé ;007\r\n"])
def test_rosters_as_spreadsheets_save_them(tmp_path, text, encoding):
    (tmp_path / "r.csv").write_bytes(text.encode(encoding))
    assert [(p.id, p.name) for p in read_roster(tmp_path / "r.csv")] == [("007", "José")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("id,name\n1,A\n1,B\n", "two students"), ("id\n1.2E+11\n", "rounded"), ("a,b\n", "no column")],
)
def test_unusable_rosters_name_the_cause(tmp_path, text, cause):
    (tmp_path / "r.csv").write_text(text)
    with pytest.raises(CourseError, match=cause):
        read_roster(tmp_path / "r.csv")


def test_canvas_rows_that_are_not_students_in_any_column_order(tmp_path):
    text = 'HW,ID,Student\n10,,Points Possible\n,101.0,"One, Sim"\n,9,"Student, Test"\n5,Total,\n'
    (tmp_path / "r.csv").write_text(text)
    assert [person.keys for person in read_roster(tmp_path / "r.csv")] == [[("canvas", "101")]]
