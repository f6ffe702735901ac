import shutil

import pytest


@pytest.fixture(scope="session")
def built_mini_course(tmp_path_factory):
    """A course with "mini" built. Shared, so never change it: use `course`."""
    from courses import make_mini_course

    return make_mini_course(tmp_path_factory.mktemp("built") / "course")


@pytest.fixture
def course(built_mini_course, tmp_path):
    """A copy of that course, on a path as awkward as real ones are."""
    return shutil.copytree(built_mini_course, tmp_path / "Stats 583 (é)")
