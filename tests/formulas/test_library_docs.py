import inspect
import re
from pathlib import Path

import pytest

import coursekit as ck

PAGE = (Path(__file__).parents[2] / "docs" / "library.md").read_text(encoding="utf-8")
CALLS = re.findall(r"`(\w+)\(([^`]*)\)`", "".join(re.findall(r"^\| .*? \|", PAGE, re.MULTILINE)))


def test_every_public_name_is_on_the_page():
    named = set(re.findall(r"`(?:ck\.)?(\w+)[`(]", PAGE))
    assert {*dir(ck), *ck.datasets.__all__} - named == set()


@pytest.mark.parametrize(("name", "arguments"), CALLS, ids=[name for name, _ in CALLS])
def test_each_call_on_the_page_has_the_real_arguments_in_order(name, arguments):
    written = re.findall(r"(?:^|, )\**(\w+)", arguments)
    real = inspect.signature(getattr(ck, name)).parameters
    assert written == [parameter for parameter in real if parameter in written]
