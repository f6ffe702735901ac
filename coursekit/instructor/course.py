"""A course folder: where things are in it, its settings and its gradebook.

nbgrader takes over a second to import, so it is loaded only by the methods that need it.
"""

import os
import sysconfig
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from msgspec.structs import replace

from coursekit.instructor.errors import CourseError
from coursekit.instructor.running.limits import Limits
from coursekit.instructor.settings import SETTINGS_FILE, Settings, read_settings

if TYPE_CHECKING:
    from nbgrader.api import Gradebook
    from nbgrader.coursedir import CourseDirectory
    from traitlets.config import Config

NBGRADER_CONFIG = "nbgrader_config.py"
SEED_FILE = "private-seed.txt"
SECONDS_TO_WAIT_FOR_GRADEBOOK = 600
SECONDS_FOR_NO_TIME_OUT = 3600


class Course:
    """Made by `coursekit init`, or any other nbgrader course folder."""

    def __init__(self, root: Path, config: "Config | None" = None) -> None:
        self.root = root.resolve()
        if not any((root / name).exists() for name in (SETTINGS_FILE, NBGRADER_CONFIG, "source")):
            raise CourseError(
                f"{self.root} is not a course folder. Go to one, pass --course DIR, "
                "or make one with `coursekit init DIR`."
            )
        self.settings: Settings = read_settings(self.root / SETTINGS_FILE)
        self._config = config

    @cached_property
    def config(self) -> "Config":
        """nbgrader's configuration, from the files that nbgrader would read in this folder."""
        from jupyter_core.paths import jupyter_config_path
        from traitlets.config import Config, PyFileConfigLoader

        if self._config is not None:
            return self._config
        config = Config()
        for folder in [*map(Path, reversed(jupyter_config_path())), self.root]:
            if (folder / NBGRADER_CONFIG).exists():
                try:
                    with chdir(self.root):
                        config.merge(PyFileConfigLoader(NBGRADER_CONFIG, str(folder)).load_config())
                except Exception as error:
                    raise CourseError(f"{folder / NBGRADER_CONFIG} failed: {error!r}.") from error
        return config

    @cached_property
    def layout(self) -> "CourseDirectory":
        from nbgrader.coursedir import CourseDirectory

        return CourseDirectory(config=self.config, root=str(self.root))

    @cached_property
    def limits(self) -> Limits:
        """Ours, but with the course's nbgrader time-out where ours is left at its default."""
        limits = self.settings.limits
        theirs = {
            **self.config.NotebookClient,
            **self.config.ExecutePreprocessor,
            **self.config.Execute,
        }
        if "timeout" not in theirs or limits.cell_seconds != Limits().cell_seconds:
            return limits
        seconds = max(theirs["timeout"] or 0, 0) or SECONDS_FOR_NO_TIME_OUT
        return replace(limits, cell_seconds=seconds)

    def source(self, name: str) -> Path:
        return self._folder(self.layout.source_directory, ".", name)

    def release(self, name: str) -> Path:
        return self._folder(self.layout.release_directory, ".", name)

    def submitted(self, name: str, student: str) -> Path:
        return self._folder(self.layout.submitted_directory, student, name)

    def autograded(self, name: str, student: str) -> Path:
        return self._folder(self.layout.autograded_directory, student, name)

    def _folder(self, step: str, student: str, name: str) -> Path:
        return Path(self.layout.format_path(step, student, name))

    def students(self, name: str) -> list[str]:
        """Everyone with a folder of submitted work for this assignment."""
        excluded = self.layout.student_id_exclude.split(",")
        found = _fill_blank(self.submitted(name, "\0"))
        return [student for student in found if student not in excluded]

    def assignments(self) -> list[str]:
        """Every assignment that has been built, or written by hand, in the source folder."""
        found = _fill_blank(self.source("\0"))
        return [name for name in found if any(self.source(name).glob("*.ipynb"))]

    def authored(self) -> dict[str, Path]:
        """The notebooks that `coursekit build` turns into assignments, by name."""
        found: dict[str, Path] = {}
        for kind in ("homework", "quizzes"):
            for path in sorted((self.root / "notebooks" / kind).glob("*.ipynb")):
                if found.setdefault(path.stem, path) != path:
                    raise CourseError(f"A homework and a quiz are both called {path.stem}.")
        return found

    def require_built(self, name: str) -> None:
        if name in self.assignments():
            return
        if name in self.authored():
            raise CourseError(f"{name} has not been built. Run `coursekit build {name}`.")
        known = ", ".join(self.assignments()) or "none"
        raise CourseError(f"There is no assignment {name!r}. This course has: {known}.")

    @property
    def seed(self) -> str:
        path = self.root / SEED_FILE
        if not path.exists() or not (seed := path.read_text(encoding="utf-8-sig").strip()):
            raise CourseError(
                f"{path} is missing or empty. Restore it, or run `coursekit init` on this "
                "folder for a new one: numbers already issued stay as they are."
            )
        return seed

    @contextmanager
    def gradebook(self) -> Iterator["Gradebook"]:
        """nbgrader's gradebook. It waits for its turn while formgrader is writing."""
        from nbgrader.api import Gradebook
        from sqlalchemy import exc, make_url

        find_scripts_without_activation()
        course_id = self.layout.course_id or "default_course"
        url = make_url(self.layout.db_url)
        if url.get_backend_name() == "sqlite":
            path = self.root / self.layout.db_url.partition(":///")[2]
            if not path.exists():
                # Made aside, since a kill during its first second would leave half a database.
                with TemporaryDirectory(dir=path.parent, prefix=".draft-") as folder:
                    Gradebook(url.set(database=f"{folder}/new.db", query={}), course_id).close()
                    Path(folder, "new.db").rename(path)
            url = url.set(database=str(path), query={"timeout": str(SECONDS_TO_WAIT_FOR_GRADEBOOK)})
        try:
            with Gradebook(url, course_id) as gradebook:
                yield gradebook
        except exc.DatabaseError as error:
            raise CourseError(f"The gradebook cannot be used: {error.orig}.") from error


def find_scripts_without_activation() -> None:
    """nbgrader runs `alembic` from PATH to make a gradebook."""
    scripts, path = sysconfig.get_path("scripts"), os.environ.get("PATH", "")
    if scripts not in path.split(os.pathsep):
        os.environ["PATH"] = os.pathsep.join([scripts, path])


def _fill_blank(pattern: Path) -> list[str]:
    """The names that make a folder of `pattern` when they stand for its NUL. No globbing, so
    that brackets in a name or in the course's own path are just text."""
    position = next(index for index, part in enumerate(pattern.parts) if "\0" in part)
    parent, rest = Path(*pattern.parts[:position]), pattern.parts[position + 1 :]
    before, _, after = pattern.parts[position].partition("\0")
    return sorted(
        entry.name.removeprefix(before).removesuffix(after)
        for entry in (parent.iterdir() if parent.is_dir() else ())
        if entry.name.startswith(before) and entry.name.endswith(after)
        if not entry.name.startswith(".") and entry.joinpath(*rest).is_dir()
    )
